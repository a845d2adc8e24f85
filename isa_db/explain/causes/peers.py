"""Processors that cannot differ about one line, so that one of them is asked, and explained, for all."""

import functools
import json

from isa_db.codec.assembler import Assembled, assemble
from isa_db.codec.machine import Machine, load_machine, split_suffix
from isa_db.codec.refusal import Refusal
from isa_db.explain.causes.names import similar_mnemonics
from isa_db.explain.causes.statement import Symbols, read_statement
from isa_db.explain.kin import kin, outlook
from isa_db.explain.relations import relatives
from isa_db.store.database import query


def answer(machine: Machine, line: str, symbols: Symbols) -> Assembled | Refusal:
    try:
        return assemble(machine, line, dict(symbols))
    except Refusal as refusal:
        return refusal.detached()


#: Room for one line on every machine, and no more: a refusal holds all its attempts.
remembered_answer = functools.lru_cache(maxsize=64)(answer)


def shared_answer(machine: Machine, line: str, symbols: Symbols) -> Assembled | Refusal:
    """The answer of the machine's first peer, whose name a message may hold."""
    first, profile = peers(read_statement(line, symbols).name)[machine.target], machine.profile
    return remembered_answer(load_machine(first, profile.wave, profile.true16), line, symbols)


@functools.lru_cache(maxsize=512)
def peers(name: str) -> dict[str, str]:
    """For each processor, the first that reads operands alike and has the same rows for it and its neighbours."""
    if not name:  # of a line that only a target's own constants may make readable
        return {target: first for first, group in kin().items() for target in group}
    rows = dict(
        query(
            "WITH names AS (SELECT value FROM json_each(?))"
            " SELECT target, group_concat(id) FROM (SELECT * FROM target_set WHERE id IN"
            " (SELECT targets FROM form WHERE mnemonic IN names UNION SELECT targets FROM alias WHERE name IN names)"
            " ORDER BY id) GROUP BY target",
            json.dumps(list(_neighbours(name))),
        )
    )
    firsts: dict[object, str] = {}
    return {
        target: firsts.setdefault((outlook(first), rows.get(first)), first)
        for first, group in kin().items()
        for target in group
    }


def _neighbours(name: str) -> set[str]:
    """The mnemonics of a statement, those that they may be slips for, and all other names and replacements of these."""
    waiting = [similar for part in name.split("::") for similar in (part, *similar_mnemonics(part))]
    found: set[str] = set()
    while waiting:
        if (mnemonic := waiting.pop()) not in found:
            found.add(mnemonic)
            waiting += [split_suffix(it)[0] for (it,) in query("SELECT mnemonic FROM alias WHERE name = ?", mnemonic)]
            waiting += [it.mnemonic for it in relatives(mnemonic)]
    return found
