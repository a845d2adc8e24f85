"""What the wait counters promise on a processor."""

import functools
import json
from typing import Any, Literal, NamedTuple

from isa_db.store.database import query

#: The registers that an instruction owns until it is done. Its `results` must be left alone. The others must not be
#: written: its `sources` (VGPRs and EXEC), only its `data`, or all its `operands`.
Holds = Literal["results", "sources", "data", "operands"]
#: A glob pattern for each attribute of an Operation that is tested, or for an export's `target`.
Tests = dict[str, str]


class WaitCounter(NamedTuple):
    name: str
    largest: int
    #: The instruction that waits on it, with {} for the count.
    wait: str
    #: Nothing issues while it is full, so the oldest instruction is then known to be done.
    stalls: bool


class WaitQueue(NamedTuple):
    """Instructions that one counter counts, and that are alike in how they finish."""

    name: str
    tests: Tests
    counter: str
    holds: Holds
    #: Queues with the same name here finish in the order of issue, together. With None, they finish in any order.
    order: str | None
    #: A later instruction of the same kind may write the same registers without a wait.
    overwrites: bool
    #: Another counter that tells when they are done.
    also: str | None
    help: str


class WaitRules(NamedTuple):
    counters: dict[str, WaitCounter]
    queues: list[WaitQueue]
    #: The instructions that wait, with the field that holds the count of each counter.
    waits: list[tuple[Tests, dict[str, str]]]
    #: Those that wait until some queues are empty.
    drains: list[tuple[Tests, list[str]]]
    unchecked: list[str]


@functools.cache
def wait_rules(target: str) -> WaitRules:
    sql = "SELECT kind, attributes FROM wait_fact WHERE instr(' ' || processors || ' ', ?) ORDER BY line"
    rows = query(sql, f" {target} ")

    def of(wanted: str) -> list[dict[str, Any]]:
        return [json.loads(attributes) for kind, attributes in rows if kind == wanted]

    return WaitRules(
        {it["name"]: WaitCounter(**it) for it in of("counter")},
        [WaitQueue(**it) for it in of("queue")],
        [(it["tests"], it["fields"]) for it in of("wait")],
        [(it["tests"], it["queues"]) for it in of("drain")],
        [it["text"] for it in of("unchecked")],
    )
