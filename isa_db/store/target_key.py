"""When two spellings of a GPU's name count as the same."""

import re

_BRANDS = r"(?<![a-z])(?:amd|radeon|instinct|sony|microsoft|valve|graphics|accelerator|gpu|series)(?![a-z])"
_NOISE = rf"{_BRANDS}|\((?:tm|r)\)|[™®\s_.+\u2010-\u2015-]"


def target_key(name: str) -> str:
    """The name without letter case, separators, brands and trade marks: `AMD Radeon™ RX 6800` is `rx6800`."""
    return re.sub(_NOISE, "", name.casefold())
