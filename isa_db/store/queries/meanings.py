"""What instructions do where targets disagree. tables/meanings.py documents the columns."""

import functools
import json
import re
import sys
from typing import Literal, NamedTuple

from isa_db.store.database import query

#: What a difference is confined to. `high-half`, `other-half` and `lane-mask` do no harm unless that place is read.
Aspect = Literal[
    "high-half", "other-half", "lane-mask", "m0", "nan", "denormals", "layout", "result",
    "address", "cache", "descriptor", "waits", "control", "state",
]  # fmt: skip

#: One test of a `when` line.
TEST = re.compile(
    r"(?P<negated>!?)(?:/(?P<regex>.+)/|wave(?P<wave>32|64)|hwreg=(?P<lowest>\d+)-(?P<highest>\d+)"
    r"|(?P<field>\w+)&(?P<mask>\d+|0x[\da-f]+)=(?P<value>\d+|0x[\da-f]+))"
)


class Topic(NamedTuple):
    """One respect in which targets disagree."""

    id: int
    effect: Aspect
    is_caveat: bool
    #: Which uses of an instruction it is about, in words and as tests, one to a line.
    condition: str
    tests: str
    advice: str
    source: str


@functools.cache
def behaviours_of(mnemonic: str) -> dict[Topic, dict[str, str]]:
    """For each respect in which targets disagree about a mnemonic of the spec, what it does on each processor."""
    sql = """SELECT id FROM behaviour
             WHERE is_pattern = 0 AND mnemonics = ?1 OR is_pattern = 1 AND ?1 GLOB mnemonics ORDER BY id"""
    return _behaviours(json.dumps([number for (number,) in query(sql, mnemonic)]))


@functools.cache
def _behaviours(numbers: str) -> dict[Topic, dict[str, str]]:
    """`numbers` is a JSON list of rows. The mnemonics that match the same patterns share one answer."""
    sql = f"""SELECT processors, text, meaning_topic.{", ".join(Topic._fields)}
              FROM behaviour JOIN meaning_topic ON meaning_topic.id = topic
              WHERE behaviour.id IN (SELECT value FROM json_each(?)) ORDER BY topic, behaviour.id"""
    found: dict[Topic, dict[str, str]] = {}
    for processors, text, *topic in query(sql, numbers):
        found.setdefault(Topic(*topic), {}).update(dict.fromkeys(map(sys.intern, processors.split()), text))
    return found
