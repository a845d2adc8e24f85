"""Notes on an instruction's modifiers, address and selectors. tables/usage.py documents the columns."""

import functools
import json

from isa_db.store.database import query


@functools.lru_cache(maxsize=256)
def usage_notes(mnemonic: str, target: str) -> dict[tuple[str, str], list[str]]:
    """The texts that hold on a processor, by kind and name."""
    sql = """SELECT kind, name, texts FROM usage_note_subject JOIN usage_note ON id = note
             WHERE mnemonic = ? AND instr(processors, json_quote(?)) ORDER BY id"""
    return {(kind, name): json.loads(texts) for kind, name, texts in query(sql, mnemonic, target)}
