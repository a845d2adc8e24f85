"""Resources, kernel descriptors and hardware registers, field by field (docs/descriptors.md)."""

import difflib
import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from isa_db.budget import Budget
from isa_db.codec.settings import settings_for
from isa_db.explain.descriptors.assignments import assign
from isa_db.explain.descriptors.checks import check, has_no_fault
from isa_db.explain.descriptors.hardware_registers import register_kind
from isa_db.explain.descriptors.window import Window, words_text
from isa_db.inputs.descriptor_words import LONGEST, Words, read_words
from isa_db.results import Diagnostic, Field, RequestError
from isa_db.store.queries.descriptors import (
    DescriptorField,
    DescriptorKind,
    alike_targets,
    descriptor_kind,
    descriptor_kinds,
    descriptor_layout,
)
from isa_db.store.queries.targets import selection
from isa_db.targets import ranges

#: An image of the simpler types may stop after four dwords.
_SHORT_IMAGE = 16
#: XYZW, XYZ1, XY01, X001, ZYXW and ZYX1.
_USUAL_SELECTS = [[int(it) for it in row] for row in ("4567", "4561", "4501", "4001", "6547", "6541")]
_LONGEST_USUAL_STRIDE = 2048


@dataclass(slots=True)
class DescriptorResult:
    target: str
    #: That which was asked for or, where the target calls the register otherwise, its name there.
    kind: str
    diagnostics: list[Diagnostic]
    #: The dword of the descriptor that `code` starts at. The bits of `fields` count from there.
    word: int = 0
    code: bytes = b""
    fields: list[Field] = field(default_factory=list)
    #: By name, what each of those fields is for (model-written) and its named values.
    definitions: dict[str, DescriptorField] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return words_text(self.code)

    @property
    def word_name(self) -> str:
        return _word_name(self.kind, self.word)


def descriptor_list() -> list[DescriptorKind]:
    return [descriptor_kind(name) for name in descriptor_kinds()]


def find_descriptor(name: str) -> DescriptorKind:
    """By any name that `descriptor` takes. Raises RequestError, with the closest names, if there is none."""
    kind, kernel_words = register_kind(name.strip()), _named_words()
    if kind not in descriptor_kinds() and kind not in kernel_words:
        close = difflib.get_close_matches(kind[:60], [*descriptor_kinds(), *kernel_words]) or list(descriptor_kinds())
        raise RequestError("unknown-descriptor", f"unknown descriptor {name[:60]!r}; choose from {', '.join(close)}")
    return descriptor_kind("kernel" if kind in kernel_words else kind)


def descriptor(
    kind: str,
    data: bytes | int | str | None = None,
    targets: Sequence[str] | None = None,
    *,
    word: int | str | None = None,
    fields: Mapping[str, int | str] | None = None,
    budget: Budget | None = None,
) -> list[DescriptorResult]:
    """Reads `data`, or else zeros, as a descriptor on each target, after setting `fields` by number or by name.

    `kind` is buffer, image, sampler, kernel, a word of that such as compute_pgm_rsrc1, or a hardware register.
    `word` is the number or name of the dword that `data` starts at. A mistake in `data` or `fields` is a diagnostic;
    a bad request raises RequestError.
    """
    asked = find_descriptor(kind)
    start = _first_word(asked, "" if word is None else str(word).strip().lower())
    if start is None:
        start = _word_number(asked, kind.strip().lower())
    chosen = settings_for(_default_targets(asked) if targets is None else targets, None, None)
    is_blank = data is None or (isinstance(data, str) and not data.strip())
    if is_blank:
        notes: list[Diagnostic] = []
        start, code = start or 0, bytes(asked.size if start is None else 4)
    else:
        start, code, notes = _placed(asked, _words(data or 0, asked), start)
    results, budget = [], budget or Budget()
    budget.charge(len(code) // 4, "dwords", len(chosen))
    for settings in chosen:
        budget.check()
        result = DescriptorResult(settings.target, asked.name, [*settings.opening_notes(), *notes], start)
        results.append(result)
        if not _find_layout(result, asked) or not code:
            continue
        layout = descriptor_layout(result.kind, result.target)
        window, errors = assign(Window(layout, start, code), fields or {})
        result.diagnostics += errors or ([] if is_blank and not fields else check(window, result.target))
        result.code, result.fields = window.code, window.fields(result.target in descriptor_kind(result.kind).partial)
        result.definitions = {name: it for name, it in layout.fields.items() if it.bits.mask & window.mask}
    return results


def likely_descriptor(text: str) -> tuple[str, str] | None:
    """The kind and the words, if a paste of four or eight dwords reads well as a buffer or an image on some GPU."""
    if len(text) > LONGEST // 10:
        return None
    code = read_words(text, descriptor_kind("image").size).code
    for kind in {16: ("buffer", "image"), 32: ("image",)}.get(len(code), ()):
        for targets in alike_targets(kind):
            window = Window(descriptor_layout(kind, targets[0]), 0, code)
            if _is_usual(window.values()) and has_no_fault(window, targets[0]):
                return kind, words_text(code)
    return None


def _is_usual(values: dict[str, int]) -> bool:
    """Much code passes the checks too, where few bits are reserved. It seldom passes these."""
    selects = [value for name, value in values.items() if name.startswith("DST_SEL")]
    is_aligned = values["BASE_ADDRESS"] % 4 == 0 or "WIDTH" in values
    has_usual_stride = values.get("STRIDE", 0) % 4 == 0 and values.get("STRIDE", 0) <= _LONGEST_USUAL_STRIDE
    is_raw = not any(selects) and not values.get("STRIDE") and 0 < values.get("NUM_RECORDS", 0) <= 1 << 32
    return is_aligned and has_usual_stride and (is_raw or selects in _USUAL_SELECTS)


def _first_word(kind: DescriptorKind, word: str) -> int | None:
    start = _word_number(kind, f"word{word}" if word.isdecimal() else word)
    if word and start is None:
        names = f", or one of {', '.join(_named_words())}" if kind.name == "kernel" else ""
        raise RequestError("bad-parameter", f"word must be 0 to {kind.size // 4 - 1}{names}, not {word[:40]!r}")
    return start


@functools.cache
def _named_words() -> dict[str, int]:
    """The kernel descriptor's words that are registers too."""
    layout = descriptor_layout("kernel", selection("default")[-1])
    return {it.word.name: it.word.offset // 4 for it in layout.fields.values() if it.word.size == 4}


def _word_name(kind: str, word: int) -> str:
    return next((name for name, at in _named_words().items() if (kind, at) == ("kernel", word)), f"word {word}")


def _word_number(kind: DescriptorKind, label: str) -> int | None:
    """For such labels as word3, sq_buf_rsrc_word3, compute_pgm_rsrc1 and rsrc1."""
    if numbered := re.search(r"word_?([0-9]{1,3})$", label):
        return int(numbered[1]) if int(numbered[1]) < kind.size // 4 else None
    named = re.search(r"rsrc[1-3]$", label) if kind.name == "kernel" else None
    return _named_words()[f"compute_pgm_{named[0]}"] if named else None


def _default_targets(kind: DescriptorKind) -> list[str]:
    """The usual ones, if they have it."""
    usual = [it for it in selection("default") if it in kind.targets]
    return usual or [it for it in (*selection("catalogue"), *sorted(kind.targets)) if it in kind.targets][:1]


def _words(data: bytes | int | str, kind: DescriptorKind) -> Words:
    if isinstance(data, int):
        data = hex(data) if data >= 0 else str(data)
    return read_words(data, kind.size) if isinstance(data, str) else Words(bytes(data), "", [])


def _placed(kind: DescriptorKind, words: Words, start: int | None) -> tuple[int, bytes, list[Diagnostic]]:
    """Where the words start, and what to say of that. Words that cannot be placed are dropped."""
    code, label, notes = words
    if any(it.severity == "error" for it in notes):
        return 0, b"", notes
    if start is None:
        start = _word_number(kind, label)
    if start is None and len(code) == 4 < kind.size:
        start = kind.alone
        message = f"one word alone is read as {_word_name(kind.name, start)}"
        notes.append(Diagnostic("note", "assumed-word", message, "For another, say which word it is."))
    fits = len(code) % 4 == 0 and 0 < len(code) <= kind.size - 4 * (start or 0)
    if fits and (start is not None or len(code) == kind.size or (kind.name, len(code)) == ("image", _SHORT_IMAGE)):
        return start or 0, code, notes
    place = f" from word {start}" if start else ""
    message = f"there are {len(code)} bytes{place}, and the whole descriptor has {kind.size}"
    help = "Give all its dwords or one of them. For a few, give the number of the first as the word."
    return 0, b"", [*notes, Diagnostic("error", "descriptor-size", message, help * (kind.size > 4))]


def _find_layout(result: DescriptorResult, kind: DescriptorKind) -> bool:
    """Follows a register to its later name, or says that there is no layout."""
    if result.target in kind.targets:
        return True
    later = [name for name in kind.later if result.target in descriptor_kind(name).targets]
    if len(later) == 1:
        result.kind = later[0]
        message = f"this is read as {later[0].upper()}, which takes the place of {kind.name.upper()} on this GPU"
        result.diagnostics.append(Diagnostic("note", "later-register", message))
        return True
    message = (
        f"no source describes {kind.name.upper() if kind.size == 4 else f'the {kind.name} descriptor'} on this GPU"
    )
    help = f"Its bits are in {' and '.join(map(str.upper, later))} there. " * bool(later)
    result.diagnostics = [
        Diagnostic("error", "no-descriptor", message, f"{help}It is known on {ranges(kind.targets)}.")
    ]
    return False
