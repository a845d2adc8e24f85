"""Reads glossary.txt, which also declares the features, limits and modifiers that other spec files may name."""

from pathlib import Path
from typing import NamedTuple

from isa_db.store.lines import Line, read_lines

#: The kinds of entry that the glossary's page shows and search finds, with their headings.
TOPICS = {
    "modifier": "Modifiers",
    "source": "Source modifiers",
    "control": "DPP controls",
    "register": "Registers",
    "counter": "Wait counters",
    "error": "Assembler errors",
}


class GlossaryEntry(NamedTuple):
    kind: str
    name: str
    text: str
    line: Line


def read_glossary(spec: Path) -> list[GlossaryEntry]:
    entries: dict[tuple[str, str], GlossaryEntry] = {}
    for line in read_lines(spec / "glossary.txt"):
        kind, *names = line.words
        line.expect(kind, (*TOPICS, "feature", "limit", "rule", "successor"), "kind of entry")
        if len(names) < 2 or (kind != "successor" and " " not in names[-1]):
            raise line.error(f'expected `{kind} NAME... "TEXT"`')
        for name in names[:-1]:
            if (kind, name) in entries:
                raise line.error(f"the {kind} {name} is already defined")
            entries[kind, name] = GlossaryEntry(kind, name, names[-1], line)
    return list(entries.values())


def declared(spec: Path, kind: str) -> dict[str, Line]:
    return {entry.name: entry.line for entry in read_glossary(spec) if entry.kind == kind}
