"""Which lane each lane reads, for DPP, ds_swizzle_b32 and the permlane instructions. All lanes are taken as active."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from isa_db.codec.instruction import Instruction
from isa_db.codec.operands.shuffles import Lanes, Shuffle, Swizzle

#: The lane that is read, or "zero" if 0 is read in its place, or "kept" if the lane is not written.
LaneSource = int | Literal["zero", "kept"]
#: From a lane to the lane that it reads, or to None if there is none.
_Reader = Callable[[int], int | None]

ROW = 16
_BANK = 4
_HALF_WAVE = 32
_QUAD_MODE, _ROTATE_MODE, _FFT_MODE = 0x8000, 0xC000, 0xE000

#: The DPP16 controls, from a lane and the control's number. Only wave64 targets have those that cross rows.
_CONTROLS: dict[str, Callable[[int, int], int | None]] = {
    "quad_perm": lambda lane, code: _selected(lane, code, 4),
    "row_shl": lambda lane, n: lane + n if lane % ROW + n < ROW else None,
    "row_shr": lambda lane, n: lane - n if lane % ROW >= n else None,
    "row_ror": lambda lane, n: _within(ROW, lane, lane - n),
    "row_mirror": lambda lane, _: lane ^ 15,
    "row_half_mirror": lambda lane, _: lane ^ 7,
    "row_share": lambda lane, n: _within(ROW, lane, n),
    "row_newbcast": lambda lane, n: _within(ROW, lane, n),
    "row_xmask": lambda lane, n: lane ^ n,
    "wave_shl": lambda lane, n: lane + n if lane + n < 64 else None,
    "wave_shr": lambda lane, n: lane - n if lane >= n else None,
    "wave_rol": lambda lane, n: (lane + n) % 64,
    "wave_ror": lambda lane, n: (lane - n) % 64,
    "row_bcast": lambda lane, last: _within(last + 1, lane, 0) - 1 if lane > last else None,
}

#: The permlane instructions that work in groups of a given width, from a lane, their selector and that width.
_IN_GROUPS: dict[str, Callable[[int, int, int], int]] = {
    "v_permlane_bcast_b32": lambda lane, n, width: _within(width, lane, n),
    "v_permlane_up_b32": lambda lane, n, width: lane - n if lane % width >= n else lane,
    "v_permlane_down_b32": lambda lane, n, width: lane + n if lane % width + n < width else lane,
    # It may read from an earlier group, but not from a later one.
    "v_permlane_xor_b32": lambda lane, n, width: lane ^ n if lane ^ n <= _within(width, lane, -1) else lane,
}
_IN_ROWS = {"v_permlane16_b32": 0, "v_permlanex16_b32": ROW}
_SWAPS = {"v_permlane16_swap_b32": ROW, "v_permlane32_swap_b32": _HALF_WAVE}


class LaneMap(NamedTuple):
    #: What is written and what is read across lanes, as the text has them.
    destination: str
    source: str
    #: The modifier or the selectors that decide it.
    control: str
    lanes: tuple[LaneSource, ...]


def may_cross_lanes(instruction: Instruction) -> bool:
    mnemonic = instruction.form.mnemonic
    return "DPP" in instruction.format or mnemonic.startswith(("v_permlane", "ds_swizzle"))


def lane_maps(instruction: Instruction, values: Mapping[str, int]) -> tuple[list[LaneMap], list[str]]:
    """One map, two for a swap, or none; and notes. `values` has the 32 bits of the operands that are known, by name."""
    if not may_cross_lanes(instruction):
        return [], []
    form, word = instruction.form, instruction.word
    operands = instruction.operands
    written = next((it.text for it in operands if it.access != "read"), "exec")
    read = next((it.register_name for it in operands if it.access == "read" or it.name == "src0"), "")
    wave = range(form.subtarget.wave)

    def mapped(control: str, reader: _Reader, destination: str = written, source: str = read) -> LaneMap:
        return LaneMap(destination, source, control, tuple("kept" if it is None else it for it in map(reader, wave)))

    for modifier in form.syntax.modifiers if read else ():
        bits = modifier.bits.get(word)
        if isinstance(modifier, Shuffle):
            lanes, notes = _dpp16(instruction, modifier)
            return [LaneMap(written, read, modifier.show(word), lanes)], notes
        if isinstance(modifier, Lanes):
            return [mapped(modifier.show(word), _selector(bits, 8))], []
        if isinstance(modifier, Swizzle):
            has_later_modes = "fft" in form.subtarget.table("swizzle").values
            return [mapped(modifier.meaning(word), _swizzle(bits, has_later_modes))], []
    if distance := _SWAPS.get(form.mnemonic):
        up = mapped("", lambda lane: lane - distance if lane & distance else None)
        return [up, mapped("", lambda lane: None if lane & distance else lane + distance, read, written)], []
    if form.mnemonic == "v_permlane64_b32":
        if len(wave) == _HALF_WAVE:
            return [mapped("", lambda _: None)], ["In wave32 this instruction does nothing."]
        return [mapped("", lambda lane: lane ^ _HALF_WAVE)], []
    if form.mnemonic not in _IN_ROWS and form.mnemonic not in _IN_GROUPS:
        return [], []
    if unknown := [it.text for it in operands[2:] if it.name not in values]:
        return [], [f"Which lanes are read depends on {' and '.join(dict.fromkeys(unknown))}."]
    first, second = (values[it.name] for it in operands[2:])
    if form.mnemonic in _IN_ROWS:
        selectors, other_row = second << 32 | first, _IN_ROWS[form.mnemonic]
        return [mapped(f"selectors {selectors:#018x}", lambda lane: _selected(lane, selectors, ROW) ^ other_row)], []
    if second.bit_count() != 1 or second > len(wave):
        return [], [f"The width of a group must be a power of two up to {len(wave)}, or the result is undefined."]
    return [mapped(f"{first} in groups of {second}", lambda lane: _IN_GROUPS[form.mnemonic](lane, first, second))], []


def _dpp16(instruction: Instruction, control: Shuffle) -> tuple[tuple[LaneSource, ...], list[str]]:
    word = instruction.word
    name, _, amount = control.show(word).partition(":")
    number = int(amount) if amount.isdecimal() else control.bits.get(word)
    rows, banks, reads_zero = (control.field(it).get(word) for it in ("ROW_MASK", "BANK_MASK", "BOUND_CTRL"))
    lanes: list[LaneSource] = []
    notes: dict[str, None] = {}
    for lane in range(instruction.form.subtarget.wave):
        if not (rows >> lane // ROW & 1 and banks >> lane % ROW // _BANK & 1):
            lanes.append("kept")
        elif (source := _CONTROLS[name](lane, number)) is not None:
            lanes.append(source)
        else:
            lanes.append("zero" if reads_zero else "kept")
            if name == "row_bcast":
                notes[f"The manuals give lanes 0 to {number} no source; compilers leave them out with row_mask."] = None
    if "kept" in lanes and instruction.form.mnemonic.startswith("v_cmp"):
        notes["A compare gives 0 in the mask for each lane that is left out."] = None
    return tuple(lanes), list(notes)


def _swizzle(offset: int, has_later_modes: bool) -> _Reader:
    """Each half of a wave64 is swizzled by itself."""
    low, middle, high = offset & 31, offset >> 5 & 31, offset >> 10 & 31
    if offset >= _FFT_MODE and has_later_modes:
        return lambda lane: _within(_HALF_WAVE, lane, _reversed(lane) >> low.bit_count() | lane & low)
    if offset >= _ROTATE_MODE and has_later_modes:
        distance = -middle if high & 1 else middle
        return lambda lane: _within(_HALF_WAVE, lane, lane & low | lane + distance & ~low)
    if offset >= _QUAD_MODE:
        return _selector(offset, 4)
    return lambda lane: _within(_HALF_WAVE, lane, (lane & low | middle) ^ high)


def _within(size: int, lane: int, position: int) -> int:
    """The lane at `position`, which wraps round, in the group of `size` lanes that `lane` is in."""
    return lane - lane % size + position % size


def _selected(lane: int, selectors: int, size: int) -> int:
    """`selectors` has a position for each lane of a group, the first lowest."""
    return _within(size, lane, selectors >> (size.bit_length() - 1) * (lane % size))


def _selector(selectors: int, size: int) -> _Reader:
    return lambda lane: _selected(lane, selectors, size)


def _reversed(lane: int) -> int:
    return int(f"{lane % _HALF_WAVE:05b}"[::-1], 2)
