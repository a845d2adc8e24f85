"""A descriptor's words as people paste them: machine code's forms, and also short numbers and labelled registers."""

import re
from typing import NamedTuple

from isa_db.inputs.pastes import read_code
from isa_db.results import Diagnostic, RequestError
from isa_db.text import plain

#: In characters. The longest descriptor takes about 1,600 as a C array of bytes.
LONGEST = 8000

_NUMBER = r"(?:0x[0-9a-f]{1,8}u?|-?[0-9]{1,10}u?|[0-9a-f]{1,8})(?!\w)"
#: A name before a value, as in `s[0:3] =`, `SQ_BUF_RSRC_WORD3 <-`, `.word3 =` or, from a debugger, `s4`.
_LABEL = r"(?![0-9a-f]++\s*+:)([a-z_.$][\w.$]*+(?:\[\d++(?::\d++)?\])?)\s*+(?:=|:|<-)|(?:\$?(s\d++|ttmp\d++))(?=\s)"
_ANY_LABEL = re.compile(rf"(?<![\w.$])(?:{_LABEL})", re.IGNORECASE)
#: A debugger repeats the value in decimal.
_LABELLED = re.compile(rf"(?:{_LABEL})\s*+({_NUMBER})(?:[ \t]++(-?[0-9]{{1,10}})(?!\w))?[\s,;]*+", re.IGNORECASE)
_LIST = re.compile(rf"[\s{{\[(<]*+(?:{_NUMBER}[\s,]*+)++[\s}}\])>;]*+", re.IGNORECASE)
_IR_TYPE = re.compile(r"<\d++ x i32>|\bi32\b")
_BYTE = re.compile(r"(?:0x)?[0-9a-f]{2}")
_WORD_VALUES = 1 << 32


class Words(NamedTuple):
    code: bytes
    #: The name that stood before the first value, in lower case.
    label: str
    diagnostics: list[Diagnostic]


def read_words(text: str, size: int) -> Words:
    """`size` is that of the whole descriptor in bytes, which tells a list of small words from one of bytes."""
    if len(text) > LONGEST:
        raise RequestError("bad-parameter", f"a descriptor is at most {LONGEST} characters")
    label, text = _without_labels(plain(text))
    untyped = _IR_TYPE.sub("", text)
    numbers = re.findall(r"-?\w+", untyped.lower()) if _LIST.fullmatch(untyped) else []
    is_bytes = len(numbers) % 4 == 0 and untyped == text and all(map(_BYTE.fullmatch, numbers))
    if 0 < 4 * len(numbers) <= size and not is_bytes:
        return _listed_words([it.removesuffix("u") for it in numbers], label, is_decimal=untyped != text)
    paste = read_code(text)
    return Words(bytes(paste.code), label, list(paste.diagnostics))


def _listed_words(numbers: list[str], label: str, is_decimal: bool) -> Words:
    """Registers are written without their leading zeros, or in decimal. In code, these would be narrower."""
    bare = [it for it in numbers if not it.startswith(("0x", "-"))]
    is_hex = any(not it.isdigit() or (it[0] == "0" and len(it) > 1) for it in bare)
    notes = []
    if not is_hex and not is_decimal and len(bare) == len(numbers):
        is_hex = max(map(len, bare)) == 8  # as in a paste of code
        if any(len(it) > 1 for it in bare):
            message = f"the numbers are read as {'hex' if is_hex else 'decimal'}, though they could be either"
            notes.append(Diagnostic("note", "assumed-radix", message, "Write 0x before hex."))
    values = [int(it, 16 if it.startswith("0x") or (is_hex and it in bare) else 10) for it in numbers]
    for number, value in zip(numbers, values, strict=True):
        if not -_WORD_VALUES // 2 <= value < _WORD_VALUES:
            return Words(b"", label, [Diagnostic("error", "descriptor-size", f"{number} does not fit in a dword")])
    return Words(b"".join((it % _WORD_VALUES).to_bytes(4, "little") for it in values), label, notes)


def _without_labels(text: str) -> tuple[str, str]:
    """Several labels go only if they count upwards; otherwise the paste reader refuses them."""
    labels, values, start = [], [], len(text) - len(text.lstrip())
    at = start
    while (found := _LABELLED.match(text, at)) and (not found[4] or _repeats(found[3].lower(), found[4])):
        labels.append((found[1] or found[2]).lower())
        values.append(found[3])
        at = found.end()
    if labels and at == len(text):
        numbers = [int(digits[-1][-9:]) if (digits := re.findall(r"\d+", it)) else 0 for it in labels]
        if numbers == list(range(numbers[0], numbers[0] + len(numbers))):
            return labels[0], ", ".join(values)
    elif (first := _ANY_LABEL.match(text, start)) and not _ANY_LABEL.search(text, first.end()):
        return (first[1] or first[2]).lower(), text[first.end() :].lstrip()
    return "", text


def _repeats(number: str, decimal: str) -> bool:
    return number.startswith("0x") and int(number.removesuffix("u"), 16) == int(decimal) % _WORD_VALUES
