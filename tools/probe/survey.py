"""Everything that is measured on one generation."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from isa_db.codec.subtarget import Subtarget
from isa_db.store.queries.targets import selection
from isa_db.targets import processors
from tools import llvm
from tools.llvm import Mode
from tools.probe.examples import (
    Example,
    Statement,
    borrowed,
    classify,
    disassembled,
    has_several_shapes,
    pattern_of,
    settle,
    split,
)
from tools.probe.oracle import Oracle
from tools.probe.shapes import Measured, measure

SEEDS = Path(__file__).with_name("seeds.txt")


class Finding(NamedTuple):
    generation: str
    format: str
    mnemonic: str
    opcode: int
    shape: str
    marks: tuple[str, ...]
    targets: frozenset[str]
    modes: tuple[str, ...]
    mode: Mode
    statement: Statement


def processors_of(generation: str) -> list[str]:
    return [it.name for it in processors() if it.generation == generation]


def base_mode(target: str) -> Mode:
    subtarget = Subtarget(target)
    return Mode(
        target, subtarget.wave if len(subtarget.waves) > 1 else None, False if "true16" in subtarget.features else None
    )


def seeds() -> list[str]:
    return [line for line in SEEDS.read_text().splitlines() if line and not line.startswith("#")]


def survey(generation: str, by_hand: set[str], others: list[Statement]) -> list[Finding]:
    """`others` are lines from other generations, for one that LLVM cannot disassemble."""
    oracle, measured, seen = Oracle(), list[Measured](), set[object]()
    problems = []
    for target in (it for it in selection("probe") if it in processors_of(generation)):
        base = base_mode(target)
        modes = {base: ".*"}
        if base.wave:
            modes[base._replace(wave=64)] = "VOP3P|V?GLOBAL"
        if base.true16 is not None:
            modes[base._replace(true16=True)] = "VOP.*|VINTERP"
        for mode, formats in modes.items():
            if llvm.can_disassemble(target):
                candidates = list(disassembled(mode, generation, formats))
            else:
                candidates = list(borrowed(others))
            candidates += borrowed(map(split, seeds() if mode == base else []))
            fresh = []
            for example in oracle.run(mode, (settle(mode, lines) for lines in candidates)):
                if example and example.mnemonic not in by_hand and (key := _identity(generation, example)) not in seen:
                    seen.add(key)
                    fresh.append(example)
            subtarget = Subtarget(*mode)
            for outcome in oracle.run(mode, (measure(example, subtarget) for example in fresh)):
                if isinstance(outcome, str):
                    problems.append(outcome)
                else:
                    measured.append(outcome)
    findings = _with_availability(oracle, generation, measured)
    oracle.save()
    if problems:
        raise SystemExit("\n".join(problems))
    return findings


def _identity(generation: str, example: Example) -> object:
    """Equal for examples of one shape, whichever registers they use."""
    layout = classify(generation, example.word, example.mnemonic)[0]
    operands = example.statement.operands
    if has_several_shapes(layout):
        variety: object = pattern_of(example.statement)
    elif "DMASK" in layout.named:  # the width of the data depends on dmask
        variety = None
    else:
        variety = tuple(text[1:] for text in operands if re.match(r"[va]\[|.*\.l", text))
    return example.mnemonic, layout.name, layout.opcode.get(example.word), len(example.code), variety


def _respelled(measured: list[Measured]) -> set[int]:
    """The examples whose bytes LLVM prints with another mnemonic."""
    respelled = set()
    for mode in {it.example.mode for it in measured if llvm.can_disassemble(it.example.mode.target)}:
        examples = {index: it.example for index, it in enumerate(measured) if it.example.mode == mode}
        texts = llvm.disassemble([example.code for example in examples.values()], mode.target, mode.attrs)
        for (index, example), decoded in zip(examples.items(), texts, strict=True):
            if decoded and split(decoded.text).mnemonic != example.printed:
                respelled.add(index)
    return respelled


def _with_availability(oracle: Oracle, generation: str, measured: list[Measured]) -> list[Finding]:
    asked: dict[Mode, list[int]] = defaultdict(list)
    members = processors_of(generation)
    for index, (example, _, shape) in enumerate(measured):
        mode = example.mode
        for other in {*(mode._replace(target=target) for target in members)}:
            asked[other].append(index)
        if mode.wave and ":mask" not in shape and ":vcc" not in shape:
            asked[mode._replace(wave=96 - mode.wave)].append(index)
    same: dict[int, dict[Mode, bool]] = defaultdict(dict)
    for mode, indices in asked.items():
        answers = oracle.ask(mode, [str(measured[index].example.statement) for index in indices])
        for index, answer in zip(indices, answers, strict=True):
            same[index][mode] = getattr(answer, "code", None) == measured[index].example.code
    findings, respelled = [], _respelled(measured)
    for index, (example, layout, shape) in enumerate(measured):
        mode = example.mode
        modes = ["true16"] * bool(mode.true16)
        modes += [f"wave{mode.wave}"] * (not same[index].get(mode._replace(wave=96 - (mode.wave or 0)), True))
        bare = bool(layout.suffix) and example.printed == example.mnemonic
        findings.append(
            Finding(
                generation,
                layout.name,
                example.mnemonic,
                layout.opcode.get(example.word),
                shape,
                ("bare",) * bare + ("spelling",) * (index in respelled),
                frozenset(target for target in members if same[index][mode._replace(target=target)]),
                tuple(modes),
                mode,
                example.statement,
            )
        )
    return findings
