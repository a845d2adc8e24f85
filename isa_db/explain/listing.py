"""One target's answer as a listing: a row for each instruction, refused line and run of undecodable bytes, in order."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from isa_db.codec.disassembler import Decoded, disassemble
from isa_db.codec.forms import Form
from isa_db.codec.operands.immediates import Branch
from isa_db.codec.settings import Settings
from isa_db.explain.decoding import decode_paste
from isa_db.inputs.pastes import Paste
from isa_db.results import Diagnostic, Field, Instruction, Result

TRUE16_NOTE = "decoded with true16 on, as the code requires"
_BRANCH_FORMATS = ("SOPP", "SOPK")


@dataclass(slots=True)
class Row:
    offset: int
    #: Empty for a refused line.
    code: bytes
    #: None for a refused line, and for bytes that do not decode.
    instruction: Instruction | None = None
    #: In assembly, the line's number and its text as written.
    line: int | None = None
    written: str = ""
    diagnostics: Sequence[Diagnostic] = ()
    #: The offset that a branch leads to, and the position of the row that starts there, if one does.
    destination: int | None = None
    destination_row: int | None = None

    @property
    def is_data(self) -> bool:
        """Whether a directive gave the bytes."""
        return self.instruction is not None and self.instruction.format == "DATA"

    @property
    def text(self) -> str:
        return self.instruction.text if self.instruction else self.written.strip()

    @property
    def error(self) -> Diagnostic | None:
        return next((it for it in self.diagnostics if it.severity == "error"), None)

    @property
    def fields(self) -> list[Field]:
        if self.instruction:
            return self.instruction.fields
        return self.error.fields if self.error else []


@dataclass(slots=True)
class Listing:
    settings: Settings
    rows: list[Row]
    #: What concerns no row: the whole input, or a line of a paste that gave no bytes.
    notes: list[Diagnostic]

    def at_offset(self, offset: int) -> int:
        """The position of the row that holds this byte, or of the nearest."""
        return max(bisect_right(self.rows, offset, key=lambda row: row.offset) - 1, 0)

    def at_line(self, line: int) -> int:
        """The position of this line's first row, or of the nearest after it."""
        return max(min(bisect_left(self.rows, line, key=lambda row: row.line or 0), len(self.rows) - 1), 0)


def with_true16(settings: Settings) -> Settings | None:
    """With true16 on, if that was left open and is off by default.

    Compilers newer than LLVM 22 use register halves on gfx12, where `v_mov_b16` decodes under no other setting.
    """
    subtarget = settings.subtarget
    is_open = settings.true16 is None and "halves" in subtarget.features and not subtarget.true16
    return settings._replace(true16=True) if is_open else None


def decode_compiled(code: bytes | memoryview, settings: Settings) -> tuple[Result, Settings]:
    """A compiler's code, and the settings that it was read under: with true16, if more of it decodes that way."""

    def reading(under: Settings) -> tuple[int, Result]:
        result = decode_paste(Paste(bytes(code), "bytes", "memory"), under)
        return sum(it.severity == "error" for it in result.diagnostics), result

    errors, result = reading(settings)
    if errors and (other := with_true16(settings)) and (second := reading(other))[0] < errors:
        second[1].diagnostics.insert(0, Diagnostic("note", "setting-chosen", TRUE16_NOTE))
        return second[1], other
    return result, settings


def branch_of(form: Form) -> Branch | None:
    return next((operand for operand in form.syntax.operands if isinstance(operand, Branch)), None)


def code_listing(result: Result, settings: Settings, breaks: Sequence[int] = ()) -> Listing:
    """`result` is from decoding. No branch is followed over one of `breaks`, where bytes are missing."""
    rows = {it.offset: Row(it.offset, it.code, it) for it in result.instructions}
    notes = []
    for diagnostic in result.diagnostics:
        offset = diagnostic.offset
        if offset is not None and diagnostic.data and diagnostic.severity == "error":
            rows.setdefault(offset, Row(offset, diagnostic.data))
        if offset in rows:
            rows[offset].diagnostics = [*rows[offset].diagnostics, diagnostic]
        else:
            notes.append(diagnostic)
    return _linked(Listing(settings, [rows[offset] for offset in sorted(rows)], notes), breaks)


def source_listing(result: Result, settings: Settings, lines: Sequence[str]) -> Listing:
    """`result` is from encoding `lines`."""

    def written(line: int | None) -> str:
        return lines[line - 1] if line and line <= len(lines) else ""

    rows = [Row(it.offset, it.code, it, it.line, written(it.line)) for it in result.instructions]
    by_line = {row.line: row for row in reversed(rows)}
    notes = []
    for diagnostic in result.diagnostics:
        line = diagnostic.line
        if line and line not in by_line and diagnostic.severity == "error":
            rows.append(by_line.setdefault(line, Row(0, b"", None, line, written(line))))
        if line and line in by_line:
            by_line[line].diagnostics = [*by_line[line].diagnostics, diagnostic]
        else:
            notes.append(diagnostic)
    rows.sort(key=lambda row: row.line or 0)
    end = 0
    for row in rows:
        if not row.code:
            row.offset = end
        end = row.offset + len(row.code)
    return _linked(Listing(settings, rows, notes), ())


def _linked(listing: Listing, breaks: Sequence[int]) -> Listing:
    distances: dict[bytes, int | None] = {}
    starts = {_start(row, row.offset): position for position, row in enumerate(listing.rows) if row.code}
    for row in listing.rows:
        if not row.instruction or row.instruction.format not in _BRANCH_FORMATS:
            continue
        if row.code not in distances:
            distances[row.code] = _distance(listing.settings, row.code)
        if (distance := distances[row.code]) is None or any(it.code == "unresolved" for it in row.diagnostics):
            continue
        destination = row.offset + len(row.code) + distance
        if bisect_right(breaks, row.offset) == bisect_right(breaks, destination):
            row.destination, row.destination_row = destination, starts.get(_start(row, destination))
    return listing


def _start(row: Row, offset: int) -> tuple[str | None, int]:
    """Each section of a program counts its own offsets."""
    return row.instruction.section if row.instruction else None, offset


def _distance(settings: Settings, code: bytes) -> int | None:
    found = disassemble(settings.subtarget, code)
    return branch.distance(found.word) if isinstance(found, Decoded) and (branch := branch_of(found.form)) else None
