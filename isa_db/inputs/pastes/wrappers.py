"""Blanks what stands around a list's numbers: declarations, comments, suffixes and separators. Columns are kept."""

import re
from collections.abc import Iterator
from itertools import islice

from isa_db.inputs.boilerplate import BOILERPLATE
from isa_db.text import BLOCK_COMMENT, MAX_REPORTS, MNEMONIC, blanked, lazy_pattern

_COMMENT = lazy_pattern(
    rf"{BLOCK_COMMENT}|//.*+|#(?![0-9a-f]{{8}}\b).*+"
    r"|;(?![ \t]*+(?:$|0x|[0-9a-f]++[ \t]*+(?:[;,]|$)|[0-9a-f]{2,}+[ \t]++[0-9a-f]{2,}+\b)).*+"
)
_DECLARATION = (
    r"[ \t]*+(?:Out\[\d++\]: (?:\w++\()?"  # IPython's prompt
    r'|\{?[ \t]*+"\w++": ?\['  # JSON
    r"|[a-z_$][\w \t*&:;<>,.$\[\]()]{0,200}+=?[ \t]*+(?:\n[ \t]*+)?(?:\[\]\w++|new \w++ ?\[\] ?)?\{"
    r"""|array\(["'][BI]["'], ?\["""
    r"|(?:[a-z_$][\w \t*&:;<>,.$\[\]]{0,200}+=[ \t]*+)?(?:&|vec!|(?:[a-z_][\w.]*+\()?)[\[(]"
    r"|(?:[\w.]++ ?= ?)?bytes\.fromhex\(|(?:code|bytes|encoding|hex|inst(?:32|64)?)[ \t]*+[:=]"
    r"|\$\d++ =)"  # a value that gdb printed
)
_INDEXED = r"\[(0x[0-9a-f]{1,16}|\d{1,20})\](?:[ \t]*+=|(?=[ \t]++[0-9a-f]))"
_WRAPPER = lazy_pattern(
    r"\n(?![ \t]*+(?:0x|[0-9a-f]++[ ,]*+(?:[0-9a-f]|$)))"  # passes over lines of numbers quickly
    rf"(?:{BOILERPLATE}.*+|[\w \t]{{0,200}}_(?:len|size)[ \t]*+=[ \t]*+\d++;"
    rf"|(?![ \t]*+[0-9a-f]++\b(?![ \t]*+[=\[])|[ \t]*+{_INDEXED})(?P<declaration>{_DECLARATION}))"
)
_DISASSEMBLY = lazy_pattern(
    rf"(?:(?<=[0-9a-f]{{8}})|(?<=[0-9a-f]{{2}} [0-9a-f]{{2}}))[ \t]++{MNEMONIC}"
    rf"(?!.*?[0-9a-f]{{2}}[ \t]++{MNEMONIC}).*+"
)
_DECORATION = lazy_pattern(r"\b0x[0-9a-f]++(?:[_'][0-9a-f]++)*+_?(?:[ui](?:8|16|32|64)|ul{0,2}|l{1,2}u?)?\b")
_DECORATED = lazy_pattern(r"[0-9a-f](?:[_uli]|'[0-9a-f])")
_SUFFIX = lazy_pattern(r"[_']|[uli].*")
_JOINER = lazy_pattern(r"(?<=\b[0-9a-f]{2})[:-](?=[0-9a-f]{2}\b)")
_SEPARATORS = ",;[]{}()\"'`|\t"
_DTYPE = lazy_pattern(r"dtype=[\w.]++")
_INDEX = lazy_pattern(_INDEXED)
_BRACES = lazy_pattern(r"\{[^{}]*+")
_CONDITIONAL = lazy_pattern(r"^[ \t]*+(#(?:if|ifn?def|elif|else))\b")
_OR = lazy_pattern(r"\|")
_EXPRESSIONS = lazy_pattern(r"[={]|^[ \t]*+[^|\s][^,\n]*+,")
#: With this many, the reader refuses the whole paste.
_MOST_FAULTS = MAX_REPORTS + 1


def _undecorated(number: re.Match[str]) -> str:
    return _SUFFIX().sub("", number[0]).ljust(len(number[0]))


def _conditionals(text: str) -> Iterator[tuple[int, int]]:
    """Those inside an array, where they decide which numbers count."""
    for braces in _BRACES().finditer(text):
        yield from (found.span(1) for found in _CONDITIONAL().finditer(text, *braces.span()))


def _counts_by_one(text: str) -> bool:
    """Whether the `[n]` before the numbers are a debugger's indexes, and not addresses or initialisers with gaps."""
    indexes = (int(found[1], 16 if "x" in found[1].lower() else 10) for found in _INDEX().finditer(text))
    first = next(indexes)
    return first < 1 << 20 and all(index == expected for expected, index in enumerate(indexes, first + 1))


def _first_on_lines(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
    """One match is enough to have its line refused."""
    position = 0
    while found := pattern.search(text, position):
        yield found.span()
        position = text.find("\n", found.end()) + 1 or len(text)


def _restored(text: str, original: str, spans: list[tuple[int, int]]) -> str:
    parts: list[str] = []
    position = 0
    for start, end in sorted(spans):
        parts += text[position:start], original[max(start, position) : end]
        position = max(end, position)
    return "".join([*parts, text[position:]])


def unwrapped(text: str) -> tuple[str, str]:
    """The text with spaces for all that may stand around numbers, and the declarations that were in it."""
    declarations = []
    # What would change the numbers if it were passed over is put back at the end, for the reader to refuse.
    meaningful: list[tuple[int, int]] = []
    original = text

    def without_wrapper(match: re.Match[str]) -> str:
        declarations.append(match["declaration"] or "")
        return blanked(match)

    def without_comment(match: re.Match[str]) -> str:
        unclosed = match[0].startswith("/*") and not match[0].endswith("*/")
        return match[0] if unclosed else blanked(match)

    if "/*" in text:  # first, since what is inside may look like anything
        text = _COMMENT().sub(lambda match: without_comment(match) if match[0][:2] == "/*" else match[0], text)
    if "#" in text:
        meaningful += islice(_conditionals(text), _MOST_FAULTS)
    text = _WRAPPER().sub(without_wrapper, "\n" + text)[1:]
    if any(mark in text for mark in "/#;"):
        text = _COMMENT().sub(without_comment, text)
    if "_" in text:
        text = _DISASSEMBLY().sub(blanked, text)
    if any(mark in text for mark in "_'uUlLiI") and _DECORATED().search(text):
        text = _DECORATION().sub(_undecorated, text)
    if ":" in text or "-" in text:
        text = _JOINER().sub(" ", text)
    if "=" in text:
        declarations += _DTYPE().findall(text)
        text = _DTYPE().sub(blanked, text)
    if "]" in text and _INDEX().search(text):
        if not _counts_by_one(text):
            meaningful += islice(_first_on_lines(_INDEX(), text), _MOST_FAULTS)
        text = _INDEX().sub(blanked, text)
    if "|" in text and (any(declarations) or _EXPRESSIONS().search(text)):  # an OR, not a table's rule
        meaningful += islice(_first_on_lines(_OR(), text), _MOST_FAULTS)
    for separator in _SEPARATORS:
        text = text.replace(separator, " ")
    if meaningful:
        text = _restored(text, original, meaningful)
    return text, " ".join(filter(None, declarations)).lower()
