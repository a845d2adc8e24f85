"""Generations and processors (targets.txt), and the conditions that other spec files write about them."""

import re
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import JSON, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.lines import Line, read_lines
from isa_db.store.schema import Table


class Generation(Table):
    __tablename__ = "generation"

    name: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int]
    title: Mapped[str]


class Target(Table):
    __tablename__ = "target"

    name: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int]
    generation: Mapped[str] = mapped_column(ForeignKey("generation.name"))
    features: Mapped[list[str]] = mapped_column(JSON)
    limits: Mapped[dict[str, int]] = mapped_column(JSON)


Traits = tuple[frozenset[str], dict[str, int]]


def _changed(traits: Traits, words: list[str], line: Line) -> Traits:
    features, limits = set(traits[0]), dict(traits[1])
    for word in words:
        if limit := re.fullmatch(r"(\w+)=(\d+)", word):
            limits[limit[1]] = int(limit[2])
        elif not word.startswith("-"):
            features.add(word)
        elif word[1:] in features:
            features.remove(word[1:])
        else:
            raise line.error(f"cannot drop {word[1:]}: it is not inherited")
    return frozenset(features), limits


def rows(spec: Path) -> Iterator[Generation | Target]:
    generations: dict[str, Traits] = {}
    latest: Traits = (frozenset(), {})
    for position, line in enumerate(read_lines(spec / "targets.txt")):
        match line.words:
            case ["generation", name, title, *changes]:
                latest = generations[name] = _changed(latest, changes, line)
                yield Generation(name=name, position=position, title=title)
            case ["processor", name, generation, *changes] if generation in generations:
                features, limits = _changed(generations[generation], changes, line)
                yield Target(
                    name=name, position=position, generation=generation, features=sorted(features), limits=limits
                )
            case _:
                raise line.error('expected `generation NAME "TITLE" ...` or `processor NAME KNOWN-GENERATION ...`')
