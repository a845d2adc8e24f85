"""A processor with a wave size and a true16 setting. Its tables are read from the database as they are needed."""

import functools
from functools import cached_property

from isa_db.codec.cache import Cache
from isa_db.codec.forms import Binder, Form
from isa_db.codec.operands.base import NameTable
from isa_db.codec.registers import Registers
from isa_db.store.layouts import Layout
from isa_db.store.queries.instructions import StoredForm, aliased, stored_forms
from isa_db.store.queries.layouts import layouts_of, modifier_kinds
from isa_db.store.queries.operand_names import symbols
from isa_db.store.queries.targets import traits

#: Without a suffix, the assembler tries the encodings in this order.
_ORDER = ("", "_e32", "_e64", "_sdwa", "_dpp", "_e64_dpp")
_SUFFIXES = ("_e64_dpp", "_e32", "_e64", "_sdwa", "_dpp")


def split_suffix(name: str) -> tuple[str, str]:
    """`v_add_f32_e64` is `v_add_f32` and `_e64`."""
    suffix = next((suffix for suffix in _SUFFIXES if name.endswith(suffix)), "")
    return name.removesuffix(suffix), suffix


@functools.cache
def flag_names() -> frozenset[str]:
    """The modifiers of any target that are a bare word."""
    names = {name for name, kind in modifier_kinds() if kind == "flag"}
    return frozenset({*names, *(f"no{name}" for name in names), "row_mirror", "row_half_mirror"})


class Subtarget:
    def __init__(self, target: str, wave: int | None = None, true16: bool | None = None) -> None:
        self.target = target
        self.generation, self.features, self.limits = traits(target)
        #: The wave sizes that the target has, the default first.
        self.waves = [size for size in (32, 64) if f"wave{size}" in self.features]
        self.wave = wave if wave in self.waves else self.waves[0]
        self.true16 = "true16" in self.features and ("true16_by_default" in self.features if true16 is None else true16)
        self.modes = {f"wave{self.wave}", *(["true16"] if self.true16 else [])}
        self._tables: dict[str, NameTable] = {}
        #: Holds the forms, and all that is worked out from them.
        self.cache = Cache(self)
        self._binder = Binder(self)
        #: Forms by mnemonic or alias, without a suffix, in the order in which the assembler tries them.
        self.named = self.cache.memo(Subtarget._named)
        #: Forms by format and opcode, in the order in which the disassembler tries them.
        self.numbered = self.cache.memo(Subtarget._numbered)
        #: Of the mnemonics looked up so far, those that have a form for only one wave size or true16 setting.
        self.varies_by_setting: set[str] = set()

    def changes_from(self, other: "Subtarget") -> str:
        """Its settings where they are not those of `other`, as in "wave64 and true16 on"."""
        wave = [f"wave{self.wave}"] if self.wave != other.wave else []
        true16 = [f"true16 {'on' if self.true16 else 'off'}"] if self.true16 != other.true16 else []
        return " and ".join(wave + true16)

    def table(self, topic: str) -> NameTable:
        if topic not in self._tables:
            self._tables[topic] = NameTable(symbols(topic, self.target))
        return self._tables[topic]

    @cached_property
    def registers(self) -> Registers:
        return Registers(self.target)

    @cached_property
    def constants(self) -> dict[str, int]:
        """The symbols that the assembler predefines."""
        return dict(self.table("version").pairs + self.table("version_fields").pairs)

    @cached_property
    def layouts(self) -> list[Layout]:
        return layouts_of(self.generation)

    def _usable(self, rows: list[StoredForm]) -> list[Form]:
        self.varies_by_setting.update(row.mnemonic for row in rows if row.modes)
        usable = [row for row in rows if self.modes.issuperset(row.modes.split())]
        usable.sort(key=lambda row: "true16" not in row.modes)
        return [form for row in usable for form in self._binder.forms(row)]

    def _named(self, name: str) -> list[Form]:
        """A dual instruction is `first::second`."""
        first, _, second = name.partition("::")
        forms = []
        for mnemonic, suffix in map(split_suffix, (first, *aliased(first, self.target))):
            for partner in (second, *aliased(second, self.target)) if second else ("",):
                found = self._usable(stored_forms(self.target, mnemonic=mnemonic, partner=partner))
                forms += [form for form in found if suffix in ("", form.layout.suffix)]
        return sorted(forms, key=lambda form: (form.tried_last, _ORDER.index(form.layout.suffix)))

    def _numbered(self, key: tuple[str, int]) -> list[Form]:
        rows = stored_forms(self.target, format=key[0], opcode=key[1])
        return [form for form in self._usable(rows) if not form.spelling_only]

    def all_forms(self) -> list[Form]:
        return self._usable(stored_forms(self.target))


@functools.cache
def load_subtarget(target: str, wave: int | None, true16: bool | None, /) -> Subtarget:
    """`target` is a processor's own name. A setting that is None, or that the target lacks, takes its default."""
    subtarget = Subtarget(target, wave, true16)
    settled = (target, subtarget.wave, subtarget.true16)
    return subtarget if settled == (target, wave, true16) else load_subtarget(*settled)
