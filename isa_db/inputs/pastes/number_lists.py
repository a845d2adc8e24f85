"""Lists of numbers: bare hex, and arrays of C and other languages.

Whole runs of numbers are checked by one pattern and converted by one call: a list may be one line of many megabytes.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from isa_db.inputs.boilerplate import is_ellipsis
from isa_db.inputs.pastes.builder import ByteOrder, Paste, PasteBuilder, extent, hex_bytes, is_prose, quoted, swapped
from isa_db.inputs.pastes.wrappers import unwrapped
from isa_db.text import MNEMONIC, filled_lines, lazy_pattern

FORMS = ("bytes", "dwords", "array")

_INSTRUCTION = lazy_pattern(rf"\b{MNEMONIC}")
_ELEMENT_TYPES = {
    1: lazy_pattern(r"\b(?:u?char|byte|bytes|bytearray|u?int8(?:_t|array)?|_*[ui]8)\b"),
    2: lazy_pattern(r"\b(?:u?short|u?int16(?:_t)?|_*[ui]16)\b"),
    8: lazy_pattern(r"\b(?:long long|u?int64(?:_t)?|_*[ui]64)\b"),
    4: lazy_pattern(r"\b(?:u?int|unsigned|dword|u?int32(?:_t|array)?|_*[ui]32)\b"),
}
_REPEATS = lazy_pattern(r"<repeats (\d{1,20}) times>")
_WORD = lazy_pattern(r"[^ \n]++")
_NUMBER = lazy_pattern(r"(?<![^ \n])(?:0x[0-9a-f]++|-?[0-9a-f]++)(?![^ \n])")
_NUMBERS_ONLY = lazy_pattern(r"(?: *+(?:0x[0-9a-f]++|-?[0-9a-f]++)(?![^ ]))++ *+")
_BYTE_RUN = lazy_pattern(r"0x[0-9a-f]{2}(?: ++0x[0-9a-f]{2}\b){3}")
#: Lines made of one of these mean the same in any list.
#: A stray pair before a dword is likely a line number or an offset, so pairs come in fours or last.
_PLAIN_WORDS = (
    r"[0-9a-f]{8}|[0-9a-f]{2}(?:(?: ++[0-9a-f]{2}){3}|(?: ++[0-9a-f]{2}){0,2}(?= *+$))",
    "0x[0-9a-f]{8}",
    "0x[0-9a-f]{2}",
)
_DWORDS_OR_BYTES = lazy_pattern(r"(?P<dwords>(?:(?:0x)?[0-9a-f]{8} *+)++)|(?:(?:0x)?[0-9a-f]{2}\b *+)++")
_CLEAN_LINE = lazy_pattern(
    r"(?:(?P<dwords>[0-9a-f]{8}(?: [0-9a-f]{8})*+)|(?P<pairs>[0-9a-f]{2}(?: [0-9a-f]{2})*+)"
    r"|\[?(?P<listed>0x[0-9a-f]{2}(?:, ?0x[0-9a-f]{2})*+)\]?)\s*+"
)
_DECIMALS = lazy_pattern(r"(?:[1-9]\d*+\s*+)++")
_RADIX_NOTES = {
    10: (
        "the numbers are read as decimal, as a list of Python, JSON or C means them",
        "If they are hex, write 0x before each.",
    ),
    16: (
        "the numbers are read as hex, though they could all be decimal",
        "If they are decimal, put them in [brackets].",
    ),
}
_COMMA_AT_END = lazy_pattern(r"[0-9a-fu],[ \t]*+$")
_BINARY = lazy_pattern(r"0b[01]{8}|(?:0b)?[01]{32}")
_QWORDS = lazy_pattern(r"^ *+[0-9a-f]{16} ++[0-9a-f]{16}\b")
_SAMPLE = 1 << 16
_STAR = "without addresses, nothing says how many rows this `*` stands for; give od or hexdump -v"


def is_numbers(line: str) -> bool:
    """Words made of the letters a to f are not enough: one must have a digit, or the length of a byte or a dword."""
    numbers = _REPEATS().sub("", unwrapped(line)[0])
    if _INSTRUCTION().search(numbers):
        return False
    words = numbers.split()
    if words and _run(_PLAIN_WORDS[0] + "|0x[0-9a-f]++").fullmatch(words[0]) and len(words[0]) > 2:
        return ":" not in numbers
    hexadecimal = sum(1 for word in words if _NUMBER().fullmatch(word) or word[:2].lower() == "0x")
    return 2 * hexadecimal > len(words) and any(len(word) in (2, 8) or not word.isalpha() for word in words)


def is_only_numbers(line: str) -> bool:
    """Whether it has nothing else but what may stand around a list."""
    return _NUMBERS_ONLY().fullmatch(unwrapped(line)[0]) is not None


def _packed(value: int, size: int) -> bytes:
    """Raises OverflowError if it does not fit."""
    return value.to_bytes(size, "little", signed=value < 0)


class _Style(NamedTuple):
    """How the numbers of one list are written."""

    #: A pattern for one number.
    word: str
    convert: Callable[[str], bytes]
    #: What was expected, for messages.
    name: str
    size: int
    order: ByteOrder
    #: The size of the groups, if they might be meant in the other order.
    ambiguous: int | None = None
    #: The radix that was taken, if the digits could be meant in the other one.
    assumed_radix: int | None = None


def _hex_word(size: int, prefixed: bool) -> str:
    return rf"{'0x' * prefixed}[0-9a-f]{{{2 * size}}}"


@lru_cache(maxsize=64)
def _run(word: str) -> re.Pattern[str]:
    return lazy_pattern(rf"(?:[ \n]*+(?:{word})(?![^ \n]))*+[ \n]*+")()


def _word_batches(text: str) -> Iterator[list[str]]:
    """The words, some thousands at a time, so that a long list never becomes millions of strings at once."""
    start = 0
    while start < len(text):
        word = _WORD().match(text, start + _SAMPLE)
        end = word.end() if word else start + _SAMPLE
        yield text[start:end].split()
        start = end


def _converter(size: int, radix: int, order: ByteOrder, padded: str) -> Callable[[str], bytes]:
    """Numbers of `size` bytes. Radix 0 goes by each number's prefix; `padded` matches a number with all its digits."""

    def convert(text: str) -> bytes:
        if _run(padded).fullmatch(text):
            return hex_bytes(text) if order == "memory" else swapped(hex_bytes(text), size)
        data = bytearray()
        for words in _word_batches(text):
            packed = {word: _packed(int(word, radix), size) for word in set(words)}
            data += b"".join(map(packed.__getitem__, words))
        return swapped(bytes(data), size) if size > 1 and order == "memory" else bytes(data)

    return convert


_SIZE_NAMES = {1: "a byte", 2: "a 16-bit number", 4: "a dword", 8: "a 64-bit number"}


def _sized(size: int, order: ByteOrder | None, decimal: bool, ambiguous: bool = False) -> _Style:
    """Numbers with 0x, beside either decimal numbers or hex digits of full width."""
    order = "memory" if size == 1 else order or "little-endian"
    word = rf"0x0{{0,16}}[0-9a-f]{{1,{2 * size}}}|" + (r"0|-?[1-9]\d{0,19}" if decimal else _hex_word(size, False))
    padded = _hex_word(size, True) if decimal else "(?:0x)?" + _hex_word(size, False)
    convert = _converter(size, 0 if decimal else 16, order, padded)
    return _Style(word, convert, _SIZE_NAMES[size], size, order, size if ambiguous else None)


def _digit_stream(order: ByteOrder | None) -> _Style:
    if order == "little-endian":
        return _Style("(?:[0-9a-f]{8})++", lambda text: swapped(hex_bytes(text), 4), "whole dwords", 4, order)
    return _Style(
        f"{'(?:0x)?' * bool(order)}(?:[0-9a-f]{{2}})++", hex_bytes, "whole bytes", 1, "memory", None if order else 4
    )


def _from_binary(text: str) -> bytes:
    words = (word.lower().removeprefix("0b") for piece in _word_batches(text) for word in piece)
    return b"".join(_packed(int(word, 2), len(word) // 8) for word in words)


def _prefixed_style(widths: Counter[int], decimal: bool, order: ByteOrder | None) -> _Style:
    """Leading zeros are often left out, so the longest numbers decide, unless they are rare enough to be slips."""
    total, widest = widths.total(), max(widths)
    if widest > 16 and order:
        return _digit_stream(order)
    if sum(widths[width] for width in range(12, 17)) > widths[7] + widths[8]:
        return _sized(8, order, decimal, ambiguous=not order)
    if order == "little-endian" or widths[7] or widths[8] or 5 * sum(widths[n] for n in (5, 6, 9)) > widths[2]:
        return _sized(4, order, decimal)
    return _sized(2 if 2 * (widths[3] + widths[4]) > total else 1, order, decimal)


def _decimal_style(bare: list[str], is_list: bool, order: ByteOrder | None) -> _Style | None:
    """For numbers that may all be decimal. In a list of Python, JSON or C they are; bare, they may be hex."""
    widths, largest = set(map(len, bare)), max(abs(int(word[:21])) for word in bare)
    unlike_hex = any(width > 2 and width % 8 for width in widths) and (largest < 256 or largest >> 24)
    if not (is_list or unlike_hex or largest < 10):
        return None
    if largest >> (64 if is_list else 32):
        return None
    size = 1 if largest < 256 else 4 if largest < 1 << 32 else 8
    style = _sized(size, order, decimal=True)
    if 256 <= largest < 1 << 16:
        return style._replace(word="(?!)", name="a type for numbers that may have 16 or 32 bits, as in `uint16_t k[]`")
    return style._replace(assumed_radix=10 if largest > 9 and widths in ({2}, {8}) else None)


def _style(text: str, declarations: str, is_list: bool, order: ByteOrder | None) -> _Style:
    """`is_list` if the numbers stand in brackets or between commas, and not in quotes."""
    sample = text.lstrip()[: 4 * _SAMPLE]
    lines = [line for line in sample.split("\n", 4000)[:4000] if _NUMBERS_ONLY().fullmatch(line)]
    words = _NUMBER().findall(" ".join(lines) or sample)[:8000]
    if len(sample) == 4 * _SAMPLE and len(words) == 1:  # one run of digits, which the sample cut short
        return _digit_stream(order)
    bare = [word for word in words if word[:2].lower() != "0x"]
    prefixed = Counter(len(word) - 2 for word in words if word[:2].lower() == "0x")
    if words and all(map(_BINARY().fullmatch, words)) and sum(word.count("1") for word in words) > 3:
        return _Style(_BINARY().pattern, _from_binary, "8 or 32 binary digits", 4, "little-endian")
    may_be_decimal = all(word.lstrip("-").isdigit() and (word == "0" or word[0] != "0") for word in bare)
    declared = next((size for size, pattern in _ELEMENT_TYPES.items() if pattern().search(declarations)), None)
    if declared and may_be_decimal and "fromhex" not in declarations:
        return _sized(4 if order == "little-endian" and declared < 4 else declared, order, decimal=True)
    if prefixed.total() >= max(len(bare), 1) or (prefixed and may_be_decimal):
        return _prefixed_style(prefixed, may_be_decimal and bool(declarations or is_list or set(bare) == {"0"}), order)
    if "fromhex" in declarations:
        return _digit_stream(order or "memory")
    if may_be_decimal and bare and (decimal := _decimal_style(bare, is_list, order)):
        return decimal
    style = _bare_hex_style(bare, lines, may_be_decimal, order)
    is_assumed = may_be_decimal and not order and set(map(len, bare)) in ({2}, {8})
    return style._replace(assumed_radix=16) if is_assumed else style


def _bare_hex_style(bare: list[str], lines: list[str], may_be_decimal: bool, order: ByteOrder | None) -> _Style:
    widths = Counter(map(len, bare))
    if order and len(widths) > 1 and min(widths) > 1 and not any(width % 2 for width in widths):
        return _digit_stream(order)
    width = max(widths, key=lambda width: (widths[width] * width, width), default=8)
    # Eight digits are a dword, except as the last line of a long run that was wrapped.
    if width > 9 and widths[8] and not (width > 16 and widths[8] == 1 and len(bare[-1]) == 8):
        width = 8
    if width <= 2:
        if order == "little-endian":
            return _Style("[0-9a-f]{2}", lambda text: swapped(hex_bytes(text), 4), "a byte", 4, order)
        # Without a letter or a leading zero, single digits could as well be decimal.
        unpadded = widths[1] and not may_be_decimal and not any(len(word) == 2 and word[0] == "0" for word in bare)
        style = _sized(1, order, decimal=False)
        return style._replace(word=style.word + "|[0-9a-f]") if unpadded else style._replace(name="two hex digits")
    # Without their addresses, xxd's groups of this width are in memory order, and od's and hexdump's are numbers.
    if width == 4 or (len(widths) == 1 and any(map(_QWORDS().search, lines))):
        if order == "little-endian":
            return _sized(width // 2, order, decimal=False)
        style = _digit_stream(order)._replace(ambiguous=None if order else width // 2)
        return style._replace(word="[0-9a-f]{4}|[0-9a-f]{2}", name="a group of 4 hex digits") if width == 4 else style
    if width > 9:
        return _digit_stream(order)
    return _sized(4, order, decimal=False, ambiguous=not order)._replace(name="a group of 8 hex digits")


class _ListReader:
    def __init__(self, style: _Style, sizes_are_declared: bool, is_array: bool) -> None:
        #: In an array, words are macros that stand for numbers.
        self._is_array = is_array
        self.builder = PasteBuilder()
        self.mixed = False
        self._style, self._sizes_are_declared = style, sizes_are_declared

    def read(self, text: str) -> None:
        """Takes all the lines up to the next unusual one at once."""
        start, number = 0, 1
        watch_bytes = self._style.size > 1 and not self._sizes_are_declared
        byte_run = -1
        run = _run(self._style.word)
        while start < len(text):
            if byte_run < start:
                found = _BYTE_RUN().search(text, start) if watch_bytes else None
                byte_run = found.start() if found else len(text)
            sound = run.match(text, start, byte_run)
            fault = sound.end() if sound else start
            line_start = len(text) if fault == len(text) else max(start, text.rfind("\n", start, fault) + 1)
            number = self._add_lines(text[start:line_start], number)
            line_end = text.find("\n", fault) if text.find("\n", fault) >= 0 else len(text)
            if line_start < line_end:
                self._read_line(text[line_start:line_end], number)
            start, number = line_end + 1, number + 1

    def keep_texts(self, text: str, numbers: str) -> None:
        """Finds the lines with an instruction beside their numbers, or in a comment."""
        for whole, line in zip(text[:_SAMPLE].split("\n"), numbers[:_SAMPLE].split("\n"), strict=False):
            if "_" in whole and line.strip() and not self._fault(line, 0, len(line)):
                self.builder.keep_text(whole, self._style.convert(line))

    def _add_lines(self, text: str, number: int) -> int:
        try:
            self.builder.add(self._style.convert(text))
        except OverflowError:
            for offset, line in filled_lines(text):
                self._read_line(line, number + offset - 1)
        return number + text.count("\n")

    def _read_line(self, line: str, number: int) -> None:
        """A line in another plain style, with gdb's repeat marks, or with a fault."""
        style = self._style
        if not self._sizes_are_declared and any(_run(word).fullmatch(line) for word in _PLAIN_WORDS):
            self._add_plain(line)
            return
        if is_ellipsis(line) or (not self._is_array and is_prose(line) and not _INSTRUCTION().match(line.lstrip())):
            self.builder.pass_over(number, line)
            return
        if style.size > 1 and not self._sizes_are_declared and (found := _BYTE_RUN().search(line)):
            self.builder.refuse("this line mixes bytes with longer numbers", number, found.span())
            return
        parts: list[tuple[bytes, int]] = []
        start = 0
        for mark in [*_REPEATS().finditer(line), None]:
            end = mark.start() if mark else len(line)
            if fault := self._fault(line, start, end):
                message = _STAR if line.strip() == "*" else f"expected {style.name}, not {quoted(fault[0])}"
                self.builder.refuse(message, number, fault.span())
                return
            parts.append((style.convert(line[start:end]), max(int(mark[1]) - 1, 0) if mark else 0))
            start = mark.end() if mark else end
        for data, times in parts:
            self.builder.add(data)
            self.builder.repeat(data[-style.size :], times, number)

    def _add_plain(self, line: str) -> None:
        self.mixed = True
        for run in _DWORDS_OR_BYTES().finditer(line):
            self.builder.add(swapped(hex_bytes(run[0]), 4) if run["dwords"] else hex_bytes(run[0]))

    def _fault(self, line: str, start: int, end: int) -> re.Match[str] | None:
        sound = _run(self._style.word).match(line, start, end)
        if fault := _WORD().search(line, sound.end() if sound else start, end):
            return fault
        try:
            self._style.convert(line[start:end])
        except OverflowError:
            words = _WORD().finditer(line, start, end)
            limit = 256**self._style.size
            return next(word for word in words if not -limit // 2 <= int(word[0], 0) < limit)
        return None


def read_clean_line(text: str) -> Paste | None:
    """A short cut for the commonest pastes: one line of dwords, of pairs, or of bytes as llvm-mc lists them."""
    if not (line := _CLEAN_LINE().fullmatch(text)):
        return None
    if _DECIMALS().fullmatch(text):  # which radix is meant takes a closer look
        return read(text.rstrip(), None)
    data = hex_bytes(line[line.lastgroup or 0].replace(",", " "))
    if line.lastgroup == "dwords":
        return Paste(swapped(data, 4), "dwords", "little-endian", other_order=data)
    return Paste(data, "bytes", "memory")


def _is_list(text: str, numbers: str, declarations: str) -> bool:
    """Whether the first number stands in brackets or, unless it is like a dword, before a comma. Not in quotes."""
    number, line = next(filled_lines(numbers), (1, ""))
    if not (first := _WORD().search(line)):
        return False
    lines = text.split("\n", number)
    before = "".join(lines[: number - 1]) + lines[number - 1][: first.start()]
    after = lines[number - 1][first.end() : first.end() + 80].lstrip()
    opened = before.rstrip().endswith(("[", "(", "{")) or any(mark in declarations for mark in "[{$")
    return not after.startswith(("'", '"')) and (opened or (after.startswith(",") and len(first[0]) != 8))


def read(text: str, order: ByteOrder | None) -> Paste:
    numbers, declarations = unwrapped(text)
    is_list = _is_list(text, numbers, declarations)
    style = _style(_REPEATS().sub("", numbers) if "<" in numbers else numbers, declarations, is_list, order)
    declared = any(pattern().search(declarations) for pattern in _ELEMENT_TYPES.values())
    is_array = "{" in declarations or ("=" in declarations and "[" in declarations)
    reader = _ListReader(
        style, declared or order is not None, is_array or is_list or bool(_COMMA_AT_END().search(text))
    )
    reader.read(numbers)
    if style.assumed_radix and not reader.builder.faulty:
        message, help = _RADIX_NOTES[style.assumed_radix]
        number, line = next(filled_lines(numbers))
        reader.builder.report("note", "assumed-radix", message, number, extent(line), help)
    if "_" in text:
        reader.keep_texts(text, numbers)
    form = "array" if is_array else "bytes" if style.order == "memory" else "dwords"
    paste = reader.builder.finish(form, style.order, None if reader.mixed else style.ambiguous)
    if style.ambiguous == 4 and _run("[0-9a-f]{16}").fullmatch(numbers):
        paste.as_qwords = swapped(paste.code, 8)
    return paste
