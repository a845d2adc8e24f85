"""The named registers and the symbols that operands use."""

import functools

from isa_db.store.database import query
from isa_db.store.queries.targets import ON_TARGET


def named_registers(target: str) -> list[tuple[str, int, int, str, bool, bool]]:
    """Every register's name, code, width and family, whether the target has it, and whether it prints that name."""
    sql = f"SELECT name, code, width, family, targets {ON_TARGET}, decoded {ON_TARGET} FROM register ORDER BY id"
    return query(sql, target, target)


@functools.cache
def register_names() -> frozenset[str]:
    """Those of any target."""
    return frozenset(name for (name,) in query("SELECT name FROM register"))


def symbols(topic: str, target: str) -> list[tuple[str, int]]:
    """The names and values in one table of symbols.txt."""
    return query(f"SELECT name, value FROM symbol WHERE topic = ? AND targets {ON_TARGET} ORDER BY id", topic, target)


def symbol_names(topic: str) -> list[str]:
    """Those of any target."""
    return [name for (name,) in query("SELECT name FROM symbol WHERE topic = ?", topic)]


def operand_name_sets(target: str) -> frozenset[int]:
    """Equal for two targets that have the same registers and symbols."""
    sql = (
        f"SELECT targets FROM (SELECT targets FROM register UNION SELECT targets FROM symbol) WHERE targets {ON_TARGET}"
    )
    return frozenset(number for (number,) in query(sql, target))
