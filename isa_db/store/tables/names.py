"""The names that people use for processors (names.txt): code names, products, families and near matches."""

from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.conditions import Conditions
from isa_db.store.lines import Line, SpecError, read_lines
from isa_db.store.queries.targets import OtherName
from isa_db.store.schema import Table
from isa_db.store.target_key import target_key


class TargetTitle(Table, name="target_title"):
    target: Mapped[str] = mapped_column(ForeignKey("target.name"), primary_key=True)
    title: Mapped[str]


class TargetName(Table, name="target_name", record=OtherName):
    position: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    target: Mapped[str] = mapped_column(ForeignKey("target.name"))


def _names(line: Line) -> tuple[list[str], str | None]:
    match line.words:
        case ["code" | "product" | "family", *names] if names:
            return names, None
        case ["same" | "nearest", *names, remark] if names:
            return names, remark
    raise line.error('expected `code|product|family NAME...` or `same|nearest NAME... "REMARK"`')


def rows(spec: Path) -> Iterator[TargetTitle | TargetName]:
    untitled, target = set(Conditions(spec).terms["all"]), None
    taken = {target_key(name): "processor" for name in untitled}
    for line in read_lines(spec / "names.txt"):
        if not line.indented or target is None:
            if len(line.words) != 2 or line.words[0] not in untitled:
                raise line.error('expected `PROCESSOR "TITLE"`, once for each processor of targets.txt')
            target, title = line.words
            untitled.remove(target)
            yield TargetTitle(target=target, title=title)
            continue
        kind, (names, remark) = line.words[0], _names(line)
        for name in names:
            if (key := target_key(name)) in taken:
                raise line.error(f"{name} is already a {taken[key]} name")
            taken[key] = kind
            yield TargetName(OtherName(name, kind, target, remark))
    if untitled:
        raise SpecError(f"{spec / 'names.txt'}: no title for {', '.join(sorted(untitled))}")
