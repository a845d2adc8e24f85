"""The bytes read from a paste, and the builder that every reader writes them to."""

from array import array
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from isa_db.inputs.boilerplate import is_ellipsis
from isa_db.inputs.clues import NO_CLUES, Clues
from isa_db.inputs.logs import passed_over
from isa_db.results import Diagnostic, RequestError, Severity
from isa_db.text import MAX_REPORTS, MNEMONIC, lazy_pattern

ByteOrder = Literal["memory", "little-endian"]

#: Bytes that repeat marks may add to one paste.
MAX_REPEATED_BYTES = 16 << 20
#: The lines, from the start, whose text is kept as evidence of the target.
MOST_LISTED = 2000

_DWORD = lazy_pattern(r"\b(?:0x)?[0-9a-f]{8}\b")
_LIKE_CODE = lazy_pattern(
    r"^[ \t]*+(?:=>[ \t]*+)?(?:0x)?(?=\w*\d)[0-9a-f]{2}\w*+(?![ \t]*+[.)]|\t(?![0-9a-f]{2}|0x)| [g-z])"
    r"|\b[0-9a-f]{8}[ ,]++(?:0x)?[0-9a-f]{8}\b|\b[0-9a-f]{2}(?:[ ,]++(?:0x)?[0-9a-f]{2}\b){3}"
    r"|^[ \t]*+(?:0x)?[0-9a-f]{8}\b"
)
_ENGLISH = lazy_pattern(r"\b(?=[a-f]*+[g-z])[a-z][a-z_]++")
#: A statistic, such as `VGPRs: 24`, a rule of stars, or a value that gdb printed.
_SETTING = lazy_pattern(r"[ \t]*+(?:[a-z_]*[g-z]\w*+: ++\d{1,6}[ \t]*+$|[*=]{3}|\$\d++ = )")
_LISTED_TEXT = lazy_pattern(rf"(?<![\w.$<])({MNEMONIC})(?![\w:>(])([^;/\n]{{0,200}})")


class Listed(NamedTuple):
    """An instruction that a paste has both as text, here in lower case, and as bytes."""

    mnemonic: str
    operands: str
    code: bytes


@dataclass(slots=True)
class Paste:
    #: In memory order.
    code: bytes
    #: One of FORMATS.
    form: str
    #: "memory" if the digits stood in memory order, "little-endian" if each group was a number.
    byte_order: ByteOrder
    diagnostics: list[Diagnostic] = field(default_factory=list)
    #: Rising offsets inside `code` where something is missing. No instruction spans one.
    breaks: list[int] = field(default_factory=list)
    #: Offsets of the PC markers. A hang dump has one for each place where a wave stopped.
    pcs: list[int] = field(default_factory=list)
    #: The address that the paste gives for offset 0.
    base_address: int | None = None
    #: The reading in the other byte order, where the paste's shape does not settle the order.
    other_order: bytes | None = None
    #: A third reading, where bare groups of 16 digits may be 64-bit numbers.
    as_qwords: bytes | None = None
    #: The first instruction of each mnemonic that stands beside its bytes.
    listing: list[Listed] = field(default_factory=list)
    #: What its other text says of the target.
    clues: Clues = NO_CLUES
    #: As in a Reading.
    labels: dict[int, str] = field(default_factory=dict)
    addresses: dict[int, int | None] = field(default_factory=dict)


def swapped(data: bytes, size: int) -> bytes:
    """Each group of `size` bytes reversed, a shorter last group too."""
    if size not in (2, 4, 8):
        return b"".join(data[start : start + size][::-1] for start in range(0, len(data), size))
    whole = len(data) - len(data) % size
    groups = array({2: "H", 4: "I", 8: "Q"}[size], data[:whole])
    groups.byteswap()
    return groups.tobytes() + data[whole:][::-1]


def hex_bytes(groups: str) -> bytes:
    """Groups of hex digits, with or without 0x, in the order written."""
    return bytes.fromhex(groups.replace("0x", "").replace("0X", ""))


class PasteBuilder:
    def __init__(self) -> None:
        self.code = bytearray()
        #: Where the next byte belongs, while that is known.
        self.next_address: int | None = None
        self.labels: dict[int, str] = {}
        self._addresses: dict[int, int | None] = {}
        self._diagnostics: list[Diagnostic] = []
        self._breaks: list[int] = []
        self._pcs: set[int] = set()
        self._repeated = 0
        self._listing: dict[str, Listed] = {}
        self._lines_listed = 0
        self._log_lines: list[tuple[int, str]] = []

    @property
    def faulty(self) -> bool:
        return bool(self._diagnostics)

    def add(self, data: bytes) -> None:
        self.code += data
        if self.next_address is not None:
            self.next_address += len(data)

    def keep_text(self, line: str, data: bytes) -> None:
        """`line` has `data` on it, and perhaps the instruction that they are."""
        self._lines_listed += 1
        if self._lines_listed <= MOST_LISTED and len(data) >= 4 and (text := _LISTED_TEXT().search(line[:1000])):
            self._listing.setdefault(text[1].lower(), Listed(text[1].lower(), text[2].lower(), data[:32]))

    def locate(self, address: int, line: int) -> None:
        """Says where the next byte belongs. A jump interrupts the code."""
        if self.code and self.next_address not in (None, address):
            message = f"the address jumps from {self.next_address:#x} to {address:#x}"
            self.report("note", "address-gap", message, line, help="Offsets count only the bytes that were pasted.")
            self.interrupt()
        if self.next_address != address:
            self._addresses[len(self.code)] = address
        self.next_address = address

    def repeat(self, data: bytes, times: int, line: int) -> None:
        self._repeated += len(data) * times
        if self._repeated > MAX_REPEATED_BYTES:
            raise RequestError(
                "repeat-limit", f"line {line}: repeats expand to more than {MAX_REPEATED_BYTES >> 20} MiB"
            )
        if data:
            self.add(data * times)

    def mark_pc(self, offset: int) -> None:
        self._pcs.add(offset)

    def interrupt(self) -> None:
        if self.next_address is not None and self.code:
            self._addresses[len(self.code)] = None
        self.next_address = None
        if self.code and self._breaks[-1:] != [len(self.code)]:
            self._breaks.append(len(self.code))

    def report(
        self, severity: Severity, code: str, message: str, line: int, span: tuple[int, int] = (0, 1), help: str = ""
    ) -> None:
        if len(self._diagnostics) == MAX_REPORTS:
            first = self._diagnostics[0]
            raise RequestError(
                "unreadable-paste",
                f"more than {MAX_REPORTS:,} lines cannot be read as they are; line {first.line}: {first.message}",
            )
        self._diagnostics.append(
            Diagnostic(severity, code, message, help, line=line, column=span[0] + 1, end_column=span[1] + 1)
        )

    def refuse(self, message: str, line: int, span: tuple[int, int]) -> None:
        """Reports a line that gives no bytes."""
        self.report("error", "unreadable-line", message, line, span, "Nothing on this line was read as machine code.")
        self.interrupt()

    def pass_over(self, number: int, line: str) -> None:
        """A line of a log, or dots that stand for lines left out."""
        if not is_ellipsis(line):
            self._log_lines.append((number, line))
        elif self.code and self._breaks[-1:] != [len(self.code)]:
            help = "Offsets count only the bytes that were pasted."
            self.report("note", "left-out", "lines are left out here", number, extent(line), help)
            self.interrupt()

    def skip_section(self, name: str, line: int) -> None:
        self.report("note", "not-code", f"section {quoted(name)} is not read as code", line)

    def finish(self, form: str, byte_order: ByteOrder, ambiguous_size: int | None = None) -> Paste:
        """`ambiguous_size` is the size of the groups, if they might be meant the other way round."""
        code = bytes(self.code)
        breaks = [offset for offset in self._breaks if offset < len(code)]
        other = None
        if ambiguous_size and code and not any(offset % ambiguous_size for offset in breaks):
            other = swapped(code, ambiguous_size)
        paste = Paste(
            code, form, byte_order, self._diagnostics, breaks, sorted(self._pcs), self._addresses.get(0), other
        )
        paste.labels, paste.addresses = self.labels, self._addresses
        paste.diagnostics += passed_over(self._log_lines)
        paste.listing = list(self._listing.values())
        return paste


def extent(line: str) -> tuple[int, int]:
    """The span of a line without its margins."""
    return len(line) - len(line.lstrip(" \t")), len(line.rstrip(" \t"))


def quoted(word: str) -> str:
    """A user's word, short and free of control characters, for a message."""
    return repr(word if len(word) <= 24 else word[:21] + "...")


def is_prose(line: str) -> bool:
    """Whether a line among bare numbers or rows of a dump is surely a tool's own words, and not damaged code."""
    if is_ellipsis(line):
        return True
    if _LIKE_CODE().search(line := line[:1000]):
        return False
    return len(_ENGLISH().findall(line)) >= (3 if _DWORD().search(line) else 2) or _SETTING().match(line) is not None
