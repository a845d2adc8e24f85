"""Measures the data and address operands of image instructions."""

import re

from isa_db.codec.registers import tuple_name
from tools.probe.examples import register_of
from tools.probe.modifiers import with_modifier
from tools.probe.operands import Subject
from tools.probe.oracle import Inquiry


def measure_data(subject: Subject) -> Inquiry[str]:
    statement, layout = subject.example.statement, subject.layout
    gather = (register_of(statement.operands[0]) or ("", 0, 0))[2] == 4 and "dmask:0x1" in statement.modifiers
    masked = [with_modifier(statement, layout, f"dmask:{mask}") for mask in (1, 3, 7, 15)]
    extras = [name for name in ("tfe", "d16") if name in layout.modifiers]
    settings = [*masked, *(with_modifier(line, layout, name) for line in masked for name in extras)]
    if len(extras) == 2:
        settings.append(with_modifier(with_modifier(masked[0], layout, "tfe"), layout, "d16"))
    counts = []
    for count in range(1, 6):
        answers = yield [str(line.with_operand(0, tuple_name("v", 0, count))) for line in settings]
        counts += [str(count)] * any(map(subject.word_of, answers))
    [accumulator] = yield [str(statement.with_operand(0, "a" + statement.operands[0][1:]))]
    options = ["v", *["a"] * bool(subject.word_of(accumulator)), *["gather"] * gather, f"counts={'/'.join(counts)}"]
    return f"VDATA:image_data:{','.join(options)}"


def measure_address(subject: Subject) -> Inquiry[str]:
    if "DIM" not in subject.layout.named:
        tuples = {count: tuple_name("v", 32, count) for count in (*range(1, 13), 16)}
        answers = yield from subject.trying(1, list(tuples.values()))
        counts = [str(count) for count, text in tuples.items() if subject.word_of(answers[text])]
        return f"VADDR:image_address:v,counts={'/'.join(counts)}"
    # The name spells out what the address holds; the comparison with LLVM checks that it does so truly.
    parts = set(subject.example.mnemonic.split("_"))
    options = ["v", *["coordinates"] * ("resinfo" not in parts), *["lod"] * bool(parts & {"l", "cl", "mip", "resinfo"})]
    options += ["derivatives"] * bool(parts & {"d", "cd"}) + ["g16"] * ("g16" in parts)
    options += [f"extra={extra}"] if (extra := len(parts & {"o", "b", "c"})) else []
    return f"VADDR:image_address:{','.join(options)}"


def measure_widening_modifiers(subject: Subject) -> Inquiry[list[str]]:
    """a16 and d16 change the operands' widths, so LLVM's only complaint may be about those."""
    names = [name for name in ("dmask", "a16", "tfe", "d16") if name in subject.layout.modifiers]
    statement, layout = subject.example.statement, subject.layout
    taken = ["+dmask"]
    for name in names[1:]:
        line = with_modifier(statement, layout, name)
        answers = yield [str(line.with_operand(0, tuple_name("v", 0, count))) for count in range(1, 6)]
        about_width = any(re.search("address size|operands are not valid", getattr(a, "message", "")) for a in answers)
        taken += [f"+{name}"] * (any(map(subject.word_of, answers)) or (name == "a16" and about_width))
    return taken
