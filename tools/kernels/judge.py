"""Compiles kernels, weakens their waits, and says what `check` gets wrong."""

import collections
import random
import re
import subprocess
from collections.abc import Iterator

import isa_db
from tools.kernels import generator

CLANG = "clang-22"
#: The share of each suite's cases that must be right. docs/testing.md describes the suites.
BARS = {"clean": 0.995, "wait": 1.0, "count": 1.0, "nop": 0.95, "registers": 0.99, "occupancy": 0.99}

LOAD = re.compile(r"(global|buffer|scratch|flat|s|s_buffer)_load_|ds_(read|load)")
WAIT = re.compile(r"s_waitcnt |s_wait_\w*cnt")
IN_ORDER = {"vmcnt": "global_load_", "loadcnt": "global_load_", "lgkmcnt": "ds_", "dscnt": "ds_"}
MEMORY = re.compile(
    r"(global|t?buffer|scratch|flat|image|ds)_|s_(buffer_)?(load|store|atomic|sendmsg|mem|dcache|swappc)"
)

Outcome = tuple[str, str, str | None]  # suite, case, what was wrong


def compiled(target: str, count: int, rng: random.Random) -> Iterator[tuple[str, str]]:
    """Files of ten kernels: a name and the assembly."""
    processor = target + ":xnack-" * target.startswith("gfx9")
    command = [
        CLANG,
        *["-x", "cl", "-cl-std=CL2.0", "-target", "amdgcn-amd-amdhsa", "-nogpulib", "-O2", "-w", "-S", "-o", "-", "-"],
        f"-mcpu={processor}",
    ]
    for number in range(count // 10):
        yield (
            f"{target}-{number}.s",
            subprocess.check_output(command, input=generator.source(target, 10, rng), text=True),
        )


def kernels(lines: list[str]) -> Iterator[tuple[str, range, dict[str, int]]]:
    """Each kernel that calls nothing: its name, its lines, and the figures in clang's comments."""
    labels = {line.partition(":")[0]: index for index, line in enumerate(lines)}
    for index, line in enumerate(lines):
        if (found := re.match(r"\s*\.amdhsa_kernel (\w+)$", line)) and found[1] in labels:
            body = range(labels[found[1]], index)
            after = "\n".join(lines[index : index + 120]).partition("; -- Begin function")[0]
            figures = {name: int(value) for name, value in re.findall(r"^; (\w+): (\d+)\b", after, re.M)}
            if not any("s_swappc" in lines[i] or "s_setpc" in lines[i] for i in body):
                yield found[1], body, figures


def registers(text: str) -> set[tuple[str, int]]:
    found = re.findall(r"\b([vsa])(?:(\d+)\b|\[(\d+):(\d+)\])", text)
    return {(bank, n) for bank, one, low, high in found for n in range(int(one or low), int(one or high) + 1)}


def sources(line: str) -> set[tuple[str, int]]:
    return registers(line if re.match(r"\w+_(store|write)", line) else line.partition(",")[2])


def needed_waits(code: list[str], body: range) -> Iterator[tuple[str, int, str]]:
    """Suite, line and weaker text for each wait that alone stands between a load and the next instruction's use."""
    for at in body[:-1]:
        if not WAIT.match(code[at]) or "::" in code[at + 1]:
            continue
        wanted, between = sources(code[at + 1]), list[str]()
        for earlier in reversed(code[body.start : at]):
            if not re.match(r"[a-z]\w+( |$)", earlier) or re.match(r"s_wait|s_c?branch", earlier) or "::" in earlier:
                break
            written = registers(earlier.partition(",")[0]) & wanted
            if written and LOAD.match(earlier) and not re.search(r"\blds\b|_lds_|d16", earlier):
                yield "wait", at, ""
                counter = re.fullmatch(r"s_waitcnt (\w+)\((\d+)\)|s_wait_(loadcnt|dscnt) (\w+)", code[at])
                name, count = (counter[1] or counter[3], int(counter[2] or counter[4], 0)) if counter else ("", 0)
                others = [line for line in between if MEMORY.match(line)]
                if (
                    name in IN_ORDER
                    and len(others) == count < 14
                    and all(i.startswith(IN_ORDER[name]) for i in [earlier, *others])
                ):
                    yield (
                        "count",
                        at,
                        f"s_waitcnt {name}({count + 1})" if "(" in code[at] else f"s_wait_{name} {count + 1}",
                    )
                break
            wanted -= written
            between.append(earlier)


def needed_nops(code: list[str], body: range) -> Iterator[tuple[str, int, str]]:
    """The same for each s_nop, made one wait state shorter."""
    for at in body[:-1]:
        if (nop := re.fullmatch(r"s_nop (\d+)", code[at])) and "MSG_DEALLOC" not in code[at + 1]:
            yield "nop", at, f"s_nop {int(nop[1]) - 1}" if int(nop[1]) else ""


def check(target: str, code: list[str]) -> isa_db.CheckResult:
    return isa_db.check("\n".join(code), [target], format="assembly")[0]


def judge(target: str, file: str, text: str, rng: random.Random) -> Iterator[Outcome]:
    lines = text.splitlines()
    metadata = next((i for i, line in enumerate(lines) if ".amdgpu_metadata" in line), len(lines))
    code = [line.partition(";")[0].strip() for line in lines[:metadata]] + lines[metadata:]
    found = list(kernels(lines))
    if not found:
        return
    result = check(target, code)
    findings = [it for it in result.diagnostics if it.severity == "error"] + result.findings
    functions = {function.name: vars(function) for function in result.functions}
    edits: dict[str, list[tuple[str, range, int, str]]] = collections.defaultdict(list)
    for name, body, figures in found:
        case = f"{file} {name}"
        alarms = [d for d in findings if (d.line or 0) - 1 in body]
        yield "clean", case, f"line {alarms[0].line}: {alarms[0].message}" if alarms else None
        ours, named = functions.get(name, {}), registers("\n".join(code[body.start + 1 : body.stop]))
        want: object = [max((n + 1 for its, n in named if its == bank), default=0) for bank in "vas"]
        got: object = [ours.get(key) for key in ("vgprs", "agprs", "sgprs")]
        yield "registers", case, None if got == want else f"want {want}, got {got}"
        if figures.get("LDSByteSize") == 0 and "Occupancy" in figures:
            want, got = figures["Occupancy"], ours.get("occupancy")
            yield "occupancy", case, None if got == want else f"want {want}, got {got}"
        choices = [*needed_waits(code, body), *needed_nops(code, body)]
        rng.shuffle(choices)
        choices = list(
            {(suite, code[at + 1].partition(" ")[0]): (suite, at, weaker) for suite, at, weaker in choices}.values()
        )
        rng.shuffle(choices)  # so that each kind of instruction is as likely as another
        for suite, (at, weaker) in {suite: (at, weaker) for suite, at, weaker in choices}.items():
            edits[suite].append((case, body, at, weaker))
    for suite, chosen in edits.items():
        edited = list(code)
        for _, _, at, weaker in chosen:
            edited[at] = weaker
        findings = check(target, edited).diagnostics
        for case, body, at, weaker in chosen:
            where, kind = (body, "hazard") if suite == "nop" else ([at + 1], "missing-wait")
            seen = any(d.code == kind and (d.line or 0) - 1 in where for d in findings)
            yield (
                suite,
                case,
                None if seen else f"line {at + 1}, `{code[at]}` as `{weaker}` before `{code[at + 1]}`: no {kind}",
            )


def outcomes(target: str, count: int, seed: int) -> list[Outcome]:
    rng = random.Random(f"{seed} {target}")
    return [it for file, text in list(compiled(target, count, rng)) for it in judge(target, file, text, rng)]
