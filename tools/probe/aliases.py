"""Measures the other spellings that LLVM takes for a generation's mnemonics."""

from collections import defaultdict

from isa_db.codec.subtarget import split_suffix
from tools import llvm
from tools.probe.examples import split
from tools.probe.oracle import Answer, Oracle
from tools.probe.survey import Finding, base_mode, processors_of

# LLVM takes these as another operation than the one that they name. We refuse them: see tests/deviations.tsv.
_MISLEADING = {("v_dot4_i32_i8", "v_dot4_i32_iu8"), ("v_dot8_i32_i4", "v_dot8_i32_iu4")}


def _is_known(answer: Answer) -> bool:
    return not isinstance(answer, llvm.Rejected) or "too few operands" in answer.message


def find_aliases(
    generation: str, names: list[str], lines: list[str], findings: list[Finding]
) -> dict[tuple[str, str], set[str]]:
    """`lines` have the operands of the instructions that are not among the findings."""
    oracle = Oracle()
    operands: dict[str, set[str]] = defaultdict(set)
    plain = [
        str(f.statement) for f in findings if not f.mode.true16 and "DPP" not in f.format and "SDWA" not in f.format
    ]
    for line in plain + lines:
        operands[line.partition("_")[0].partition(" ")[0][:3]].add(line.partition(" ")[2])
    meanings: dict[str, dict[str, set[str]]] = {}
    aliases: dict[tuple[str, str], set[str]] = defaultdict(set)
    for target in processors_of(generation):
        mode = base_mode(target)
        own = {finding.mnemonic for finding in findings if target in finding.targets}
        foreign = [name for name in names if name not in own]
        known = [name for name, answer in zip(foreign, oracle.ask(mode, foreign), strict=True) if _is_known(answer)]
        trials = [
            f"{name} {text}"
            for name in known
            if name not in meanings
            for text in sorted(operands[name.partition("_")[0][:3]])
        ]
        for line, answer in zip(trials, oracle.ask(mode, trials), strict=True):
            found = meanings.setdefault(line.partition(" ")[0], {})
            if isinstance(answer, llvm.Encoded) and answer.text.count(",") >= line.count(","):
                mnemonic, suffix = split_suffix(split(answer.text).mnemonic)
                found.setdefault(mnemonic, set()).add(suffix)
        for name in known:
            for mnemonic, suffixes in meanings.get(name, {}).items():
                if mnemonic != name and (name, mnemonic) not in _MISLEADING:
                    long_only = suffixes == {"_e64"}
                    aliases[name, mnemonic + "_e64" * long_only].add(target)
    oracle.save()
    return aliases
