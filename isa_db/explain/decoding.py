"""Disassembles a paste for one target."""

from itertools import pairwise

from isa_db.codec.disassembler import Decoded, disassemble
from isa_db.codec.fields import describe_unreadable
from isa_db.explain.instructions import describer
from isa_db.explain.settings import Settings
from isa_db.inputs.pastes import Paste
from isa_db.results import Diagnostic, Instruction, Result


def decode_paste(paste: Paste, settings: Settings) -> Result:
    result = Result(settings.target, [], [*settings.opening_notes(), *paste.diagnostics])
    machine, view = settings.machine, memoryview(paste.code)
    for offset, end in pairwise([0, *paste.breaks, len(view)]):
        while offset < end:
            found = disassemble(machine, view[offset:end])
            code = paste.code[offset : min(end, offset + found.size)]
            if isinstance(found, Decoded):
                form = found.form
                result.instructions.append(
                    Instruction(found.text, code, form.layout.name, offset, None, describer(form))
                )
            else:
                diagnostic = Diagnostic("error", found.code, found.cause, offset=offset, data=code)
                if found.layout:
                    word = int.from_bytes(code, "little")
                    diagnostic.format = found.layout.name
                    diagnostic.fields = describe_unreadable(found.layout, found.form, word, len(code))
                result.diagnostics.append(diagnostic)
            offset += found.size
    return result
