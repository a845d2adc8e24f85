"""Lists machine code by the million instructions. Python sees each distinct one once, and NumPy does the rest."""

import functools
from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from app.cli.answers import row, undecoded
from app.cli.terminal import printable
from isa_db.codec.disassembler import Decoded
from isa_db.codec.machine import Machine
from isa_db.codec.stream import Split, Splitter
from isa_db.explain.listing import branch_of

#: Rows are written this many at a time.
_BATCH = 1 << 16
#: Past this many distinct instructions, those that were seen are forgotten.
_MOST_REMEMBERED = 400_000
#: This many bytes are split at a time.
_WINDOW = 4 << 20
_ADDRESS = "0" * 8


class Lister:
    """Remembers its rows from one piece of code to the next."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        #: How many rows were not instructions.
        self.errors = 0
        self._branch_of = functools.cache(branch_of)
        self._forget()

    def _forget(self) -> None:
        self._splitter = Splitter(self.machine)
        self._rows: list[bytes] = []
        #: For each row: its length, whether it is an error, whether it is a branch, and how far that leads.
        self._facts = np.zeros((0, 4), np.int64)

    def listing(self, code: memoryview, address: int, labels: Mapping[int, str]) -> Iterator[tuple[bytes, int]]:
        """Pieces of text, each with the bytes of code that it covers. An instruction starts at each label's offset."""
        offsets, position, window = np.array(sorted(labels), np.int64), 0, _WINDOW
        while position < len(code):
            if len(self._rows) > _MOST_REMEMBERED:
                self._forget()
            end = min(position + window, len(code))
            split = self._splitter.split(code[position:end])
            starts = split.starts + position
            self._learn(split, code[position:end])
            marks = offsets[np.searchsorted(offsets, position) : np.searchsorted(offsets, end)]
            missed = marks[starts[np.searchsorted(starts, marks, "right") - 1] != marks]
            if len(missed):  # data before a function has run into it
                window = int(missed[0]) - position
                continue
            count = len(starts)
            if end < len(code) and end not in labels and count > 1:  # the window may have cut the last one short
                count -= 1
                end = int(starts[count])
            breaks = {
                int(index): labels[int(at)] for index, at in zip(np.searchsorted(starts, marks), marks, strict=True)
            }
            edges = sorted({*range(0, count, _BATCH), *(index for index in breaks if index < count), count})
            for first, last in pairwise(edges):
                heading = f"\n{printable(breaks[first])}:\n".encode() if first in breaks else b""
                covered = (end if last == count else starts[last]) - starts[first]
                yield heading + self._text(split.which[first:last], starts[first:last], address), int(covered)
            position, window = end, min(max(2 * window, 64), _WINDOW)

    def _learn(self, split: Split, code: memoryview) -> None:
        facts, known = [], len(self._rows)
        first_seen = None
        for index, found in enumerate(split.distinct[known:], known):
            distance = None
            if isinstance(found, Decoded):
                text = row(found.word.to_bytes(found.size, "little"), found.text)
                if branch := self._branch_of(found.form):
                    text, distance = f"{text}  ; -> {_ADDRESS}", found.size + branch.distance(found.word)
            else:
                if first_seen is None:
                    indices, positions = np.unique(split.which, return_index=True)
                    first_seen = dict(zip(indices.tolist(), split.starts[positions].tolist(), strict=True))
                start = first_seen[index]
                text = undecoded(bytes(code[start : start + found.size]), found.cause)
            self._rows.append(f"{_ADDRESS}:{text}\n".encode())
            facts.append((len(self._rows[-1]), not isinstance(found, Decoded), distance is not None, distance or 0))
        if facts:
            self._facts = np.concatenate([self._facts, np.array(facts, np.int64)])

    def _text(self, which: NDArray[np.int64], starts: NDArray[np.int64], base: int) -> bytearray:
        """Joins the rows, then writes each one's address over its zeros."""
        text = bytearray().join(map(self._rows.__getitem__, which.tolist()))
        lengths, errors, branches, distances = self._facts[which].T
        self.errors += int(errors.sum())
        ends, addresses, is_branch = np.cumsum(lengths), starts + base % 2**32, branches.astype(bool)
        at_any_byte: NDArray[np.uint64] = np.ndarray((len(text) - 7,), np.uint64, text, strides=(1,))
        at_any_byte[ends - lengths] = _hex(addresses)
        at_any_byte[ends[is_branch] - 9] = _hex((addresses + distances)[is_branch])
        return text


def _hex(numbers: NDArray[np.int64]) -> NDArray[np.uint64]:
    """The eight ASCII digits of each number's low 32 bits."""
    return np.frombuffer(numbers.astype(">u4").tobytes().hex().encode(), np.uint64)
