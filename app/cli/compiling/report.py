"""Builds as JSON and as terminal text. The text is made from the JSON, so that the two say the same."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from app.api.serialize import results_json
from app.cli.compiling.compilations import Compilation
from app.exports import pasteable
from app.permalinks import State, link_query
from isa_db import Result

Json = dict[str, Any]


def _result(result: Result) -> Json:
    """In the shape that the REST API answers with."""
    entry: Json = orjson.loads(b"".join(results_json([result], with_fields=False)))["results"][0]
    return entry


def _code(function: Result) -> bytes:
    return b"".join(it.code for it in function.program.fragments)


def _link(code: bytes, function: Result, explorer: str) -> str | None:
    # Machine code, not text: an unresolved address is a literal 0, which would assemble to an inline constant.
    settings = function.program.settings
    query = link_query(State(pasteable(code), (settings.target,), settings.wave, settings.true16))
    return query and f"{explorer.rstrip('/')}/?{query}"


def _difference(before: Result, after: Result) -> Json:
    """What a function gains and loses from one build to another."""
    old, new = (Counter(it.text.split()[0] for it in side.instructions) for side in (before, after))
    return {
        "same_code": _code(before) == _code(after),
        "size": len(_code(after)) - len(_code(before)),
        "instructions": new.total() - old.total(),
        "added": new - old,
        "removed": old - new,
    }


def _function(name: str, builds: Sequence[Compilation], explorer: str | None) -> Json:
    having = {index: build.functions[name] for index, build in enumerate(builds) if name in build.functions}
    first, entries = min(having), []
    for index, function in having.items():
        entry = {"build": index, "size": len(_code(function)), **_result(function)}
        for instruction in entry["instructions"]:
            instruction["size"] = len(instruction["bytes"]) // 2
            if explorer:
                instruction["link"] = _link(bytes.fromhex(instruction["bytes"]), function, explorer)
        if index != first:
            entry["difference"] = {"from": first, **_difference(having[first], function)}
        if explorer:
            entry["link"] = _link(_code(function), function, explorer)
        entries.append(entry)
    return {"name": name, "builds": entries}


def as_json(builds: Sequence[Compilation], names: Sequence[str], explorer: str | None) -> Json:
    """`names` are the functions to show. With the address of an `explorer`, each gets a permalink, as
    does each instruction."""
    return {
        "builds": [
            {
                "label": build.label,
                "target": build.target,
                "flags": list(build.flags),
                "command": shlex.join(build.command),
                "diagnostics": _result(Result.without_code(build.target, build.diagnostics))["diagnostics"],
            }
            for build in builds
        ],
        "functions": [_function(name, builds, explorer) for name in names],
    }


def diagnostic_lines(report: Json, file: str) -> Iterator[str]:
    for build in report["builds"]:
        for diagnostic in build["diagnostics"]:
            place = f"{file}:{diagnostic['line']}" if "line" in diagnostic else file
            yield from f"{place}: {diagnostic['severity']}: {build['label']}: {diagnostic['message']}".splitlines()
            if diagnostic["help"]:
                yield f"  help: {diagnostic['help']}"


def _listing(entry: Json) -> Iterator[str]:
    shown = [(each, each.get("annotated_text", each["text"])) for each in entry["instructions"]]
    width = max((len(text) for _, text in shown), default=0)
    rows = [
        (each["offset"], f"{each['size']:>2}  {text:<{width}}  {each.get('link', '')}".rstrip()) for each, text in shown
    ]
    rows += [(each.get("offset", 0), f"    {each['severity']}: {each['message']}") for each in entry["diagnostics"]]
    yield from (f"    {offset:04x}  {text}" for offset, text in sorted(rows, key=lambda row: row[0]))
    if "link" in entry:
        yield f"    {entry['link'] or 'This function is too long for a link.'}"


def _changes(change: Json) -> Iterator[str]:
    for sign, counts in (("-", change["removed"]), ("+", change["added"])):
        yield from (f"    {sign}{count:<3} {mnemonic}" for mnemonic, count in counts.items())


def function_lines(report: Json) -> Iterator[str]:
    labels = [build["label"] for build in report["builds"]]
    for function in report["functions"]:
        yield function["name"]
        for entry in function["builds"]:
            count = len(entry["instructions"])
            yield f"  {labels[entry['build']]}: {count} instruction{'s' * (count != 1)}, {entry['size']} bytes"
            yield from _listing(entry)
        for entry in function["builds"][1:]:
            change = entry["difference"]
            summary = f"{change['instructions']:+} instructions, {change['size']:+} bytes"
            if not change["added"] and not change["removed"]:
                summary = "the same code" if change["same_code"] else f"the same mnemonics, {change['size']:+} bytes"
            yield f"  from {labels[change['from']]} to {labels[entry['build']]}: {summary}"
            yield from _changes(change)
        yield ""
