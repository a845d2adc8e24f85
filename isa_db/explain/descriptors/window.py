"""The words of a descriptor that were given, and the fields in them."""

from typing import NamedTuple

from isa_db.program.kernel_descriptor import VGPR_BLOCKS
from isa_db.results import Field, Role
from isa_db.store.bits import Bits
from isa_db.store.queries.descriptors import DescriptorField, DescriptorLayout

_DWORD = 0xFFFFFFFF
_WAVE32 = "ENABLE_WAVEFRONT_SIZE32"
#: Of the notations `fixed` and `signed_fixed`.
_FRACTION = 256


class Window(NamedTuple):
    """`code` stands at dword `word` of a descriptor. The rest is unknown, not zero."""

    layout: DescriptorLayout
    word: int
    code: bytes

    @property
    def number(self) -> int:
        """The whole descriptor as one little-endian number."""
        return int.from_bytes(self.code, "little") << 32 * self.word

    @property
    def mask(self) -> int:
        return (1 << 8 * len(self.code)) - 1 << 32 * self.word

    def values(self) -> dict[str, int]:
        """Of the fields that lie wholly inside."""
        number, outside = self.number, ~self.mask
        return {name: it.bits.get(number) for name, it in self.layout.fields.items() if not it.bits.mask & outside}

    def unnamed(self) -> int:
        """The bits inside that are in no field."""
        return self.mask & ~sum(it.bits.mask for it in self.layout.fields.values())

    def with_bits(self, bits: Bits, value: int) -> "Window":
        number = self.number & ~bits.mask | bits.put(value)
        return self._replace(code=(number >> 32 * self.word).to_bytes(len(self.code), "little"))

    def fields(self, is_partial: bool) -> list[Field]:
        """Every bit once, lowest first, counted from the first bit given."""
        number, mask, values = self.number, self.mask, self.values()
        found = []

        def add(name: str, run: int, meaning: str, role: Role, stray: bool = False) -> None:
            lsb, msb, start = (run & -run).bit_length() - 1, run.bit_length() - 1, 32 * self.word
            found.append(Field(name, msb - start, lsb - start, (number & run) >> lsb, meaning, role, stray=stray))

        for name, field in self.layout.fields.items():
            for run in filter(None, (it & mask for it in field.bits.masks)):
                meaning = value_words(field, values[name]) if name in values else _part(field, run, number)
                count = field.block and register_count(self, name)
                add(name, run, f"{count} registers" if count else meaning, _role(field))
        unnamed = self.unnamed()
        for start in range(32 * self.word, mask.bit_length(), 32):
            for run in Bits.of_mask(unnamed & _DWORD << start).masks:
                stray = bool(number & run) and not is_partial
                add("RESERVED", run, "undescribed" if is_partial else "reserved", "reserved", stray)
        return sorted(found, key=lambda it: it.lsb)


def words_text(code: bytes) -> str:
    """Words in the form that is read back without doubt."""
    return " ".join(f"0x{word}" for word in reversed(code[::-1].hex(" ", 4).split()))


def value_words(field: DescriptorField, value: int) -> str:
    """What a value of the field stands for."""
    width = field.bits.width
    match field.notation:
        case "address":
            return hex(value)
        case "address256":
            return hex(value * 256)
        case "count":
            return str(value + 1)
        case "fixed":
            return str(value / _FRACTION)
        case "signed_fixed":
            return str(_signed(value, width) / _FRACTION)
        case "flags":
            return " ".join(named.name for bit, named in field.values.items() if value >> bit & 1) or "none"
        case "float_modes":
            single, other = (field.values[it].name for it in reversed(divmod(value, 4)))
            return single if single == other else f"f32 {single}, f16/f64 {other}"
    if field.values:
        return field.values[value].name if value in field.values else "reserved value"
    if field.block:
        return f"{value + 1} block{'s' * bool(value)}"
    if width == 1 and not field.notation:
        return "on" if value else "off"
    return str(_signed(value, width) if width == 64 else value)


def register_count(window: Window, name: str) -> int | None:
    """Of a kernel's field that counts blocks. None if it was not given, or depends on a wave size that was not."""
    values, fields = window.values(), window.layout.fields
    if name not in values or not fields[name].block:
        return None
    count = (values[name] + 1) * fields[name].block
    if name != VGPR_BLOCKS or _WAVE32 not in fields:
        return count
    return count << values[_WAVE32] if _WAVE32 in values else None


def _signed(value: int, width: int) -> int:
    return value - (value >> width - 1 << width)


def _part(field: DescriptorField, run: int, number: int) -> str:
    held = field.bits.get(run)
    return f"its bits {held.bit_length() - 1}:{(held & -held).bit_length() - 1} are {Bits([run]).get(number):#x}"


def _role(field: DescriptorField) -> Role:
    if field.notation.startswith("address"):
        return "address"
    if field.values:
        return "opcode" if field.name.endswith(("FORMAT", "TYPE")) else "source"
    return "modifier" if field.bits.width == 1 else "immediate"
