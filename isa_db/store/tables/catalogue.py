"""What the catalogue adds to the codec's tables: descriptions, the search index and the glossary."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.descriptions import Descriptions
from isa_db.store.glossary import read_glossary
from isa_db.store.lines import read_lines
from isa_db.store.opcodes import read_forms
from isa_db.store.schema import Table
from isa_db.store.search_words import stems


class DescriptionRow(Table):
    __tablename__ = "description"

    mnemonic: Mapped[str] = mapped_column(primary_key=True)
    category: Mapped[str]
    text: Mapped[str]


class SearchWord(Table):
    """The instructions that have a word in their name, category or description."""

    __tablename__ = "search_word"

    stem: Mapped[str] = mapped_column(primary_key=True)
    #: Separated by spaces.
    mnemonics: Mapped[str]


class Term(Table):
    __tablename__ = "term"

    kind: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str]


class Capability(Table):
    __tablename__ = "capability"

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
    entries = read_glossary(spec)
    yield from (Term(kind=it.kind, name=it.name, text=it.text) for it in entries if it.kind != "word")
    yield from _descriptions(spec, {it.name: it.text for it in entries if it.kind == "word"})


def _descriptions(spec: Path, synonyms: dict[str, str]) -> Iterator[Table]:
    *_, forms = read_forms(spec)
    descriptions, index = Descriptions(spec), defaultdict(list)
    for mnemonic in sorted({name for row in forms for name in (row.mnemonic, row.partner)}):
        if found := descriptions.describe(mnemonic):
            yield DescriptionRow(mnemonic=mnemonic, category=found.category, text=found.text)
            spelled_out = " ".join(synonyms.get(part, "") for part in mnemonic.split("_"))
            for stem in set(stems(f"{mnemonic} {spelled_out} {found.category} {found.text}")):
                index[stem].append(mnemonic)
    yield from (SearchWord(stem=stem, mnemonics=" ".join(index[stem])) for stem in sorted(index))
