"""One refused line on one subtarget, and what is said about it."""

from collections.abc import Sequence
from typing import NamedTuple

from isa_db.codec.forms import Form
from isa_db.codec.matching import Attempt, Rejection
from isa_db.codec.refusal import Refusal
from isa_db.codec.subtarget import Subtarget
from isa_db.codec.syntax import Argument
from isa_db.explain.causes.parsed_line import ParsedLine, Span


class RefusalCause(NamedTuple):
    code: str
    message: str
    #: Whole sentences; empty ones are left out.
    help: Sequence[str] = ()
    #: None keeps the codec's.
    span: Span | None = None


class Edit(NamedTuple):
    """A change that may mend a line, or one of its mistakes."""

    line: str
    exact: bool
    note: str = ""
    #: Worth keeping even if the line then has another mistake to mend.
    chains: bool = True
    #: Guesses what was meant, or takes something away. A fix does so once at most, or only within one `habit`.
    guesses: bool = False
    #: Names a mistake that people make in every operand of a line, such as a wrong width.
    habit: str = ""
    #: The text that it leaves out, which must be the user's and not an earlier edit's.
    drops: str = ""


class Case(NamedTuple):
    refusal: Refusal
    statement: ParsedLine
    subtarget: Subtarget
    #: False past the limit of a request, when other targets are not consulted.
    thorough: bool = True

    @property
    def target(self) -> str:
        return self.subtarget.target

    @property
    def culprit(self) -> Argument | None:
        return self.statement.argument_at(self.refusal.span)

    @property
    def best(self) -> Attempt | None:
        return self.refusal.best if isinstance(self.refusal, Rejection) else None

    @property
    def attempts(self) -> list[Attempt]:
        """The best first."""
        if not isinstance(self.refusal, Rejection):
            return []
        return [self.refusal.best, *(it for it in self.refusal.attempts if it is not self.refusal.best)]

    @property
    def forms(self) -> list[Form]:
        """Of the mnemonic, whatever its suffix."""
        return self.subtarget.named[self.statement.name]


def sentence(text: str) -> str:
    """Names keep their case, so only a leading English word is capitalised."""
    first = text.partition(" ")[0]
    return (text[0].upper() + text[1:] if first.isalpha() else text) + "."
