"""Compares the operations with LLVM 22's instruction tables: registers read and written, control flow and unit.

Needs llvm-22-dev and a C++ compiler. Every instruction must agree, except those that LLVM_DIFFERS names.
"""

import argparse
import hashlib
import random
import re
import subprocess
import sys
from pathlib import Path

from isa_db import Instruction
from isa_db.codec.assembler import assemble
from isa_db.codec.subtarget import load_subtarget
from isa_db.targets import processors
from tools import llvm
from tools.conformance import cases
from tools.llvm import Mode

SOURCE = Path(__file__).with_suffix(".cpp")
CACHE = Path(__file__).parents[1] / ".cache"

#: Where LLVM's tables differ from the manuals, which the spec follows. docs/spec-operations.md says how.
LLVM_DIFFERS = re.compile(
    r"\w+(movrel|pk_fmac|pkaccum|_fork|cbranch_join|subvector_loop|interp_p2_f32_e64)"
    r"|image_atomic(?!.*\b(glc|th:TH_ATOMIC_(NT_)?RETURN|tfe|lwe)\b)|image_.* a16"
)
_BANKS = {"VGPR": "v", "AGPR": "a", "SGPR": "s"}
_STATE = {"vcc", "exec", "scc"}
_FLAGS_OF_FLOW = {
    "branch": {"branch", "no-fall-through"},
    "indirect-jump": {"branch", "no-fall-through"},
    "conditional-branch": {"branch"},
    "call": {"call"},
    "end": {"no-fall-through"},
}


def _table_reader() -> Path:
    program = CACHE / f"effects-{hashlib.sha256(SOURCE.read_bytes()).hexdigest()[:12]}"
    if not program.exists():
        CACHE.mkdir(exist_ok=True)
        flags = subprocess.check_output(["llvm-config-22", "--cxxflags", "--ldflags", "--libs"], text=True).split()
        subprocess.run(["c++", SOURCE, *flags, "-o", program], check=True)
    return program


def _llvm_registers(names: str) -> set[str]:
    """Single numbered registers; and VCC, EXEC and SCC, whichever part of them is named."""
    numbered = {_BANKS[bank] + number for bank, number in re.findall(r"([VAS]GPR)(\d+)", names)}
    return numbered | {name for name in _STATE if re.search(rf"\b{name}(_LO|_HI)?\b", names, re.IGNORECASE)}


def _our_registers(names: str) -> set[str]:
    found = re.findall(r"\b([vsa])(?:(\d+)\b|\[(\d+):(\d+)\])", names)
    numbered = {f"{bank}{n}" for bank, one, low, high in found for n in range(int(one or low), int(one or high) + 1)}
    return numbered | {name for name in _STATE if re.search(rf"\b{name}(_lo|_hi)?\b", names)}


def _problem(instruction: Instruction, row: str) -> str | None:
    *columns, flags = row.split("\t")
    writes, reads, tied = map(_llvm_registers, columns)
    operation = instruction.operation
    ours = _FLAGS_OF_FLOW.get(operation.flow, set()) | {operation.unit} & {"transcendental"}
    unmarked = {"transcendental"} if "_dpp" in instruction.text else set()  # LLVM forgets it on most DPP encodings
    if ours - unmarked != set(flags.split()) - unmarked:
        return f"is {sorted(ours)}, and in LLVM {flags.split()}"
    # LLVM also lists the registers in fields that the instruction does not use.
    named = _our_registers(instruction.text) | _STATE
    if "_sdwa" in instruction.text and "vcc" not in instruction.text:
        named -= {"vcc"}  # which some of LLVM's SDWA compares write whatever their destination
    written, read = (_our_registers(" ".join(names)) for names in (instruction.writes, instruction.reads))
    if written != writes & named:
        return f"writes {sorted(written)}, and in LLVM {sorted(writes & named)}"
    # LLVM has one way to say that an old value is added to or is kept, and omits it where its compiler need not know.
    kept = _our_registers(" ".join(it.register_name for it in instruction.operands if it.partial))
    always_tied = re.search(r"dpp|sdwa", instruction.text) and not re.search(r"mac|dot\dc|acc", instruction.text)
    least = ((reads | tied) - (writes if always_tied else set())) & named - kept - {"exec"}
    most = reads | tied | kept | {"exec"} | (writes if "bitset" in instruction.text or tied else set())
    return None if least <= read <= most else f"reads lack {sorted(least - read)} and add {sorted(read - most)}"


def compare(mode: Mode, count: int, seed: int) -> tuple[int, list[str]]:
    """How many generated instructions were compared, and what is wrong."""
    made = cases.canonical(mode, count, random.Random(f"{seed} {mode}"))
    chosen = [case for case in made if not LLVM_DIFFERS.match(case.text)]
    codes = "\n".join(case.code.hex() for case in chosen)
    rows = subprocess.check_output([_table_reader(), mode.target, mode.attrs], input=codes, text=True).splitlines()
    subtarget = load_subtarget(*mode)
    judged = (
        (case.text, _problem(assemble(subtarget, case.text), row)) for case, row in zip(chosen, rows, strict=True)
    )
    return len(chosen), [f"{text}: {problem}" for text, problem in judged if problem]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help="processors; by default all that LLVM can disassemble")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--count", type=int, default=4000, help="instructions for each target and wave size")
    options = parser.parse_args()
    failures = 0
    for target in options.targets or [it.name for it in processors() if llvm.can_disassemble(it.name)]:
        waves = load_subtarget(target, None, None).waves
        for mode in [Mode(target, wave) for wave in waves] if len(waves) > 1 else [Mode(target)]:
            count, problems = compare(mode, options.count, options.seed)
            failures += bool(problems)
            print(
                f"{'FAIL' if problems else 'ok  '} {mode} {count - len(problems)}/{count}", *problems[:8], sep="\n    "
            )
    print(f"seed {options.seed}: {failures} modes fail")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
