"""The input of `llvm-mc -disassemble`: numbers that are each one byte."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate, islice

from isa_db.codec.instruction import Instruction
from isa_db.codec.subtarget import Subtarget
from isa_db.program.splitter import Splitter
from isa_db.results import Diagnostic

_TOKEN = re.compile(r"#.*|[\[\]]|[^\s,#\[\]]+")
_BYTE = re.compile(r"0[xX]0*([\da-fA-F]{1,2})|0[bB]([01]{1,8})|(0[0-7]{0,3})|([1-9]\d{0,2})")
_HEX_TOKEN = re.compile(r"#.*|[\[\]]|[^\s,#\[\]]{1,2}")
_HEX_BYTE = re.compile(r"([\da-fA-F]{2})")
_BATCH = 1 << 16


def _byte(token: str, is_hex: bool) -> int | None:
    found = (_HEX_BYTE if is_hex else _BYTE).fullmatch(token)
    value = int(found[found.lastindex], (16, 2, 8, 10)[found.lastindex - 1]) if found and found.lastindex else 256
    return value if value < 256 else None


def _read_line(line: str, is_hex: bool) -> tuple[bytes, list[tuple[int, re.Match[str]]], int | None]:
    """Its bytes; the places among them of brackets, which no instruction crosses; and the column of a bad token."""
    code, brackets = bytearray(), []
    for token in (_HEX_TOKEN if is_hex else _TOKEN).finditer(line):
        if token[0] in ("[", "]"):
            brackets.append((len(code), token))
        elif (value := _byte(token[0], is_hex)) is not None:
            code.append(value)
        elif token[0][0] != "#":
            return b"", [], token.start() + 1
    return bytes(code), brackets, None


def disassemble_byte_list(
    text: str,
    subtarget: Subtarget,
    printed: Callable[[Instruction, bytes], bytes],
    diagnostics: list[Diagnostic],
    advance: Callable[[int], object],
    is_hex: bool = False,
) -> Iterator[bytes]:
    """Adds to `diagnostics` as it goes. With `is_hex`, each byte is two hex digits."""
    lines = text.split("\n")
    read = {line: _read_line(line, is_hex) for line in dict.fromkeys(lines)}
    codes = list(map({line: found[0] for line, found in read.items()}.__getitem__, lines))
    code, ends = memoryview(b"".join(codes)), list(accumulate(map(len, codes)))
    cuts, pattern = {len(code)}, _HEX_TOKEN if is_hex else _TOKEN
    #: The offsets at which a pair of brackets opens.
    groups: set[int] = set()
    opened = None
    if any(brackets or bad for _, brackets, bad in read.values()):
        for number, (line, end) in enumerate(zip(lines, ends, strict=True), 1):
            own, brackets, bad_column = read[line]
            for at, bracket in brackets:
                cuts.add(offset := end - len(own) + at)
                if (bracket[0] == "[") == bool(opened):
                    problem = (
                        "nested atomic blocks make no sense"
                        if opened
                        else "attempt to close atomic block without opening"
                    )
                    diagnostics.append(Diagnostic("error", "syntax", problem, line=number, column=bracket.start() + 1))
                opened = (number, bracket.start() + 1) if bracket[0] == "[" else None
                (groups.add if opened else groups.discard)(offset)
            if bad_column:
                cuts.add(end)
                diagnostics.append(Diagnostic("error", "syntax", "invalid input token", line=number, column=bad_column))
    if opened:
        diagnostics.append(Diagnostic("error", "syntax", "unclosed atomic block", line=opened[0], column=opened[1]))
    splitter, rows, start = Splitter(subtarget, lambda found, _: found), list[bytes](), 0
    distinct = splitter.distinct
    for cut in sorted(cuts - {0}):
        starts, which = splitter.split(code[start:cut])
        rows += [printed(it, it.code) if isinstance(it, Instruction) else b"" for it in distinct[len(rows) :]]
        for first in range(0, len(which), _BATCH):
            batch = list(map(rows.__getitem__, which[first : first + _BATCH].tolist()))
            if is_broken := start in groups and b"" in batch:  # llvm-mc gives up on the rest of the brackets, and fails
                del batch[batch.index(b"") + 1 :]
            yield b"".join(batch)
            for position in (at for at, row in enumerate(batch, first) if not row) if b"" in batch else ():
                offset = start + int(starts[position])
                index = bisect_right(ends, offset)
                tokens = (token for token in pattern.finditer(lines[index]) if token[0] not in ("[", "]"))
                column = next(islice(tokens, offset - ends[index] + len(codes[index]), None)).start() + 1
                message = f"invalid instruction encoding: {getattr(distinct[which[position]], 'cause', '')}"
                diagnostics.append(Diagnostic("warning", "undecodable", message, line=index + 1, column=column))
            if is_broken:
                diagnostics.append(Diagnostic("error", "undecodable", "bytes in brackets must all be instructions"))
                break
        advance(len(text) * (cut - start) // len(code))
        start = cut
    diagnostics.sort(key=lambda diagnostic: diagnostic.line or 0)
