"""Conditions on targets, as spec files write them: `gfx9-cdna3`, `gfx11-`, `gfx10&!rdna2`, `gfx8,xnack_mask`."""

import functools
from pathlib import Path

from isa_db.store.lines import Line
from isa_db.store.tables import targets


class Conditions:
    """A term is `all`, a generation, a range of generations or a feature. `!` is not, `&` is and, a comma is or."""

    def __init__(self, spec: Path) -> None:
        rows = list(targets.rows(spec))
        processors = [row for row in rows if isinstance(row, targets.Target)]
        self.generations = [row.name for row in rows if isinstance(row, targets.Generation)]
        self.generation_of = {processor.name: processor.generation for processor in processors}
        self.terms = {"all": frozenset(self.generation_of)}
        for name in self.generations:
            self.terms[name] = frozenset(p.name for p in processors if p.generation == name)
        for name in sorted({feature for processor in processors for feature in processor.features}):
            self.terms[name] = frozenset(p.name for p in processors if name in p.features)
        self._evaluate = functools.cache(self._union)

    def targets(self, condition: str, line: Line) -> frozenset[str]:
        try:
            return self._evaluate(condition)
        except (KeyError, ValueError):
            raise line.error(f"{condition} names no generation or feature of targets.txt") from None

    def _union(self, condition: str) -> frozenset[str]:
        alternatives = (frozenset.intersection(*map(self._term, part.split("&"))) for part in condition.split(","))
        return frozenset().union(*alternatives)

    def _term(self, term: str) -> frozenset[str]:
        if term.startswith("!"):
            return self.terms["all"] - self._term(term[1:])
        first, dash, last = term.partition("-")
        if not dash:
            return self.terms[term]
        span = slice(self.generations.index(first), self.generations.index(last) + 1 if last else None)
        if not self.generations[span]:
            raise ValueError(term)  # the wrong way round
        return frozenset().union(*(self.terms[name] for name in self.generations[span]))
