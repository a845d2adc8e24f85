"""The limits on one piece of work. A budget is passed in, and charged as the work runs."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from isa_db.results import RequestError

#: Lines or dwords, times targets.
MAX_WORK = 20_000_000
#: Distinct refused lines for which fixes and other targets are searched. Each search costs a hundred lines' work.
MAX_SEARCHED = 100

T = TypeVar("T")


class OverBudget(RequestError):
    """The work was stopped. A larger budget may let it finish."""


class Budget:
    """Serves one request, whatever the number of its targets and mistakes."""

    __slots__ = ("_excess", "_repeated", "_searched", "_targets_left", "searches", "spent", "work")

    def __init__(self, work: int = MAX_WORK, searches: int = MAX_SEARCHED) -> None:
        self.work = work
        self.searches = searches
        self.spent = 0
        self._searched: set[str] = set()
        #: The work that first passed the limit. A caller that goes on is refused for the same cause.
        self._excess = ""
        #: What the present target has been charged that the others will be too, and how many of them are still to come.
        self._repeated = self._targets_left = 0

    def charge(self, amount: int, unit: str, targets: int = 1) -> None:
        """Call it before the work is done. `unit` says what `amount` counts, such as "lines"."""
        self.spent += amount * targets
        if self.spent > self.work:
            raise self._refusal(amount, unit, targets)

    def for_each(self, targets: Sequence[T]) -> Iterator[T]:
        """Goes through the targets of one input, so that `charge_repeated` knows how many are left."""
        try:
            for done, target in enumerate(targets, 1):
                self._repeated, self._targets_left = 0, len(targets) - done
                yield target
        finally:
            self._targets_left = 0

    def charge_repeated(self, amount: int, unit: str) -> None:
        """For work that is the same on each target. If they cannot all afford it, the first does not start on it."""
        self._repeated += amount
        if self.spent + amount + self._repeated * self._targets_left > self.work:
            self.spent += amount + self._repeated * self._targets_left
            raise self._refusal(amount, unit, self._targets_left + 1)
        self.charge(amount, unit)

    def _refusal(self, amount: int, unit: str, targets: int) -> OverBudget:
        self._excess = self._excess or f"{amount:,} {unit}" + f" on {targets} targets" * (targets > 1)
        return OverBudget("too-much-work", f"with {self._excess}, the work passes the limit of {self.work:,} in all")

    def check(self) -> None:
        """Call it between steps that are paid for. A subclass that watches the time stops the work here."""
        self.charge(0, "")

    def may_search(self, line: str) -> bool:
        """Whether a refused line gets a search for fixes. Past the limit, it gets its cause alone."""
        self.check()
        if len(self._searched) < self.searches:
            self._searched.add(line.strip())
        return line.strip() in self._searched

    @property
    def has_searched(self) -> bool:
        return bool(self._searched)

    def was_searched(self, line: str) -> bool:
        return line.strip() in self._searched
