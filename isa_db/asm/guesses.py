"""Judges an instruction whose symbols have no values, by trying some. A line in a bug report is often like that."""

import re
from collections.abc import Callable, Mapping

from isa_db.codec.instruction import Instruction
from isa_db.codec.refusal import Refusal

#: A register's index, or a modifier's value.
_NEEDS_NUMBER = re.compile(r"(?<![\w.$])(?:(?:v|s|a|acc|ttmp)\[([^\]]*+)\]|offset[01]?:([^\s,]++))", re.IGNORECASE)
_NAME = re.compile(r"(?<![\w.$])[A-Za-z_.$][\w.$]*+(?!\()")
#: Among them is every alignment and parity that a register may need, also where a number is subtracted.
_GUESSES = (0, 1, 2, 3, 4, 8, 16, 17, 18, 19)
_MOST_SYMBOLS = 12
#: One whose width is the same whatever its symbol stands for.
_FIXED_WIDTH = re.compile(r"\w++\[\s*+([\w.$]++)[-+\d\s]*+(?::\s*+\1[-+\d\s]*+)?\]")
_SCALAR_INDEX = re.compile(r"(?<![\w.$])(?:s|ttmp)\[[^\]]*?[A-Za-z_.$]", re.IGNORECASE)
_BEFORE_MODIFIER = re.compile(r"\s*+\w++\s.*[\w\]]\s++")

Guesses = dict[str, int]


def mistake_despite_symbols(
    text: str, refusal: Refusal, known: Mapping[str, int], attempt: Callable[[Guesses], Instruction | Refusal]
) -> tuple[Refusal, Guesses] | None:
    """For a line whose `refusal` is of an unknown symbol: another that holds for any value, and the values tried.

    None if some values make the line right, or if the mistake may lie in the values that were tried.
    """
    if refusal.span and _BEFORE_MODIFIER.fullmatch(text, 0, refusal.span[0]):
        return None  # with no comma before it, the name is more likely a misspelt modifier than a symbol
    places = " ".join(index or value for index, value in _NEEDS_NUMBER.findall(text))
    varied = [name for name in dict.fromkeys(_NAME.findall(places)) if name not in known]
    # A name that is a whole operand may be a misspelt register too, so one value for it is enough.
    lone = [name for name in _NAME.findall(text, *refusal.span or (0, 0)) if name not in known]
    guesses = dict.fromkeys(varied + lone, 0)
    if not 0 < len(guesses) <= _MOST_SYMBOLS or isinstance(best := attempt(guesses), Instruction):
        return None
    for name in varied if best.code != "unknown-instruction" else ():
        for value in _GUESSES[1:]:
            if isinstance(outcome := attempt(guesses | {name: value}), Instruction):
                return None
            if _progress(outcome, text) > _progress(best, text):
                best, guesses = outcome, guesses | {name: value}
    return (best, guesses) if _is_certain(best, text, guesses) else None


def _progress(refusal: Refusal, text: str) -> tuple[bool, int]:
    """Whether all the operands fit, and how many come before the one that is refused."""
    return refusal.breaks_rule, text.count(",", 0, refusal.span[0] if refusal.span else 0)


def _is_certain(refusal: Refusal, text: str, guesses: Guesses) -> bool:
    if refusal.breaks_rule:  # whether two operands are one register, or lie in one bank, depends on the values
        return refusal.code == "constant-bus" and not _SCALAR_INDEX.search(text)
    culprit = text[slice(*refusal.span)] if refusal.span else text
    if guesses.keys().isdisjoint(_NAME.findall(culprit)):
        return refusal.code != "undefined-symbol"
    return refusal.code in ("register-width", "register-class") and bool(_FIXED_WIDTH.fullmatch(culprit))
