"""AMD GPU instruction encodings: `encode` assembly or `decode` machine code, for any processors at once."""

from isa_db.api import decode, encode, mnemonics
from isa_db.results import Diagnostic, Field, Fix, Instruction, RequestError, Result

__all__ = ["Diagnostic", "Field", "Fix", "Instruction", "RequestError", "Result", "decode", "encode", "mnemonics"]
