"""Which bytes and halves of a lane's registers go where: SDWA, op_sel, packed operations and v_perm_b32."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from isa_db.codec.instruction import Instruction
from isa_db.codec.operand_values import OperandValue
from isa_db.codec.operation import operation_of

#: What goes into bits that are not computed. "sign" is copies of the one bit that is the selection's source.
Fill = Literal["zeros", "ones", "sign", "kept"]

_DWORD = 32
_SOURCE_SLOTS = {"SRC0": 0, "SRC1": 1, "VSRC1": 1, "SRC2": 2}
#: v_perm_b32's selectors: the eight bytes, then the signs of the four halves, then 0, and all ones from there on.
_FIRST_SIGN, _ZERO_BYTE = 8, 12


class OperandBits(NamedTuple):
    """Some bits of an operand."""

    operand: str
    #: The register or constant, without modifiers.
    text: str
    lsb: int
    width: int
    sign_extended: bool = False

    @property
    def msb(self) -> int:
        return self.lsb + self.width - 1

    def __str__(self) -> str:
        return f"{self.text} bit {self.lsb}" if self.width == 1 else f"{self.text} bits {self.msb}:{self.lsb}"


class ByteSelection(NamedTuple):
    """Bits of the result, and the bits that they are made from. A compare's result is one bit of a mask."""

    result: OperandBits
    sources: tuple[OperandBits, ...] = ()
    fill: Fill | None = None

    @property
    def origin(self) -> str:
        """The sources or the fill, in words."""
        sources = ", ".join(f"{it}{' sign-extended' * it.sign_extended}" for it in self.sources)
        return f"copies of {sources}" if self.fill == "sign" else self.fill or sources


class _Operands(NamedTuple):
    result: OperandValue
    #: By the number that op_sel and the SDWA fields know them by.
    sources: dict[int, OperandValue]
    #: The width of each one's type, by name.
    widths: dict[str, int]


def selections_of(instruction: Instruction, values: Mapping[str, int]) -> tuple[list[ByteSelection], list[str]]:
    """Lowest first, or none if nothing is selected; and notes. `values` is as for `lane_maps`."""
    form = instruction.form
    if form.partner or instruction.operation.unit not in ("valu", "transcendental"):
        return [], []
    if not (operands := _operands(instruction)):
        return [], []
    if "SDWA" in instruction.format:
        found = list(_sdwa(instruction, operands))
    elif form.mnemonic == "v_perm_b32":
        if (selector := values.get(operands.sources[2].name)) is None:
            return [], [f"Which bytes are chosen depends on {operands.sources[2].text}."]
        found = list(_permuted(operands, selector))
    elif form.mnemonic.startswith("v_pk_"):
        found = list(_packed(instruction, operands))
    elif "op_sel_hi" in form.syntax.by_keyword:
        found = list(_mixed(instruction, operands))
    else:
        found = list(_narrow(instruction, operands))
    return sorted((it for it in found if it.result.width > 0), key=lambda it: it.result.lsb), []


def _operands(instruction: Instruction) -> _Operands | None:
    definitions = operation_of(instruction.form, instruction.word).definitions
    values = {it.name: it for it in instruction.operands}
    sources = {_SOURCE_SLOTS[at.name]: values[it.name] for at, it in definitions.items() if at.name in _SOURCE_SLOTS}
    if not sources:
        return None
    exec_mask = OperandValue("exec", "exec", "write", "mask")
    result = next((it for it in values.values() if it.access != "read"), exec_mask)
    return _Operands(result, sources, {it.name: it.bits or _DWORD for it in definitions.values()})


def _bits_of(operand: OperandValue, lsb: int = 0, width: int = _DWORD, sign_extended: bool = False) -> OperandBits:
    if operand.type == "mask":
        return OperandBits(operand.name, f"{operand.text}[lane]", 0, 1)
    return OperandBits(operand.name, operand.register_name or operand.text, lsb, width, sign_extended)


def _field(instruction: Instruction, name: str) -> int:
    """0 where the form does not use the field."""
    bits = instruction.form.layout.named.get(name)
    return bits.get(instruction.word & instruction.form.syntax.owned) if bits else 0


def _computed(result: OperandValue, written: OperandBits, sources: list[OperandBits]) -> ByteSelection:
    # Conversions to 8-bit numbers read their destination too, but only to keep the rest of it.
    accumulates = result.access == "read-write" and written.width >= 16
    return ByteSelection(written, (*sources, written) if accumulates else tuple(sources))


def _kept_around(written: OperandBits) -> list[ByteSelection]:
    return [ByteSelection(it, fill="kept") for it in _around(written)]


def _around(written: OperandBits) -> tuple[OperandBits, OperandBits]:
    """The bits of the dword below and above. Either may have no width."""
    return written._replace(lsb=0, width=written.lsb), written._replace(lsb=written.msb + 1, width=31 - written.msb)


def _sdwa(instruction: Instruction, operands: _Operands) -> Iterator[ByteSelection]:
    form = instruction.form

    def span(modifier: str) -> tuple[int, int]:
        if modifier not in form.syntax.by_keyword:
            return 0, _DWORD
        unit, _, number = (
            form.subtarget.table("sdwa_select").names[_field(instruction, modifier.upper())].partition("_")
        )
        width = {"BYTE": 8, "WORD": 16}.get(unit, _DWORD)
        return width * int(number or 0), width

    sources = [
        _bits_of(it, *span(f"src{number}_sel"), it.text.startswith("sext")) for number, it in operands.sources.items()
    ]
    written = _bits_of(operands.result, *span("dst_sel"))
    unused = form.subtarget.table("sdwa_unused").names.get(_field(instruction, "DST_UNUSED"))
    yield _computed(operands.result, written, sources)
    if operands.result.type == "mask":
        return
    if unused == "UNUSED_PRESERVE":
        yield from _kept_around(written)
    else:
        below, above = _around(written)
        yield ByteSelection(below, fill="zeros")
        sign = written._replace(lsb=written.msb, width=1)
        yield ByteSelection(above, (sign,), "sign") if unused == "UNUSED_SEXT" else ByteSelection(above, fill="zeros")


def _permuted(operands: _Operands, selectors: int) -> Iterator[ByteSelection]:
    """src1 has bytes 0 to 3, and src0 bytes 4 to 7."""

    def bits(lsb: int, width: int) -> tuple[OperandBits]:
        return (_bits_of(operands.sources[lsb < _DWORD], lsb % _DWORD, width),)

    for position, selector in enumerate(selectors.to_bytes(4, "little")):
        written = _bits_of(operands.result, 8 * position, 8)
        if selector < _FIRST_SIGN:
            yield ByteSelection(written, bits(8 * selector, 8))
        elif selector < _ZERO_BYTE:
            yield ByteSelection(written, bits(16 * (selector - _FIRST_SIGN) + 15, 1), "sign")
        else:
            yield ByteSelection(written, fill="zeros" if selector == _ZERO_BYTE else "ones")


def _op_sels(instruction: Instruction) -> tuple[int, int]:
    """For the low and the high result, a bit for each source that is set if its high element is read."""
    if "op_sel_hi" not in instruction.form.syntax.by_keyword:
        return 0, 0b111
    return _field(instruction, "OP_SEL"), _field(instruction, "OP_SEL_HI") | _field(instruction, "OP_SEL_HI2") << 2


def _packed(instruction: Instruction, operands: _Operands) -> Iterator[ByteSelection]:
    width, (low, high) = operands.widths[operands.result.name] // 2, _op_sels(instruction)
    # On CDNA 5, a scalar source of packed 32-bit arithmetic is one dword, which both results read.
    repeats_scalars = width == _DWORD and instruction.form.subtarget.generation == "gfx125"

    def element(number: int, op_sel: int) -> OperandBits:
        source = operands.sources[number]
        is_high = op_sel >> number & 1 and not (repeats_scalars and source.file != "vgpr")
        return _bits_of(source, width * is_high, width)

    for position, op_sel in enumerate((low, high)):
        written = _bits_of(operands.result, width * position, width)
        if instruction.form.mnemonic == "v_pk_mov_b32":  # each result has one source, and op_sel_hi is not used
            yield ByteSelection(written, (element(position, low),))
        else:
            accumulator = [written] * (operands.result.access != "write")
            yield ByteSelection(written, (*(element(number, op_sel) for number in operands.sources), *accumulator))


def _mixed(instruction: Instruction, operands: _Operands) -> Iterator[ByteSelection]:
    """Dot products read two elements of each factor. In the mix instructions, op_sel_hi makes a source 16 bits wide."""
    (low, high), result = _op_sels(instruction), operands.result
    if "_mix" in instruction.form.mnemonic:
        sources = [
            _bits_of(it, 16 * (low >> number & 1), 16) if high >> number & 1 else _bits_of(it)
            for number, it in operands.sources.items()
        ]
    elif operands.sources[0].type.endswith("16x2"):
        factors = (_bits_of(operands.sources[n], 16 * (op_sel >> n & 1), 16) for op_sel in (low, high) for n in (0, 1))
        sources = [*factors, _bits_of(operands.sources[2])]
    else:
        return
    written = _bits_of(result, 16 * (result.half == "high"), operands.widths[result.name])
    yield ByteSelection(written, tuple(sources))
    if result.partial:
        yield from _kept_around(written)


def _narrow(instruction: Instruction, operands: _Operands) -> Iterator[ByteSelection]:
    """Operands of 8 or 16 bits, placed by op_sel, byte_sel or a true16 register name."""
    keywords, result = instruction.form.syntax.by_keyword, operands.result
    everything = [result, *operands.sources.values()]
    if not ("op_sel" in keywords or "byte_sel" in keywords or any(it.half for it in everything)):
        return
    op_sel = _field(instruction, "OP_SEL")
    source_byte = keywords["byte_sel"].bits.get(instruction.word) if "byte_sel" in keywords else op_sel & 3

    def placed(operand: OperandValue, op_sel_bit: int, byte: int) -> OperandBits:
        width = operands.widths.get(operand.name, _DWORD)
        if width == 8:
            return _bits_of(operand, 8 * byte, 8)
        is_high = width == 16 and (operand.half == "high" or op_sel >> op_sel_bit & 1)
        return _bits_of(operand, 16 * is_high, width)

    sources = [placed(it, number, source_byte) for number, it in operands.sources.items()]
    written = placed(result, 3, op_sel >> 2)
    widths = {it.width for it in (written, *sources)}
    if widths.isdisjoint((8, 16)) or max(widths) > 2 * _DWORD:
        return
    if written.width < _DWORD and (result.partial or result.access != "write"):
        yield from _kept_around(written)
    if result.type.endswith("x2") and len(sources) > 1 and not operands.sources[0].type.endswith("x2"):
        # Each of the first two sources gives one element, and a third is a scale or a shift for both.
        width = written.width // 2
        for position in (0, 1):
            element = written._replace(lsb=written.lsb + width * position, width=width)
            yield ByteSelection(element, (sources[position], *sources[2:]))
    else:
        yield _computed(result, written, sources)
