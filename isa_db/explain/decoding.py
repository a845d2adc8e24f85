"""Disassembles a paste for one target, and says how the paste was read."""

from isa_db.codec.settings import Settings
from isa_db.explain.byte_order import other_order
from isa_db.inputs.pastes import Paste, read_code, read_raw
from isa_db.program.disassembly import disassemble_program
from isa_db.program.program import Program
from isa_db.results import Diagnostic, Reading


def read_paste(data: bytes | bytearray | memoryview | str, format: str) -> Paste:
    return read_code(data, format) if isinstance(data, str) else read_raw(bytes(data))


def decode_paste(paste: Paste, settings: Settings) -> Program:
    reading = Reading(
        paste.form,
        paste.byte_order,
        len(paste.code),
        0,
        0,
        paste.base_address,
        paste.pcs,
        paste.labels,
        paste.addresses,
    )
    program = disassemble_program(paste.code, settings, reading, paste.breaks)
    notes = settings.opening_notes()
    if paste.form not in ("bytes", "dwords"):
        notes.append(Diagnostic("note", "input-form", reading.description))
    program.diagnostics[:0] = notes + paste.diagnostics
    if paste.other_order or paste.as_qwords:
        program.diagnostics += other_order(paste, settings.subtarget, reading)
    for pc in paste.pcs:
        program.diagnostics.append(Diagnostic("note", "pc", "the paste marks the PC here", offset=pc))
    return program
