"""The words that the build lets through are the words that the codec gives a meaning."""

import inspect
import re
from pathlib import Path

import pytest

import isa_db
from isa_db.codec.numbers import TYPES
from isa_db.codec.operands import MODIFIER_KINDS, OPERAND_KINDS
from isa_db.codec.operands.values import SCALAR_FAMILIES, RegisterOrConstant
from isa_db.codec.rules import RULES
from isa_db.store import vocabulary
from isa_db.store.database import query
from isa_db.store.queries.catalogue import glossary

PACKAGE = Path(isa_db.__file__).parent
SOURCE = "".join(path.read_text() for path in PACKAGE.rglob("*.py") if path.parent.name != "store")


def named(pattern):
    found = set(re.findall(pattern, SOURCE))
    assert found
    return found


def test_both_sides_know_the_same_kinds():
    assert vocabulary.OPERAND_OPTIONS.keys() == OPERAND_KINDS.keys()
    assert vocabulary.MODIFIER_OPTIONS.keys() == MODIFIER_KINDS.keys()
    assert vocabulary.RULE_OPTIONS.keys() == RULES.keys() == glossary("rule").keys()
    assert set(vocabulary.NUMBER_TYPES) == TYPES.keys()
    assert vocabulary.SCALAR_FAMILIES == SCALAR_FAMILIES


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (RegisterOrConstant, vocabulary.VALUE_OPTIONS),
        *((OPERAND_KINDS[name], options) for name, options in vocabulary.OPERAND_OPTIONS.items()),
        *((MODIFIER_KINDS[name], options) for name, options in vocabulary.MODIFIER_OPTIONS.items()),
    ],
)
def test_a_kind_reads_every_option_that_it_may_be_given(kind, options):
    source = "".join(inspect.getsource(it) for it in kind.__mro__[:-1])
    read_from_a_list = {*SCALAR_FAMILIES, *vocabulary.COMPANION_FOR}
    quoted = set(re.findall(r"""["'](\w+)(?=["'])""", source))
    assert {it.lstrip("-") for it in options} - quoted - read_from_a_list == set()


def test_the_code_asks_only_for_what_the_spec_can_have():
    assert named(r'"(\w+)" (?:not )?in [\w.]*features\b') <= glossary("feature").keys()
    assert named(r'\blimits\["(\w+)"\]') <= glossary("limit").keys()
    assert named(r'companions(?:\[|\.get\()"(\w+)"') <= set(vocabulary.COMPANIONS)
    assert named(r'subtarget\.table\("(\w+)"') <= set(vocabulary.SYMBOL_TABLES)


def test_the_spec_has_what_is_declared():
    def used(sql):
        return {name for (name,) in query(sql)}

    assert used("SELECT topic FROM symbol") >= set(vocabulary.SYMBOL_TABLES)
    assert used("SELECT value FROM target, json_each(features)") == glossary("feature").keys()
    assert used("SELECT key FROM target, json_each(limits)") == glossary("limit").keys()
