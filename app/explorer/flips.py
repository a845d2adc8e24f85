"""Flips bits of the selected instruction. In a longer input, all else stays as it is."""

import re
from dataclasses import replace
from itertools import islice

import isa_db
from app import parameters
from app.exports import pasteable
from app.permalinks import State, bytes_of
from isa_db import Budget, Fragment, Function, RequestError, settings_for
from isa_db.inputs.pastes import read_code

#: A line's statement, between its labels and its comment. Quotes and placeholders belong to inline assembly.
_STATEMENT = re.compile(r'\s*+(?:[\w.$]++:\s*+)*+((?:[a-z]|\.long\s)(?:[^;/"%\\]|/(?![/*]))*?)\s*+(?:;|//|$)', re.I)
#: Copying and searching this much code is as much work as a line.
_BYTES_IN_A_LINE = 64


def statement_in(line: str) -> str:
    return found[1] if (found := _STATEMENT.match(line[:1000])) else ""


def is_written_out(fragment: Fragment, line: str) -> bool:
    """Whether the line is this instruction and no more, so that another can take its place."""
    if fragment.location or not (statement := statement_in(line)):
        return False
    return statement[0] != "." or 4 * (statement.count(",") + 1) == fragment.size


def flipped(state: State, values: list[str], budget: Budget) -> State:
    """Each value is `HEX:BIT`. Those count that are about the same bytes as the last."""
    digits = values[-1].partition(":")[0]
    if not re.fullmatch(r"(?:[0-9a-f]{2}){1,64}", digits):
        raise parameters.bad_value("flip", values[-1], "hex bytes, a colon and the number of one of their bits")
    old, new = bytes.fromhex(digits), bytearray.fromhex(digits)
    for value in (it for it in values if it.startswith(f"{digits}:")):
        bit = parameters.whole_number("flip", value.partition(":")[2])
        if bit is None or bit >= 8 * len(old):
            raise parameters.bad_value("flip", value, "hex bytes, a colon and the number of one of their bits")
        new[bit // 8] ^= 1 << bit % 8
    if state.offset is not None:
        return _in_code(state, state.offset, old, bytes(new), budget)
    if state.line is not None:
        return _in_line(state, state.line, old, bytes(new), budget)
    return replace(state, given=pasteable(bytes(new)), format="auto", name="")


def _in_line(state: State, number: int, old: bytes, new: bytes, budget: Budget) -> State:
    """The new instruction is written as text if that gives its bytes, and otherwise as numbers."""
    lines = state.text.split("\n")
    if not (1 <= number <= len(lines) and (statement := _STATEMENT.match(lines[number - 1][:1000]))):
        raise RequestError("bad-parameter", f"line {number} is no instruction")
    written = ".long " + ", ".join(f"0x{dword}" for dword in pasteable(new).split())
    every = settings_for(state.targets, state.wave, state.true16)
    budget.charge(1, "lines", len(every))
    if own := next((it for it in every if len(every) == 1 or bytes_of(statement[1], it) == old), None):
        [result] = isa_db.decode(new, [own.target], wave=own.wave, true16=own.true16)
        written = next((it.text for it in result.instructions if bytes_of(it.text, own) == new), written)
    lines[number - 1] = lines[number - 1][: statement.start(1)] + written + lines[number - 1][statement.end(1) :]
    return replace(state, given="\n".join(lines))


def _in_code(state: State, offset: int, old: bytes, new: bytes, budget: Budget) -> State:
    given = state.given
    if isinstance(given, str):
        code = read_code(given, state.format).code
    else:
        code = bytes(given.code) if isinstance(given, Function) else given
    budget.charge(len(code) // _BYTES_IN_A_LINE, "lines")  # a repeat mark makes a short text stand for megabytes
    if not code.startswith(old, offset):
        raise RequestError("bad-parameter", f"those bytes are not at offset {offset:#x}")
    changed = code[:offset] + new + code[offset + len(old) :]
    if isinstance(given, Function):
        return replace(state, given=replace(given, section=replace(given.section, code=changed)))
    if isinstance(given, bytes):
        return replace(state, given=changed)
    if text := _in_paste(given, state.format, code, changed, offset + len(old)):
        return replace(state, given=text)
    return replace(state, given=pasteable(changed), format="auto")


def _in_paste(text: str, format: str, code: bytes, changed: bytes, end: int) -> str | None:
    """Keeps a dump's addresses and labels, if the dword or byte that changes can be found in it."""
    at = next((at for at in range(end - 1, -1, -1) if code[at] != changed[at]), 0)
    for size in (4, 1):
        start = at - at % size
        old, new = (it[start : start + size][::-1].hex() for it in (code, changed))
        earlier = sum(code[before : before + size] == code[start : start + size] for before in range(0, start, size))
        places = re.finditer(rf"(?:\b|(?<=0x)){old}\b(?!:)", text, re.IGNORECASE)
        for place in islice(places, earlier, earlier + 1):
            edited = text[: place.start()] + (new if place[0] == old else new.upper()) + text[place.end() :]
            if read_code(edited, format).code == changed:
                return edited
    return None
