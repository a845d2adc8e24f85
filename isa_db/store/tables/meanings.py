"""What instructions do where targets disagree (meanings.txt)."""

import fnmatch
import re
from collections.abc import Iterator
from pathlib import Path
from typing import cast, get_args

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.conditions import Conditions
from isa_db.store.lines import Line
from isa_db.store.opcodes import read_forms
from isa_db.store.patterns import Vocabularies
from isa_db.store.queries.meanings import TEST, Aspect, Topic
from isa_db.store.schema import Table


class MeaningTopic(Table, name="meaning_topic", record=Topic):
    id: Mapped[int] = mapped_column(primary_key=True)


class Behaviour(Table, name="behaviour"):
    """What some instructions do on some targets, in one respect."""

    __table_args__ = (Index("behaviour_by_name", "is_pattern", "mnemonics"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    topic: Mapped[int] = mapped_column(ForeignKey("meaning_topic.id"))
    #: One mnemonic, or a GLOB pattern.
    mnemonics: Mapped[str]
    is_pattern: Mapped[bool]
    #: Processors, separated by spaces. Not a target set: these must not tell processors apart for the codec.
    processors: Mapped[str]
    text: Mapped[str]


def rows(spec: Path) -> Iterator[MeaningTopic | Behaviour]:
    conditions, _, forms = read_forms(spec)
    vocabularies, known = Vocabularies(), {name for row in forms for name in (row.mnemonic, row.partner)}
    entries: list[list[Line]] = []
    for line in vocabularies.read(spec / "meanings.txt"):
        if line.words[0] in ("difference", "caveat") or not entries:
            entries.append([])
        entries[-1].append(line)
        for pattern in line.words[1:] if line.words[0] == "for" else ():
            _check_pattern(pattern, known, vocabularies, line)
    for head, *lines in entries:
        yield from _entry(head, lines, conditions, vocabularies)


def _entry(
    head: Line, lines: list[Line], conditions: Conditions, vocabularies: Vocabularies
) -> Iterator[MeaningTopic | Behaviour]:
    kind, effect = head.words[0], " ".join(head.words[1:])
    if kind not in ("difference", "caveat") or effect not in get_args(Aspect):
        raise head.error(f"expected `difference` or `caveat`, and one of {', '.join(get_args(Aspect))}")
    topic = Topic(head.number, cast(Aspect, effect), kind == "caveat", "", "", "", "")
    behaviours: list[Behaviour] = []
    globs: list[str] = []
    for line in lines:
        match line.words:
            case ["when", words, *tests] if tests and all(map(_is_test, tests)):
                topic = topic._replace(condition=words, tests="\n".join(tests))
            case ["for", *patterns]:
                globs = [glob for pattern in patterns for glob in _globs(pattern, vocabularies, line)]
            case ["on", where, text] if globs:
                processors, text = " ".join(sorted(conditions.targets(where, line))), vocabularies.fill(text, {}, line)
                behaviours += (
                    Behaviour(
                        topic=topic.id, mnemonics=it, is_pattern=not it.isidentifier(), processors=processors, text=text
                    )
                    for it in globs
                )
            case ["advice", text]:
                topic = topic._replace(advice=vocabularies.fill(text, {}, line))
            case ["source", text]:
                topic = topic._replace(source=vocabularies.fill(text, {}, line))
            case _:
                raise line.error('expected `when "WORDS" TEST...`, `for`, `on TARGETS "TEXT"`, `advice` or `source`')
    if not topic.source or len({it.text for it in behaviours}) < 2:
        raise head.error("an entry needs its source, and two `on` lines that differ")
    yield MeaningTopic(topic)
    yield from behaviours


def _globs(pattern: str, vocabularies: Vocabularies, line: Line) -> list[str]:
    return [pattern] if "*" in pattern else [name for name, _ in vocabularies.expand(pattern, line)]


def _check_pattern(pattern: str, known: set[str], vocabularies: Vocabularies, line: Line) -> None:
    """A slip here would silently drop a warning. A pattern may spell names that no GPU has, but no unknown word."""
    if "*" in pattern:
        if not fnmatch.filter(known, pattern):
            raise line.error(f"{pattern} matches no instruction")
        return
    names = [name for name, _ in vocabularies.expand(pattern, line)]
    words, used = ({word for name in it for word in name.split("_")} for it in (names, known.intersection(names)))
    if unused := words - used:
        raise line.error(f"{pattern} matches no instruction with {min(unused)}")


def _is_test(word: str) -> bool:
    try:
        return bool((test := TEST.fullmatch(word)) and re.compile(test["regex"] or ""))
    except re.error:
        return False
