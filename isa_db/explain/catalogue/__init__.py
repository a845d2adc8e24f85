"""The reference: instructions, formats, targets and intrinsics, as frozen values that render as HTML, JSON or text."""

from isa_db.explain.catalogue.comparisons import compare
from isa_db.explain.catalogue.formats import format_named, formats
from isa_db.explain.catalogue.index import UnknownName
from isa_db.explain.catalogue.instructions import instruction, mnemonic_of
from isa_db.explain.catalogue.intrinsic_pages import intrinsic, intrinsic_list
from isa_db.explain.catalogue.searching import search
from isa_db.explain.catalogue.target_pages import target, target_list

__all__ = [
    "UnknownName",
    "compare",
    "format_named",
    "formats",
    "instruction",
    "intrinsic",
    "intrinsic_list",
    "mnemonic_of",
    "search",
    "target",
    "target_list",
]
