"""Turns a state into what the page shows: a panel for each target, about one selected row of the input."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from app.explorer.answers import ask, asks_all
from app.explorer.overview import Standing, standing
from app.exports import pasteable
from app.permalinks import State, fragment_query, link_query
from isa_db import Budget, Data, Diagnostic, Fragment, Invalid, Program, differences, grouped
from isa_db.inputs.pastes import is_machine_code
from isa_db.targets import processors

ROWS_A_PAGE = 100
#: Of the diagrams and of the diagnostics in one panel. The page says how many more there are.
MOST_SHOWN = 12
#: Under `all`. The overview lists every distinct answer.
MOST_PANELS = 6


@dataclass(slots=True)
class Panel:
    """One target's answer. A row is a line of assembly, or an offset in machine code."""

    target: str
    title: str
    program: Program
    #: Under `all`, the processors that share this answer, in brief; "" if it is one's alone.
    alike: str
    #: The indices of each row's fragments.
    rows: dict[int, list[int]] = field(default_factory=dict)
    #: Of the selected row.
    drawings: list[Fragment] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    left_out: int = 0
    #: The other rows that have an error or a warning.
    flawed_rows: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        for index, fragment in enumerate(self.program.fragments):
            self.rows.setdefault(_row_of(fragment), []).append(index)

    def instructions_at(self, row: int) -> list[Fragment]:
        fragments = (self.program.fragments[index] for index in self.rows.get(row, ()))
        return [fragment for fragment in fragments if not isinstance(fragment, Invalid)]

    def diagnostics_at(self, row: int) -> list[Diagnostic]:
        joined = self.program.diagnostics_by_fragment
        return _gravest_first(it for index in self.rows.get(row, ()) for it in joined.get(index, ()))

    @property
    def picture_query(self) -> str:
        """For the first drawing as a file. An instruction goes as its bytes."""
        drawing = self.drawings[0]
        texts = [drawing.text] if isinstance(drawing, Data) else []
        return fragment_query(drawing, self.program.settings, (self.target,), texts)

    def select(self, row: int) -> None:
        program, joined = self.program, self.program.diagnostics_by_fragment
        general = [it for it in joined.get(None, ()) if not (program.reading and _is_about_paste(it))]
        diagnostics = _gravest_first([*self.diagnostics_at(row), *general])
        instructions = self.instructions_at(row)
        first = (program.fragments[index] for index in self.rows.get(row, ())[:1])
        self.diagnostics = diagnostics[:MOST_SHOWN]
        self.drawings = instructions[:MOST_SHOWN] or [undecoded for undecoded in first if undecoded.fields]
        self.left_out = len(instructions[MOST_SHOWN:]) + len(diagnostics[MOST_SHOWN:])
        flawed = (index for index, found in joined.items() if any(it.severity != "note" for it in found))
        self.flawed_rows = sorted({_row_of(program.fragments[index]) for index in flawed if index is not None} - {row})


def _row_of(fragment: Fragment) -> int:
    return fragment.line or fragment.offset


def _is_about_paste(diagnostic: Diagnostic) -> bool:
    """In machine code, these are the same on every target, and so are shown once, above the panels."""
    return bool(diagnostic.line) or diagnostic.code == "input-form"


def _gravest_first(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return sorted(diagnostics, key=lambda it: ("error", "warning", "note").index(it.severity))


@dataclass
class View:
    state: State
    decoding: bool
    panels: list[Panel]
    #: Under `all`, every distinct answer.
    standings: list[Standing]

    def __post_init__(self) -> None:
        #: Every line or offset that has an answer, in order, and the position of the selected one among them.
        self.rows = sorted({row for panel in self.panels for row in panel.rows})
        #: Of machine code: how it was read, and what was wrong with the paste itself.
        read = next((panel.program for panel in self.panels if panel.program.reading), None)
        self.reading = read.reading if read else None
        self.paste_diagnostics = _gravest_first(it for it in read.diagnostics if it.line) if read else []
        wanted = self.state.offset if self.decoding else self.state.line
        if wanted is None:
            wanted = self.reading.pcs[0] if self.reading and self.reading.pcs else 0
        self.position = max(bisect_right(self.rows, wanted) - 1, 0)
        selected = self.rows[self.position] if self.rows else 0
        for panel in self.panels:
            panel.select(selected)
        #: The panels whose first drawings `differences` compares.
        self.compared = [panel for panel in self.panels if panel.drawings]
        self.differences = differences([panel.drawings[0].fields for panel in self.compared])
        kept = selected if len(self.rows) > 1 else None
        self.state = replace(self.state, line=None if self.decoding else kept, offset=kept if self.decoding else None)
        self.lines = self.state.text.split("\n")
        query = link_query(self.state)
        #: False if the input is too long for a link, so that `query` holds only the selected instruction.
        self.link_is_whole = query is not None
        self.query = query or self._query_of_row(selected)

    def _query_of_row(self, row: int) -> str:
        state, line = self.state, [] if self.decoding else self.lines[row - 1 : row]
        if self.compared:
            return fragment_query(self.compared[0].drawings[0], self.compared[0].program.settings, state.targets, line)
        return link_query(State("".join(line), state.targets, state.wave, state.true16)) or ""

    @property
    def page(self) -> range:
        """Positions in `rows`."""
        start = self.position - self.position % ROWS_A_PAGE
        return range(start, min(start + ROWS_A_PAGE, len(self.rows)))

    @property
    def title(self) -> str:
        drawn = (drawing.text for panel in self.panels for drawing in panel.drawings if drawing.text)
        subject = next(drawn, self.state.text.strip()[:200].partition("\n")[0])
        return f"{subject[:100]} on {', '.join(self.state.targets)}"

    @property
    def description(self) -> str:
        return "; ".join(f"{panel.target}: {gist(panel)}" for panel in self.panels)[:300]


def gist(panel: Panel) -> str:
    errors = (diagnostic.message for diagnostic in panel.diagnostics if diagnostic.severity == "error")
    drawn = (f"{drawing.format} {pasteable(drawing.code)}" for drawing in panel.drawings)
    return next(errors, None) or next(drawn, "no instructions")


def build_view(state: State, budget: Budget, source_may_choose: bool = False) -> View:
    """With `source_may_choose`, a target that the input shows takes the place of the state's."""
    decoding = is_machine_code(state.text, state.format)
    results = ask(state, decoding, budget, source_may_choose)
    if source_may_choose:
        state = replace(state, targets=tuple(result.target for result in results))
    standings = [standing(group) for group in grouped(results)] if len(results) > 1 and asks_all(state) else []
    titles = {processor.name: processor.title for processor in processors()}
    # Bytes read for the wrong GPU are noise, whereas a refusal of text has its cause to show.
    drawn = [it for it in standings if it.group.rank == 1 or not decoding][:MOST_PANELS]
    shown = [(it.group.result, it.names * (len(it.group.targets) > 1)) for it in drawn]
    panels = [
        Panel(result.target, titles.get(result.target, ""), result.program, alike)
        for result, alike in shown or [(result, "") for result in results]
    ]
    return View(state, decoding, panels, standings)
