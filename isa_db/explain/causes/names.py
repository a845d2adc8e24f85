"""The names that any target knows, and those nearest to a misspelt one."""

import functools
from collections.abc import Collection

from isa_db.codec.subtarget import load_subtarget
from isa_db.store.queries.instructions import mnemonic_names
from isa_db.store.queries.layouts import modifier_kinds
from isa_db.store.queries.operand_names import symbol_names

_SUGGESTIONS = 6
#: Keywords that a layout lists under another modifier's name.
_KEYWORDS = {"omod": ("mul", "div"), "format": ("format", "dfmt", "nfmt"), "offset": ("offset", "inst_offset")}


@functools.cache
def dpp_controls() -> frozenset[str]:
    return frozenset(name.partition(":")[0] for name in symbol_names("shuffle"))


@functools.cache
def modifier_names() -> frozenset[str]:
    return _keywords(modifier_kinds(), dpp_controls())


@functools.cache
def modifiers_of(target: str) -> frozenset[str]:
    """Those of all its formats."""
    subtarget = load_subtarget(target, None, None)
    listed = [(name, slot.kind) for layout in subtarget.layouts for name, slot in layout.modifiers.items()]
    return _keywords(listed, [name for name, _ in subtarget.table("shuffle").pairs])


def _keywords(listed: list[tuple[str, str]], shuffles: Collection[str]) -> frozenset[str]:
    names = {name.partition(":")[0] for name in shuffles}
    for entry, kind in listed:
        name = entry.partition(".")[0]
        if kind != "shuffle":
            names.update((name, f"no{name}") if kind == "flag" else _KEYWORDS.get(name, (name,)))
    return frozenset(names)


def nearest(word: str, names: Collection[str]) -> list[str]:
    """The names that are the fewest slips of the keyboard away, if that is few enough to be a slip."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    slips = 1 if len(word) < 7 else 2
    found = process.extract(word, list(names), scorer=OSA.distance, score_cutoff=slips, limit=None)
    closest = [name for name, distance, _ in found if distance == found[0][1]]
    if found and found[0][1] > 1 and len(word) < 12:  # two wrong letters make another word of it, as min is to div
        closest = [name for name in closest if len(set(name) ^ set(word)) < 3]
    # A dropped, doubled or swapped letter is likelier than a wrong one.
    return sorted(closest, key=lambda name: (len(set(name) ^ set(word)), name))[:_SUGGESTIONS]


@functools.lru_cache(maxsize=256)
def similar_mnemonics(word: str) -> list[str]:
    """For a word that no target knows: the mnemonics that it lacks the ending of, then those a slip away."""
    known = mnemonic_names(None)
    if word in known:
        return []
    longer = sorted((it for it in known if it.startswith(word + "_")), key=lambda it: (len(it), "32" not in it, it))
    return [*longer[: 4 * _SUGGESTIONS], *nearest(word, known)]


def nearest_mnemonics(word: str, target: str) -> list[str]:
    """The target's own if it has any; otherwise other targets'."""
    similar, own = similar_mnemonics(word), mnemonic_names(target)
    here = [name for name in similar if name in own]
    return ([name for name in here if name.startswith(word + "_")] or here or similar)[:_SUGGESTIONS]
