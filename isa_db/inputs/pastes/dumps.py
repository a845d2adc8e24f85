"""Memory dumps: rows of an address, groups of hex digits, and perhaps a text column or disassembly."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import islice, pairwise
from typing import NamedTuple

from isa_db.inputs.pastes.boilerplate import is_boilerplate
from isa_db.inputs.pastes.builder import ByteOrder, Paste, PasteBuilder, extent, hex_bytes, quoted, swapped
from isa_db.text import MNEMONIC, filled_lines, lazy_pattern

#: How each tool orders the digits of a group, unless its text column shows otherwise.
_ORDERS: dict[str, ByteOrder] = {
    "xxd": "memory",
    "xxd-e": "little-endian",
    "hexdump-C": "memory",
    "hexdump": "little-endian",
    "od": "little-endian",
    "objdump-s": "memory",
    "readelf": "memory",
    "gdb": "little-endian",
    "hex-dump": "little-endian",
}
FORMS = tuple(_ORDERS)

_START = lazy_pattern(
    r"[ \t]*+(?:\[[ \d]++\.\d++\][ \t]*+(?:[g-z_\[][\w\]]*+:?[ \t]++|amdgpu:? )*+)?(?P<pc>=>|->)?[ \t]*+"
    r"(?P<address>(?:0x)?(?:[0-9a-f]{8}`)?[0-9a-f]{1,16})h?(?:(?P<colon>(?:[ \t]*+<.{0,4000}?>)?:)[ \t]*+|[ \t]++)"
    r"(?=(?P<prefix>0x)?(?P<digits>(?:[0-9a-f]{2})++)\b(?!:))"
)
_ADDRESS_ALONE = lazy_pattern(r"[ \t]*+([0-9a-f]{6,16})[ \t]*+$")
_OCTAL_ADDRESS = lazy_pattern(r"[ \t]*+(?:\*|[0-7]{7}(?!\S))")
#: Disassembly or a comment, unless another row follows on the same line.
_REMARK = lazy_pattern(
    rf"(?:{MNEMONIC}|\.(?:long|byte|word)\b|<(?:unknown|illegal)|(?:;|//|#) )(?!.*?[0-9a-f>]:[ \t]++[0-9a-f]{{2}})"
)
_SECTION = lazy_pattern(r"^[ \t]*+(?:Contents|Hex dump) of section '?([^\s':]++)")
_SHOWN = bytes(code if 0x20 <= code < 0x7F else ord(".") for code in range(256)).lower()
_LONGEST_TEXT_COLUMN = 256  # xxd's widest row
_groups: dict[tuple[int, bool], Callable[[], re.Pattern[str]]] = {}


class DumpRow(NamedTuple):
    address: str
    colon: bool
    prefixed: bool
    pc: bool
    #: Bytes in a group.
    size: int
    #: As written.
    data: bytes
    #: The orders that the text column bears out; empty without one.
    orders: tuple[ByteOrder, ...]
    #: What follows the groups, and where it starts.
    rest: str
    rest_start: int
    #: False if `rest` is neither a text column nor disassembly.
    sound: bool

    def number(self, radix: int) -> int | None:
        try:
            return int(self.address.replace("`", ""), radix)
        except ValueError:
            return None


def _groups_pattern(size: int, prefixed: bool) -> re.Pattern[str]:
    """Whole groups, and then perhaps a short one, with which a dump of odd length ends."""
    size = size if size in (1, 2, 4, 8) else 0
    if (size, prefixed) not in _groups:
        group = rf"{'0x' * prefixed}[0-9a-f]{{{2 * size}}}" if size else r"(?:0x)?(?:[0-9a-f]{2})++"
        short = rf"(?:[ ]++(?:[0-9a-f]{{2}}){{1,{size - 1}}}(?!\S))?" if size > 1 and not prefixed else ""
        _groups[size, prefixed] = lazy_pattern(rf"{group}(?:(?:[ \t]++|-){group}(?![^\s-]))*+{short}")
    return _groups[size, prefixed]()


def _orders_shown(data: bytes, size: int, column: str) -> tuple[ByteOrder, ...]:
    """The orders in which `data` looks like the text column. Spaces do not survive pasting, so they do not count."""
    if len(data) > _LONGEST_TEXT_COLUMN:
        return ()
    shown = column.replace(" ", "").replace("\u2026", "...").lower().encode(errors="replace")
    framed = shown[1:-1] if shown[:1] + shown[-1:] in (b"||", b"><") else shown
    readings: dict[ByteOrder, bytes] = {"memory": data, "little-endian": swapped(data, size) if size > 1 else data}
    return tuple(order for order, code in readings.items() if code.translate(_SHOWN, b" ") in (shown, framed))


def parse_row(line: str, size: int | None = None) -> DumpRow | None:
    """`size` is that of the groups on the rows before, since the last row may start with a short one."""
    start = _START().match(line)
    if not start:
        return None
    prefixed, first_size = bool(start["prefix"]), len(start["digits"]) // 2
    groups = _groups_pattern(first_size, prefixed).match(line, start.end())
    if not groups:
        return None
    size = max(first_size, size or 0) if len(groups[0]) == len(start["digits"]) else first_size

    def row(end: int) -> DumpRow:
        data, rest = hex_bytes(line[start.end() : end].replace("-", " ")), line[end:].strip()
        orders = _orders_shown(data, size, rest) if rest else ()
        # A column that disagrees with the digits (edited, or in a code page) is known by its length.
        column = len(rest.strip("|")) == len(data) and (rest[0] == "|" or line[end : end + 2] == "  ")
        sound = not rest or bool(orders) or bool(_REMARK().match(rest)) or column
        if not orders and (size == 5 or (size == 3 and len(data) > size)):  # octal or decimal words
            sound, rest = False, line[start.end() :].strip()
        where = len(line.rstrip()) - len(rest)
        return DumpRow(
            start["address"], bool(start["colon"]), prefixed, bool(start["pc"]), size, data, orders, rest, where, sound
        )

    greedy = row(groups.end())
    if greedy.orders or prefixed or len(greedy.data) > 2 * _LONGEST_TEXT_COLUMN:
        return greedy
    # The text column may itself look like hex digits: then it starts where two spaces, or else the last one, stand.
    span = start.end(), groups.end()
    for gap in (line.find("  ", *span), line.rfind("  ", *span), line.rfind(" ", *span)):
        if gap > 0 and (shorter := row(gap)).orders:
            return shorter
    return greedy


def is_evident(row: DumpRow) -> bool:
    """Whether one row is enough to tell that its first number is an address, and not code."""
    if row.colon or row.orders:
        return True
    address = row.address.lower()
    if row.prefixed:
        return len(address) > 10 and row.size <= 4 and address.startswith(("0x0000", "0x7f"))
    if address.startswith("0x") or "`" in address or (row.rest and address.startswith("0000")):
        return True
    if len(address) < 4 or len(address) == 2 * row.size or address[-1] not in "048c":
        return False
    if len(address) > 8:
        return address.startswith(("0000", "7f", "ffff"))
    return (
        (len(address) == 4 and address[0].isdigit())
        or address.startswith("00")
        or (row.size == 1 and len(row.data) >= 8)
    )


def advancing_radix(rows: list[DumpRow]) -> int | None:
    """The radix in which most addresses advance by the length of their rows, if there is one."""
    votes: Counter[int] = Counter()
    for row, following in pairwise(rows):
        for radix in (16, 8, 10):
            here, there = row.number(radix), following.number(radix)
            if here is not None and there == here + len(row.data) and (len(row.address), row.size) != (2, 1):
                votes[radix] += 1
    radix, count = max(votes.items(), key=lambda vote: (vote[1], vote[0]), default=(0, 0))
    return radix if count and 2 * count >= len(rows) - 1 else None


def _tool(row: DumpRow, radix: int) -> str:
    prefixed_address = row.address[:2].lower() == "0x"
    if row.prefixed or (prefixed_address and row.colon):
        return "gdb"
    if row.colon:
        is_xxd = len(row.address) in (7, 8) and not _REMARK().match(row.rest)
        return "hex-dump" if not is_xxd else "xxd-e" if row.size in (4, 8) else "xxd"
    if prefixed_address:
        return "readelf"
    if row.rest[:1] == "|" and row.size == 1:
        return "hexdump-C"
    if len(row.address) == 7 and row.size == 2 and radix == 16 and not row.rest:
        return "hexdump"
    if len(row.address) in (6, 7) and row.address[0] == "0" and (not row.rest or row.rest[0] + row.rest[-1] == "><"):
        return "od"
    return "objdump-s" if row.size == 4 and (row.orders or (len(row.address) < 8 and not row.rest)) else "hex-dump"


def _radix(rows: list[DumpRow], lines: list[str], form: str | None) -> int | None:
    """od counts in octal, which neighbouring rows show. None if the dump could be either od's or hexdump's."""
    for line, following in pairwise(lines):
        row = parse_row(line)
        alone = _ADDRESS_ALONE().match(following)
        after = row._replace(address=alone[1]) if row and alone else parse_row(following)
        if row and after and len(row.data) >= 8 and (radix := advancing_radix([row, after])):
            return radix
    if form == "hexdump" or not all(_OCTAL_ADDRESS().match(line) for line in lines if not is_boilerplate(line)):
        return 16
    return 8 if form == "od" or rows[0].size != 2 else None


class _DumpReader:
    def __init__(self, first: DumpRow | None, radix: int, order: ByteOrder, has_text_section: bool) -> None:
        self.builder = PasteBuilder()
        self._radix, self._order, self._has_text_section = radix, order, has_text_section
        self._model = first  # the latest row that was read
        self._size: int | None = None
        self._last = b""
        self._star: int | None = None  # the line of a `*` that waits for the next address
        self._skipping = False

    def read(self, number: int, line: str) -> None:
        if section := _SECTION().match(line):
            self.close()
            self.builder.interrupt()
            self._skipping = self._has_text_section and not section[1].lower().startswith(".text")
            if self._skipping:
                self.builder.report("note", "not-code", f"section {quoted(section[1])} is not read as code", number)
        elif self._skipping:
            pass
        elif (row := parse_row(line, self._size)) and (address := self._address(row)) is not None:
            self._row(number, row, address)
        elif line.strip() == "*" and self._last:
            self._star = number
        elif not self._closing_address(number, line) and not is_boilerplate(line):
            self.close()
            self.builder.refuse("expected an address and then groups of hex digits", number, extent(line))
            self._last = b""

    def _address(self, row: DumpRow) -> int | None:
        """None if the row's first number may be code, as when a line of bare dwords has strayed into the dump."""
        address, model = row.number(self._radix), self._model
        if address is None or model is None or is_evident(row):
            return address
        distance = abs(address - (model.number(self._radix) or 0))
        return address if not model.colon and (distance < 1 << 20 or self._star) else None

    def _row(self, number: int, row: DumpRow, address: int) -> None:
        self._expand_star(address)
        if not row.sound:
            word = row.rest.split(maxsplit=1)[0]
            message = f"{quoted(word)} is neither a whole group of hex digits nor this row's text column"
            self.builder.refuse(message, number, (row.rest_start, row.rest_start + len(word)))
            self._last = b""
            return
        self.builder.locate(address, number)
        if row.pc:
            self.builder.mark_pc(len(self.builder.code))
        self._model, self._size = row, row.size
        self._last = row.data if self._order == "memory" or row.size == 1 else swapped(row.data, row.size)
        self.builder.add(self._last)

    def _closing_address(self, number: int, line: str) -> bool:
        """hexdump and od end with the length, which also cuts off the zeros that fill their last group."""
        alone, builder = _ADDRESS_ALONE().match(line), self.builder
        if not alone or builder.next_address is None or (self._radix < 16 and not alone[1].isdigit()):
            return False
        if self._radix == 8 and {"8", "9"} & set(alone[1]):
            return False
        address = int(alone[1], self._radix)
        self._expand_star(address)
        if builder.next_address is not None:
            padding = builder.next_address - address
            if not 0 <= padding < (self._size or 1) or any(builder.code[len(builder.code) - padding :]):
                return False
            del builder.code[len(builder.code) - padding :]
        builder.interrupt()
        return True

    def _expand_star(self, address: int) -> None:
        if self._star and self.builder.next_address is not None:
            times, odd = divmod(address - self.builder.next_address, len(self._last))
            if times >= 0 and not odd:
                self.builder.repeat(self._last, times, self._star)
                self._star = None
        self.close()

    def close(self) -> None:
        if self._star:
            self.builder.refuse("no address after this `*` says how often the row repeats", self._star, (0, 1))
            self._star = None


def _shown_order(text: str) -> ByteOrder | None:
    """The order that the first text column to tell them apart bears out."""
    for _, line in islice(filled_lines(text), 2000):
        if (row := parse_row(line)) and len(row.orders) == 1:
            return row.orders[0]
    return None


def read(text: str, form: str | None, order: ByteOrder | None) -> Paste:
    lines = [line[:4000] for _, line in islice(filled_lines(text), 200)]
    rows = [row for line in lines if (row := parse_row(line))]
    radix = _radix(rows, lines, form) if rows else 16
    sections = _SECTION().findall(text)
    first = next((row for row in rows if row.sound and is_evident(row)), rows[0] if rows else None)
    ambiguous = None
    if first and first.size == 1:
        order = "memory"
    if not form:
        form = _tool(first, radix or 16) if first else "hex-dump"
        form = "objdump-s" if sections and form != "readelf" else form
        if first and not order and not first.prefixed and not sections:
            order = _shown_order(text)
            ambiguous = first.size if not order and form in ("xxd-e", "hex-dump", "objdump-s") else None
        if form in ("xxd", "xxd-e") and order:
            form = "xxd" if order == "memory" else "xxd-e"
    order = order or _ORDERS[form]
    reader = _DumpReader(first, radix or 16, order, any(name.lower().startswith(".text") for name in sections))
    if radix is None and "*" in text:
        message = "the addresses are read as hex, as hexdump writes them; od writes them in octal"
        reader.builder.report(
            "warning", "ambiguous-addresses", message, 1, help='If this is od\'s, set format to "od".'
        )
    for number, line in filled_lines(text):
        reader.read(number, line)
    reader.close()
    return reader.builder.finish(form, order, ambiguous)
