"""Reads rules.txt: which of the codec's constraints hold for which instructions."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from isa_db.store.conditions import Conditions
from isa_db.store.glossary import declared
from isa_db.store.lines import Line, read_lines
from isa_db.store.opcodes import Row
from isa_db.store.vocabulary import RULE_OPTIONS

#: A `|` that is not within brackets.
_ALTERNATION = re.compile(r"\|(?![^(]*\))")
_GROUP = re.compile(r"\(([^()]*)\)")


class _RuleLine(NamedTuple):
    name: str
    #: With its option.
    text: str
    targets: frozenset[str]
    formats: re.Pattern[str]
    mnemonics: re.Pattern[str]
    line: Line


def rules_of(rows: list[Row], spec: Path, conditions: Conditions) -> list[list[str]]:
    """The rules, with their options, that hold for each row."""
    modifiers = declared(spec, "modifier")
    rules = [_read(line, conditions, modifiers) for line in read_lines(spec / "rules.txt")]
    keys = [(row.format, f"{row.mnemonic}::{row.partner}" if row.partner else row.mnemonic) for row in rows]
    matching: dict[tuple[str, str], list[_RuleLine]] = {key: [] for key in keys}
    for rule in rules:
        formats = set(filter(rule.formats.fullmatch, {format for format, _ in matching}))
        matched = [key for key in matching if key[0] in formats and rule.mnemonics.fullmatch(key[1])]
        _check_used(rule, matched)
        for key in matched:
            matching[key].append(rule)
    return [_holding(matching[key], row) for key, row in zip(keys, rows, strict=True)]


def _read(line: Line, conditions: Conditions, modifiers: set[str]) -> _RuleLine:
    if len(line.words) != 4:
        raise line.error("expected a rule, targets, formats and mnemonics")
    text, condition, formats, mnemonics = line.words
    name, _, option = text.partition(":")
    if not re.fullmatch(RULE_OPTIONS[line.expect(name, RULE_OPTIONS, "rule")], option):
        raise line.error(f"the option of {name} cannot be {option or 'left out'}")
    for modifier in option.split("/") if name == "excludes" else ():
        line.expect(modifier, modifiers, "modifier")
    try:
        targets = conditions.targets(condition, line)
        return _RuleLine(name, text, targets, re.compile(formats), re.compile(mnemonics), line)
    except re.error as error:
        raise line.error(f"not a regular expression: {error}") from None


def _check_used(rule: _RuleLine, matched: list[tuple[str, str]]) -> None:
    if not matched:
        raise rule.line.error("the rule matches no instruction")
    for pattern, names in zip((rule.formats, rule.mnemonics), zip(*matched, strict=True), strict=True):
        for alternative in _alternatives(pattern.pattern):
            if not any(map(re.compile(alternative).fullmatch, names)):
                raise rule.line.error(f"{alternative} matches no instruction")


def _alternatives(pattern: str) -> Iterator[str]:
    """The pattern with one choice made, for every `|` in it."""
    for branch in _ALTERNATION.split(pattern):
        yield branch
        for group in _GROUP.finditer(branch):
            yield from (f"{branch[: group.start()]}({it}){branch[group.end() :]}" for it in group[1].split("|"))


def _holding(rules: list[_RuleLine], row: Row) -> list[str]:
    """The first line for a rule wins."""
    found: dict[str, str] = {}
    for rule in rules:
        if row.targets <= rule.targets:
            found.setdefault(rule.name, rule.text)
    return list(found.values())
