"""Reads macros' bodies and included files in the place of the lines that call for them, within the budget."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from isa_db.asm.conditions import Conditions
from isa_db.asm.reader import Reader
from isa_db.asm.reporter import Reporter
from isa_db.budget import Budget, OverBudget
from isa_db.codec.refusal import Refusal

if TYPE_CHECKING:
    from isa_db.asm.macros import Macro

#: llvm-mc's limit, in which repetitions count too; and ours, with included files.
MAX_MACRO_DEPTH = 20
MAX_DEPTH = 40

# A few lines can ask for any amount of expanded text, so it is charged by the time and memory that it takes. The costs
# below are in steps. Each line is 1 besides.
STEPS_FOR_ONE_UNIT = 10
#: For the expansion of one line of the program: an endless one ends within seconds.
MAX_STEPS = 10_000_000
#: The budget is charged when so many have gathered.
_STEPS_AT_ONCE = 200
CHARACTERS_FOR_ONE = 16
EXPANSION_COST = 36
STATEMENT_COST = 8
#: As much as a line of the program itself.
DWORD_COST = STEPS_FOR_ONE_UNIT
#: For each character of a line that is split into tokens.
PARSING_COST = 2
#: For an instruction that has not been seen, and for one that needs more than the codec's tables.
NEW_INSTRUCTION_COST = 100
UNUSUAL_INSTRUCTION_COST = 600


class LeaveExpansion(Exception):
    """`.exitm`: ends the innermost macro or repetition."""


class LeaveAll(Exception):
    """Ends all the expansions that the present line of the program has started."""


class EndOfProgram(Exception):
    """`.end`."""


class Expander:
    def __init__(self, read: Callable[[Reader], None], conditions: Conditions, reporter: Reporter, budget: Budget):
        self.macros: dict[str, Macro] = {}
        self.is_alternate = False
        #: The macros and repetitions that are being read.
        self.macro_depth = 0
        self._read, self._conditions, self._reporter, self._budget = read, conditions, reporter, budget
        self._depth = self._calls = 0
        #: The steps that the budget has not been charged for yet; and those that it has, for the present line.
        self._unpaid = self._paid = 0
        self._files: dict[str, list[str]] = {}

    def call(self, macro: "Macro", arguments: Sequence[str]) -> None:
        if self.macro_depth >= MAX_MACRO_DEPTH:
            self._give_up(f"macros cannot be nested more than {MAX_MACRO_DEPTH} levels deep")
        self._calls += 1
        self.repeat(macro, [arguments], 1, self._calls - 1)

    def repeat(
        self, macro: "Macro", argument_lists: Iterable[Sequence[str]], count: int, calls: int | None = None
    ) -> None:
        """Reads the body `count` times, once for each list of arguments."""
        self.macro_depth += 1
        open_conditions = len(self._conditions.open)
        try:
            self._enter(
                macro.name, self._readers(macro, argument_lists, count, self._calls if calls is None else calls)
            )
        except LeaveExpansion:
            self._conditions.unwind(open_conditions)
        finally:
            self.macro_depth -= 1

    def _readers(
        self, macro: "Macro", argument_lists: Iterable[Sequence[str]], count: int, calls: int
    ) -> Iterator[Reader]:
        caller = self._reporter.location
        self.charge(count * (EXPANSION_COST + len(macro.lines)))
        for arguments in argument_lists:
            lines = macro.expanded(arguments, calls, self.is_alternate, self._charge_characters)
            yield Reader(lines, macro.line, macro.file, macro.name, caller, True)

    def include(self, name: str, load: Callable[[str], str]) -> None:
        """The first time, a file costs what the program's own lines do."""
        caller, is_repeated = self._reporter.location, name in self._files
        if not is_repeated:
            text = load(name)
            self._budget.charge_repeated(text.count("\n"), "included lines")
            self._files[name] = text.split("\n")
        lines = self._files[name]
        self.charge(EXPANSION_COST + (len(lines) + sum(map(len, lines)) // CHARACTERS_FOR_ONE if is_repeated else 0))
        self._enter(name, [Reader(lines, 1, name, None, caller, is_charged=is_repeated)])

    def _enter(self, name: str, readers: Iterable[Reader]) -> None:
        if self._depth >= MAX_DEPTH:
            self._give_up(f"includes, macros and repetitions cannot be nested more than {MAX_DEPTH} levels deep")
        caller, is_outermost, open_conditions = self._reporter.location, not self._depth, len(self._conditions.open)
        self._depth += 1
        if is_outermost:
            self._paid = 0
        try:
            for reader in readers:
                self._read(reader)
        except LeaveAll:
            if not is_outermost:
                raise
            self._conditions.unwind(open_conditions)
        except OverBudget as error:
            if not is_outermost:
                raise
            what = f"with the expansion of {name} on line {caller.line}"
            if self._paid > MAX_STEPS:
                raise OverBudget(error.code, f"{what}, the work passes the limit of {MAX_STEPS:,} steps") from None
            if self._budget.spent > (limit := self._budget.work):
                raise OverBudget(error.code, f"{what}, the work passes the limit of {limit:,} in all") from None
            raise
        finally:
            self._depth -= 1

    def _give_up(self, message: str) -> None:
        """A macro that calls itself twice would otherwise meet the limit a million times."""
        self._reporter.report(
            "error", Refusal("too-deep", message, help="Does a macro or a file call itself without end?")
        )
        raise LeaveAll

    def charge(self, steps: int) -> None:
        self._unpaid += steps
        if self._unpaid >= _STEPS_AT_ONCE:
            self._paid += self._unpaid
            if self._depth and self._paid > MAX_STEPS:
                raise OverBudget("too-much-work", "an expansion is too long")
            units, self._unpaid = self._unpaid // STEPS_FOR_ONE_UNIT, 0
            self._budget.charge_repeated(units, "lines of expansions")

    def _charge_characters(self, count: int) -> None:
        self.charge(count // CHARACTERS_FOR_ONE)
