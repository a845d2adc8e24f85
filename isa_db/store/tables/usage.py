"""How single instructions use their modifiers, form their addresses and read their selectors (usage.txt)."""

import functools
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import JSON, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.glossary import declared
from isa_db.store.opcodes import read_forms
from isa_db.store.patterns import Vocabularies
from isa_db.store.schema import Table
from isa_db.store.shapes import read_shape


class UsageNote(Table, name="usage_note"):
    #: Its line. Of two notes of one kind and name, the later holds.
    id: Mapped[int] = mapped_column(primary_key=True)
    #: modifier, address or table.
    kind: Mapped[str]
    #: The modifier, or what the table is about; "" for an address.
    name: Mapped[str]
    processors: Mapped[list[str]] = mapped_column(JSON)
    #: A modifier's sentence; the lines of a formula; or a table's title, and then rows of "KEY: MEANING".
    texts: Mapped[list[str]] = mapped_column(JSON)


class UsageNoteSubject(Table, name="usage_note_subject"):
    __table_args__ = ({"sqlite_with_rowid": False},)

    mnemonic: Mapped[str] = mapped_column(primary_key=True)
    note: Mapped[int] = mapped_column(ForeignKey("usage_note.id"), primary_key=True)


def rows(spec: Path) -> Iterator[Table]:
    conditions, _, forms = read_forms(spec)
    vocabularies, modifiers = Vocabularies(), declared(spec, "modifier")
    mnemonics = sorted({name for row in forms for name in (row.mnemonic, row.partner) if name})
    # A note on a modifier concerns only the instructions that have it, so its pattern can be as loose as `*`.
    having: dict[str, set[str]] = {name: set() for name in modifiers}
    for mnemonic, shape in {(row.mnemonic, shape) for row in forms for shape in row.shapes}:
        for name in _modifiers_of(shape):
            having[name].add(mnemonic)
    for line in vocabularies.read(spec / "usage.txt"):
        kind, *words = line.words
        name = "" if line.expect(kind, ("modifier", "address", "table"), "kind of note") == "address" else words.pop(0)
        patterns = [word for word in words[1:] if not vocabularies.is_text(word)]
        texts = [vocabularies.fill(word, {}, line) for word in words[1:] if vocabularies.is_text(word)]
        if not patterns or not texts or (kind == "table" and not all(": " in row for row in texts[1:])):
            raise line.error('expected `KIND NAME TARGETS PATTERN... "TEXT"...`, and in a table rows of "KEY: MEANING"')
        among = sorted(having[line.expect(name, modifiers, "modifier")]) if kind == "modifier" else mnemonics
        processors = sorted(conditions.targets(words[0], line))
        yield UsageNote(id=line.number, kind=kind, name=name, processors=processors, texts=texts)
        yield from (
            UsageNoteSubject(mnemonic=it, note=line.number) for it in vocabularies.select(patterns, among, line)
        )


@functools.cache
def _modifiers_of(shape: str) -> list[str]:
    return [modifier.name.partition(".")[0] for modifier in read_shape(shape).modifiers]
