"""Memory dumps: rows of an address, groups of hex digits, and perhaps a text column or disassembly."""

import functools
import re
from collections import Counter
from itertools import islice, pairwise, product
from typing import NamedTuple

from isa_db.inputs.boilerplate import is_boilerplate
from isa_db.inputs.pastes.builder import ByteOrder, Paste, PasteBuilder, extent, hex_bytes, is_prose, quoted, swapped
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
    r"[ \t]*+(?P<pc>=>|->)?[ \t]*+"
    r"(?P<address>(?:0x)?(?:[0-9a-f]{8}`)?[0-9a-f]{1,16})h?(?:(?P<colon>(?:[ \t]*+<.{0,4000}?>)?:)[ \t]*+|[ \t]++)"
    r"(?=(?P<prefix>0x)?(?P<digits>(?:[0-9a-f]{2})++)\b(?!:))"
)
_ADDRESS_ALONE = lazy_pattern(r"[ \t]*+([0-9a-f]{6,16})[ \t]*+$")
_OCTAL_ADDRESS = lazy_pattern(r"[ \t]*+(?:\*|[0-7]{7}(?!\S))")
#: Disassembly or a comment, unless another row follows on the same line.
_REMARK = lazy_pattern(
    rf"(?:{MNEMONIC}|\.(?:long|byte|word)\b|<(?:unknown|illegal)|Cannot access|(?:;|//|#) )"
    r"(?!.*?[0-9a-f>]:[ \t]++[0-9a-f]{2})"
)
_SECTION = lazy_pattern(r"^[ \t]*+(?:Contents|Hex dump) of section '?([^\s':]++)")
_SMALL_OFFSET = lazy_pattern(r"(?:0x)?0*+[0-9a-f]{0,4}")
#: Rows as objdump -s and readelf -x set them. Without the text column, only that shows them to be in memory order.
_SECTION_ROWS = {
    "objdump-s": lazy_pattern(r"(?-i:^ [0-9a-f]{4,16}(?: [0-9a-f]{8}){4} *+$)"),
    "readelf": lazy_pattern(r"(?-i:^  0x[0-9a-f]{8}(?: [0-9a-f]{8}){4} *+$)"),
}
_SHOWN = bytes(code if 0x20 <= code < 0x7F else ord(".") for code in range(256)).lower()
_LONGEST_TEXT_COLUMN = 256  # xxd's widest row
_TABLE_RULES = ",|[]{}()"
_WITHOUT_RULES = str.maketrans(dict.fromkeys(_TABLE_RULES, " "))
_LONGEST_SKIP = 0x1000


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
    #: The address is set off from the groups by more than they are from each other.
    set_off: bool = False

    def number(self, radix: int) -> int | None:
        try:
            return int(self.address.replace("`", ""), radix)
        except ValueError:
            return None


@functools.cache
def _groups_pattern(size: int, prefixed: bool) -> re.Pattern[str]:
    """Whole groups (of any size for 0), and then perhaps a short one, with which a dump of odd length ends."""
    group = rf"{'0x' * prefixed}[0-9a-f]{{{2 * size}}}" if size else r"(?:0x)?(?:[0-9a-f]{2})++"
    short = rf"(?:[ ]++(?:[0-9a-f]{{2}}){{1,{size - 1}}}(?!\S))?" if size > 1 and not prefixed else ""
    return lazy_pattern(rf"{group}(?:(?:[ \t]++|-){group}(?![^\s-]))*+{short}")()


def _orders_shown(data: bytes, size: int, column: str) -> tuple[ByteOrder, ...]:
    """The orders in which `data` looks like the text column. Spaces do not survive pasting, so they do not count."""
    if len(data) > _LONGEST_TEXT_COLUMN:
        return ()
    shown = column.replace(" ", "").lower().encode(errors="replace")
    framed = shown[1:-1] if shown[:1] + shown[-1:] in (b"||", b"><") else shown
    readings: dict[ByteOrder, bytes] = {"memory": data, "little-endian": swapped(data, size) if size > 1 else data}
    return tuple(order for order, code in readings.items() if code.translate(_SHOWN, b" ") in (shown, framed))


def parse_row(line: str, size: int | None = None) -> DumpRow | None:
    """`size` is that of the groups on the rows before, since the last row may start with a short one."""
    start = _START().match(line)
    if not start:
        return None
    prefixed, first_size = bool(start["prefix"]), len(start["digits"]) // 2
    groups = _groups_pattern(first_size if first_size in (1, 2, 4, 8) else 0, prefixed).match(line, start.end())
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
        groups_apart = line[start.end() : end].split(" ")
        set_off = len(groups_apart) > 1 and all(groups_apart) and start.end() - start.end("address") > 1
        marks = bool(start["colon"]), prefixed, bool(start["pc"])
        return DumpRow(start["address"], *marks, size, data, orders, rest, where, sound, set_off)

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
    if address[-1] in "048c" and len(row.data) % 4 == 0 and _SMALL_OFFSET().fullmatch(address):
        is_padded_otherwise = address.startswith("0x0") and len(address) not in (3, 2 + 2 * row.size) and row.size == 4
        if row.set_off or is_padded_otherwise:
            return True
    if row.prefixed:
        return len(address) > 10 and row.size <= 4 and address.startswith(("0x0000", "0x7f"))
    if address.startswith("0x") or "`" in address or (row.rest and address.startswith("0000")):
        return True
    if len(address) < 4 or len(address) == 2 * row.size or address[-1] not in "048c":
        return False
    if len(address) > 8:
        return address.startswith(("0000", "7f", "ffff"))
    is_offset = (len(address) == 4 and address[0].isdigit()) or address.startswith("00")
    return is_offset or (row.size == 1 and len(row.data) >= 8)


class Addressing(NamedTuple):
    radix: int
    #: Bytes for each step of the address: 4 where the rows are numbered by dword.
    unit: int = 1


def advancing(rows: list[DumpRow]) -> Addressing | None:
    """The way of counting in which most addresses advance by the length of their rows, if there is one."""
    votes: Counter[Addressing] = Counter()
    for row, following in pairwise(rows):
        # In a run of bytes or dwords, one may follow from another by chance.
        bare_pair = len(row.address.lower().removeprefix("0x")) <= 2 and row.size == 1 and not row.colon
        if bare_pair and len(row.data) % 4:
            continue
        units = (1, 4) if row.colon or _SMALL_OFFSET().fullmatch(row.address) else (1,)
        for radix, unit in product((16, 8, 10), units):
            here, there = row.number(radix), following.number(radix)
            if here is not None and there is not None and (there - here) * unit == len(row.data):
                votes[Addressing(radix, unit)] += 1
    best = max(votes, key=lambda way: (votes[way], way.radix), default=None)
    return best if best and 2 * votes[best] >= len(rows) - 1 else None


def has_offsets(rows: list[DumpRow]) -> bool:
    """Whether the first numbers of these lines are offsets, though no one line shows it."""
    if advancing(rows):
        return True
    # Lines that were picked out of a dump: small rising numbers, each before whole dwords.
    offsets = [row.number(16) or 0 for row in rows if _SMALL_OFFSET().fullmatch(row.address) and not len(row.data) % 4]
    rising = all(0 < later - offset <= _LONGEST_SKIP for offset, later in pairwise(offsets))
    return len(offsets) == len(rows) > 1 and rising and (rows[0].size == 1 or not any(it % 4 for it in offsets))


def without_table_rules(text: str) -> str:
    """Spaces for the commas, bars and brackets of a table whose first column is an offset; other text stays."""
    head = text[:4000]
    if "=" in head or not any(rule in head for rule in _TABLE_RULES):
        return text
    lines = [line for _, line in filled_lines(head)]
    rows = [row for line in lines if (row := parse_row(line.translate(_WITHOUT_RULES))) and not row.rest]
    is_table = 2 * len(rows) > len(lines) and not any(row.colon for row in rows)
    return text.translate(_WITHOUT_RULES) if is_table and (found := advancing(rows)) and found.unit == 1 else text


def _tool(row: DumpRow, radix: int, head: str) -> str:
    prefixed_address = row.address[:2].lower() == "0x"
    if row.prefixed or (prefixed_address and row.colon):
        return "gdb"
    if row.colon:
        is_xxd = (len(row.address) in (7, 8) or row.size == 2) and not _REMARK().match(row.rest)
        return "hex-dump" if not is_xxd else "xxd-e" if row.size in (4, 8) else "xxd"
    section_tool = "readelf" if prefixed_address else "objdump-s"
    if row.size == 4 and (_SECTION().search(head) or _SECTION_ROWS[section_tool]().search(head)):
        return section_tool
    if row.rest[:1] == "|" and row.size == 1:
        return "hexdump-C"
    if len(row.address) == 7 and row.size == 2 and radix == 16 and not row.rest:
        return "hexdump"
    if len(row.address) in (6, 7) and row.address[0] == "0" and (not row.rest or row.rest[0] + row.rest[-1] == "><"):
        return "hex-dump" if prefixed_address else "od"
    return section_tool if row.size == 4 and row.orders else "hex-dump"


def _addressing(rows: list[DumpRow], lines: list[str], form: str | None) -> Addressing | None:
    """od counts in octal, which neighbouring rows show. None if the dump could be either od's or hexdump's."""
    if len(rows) > 1 and (found := advancing(rows)):
        return found
    for line, following in pairwise(lines):
        row = parse_row(line)
        alone = _ADDRESS_ALONE().match(following)
        after = row._replace(address=alone[1]) if row and alone else parse_row(following)
        if row and after and len(row.data) >= 8 and (found := advancing([row, after])) and found.unit == 1:
            return found
    if form == "hexdump" or not all(_OCTAL_ADDRESS().match(line) for line in lines if not is_boilerplate(line)):
        return Addressing(16)
    return Addressing(8) if form == "od" or rows[0].size != 2 else None


class _DumpReader:
    def __init__(self, first: DumpRow | None, addressing: Addressing, order: ByteOrder, has_text_section: bool) -> None:
        self.builder = PasteBuilder()
        self._radix, self._unit = addressing
        self._order, self._has_text_section = order, has_text_section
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
                self.builder.skip_section(section[1], number)
        elif self._skipping:
            pass
        elif (row := parse_row(line, self._size)) and (address := self._address(row)) is not None:
            self._row(number, row, address * self._unit)
        elif line.strip() == "*" and self._last:
            self._star = number
        elif self._closing_address(number, line) or is_boilerplate(line):
            pass
        elif is_prose(line):
            self.builder.pass_over(number, line)
        else:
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
        if row.rest and not row.orders:
            self.builder.keep_text(row.rest, self._last)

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
    addressing = _addressing(rows, lines, form) if rows else Addressing(16)
    counting = addressing or Addressing(16)
    sections = _SECTION().findall(text)
    first = next((row for row in rows if row.sound and is_evident(row)), rows[0] if rows else None)
    ambiguous = None
    if first and first.size == 1:
        order = "memory"
    if not form:
        form = _tool(first, counting.radix, "\n".join(lines)) if first else "hex-dump"
        form = "objdump-s" if sections and form != "readelf" else form
        if first and not order and not first.prefixed and not sections:
            order = _shown_order(text)
            ambiguous = first.size if not order and form in ("xxd-e", "hex-dump", *_SECTION_ROWS) else None
        if form in ("xxd", "xxd-e") and order:
            form = "xxd" if order == "memory" else "xxd-e"
    order = order or _ORDERS[form]
    reader = _DumpReader(first, counting, order, any(name.lower().startswith(".text") for name in sections))
    if addressing is None and "*" in text:
        message = "the addresses are read as hex, as hexdump writes them; od writes them in octal"
        help = 'If this is od\'s, set format to "od".'
        reader.builder.report("warning", "ambiguous-addresses", message, 1, help=help)
    for number, line in filled_lines(text):
        reader.read(number, line)
    reader.close()
    return reader.builder.finish(form, order, ambiguous)
