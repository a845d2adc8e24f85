"""Assembly as people paste it. Letter case, comments, labels and directives are left to the assembler."""

from isa_db.inputs.source.mapped import Placeholder, Source
from isa_db.text import MNEMONIC, lazy_pattern, plain

__all__ = ["Placeholder", "Source", "has_instructions", "plain", "plain_but_for_strings", "read_source"]

_START_LENGTH = 1 << 16
#: The commonest input, with nothing in it that a tool adds.
_ONE_INSTRUCTION = lazy_pattern(rf"{MNEMONIC}(?: (?!.*: )[\w ,:.|()\[\]+-]*+)?")
_MNEMONIC = lazy_pattern(rf"\b{MNEMONIC}")
_STRING_DATA = lazy_pattern(r'(?<=\.)((?:asci[iz]|string)[ \t]++"[^\r\n]*")')


def plain_but_for_strings(text: str) -> str:
    """What stands in the quotes of .ascii is data, typographic or not."""
    if '"' not in text:
        return plain(text)
    return "".join(part if index % 2 else plain(part) for index, part in enumerate(_STRING_DATA().split(text)))


def read_source(text: str) -> Source:
    """The assembly in a paste. A line that is not recognised stays, for the assembler to report."""
    if _ONE_INSTRUCTION().fullmatch(text):
        return Source("assembly", text)
    from isa_db.inputs.source.extraction import extracted

    return extracted(plain_but_for_strings(text))


def has_instructions(text: str) -> bool:
    """Whether a word near its start is like a mnemonic."""
    return _MNEMONIC().search(text, 0, _START_LENGTH) is not None
