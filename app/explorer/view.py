"""Turns a state into what the page shows: a panel for each target, about one selected row of the input."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import isa_db
from app.exports import pasteable
from app.permalinks import State, link_query
from isa_db.explain.differences import Difference, differences
from isa_db.inputs.pastes import looks_like_code
from isa_db.results import Diagnostic, Field, Instruction, RequestError, Result
from isa_db.targets import processors

ROWS_A_PAGE = 100
#: Of the diagrams and of the diagnostics in one panel. The page says how many more there are.
MOST_SHOWN = 12


class Drawing(NamedTuple):
    """An instruction, or bytes that did not decode and so have no text."""

    text: str
    code: bytes
    format: str
    fields: list[Field]


@dataclass(slots=True)
class Entry:
    """What one target makes of one row of the input."""

    instructions: list[Instruction] = field(default_factory=list)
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
    #: Under `all`, the other processors that gave the same answer.
    alike: list[str] = field(default_factory=list)
    drawings: list[Drawing] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    left_out: int = 0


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


def is_machine_code(state: State) -> bool:
    return looks_like_code(state.text) if state.format == "auto" else state.format != "assembly"


def ask(state: State, target: str, decoding: bool) -> Result:
    """One target's answer. A question that this target cannot be asked must not spoil the others' panels."""
    try:
        if decoding:
            return isa_db.decode(state.text, [target], format=state.format, wave=state.wave, true16=state.true16)[0]
        return isa_db.encode(state.text, [target], wave=state.wave, true16=state.true16)[0]
    except RequestError as error:
        return Result(target, [], [Diagnostic("error", error.code, error.message)])


def build_view(state: State) -> View:
    decoding = is_machine_code(state)
    panels = _panels(state, decoding)
    rows = sorted({row for panel in panels for row in panel.entries if row is not None})
    position = _selection(rows, state.offset if decoding else state.line, panels)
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
    return View(state, decoding, lines, panels, rows, position, compared, changes, query, link_is_whole)


def _panels(state: State, decoding: bool) -> list[Panel]:
    titles = {processor.name: processor.title for processor in processors()}
    everything = any(target.lower() == "all" for target in state.targets)
    panels: dict[object, Panel] = {}
    for target in titles if everything else state.targets:
        result = ask(state, target, decoding)
        group = _likeness(result) if everything else target
        if group in panels:
            panels[group].alike.append(result.target)
        else:
            panels[group] = Panel(result.target, titles.get(result.target, ""), _entries(result, decoding))
    return list(panels.values())


def _likeness(result: Result) -> object:
    """Equal for answers that differ only in the processor that their messages name."""
    return (
        tuple((i.offset, i.text, i.code, tuple(i.fields)) for i in result.instructions),
        tuple((d.code, d.line, d.column, d.offset, tuple(d.fixes)) for d in result.diagnostics),
    )


def _entries(result: Result, decoding: bool) -> dict[int | None, Entry]:
    entries: dict[int | None, Entry] = defaultdict(Entry)
    for instruction in result.instructions:
        entries[instruction.offset if decoding else instruction.line].instructions.append(instruction)
    for diagnostic in result.diagnostics:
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
    panel.drawings = [Drawing(i.text, i.code, i.format, i.fields) for i in instructions[:MOST_SHOWN]]
    panel.left_out = len(instructions) + len(diagnostics) - len(panel.drawings) - len(panel.diagnostics)
    if not panel.drawings:
        undecoded = [Drawing("", d.data, d.format or "", d.fields) for d in panel.diagnostics if d.data and d.fields]
        panel.drawings = undecoded[:1]
