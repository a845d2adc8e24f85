"""What is asked about a descriptor, as a link holds it."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, urlencode

from app.parameters import Pairs, bad_value
from isa_db import Budget, DescriptorResult, descriptor

_MOST_ASSIGNMENTS = 100


class DescriptorQuery(NamedTuple):
    kind: str
    data: str = ""
    targets: tuple[str, ...] = ()
    word: str = ""
    #: NAME=VALUE, separated by commas or spaces.
    assignments: str = ""

    @classmethod
    def of(cls, kind: str, pairs: Pairs) -> "DescriptorQuery":
        given = dict(pairs)
        names = (it.strip() for name, value in pairs if name in ("target", "targets") for it in value.split(","))
        assignments = " ".join(value for name, value in pairs if name == "set").strip()
        return cls(kind, given.get("data", ""), tuple(filter(None, names)), given.get("word", ""), assignments)

    def answer(self, budget: Budget | None = None) -> list[DescriptorResult]:
        fields = dict(_assigned(self.assignments))
        return descriptor(self.kind, self.data, self.targets or None, word=self.word, fields=fields, budget=budget)

    def link(self, suffix: str = "") -> str:
        pairs = [("data", self.data), ("word", self.word), ("set", self.assignments)]
        query = urlencode([*(it for it in pairs if it[1]), *(("target", it) for it in self.targets)])
        return f"/descriptors/{quote(self.kind, safe='')}{suffix}{'?' * bool(query)}{query}"


def _assigned(text: str) -> Iterable[tuple[str, str]]:
    items = re.findall(r"[^\s,;]+", "=".join(part.strip() for part in text.split("=")))
    if len(items) > _MOST_ASSIGNMENTS:
        raise bad_value("set", text, f"at most {_MOST_ASSIGNMENTS} fields")
    for item in items:
        name, _, value = item.partition("=")
        if not name or not value:
            raise bad_value("a field to set", item, "NAME=VALUE")
        yield name, value
