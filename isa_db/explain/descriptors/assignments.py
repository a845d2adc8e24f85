"""Setting a descriptor's fields by name."""

import difflib
import re
from collections.abc import Iterable, Mapping

from isa_db.explain.descriptors.window import Window
from isa_db.results import Diagnostic
from isa_db.store.queries.descriptors import DescriptorField, alike_targets, descriptor_layout
from isa_db.targets import ranges

_NUMBER = re.compile(r"0X[0-9A-F]{1,20}|0B[01]{1,64}|-?(?:0|[1-9]\d{0,20})")
#: What LLVM and Mesa put before the names of values.
_PREFIX = re.compile(r"BUF_FMT_|(?:BUF|IMG)_(?:DATA|NUM)_FORMAT_|GFX\d+_FORMAT_|SQ_SEL_|SQ_TEX_|OOB_SELECT_")
#: Each costs a search for the nearest names.
_MOST_ERRORS = 4


def assign(window: Window, fields: Mapping[str, int | str]) -> tuple[Window, list[Diagnostic]]:
    """A field that cannot be set is an error, and the others are set all the same, until there are too many errors."""
    errors: list[Diagnostic] = []
    for given_name, given in fields.items():
        if len(errors) == _MOST_ERRORS:
            break
        field = window.layout.fields.get(given_name.upper())
        if not field:
            errors.append(_unknown_field(window, given_name.upper()[:60]))
        elif field.bits.mask & ~window.mask:
            message = f"{field.name} is not wholly in the words that were given"
            errors.append(Diagnostic("error", "unknown-field", message, "Give the whole descriptor, or its word."))
        elif isinstance(value := _value(field, given), Diagnostic):
            errors.append(value)
        else:
            window = window.with_bits(field.bits, value)
    return window, errors


def _unknown_field(window: Window, name: str) -> Diagnostic:
    kind = window.layout.kind
    having = [it for same in alike_targets(kind) if name in descriptor_layout(kind, same[0]).fields for it in same]
    help = f"It exists on {ranges(having)}. " * bool(having) + _nearest(name, window.layout.fields)
    return Diagnostic("error", "unknown-field", f"there is no field {name} on this GPU", help.strip())


def _value(field: DescriptorField, given: int | str) -> int | Diagnostic:
    text, largest = str(given).strip().upper()[:60], field.bits.largest
    names = {} if field.notation else {it.name: number for number, it in field.values.items()}
    named = names.get(_PREFIX.sub("", text, count=1)) if isinstance(given, str) else None
    number = int(text, 0) if _NUMBER.fullmatch(text) else None
    # Only offsets and biases are signed.
    lowest = -(largest + 1) // 2 if field.notation == "signed_fixed" or field.bits.width == 64 else 0
    fits = number is not None and lowest <= number <= largest
    if fits and named not in (None, number):
        message = f"{field.name}={text} is ambiguous: it is a number, and the name of the value {named}"
        return Diagnostic("error", "field-value", message, "Write the number in hex.")
    if named is not None:
        return named
    if fits and number is not None:
        return number & largest
    message = f"{field.name} takes {lowest} to {largest}{' or the name of a value' * bool(names)}, not {text}"
    return Diagnostic("error", "field-value", message, _nearest(text, names))


def _nearest(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(known))
    return f"The nearest: {', '.join(close)}." if close else ""
