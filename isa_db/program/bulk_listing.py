"""Lists machine code by the million instructions. Python sees each distinct one once, and NumPy does the rest."""

import functools
import re
from binascii import hexlify
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isa_db.codec.disassembler import LONGEST, Unreadable, disassemble
from isa_db.codec.instruction import Instruction
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import Subtarget
from isa_db.program.annotations import may_set_vgpr_msb
from isa_db.program.disassembly import TRUE16_NOTE, decode_compiled, disassemble_function
from isa_db.program.functions import Function
from isa_db.program.rows import Excerpt, listing_row
from isa_db.program.splitter import Splitter

#: Of distinct instructions, on all targets together. Each takes about 400 bytes, until the listing ends.
_MOST_REMEMBERED = 250_000
#: About this many bytes of code are listed at a time.
_BLOCK_SIZE = 256 << 10
#: A row is kept with zeros for its address and for a branch's destination, which are written over at each use.
_NO_ADDRESS = "0" * 8
_ROW = re.compile(rb"^([0-9a-f]{8}):(  .+)", re.MULTILINE)
#: A row's distance is from a branch's address to its destination. Other rows have one of these, past any branch's.
_NO_BRANCH, _ERROR = 2**30, 2**30 + 1


class BlockText(NamedTuple):
    #: UTF-8, in whole lines.
    chunks: Sequence[bytes | memoryview]
    #: How many rows are not instructions.
    errors: int


class Block(NamedTuple):
    """A part of a listing, for `size` bytes of code. Any block may be skipped, so processes can divide them."""

    size: int
    render: Callable[[], BlockText]


def list_code(excerpts: Iterable[Excerpt], show_label: Callable[[str], str] = str) -> Iterator[Block]:
    """A row for each instruction, with its address, dwords and text. It is far quicker than `decode`, and says less.

    `show_label` may be slow, as a demangler is: it runs only for the blocks that are rendered.
    """
    listers: dict[Subtarget, _Lister] = {}
    for excerpt in excerpts:
        annotated = _annotated_rows(excerpt)
        for part in _cut(excerpt):
            yield Block(len(part.code), functools.partial(_render, part, listers, annotated, show_label))


def _annotated_rows(excerpt: Excerpt) -> dict[bytes, bytes]:
    """The rows that depend on more than their own bits, by their addresses. Code that has any is decoded in full."""
    if not excerpt.relocations and not may_set_vgpr_msb(excerpt.code, excerpt.settings.subtarget):
        return {}
    program = disassemble_function(Function.of_bytes(excerpt.code, relocations=excerpt.relocations), excerpt.settings)
    return {
        b"%08x" % ((excerpt.address + it.offset) % 2**32): listing_row(it.code, it.annotated).encode()
        for it in program.fragments
        if it.annotated
    }


def _cut(excerpt: Excerpt) -> Iterator[Excerpt]:
    """Into parts of about a block's size, between instructions."""
    settings, code, address, labels, heading, _ = excerpt
    offsets, start = [*sorted(at for at in labels if at < len(code)), len(code)], 0
    while start < len(code):
        wanted = min(start + _BLOCK_SIZE, len(code))
        next_label = bisect_left(offsets, wanted)
        # Dwords are counted from the last label, which need not be aligned.
        origin = max(start, offsets[next_label - 1] if next_label else 0)
        end = _boundary(settings.subtarget, code, wanted - (wanted - origin) % 4, offsets[next_label])
        own = {at - start: labels[at] for at in offsets[bisect_left(offsets, start) : next_label]}
        yield Excerpt(settings, code[start:end], address + start, own, "" if start else heading)
        start = end


def _boundary(subtarget: Subtarget, code: memoryview, near: int, limit: int) -> int:
    """An instruction starts at one of any five dwords, so one surely starts where all five readings meet."""
    readings = set(range(near, near + LONGEST, 4))
    while len(readings) > 1 and (first := min(readings)) < min(limit, near + _BLOCK_SIZE):
        readings.remove(first)
        readings.add(first + disassemble(subtarget, code[first:limit]).size)
    return min(*readings, limit) if len(readings) == 1 else limit


def _render(
    part: Excerpt,
    listers: "dict[Subtarget, _Lister]",
    annotated: Mapping[bytes, bytes],
    show_label: Callable[[str], str],
) -> BlockText:
    labels = {offset: show_label(name) for offset, name in part.labels.items()}

    def listed(settings: Settings) -> tuple[BlockText, int]:
        if sum(len(lister.rows) for lister in listers.values()) > _MOST_REMEMBERED:
            del listers[max(listers, key=lambda subtarget: len(listers[subtarget].rows))]
        if settings.subtarget not in listers:
            listers[settings.subtarget] = _Lister(settings.subtarget)
        text = listers[settings.subtarget].listing(part.code, part.address, labels)
        return text, text.errors

    text, needed_true16 = decode_compiled(part.settings, listed)
    note = f"; {len(part.code):,} bytes {TRUE16_NOTE}\n" if needed_true16 else ""
    chunks = text.chunks
    if annotated:
        chunks = [_ROW.sub(lambda row: row[1] + b":" + annotated.get(row[1], row[2]), chunk) for chunk in chunks]
    return BlockText([(part.heading + note).encode(), *chunks], text.errors)


def _row(found: Instruction | Unreadable, code: bytes) -> tuple[bytes, int]:
    """Its text, and its distance."""
    if not isinstance(found, Instruction):
        text, distance = f"; error: {found.cause}", _ERROR
    elif found.form.branch:
        text, distance = f"{found.text}  ; -> {_NO_ADDRESS}", found.destination or 0
    else:
        text, distance = found.text, _NO_BRANCH
    return f"{_NO_ADDRESS}:{listing_row(code, text)}\n".encode(), distance


class _Lister:
    """Keeps the row of each distinct instruction on one subtarget, in the order of its splitter's."""

    def __init__(self, subtarget: Subtarget) -> None:
        self._splitter = Splitter(subtarget, _row)
        self.rows: NDArray[np.object_] = np.zeros(0, object)
        self._lengths = self._distances = np.zeros(0, np.int32)

    def listing(self, code: memoryview, address: int, labels: Mapping[int, str]) -> BlockText:
        starts, indices = self._splitter.split(code)
        if new := self._splitter.distinct[len(self.rows) :]:
            rows, new_distances = zip(*new, strict=True)
            self.rows = np.append(self.rows, np.array(rows, object))
            self._lengths = np.append(self._lengths, np.fromiter(map(len, rows), np.int32))
            self._distances = np.append(self._distances, np.array(new_distances, np.int32))
        edges = sorted({0, *labels, len(code)})
        positions = np.searchsorted(starts, edges).tolist()
        if np.append(starts, len(code))[positions].tolist() != edges:  # data has run into a function
            parts = [
                self.listing(code[start:end], address + start, {0: labels[start]} if start in labels else {})
                for start, end in pairwise(edges)
            ]
            return BlockText([chunk for it in parts for chunk in it.chunks], sum(it.errors for it in parts))
        distances = self._distances[indices]
        text, row_starts = self._join(indices, distances, starts + address % 2**32)
        chunks: list[bytes | memoryview] = []
        for offset, (first, last) in zip(edges, pairwise(row_starts[positions].tolist()), strict=False):
            if offset in labels:
                chunks.append(f"\n{labels[offset]}:\n".encode())
            chunks.append(text[first:last])
        return BlockText(chunks, int(np.count_nonzero(distances == _ERROR)))

    def _join(
        self, indices: NDArray[np.int64], distances: NDArray[np.int32], addresses: NDArray[np.int64]
    ) -> tuple[memoryview, NDArray[np.int64]]:
        """The rows with their addresses; and where each starts in that text, followed by its length."""
        text = bytearray().join(self.rows[indices].tolist())
        row_starts = np.append(0, np.cumsum(self._lengths[indices], dtype=np.int64))
        branches = np.flatnonzero(distances < _NO_BRANCH)
        # A view whose item N is the eight characters from N on, so that one assignment writes every address.
        eights: NDArray[np.uint64] = np.ndarray((len(text) - 7,), np.uint64, text, strides=(1,))
        eights[row_starts[:-1]] = _hex(addresses)
        eights[row_starts[branches + 1] - len(f"{_NO_ADDRESS}\n")] = _hex(addresses[branches] + distances[branches])
        return memoryview(text), row_starts


def _hex(numbers: NDArray[np.int64]) -> NDArray[np.uint64]:
    """The eight ASCII digits of each number's low 32 bits."""
    return np.frombuffer(hexlify(numbers.astype(">u4").data), np.uint64)
