"""The limits on one piece of work. A budget is passed in, and charged as the work runs."""

from isa_db.results import RequestError

#: Lines or dwords, times targets.
MAX_WORK = 20_000_000
#: Distinct refused lines for which fixes and other targets are searched. Each search costs a hundred lines' work.
MAX_SEARCHED = 100


class OverBudget(RequestError):
    """The work was stopped. A larger budget may let it finish."""


class Budget:
    """Serves one request, whatever the number of its targets and mistakes."""

    __slots__ = ("_searched", "searches", "spent", "work")

    def __init__(self, work: int = MAX_WORK, searches: int = MAX_SEARCHED) -> None:
        self.work = work
        self.searches = searches
        self.spent = 0
        self._searched: set[str] = set()

    def charge(self, amount: int, unit: str, targets: int = 1) -> None:
        """Call it before the work is done. `unit` says what `amount` counts, such as "lines"."""
        self.spent += amount * targets
        if self.spent > self.work:
            what = f"{amount:,} {unit}" + f" on {targets} targets" * (targets > 1)
            raise OverBudget("too-much-work", f"with {what}, the work passes the limit of {self.work:,} in all")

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
