"""What the catalogue adds to the codec's tables: descriptions, capabilities and the glossary."""

from collections.abc import Iterator
from pathlib import Path

from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.descriptions import Description, read_descriptions
from isa_db.store.glossary import read_glossary
from isa_db.store.lines import read_lines
from isa_db.store.schema import Table


class DescriptionRow(Table, name="description", record=Description):
    mnemonic: Mapped[str] = mapped_column(primary_key=True)


class Term(Table, name="term"):
    kind: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str]


class Capability(Table, name="capability"):
    position: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    text: Mapped[str]
    #: Separated by spaces: each a `+feature` of targets.txt, or a glob of mnemonics with or without `FORMAT:`.
    evidence: Mapped[str]


def rows(spec: Path) -> Iterator[Table]:
    for line in read_lines(spec / "capabilities.txt"):
        name, *evidence, text = line.words
        if not evidence or " " not in text:
            raise line.error('expected `NAME EVIDENCE... "TEXT"`')
        yield Capability(position=line.number, name=name, text=text, evidence=" ".join(evidence))
    yield from (Term(kind=kind, name=name, text=text) for (kind, name), text in read_glossary(spec).items())
    yield from (DescriptionRow(it, mnemonic=name) for name, it in read_descriptions(spec).items())
