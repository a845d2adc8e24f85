"""Bytes as string literals of Python or C, or as bare escapes."""

import re

from isa_db.inputs.boilerplate import is_boilerplate
from isa_db.inputs.pastes.builder import Paste, PasteBuilder, extent, quoted
from isa_db.text import CLOSING_COMMENT, filled_lines, lazy_pattern

_OPENING = r"""[ \t]*+(?:\$?[\w \t*&:\[\]]{1,200}=[ \t]*+)?(?:0x\w++ )?(?:byte(?:s|array))?[( \t]*+"""
_START = lazy_pattern(
    rf"""{_OPENING}(?:b["']|["'][^"'\\]{{0,64}}\\(?:x[0-9a-f]{{2}}|[0-3][0-7]{{2}})|\\x[0-9a-f]{{2}})"""
)
_LEAD = lazy_pattern(_OPENING)
_LITERAL = lazy_pattern(
    r"""(?:b?"(?P<double>(?:[^"\\]++|\\.)*+)"|b?'(?P<single>(?:[^'\\]++|\\.)*+)'|(?P<bare>(?:\\x[0-9a-f]{2})++))"""
    r"[ \t+,]*+"
)
_CLOSING = lazy_pattern(rf"[ \t);\\]*+(?:$|#|//|{CLOSING_COMMENT})")
_SOUND = lazy_pattern(
    r"""(?:[ -\[\]-~]++|\\(?:x[0-9a-f]{2}|[0-3][0-7]{2}|[0-7]{1,2}(?![0-7])|(?-i:[\\'"abfnrtv])))*+"""
)
_HEX_DIGITS = lazy_pattern(r"(?:[0-9a-f]{8})++")
_CAPITAL_X = lazy_pattern(r"\\\\|\\X")


def is_start(line: str) -> bool:
    return _START().match(line) is not None


def _unescaped(body: str) -> bytes:
    if "\\X" in body:
        body = _CAPITAL_X().sub(lambda escape: escape[0].lower(), body)
    return body.encode("ascii").decode("unicode_escape").encode("latin-1")


def _read_line(line: str, number: int, builder: PasteBuilder) -> None:
    lead = _LEAD().match(line)
    position = lead.end() if lead else 0
    data = bytearray()
    literal: re.Match[str] | None
    while literal := _LITERAL().match(line, position):
        start, end = literal.span(literal.lastgroup or 0)
        sound = _SOUND().match(line, start, end)
        if sound and (fault := sound.end()) < end:
            word = line[fault : min(end, fault + (4 if line[fault] == "\\" else 1))]
            builder.refuse(f"{quoted(word)} does not stand for a byte", number, (fault, fault + len(word)))
            return
        data += _unescaped(line[start:end])
        position = literal.end()
    if _CLOSING().match(line, position):
        builder.add(bytes(data))
    else:
        builder.refuse("expected a string of bytes in matching quotes", number, (position, extent(line)[1]))


def read(text: str) -> Paste:
    builder = PasteBuilder()
    for number, line in filled_lines(text):
        if not is_boilerplate(line):
            _read_line(line, number, builder)
    # binascii.hexlify gives a bytes object of digits. No program is made of those sixteen characters alone.
    if "\\" not in text and not builder.faulty and _HEX_DIGITS().fullmatch(digits := builder.code.decode()):
        builder.code = bytearray.fromhex(digits)
    return builder.finish("string", "memory")
