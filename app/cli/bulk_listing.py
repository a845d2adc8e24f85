"""Lists machine code by the million instructions. Python sees each distinct one once, and NumPy does the rest."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from app.cli.answers import shown_row, undecoded
from app.cli.terminal import printable
from isa_db import Instruction
from isa_db.codec.disassembler import LONGEST, disassemble
from isa_db.codec.subtarget import Subtarget
from isa_db.program.splitter import Split, Splitter

#: Of distinct instructions, on all targets together. Each takes about 700 bytes.
_MOST_REMEMBERED = 250_000
#: About this many bytes of code are listed at a time.
_STRETCH = 256 << 10
_ADDRESS = "0" * 8


def stretches(
    subtarget: Subtarget, code: memoryview, labels: Mapping[int, str]
) -> Iterator[tuple[int, int, dict[int, str]]]:
    """Cuts code between instructions. Gives the start and end of each part, and its labels counted from its start."""
    offsets, start = [*sorted(at for at in labels if at < len(code)), len(code)], 0
    while start < len(code):
        wanted = min(start + _STRETCH, len(code))
        following = bisect_left(offsets, wanted)
        origin = max(start, offsets[following - 1] if following else 0)
        end = _boundary(subtarget, code, wanted - (wanted - origin) % 4, offsets[following])
        yield start, end, {at - start: labels[at] for at in offsets[bisect_left(offsets, start) : following]}
        start = end


def _boundary(subtarget: Subtarget, code: memoryview, near: int, limit: int) -> int:
    """An instruction starts at one of any five dwords, so one surely starts where all five readings meet."""
    readings = set(range(near, near + LONGEST, 4))
    while len(readings) > 1 and (first := min(readings)) < min(limit, near + _STRETCH):
        readings.remove(first)
        readings.add(first + disassemble(subtarget, code[first:limit]).size)
    return min(*readings, limit) if len(readings) == 1 else limit


class Lister:
    """Remembers its rows from one piece of code to the next."""

    def __init__(self, subtarget: Subtarget) -> None:
        self._splitter = Splitter(subtarget)
        self._rows: list[bytes] = []
        #: For each row: its length, whether it is an error, whether it is a branch, and how far that leads.
        self._facts = np.zeros((0, 4), np.int64)

    def __len__(self) -> int:
        return len(self._rows)

    def listing(self, code: memoryview, address: int, labels: Mapping[int, str]) -> tuple[list[bytes], int]:
        """The text, and how many rows are not instructions. An instruction starts at the offset of each label."""
        split = self._splitter.split(code)
        self._learn(split, code)
        edges = sorted({0, *labels, len(code)})
        indices = np.searchsorted(split.starts, edges).tolist()
        if np.append(split.starts, len(code))[indices].tolist() != edges:  # data has run into a function
            parts = [
                self.listing(code[start:end], address + start, {0: labels[start]} if start in labels else {})
                for start, end in pairwise(edges)
            ]
            return [text for texts, _ in parts for text in texts], sum(errors for _, errors in parts)
        texts: list[bytes] = []
        for offset, (first, last) in zip(edges, pairwise(indices), strict=False):
            if offset in labels:
                texts.append(f"\n{printable(labels[offset])}:\n".encode())
            texts.append(self._text(split.which[first:last], split.starts[first:last], address))
        return texts, int(self._facts[split.which, 1].sum())

    def _learn(self, split: Split, code: memoryview) -> None:
        known = len(self._rows)
        if not (fresh := split.distinct[known:]):
            return
        # New instructions are numbered in the order of their first occurrences.
        firsts = split.starts[
            np.searchsorted(np.maximum.accumulate(split.which), np.arange(known, len(split.distinct)))
        ]
        whole = np.frombuffer(code, "<u4", len(code) // 4)
        shown, facts = whole.byteswap().tobytes().hex(" ", 4), np.zeros((len(fresh), 4), np.int64)
        for index, (found, start) in enumerate(zip(fresh, firsts.tolist(), strict=True)):
            if isinstance(found, Instruction):
                size, text = found.size, found.text
                if branch := found.form.branch:
                    text, facts[index, 2:] = f"{text}  ; -> {_ADDRESS}", (True, size + branch.distance(found.word))
                text = shown_row(shown[9 * start >> 2 : (9 * (start + size) >> 2) - 1], text)
            else:
                text, facts[index, 1] = undecoded(bytes(code[start : start + found.size]), found.cause), True
            self._rows.append(f"{_ADDRESS}:{text}\n".encode())
        facts[:, 0] = list(map(len, self._rows[known:]))
        self._facts = np.concatenate([self._facts, facts])

    def _text(self, which: NDArray[np.int64], starts: NDArray[np.int64], base: int) -> bytes:
        """Joins the rows, then writes each one's address over its zeros."""
        text = bytearray().join(map(self._rows.__getitem__, which.tolist()))
        lengths, _, branches, distances = self._facts[which].T
        ends, addresses, is_branch = np.cumsum(lengths), starts + base % 2**32, branches.astype(bool)
        at_any_byte: NDArray[np.uint64] = np.ndarray((len(text) - 7,), np.uint64, text, strides=(1,))
        at_any_byte[ends - lengths] = _hex(addresses)
        at_any_byte[ends[is_branch] - 9] = _hex((addresses + distances)[is_branch])
        return bytes(text)


class Listers(dict[Subtarget, Lister]):
    def for_subtarget(self, subtarget: Subtarget) -> Lister:
        while sum(map(len, self.values())) > _MOST_REMEMBERED:
            del self[max(self, key=lambda other: len(self[other]))]
        if subtarget not in self:
            self[subtarget] = Lister(subtarget)
        return self[subtarget]


def _hex(numbers: NDArray[np.int64]) -> NDArray[np.uint64]:
    """The eight ASCII digits of each number's low 32 bits."""
    return np.frombuffer(numbers.astype(">u4").tobytes().hex().encode(), np.uint64)
