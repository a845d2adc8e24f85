"""Instructions that a program writes as numbers, as generated kernels do with `.long`."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import cast

from isa_db.codec.disassembler import disassemble
from isa_db.codec.instruction import Instruction
from isa_db.codec.settings import Settings
from isa_db.program.disassembly import disassemble_compiled
from isa_db.program.fragments import Data, Fragment
from isa_db.program.program import Program

_FILLS = re.compile(
    r"\.(?:(?P<never_code>(?:p2align|b?align)[wl]?|amdhsa_kernel|amd_kernel_code_t)|fill|zero|space|skip|org)\b",
    re.IGNORECASE,
)
_FILLERS = ("s_nop", "s_code_end")


def is_padding(data: Data, program: Program) -> bool:
    """It comes from an alignment, a descriptor, or a fill with zeros or with an instruction that does nothing."""
    if not (data.line and (directive := _FILLS.search(program.statement_of(data)))):
        return False
    if directive["never_code"] or not any(data.code):
        return True
    found = disassemble(program.settings.subtarget, data.code)
    return isinstance(found, Instruction) and found.form.mnemonic in _FILLERS


def with_data_decoded(program: Program) -> Program:
    """The program with instructions in place of the data that decodes. Each has the line of its first byte."""
    if program.reading:
        # A paste of nothing but data directives was read as machine code to begin with.
        for fragment in program.fragments if program.reading.form == "directives" else ():
            if isinstance(fragment, Instruction):
                fragment.from_data = True
        return program
    if Data not in map(type, program.fragments):
        return program
    fragments: list[Fragment] = []
    runs = groupby(program.fragments, lambda it: (isinstance(it, Data) and not is_padding(it, program), it.section))
    for (is_words, _), run in runs:
        fragments += _decoded(cast(list[Data], list(run)), program.settings) if is_words else run
    return replace(program, fragments=fragments)


def _decoded(run: list[Data], settings: Settings) -> Iterator[Fragment]:
    starts = [data.offset - run[0].offset for data in run]
    for found in disassemble_compiled(b"".join(data.code for data in run), settings).fragments:
        first, last = (bisect_right(starts, byte) - 1 for byte in (found.offset, found.offset + found.size - 1))
        if isinstance(found, Instruction):
            instruction = found.placed(run[0].offset + found.offset, run[first].line, run[first].section)
            instruction.canonical, instruction.from_data = found.canonical, True
            instruction.location = run[first].location
            yield instruction
        else:
            yield from run[first : last + 1]
