"""Where the bytes of each section go.

A section is a list of chunks. A chunk is fixed bytes, and then a tail whose size depends on labels or on its own
offset. Most sections are one chunk, and then every offset is known as soon as its line is read.
"""

from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

from isa_db.budget import Budget
from isa_db.program.sections import Section

#: Gives the bytes that belong at an offset, from the labels' present values.
Tail = Callable[[int], bytes]

#: Rounds of layout beyond one for each tail. Sizes that still change then depend on themselves.
_SPARE_ROUNDS = 8


class Chunk:
    __slots__ = ("code", "only_grows", "section", "size", "start", "tail", "tail_code")

    def __init__(self, section: Section, start: int | None = None) -> None:
        self.section = section
        #: Its offset in the section. None until the tails before it have been sized.
        self.start = start
        self.code = bytearray()
        #: Of the fixed part. In a section without contents, such as .bss, it is more than that of `code`.
        self.size = 0
        self.tail: Tail | None = None
        self.tail_code = b""
        #: Such a tail cannot take a step back, so it is asked only when all chunks have a place.
        self.only_grows = False

    def update_tail(self) -> bool:
        """True if its size has changed."""
        assert self.tail and self.start is not None
        size, self.tail_code = len(self.tail_code), self.tail(self.start + self.size)
        return len(self.tail_code) != size


class Position(NamedTuple):
    chunk: Chunk
    within: int

    @property
    def offset(self) -> int:
        """In the section, once that is laid out."""
        assert self.chunk.start is not None
        return self.chunk.start + self.within

    def plus(self, size: int) -> "Position":
        return Position(self.chunk, self.within + size)

    def distance_from(self, other: "Position") -> int | None:
        """None between sections, and while a tail that has no size yet may lie between the two."""
        if self.chunk is other.chunk:
            return self.within - other.within
        if self.chunk.section is not other.chunk.section or None in (self.chunk.start, other.chunk.start):
            return None
        return self.offset - other.offset

    def write(self, code: bytes) -> None:
        """Over bytes that were emitted before."""
        self.chunk.code[self.within : self.within + len(code)] = code


class SectionLayout:
    """The sections of one program while it is read. It starts in .text."""

    def __init__(self) -> None:
        text = Section(".text", flags="ax", alignment=4)
        #: By name, group and `unique` number.
        self.sections = {(".text", "", -1): text}
        self.chunk = Chunk(text, 0)
        self._subsections = {text: {0: [self.chunk]}}
        #: The last chunk of the list is being filled. Also the list for `.previous`, and those for `.popsection`.
        self.current = self.previous = self._subsections[text][0]
        self.pushed: list[tuple[list[Chunk], list[Chunk]]] = []
        self._tails = 0

    @property
    def section(self) -> Section:
        return self.chunk.section

    @property
    def position(self) -> Position:
        return Position(self.chunk, self.chunk.size)

    def switch(self, section: Section, subsection: int = 0) -> None:
        subsections = self._subsections.setdefault(section, {})
        self.resume(subsections.setdefault(subsection, [Chunk(section, None if subsection else 0)]), self.current)

    def resume(self, current: list[Chunk], previous: list[Chunk]) -> None:
        self.current, self.previous, self.chunk = current, previous, current[-1]

    def emit(self, code: bytes) -> None:
        self.chunk.code += code
        self.chunk.size += len(code)

    def emit_tail(self, tail: Tail, only_grows: bool) -> None:
        self.chunk.tail, self.chunk.only_grows = tail, only_grows
        self.chunk = Chunk(self.section)
        self.current.append(self.chunk)
        self._tails += 1

    def _chunks(self, section: Section) -> list[Chunk]:
        subsections = self._subsections[section]
        return [chunk for number in sorted(subsections) for chunk in subsections[number]]

    def lay_out(self, moved: Callable[[], None], budget: Budget) -> bool:
        """Sizes all tails, again and again until none changes. Calls `moved` when labels have new values.

        False if the sizes never settle.
        """
        sections = [self._chunks(section) for section in self._subsections]
        for chunk in chain(*sections):
            chunk.start = chunk.start or 0
        for _ in range(self._tails + _SPARE_ROUNDS):
            changed = any([_place(chunks, moved) for chunks in sections])  # noqa: C419
            moved()
            for chunk in chain(*sections):
                if chunk.only_grows:
                    changed |= chunk.update_tail()
            if not (changed and self._tails):
                return True
            budget.charge(self._tails, "sizes that depend on labels")
        return False

    def fill_sections(self) -> list[Section]:
        """After the layout and the fixups."""
        for section in self._subsections:
            if section.type != "nobits":
                section.code = b"".join(part for it in self._chunks(section) for part in (it.code, it.tail_code))
        return list(self._subsections)


def _place(chunks: list[Chunk], moved: Callable[[], None]) -> bool:
    """Puts a section's chunks one after the other. True if any has a new offset or size."""
    offset, changed = 0, False
    for chunk in chunks:
        changed, chunk.start = changed or chunk.start != offset, offset
        if chunk.tail and not chunk.only_grows:
            moved()
            changed |= chunk.update_tail()
        offset += chunk.size + len(chunk.tail_code)
    chunks[0].section.size = offset
    return changed
