"""Symbols' names as their authors wrote them."""

import re

#: The demangler recurses once for each level of nesting, and a level can take a single character.
_LONGEST_MANGLED, _LONGEST_DEMANGLED = 4096, 16384
#: The number in a substitution such as S3_, which repeats an earlier part of the name.
_SUBSTITUTION = re.compile(r"(?<=S)[0-9A-Z]{1,2}(?=_)")
_SUBSTITUTIONS_A_STEP = 8


def demangled(name: str) -> str:
    """The name itself, if it is not mangled. Bare types such as `f` are left alone: they are good names for kernels."""
    if not name.startswith("_Z") or len(name) > _LONGEST_MANGLED:
        return name
    import pycxxfilt

    # Each substitution can double the result, so 300 characters can stand for gigabytes, and the demangler has no
    # limit. So they are let in a few at a time, while the rest stand for one of the name's first parts.
    harmless = _SUBSTITUTION.sub(lambda number: "0" * len(number[0]), name)
    cuts = [it.start() for it in _SUBSTITUTION.finditer(name)][_SUBSTITUTIONS_A_STEP::_SUBSTITUTIONS_A_STEP]
    for cut in (*cuts, len(name)):
        try:
            result = pycxxfilt.demangle(name[:cut] + harmless[cut:])
        except ValueError:
            return name
        if result is None or len(result) > _LONGEST_DEMANGLED:
            return name
    return result or name
