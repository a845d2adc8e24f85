"""What limits occupancy (resources.txt)."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.conditions import Conditions
from isa_db.store.lines import SpecError, read_lines
from isa_db.store.queries.resources import Capacity
from isa_db.store.schema import Table


class CapacityRow(Table, name="capacity"):
    target: Mapped[str] = mapped_column(ForeignKey("target.name"), primary_key=True)
    figures: Mapped[dict[str, Any]] = mapped_column(JSON)


def rows(spec: Path) -> Iterator[CapacityRow]:
    conditions = Conditions(spec)
    # Processors that encode alike may still differ in size, so they can be named here.
    conditions.terms |= {name: frozenset([name]) for name in conditions.generation_of}
    figures: dict[str, dict[str, Any]] = {name: {} for name in conditions.generation_of}
    for line in read_lines(path := spec / "resources.txt"):
        for name, _, value in (word.partition("=") for word in line.words[1:]):
            is_number = Capacity.__annotations__[line.expect(name, Capacity._fields, "figure")] is int
            if not re.fullmatch(r"\d+" if is_number else r"(\d+,?)*", value):
                raise line.error(f"{name} takes {'a number' if is_number else 'numbers'}, not {value}")
            for target in conditions.targets(line.words[0], line):
                figures[target][name] = int(value) if is_number else [int(it) for it in re.findall(r"\d+", value)]
    for target, its in figures.items():
        if missing := set(Capacity._fields) - set(its):
            raise SpecError(f"{path}: {target} has no {min(missing)}")
        yield CapacityRow(target=target, figures=its)
