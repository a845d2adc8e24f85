"""What every paste goes through first: undoing the work of editors, terminals, web pages and mail."""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterator


def lazy_pattern(source: str) -> Callable[[], re.Pattern[str]]:
    """A case-blind, line-anchored pattern, compiled on first use so that the command line starts fast."""
    return functools.cache(lambda: re.compile(source, re.IGNORECASE | re.MULTILINE | re.ASCII))


#: Faults that one paste may have reported.
MAX_REPORTS = 10_000
#: The start of an instruction of any generation. It only has to tell assembly from hex and from prose.
MNEMONIC = r"(?:(?:s|v|ds|t?buffer|image|flat|global|scratch|lds|tensor|cluster)_[a-z]\w*+|exp(?:ort)?(?= ))"
#: A comment of C, which may be left open, and one that ends its line.
BLOCK_COMMENT = r"/\*(?:[^*]++|\*(?!/))*+(?:\*/|\Z)"
CLOSING_COMMENT = r"/\*(?:(?!\*/).)*+\*/[ \t]*+$"
#: A fence of Markdown, or a command typed at a shell, a debugger or Python.
PROMPT = (
    r"(?:```[\w+-]*+[ \t]*$|~~~|\$ |\((?:gdb|rocgdb|lldb)\)|>>> |[\w.-]++@[\w.-]++:\S*[$#] |PS [^\s\\/]*+[\\/]\S*> )"
)

_PLAIN = {
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212\ufe58\ufe63", "-"),
    **dict.fromkeys("\u2018\u2019", "'"),
    **dict.fromkeys("\u201c\u201d\u201e", '"'),
    **dict.fromkeys("\x85\u2028\u2029", "\n"),
    **dict.fromkeys("\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff", ""),
    "\u1680": " ",
    "\xd7": "x",  # some blogs set 0x10 with a multiplication sign
}
#: Spaces, the ellipsis, ligatures and full-width forms. Normalising all text would make 232 of a 2 with a raised 32.
_COMPATIBLE = lazy_pattern("[\xa0\u2000-\u200a\u2026\u202f\u205f\u3000\ufb00-\ufb06\uff01-\uff5e]++")
#: A terminal's colours, cursor moves, window titles, links and character sets.
_ESCAPE_SEQUENCE = lazy_pattern(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[()]\w|[=>78])")
#: These show as nothing: a bell, the zeros that pad a log, DOS's end-of-file mark.
_INVISIBLE = [chr(code) for code in (*range(0x08), *range(0x0E, 0x20), 0x7F) if code != 0x1B]
_QUOTED = lazy_pattern(r"^(?!>>> )>[> ]*+")


def blanked(match: re.Match[str]) -> str:
    """Spaces in place of a match, so that what follows keeps its line and column."""
    found = match[0]
    if "\n" not in found:
        return " " * len(found)
    return "\n" * found.count("\n") + " " * (len(found) - found.rindex("\n") - 1)


def plain(text: str) -> str:
    """The text with LF line ends and ASCII punctuation. Every visible letter keeps its line and column."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        for fancy, simple in _PLAIN.items():
            text = text.replace(fancy, simple)
        text = _COMPATIBLE().sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    if not text.isprintable():
        text = _as_shown(text)
    if ">" in text and (text.startswith(">") or "\n>" in text):
        text = _QUOTED().sub(blanked, text)
    return text


def _as_shown(text: str) -> str:
    """A terminal's log as the terminal showed it."""
    if "\x1b" in text:
        text = _ESCAPE_SEQUENCE().sub("", text)
    for control in _INVISIBLE:
        if control in text:
            text = text.replace(control, "")
    if "\b" in text:
        shown: list[str] = []
        for character in text:
            if character != "\b":
                shown.append(character)
            elif shown and shown[-1] != "\n":
                shown.pop()
        text = "".join(shown)
    return text.replace("\f", " ").replace("\v", " ")


_LINE = lazy_pattern(r"^[ \t]*+[^\n]++")


def filled_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number. Lazy, so that a look at the first few costs little."""
    number, position = 1, 0
    for line in _LINE().finditer(text):
        number += text.count("\n", position, line.start())
        position = line.end()
        yield number, line[0]
