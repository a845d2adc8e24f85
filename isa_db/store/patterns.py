"""Patterns that stand for whole families of mnemonics, and the vocabularies that they draw on.

Descriptions and relations share this grammar; docs/spec-catalogue.md describes it.
"""

import itertools
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from isa_db.store.lines import Line, read_entries

#: For each slot of a pattern, the chosen key (under "") and the columns that go with it.
Choice = dict[str, dict[str, str]]

_SLOT = re.compile(r"\{(?:(\w+):)?(\w*)(?:=([\w|]*))?\}")
_REFERENCE = re.compile(r"\{(\w+)(?:\.(\w+))?\}")
_NESTING = 4
#: Stands for `*` while a pattern is expanded. No mnemonic has capitals.
_ANY = "ANY"


@dataclass(slots=True)
class Vocabularies:
    words: dict[str, Choice] = field(default_factory=dict)
    phrases: dict[str, str] = field(default_factory=dict)

    def read(self, path: Path) -> Iterator[Line]:
        """Learns the `words` and `phrase` entries of a file, and yields each other entry joined into one line."""
        for head, *rest in read_entries(path):
            joined = replace(head, words=[word for line in (head, *rest) for word in line.words])
            match joined.words:
                case ["words" | "phrase", name, *_] if name in self.words or name in self.phrases:
                    raise head.error(f"{name} is already defined")
                case ["words", name, *_]:
                    self.words[name] = _vocabulary(head.words[2:], rest)
                case ["phrase", name, *text]:
                    self.phrases[name] = " ".join(text)
                case _:
                    yield joined

    def is_text(self, word: str) -> bool:
        """As against a pattern: it has a space, or is a phrase in braces."""
        return " " in word or word.strip("{}") in self.phrases

    def select(self, patterns: Iterable[str], names: Collection[str], line: Line) -> list[str]:
        """The names that match any of the patterns, in which `*` stands for any text. Each must match something."""
        found: dict[str, None] = {}
        listing = "\n".join(names)
        for pattern in patterns:
            globs = [name for name, _ in self.expand(pattern.replace("*", _ANY), line)]
            matching = re.findall(f"^(?:{'|'.join(globs).replace(_ANY, '.*')})$", listing, re.M)
            if not matching:
                raise line.error(f"{pattern} matches no instruction")
            found |= dict.fromkeys(matching)
        return list(found)

    def expand(self, pattern: str, line: Line) -> Iterator[tuple[str, Choice]]:
        """Every name that a pattern spells, with the choice that spells it."""
        slots = _SLOT.findall(pattern)
        skeleton = _SLOT.sub("%s", pattern)
        if not re.fullmatch(r"(?:\w|%s)+", skeleton):
            raise line.error(f"{pattern} is not a pattern")
        labels = [label or vocabulary for label, vocabulary, _ in slots]
        for rows in itertools.product(*(self._rows(vocabulary, keys, line) for _, vocabulary, keys in slots)):
            yield skeleton % tuple(row[""] for row in rows), dict(zip(labels, rows, strict=True))

    def fill(self, template: str, choice: Choice, line: Line) -> str:
        """The template with its references replaced. What they are replaced with may hold references in turn."""

        def meaning(reference: re.Match[str]) -> str:
            label, column = reference.groups("")
            if column in choice.get(label, ()):
                return choice[label][column]
            if label in self.phrases and not column:
                return self.phrases[label]
            raise line.error(f"{reference[0]} names no slot, column or phrase")

        for _ in range(_NESTING):
            template = _REFERENCE.sub(meaning, template)
            if "{" not in template:
                return template
        raise line.error(f"a reference is malformed or refers to itself: {template}")

    def _rows(self, vocabulary: str, keys: str, line: Line) -> list[dict[str, str]]:
        if keys and vocabulary not in self.words:
            return [{"": key} for key in keys.split("|")]
        try:
            rows = self.words[vocabulary]
            return [rows[key] for key in (keys.split("|") if keys else rows)]
        except KeyError as unknown:
            raise line.error(f"{unknown} is not a vocabulary or one of its keys") from None


class FamilyMember(NamedTuple):
    """What an entry says of one of the names that it spells."""

    template: str
    choice: Choice
    vocabularies: Vocabularies
    line: Line

    def text(self) -> str:
        return self.vocabularies.fill(self.template, self.choice, self.line)


def files_in(folder: Path) -> Iterator[tuple[Path, Vocabularies]]:
    """shared.txt, and then each other file with a copy of what was learnt from that one."""
    yield folder / "shared.txt", (shared := Vocabularies())
    for path in sorted(set(folder.glob("*.txt")) - {folder / "shared.txt"}):
        yield path, Vocabularies(dict(shared.words), dict(shared.phrases))


def _vocabulary(columns: list[str], lines: list[Line]) -> Choice:
    rows: Choice = {}
    for line in lines:
        keys, *cells = line.words
        if len(cells) != len(columns):
            raise line.error(f"expected a key and {len(columns)} more: {' '.join(columns)}")
        for key in keys.split("|"):
            if key in rows:
                raise line.error(f"{key} is listed twice")
            rows[key] = {"": key, **dict(zip(columns, cells, strict=True))}
    return rows
