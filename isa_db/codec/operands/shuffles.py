"""Modifiers that move data between lanes: the DPP controls and ds_swizzle_b32's pattern."""

import functools
from collections.abc import Sequence

from isa_db.codec.operands.base import Modifier, Part, Patch, at_most, integer_in, symbol_in, value_in
from isa_db.codec.operands.modifiers import Number
from isa_db.codec.refusal import Refusal, Undecodable, either
from isa_db.codec.syntax import Argument, Kind
from isa_db.store.bits import Bits


def _pack_lanes(items: Sequence[Argument], width: int) -> int:
    return sum(integer_in(item, 0, (1 << width) - 1, "lane") << width * index for index, item in enumerate(items))


def _lanes(value: int, count: int, width: int) -> str:
    return ",".join(str(value >> width * index & (1 << width) - 1) for index in range(count))


def _quad_parts(bits: Bits, word: int) -> list[Part]:
    lanes = [Bits.of_mask(bits.put(3 << 2 * lane)) for lane in range(4)]
    return [Part(f"lane {lane}", source, f"reads lane {source.get(word)}") for lane, source in enumerate(lanes)]


@functools.cache
def _controls(pairs: tuple[tuple[str, int], ...]) -> tuple[dict[str, dict[int | None, int]], dict[int, str]]:
    """Each control's codes by amount, and each code's text, from entries such as `row_shl:1..15`."""
    codes: dict[str, dict[int | None, int]] = {}
    texts = {}
    for entry, first_code in pairs:
        name, _, span = entry.partition(":")
        first, _, last = span.partition("..")
        amounts: Sequence[int | None] = range(int(first), int(last) + 1) if span else [None]
        for code, amount in enumerate(amounts, first_code):
            codes.setdefault(name, {})[amount] = code
            texts[code] = name if amount is None else f"{name}:{amount}"
    return codes, texts


class Shuffle(Modifier):
    """The DPP16 control. With `wide`, the operation has 64 bits and takes only one kind of control."""

    def prepare(self) -> None:
        self.required = True
        self._codes, self._texts = _controls(tuple(self.subtarget.table("shuffle").pairs))
        self.keywords = tuple(self._codes)
        self._allowed = self.subtarget.table("wide_shuffle").printed if "wide" in self.options else self.keywords

    def encode(self, argument: Argument, word: int) -> Patch:
        if argument.name not in self._allowed:
            message = f"a 64-bit operation takes only {self.expects()} as its DPP control"
            raise Refusal("dpp-control", message, argument.span)
        codes = self._codes[argument.name]
        if argument.name == "quad_perm":
            given = self.given(argument)
            if given.kind is not Kind.LIST or len(given.items) != 4:
                raise Refusal("modifier-value", "quad_perm takes four lanes, such as [3,2,1,0]", argument.span)
            return self.patch(_pack_lanes(given.items, 2))
        if argument.kind is Kind.NAME and None in codes:
            return self.patch(codes[None])
        amount = self.given(argument)
        if amount.kind is not Kind.INTEGER or amount.value not in codes:
            amounts = [str(amount) for amount in codes]
            allowed = f"{amounts[0]} to {amounts[-1]}" if len(amounts) > 2 else either(amounts)
            message = f"invalid {argument.name} value: expected {'none' if None in codes else allowed}"
            raise Refusal("value-range", message, amount.span)
        return self.patch(codes[amount.value])

    def show(self, word: int) -> str:
        if (code := self.bits.get(word)) <= 0xFF:
            return f"quad_perm:[{_lanes(code, 4, 2)}]"
        if code not in self._texts:
            raise Undecodable(f"{code:#x} is no DPP control on {self.subtarget.target}")
        return self._texts[code]

    def parts(self, word: int) -> list[Part]:
        if self.bits.get(word) <= 0xFF:
            return [*_quad_parts(self.bits, word), Part("kind", Bits.of_mask(self.bits.put(0x100)), "quad_perm")]
        name, _, amount = self.show(word).partition(":")
        if len(self._codes[name]) <= 2:
            return [Part("kind", self.bits, self.show(word))]
        return [
            Part("amount", Bits.of_mask(self.bits.put(0xF)), amount),
            Part("kind", Bits.of_mask(self.bits.put(0x1F0)), name),
        ]

    def expects(self) -> str:
        return either(self._allowed)


class Lanes(Modifier):
    """dpp8:[...]: the lane that each of eight lanes reads."""

    def prepare(self) -> None:
        self.required = True

    def encode(self, argument: Argument, word: int) -> Patch:
        given = self.given(argument)
        if given.kind is not Kind.LIST or len(given.items) != 8:
            raise self.mismatch(argument)
        return self.patch(_pack_lanes(given.items, 3))

    def show(self, word: int) -> str:
        return f"dpp8:[{_lanes(self.bits.get(word), 8, 3)}]"

    def expects(self) -> str:
        return "dpp8:[...] with eight lanes, each 0 to 7"


class BoundControl(Modifier):
    """Before gfx11, bound_ctrl:0 also sets the bit: it meant "read 0 out of bounds"."""

    def encode(self, argument: Argument, word: int) -> Patch:
        self.given(argument)
        return self.patch(value_in(argument, 0, 1) or "bound_ctrl_zero_sets" in self.subtarget.features)

    def show(self, word: int) -> str:
        return "bound_ctrl:1" if word & self.owned else ""

    def meaning(self, word: int) -> str:
        return self.show(word) or "off"

    def expects(self) -> str:
        return "bound_ctrl:0 or bound_ctrl:1"


class Swizzle(Number):
    """offset:swizzle(MODE, ...). In the bit-mask modes a lane reads lane ((id & AND) | OR) ^ XOR."""

    _ARGUMENTS = (("quad_perm", 4), ("bitmask_perm", 1), ("broadcast", 2), ("rotate", 2))

    def encode(self, argument: Argument, word: int) -> Patch:
        call = self.given(argument)
        if call.kind is not Kind.CALL:
            return super().encode(argument, word)
        if call.name != "swizzle" or not call.items:
            raise self.mismatch(argument)
        mode, *items = call.items
        selector = symbol_in(mode, self.subtarget.table("swizzle"), f"swizzle mode for {self.subtarget.target}")
        count = dict(self._ARGUMENTS).get(mode.name, 1)
        if len(items) < count:
            message = f"too few values: swizzle takes {count} after {mode.text}, not {len(items)}"
            raise Refusal("modifier-value", message, call.span)
        at_most(count, items, f"after {mode.text}, swizzle")
        return self.patch(selector | self._pattern(mode.name, items))

    def _pattern(self, mode: str, items: list[Argument]) -> int:
        match mode:
            case "quad_perm":
                return _pack_lanes(items, 2)
            case "fft":
                return integer_in(items[0], 0, 31, "FFT swizzle")
            case "rotate":
                return integer_in(items[0], 0, 1, "direction") << 10 | integer_in(items[1], 0, 31, "lane count") << 5
            case "swap":
                return 31 | _group_size(items[0], 1, 16) << 10
            case "reverse":
                return 31 | _group_size(items[0], 2, 32) - 1 << 10
            case "broadcast":
                size = _group_size(items[0], 2, 32)
                return 32 - size | integer_in(items[1], 0, size - 1, "lane") << 5
        mask = items[0].name
        if items[0].kind is not Kind.STRING or len(mask) != 5 or mask.strip("01pi"):
            raise Refusal("modifier-value", 'expected a mask of five of 0, 1, p and i, like "01pip"', items[0].span)
        return sum(
            {"0": 0, "1": 1 << 5, "p": 1, "i": 1 | 1 << 10}[letter] << 4 - bit for bit, letter in enumerate(mask)
        )

    def meaning(self, word: int) -> str:
        value = self.bits.get(word)
        if value >= 0xC000 and "fft" in self.subtarget.table("swizzle").values:
            rotation = f"swizzle(ROTATE,{value >> 10 & 1},{value >> 5 & 31})"
            return f"swizzle(FFT,{value & 31})" if value >= 0xE000 else rotation
        if value >= 0x8000:
            return f"swizzle(QUAD_PERM,{_lanes(value, 4, 2)})" if value < 0x8100 else str(value)
        keep, force, flip = value & 31, value >> 5 & 31, value >> 10
        if keep == 31 and not force and flip.bit_count() == 1:
            return f"swizzle(SWAP,{flip})"
        if keep == 31 and not force and flip and (flip + 1).bit_count() == 1:
            return f"swizzle(REVERSE,{flip + 1})"
        if keep < 31 and (32 - keep).bit_count() == 1 and force < 32 - keep and not flip:
            return f"swizzle(BROADCAST,{32 - keep},{force})"
        from_zero, from_one = force ^ flip, (keep | force) ^ flip
        letters = ("0pi1"[2 * (from_zero >> bit & 1) + (from_one >> bit & 1)] for bit in range(4, -1, -1))
        return f'swizzle(BITMASK_PERM,"{"".join(letters)}")'

    def parts(self, word: int) -> list[Part]:
        mode = self.meaning(word).removeprefix("swizzle(").partition(",")[0]
        masks = {
            "FFT": {"pattern": 0x1F, "mode": 0xF000},
            "ROTATE": {"lanes": 0x3E0, "right": 0x400, "mode": 0xF000},
            "QUAD_PERM": {"mode": 0xFF00},
        }.get(mode, {} if mode.isdecimal() else {"and": 0x1F, "or": 0x3E0, "xor": 0x7C00, "mode": 0x8000})
        runs = {name: Bits.of_mask(self.bits.put(mask)) for name, mask in masks.items()}
        parts = [Part(name, bits, mode if name == "mode" else str(bits.get(word))) for name, bits in runs.items()]
        return _quad_parts(self.bits, word) + parts if mode == "QUAD_PERM" else parts

    def expects(self) -> str:
        modes = either([name for name, _ in self.subtarget.table("swizzle").pairs])
        return f"a 16-bit offset or swizzle(MODE, ...), where MODE is {modes}"


def _group_size(argument: Argument, low: int, high: int) -> int:
    if (size := integer_in(argument, low, high, "group size")).bit_count() != 1:
        raise Refusal("value-range", f"group size must be a power of two, not {size}", argument.span)
    return size
