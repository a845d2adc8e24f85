"""The reference: instructions, formats, targets and intrinsics, as frozen values that render as HTML, JSON or text."""

from typing import TYPE_CHECKING

from isa_db.lazy import export_lazily

if TYPE_CHECKING:
    from isa_db.explain.catalogue.comparisons import Comparison, compare, narrowed
    from isa_db.explain.catalogue.encodings import ExampleLine
    from isa_db.explain.catalogue.format_pages import format_named, formats
    from isa_db.explain.catalogue.glossary_page import glossary_sections
    from isa_db.explain.catalogue.index import PAGE, UnknownName
    from isa_db.explain.catalogue.instructions import (
        InstructionReference,
        Opcode,
        Presence,
        find_mnemonic,
        instruction,
        mnemonic_of,
    )
    from isa_db.explain.catalogue.intrinsic_pages import KINDS, IntrinsicReference, intrinsic, intrinsic_list
    from isa_db.explain.catalogue.searching import SearchResults, categories, search
    from isa_db.explain.catalogue.target_pages import target, target_list, targets_matching
    from isa_db.explain.catalogue.target_sets import generations
else:
    export_lazily(globals())
