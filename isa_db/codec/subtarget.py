"""A processor with a wave size and a true16 setting. Its tables are read from the database as they are needed."""

import functools
import json
from functools import cached_property
from typing import Any, ClassVar
from weakref import WeakSet

from isa_db.codec.forms import Binder, Form, Sizer
from isa_db.codec.memo import Memo, own_memo
from isa_db.codec.registers import Registers
from isa_db.store.database import query
from isa_db.store.layouts import Layout

#: SQL for "this row holds on the target that is the next parameter".
ON_TARGET = "IN (SELECT id FROM target_set WHERE target = ?)"
_FORMS = f"""
    SELECT form.id, mnemonic, partner, format, opcode, shapes, modes, marks, rules
    FROM form JOIN signature ON signature.id = form.signature
    WHERE generation = ? AND targets {ON_TARGET} AND {{}} ORDER BY form.id
"""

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
def layout_of(generation: str, format: str) -> Layout:
    [(definition,)] = query("SELECT definition FROM layout WHERE generation = ? AND format = ?", generation, format)
    return Layout.from_json(definition)


@functools.cache
def layouts_of(generation: str) -> list[Layout]:
    """The most specific first, since the ENCODING of one format can begin with another's."""
    names = query("SELECT format FROM layout WHERE generation = ? ORDER BY format", generation)
    return sorted((layout_of(generation, name) for (name,) in names), key=lambda it: -it.select_mask.bit_count())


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
    sql = """SELECT json_extract(value, '$[0]') FROM layout, json_each(definition, '$.modifiers')
             WHERE json_extract(value, '$[1]') = 'flag'"""
    names = {name for (name,) in query(sql)}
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

    def _select(self, condition: str, *parameters: object) -> list[Form]:
        rows = query(_FORMS.format(condition), self.generation, self.target, *parameters)
        usable = [row for row in rows if self.modes.issuperset(row[6].split())]
        usable.sort(key=lambda row: "true16" not in row[6])
        return [form for row in usable for form in self._bind(*row)]

    def _bind(self, number: int, mnemonic: str, partner: str, format: str, opcode: int, *texts: Any) -> list[Form]:
        if number not in self._forms:
            shapes, modes, marks, rules = texts
            marks += " moded" * bool(modes)
            layout = layout_of(self.generation, format)
            self._forms[number] = [
                Form(mnemonic, partner, self._binder.syntax(layout, shape), opcode, marks.split(), rules.split())
                for shape in shapes.split("\n")
            ]
        return self._forms[number]

    def aliased(self, name: str) -> list[str]:
        """The mnemonics for which `name` is another spelling here."""
        return [
            row[0]
            for row in query(f"SELECT mnemonic FROM alias WHERE name = ? AND targets {ON_TARGET}", name, self.target)
        ]

    def _named(self, name: str) -> list[Form]:
        """A dual instruction is `first::second`."""
        first, _, second = name.partition("::")
        forms = []
        for mnemonic, suffix in map(split_suffix, (first, *self.aliased(first))):
            for partner in (second, *self.aliased(second)) if second else ("",):
                found = self._select("mnemonic = ? AND partner = ?", mnemonic, partner)
                forms += [form for form in found if suffix in ("", form.layout.suffix)]
        return sorted(forms, key=lambda form: (form.tried_last, _ORDER.index(form.layout.suffix)))

    def _numbered(self, key: tuple[str, int]) -> list[Form]:
        return [form for form in self._select("format = ? AND opcode = ?", *key) if not form.spelling_only]

    def all_forms(self) -> list[Form]:
        return self._select("1")


@functools.cache
def load_subtarget(target: str, wave: int | None, true16: bool | None, /) -> Subtarget:
    """`target` is a processor's own name. A setting that is None, or that the target lacks, takes its default."""
    subtarget = Subtarget(target, wave, true16)
    settled = (target, subtarget.wave, subtarget.true16)
    return subtarget if settled == (target, wave, true16) else load_subtarget(*settled)
