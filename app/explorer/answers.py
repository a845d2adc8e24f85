"""Asks the library what a state's input is on its targets."""

from functools import partial

from app.permalinks import State
from isa_db import Budget, Diagnostic, Program, RequestError, Result, open_programs
from isa_db.targets import resolve


def asks_all(state: State) -> bool:
    return any(target.lower() == "all" for target in state.targets)


def ask(state: State, budget: Budget) -> list[Program]:
    """In one call, so that the library can compare the targets. A bad name spoils only its own answer."""
    names = ("all",) if asks_all(state) else state.targets
    refused = {name: program for name in names if (program := _unknown(name))}
    known = [name for name in names if name not in refused]
    targets = None if state.targets_open and state.text and not refused else known
    format = "auto" if state.format == "raw" else state.format  # which is for the next file
    read = partial(open_programs, state.given, format=format, wave=state.wave, true16=state.true16)
    try:
        programs = read(targets, assumed=known, budget=budget) if known else []
    except RequestError as error:
        programs = [_refusal(name, error) for name in known]
    for position, name in enumerate(names):
        if name in refused:
            programs.insert(position, refused[name])
    return programs


def _unknown(name: str) -> Program | None:
    try:
        if name != "all":
            resolve(name)
    except RequestError as error:
        return _refusal(name, error)
    return None


def _refusal(target: str, error: RequestError) -> Program:
    return Result.without_code(target, [Diagnostic("error", error.code, error.message)]).program
