"""How text is cut into words, alike for the search index and for a query."""

import functools
import re

_WORD = re.compile(r"[a-z0-9]+")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ically|ing|ed|ie[sd]|es|(?<!s)s|e|y)$")
_TOO_COMMON = re.compile(r"an?|as|by|each|for|from|in|instructions?|is|it|its|of|on|that|the|to|with")


@functools.lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    return _ENDING.sub(lambda ending: "ic" if ending[0] == "ically" else "", word)


def stems(text: str) -> list[str]:
    """The words without their endings, so that "multiplies" meets "multiply"."""
    return [_stem(word) for word in dict.fromkeys(_WORD.findall(text.lower())) if not _TOO_COMMON.fullmatch(word)]
