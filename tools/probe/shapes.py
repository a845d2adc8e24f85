"""Turns an example into a line of a signature."""

from typing import NamedTuple

from isa_db.codec.forms import Binder
from isa_db.codec.subtarget import Subtarget
from isa_db.store.layouts import Layout
from tools.probe import images
from tools.probe.examples import Example, classify, register_of
from tools.probe.modifiers import measure_modifiers
from tools.probe.operands import Subject, WrongLayout, measure_operand
from tools.probe.oracle import Inquiry


class Measured(NamedTuple):
    example: Example
    layout: Layout
    shape: str


def measure(example: Example, subtarget: Subtarget) -> Inquiry[Measured | str]:
    """A string says why the example could not be measured."""
    problem = ""
    for layout in classify(subtarget.generation, example.word, example.mnemonic):
        try:
            return Measured(example, layout, (yield from _shape(Subject(example, layout, subtarget))))
        except WrongLayout as error:
            problem = f"{layout.name} {error}"
    return f"{example.mode.target}: {problem}: {example.statement} ({example.code.hex()})"


def _shape(subject: Subject) -> Inquiry[str]:
    example, layout, subtarget = subject
    image = "DMASK" in layout.named
    operands = (
        [(yield from images.measure_data(subject)), (yield from images.measure_address(subject))] if image else []
    )
    for index in range(len(operands), len(example.statement.operands)):
        operands.append((yield from measure_operand(subject, index)))
    modifiers = yield from measure_modifiers(subject)
    if image:
        found = {*modifiers, *(yield from images.measure_widening_modifiers(subject))}
        modifiers = sorted(found, key=lambda word: list(layout.modifiers).index(word[1:].partition(":")[0]))
    elif "+tfe" in modifiers:
        count = (register_of(example.statement.operands[0]) or ("", 0, 0))[2]
        operands[0] = f"VDATA:sized:{operands[0].split(':')[2]},by=TFE,counts={count}/{count + 1}"
    if "LITERAL:constant:type=f64" in operands:  # a source's literal is then that same 64-bit constant
        operands = [operand.replace(",literal", ",literal=long") for operand in operands]
    operands = yield from _mark_optional(subject, operands)
    owned = Binder(subtarget).syntax(layout, " ".join(operands + modifiers)).owned
    fixed = example.word & ~(owned | layout.select_mask | layout.opcode.mask)
    fills = [f"{name}={bits.get(fixed):#x}" for name, bits in layout.named.items() if fixed & bits.mask]
    if fixed & (1 << 8 * layout.size) - 1 & ~sum(bits.mask for bits in layout.named.values()):
        raise WrongLayout("has a reserved bit that is set")
    return " ".join(operands + modifiers + fills) or "none"


def _mark_optional(subject: Subject, operands: list[str]) -> Inquiry[list[str]]:
    """An implied vcc, an offset or a last number may be left out, and s_endpgm's number is not even printed."""
    statement = subject.example.statement
    if subject.example.mnemonic == "s_endpgm":
        return ["SIMM16:int:decimal,optional,quiet"]
    spare = [at for at, text in enumerate(statement.operands) if text.startswith("vcc")]
    numbers = [at for at, text in enumerate(operands) if ":int" in text]
    spare += [at for at in numbers if operands[at].startswith("OFFSET")] or [
        at for at in numbers if at == len(operands) - 1
    ]
    kept = tuple(text for at, text in enumerate(statement.operands) if at not in spare)
    if not spare or subject.word_of((yield [str(statement._replace(operands=kept))])[0]) is None:
        return operands
    return [text + ":,"[text.count(":") - 1] + "optional" if at in spare else text for at, text in enumerate(operands)]
