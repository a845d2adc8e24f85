"""Reads glossary.txt, which also declares the features, limits and modifiers that other spec files may name."""

from pathlib import Path

from isa_db.store.lines import read_lines

#: The kinds of entry that the glossary's page shows and search finds, with their headings.
TOPICS = {
    "modifier": "Modifiers",
    "source": "Source modifiers",
    "control": "DPP controls",
    "register": "Registers",
    "counter": "Wait counters",
    "error": "Assembler errors",
}


def read_glossary(spec: Path) -> dict[tuple[str, str], str]:
    """The texts, by kind and name."""
    entries = {}
    for line in read_lines(spec / "glossary.txt"):
        kind, *names = line.words
        line.expect(kind, (*TOPICS, "feature", "limit", "rule", "successor"), "kind of entry")
        if len(names) < 2 or (kind != "successor" and " " not in names[-1]):
            raise line.error(f'expected `{kind} NAME... "TEXT"`')
        for name in names[:-1]:
            if (kind, name) in entries:
                raise line.error(f"the {kind} {name} is already defined")
            entries[kind, name] = names[-1]
    return entries


def declared(spec: Path, wanted: str) -> set[str]:
    return {name for kind, name in read_glossary(spec) if kind == wanted}
