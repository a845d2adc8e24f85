"""Asks the library and LLVM the same questions, and scores the answers."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import isa_db
from isa_db.codec.subtarget import Subtarget
from tools import llvm
from tools.conformance import cases
from tools.llvm import Encoded, Mode, Rejected

DEVIATIONS = Path(__file__).parents[2] / "tests" / "deviations.tsv"

#: The share of each suite's cases that must agree. docs/testing.md says what the suites are.
BARS = {"encode": 1.0, "decode": 1.0, "silent": 1.0, "verdict": 0.999, "column": 0.85}
_EXCUSABLE = ("silent", "verdict", "column")
_PADDING = bytes.fromhex("000080bf") * 5  # s_nop 0 everywhere, so one wrong length spoils one case


class Outcome(NamedTuple):
    suite: str
    line: str
    agrees: bool
    theirs: object
    ours: object


class Score(NamedTuple):
    cases: Counter[str]
    wrong: dict[str, list[Outcome]]

    @property
    def passed(self) -> bool:
        return bool(self.cases) and all(len(self.wrong[s]) <= count * (1 - BARS[s]) for s, count in self.cases.items())

    def __str__(self) -> str:
        totals = "  ".join(f"{suite} {count - len(self.wrong[suite])}/{count}" for suite, count in self.cases.items())
        examples = [outcome for suite in BARS if suite != "column" for outcome in self.wrong[suite][:3]]
        return totals + "".join(f"\n  {o.suite}: {o.line}\n    LLVM: {o.theirs}\n    ours: {o.ours}" for o in examples)


def modes_of(target: str) -> list[Mode]:
    subtarget = Subtarget(target)
    modes = [Mode(target, wave if subtarget.waves != [64] else None) for wave in subtarget.waves]
    return modes + [Mode(target, 32, setting) for setting in (True, False) if "true16" in subtarget.features]


def _encode(mode: Mode, lines: list[str]) -> list[Encoded | Rejected | None]:
    [result] = isa_db.encode("\n".join(lines), [mode.target], wave=mode.wave, true16=mode.true16)
    answers: dict[int | None, Encoded | Rejected] = {i.line: Encoded(i.text, i.code) for i in result.instructions}
    answers |= {d.line: Rejected(d.column or 0, d.message) for d in result.diagnostics if d.severity == "error"}
    return [answers.get(number) for number in range(1, len(lines) + 1)]


def _decode(mode: Mode, codes: list[bytes]) -> Iterator[Encoded | None]:
    stream = b"".join(code + _PADDING for code in codes)
    [result] = isa_db.decode(stream, [mode.target], wave=mode.wave, true16=mode.true16)
    found, offset = {i.offset: Encoded(i.text, i.code) for i in result.instructions}, 0
    for code in codes:
        yield found.get(offset)
        offset += len(code) + len(_PADDING)


def _judge_valid(mode: Mode, valid: list[Encoded]) -> Iterator[Outcome]:
    decoded = list(_decode(mode, [case.code for case in valid]))
    if not llvm.can_disassemble(mode.target):
        # With no reference text, any text is right that LLVM assembles to the same bytes.
        again = llvm.assemble([found.text if found else "" for found in decoded], mode.target)
        pairs = zip(valid, decoded, again, strict=True)
        decoded = [want if getattr(back, "code", None) == want.code else found for want, found, back in pairs]
    for want, forward, backward in zip(valid, _encode(mode, [case.text for case in valid]), decoded, strict=True):
        yield Outcome("encode", want.text, forward == want, want, forward)
        yield Outcome("decode", want.text, backward == want, want, backward)


def _judge_typed(mode: Mode, typed: list[tuple[str, Encoded | Rejected]]) -> Iterator[Outcome]:
    mangled = cases.mangled(mode, [want for _, want in typed if isinstance(want, Encoded)])
    for (line, want), got in zip(typed, _encode(mode, [line for line, _ in typed]), strict=True):
        rightly_refused = want in mangled and isinstance(got, Rejected)
        yield Outcome("verdict", line, type(want) is type(got) or rightly_refused, want, got)
        if isinstance(want, Encoded) and isinstance(got, Encoded):
            yield Outcome("silent", line, want.code == got.code, want, got)
        if isinstance(want, Rejected) and isinstance(got, Rejected) and want.column > 1:
            yield Outcome("column", line, want.column == got.column, want, got)


def compare(mode: Mode, count: int, seed: int) -> Score:
    rng = random.Random(f"{seed} {mode}")
    valid = cases.canonical(mode, count, rng)
    outcomes = list(_judge_valid(mode, valid))
    if mode.true16 is None:
        outcomes += _judge_typed(mode, cases.answered(mode, cases.typed(mode, valid, rng)))
    rows = [line.split("\t") for line in DEVIATIONS.read_text().splitlines() if not line.startswith("#")]
    excuses = [re.compile(pattern) for targets, pattern, _ in rows if re.fullmatch(targets, mode.target)]
    wrong = defaultdict(list)
    for outcome in outcomes:
        if not outcome.agrees and not (outcome.suite in _EXCUSABLE and any(e.search(outcome.line) for e in excuses)):
            wrong[outcome.suite].append(outcome)
    return Score(Counter(outcome.suite for outcome in outcomes), wrong)
