"""What the listing page shows: one page of rows, around the selected one."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property

from app.listing.state import ListingState
from app.permalinks import fragment_query
from isa_db import Diagnostic, Fragment, Function, Instruction, Program

ROWS_A_PAGE = 200
#: Of the notes above a listing, and of the branches to its selected row. The page says how many more there are.
MOST_SHOWN = 12


@dataclass
class ListingView:
    #: With the target filled in.
    state: ListingState
    program: Program

    @property
    def address(self) -> int | None:
        """That of offset 0, if the input gives it and no bytes are missing."""
        given, reading = self.state.subject.given, self.program.reading
        if isinstance(given, Function):
            return given.address
        return reading.base_address if reading and not self.program.breaks else None

    @property
    def form(self) -> str:
        """What the input was taken for."""
        if not (reading := self.program.reading):
            return "assembly"
        return f"machine code ({reading.form})" if isinstance(self.state.subject.given, str) else "machine code"

    @property
    def rows(self) -> list[Fragment]:
        return self.program.fragments

    @cached_property
    def position(self) -> int:
        """The selected row's. With none asked for, that of the PC or else the first."""
        state, program = self.state, self.program
        if state.row is not None:
            return max(min(state.row, len(self.rows)) - 1, 0)
        if state.line is not None and not self.program.reading:
            return program.at_line(state.line)
        if state.offset is not None:
            return program.at_offset(state.offset)
        return next(iter(self.program.pcs), 0)

    @property
    def selected(self) -> Fragment | None:
        return self.rows[self.position] if self.rows else None

    def place(self, position: int) -> tuple[str, int]:
        """The parameter that selects a row. A refused line has no offset of its own, and a line may have many rows."""
        return ("offset", self.rows[position].offset) if self.program.reading else ("row", position + 1)

    @cached_property
    def unselected(self) -> ListingState:
        return replace(self.state, row=None, line=None, offset=None)

    @cached_property
    def query(self) -> str | None:
        if not self.rows:
            return self.unselected.query()
        name, value = self.place(self.position)
        return (
            replace(self.unselected, row=value) if name == "row" else replace(self.unselected, offset=value)
        ).query()

    @property
    def explorer_query(self) -> str:
        """The selected row alone."""
        state, row = self.state, self.rows[self.position]
        program, targets = self.program, tuple(dict.fromkeys(filter(None, (state.target, state.to))))
        texts = [] if self.program.reading else [row.text, *program.lines[(row.line or 1) - 1 :][:1]]
        return fragment_query(row, program.settings, targets, texts)

    @property
    def page(self) -> range:
        start = self.position - self.position % ROWS_A_PAGE
        return range(start, min(start + ROWS_A_PAGE, len(self.rows)))

    @cached_property
    def errors(self) -> list[int]:
        marked = (position for position in self.program.diagnostics_by_fragment if position is not None)
        return sorted(position for position in marked if self.diagnostics(position)[0].severity == "error")

    def diagnostics(self, position: int | None) -> list[Diagnostic]:
        """A row's, errors first; with None, those that concern no row."""
        found = self.program.diagnostics_by_fragment.get(position, [])
        return found if position is None else sorted(found, key=lambda it: it.severity != "error")

    @property
    def instruction_count(self) -> int:
        return sum(isinstance(row, Instruction) for row in self.rows)

    @property
    def size(self) -> int:
        return sum(row.size for row in self.rows)

    def next_of(self, positions: list[int]) -> int:
        """The first after the selected row, starting over at the end."""
        return positions[bisect_right(positions, self.position) % len(positions)]

    @cached_property
    def arrivals(self) -> dict[int, list[int]]:
        """By a row's position, those of the branches to it."""
        arrivals: dict[int, list[int]] = {}
        for position, destination in self.program.branches.items():
            if destination is not None:
                arrivals.setdefault(destination, []).append(position)
        return arrivals

    @cached_property
    def labels(self) -> dict[int, list[str]]:
        """By a row's position, the last few of the symbols that stand for its place."""
        starts = {(it.section or ".text", it.offset): index for index, it in reversed(list(enumerate(self.rows)))}
        labels: dict[int, list[str]] = {}
        for it in () if self.program.reading else self.program.symbols:
            if it.section and (position := starts.get((it.section.name, it.value or 0))) is not None:
                labels[position] = [*labels.get(position, [])[-2:], it.name[:200]]
        return labels
