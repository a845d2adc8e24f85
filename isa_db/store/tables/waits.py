"""What the wait counters promise (waits.txt)."""

import fnmatch
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.lines import Line, read_lines
from isa_db.store.opcodes import read_forms
from isa_db.store.operations import Action, Counter, Memory, Unit
from isa_db.store.queries.waits import Holds
from isa_db.store.schema import Table
from isa_db.store.shapes import options_of


class WaitFact(Table, name="wait_fact"):
    """A line of waits.txt."""

    line: Mapped[int] = mapped_column(primary_key=True)
    #: counter, queue, wait, drain or unchecked.
    kind: Mapped[str]
    #: Separated by spaces. Not a target set: these must not tell processors apart for the codec.
    processors: Mapped[str]
    #: The attributes of the type that queries/waits.py has for its kind.
    attributes: Mapped[dict[str, Any]] = mapped_column(JSON)


_COUNTERS = get_args(Counter)


def rows(spec: Path) -> Iterator[WaitFact]:
    conditions, _, forms = read_forms(spec)
    tested = {"unit": get_args(Unit), "memory": get_args(Memory), "action": get_args(Action), "counters": _COUNTERS}
    tested |= {"mnemonic": tuple({row.mnemonic for row in forms}), "target": ()}
    queues = {"*"}
    for line in read_lines(spec / "waits.txt"):
        tests = _tests(line, tested)
        match [word for word in line.words if word.partition("=")[0] not in tested]:
            case ["counter", name, where, largest, wait, *flags] if largest.isdecimal() and flags in ([], ["stalls"]):
                name = line.expect(name, _COUNTERS, "counter")
                attributes = {"name": name, "largest": int(largest), "wait": wait, "stalls": bool(flags)}
            case ["queue", name, where, counter, holds, *options]:
                queues.add(name)
                attributes = {"name": name, "tests": tests, **_queue(counter, holds, options, line)}
            case ["wait", where, *pairs] if tests and pairs:
                fields = {line.expect(it.partition("=")[0], _COUNTERS, "counter"): it.partition("=")[2] for it in pairs}
                attributes = {"tests": tests, "fields": fields}
            case ["drain", where, *names] if tests and names:
                attributes = {"tests": tests, "queues": [line.expect(it, queues, "queue") for it in names]}
            case ["unchecked", where, text]:
                attributes = {"text": text}
            case _:
                raise line.error("expected one of the lines that the comments in this file describe")
        processors = " ".join(sorted(conditions.targets(where, line)))
        yield WaitFact(line=line.number, kind=line.words[0], processors=processors, attributes=attributes)


def _tests(line: Line, tested: dict[str, tuple[str, ...]]) -> dict[str, str]:
    tests = {name: pattern for name, pattern in options_of(line.words).items() if name in tested}
    for name, pattern in tests.items():
        if tested[name] and not fnmatch.filter(tested[name], pattern):
            raise line.error(f"{pattern} matches no {name}")
    return tests


def _queue(counter: str, holds: str, options: list[str], line: Line) -> dict[str, Any]:
    known = "order", "overwrites", "also", "help"
    given = {line.expect(name, known, "option"): value for name, value in options_of(options).items()}
    return {
        "counter": line.expect(counter, _COUNTERS, "counter"),
        "holds": line.expect(holds, get_args(Holds), "kind of registers"),
        "order": given.get("order"),
        "overwrites": "overwrites" in given,
        "also": line.expect(given["also"], _COUNTERS, "counter") if "also" in given else None,
        "help": given.get("help", ""),
    }
