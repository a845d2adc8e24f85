"""A descriptor's words as people paste them: machine code's forms, and also short numbers and labelled registers."""

import re
from typing import NamedTuple

from isa_db.inputs.pastes import read_code
from isa_db.results import Diagnostic, RequestError
from isa_db.text import plain

#: In characters. The longest descriptor takes about 1,600 as a C array of bytes.
LONGEST = 8000

_NUMBER = r"(?:0x[0-9a-f]{1,16}|[0-9a-f]{8}|-?\d{1,10})(?!\w)"
#: A name before a value, as in `s[0:3] =`, `SQ_BUF_RSRC_WORD3 <-`, `.word3 =` or, from a debugger, `s4`.
_LABEL = r"(?![0-9a-f]++\s*+:)([a-z_.$][\w.$]*+(?:\[\d++(?::\d++)?\])?)\s*+(?:=|:|<-)|(?:\$?(s\d++|ttmp\d++))(?=\s)"
_LEADING_LABEL = re.compile(rf"\s*+(?:{_LABEL})\s*+", re.IGNORECASE)
#: A debugger repeats the value in decimal.
_LABELLED = re.compile(rf"\s*+(?:{_LABEL})\s*+({_NUMBER})(?:[ \t]++(-?\d{1, 10})(?!\w))?[\s,;]*+", re.IGNORECASE)
_IR_VECTOR = re.compile(r"\s*+(?:<\d++ x i32>\s*+)?<((?:\s*+i32 -?\d{1,10},?)++)\s*+>\s*+")
_SHORT_NUMBER = re.compile(r"(?:0x(?P<hex>[0-9a-f]{1,8})|(?P<decimal>-?\d{1,10}))u?|(?P<bare>[0-9a-f]{1,7})", re.I)
_SMALL_NUMBERS = re.compile(r"[\s{\[(]*+(?:(?:0x[0-9a-f]{1,2}|-?\d{1,3})(?!\w)[\s,]*+)++[\s}\]);]*+", re.IGNORECASE)
_BYTES = re.compile(r"\W*+(?:(?:0x)?[0-9a-f]{2}(?!\w)\W*+)++", re.IGNORECASE)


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
    if vector := _IR_VECTOR.fullmatch(text):
        text = _widened(re.findall(r"i32 (-?\d+)", vector[1]))
    if words := _one_word(text.strip(), label):
        return words
    paste = read_code(text)
    if len(paste.code) * 4 == size and _SMALL_NUMBERS.fullmatch(text) and not _BYTES.fullmatch(text):
        paste = read_code(_widened(re.findall(r"-?\w+", text)))
    return Words(bytes(paste.code), label, list(paste.diagnostics))


def _widened(numbers: list[str]) -> str:
    """Written so that the paste reader cannot take them for bytes. It refuses one that is too large."""
    values = (int(it, 16 if "x" in it.lower() else 10) for it in numbers)
    return " ".join(f"{it + (1 << 32) if -(1 << 31) <= it < 0 else it:#010x}" for it in values)


def _one_word(text: str, label: str) -> Words | None:
    """A register's value is written without its leading zeros, or in decimal, as machine code never is."""
    number = _SHORT_NUMBER.fullmatch(text)
    if not number or (text.isdigit() and (len(text) == 8 or (text[0] == "0" and len(text) > 8))):
        return None
    is_decimal = bool(number["decimal"]) and not text.startswith("0")
    value = int(number[number.lastgroup or 0], 10 if is_decimal else 16)
    if not -(1 << 31) <= value < 1 << 32:
        return None
    notes = []
    if text.isdigit() and value > 9:
        message = f"{text} is read as {'decimal' if is_decimal else 'hex'}, so the word is {value:#x}"
        notes.append(Diagnostic("note", "assumed-radix", message))
    return Words((value % (1 << 32)).to_bytes(4, "little"), label, notes)


def _without_labels(text: str) -> tuple[str, str]:
    """Several labels go only if they count upwards; otherwise the paste reader refuses them."""
    labels, values, at = [], [], 0
    while found := _LABELLED.match(text, at):
        if found[4] and _widened([found[4]]) != _widened([found[3]] if found[3].startswith("0x") else []):
            break
        labels.append((found[1] or found[2]).lower())
        values.append(found[3])
        at = found.end()
    if labels and at == len(text):
        numbers = [int(digits[-1][-9:]) if (digits := re.findall(r"\d+", it)) else 0 for it in labels]
        if numbers == list(range(numbers[0], numbers[0] + len(numbers))):
            return labels[0], ", ".join(values)
    elif len(labels) < 2 and (first := _LEADING_LABEL.match(text)):
        return (first[1] or first[2]).lower(), text[first.end() :]
    return "", text
