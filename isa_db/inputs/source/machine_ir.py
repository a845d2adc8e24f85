"""LLVM's Machine IR, which "Illegal instruction detected" and the machine verifier quote, taken apart by line."""

import re
from typing import NamedTuple

from isa_db.text import lazy_pattern

_PREFIX = r"(?:S|V|DS|T?BUFFER|IMAGE|FLAT|GLOBAL|SCRATCH|LDS|TENSOR|CLUSTER|SI|EXP)"
_LINE = lazy_pattern(
    r"(?-i:^[ \t]*+(?:[^$%\n]*: ++)?(?:\d++B[ \t]++)?(?:(?P<results>[a-z -]*+[$%][^=\n]*?) = )?"
    rf"(?:[a-z][a-z-]*+ )*+(?P<opcode>{_PREFIX}(?:_[A-Z0-9]++(?![a-z]))++)(?P<variant>(?:_[a-zA-Z0-9]++)*+)"
    r"(?: (?P<operands>.*+))?$)"
)
#: What assembly in capitals, or with placeholders, does not have.
_SIGN = lazy_pattern(r"(?-i:\$(?:[vsa]gpr|exec|vcc|m0|scc)|%\d++:[a-z]|%\d++ = |\bimplicit\b)")
_TRAILER = lazy_pattern(r" ::|;| \{$|,? ?debug-(?:location|instr-number) ")
_REGISTER = lazy_pattern(r"(?P<flags>(?:[a-z-]++ )*+)(?P<name>\$\w++|%\d++(?:\.\w++)?)(?::(?P<class>\w++))?(?:\(.*\))?")
_NUMBERED = lazy_pattern(r"(vgpr|sgpr|agpr|ttmp)(\d++)(?:_(lo|hi)16)?")
_RENAMED = {"sgpr_null": "null", "sgpr_null64": "null", "flat_scr": "flat_scratch", "lds_direct": "src_lds_direct"}


class MachineInstruction(NamedTuple):
    #: The opcode's capitals, in lower case, and the words after them: `v_add_f32` and `e64`, `dpp`.
    name: str
    variant: list[str]
    #: Registers are as assembly has them, but a virtual one as `%5:vgpr_32`. None is what assembly cannot have.
    results: list[str | None]
    operands: list[str | int | None]
    implicit_results: list[str | None]
    implicit_operands: list[str | None]


def is_machine_ir(text: str) -> bool:
    if "$" not in text and "implicit" not in text and ("%" not in text or " = " not in text):
        return False
    return any(_SIGN().search(line[0].partition(";")[0]) for line in _LINE().finditer(text))


def _register(found: re.Match[str]) -> str | None:
    if found["name"][0] == "%":
        return f"{found['name']}:{found['class'] or ''}"
    name = found["name"][1:]
    if not (parts := list(_NUMBERED().finditer(name))):
        return None if name == "noreg" else _RENAMED.get(name, name.replace("flat_scr_", "flat_scratch_"))
    file = parts[0][1].removesuffix("gpr")
    if len(parts) > 1:
        return f"{file}[{parts[0][2]}:{parts[-1][2]}]"
    return f"{file}{parts[0][2]}" + (f".{parts[0][3][0]}" if parts[0][3] else "")


def parse(line: str) -> MachineInstruction | None:
    if not (found := _LINE().match(line)):
        return None
    parsed = MachineInstruction(found["opcode"].lower(), found["variant"].lower().split("_")[1:], [], [], [], [])
    for word in filter(None, (found["results"] or "").split(", ")):
        parsed.results.append(_register(register) if (register := _REGISTER().fullmatch(word)) else None)
    for word in filter(None, map(str.strip, _TRAILER().split(found["operands"] or "")[0].split(","))):
        if not (register := _REGISTER().fullmatch(word)):
            parsed.operands.append(int(word) if re.fullmatch(r"-?\d{1,20}", word) else None)
        elif "implicit-def" in register["flags"]:
            parsed.implicit_results.append(_register(register))
        else:
            (parsed.implicit_operands if "implicit" in register["flags"] else parsed.operands).append(
                _register(register)
            )
    return parsed
