"""AMD GPU instruction encodings: `encode` assembly or `decode` machine code, for any processors at once."""

from isa_db.api import decode, encode, mnemonics
from isa_db.budget import Budget, OverBudget
from isa_db.codec.instruction import Instruction
from isa_db.program.fragments import Data, Fragment, Invalid
from isa_db.program.program import Program, Result
from isa_db.results import Diagnostic, Field, Fix, RequestError

__all__ = [
    "Budget",
    "Data",
    "Diagnostic",
    "Field",
    "Fix",
    "Fragment",
    "Instruction",
    "Invalid",
    "OverBudget",
    "Program",
    "RequestError",
    "Result",
    "decode",
    "encode",
    "mnemonics",
]
