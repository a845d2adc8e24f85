"""Asks the library what a state's input is on its targets."""

from functools import partial

import isa_db
from app.permalinks import State
from isa_db import Budget, Diagnostic, RequestError, Result
from isa_db.targets import resolve


def asks_all(state: State) -> bool:
    return any(target.lower() == "all" for target in state.targets)


def ask(state: State, decoding: bool, budget: Budget, source_may_choose: bool = False) -> list[Result]:
    """In one call, so that the library can compare the targets. A bad name spoils only its own answer."""
    names = ("all",) if asks_all(state) else state.targets
    refused = {name: result for name in names if (result := _unknown(name))}
    known = [name for name in names if name not in refused]
    targets = None if source_may_choose else known
    translate = partial(isa_db.decode, format=state.format) if decoding else isa_db.encode
    try:
        results = translate(state.text, targets, wave=state.wave, true16=state.true16, budget=budget) if known else []
    except RequestError as error:
        results = [_refusal(name, error) for name in known]
    for position, name in enumerate(names):
        if name in refused:
            results.insert(position, refused[name])
    return results


def _unknown(name: str) -> Result | None:
    try:
        if name != "all":
            resolve(name)
    except RequestError as error:
        return _refusal(name, error)
    return None


def _refusal(target: str, error: RequestError) -> Result:
    return Result.without_code(target, [Diagnostic("error", error.code, error.message)])
