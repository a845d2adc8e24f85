"""Says why a target refuses a line, in the light of the other targets."""

from isa_db.codec.machine import split_suffix
from isa_db.codec.refusal import Refusal
from isa_db.explain.settings import Settings
from isa_db.results import Diagnostic
from isa_db.store.database import query


def explain_refusal(refusal: Refusal, line: str, settings: Settings) -> Diagnostic:
    """The diagnostic has columns in `line`, and no line number."""
    start, end = refusal.span or (0, len(line))
    code, message, culprit = refusal.code, refusal.message, line[start:end].lower()
    if code == "unknown-instruction":
        known = query("SELECT 1 FROM form WHERE mnemonic = ? LIMIT 1", split_suffix(culprit)[0])
        message = f"{'instruction not supported on this GPU' if known else 'invalid instruction'}: {message}"
    elif code == "modifier-unavailable":
        name = culprit.partition(":")[0].strip()
        if not any(name in layout.modifiers for layout in settings.machine.layouts):
            message = f"{name} modifier is not supported on this GPU: {settings.target} has no {name}"
    return Diagnostic("error", code, message, refusal.help, column=start + 1, end_column=max(end, start + 1) + 1)
