"""Completion of mnemonics."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from isa_db.codec.forms import Form
from isa_db.codec.settings import settings_for
from isa_db.codec.subtarget import load_subtarget
from isa_db.store.queries.instructions import mnemonic_names


class Suggestion(NamedTuple):
    mnemonic: str
    operands: str
    #: The targets asked about that have it, if some do not.
    only: list[str]


def usual_synopsis(forms: Sequence[Form]) -> str:
    """Of one mnemonic's forms. A load's first one may be the rare load into LDS, which has no destination."""
    is_load = "_load_" in forms[0].mnemonic
    return (max(forms, key=lambda it: len(it.syntax.operands)) if is_load else forms[0]).synopsis()


def suggestions(typed: str, targets: Sequence[str]) -> Iterator[Suggestion]:
    """Mnemonics that start with what was typed, then those that hold it; the shorter first."""
    typed = typed.lower()
    known = {it.target: mnemonic_names(it.target) for it in settings_for(targets, None, None)}
    matching = (name for name in mnemonic_names(None) if typed in name)
    for name in sorted(matching, key=lambda name: (not name.startswith(typed), len(name), name)):
        having = [target for target, names in known.items() if name in names]
        if having and (forms := load_subtarget(having[0], None, None).named[name]):
            yield Suggestion(name, usual_synopsis(forms), having if len(having) < len(known) else [])
