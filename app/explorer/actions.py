"""What the explorer's buttons do. Each is a submit button of the one form, so all of them work without JavaScript."""

import re
from collections.abc import Callable
from dataclasses import replace

from app import parameters
from app.explorer.flips import flipped
from app.permalinks import State, as_typed
from isa_db import DEFAULT_TARGETS, Budget, RequestError
from isa_db.targets import resolve

MOST_TARGETS = 8
EDITS = ("fix", "flip")


def apply(state: State, pairs: parameters.Pairs, budget: Budget) -> tuple[State, str]:
    """A script sends every button that was pressed since its last answer. One that fails gives a notice."""
    notice = ""
    flips = [value for name, value in pairs if name == "flip"]
    for name, value in [*(pair for pair in pairs if pair[0] != "flip"), *(("flip", it) for it in flips[:1])]:
        try:
            if name == "flip":
                state = flipped(state, flips, budget)
            elif name in _ACTIONS and value.strip():
                budget.charge(1, "buttons")
                state = _ACTIONS[name](state, value)
        except RequestError as error:
            notice = error.message
    return state, notice


def check_count(targets: tuple[str, ...]) -> None:
    if len(targets) > MOST_TARGETS:
        raise RequestError("too-many-targets", f"the page compares up to {MOST_TARGETS} targets, or `all`")


def _with_targets(state: State, *names: str) -> State:
    """With none left, the input decides again."""
    check_count(targets := tuple(dict.fromkeys(names)))
    return replace(state, targets=targets or DEFAULT_TARGETS, targets_open=not targets)


def _add(state: State, name: str) -> State:
    if (name := name.strip()).lower() == "all":
        return _with_targets(state, "all")
    resolve(name)
    return _with_targets(state, *(target for target in state.targets if target.lower() != "all"), name)


def _select(state: State, value: str) -> State:
    """`line=N`, `offset=N` or `row=N`."""
    if not (parts := re.fullmatch(r"(line|offset|row)=([0-9]{1,11})", value)):
        raise parameters.bad_value("select", value, "a line, an offset or a row")
    line, offset, row = (int(parts[2]) if parts[1] == name else None for name in ("line", "offset", "row"))
    return replace(state, line=line, offset=offset, row=row)


def _fix(state: State, value: str) -> State:
    """`LINE:TEXT` replaces that line, and `:TEXT` replaces everything."""
    place, _, text = as_typed(value).partition(":")
    line = parameters.whole_number("the line of a fix", place)
    if line is None:
        return replace(state, given=text)
    lines = state.text.split("\n")
    if not 1 <= line <= len(lines):
        raise RequestError("bad-parameter", f"there is no line {line} to fix")
    lines[line - 1] = text
    return replace(state, given="\n".join(lines), line=line, row=None)


_ACTIONS: dict[str, Callable[[State, str], State]] = {
    "add": _add,  # the box for a name
    "also": _add,  # a button
    "remove": lambda state, name: _with_targets(state, *(it for it in state.targets if it != name)),
    "first": lambda state, name: _with_targets(state, name, *state.targets),
    "select": _select,
    "fix": _fix,
}
