"""What the mnemonic of a matrix instruction says."""

import re

from isa_db.text import lazy_pattern

PRODUCT_NAME = lazy_pattern(
    r"v_(?:s?mfmac?|s?wmmac?)(?:_scale(?P<per_scale>16)?)?_(?P<result>[a-z]+\d++)\w*?_(\d+)x(\d+)x(\d+)"
)


def is_matrix_product(mnemonic: str) -> bool:
    return ("mfma" in mnemonic or "wmma" in mnemonic) and bool(PRODUCT_NAME().match(mnemonic))


def product_kind(mnemonic: str) -> tuple[str, ...]:
    """The family and the shape, which a rename keeps."""
    return mnemonic.split("_")[1], *re.findall(r"\d+x\d+x\d+", mnemonic)
