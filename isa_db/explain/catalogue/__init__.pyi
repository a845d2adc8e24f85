from .comparisons import Comparison as Comparison, compare as compare, narrowed as narrowed
from .encodings import ExampleLine as ExampleLine
from .format_pages import format_named as format_named, formats as formats
from .glossary_page import glossary_sections as glossary_sections
from .index import PAGE as PAGE, UnknownName as UnknownName
from .instructions import (
    InstructionReference as InstructionReference,
    Opcode as Opcode,
    Presence as Presence,
    find_mnemonic as find_mnemonic,
    instruction as instruction,
    mnemonic_of as mnemonic_of,
)
from .intrinsic_pages import (
    KINDS as KINDS,
    IntrinsicReference as IntrinsicReference,
    intrinsic as intrinsic,
    intrinsic_list as intrinsic_list,
)
from .searching import SearchResults as SearchResults, categories as categories, search as search
from .target_pages import target as target, target_list as target_list, targets_matching as targets_matching
from .target_sets import generations as generations
