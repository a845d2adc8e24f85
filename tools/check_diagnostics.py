"""Measures refusals of edited lines: the share that name a specific cause, and whether LLVM assembles each fix.

python -m tools.check_diagnostics [TARGET...] [--count N] [--seed N] [--read N]
"""

import argparse
import random
import re
import sys
from typing import NamedTuple

from isa_db.api import encode
from isa_db.codec.subtarget import Subtarget
from isa_db.explain.causes.equivalents import first_equivalents
from isa_db.results import Diagnostic
from tools import llvm
from tools.conformance import cases

SPECIFIC_SHARE = 0.98

_POSITION = re.compile(r"\boperand \d|\btoo (few|many) operands\b.*\btakes\b|\b(must use|missing modifier:) \w")
_WORD = re.compile(r"[\w.]+")


class Refused(NamedTuple):
    target: str
    line: str
    diagnostic: Diagnostic

    def __str__(self) -> str:
        fixes = "".join(f"\n    {'=' if fix.exact else '~'} {fix.text}" for fix in self.diagnostic.fixes)
        return f"{self.target}: {self.line}\n    {self.diagnostic.message}\n    {self.diagnostic.help}{fixes}"


def is_specific(line: str, diagnostic: Diagnostic) -> bool:
    """The message names an operand by position, or goes on past its headline and repeats a word of the marked text."""
    headline, _, detail = diagnostic.message.partition(": ")
    if _POSITION.search(diagnostic.message):
        return True
    marked = set(_WORD.findall(line[(diagnostic.column or 1) - 1 : (diagnostic.end_column or 1) - 1].lower()))
    marked |= {re.sub(r"(_e32|_e64|_dpp|_sdwa)+$", "", word) for word in marked}
    said = set(_WORD.findall(re.sub(r"_(e32|e64|dpp|sdwa)\b", "", diagnostic.message.lower())))
    return bool(marked & said) and bool(detail or not headline.startswith("invalid"))


def refusals(target: str, wave: int | None, lines: list[str]) -> list[Refused]:
    """A request for each line, so that none is past the limit of the search for fixes."""
    return [
        Refused(target, line, diagnostic)
        for line in lines
        for diagnostic in encode(line, [target], wave=wave)[0].diagnostics
        if diagnostic.severity == "error"
    ]


def bad_fixes(target: str, wave: int | None, fixes: list[str]) -> list[str]:
    """Those that LLVM refuses, or assembles to other bytes than ours."""
    answers = llvm.assemble(fixes, target, f"+wavefrontsize{wave}" if wave else "")
    return [
        f"{target}: {fix}: {answer}"
        for fix, answer in zip(fixes, answers, strict=True)
        if not isinstance(answer, llvm.Encoded)
        or [answer.code] != [it.code for it in encode(fix, [target], wave=wave)[0].instructions]
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--count", type=int, default=2000, help="valid lines to edit, for each target")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--read", type=int, default=0, metavar="N", help="print N refusals, chosen at random")
    options = parser.parse_args()
    refused: list[Refused] = []
    bad: list[str] = []
    for target in options.targets or dict.fromkeys(first_equivalents("s_nop").values()):
        mode = llvm.Mode(target, Subtarget(target).wave)
        rng = random.Random(f"{options.seed} {target}")
        found = refusals(target, mode.wave, cases.typed(mode, cases.canonical(mode, options.count, rng), rng))
        bad += bad_fixes(target, mode.wave, [fix.text for it in found for fix in it.diagnostic.fixes])
        refused += found
    vague = [it for it in refused if not is_specific(it.line, it.diagnostic)]
    for title, examples in (
        ("Refusal", random.Random(options.seed).sample(refused, min(options.read, len(refused)))),
        ("Not specific", vague[:20]),
        ("Bad fix", bad[:40]),
    ):
        for example in examples:
            print(f"{title}: {example}")
    share, fixes = 1 - len(vague) / len(refused), [len(it.diagnostic.fixes) for it in refused]
    print(f"seed {options.seed}: {len(refused)} refusals, {share:.2%} specific, {sum(map(bool, fixes))} with a fix")
    print(f"{sum(fixes) - len(bad)} of {sum(fixes)} fixes assemble in LLVM to the same bytes")
    return 0 if share >= SPECIFIC_SHARE and not bad else 1


if __name__ == "__main__":
    sys.exit(main())
