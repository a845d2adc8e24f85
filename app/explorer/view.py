"""Turns a state into what the page shows: a panel for each target, about one selected row of the input."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from app.explorer.answers import ask, asks_all, is_machine_code
from app.explorer.overview import Standing, standing
from app.exports import pasteable
from app.permalinks import State, link_query
from isa_db import Data, Diagnostic, Difference, Field, Instruction, Reading, Result, differences, grouped
from isa_db.targets import processors

ROWS_A_PAGE = 100
#: Of the diagrams and of the diagnostics in one panel. The page says how many more there are.
MOST_SHOWN = 12
#: Under `all`. The overview lists every distinct answer.
MOST_PANELS = 6


class Drawing(NamedTuple):
    """An instruction, or bytes that did not decode and so have no text."""

    text: str
    code: bytes
    format: str
    fields: list[Field]
    #: What an assembler writes for the text, if that is not `code`.
    canonical: bytes | None = None


@dataclass(slots=True)
class Entry:
    """What one target makes of one row of the input."""

    instructions: list[Instruction | Data] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def errors(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "error"]


@dataclass(slots=True)
class Panel:
    target: str
    title: str
    #: By line in assembly and by offset in machine code; None has what concerns the whole input.
    entries: dict[int | None, Entry]
    #: Under `all`, the processors that share this answer, in brief; "" if it is one's alone.
    alike: str = ""
    drawings: list[Drawing] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    left_out: int = 0
    #: The other rows that have an error or a warning.
    flawed_rows: list[int] = field(default_factory=list)


@dataclass(slots=True)
class View:
    state: State
    decoding: bool
    lines: list[str]
    panels: list[Panel]
    #: Every line or offset that has an answer, in order, and the position of the selected one among them.
    rows: list[int]
    position: int
    #: The panels whose first drawings `differences` compares.
    compared: list[Panel]
    differences: list[Difference]
    query: str
    #: False if the input is too long for a link, so that `query` holds only the selected instruction.
    link_is_whole: bool
    #: Under `all`, every distinct answer.
    standings: list[Standing]
    #: Of machine code: how it was read, and what was wrong with the paste itself.
    reading: Reading | None
    paste_diagnostics: list[Diagnostic]

    @property
    def how_read(self) -> str:
        return self.reading.description if self.reading else ""

    @property
    def page(self) -> range:
        """Positions in `rows`."""
        start = self.position - self.position % ROWS_A_PAGE
        return range(start, min(start + ROWS_A_PAGE, len(self.rows)))

    def query_of(self, panel: Panel) -> str:
        """A short link to the first drawing in a panel, alone."""
        drawing = panel.drawings[0]
        alone = State(drawing.text, (panel.target,), self.state.wave, self.state.true16)
        # Text cannot hold stray bits, and bytes alone do not say under which wave size a line was accepted.
        return link_query(replace(alone, text=pasteable(drawing.code)) if self.decoding else alone) or ""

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


def build_view(state: State, source_may_choose: bool = False) -> View:
    """With `source_may_choose`, a target that the assembly names takes the place of the state's."""
    decoding = is_machine_code(state)
    results = ask(state, decoding, source_may_choose)
    if source_may_choose:
        state = replace(state, targets=tuple(result.target for result in results))
    standings = [standing(group) for group in grouped(results)] if len(results) > 1 and asks_all(state) else []
    panels = _panels(results, standings, decoding)
    read = next((result for result in results if result.reading), None)
    reading = read.reading if read else None
    rows = sorted({row for panel in panels for row in panel.entries if row is not None})
    wanted = state.offset if decoding else state.line
    position = _selection(rows, reading.pcs[0] if wanted is None and reading and reading.pcs else wanted, panels)
    selected = rows[position] if rows else None
    for panel in panels:
        _fill(panel, selected)
    compared = [panel for panel in panels if panel.drawings]
    changes = differences([panel.drawings[0].fields for panel in compared])

    kept = selected if len(rows) > 1 else None
    state = replace(state, line=None if decoding else kept, offset=kept if decoding else None)
    lines = state.text.split("\n")
    query = link_query(state)
    link_is_whole = query is not None
    if query is None:
        if decoding:
            excerpt = pasteable(compared[0].drawings[0].code) if compared else ""
        else:
            excerpt = lines[selected - 1] if selected else ""
        query = link_query(State(excerpt, state.targets, state.wave, state.true16)) or ""
    about_paste = [diagnostic for diagnostic in read.diagnostics if diagnostic.line] if read else []
    about_paste.sort(key=lambda diagnostic: diagnostic.severity != "error")
    return View(
        state,
        decoding,
        lines,
        panels,
        rows,
        position,
        compared,
        changes,
        query,
        link_is_whole,
        standings,
        reading,
        about_paste,
    )


def _panels(results: list[Result], standings: list[Standing], decoding: bool) -> list[Panel]:
    titles = {processor.name: processor.title for processor in processors()}
    # Bytes read for the wrong GPU are noise, whereas a refusal of text has its cause to show.
    drawn = [it for it in standings if it.group.rank == 1 or not decoding][:MOST_PANELS]
    shown = [(it.group.result, it.names * (len(it.group.targets) > 1)) for it in drawn]
    return [
        Panel(result.target, titles.get(result.target, ""), _entries(result, decoding), alike)
        for result, alike in shown or [(result, "") for result in results]
    ]


def _entries(result: Result, decoding: bool) -> dict[int | None, Entry]:
    entries: dict[int | None, Entry] = defaultdict(Entry)
    for instruction in result.instructions:
        entries[instruction.offset if decoding else instruction.line].instructions.append(instruction)
    for diagnostic in result.diagnostics:
        if decoding and (diagnostic.line or diagnostic.code == "input-form"):
            continue  # the same on every target, and so shown once, above the panels
        entries[diagnostic.offset if decoding else diagnostic.line].diagnostics.append(diagnostic)
    return dict(entries)


def _selection(rows: Sequence[int], wanted: int | None, panels: Sequence[Panel]) -> int:
    """The row asked for or the one before it; with none asked for, the first that holds an instruction or an error."""
    if wanted is not None:
        return max(bisect_right(rows, wanted) - 1, 0)
    for position, row in enumerate(rows):
        if any((entry := panel.entries.get(row)) and (entry.instructions or entry.errors) for panel in panels):
            return position
    return 0


def _fill(panel: Panel, selected: int | None) -> None:
    entries = [panel.entries[row] for row in dict.fromkeys((selected, None)) if row in panel.entries]
    instructions = [instruction for entry in entries for instruction in entry.instructions]
    diagnostics = [diagnostic for entry in entries for diagnostic in entry.diagnostics]
    panel.diagnostics = sorted(diagnostics, key=lambda diagnostic: diagnostic.severity != "error")[:MOST_SHOWN]
    panel.drawings = [Drawing(i.text, i.code, i.format, i.fields, i.canonical) for i in instructions[:MOST_SHOWN]]
    panel.left_out = len(instructions) + len(diagnostics) - len(panel.drawings) - len(panel.diagnostics)
    panel.flawed_rows = sorted(
        row
        for row, entry in panel.entries.items()
        if row is not None and row != selected and any(it.severity != "note" for it in entry.diagnostics)
    )
    if not panel.drawings:
        undecoded = [Drawing("", d.data, d.format or "", d.fields) for d in panel.diagnostics if d.data and d.fields]
        panel.drawings = undecoded[:1]
