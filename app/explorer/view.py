"""Turns a state into what the page shows: a panel for each target, about one selected row of the input.

A row is a line of assembly, or an offset in machine code.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from app.explorer.answers import ask, asks_all
from app.explorer.flips import is_written_out, statement_in
from app.explorer.overview import Standing, standing
from app.explorer.places import Places
from app.explorer.porting import PortedRows
from app.exports import pasteable
from app.permalinks import State, fragment_query
from isa_db import (
    FINDING_CODES,
    Budget,
    CheckResult,
    Data,
    Diagnostic,
    Fragment,
    Instruction,
    Invalid,
    Program,
    RequestError,
    Result,
    check_program,
    demangled,
    differences,
    grouped,
    port,
    register_uses,
)
from isa_db.inputs.source import plain

#: Of the diagrams and of the diagnostics in one panel. The page says how many more there are.
MOST_SHOWN = 12
#: Under `all`. The overview lists every distinct answer.
MOST_PANELS = 6
#: Assembly with more lines than this gets two panes, however few its instructions.
_MOST_SHORT_LINES = 10
#: Drawing an instruction's matrices is as much work as this many lines.
_MATRIX_WORK = 20
#: The page says these in its own way.
_UNSHOWN = ("assumed-target", "input-form")


class Problem(NamedTuple):
    """What is counted in the bar and marked in place."""

    row: int | None
    kind: str
    target: str
    diagnostic: Diagnostic


@dataclass(eq=False)
class Panel:
    """One target's answer."""

    program: Program
    #: Under `all`, the processors that share this answer, in brief; "" if it is one's alone.
    alike: str = ""
    checked: CheckResult | None = None
    #: Of the selected row: the indices of its fragments, those that are drawn, and its diagnostics.
    indices: range = range(0)
    drawings: list[Fragment] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def target(self) -> str:
        return self.program.settings.target

    @property
    def all_diagnostics(self) -> list[Diagnostic]:
        return [it for it in (self.checked or self.program).diagnostics if it.code not in _UNSHOWN]

    @property
    def picture_query(self) -> str:
        """For the first drawing as a file. An instruction goes as its bytes."""
        drawing = self.drawings[0]
        texts = [drawing.text] if isinstance(drawing, Data) else []
        return fragment_query(drawing, self.program.settings, (self.target,), texts)

    @property
    def gist(self) -> str:
        errors = (diagnostic.message for diagnostic in self.diagnostics if diagnostic.severity == "error")
        drawn = (f"{drawing.format} {pasteable(drawing.code)}" for drawing in self.drawings)
        return next(errors, None) or next(drawn, "no instructions")


def _gravest_first(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return sorted(diagnostics, key=lambda it: ("error", "warning", "note").index(it.severity))


class View:
    def __init__(self, state: State, budget: Budget, go_to: str = "", register: str = "") -> None:
        if state.line:  # only so many refused lines are searched for fixes, and the selected one must be among them
            budget.may_search(statement_in("".join(state.text.split("\n", state.line)[state.line - 1 : state.line])))
        programs = ask(state, budget)
        self.decoding = any(it.reading for it in programs)
        #: The parameter that selects a row, and the attribute of a fragment or a diagnostic that gives its row.
        self.key = "offset" if self.decoding else "line"
        self.row_of = attrgetter(self.key)
        #: Why a control did nothing.
        self.notice = ""
        if state.targets_open:
            state = replace(state, targets=tuple(it.settings.target for it in programs))
        self.state, self.register = state, register
        self.standings, self.panels = self._panels(programs, budget)
        self._every_panel = self.panels
        #: The panel whose rows are listed, and the only one that is ported.
        self.lead = next((it for it in self.panels if it.program.fragments), self.panels[0])
        self.program, self.fragments = self.lead.program, self.lead.program.fragments
        shortest = min((len(it.program.fragments) for it in self.panels if it.program.fragments), default=0)
        self.is_long = (
            shortest > 1 or bool(state.to) or (not self.decoding and state.text.count("\n") >= _MOST_SHORT_LINES)
        )
        self.ported = self._ported(budget) if state.to and self.fragments else None
        self.places = Places(state, self.program, budget)
        found = self.places.find(go_to) if go_to else None
        if go_to and found is None:
            self.notice = f"there is no label, address or offset {go_to[:80]!r} here"
        self._select(found)
        if self.standings:
            wanted = sorted(self.panels, key=lambda it: self.is_long and it is not self.lead and not it.diagnostics)
            self.panels = [it for it in self.panels if it in wanted[:MOST_PANELS]]
        drawn = [it for panel in self.panels for it in panel.drawings if isinstance(it, Instruction)]
        budget.charge(_MATRIX_WORK * sum(it.operation.unit == "matrix" for it in drawn), "lines")
        #: The panels whose first drawings `fields` sets side by side.
        self.compared = [panel for panel in self.panels if panel.drawings]
        self.fields = differences([panel.drawings[0].fields for panel in self.compared], alike_too=True)

    def _panels(self, programs: list[Program], budget: Budget) -> tuple[list[Standing], list[Panel]]:
        """Under `all`, one for each distinct answer. Processors that encode alike may differ in their hazards."""
        panels, results = [Panel(it) for it in programs], [Result(it) for it in programs]
        for panel, result in zip(panels, results, strict=True):
            # One instruction has nothing to wait for, unless it is inline assembly.
            if len(panel.program.fragments) > (0 if '"' in self.state.text else 1):
                panel.checked = check_program(panel.program, budget=budget)
                result.diagnostics = panel.checked.diagnostics
        if len(programs) == 1 or not asks_all(self.state):
            return [], panels
        standings = [standing(group) for group in grouped(results)]
        # Bytes read for the wrong GPU are noise, whereas a refusal of text has its cause to show.
        shown = [it for it in standings if it.group.rank == 1 or not self.decoding]
        on = {it.target: it for it in panels}
        return standings, [
            replace(on[it.group.targets[0]], alike=it.names * (len(it.group.targets) > 1)) for it in shown
        ]

    def _ported(self, budget: Budget) -> PortedRows | None:
        budget.charge(len(self.fragments), "instructions")
        try:
            return PortedRows(
                port(self.program, self.state.to, wave=self.state.to_wave, name=self.state.name, budget=budget),
                self.program,
            )
        except RequestError as error:
            self.notice, self.state = error.message, replace(self.state, to="")
            return None

    def _select(self, index: int | None) -> None:
        """Sets `row`, and `index`, which is that of the lead's selected fragment if the row has one."""
        if index is None and self.state.row is not None and self.fragments:
            index = max(min(self.state.row, len(self.fragments)), 1) - 1
        self.row = self._nearest_row() if index is None else self.row_of(self.fragments[index])
        for panel in self.panels:
            fragments = panel.program.fragments
            panel.indices = range(*(cut(fragments, self.row, key=self.row_of) for cut in (bisect_left, bisect_right)))
        #: How far it is into the row, which may call a macro.
        within = 0 if index is None else max(index - self.lead.indices.start, 0)
        self.index = next(iter(self.lead.indices[within:]), None)
        for panel in self.panels:
            fragments, own = panel.program.fragments, panel.all_diagnostics
            chosen = [fragments[it] for it in panel.indices[within:][:1]] if self.is_long else fragments[:MOST_SHOWN]
            panel.drawings = [it for it in chosen if not isinstance(it, Invalid) or it.fields]
            if self.is_long:
                own = [it for it in own if self.row_of(it) == self.row or not fragments]
            panel.diagnostics = _gravest_first(it for it in own if not (self.decoding and it.line))
        line, offset = (self.row if self.is_long and self.key == key else None for key in ("line", "offset"))
        self.state = replace(
            self.state, line=line, offset=offset, row=self.lead.indices[within] + 1 if within else None
        )

    def _nearest_row(self) -> int:
        """At or before the one asked for. With none, the first that has a PC, an error, a problem or code."""
        if (wanted := self.row_of(self.state)) is None and self.state.offset is not None and self.fragments:
            wanted = self.row_of(self.fragments[self.program.at_offset(self.state.offset)])
        if wanted is None:
            pcs = (self.row_of(self.fragments[index]) for index in self.program.pcs)
            first = (self.row_of(it) for it in self.fragments if isinstance(it, Instruction))
            errors = sorted(it.row for it in self.problems if it.kind == "error" and it.row is not None)
            return int(next(chain(pcs, errors, self.problem_rows, first), 0 if self.decoding else 1))
        rows = [row for panel in self.panels for it in panel.all_diagnostics if (row := self.row_of(it)) is not None]
        for fragments in (panel.program.fragments for panel in self.panels):
            rows += map(self.row_of, fragments[max(bisect_right(fragments, wanted, key=self.row_of) - 1, 0) :][:1])
        return int(max((row for row in rows if row <= wanted), default=min(rows, default=wanted)))

    @cached_property
    def lines(self) -> list[str]:
        """As a diagnostic's columns count them."""
        return plain(self.state.text).split("\n")

    @cached_property
    def problems(self) -> list[Problem]:
        found = [
            Problem(
                self.row_of(it),
                it.code.replace("-", " ") if it.code in FINDING_CODES else it.severity,
                panel.target,
                it,
            )
            for panel in self._every_panel
            for it in panel.all_diagnostics
            if it.severity != "note"
        ]
        if self.ported:
            found += (Problem(self.row_of(it), "porting problem", self.state.to, it) for it in self.ported.problems())
        return found

    @cached_property
    def problem_rows(self) -> list[int]:
        return sorted({it.row for it in self.problems if it.row is not None})

    @property
    def counts(self) -> Counter[str]:
        """By kind. A row counts once, on however many targets it fails."""
        distinct = dict.fromkeys((it.kind, it.diagnostic.message if it.row is None else it.row) for it in self.problems)
        return Counter(sorted((kind for kind, _ in distinct), key=lambda kind: kind != "error"))

    def step(self, forwards: bool) -> int:
        """The row of the next or the previous problem, starting over at the end."""
        rows = self.problem_rows or [self.row]
        return rows[(bisect_right(rows, self.row) if forwards else bisect_left(rows, self.row) - 1) % len(rows)]

    @cached_property
    def general(self) -> list[Diagnostic]:
        """What the panels leave out: all that is about a paste's own lines, or about no row of a long input."""
        found = (it for panel in self.panels if panel.program.fragments for it in panel.all_diagnostics)
        left = (it for it in found if (self.decoding and it.line) or (self.is_long and self.row_of(it) is None))
        return _gravest_first({(it.line, it.message): it for it in left}.values())

    @cached_property
    def related(self) -> dict[str, list[int]]:
        """The fragments that use the chosen register, that the selected wait is for, and that a finding names."""
        if not self.is_long or self.index is None:
            return {"read": [], "written": [], "awaited": [], "cause": []}
        read, written = register_uses(self.program, self.register) if self.register else ([], [])
        causes = {
            self.program.at_line(it.cause_line) if it.cause_line else self.program.at_offset(it.cause_offset or 0)
            for it in (*self.lead.diagnostics, *self.porting_diagnostics)
            if it.cause_line or it.cause_offset is not None
        }
        awaited = self.lead.checked and self.lead.checked.waited_for(self.index)
        return {"read": read, "written": written, "awaited": awaited or [], "cause": sorted(causes)}

    @property
    def arrivals(self) -> list[int]:
        """The branches to the selected fragment."""
        return [at for at, to in self.program.branches.items() if to == self.index and to is not None]

    @cached_property
    def porting_diagnostics(self) -> list[Diagnostic]:
        return self.ported.diagnostics_at(self.index) if self.ported and self.index is not None else []

    def can_flip(self, panel: Panel) -> bool:
        """Whether a flipped bit can be written back to the input."""
        if self.decoding or not self.is_long:
            return True
        return len(panel.indices) == 1 and is_written_out(panel.drawings[0], self.lines[self.row - 1])

    @property
    def query_alone(self) -> str:
        """A link to the selected instruction by itself."""
        panel = self.compared[0]
        texts = [] if self.decoding else [panel.drawings[0].text, *self.lines[self.row - 1 : self.row]]
        return fragment_query(panel.drawings[0], panel.program.settings, self.state.targets, texts)

    @property
    def title(self) -> str:
        drawn = (drawing.text for panel in self.panels for drawing in panel.drawings if drawing.text)
        subject = demangled(self.state.name) or next(drawn, self.state.text.strip()[:200].partition("\n")[0])
        return f"{subject[:100]} on {', '.join(self.state.targets)}"

    @property
    def description(self) -> str:
        return "; ".join(f"{panel.target}: {panel.gist}" for panel in self.panels)[:300]
