"""What is wrong with a descriptor's words on one processor, and the words to write instead."""

import operator
from collections.abc import Iterator

from isa_db.analysis.differences import bit_range
from isa_db.explain.descriptors.window import Window, register_count, value_words, words_text
from isa_db.program.kernel_descriptor import VGPR_BLOCKS
from isa_db.results import Diagnostic, Fix, Severity
from isa_db.store.bits import Bits
from isa_db.store.queries.descriptors import alike_targets, descriptor_kind, descriptor_layout, descriptor_rules
from isa_db.targets import ranges

_COMPARISONS = {"=": operator.eq, "?=": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt}
_MOST_NAMES_LISTED = 10


def check(window: Window, target: str) -> list[Diagnostic]:
    kind = window.layout.kind
    if kind in ("buffer", "image") and len(window.code) >= 16 and not window.number:
        return [Diagnostic("note", "unbound", "every bit is 0, so the resource is unbound: loads give 0")]
    found = list(_faults(window, target))
    # A poor choice of bounds check is no sign of another layout.
    is_foreign = any(it.severity != "note" and it.code != "bounds-check" for it in found)
    if is_foreign and (others := list(_targets_that_fit(window))):
        message = f"these words may be for another GPU: they pass the checks on {ranges(others)}"
        found.append(Diagnostic("note", "other-generation", message))
    return found


def has_no_fault(window: Window, target: str) -> bool:
    return all(it.severity == "note" for it in _faults(window, target))


def _targets_that_fit(window: Window) -> Iterator[str]:
    kind = window.layout.kind
    for targets in alike_targets(kind):
        if has_no_fault(window._replace(layout=descriptor_layout(kind, targets[0])), targets[0]):
            yield from targets


def _faults(window: Window, target: str) -> Iterator[Diagnostic]:
    fields, values, number = window.layout.fields, window.values(), window.number
    #: The bits that a rule has spoken of.
    told = 0
    for rule in descriptor_rules(window.layout.kind, target):
        name = rule.tests[0][0]
        bits = Bits([1 << int(name)]) if name.isdigit() else fields[name].bits
        known = {**values, name: bits.get(number)} if name.isdigit() and bits.mask & window.mask else values
        if all(_holds(*test, known) for test in rule.tests):
            told |= bits.mask
            message = rule.message.format(field=name, value=known[name])
            yield _about(window, bits, name, rule.fix, Diagnostic(rule.severity, rule.code, message, rule.help))
    for name, value in values.items():
        field = fields[name]
        if field.values and not field.notation and value not in field.values and not field.bits.mask & told:
            names = [f"{number} ({it.name})" for number, it in field.values.items()]
            help = f"It takes {', '.join(names)}." if len(names) <= _MOST_NAMES_LISTED else ""
            message = f"{name} is {value}, which means nothing on this GPU"
            fix = field.default if field.default in field.values else None
            yield _about(window, field.bits, name, fix, Diagnostic("error", "reserved-value", message, help))
    if unnamed := number & window.unnamed() & ~told:
        yield _unnamed_bits(window, Bits.of_mask(unnamed), target in descriptor_kind(window.layout.kind).partial)
    if window.layout.kind == "kernel":
        yield from _kernel_counts(window, values)


def _holds(name: str, comparison: str, other: int | str, values: dict[str, int]) -> bool:
    """A test of a field that was not given fails, unless it is written `?=`."""
    right = values.get(other) if isinstance(other, str) else other
    if name not in values or right is None:
        return comparison == "?="
    return bool(_COMPARISONS[comparison](values[name], right))


def _about(window: Window, bits: Bits, name: str, fix: int | None, diagnostic: Diagnostic) -> Diagnostic:
    """Gives the diagnostic the offset of the dword where the bits start, and the fix that sets them."""
    diagnostic.offset = 4 * (((bits.mask & -bits.mask).bit_length() - 1) // 32 - window.word)
    if fix is not None:
        note = "clears it"
        if field := window.layout.fields.get(name):
            note = f"sets {name} to {fix}" + (f" ({value_words(field, fix)})" if field.values else "")
        diagnostic.fixes.append(Fix(words_text(window.with_bits(bits, fix).code), False, note))
    return diagnostic


def _unnamed_bits(window: Window, bits: Bits, is_partial: bool) -> Diagnostic:
    places = []
    for word in range(window.word, window.word + len(window.code) // 4):
        if runs := Bits.of_mask(bits.mask >> 32 * word & 0xFFFFFFFF).masks:
            spans = ", ".join(bit_range(it.bit_length() - 1, (it & -it).bit_length() - 1) for it in reversed(runs))
            places.append(spans + (f" of word {word}" if window.layout.size > 4 else ""))
    where = "; ".join(places)
    if is_partial:
        message = f"bits are set that no source describes on this GPU: {where}"
        return _about(window, bits, "", None, Diagnostic("note", "undescribed-bits", message))
    severity: Severity = "error" if window.layout.kind == "kernel" else "warning"
    layouts = (descriptor_layout(window.layout.kind, targets[0]) for targets in alike_targets(window.layout.kind))
    elsewhere = dict.fromkeys(
        name for it in layouts for name, field in it.fields.items() if field.bits.mask & bits.mask
    )
    help = f"Other GPUs have {', '.join(elsewhere)} there." if 0 < len(elsewhere) <= _MOST_NAMES_LISTED else ""
    return _about(window, bits, "", 0, Diagnostic(severity, "reserved-bits", f"reserved bits are set: {where}", help))


def _kernel_counts(window: Window, values: dict[str, int]) -> Iterator[Diagnostic]:
    """The checks that take arithmetic. llvm-mc refuses both."""
    fields, name = window.layout.fields, "USER_SGPR_COUNT"
    asked = sum(fields[it].sgprs * value for it, value in values.items())
    if values.get(name, asked) < asked:
        message = f"{name} is {values[name]}, but the user SGPRs that are enabled take {asked}"
        fix = asked if asked <= fields[name].bits.largest else None
        yield _about(window, fields[name].bits, name, fix, Diagnostic("error", "field-conflict", message))
    offset, total = register_count(window, name := "ACCUM_OFFSET"), register_count(window, VGPR_BLOCKS)
    if offset and total and offset > total:
        message = f"{name} starts the AGPRs at {offset}, past the wave's {total} vector registers"
        yield _about(window, fields[name].bits, name, None, Diagnostic("error", "field-conflict", message))
