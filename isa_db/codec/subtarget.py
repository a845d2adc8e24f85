"""A processor with a wave size and a true16 setting. Its tables are read from the database as they are needed."""

import functools
from functools import cached_property
from typing import ClassVar
from weakref import WeakSet

from isa_db.codec.forms import Binder, Form, Sizer
from isa_db.codec.memo import Memo, own_memo
from isa_db.codec.registers import Registers
from isa_db.store.layouts import Layout
from isa_db.store.queries.instructions import StoredForm, aliased, all_forms, forms_named, forms_numbered, shapes_of
from isa_db.store.queries.layouts import layout_of, layouts_of, modifier_kinds
from isa_db.store.queries.operand_names import named_registers, symbols
from isa_db.store.queries.targets import traits

#: Without a suffix, the assembler tries the encodings in this order.
_ORDER = ("", "_e32", "_e64", "_sdwa", "_dpp", "_e64_dpp")
_SUFFIXES = ("_e64_dpp", "_e32", "_e64", "_sdwa", "_dpp")

#: A form, the mask and value of its fixed bits, its size as far as the key decides it, the `sizers` that the key
#: leaves open, and its `printers`.
Candidate = tuple[Form, int, int, int, list[Sizer], list[tuple[int, Memo[int, str]]]]


def split_suffix(name: str) -> tuple[str, str]:
    """`v_add_f32_e64` is `v_add_f32` and `_e64`."""
    suffix = next((suffix for suffix in _SUFFIXES if name.endswith(suffix)), "")
    return name.removesuffix(suffix), suffix


@functools.cache
def _key_masks(generation: str) -> list[int]:
    """For each value of an instruction's top nine bits, all the bits that can decide its format and opcode."""
    top, masks = 511 << 23, [511 << 23] * 512
    for layout in layouts_of(generation):
        mask, value = layout.select_mask & top, layout.select_values[0] & top
        for index in range(value >> 23, (value | top & ~mask) + (1 << 23) >> 23):
            masks[index] |= layout.select_mask | layout.opcode.mask
    return masks


@functools.cache
def flag_names() -> frozenset[str]:
    """The modifiers of any target that are a bare word."""
    names = {name for name, kind in modifier_kinds() if kind == "flag"}
    return frozenset({*names, *(f"no{name}" for name in names), "row_mirror", "row_half_mirror"})


class Table:
    """A table of symbols.txt. Look-up by name ignores letter case."""

    def __init__(self, pairs: list[tuple[str, int]]) -> None:
        self.pairs = pairs
        self.values = {name.lower(): value for name, value in pairs}
        self.names = {value: name for name, value in reversed(pairs)}

    @property
    def printed(self) -> list[str]:
        return [self.names[value] for value in sorted(self.names)]


class Subtarget:
    alive: ClassVar[WeakSet["Subtarget"]] = WeakSet()

    def __init__(self, target: str, wave: int | None = None, true16: bool | None = None) -> None:
        self.alive.add(self)
        self.target = target
        self.generation, self.features, self.limits = traits(target)
        #: The wave sizes that the target has, the default first.
        self.waves = [size for size in (32, 64) if f"wave{size}" in self.features]
        self.wave = wave if wave in self.waves else self.waves[0]
        self.true16 = "true16" in self.features and ("true16_by_default" in self.features if true16 is None else true16)
        self.modes = {f"wave{self.wave}", *(["true16"] if self.true16 else [])}
        self._tables: dict[str, Table] = {}
        self._binder = Binder(self)
        self._forms: dict[int, list[Form]] = {}
        #: By mnemonic or alias, without a suffix, in the order in which the assembler tries them.
        self.named: Memo[str, list[Form]] = own_memo(self, Subtarget._named)
        #: By format and opcode, in the order in which the disassembler tries them.
        self.numbered: Memo[tuple[str, int], list[Form]] = own_memo(self, Subtarget._numbered)
        #: By `word & key_masks[top nine bits of the first dword]`: the forms that may fit without a stray bit.
        self.likeliest: Memo[int, list[Candidate]] = own_memo(self, Subtarget._likeliest)

    def table(self, topic: str) -> Table:
        if topic not in self._tables:
            self._tables[topic] = Table(symbols(topic, self.target))
        return self._tables[topic]

    @cached_property
    def registers(self) -> Registers:
        return Registers(self.target, self.limits, self.features, named_registers(self.target))

    @cached_property
    def constants(self) -> dict[str, int]:
        """The symbols that the assembler predefines."""
        return dict(self.table("version").pairs + self.table("version_fields").pairs)

    @cached_property
    def key_masks(self) -> list[int]:
        return _key_masks(self.generation)

    def _likeliest(self, key: int) -> list["Candidate"]:
        holding = (self.numbered[it.name, it.opcode.get(key)] for it in self.layouts if it.holds(key))
        unknown = ~self.key_masks[key >> 23 & 511]
        return [
            (
                form,
                form.fixed_mask | form.syntax.marker_mask,
                form.fixed | form.syntax.marker,
                max([form.layout.size, *(sizes[key & it] for it, sizes in form.syntax.sizers if not it & unknown)]),
                [sizer for sizer in form.syntax.sizers if sizer[0] & unknown],
                form.syntax.printers,
            )
            for form in next(filter(None, holding), [])
        ]

    @cached_property
    def layouts(self) -> list[Layout]:
        return layouts_of(self.generation)

    def _usable(self, rows: list[StoredForm]) -> list[Form]:
        usable = [row for row in rows if self.modes.issuperset(row.modes.split())]
        usable.sort(key=lambda row: "true16" not in row.modes)
        return [form for row in usable for form in self._bind(row)]

    def _bind(self, row: StoredForm) -> list[Form]:
        if row.id not in self._forms:
            marks, rules = row.marks.split() + ["moded"] * bool(row.modes), row.rules.split()
            layout = layout_of(self.generation, row.format)
            self._forms[row.id] = [
                Form(row.mnemonic, row.partner, self._binder.syntax(layout, shape), row.opcode, marks, rules)
                for shape in shapes_of(row.signature)
            ]
        return self._forms[row.id]

    def _named(self, name: str) -> list[Form]:
        """A dual instruction is `first::second`."""
        first, _, second = name.partition("::")
        forms = []
        for mnemonic, suffix in map(split_suffix, (first, *aliased(first, self.target))):
            for partner in (second, *aliased(second, self.target)) if second else ("",):
                found = self._usable(forms_named(self.target, mnemonic, partner))
                forms += [form for form in found if suffix in ("", form.layout.suffix)]
        return sorted(forms, key=lambda form: (form.tried_last, _ORDER.index(form.layout.suffix)))

    def _numbered(self, key: tuple[str, int]) -> list[Form]:
        return [form for form in self._usable(forms_numbered(self.target, *key)) if not form.spelling_only]

    def all_forms(self) -> list[Form]:
        return self._usable(all_forms(self.target))


@functools.cache
def load_subtarget(target: str, wave: int | None, true16: bool | None, /) -> Subtarget:
    """`target` is a processor's own name. A setting that is None, or that the target lacks, takes its default."""
    subtarget = Subtarget(target, wave, true16)
    settled = (target, subtarget.wave, subtarget.true16)
    return subtarget if settled == (target, wave, true16) else load_subtarget(*settled)
