"""Generations and processors (targets.txt)."""

import re
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import JSON, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.glossary import declared
from isa_db.store.lines import Line, read_lines
from isa_db.store.schema import Table


class Generation(Table, name="generation"):
    name: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int]
    title: Mapped[str]


class Target(Table, name="target"):
    name: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int]
    generation: Mapped[str] = mapped_column(ForeignKey("generation.name"))
    features: Mapped[list[str]] = mapped_column(JSON)
    limits: Mapped[dict[str, int]] = mapped_column(JSON)


class ElfMachine(Table, name="elf_machine"):
    """A value of EF_AMDGPU_MACH. `processor` may be a retired one, which is no target."""

    number: Mapped[int] = mapped_column(primary_key=True)
    processor: Mapped[str]


class Extension(Table, name="extension"):
    """A feature that only decides which instructions exist."""

    feature: Mapped[str] = mapped_column(primary_key=True)


class SelectionRow(Table, name="selection"):
    """One of the processors that are used for a purpose."""

    position: Mapped[int] = mapped_column(primary_key=True)
    purpose: Mapped[str]
    target: Mapped[str] = mapped_column(ForeignKey("target.name"))


_PURPOSES = ("default", "catalogue", "probe", "xnack", "sramecc", "sgpr_init_bug")
_ELF_NUMBER = re.compile("0x[0-9a-f]{2}")
_Traits = tuple[frozenset[str], dict[str, int]]


def _changed(traits: _Traits, words: list[str], line: Line, known: dict[str, set[str]]) -> _Traits:
    features, limits = set(traits[0]), dict(traits[1])
    for word in words:
        if limit := re.fullmatch(r"(\w+)=(\d+)", word):
            limits[line.expect(limit[1], known["limit"], "limit (glossary.txt declares them)")] = int(limit[2])
        elif word.startswith("-"):
            features.remove(line.expect(word[1:], features, "inherited feature"))
        else:
            features.add(line.expect(word, known["feature"], "feature (glossary.txt declares them)"))
    return frozenset(features), limits


def rows(spec: Path) -> Iterator[Table]:
    known = {kind: declared(spec, kind) for kind in ("feature", "limit")}
    generations: dict[str, _Traits] = {}
    machines: dict[str, str] = {}
    latest: _Traits = (frozenset(), {})
    for line in read_lines(spec / "targets.txt"):
        match line.words:
            case ["generation" | "processor" | "retired", name, *_] if name in generations or name in machines:
                raise line.error(f"{name} is already defined")
            case ["processor" | "retired", _, elf, *_] if not _ELF_NUMBER.fullmatch(elf) or elf in machines.values():
                raise line.error(f"expected an ELF number of its own, such as 0x2c, not {elf}")
            case ["generation", name, title, *changes]:
                latest = generations[name] = _changed(latest, changes, line, known)
                yield Generation(name=name, position=line.number, title=title)
            case ["processor", name, elf, generation, *changes]:
                machines[name] = elf
                inherited = generations[line.expect(generation, generations, "generation")]
                features, limits = _changed(inherited, changes, line, known)
                yield Target(
                    name=name, position=line.number, generation=generation, features=sorted(features), limits=limits
                )
            case ["retired", name, elf]:
                machines[name] = elf
            case ["extensions", *names]:
                yield from (Extension(feature=line.expect(name, known["feature"], "feature")) for name in names)
            case ["selection", purpose, *names]:
                line.expect(purpose, _PURPOSES, "purpose")
                for name in names:
                    yield SelectionRow(purpose=purpose, target=line.expect(name, machines, "processor"))
            case _:
                raise line.error("expected one of the lines that the head of the file lists")
    yield from (ElfMachine(number=int(elf, 16), processor=name) for name, elf in machines.items())
