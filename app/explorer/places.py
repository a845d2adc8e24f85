"""What the places in a program are called: its lines, labels and addresses."""

from bisect import bisect_right
from collections.abc import Iterable

from app.permalinks import State
from isa_db import Budget, Function, Program, demangled

#: Starting the demangler's process, in lines' worth. That is too much for the event loop.
_DEMANGLER_WORK = 100


def charge_demangling(names: Iterable[str], budget: Budget) -> None:
    budget.charge(_DEMANGLER_WORK * any(name.startswith("_Z") for name in names), "lines")


class Places:
    def __init__(self, state: State, program: Program, budget: Budget) -> None:
        self._program = program
        #: Of machine code, by offset: its labels, and the address of each stretch without a gap.
        self.labels = program.reading.labels if program.reading else {}
        self.addresses = program.reading.addresses if program.reading else {}
        if isinstance(state.given, Function):
            self.labels, self.addresses = {0: state.name} if state.name else {}, {0: state.given.address}
        self._starts = list(self.addresses)
        charge_demangling([*self.labels.values(), *(it.name for it in program.symbols)], budget)

    def address_of(self, offset: int) -> int:
        """The offset itself, where the input gives no address."""
        after = bisect_right(self._starts, offset)
        base = self.addresses[start := self._starts[after - 1]] if after else None
        return offset if base is None else base + offset - start

    def name(self, index: int) -> str:
        fragment = self._program.fragments[index]
        return f"{self.address_of(fragment.offset):04x}" if self._program.reading else f"line {fragment.line}"

    def find(self, place: str) -> int | None:
        """The fragment at a label, or else at an address or an offset in hex."""
        symbols = (it for it in self._program.symbols if place in (it.name, demangled(it.name)))
        wanted = [(it.section.name, it.value or 0) for it in symbols if it.section]
        offsets = [offset for offset, name in self.labels.items() if place in (name, demangled(name))]
        if not (digits := place.lower().removeprefix("0x")).strip("0123456789abcdef"):
            number = int(digits or "0", 16)
            guesses = (number - base + start for start, base in self.addresses.items() if base is not None)
            offsets += [*(offset for offset in guesses if self.address_of(offset) == number), number]
        for section, offset in wanted + [(".text", it) for it in offsets]:
            for index, it in enumerate(self._program.fragments):
                if (it.section or ".text") == section and it.offset <= offset < it.offset + it.size:
                    return index
        return None
