"""Processors that cannot differ about one line, so that one of them is asked, and explained, for all."""

import functools

from isa_db.codec.assembler import assemble
from isa_db.codec.equivalence import equivalence_classes, operand_rules
from isa_db.codec.instruction import Instruction
from isa_db.codec.refusal import Refusal
from isa_db.codec.subtarget import Subtarget, load_subtarget, split_suffix
from isa_db.explain.causes.names import similar_mnemonics
from isa_db.explain.causes.parsed_line import UsedSymbols, parse_line
from isa_db.explain.relations import relatives
from isa_db.store.queries.instructions import aliased, target_sets_of


def answer(subtarget: Subtarget, line: str, symbols: UsedSymbols) -> Instruction | Refusal:
    try:
        return assemble(subtarget, line, dict(symbols))
    except Refusal as refusal:
        return refusal.detached()


def remembered_answer(subtarget: Subtarget, line: str, symbols: UsedSymbols) -> Instruction | Refusal:
    """Only the last few are kept, since a refusal holds all its attempts."""
    return subtarget.cache.recent(answer)(line, symbols)


def shared_answer(subtarget: Subtarget, line: str, symbols: UsedSymbols) -> Instruction | Refusal:
    """The answer of the first equivalent processor, whose name a message may hold."""
    first = first_equivalents(parse_line(line, symbols).name)[subtarget.target]
    return remembered_answer(load_subtarget(first, subtarget.wave, subtarget.true16), line, symbols)


@functools.lru_cache(maxsize=512)
def first_equivalents(name: str) -> dict[str, str]:
    """For each processor, the first that reads operands alike and has the same rows for it and its neighbours."""
    if not name:  # of a line that only a target's own constants may make readable
        return {target: first for first, group in equivalence_classes().items() for target in group}
    rows = target_sets_of(_neighbours(name))
    firsts: dict[object, str] = {}
    return {
        target: firsts.setdefault((operand_rules(first), rows.get(first)), first)
        for first, group in equivalence_classes().items()
        for target in group
    }


def _neighbours(name: str) -> set[str]:
    """The mnemonics of a statement, those that they may be slips for, and all other names and replacements of these."""
    waiting = [similar for part in name.split("::") for similar in (part, *similar_mnemonics(part))]
    found: set[str] = set()
    while waiting:
        if (mnemonic := waiting.pop()) not in found:
            found.add(mnemonic)
            waiting += [split_suffix(it)[0] for it in aliased(mnemonic)]
            waiting += [it.mnemonic for it in relatives(mnemonic)]
    return found
