"""Every row of a long input: as columns of data for the editor, and as a table for a browser without scripts."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from app.explorer.view import Problem, View
from isa_db import Fragment, Invalid, demangled

#: Without scripts, the table has this many rows on each side of the selected one.
TABLE_MARGIN = 1000
_MOST_MARKS = 20_000
#: Of a row's bytes. No instruction has more.
_MOST_BYTES = 20
_PADDING = ("s_code_end", "s_nop 0")
_SHORTEST_FOLDED = 4


class Row(NamedTuple):
    """A line of the list. A label has the index of the fragment that follows it, and no bytes."""

    fragment: int
    code: bytes
    text: str


def listed(view: View, indices: range) -> Iterator[Row]:
    """A run of padding is one row, which ends wherever something may lead into it."""
    program, fragments, labels = view.program, view.fragments, view.places.labels
    starts = {*program.branch_destinations, *program.pcs, *map(program.at_offset, (*labels, *program.breaks))}
    pcs, run = set(program.pcs), 0

    def padding_run(index: int) -> object:
        nonlocal run
        run += index in starts
        it = fragments[index]
        return (run, it.code) if view.decoding and (it.text in _PADDING or not any(it.code)) else index

    for _, group in groupby(indices, padding_run):
        alike = list(group)
        folded = len(alike) >= _SHORTEST_FOLDED
        for index in alike[:1] if folded else alike:
            it = fragments[index]
            if name := labels.get(it.offset):
                yield Row(index, b"", f"{demangled(name)[:1000]}:")
            text = _text(it) + "  <- PC" * (index in pcs)
            if index in program.branches:
                to = program.branches[index]
                text += "  ; leads where no row starts" if to is None else f"  → {view.places.name(to)}"
            yield Row(index, it.code[:_MOST_BYTES], text + f"  ; padding, {len(alike):,} times" * folded)


def _text(fragment: Fragment) -> str:
    text = fragment.annotated or fragment.text or (isinstance(fragment, Invalid) and f"; {fragment.error.message}")
    return " ".join((text or "")[:1200].splitlines())


def table(view: View) -> list[Row]:
    middle = view.lead.indices.start
    return list(listed(view, range(len(view.fragments))[max(middle - TABLE_MARGIN, 0) : middle + TABLE_MARGIN]))


def columns(view: View) -> dict[str, Any]:
    """This runs at each keystroke, so it does little for a row: the script formats only those that are in view."""
    fragments, row_of = view.fragments, view.row_of
    problems = view.problems[:_MOST_MARKS]
    in_rows = [it for it in problems if it.row is not None and (view.is_long or not view.decoding)]
    found: dict[str, Any] = {
        "marks": [_mark(view, it, it.row) for it in in_rows],
        "pasteMarks": [_mark(view, it, it.diagnostic.line) for it in problems if view.decoding and it.diagnostic.line],
    }
    if not view.is_long:
        return found
    branches = view.program.branches.items()
    found["branches"] = [(row_of(fragments[at]), row_of(fragments[to])) for at, to in branches if to is not None]
    found["addresses"] = [(offset, None if it is None else hex(it)) for offset, it in view.places.addresses.items()]
    if view.decoding:
        rows = list(listed(view, range(len(fragments))))
        found["listing"] = "\n".join(it.text for it in rows)
        found["offsets"] = [fragments[it.fragment].offset for it in rows]
        found["bytes"] = [it.code.hex() for it in rows]
    else:
        found["lines"], found["offsets"] = [it.line for it in fragments], [it.offset for it in fragments]
        found["bytes"] = [it.code[:_MOST_BYTES].hex() for it in fragments]
    return found


def _mark(view: View, problem: Problem, row: int | None) -> tuple[object, ...]:
    it = problem.diagnostic
    names_target = len(view.panels) > 1 or problem.target != view.lead.target
    return row, it.column, it.end_column, it.severity, f"{problem.target}: " * names_target + it.message[:300]
