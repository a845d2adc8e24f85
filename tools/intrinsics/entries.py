"""The names to measure, each with its probes: intrinsics, Clang's builtins and retired intrinsics."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field

from tools.intrinsics import choices, clang
from tools.intrinsics.cache import remembered
from tools.intrinsics.llc import HSA_TRIPLE, TRIPLE
from tools.intrinsics.probes import Probe, attributes, declaration, probes
from tools.intrinsics.signatures import PREFIX, Signature, signatures

RELEASE = 22
#: Newest first: a retired name is measured with the last release that had it.
OLDER_RELEASES = (19, 16, 15)

#: What to write instead; model-written. The tests check it against LLVM wherever LLVM rewrites the call itself.
_REPLACEMENTS = {
    r"atomic\.(inc|dec)": r"atomicrmw u\1_wrap",
    r"atomic\.cond\.sub\.u32": "atomicrmw usub_cond",
    r"global\.atomic\.csub": "atomicrmw usub_sat",
    r"(?:ds|flat\.atomic|global\.atomic)\.(fadd|fmin|fmax).*": r"atomicrmw \1",
    r"(buffer\.atomic)\.csub": rf"{PREFIX}raw.ptr.\1.sub.clamp.u32,{PREFIX}struct.ptr.\1.sub.clamp.u32",
    r"(t?buffer\..*)": rf"{PREFIX}raw.ptr.\1,{PREFIX}struct.ptr.\1",
    r"ldexp": "llvm.ldexp",
    r"s\.barrier\.signal\.isfirst\.var": f"{PREFIX}s.barrier.signal.isfirst",
}


@dataclass(slots=True)
class Entry:
    #: Without the prefix.
    name: str
    probes: list[Probe]
    #: Written after the name, as pairs of words.
    facts: dict[str, str] = field(default_factory=dict)
    release: int = RELEASE
    #: None means every processor.
    processors: list[str] | None = None
    folded_on: list[str] = field(default_factory=list)
    triple: str = TRIPLE


def _intrinsic(signature: Signature, release: int = RELEASE) -> Entry:
    if reason := choices.choice(choices.UNPROBED, signature.name):
        return Entry(signature.name, [], {"unprobed": reason})
    tried = [probe for overload in choices.overloads(signature) for probe in probes(signature, overload)]
    return Entry(signature.name, tried, release=release)


def _split(full_name: str, known: dict[str, Signature]) -> tuple[Signature, str]:
    name = base = full_name.removeprefix(PREFIX)
    while base not in known:
        base = base.rsplit(".", 1)[0]
    return known[base], name[len(base) + 1 :]


def _plain_probes(module: str, wave64: bool) -> list[Probe]:
    """Clang's own function as the probe, cut loose from the attributes and metadata of its file."""
    module = re.sub(r", !(?!amdgpu)[\w.]+ !\d+| #\d+$", "", module, flags=re.M)
    module = re.sub(r"!\d+", "!{}", re.sub(r"#\d+ {", attributes(wave64) + " {", module))
    module = re.sub(r"@probe_\w+", "@probe", module)
    if "atomicrmw" not in module:
        return [Probe("", "-", wave64, (module,))]
    discarding = re.sub(r"ret .*", "ret void", re.sub(r"define .* @probe", "define void @probe", module))
    return [Probe("", "used", wave64, (module,)), Probe("", "unused", wave64, (discarding,))]


def _builtin(builtin: clang.Builtin, known: dict[str, Signature], intrinsics: dict[str, Entry]) -> Entry:
    """Also adds the overload that the builtin uses to its intrinsic's probes."""
    entry = Entry(builtin.name, [], processors=builtin.processors, folded_on=builtin.folded_on)
    operations = re.findall(r"call .*@(llvm[\w.]+)|(atomicrmw|fence|= load) (?:volatile )?(\w*)", builtin.module)
    callee, operation, kind = operations[-1] if operations else ("", "", "")
    if not builtin.module:
        entry.facts["unprobed"] = "Clang refuses it on every processor, with the default features"
    elif callee.startswith(PREFIX):
        signature, overload = _split(callee, known)
        entry.facts["ir"] = callee
        intrinsic = intrinsics[signature.name]
        if "unprobed" in intrinsic.facts:
            entry.facts["unprobed"] = intrinsic.facts["unprobed"]
            return entry
        entry.probes = list(probes(signature, overload, builtin.wave64))
        intrinsic.probes += [probe for probe in entry.probes if probe not in intrinsic.probes]
        if not builtin.has_variables and len(signature.parameters) > len(signature.immediates):
            # Clang supplies the arguments, which decide the code: read_exec is a ballot of `true`.
            entry.probes, entry.triple = _plain_probes(builtin.module, builtin.wave64), HSA_TRIPLE
    else:
        entry.facts["ir"] = callee or {"atomicrmw": f"atomicrmw {kind}", "= load": "load"}.get(operation, operation)
        entry.probes, entry.triple = _plain_probes(builtin.module, builtin.wave64), HSA_TRIPLE
        if not entry.facts["ir"]:
            entry.facts["ir"] = "a constant"
    return entry


def current(processors: list[str], with_wave64: list[str], only: str) -> tuple[list[Entry], list[Entry]]:
    """The intrinsics, and the builtins that match `only`."""
    known = signatures(RELEASE)
    intrinsics = {name: _intrinsic(signature) for name, signature in known.items()}
    builtins = []
    for builtin in clang.builtins(RELEASE, processors, with_wave64, only):
        builtins.append(_builtin(builtin, known, intrinsics))
        builtins[-1].facts["signature"] = builtin.prototype
    for name, entry in intrinsics.items():
        entry.facts["signature"] = declaration(known[name])
    return list(intrinsics.values()), builtins


def _is_rewritten(module: str) -> bool:
    """Whether today's LLVM replaces the call as it reads the IR."""
    program = f"opt-{RELEASE}"

    def read(modules: list[str]) -> list[str]:
        return [subprocess.run([program, "-S"], input=modules[0], capture_output=True, text=True).stdout]

    printed = remembered(program, "", [module], read)[module]
    return bool(printed) and PREFIX not in printed


def retired() -> Iterator[Entry]:
    seen = set(signatures(RELEASE))
    for release in OLDER_RELEASES:
        for name, signature in signatures(release).items():
            if name not in seen:
                seen.add(name)
                entry = _intrinsic(signature, release)
                pattern = next(pattern for pattern in _REPLACEMENTS if re.fullmatch(pattern, name))
                entry.facts = {
                    "llvm": str(release),
                    "rewritten": "yes" if _is_rewritten(entry.probes[0].modules[0]) else "no",
                    "use": re.sub(f"^{pattern}$", _REPLACEMENTS[pattern], name),
                }
                yield entry
