"""What the explorer's buttons do. Each is a submit button of the one form, so all of them work without JavaScript."""

import re
from collections.abc import Mapping
from dataclasses import replace

from app import parameters
from app.exports import pasteable
from app.permalinks import State
from isa_db import RequestError
from isa_db.targets import resolve

MOST_TARGETS = 8


def apply(state: State, form: Mapping[str, str]) -> State:
    for control in ("add", "also"):  # the box for a name, and the strip of processors
        if name := form.get(control, "").strip():
            state = _add(state, name)
    if "remove" in form:
        state = replace(state, targets=tuple(t for t in state.targets if t != form["remove"]) or state.targets)
    if "select-line" in form:
        state = replace(state, line=parameters.whole_number("line", form["select-line"]))
    if "select-offset" in form:
        state = replace(state, offset=parameters.whole_number("offset", form["select-offset"]))
    if "fix" in form:
        state = _fix(state, form["fix"])
    if "flip" in form:
        state = _flip(state, form["flip"])
    return state


def chooses_targets(form: Mapping[str, str]) -> bool:
    return any(form.get(control, "").strip() for control in ("add", "also", "remove"))


def _add(state: State, name: str) -> State:
    if name.lower() == "all":
        return replace(state, targets=("all",))
    resolve(name)
    targets = tuple(dict.fromkeys([*(target for target in state.targets if target.lower() != "all"), name]))
    check_count(targets)
    return replace(state, targets=targets)


def check_count(targets: tuple[str, ...]) -> None:
    if len(targets) > MOST_TARGETS:
        raise RequestError("too-many-targets", f"the page compares up to {MOST_TARGETS} targets, or `all`")


def _fix(state: State, value: str) -> State:
    """`LINE:TEXT` replaces that line, and `:TEXT` replaces everything."""
    place, _, text = value.partition(":")
    line = parameters.whole_number("the line of a fix", place)
    if line is None:
        return replace(state, text=text)
    lines = state.text.split("\n")
    if not 1 <= line <= len(lines):
        raise RequestError("bad-parameter", f"there is no line {line} to fix")
    lines[line - 1] = text
    return replace(state, text="\n".join(lines), line=line)


def _flip(state: State, value: str) -> State:
    """`HEX:BIT` puts that instruction in the box, with that bit flipped."""
    parts = re.fullmatch(r"((?:[0-9a-f]{2}){1,64}):([0-9]{1,3})", value)
    if not parts or int(parts[2]) >= 4 * len(parts[1]):
        raise parameters.bad_value("flip", value, "hex bytes, a colon and the number of one of their bits")
    code, bit = bytearray.fromhex(parts[1]), int(parts[2])
    code[bit // 8] ^= 1 << bit % 8
    return replace(state, text=pasteable(bytes(code)), format="auto", line=None, offset=None)
