"""Blanks what stands around a list's numbers: declarations, comments, suffixes and separators. Columns are kept."""

import re

from isa_db.inputs.pastes.furniture import FURNITURE
from isa_db.inputs.text import MNEMONIC, blanked, lazy_pattern

_COMMENT = lazy_pattern(
    r"/\*(?:[^*]++|\*(?!/))*+(?:\*/|\Z)|//.*+|#(?![0-9a-f]{8}\b).*+"
    r"|;(?![ \t]*+(?:$|0x|[0-9a-f]++[ \t]*+(?:[;,]|$)|[0-9a-f]{2,}+[ \t]++[0-9a-f]{2,}+\b)).*+"
)
_DECLARATION = (
    r"[ \t]*+(?:[a-z_$][\w \t*&:;<>,.$\[\]()]{0,200}+=?[ \t]*+(?:\n[ \t]*+)?(?:\[\]\w++|new \w++ ?\[\] ?)?\{"
    r"""|array\(["'][BI]["'], ?\["""
    r"|(?:[a-z_$][\w \t*&:;<>,.$\[\]]{0,200}+=[ \t]*+)?(?:&|vec!|(?:[a-z_][\w.]*+\()?)[\[(]"
    r"|(?:[\w.]++ ?= ?)?bytes\.fromhex\(|(?:code|bytes|encoding|hex|inst(?:32|64)?)[ \t]*+[:=])"
)
_WRAPPER = lazy_pattern(
    r"\n(?![ \t]*+(?:0x|[0-9a-f]++[ ,]*+(?:[0-9a-f]|$)))"  # passes over lines of numbers quickly
    rf"(?:{FURNITURE}.*+|[\w \t]{{0,200}}_(?:len|size)[ \t]*+=[ \t]*+\d++;"
    rf"|(?![ \t]*+[0-9a-f]++\b(?![ \t]*+[=\[]))(?P<declaration>{_DECLARATION}))"
)
_DISASSEMBLY = lazy_pattern(
    rf"(?:(?<=[0-9a-f]{{8}})|(?<=[0-9a-f]{{2}} [0-9a-f]{{2}}))[ \t]++{MNEMONIC}"
    rf"(?!.*?[0-9a-f]{{2}}[ \t]++{MNEMONIC}).*+"
)
_DECORATION = lazy_pattern(r"\b0x[0-9a-f]++(?:_[0-9a-f]++)*+_?(?:[ui](?:8|16|32|64)|ul{0,2}|l{1,2}u?)?\b")
_DECORATED = lazy_pattern(r"[0-9a-f][_uli]")
_SUFFIX = lazy_pattern(r"_|[uli].*")
_JOINER = lazy_pattern(r"(?<=\b[0-9a-f]{2})[:-](?=[0-9a-f]{2}\b)")
_SEPARATORS = ",;[]{}()\"'`|\t"


def _undecorated(number: re.Match[str]) -> str:
    return _SUFFIX().sub("", number[0]).ljust(len(number[0]))


def unwrapped(text: str) -> tuple[str, str]:
    """The text with spaces for all that may stand around numbers, and the declarations that were in it."""
    declarations = []

    def without_wrapper(match: re.Match[str]) -> str:
        declarations.append(match["declaration"] or "")
        return blanked(match)

    def without_comment(match: re.Match[str]) -> str:
        unclosed = match[0].startswith("/*") and not match[0].endswith("*/")
        return match[0] if unclosed else blanked(match)

    if "/*" in text:  # first, since what is inside may look like anything
        text = _COMMENT().sub(lambda match: without_comment(match) if match[0][:2] == "/*" else match[0], text)
    text = _WRAPPER().sub(without_wrapper, "\n" + text)[1:]
    if any(mark in text for mark in "/#;"):
        text = _COMMENT().sub(without_comment, text)
    if "_" in text:
        text = _DISASSEMBLY().sub(blanked, text)
    if any(mark in text for mark in "_uUlLiI") and _DECORATED().search(text):
        text = _DECORATION().sub(_undecorated, text)
    if ":" in text or "-" in text:
        text = _JOINER().sub(" ", text)
    for separator in _SEPARATORS:
        text = text.replace(separator, " ")
    return text, " ".join(filter(None, declarations)).lower()
