"""One target under one setting of wave size and true16: its features, limits and names."""

import json
from functools import cached_property

from isa_db.codec.registers import Registers
from isa_db.store.database import query

#: SQL for "this row holds on the target that is the next parameter".
ON_TARGET = "IN (SELECT id FROM target_set WHERE target = ?)"


class Table:
    """A table of symbols.txt. Look-up by name ignores letter case."""

    def __init__(self, pairs: list[tuple[str, int]]) -> None:
        self.pairs = pairs
        self.values = {name.lower(): value for name, value in pairs}
        self.names = {value: name for name, value in reversed(pairs)}

    @property
    def printed(self) -> list[str]:
        return [self.names[value] for value in sorted(self.names)]


class Profile:
    def __init__(self, target: str, wave: int | None = None, true16: bool | None = None) -> None:
        [(generation, features, limits)] = query(
            "SELECT generation, features, limits FROM target WHERE name = ?", target
        )
        self.target = target
        self.generation: str = generation
        self.features = frozenset(json.loads(features))
        self.limits: dict[str, int] = json.loads(limits)
        #: The wave sizes that the target has, the default first.
        self.waves = [size for size in (32, 64) if f"wave{size}" in self.features]
        self.wave = wave if wave in self.waves else self.waves[0]
        self.true16 = "halves" in self.features and ("true16_by_default" in self.features if true16 is None else true16)
        self.modes = {f"wave{self.wave}", *(["true16"] if self.true16 else [])}
        self._tables: dict[str, Table] = {}

    def table(self, topic: str) -> Table:
        if topic not in self._tables:
            sql = f"SELECT name, value FROM symbol WHERE topic = ? AND targets {ON_TARGET} ORDER BY id"
            self._tables[topic] = Table(query(sql, topic, self.target))
        return self._tables[topic]

    @cached_property
    def registers(self) -> Registers:
        sql = f"SELECT name, code, width, family, targets {ON_TARGET}, decoded {ON_TARGET} FROM register ORDER BY id"
        return Registers(self.target, self.limits, self.features, query(sql, self.target, self.target))

    @cached_property
    def constants(self) -> dict[str, int]:
        """The symbols that the assembler predefines."""
        return dict(self.table("version").pairs + self.table("version_fields").pairs)
