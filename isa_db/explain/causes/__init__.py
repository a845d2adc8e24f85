"""Says why a target refuses a line, where the line does work, and what to write instead.

Each kind of mistake has a module, with the words for its cause beside the edits that may mend it.
"""

import functools
import re
from collections.abc import Mapping, Sequence

from isa_db.analysis.meaning import OnTarget
from isa_db.budget import Budget
from isa_db.codec.refusal import Refusal
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import Subtarget
from isa_db.explain.causes.amd_spellings import spelling_cause
from isa_db.explain.causes.atomics import atomic_cause
from isa_db.explain.causes.case import Case, RefusalCause
from isa_db.explain.causes.equivalents import first_equivalents, remembered_answer
from isa_db.explain.causes.fixes import HABIT_RULES, find_fixes
from isa_db.explain.causes.mnemonics import mnemonic_cause, reused_name
from isa_db.explain.causes.modifiers import duplicate_cause, missing_cause, order_cause, unavailable_cause, value_cause
from isa_db.explain.causes.operands import ADVICE, count_cause, operand_cause, read_only_cause
from isa_db.explain.causes.origins import compare_with_origins, likely_origins
from isa_db.explain.causes.parsed_line import UsedSymbols, parse_line
from isa_db.explain.causes.support import SETTING_CODES, working
from isa_db.results import Diagnostic, Fix
from isa_db.targets import ranges

__all__ = ["explain_refusal"]

_SLIPS = ("syntax", "unknown-instruction", "unknown-modifier", "undefined-symbol")
_NAME = re.compile(r"[A-Za-z_.$][\w.$]*")


_Explanation = tuple[RefusalCause, Sequence[Fix]]


def explain_refusal(
    refusal: Refusal,
    line: str,
    settings: Settings,
    symbols: Mapping[str, int] | None = None,
    budget: Budget | None = None,
    origin: OnTarget | None = None,
) -> Diagnostic:
    """`refusal` is that of `settings.subtarget`. The diagnostic has columns in `line`, and no line number.

    A fix is exact if it does what `origin` does: the line on the GPU that it was written for, if that is known.
    """
    if refusal.code in ("too-long", "too-deep"):
        return _diagnostic(line, RefusalCause(refusal.code, refusal.message, span=refusal.span))
    used = tuple((name, symbols[name]) for name in _NAME.findall(line) if name in symbols) if symbols else ()
    if budget and not budget.may_search(line):
        return _diagnostic(line, _briefly(refusal, line, settings, used, budget))
    first = Settings(first_equivalents(parse_line(line, used).name)[settings.target], settings.wave, settings.true16)
    diagnostic = _diagnostic(line, *(_as_assembled(line, first, used) or _thoroughly(refusal, line, first, used)))
    diagnostic.message = diagnostic.message.replace(first.target, settings.target)
    may_mislead = diagnostic.fixes or diagnostic.code == "register-width"
    if may_mislead and (origins := [origin] if origin else likely_origins(line, used, settings.target)):
        compare_with_origins(diagnostic, refusal, origins, settings.target, first, used)
    return diagnostic


@functools.lru_cache(maxsize=2048)
def _as_assembled(line: str, settings: Settings, symbols: UsedSymbols) -> _Explanation | None:
    """Serves all equivalent processors, so only the message may name the target. None if the codec takes the line."""
    refusal = remembered_answer(settings.subtarget, line, symbols)
    return _thoroughly(refusal, line, settings, symbols) if isinstance(refusal, Refusal) else None


def _briefly(refusal: Refusal, line: str, settings: Settings, symbols: UsedSymbols, budget: Budget) -> RefusalCause:
    subtarget, refusal = _furthest(refusal, line, settings, symbols)
    cause = _cause(Case(refusal, parse_line(line, symbols), subtarget, thorough=False), ())
    closing = f"Fixes and other targets are searched for the first {budget.searches} refused lines only."
    return cause._replace(help=[*cause.help, closing], span=cause.span or refusal.span)


def _thoroughly(refusal: Refusal, line: str, settings: Settings, symbols: UsedSymbols) -> _Explanation:
    subtarget, furthest = _furthest(refusal, line, settings, symbols)
    case = Case(furthest, parse_line(line, symbols), subtarget)
    # A fix never relies on a true16 setting that was not asked for.
    fixes = find_fixes(case, settings.wave) if subtarget.true16 == settings.subtarget.true16 else ()
    cause = _cause(case, fixes)
    cause = cause._replace(help=[*cause.help, reused_name(case, fixes)], span=cause.span or furthest.span)
    return cause._replace(help=_with_support(cause, case, settings)), fixes


def _furthest(refusal: Refusal, line: str, settings: Settings, symbols: UsedSymbols) -> tuple[Subtarget, Refusal]:
    """A setting that was left open is not the mistake: the one that gets past it shows the real one."""
    if refusal.code in SETTING_CODES and refusal.span:
        for subtarget in settings.subtargets[1:]:
            other = remembered_answer(subtarget, line, symbols)
            if isinstance(other, Refusal) and other.code not in (*SETTING_CODES, "unknown-instruction"):
                return subtarget, other
    return settings.subtarget, refusal


def _cause(case: Case, fixes: Sequence[Fix]) -> RefusalCause:
    refusal, best, culprit = case.refusal, case.best, case.culprit
    as_refused = RefusalCause(refusal.code, refusal.message, [refusal.help, ADVICE.get(refusal.code, "")])
    if spelling := spelling_cause(case, fixes):
        return spelling
    if habit := next((rule for fix in fixes for rule in HABIT_RULES if fix.note == rule), None):
        return RefusalCause("syntax", f"failed parsing operand: {habit[0].lower()}{habit[1:-1]}")
    if refusal.code == "unknown-instruction" and case.statement.operations:
        return mnemonic_cause(case, fixes)
    if best is None:
        return as_refused
    if found := read_only_cause(case) or atomic_cause(case):
        return found
    if culprit and culprit in case.statement.modifiers:
        if refusal.code in ("modifier-unavailable", "surplus-operand", "operand-kind"):
            return unavailable_cause(case, best.form, culprit)
        if refusal.code == "modifier-order":
            return order_cause(case, best.form)
        duplicate = duplicate_cause(case, best.form, culprit) if refusal.code == "duplicate-modifier" else None
        return count_cause(case, best) or duplicate or value_cause(as_refused, culprit)
    if refusal.code == "image-dmask":
        return as_refused._replace(message=f"{refusal.message}, and a dmask that is left out is 0")
    missing = missing_cause(case, best.form) if refusal.code == "missing-modifier" else None
    return count_cause(case, best) or missing or operand_cause(case, best) or as_refused


def _with_support(cause: RefusalCause, case: Case, settings: Settings) -> list[str]:
    """The help, and where the line works as it stands."""
    if not (support := working(case.statement.line, case.statement.symbols, settings.wave, settings.true16)):
        return [*cause.help, "" if cause.code in _SLIPS else "No GPU takes the line as it stands."]
    places = [f"with {needed} " * bool(needed) + f"on {ranges(targets)}" for needed, targets in support.items()]
    # That a part of the line exists on just these targets adds nothing.
    kept = [sentence for sentence in cause.help if not sentence.endswith(f" {places[0]}.")]
    return [*kept, f"The line works {'; and '.join(places)}."]


def _diagnostic(line: str, cause: RefusalCause, fixes: Sequence[Fix] = ()) -> Diagnostic:
    start, end = cause.span or (len(line) - len(line.lstrip()), len(line.rstrip()))
    message, help = (text.replace(") (not ", "; not ") for text in (cause.message, " ".join(filter(None, cause.help))))
    if not message.isprintable():
        message = "".join(it if it.isprintable() or it == "\t" else f"U+{ord(it):04X}" for it in message)
    return Diagnostic("error", cause.code, message, help, list(fixes), None, start + 1, max(end, start + 1) + 1)
