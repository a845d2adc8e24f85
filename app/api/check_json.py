"""The results of `check` as JSON, for /check and for the command line."""

from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from app.api.serialize import diagnostic_json
from isa_db import CheckedFunction, CheckResult


def checks_json(results: Sequence[CheckResult], names: Sequence[str] = ()) -> Iterator[bytes]:
    """A piece for each result. `names` has the input that each came from, where there may be several."""
    yield b'{"scope":%s,"results":[' % orjson.dumps(CheckResult.scope)
    for position, result in enumerate(results):
        entry = {
            "input": names[position] if names else None,
            "target": result.target,
            "target_id": result.target_id,
            "diagnostics": [diagnostic_json(it, with_fields=False) for it in result.diagnostics],
            "functions": [_function(it) for it in result.functions],
        }
        yield b"," * bool(position) + orjson.dumps(_without_none(entry))
    yield b"]}"


def _function(function: CheckedFunction) -> dict[str, Any]:
    entry = {"name": function.name, **vars(function), "fragment": None}
    entry["kernel"] = entry.pop("is_kernel")
    if function.live is not None:
        place = "offset" if function.line is None else "line"
        entry["live"] = [{place: at, **counts._asdict()} for at, counts in function.live]
    return _without_none(entry)


def _without_none(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if value is not None}
