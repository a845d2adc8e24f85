"""Assembles pasted Machine IR for one target, and reports at the paste's own lines."""

import re

from isa_db.budget import Budget
from isa_db.codec.refusal import Undecodable
from isa_db.codec.settings import Settings
from isa_db.explain.encoding import encode_source
from isa_db.inputs.logs import passed_over
from isa_db.inputs.source import Source, machine_ir
from isa_db.inputs.source.ir_translation import find_form, translate
from isa_db.inputs.source.placeholders import find_bare
from isa_db.program.program import Program
from isa_db.results import Diagnostic
from isa_db.text import filled_lines

_VIRTUAL = re.compile(r"%(\d++)([.\w]*+):(\w*)")
#: Of the lines that are translated, this many get a note with their assembly.
_MOST_NOTES = 20


def _assembly(instruction: machine_ir.MachineInstruction, settings: Settings) -> tuple[str, Diagnostic | None]:
    """The line to assemble, if there is one, and why it is not the whole instruction."""
    if not (found := find_form(instruction, settings.subtarget)):
        message = f"this is {instruction.name.upper()}, which is not translated: no form has the compiler's name for it"
        return "", Diagnostic("warning", "machine-ir", message)
    mnemonic, form = found
    try:
        if line := translate(instruction, mnemonic, form, settings.wave):
            return line, None
    except Undecodable as problem:
        return "", Diagnostic("error", "machine-ir", f"this is {mnemonic}, but {problem}")
    if form.subtarget is not settings.subtarget:
        return mnemonic, None  # enough for the assembler to say that the target lacks it
    message = f"this is {form.mnemonic}; its operands are not translated, and so not checked"
    help = (
        f"Only ALU and DPP lines with registers and numbers are. In assembly it is `{form.mnemonic} {form.synopsis()}`."
    )
    return "", Diagnostic("warning", "machine-ir", message, help)


def _with_placeholders(text: str, pasted: str) -> Source:
    """Virtual registers get real ones as the operands of inline assembly do. Only some mentions give their class."""
    files = {found[1]: found[3][0] for found in _VIRTUAL.finditer(pasted) if found[3]}
    numbers: dict[tuple[str, str], int] = {}
    text = _VIRTUAL.sub(lambda found: f"%{numbers.setdefault((found[1], found[2]), len(numbers))}", text)
    constraints = {f"%{number}": files.get(register, "") for (register, _), number in numbers.items()}
    placeholders = [it._replace(constraint=constraints[it.text]) for it in find_bare(text)]
    return Source("assembly", text, placeholders=placeholders)


def encode_machine_ir(source: Source, settings: Settings, paste: str, budget: Budget) -> Program:
    pasted = source.text.split("\n")
    lines, others, notes = [""] * len(pasted), [], list[Diagnostic]()
    for number, line in filled_lines(source.text):
        if not (instruction := machine_ir.parse(line)):
            others.append((number, line))
            continue
        lines[number - 1], problem = _assembly(instruction, settings)
        if problem:
            problem.line = number
            notes.append(problem)
    translated = _with_placeholders("\n".join(lines), source.text)
    program = encode_source(translated, settings, translated.text, budget, {})
    shown = [(number, line) for number, line in enumerate(lines, 1) if " " in line][:_MOST_NOTES]
    notes += [Diagnostic("note", "machine-ir", f"as assembly, this is {line}", line=number) for number, line in shown]
    program.diagnostics += notes
    # The columns of the assembly mean nothing in the paste. A fix stays a whole line of assembly.
    for diagnostic in program.diagnostics:
        if diagnostic.line:
            line = pasted[diagnostic.line - 1]
            diagnostic.column, diagnostic.end_column = len(line) - len(line.lstrip()) + 1, len(line.rstrip()) + 1
    program.diagnostics += source.diagnostics + passed_over(others)
    return Program(program.settings, program.fragments, program.diagnostics, source=paste)
