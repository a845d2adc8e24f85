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


def unknown_symbols(text: str, known: Mapping[str, int]) -> list[str]:
    places = (index or value for index, value in _NEEDS_NUMBER.findall(text))
    return [name for name in dict.fromkeys(_NAME.findall(" ".join(places))) if name not in known]


def mistake_despite(
    unknown: list[str], text: str, attempt: Callable[[dict[str, int]], Instruction | Refusal]
) -> tuple[Refusal, dict[str, int]] | None:
    """A refusal of a part of the line that has no unknown symbol, and the values with which the assembler got there.

    None if some values make the line right, or if the mistake may lie in the values that were tried.
    """
    if len(unknown) > _MOST_SYMBOLS:
        return None
    guesses = dict.fromkeys(unknown, 0)
    if isinstance(best := attempt(guesses), Instruction):
        return None
    for name in unknown if best.code != "unknown-instruction" else ():
        for value in _GUESSES[1:]:
            if isinstance(outcome := attempt(guesses | {name: value}), Instruction):
                return None
            if _progress(outcome) > _progress(best):
                best, guesses = outcome, guesses | {name: value}
    # Whether two operands are one register, or lie in one bank, depends on the values wherever the rule points.
    depends_on_values = best.breaks_rule and best.code not in ("literal-count", "modifier-conflict")
    culprit = text[slice(*best.span)] if best.span else text
    is_certain = not (depends_on_values or set(_NAME.findall(culprit)) & set(unknown))
    return (best, guesses) if is_certain and best.code != "undefined-symbol" else None


def _progress(refusal: Refusal) -> tuple[bool, int]:
    return refusal.breaks_rule, refusal.span[0] if refusal.span else 0
