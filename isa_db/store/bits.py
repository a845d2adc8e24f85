"""The only place that shifts and masks: a number spread over runs of an instruction's bits."""

import functools
from collections.abc import Iterable, Mapping


class Bits:
    """`masks` are the runs, each contiguous, from the number's lowest bits to its highest."""

    __slots__ = ("_runs", "mask", "masks", "width")

    def __init__(self, masks: Iterable[int]) -> None:
        self.masks = tuple(masks)
        self.mask = self.width = 0
        self._runs = []
        for mask in self.masks:
            self._runs.append((mask, (mask & -mask).bit_length() - 1, self.width))
            self.mask |= mask
            self.width += mask.bit_count()

    @classmethod
    def of_mask(cls, mask: int) -> "Bits":
        runs = []
        while mask:
            runs.append(mask & ~(mask + (mask & -mask)))
            mask ^= runs[-1]
        return cls(runs)

    def get(self, word: int) -> int:
        value = 0
        for mask, lowest, position in self._runs:
            value |= (word & mask) >> lowest << position
        return value

    def put(self, value: int) -> int:
        """The bits of an instruction that hold `value`, in two's complement if it is negative."""
        word = 0
        for mask, lowest, position in self._runs:
            word |= value >> position << lowest & mask
        return word

    @property
    def largest(self) -> int:
        return (1 << self.width) - 1


@functools.cache
def shared_bits(*masks: int) -> Bits:
    """For masks from the spec, where most recur in many formats and generations."""
    return Bits(masks)


def find_bits(expression: str, fields: Mapping[str, Bits]) -> Bits | None:
    """Reads `OP`, `NEG.1`, `SRC0.0-7`, `OP+OPM` (low bits first) or `A|B` (the first whose fields all exist)."""
    for alternative in expression.split("|"):
        pieces = [piece.partition(".") for piece in alternative.split("+")]
        if all(name in fields for name, _, _ in pieces):
            return Bits(_slice(fields[name], span) for name, _, span in pieces)
    return None


def _slice(field: Bits, span: str) -> int:
    first, _, last = span.partition("-")
    return field.put((2 << int(last or first)) - (1 << int(first))) if span else field.mask
