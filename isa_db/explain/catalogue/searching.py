"""Search by name, old name, words of a description, or format and opcode."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from isa_db.explain import intrinsics
from isa_db.explain.catalogue.format_pages import find_format, opcode_space
from isa_db.explain.catalogue.index import LONGEST_NAME, PAGE, aliases, closest, entries, format_order, rows_by_opcode
from isa_db.explain.catalogue.intrinsic_pages import IntrinsicHit, intrinsic_list
from isa_db.explain.catalogue.target_sets import bits, generation_mask, generations, names_in
from isa_db.explain.relations import relatives
from isa_db.results import RequestError
from isa_db.store.queries.catalogue import indexed_stems, mnemonics_with_stem
from isa_db.store.search_words import stems
from isa_db.targets import resolve

_MOST_INTRINSICS = 8
_NUMBER = re.compile(
    r"(?P<decimal>\d{1,6})|0x(?P<hex>[0-9a-f]{1,8})|(?P<bare>[0-9a-f]{1,4})h?|0b(?P<binary>[01]{1,16})"
)
_LARGEST_BARE = 0x3FF
_FILLERS = ("op", "opcode", "on", "in", "for")
#: Types as C and NumPy name them. A mnemonic keeps the first letter and the width.
_TYPE = re.compile(r"\b(?=([iuf]))(?:u?int|float)(\d\d?)(?:_t)?\b")
_RELATIONS = {
    "earlier": "earlier name of",
    "later": "later name of",
    "same": "same result as",
    "near": "close to",
}


@dataclass(frozen=True, slots=True)
class SearchHit:
    name: str
    category: str
    #: Model-written.
    description: str
    formats: tuple[str, ...]
    #: Those that have it; in a search by opcode, those that have it at that opcode.
    processors: tuple[str, ...]
    #: Why it was found, where its name and description do not show that.
    reason: str


@dataclass(frozen=True, slots=True)
class SearchResults:
    query: str
    #: The filters that were applied, "" for none. A processor in the query counts as one.
    target: str
    format: str
    category: str
    #: What was done with a query that matched nothing as it was typed.
    note: str
    total: int
    start: int
    instructions: tuple[SearchHit, ...]
    intrinsic_total: int
    intrinsics: tuple[IntrinsicHit, ...]


@functools.cache
def categories() -> list[str]:
    return sorted({entry.category for entry in entries().values() if entry.category}, key=str.lower)


def search(
    text: str = "", *, target: str = "", format: str = "", category: str = "", start: int = 0, limit: int = PAGE
) -> SearchResults:
    """The best matches first. Without text, everything that passes the filters. Raises RequestError."""
    if len(text) > LONGEST_NAME:
        raise RequestError("bad-parameter", f"a search has at most {LONGEST_NAME} characters")
    words = text.lower().replace(",", " ").split()
    target = resolve(target).processor if target else ""
    mask = bits().get(target, -1)
    for word in [word for word in words if word in bits() or word in generations()]:
        words.remove(word)
        mask &= bits().get(word) or generation_mask(word)
        target = target or (word if word in bits() else "")
    format, category = _known_format(format), _known_category(category)
    known = entries()

    def passes(name: str) -> bool:
        entry = known[name]
        if format:
            return category in ("", entry.category) and any(r.format == format and r.targets & mask for r in entry.rows)
        return bool(entry.targets & mask) and category in ("", entry.category)

    typed, note, sources = " ".join(words), "", None
    asked = _opcode_asked(words, format)
    numbered = _at_opcode(*asked, mask) if asked else {}
    # "global 64" is also two words, and may be meant so.
    found = {name: reason for name, (reason, _) in numbered.items()} or _matches(typed)
    if typed and not (format or category or numbered):
        sources = intrinsic_list(typed, target=target, limit=_MOST_INTRINSICS, forgiving=not (found or asked))
    if asked and not numbered:
        note = f"No instruction has {f'{asked[0]} opcode'.strip()} {asked[1]:#x}{f' on {target}' * bool(target)}."
    elif not found and not (sources and sources.total and not sources.note):
        found, note = _forgiving(typed)
    names = [name for name in found if passes(name)]
    if found and not names:
        note = f"{len(found)} {'instruction matches' if len(found) == 1 else 'instructions match'} without the filters."
    hits = tuple(
        SearchHit(
            name,
            it.category,
            it.description,
            it.formats,
            names_in(numbered[name][1] if numbered else it.targets),
            found[name],
        )
        for name in names[start : start + limit]
        for it in (known[name],)
    )
    listed = (sources.total, sources.intrinsics) if sources else (0, ())
    return SearchResults(text, target, format, category, note, len(names), start, hits, *listed)


def _known_format(name: str) -> str:
    if name and not find_format(name):
        raise RequestError(
            "unknown-format", f"no format is called {name[:40]!r}; there are {', '.join(format_order())}"
        )
    return find_format(name) or ""


def _known_category(name: str) -> str:
    found = next((category for category in categories() if category.lower() == name.strip().lower()), "")
    if name and not found:
        raise RequestError(
            "unknown-category", f"no category is called {name[:40]!r}; there are {', '.join(categories())}"
        )
    return found


def _opcode_asked(words: list[str], format: str) -> tuple[str, int] | None:
    """The format, or "" for any, and the opcode in a query such as "MIMG 0xe6"."""
    words = [word for word in re.split(r"[\s:=#]+", " ".join(words)) if word not in _FILLERS]
    named = [name for name in map(find_format, words) if name]
    numbers = [number for number in map(_NUMBER.fullmatch, words) if number]
    if len(numbers) != 1 or len(named) != len(words) - 1 or len(named) > 1:
        return None
    number, format = numbers[0], named[0] if named else format
    if not format and (number["bare"] or number["decimal"]):
        return None  # "64" or "f16" alone is a width or a type
    if number["bare"] and int(number["bare"], 16) > _LARGEST_BARE:
        return None  # "ds add" and "ds f32" are words
    return format, int(number[number.lastgroup or 0], {"decimal": 10, "binary": 2}.get(number.lastgroup or "", 16))


def _at_opcode(format: str, opcode: int, mask: int) -> dict[str, tuple[str, int]]:
    """Each instruction with that opcode, the reason to show, and the targets on which it has it."""
    found: dict[str, tuple[str, int]] = {}
    for name in opcode_space(format) if format else format_order():
        for row in rows_by_opcode()[name].get(opcode, ()):
            if row.targets & mask:
                reason, targets = found.get(row.mnemonic, (f"{name} opcode {opcode:#x} ({opcode})", 0))
                found[row.mnemonic] = reason, targets | row.targets
    return found


def _matches(typed: str) -> dict[str, str]:
    """Mnemonics, the best first, each with its reason."""
    if not typed:
        return dict.fromkeys(entries(), "")
    found: dict[str, str] = {}
    for name, reason in _candidates(typed):
        found.setdefault(name, reason)
    return found


def _candidates(typed: str) -> Iterator[tuple[str, str]]:
    known = entries()
    first = intrinsics.base_mnemonic(typed.split()[0])
    # A whole line of assembly is a question about its mnemonic.
    is_statement = "_" in first and (first in known or first in aliases())
    name = first if is_statement else intrinsics.base_mnemonic(re.sub(r"[ -]", "_", typed)) or typed
    if name in known:
        yield name, ""
        yield from ((it.mnemonic, f"{_RELATIONS[it.kind]} {name}") for it in relatives(name) if it.mnemonic in known)
    yield from ((mnemonic, f"also spelled {name}") for mnemonic in aliases().get(name, ()))
    if source := intrinsics.find(typed):
        becomes = {intrinsics.base_mnemonic(each): None for form in source.forms for each in form.instructions}
        yield from ((mnemonic, f"from {source.name}") for mnemonic in becomes if mnemonic in known)
        return
    if format := find_format(typed):
        yield from ((entry.name, "") for entry in known.values() if format in entry.formats)
    holding = [other for other in _shortest_first() if name in other]
    whole = f"_{name}_"
    yield from (
        (other, "") for other in sorted(holding, key=lambda it: (whole not in f"_{it}_", not it.startswith(name)))
    )
    for alias, mnemonics in aliases().items():
        if name in alias:
            yield from ((mnemonic, f"also spelled {alias}") for mnemonic in mnemonics)
    if not is_statement:
        typed = _TYPE.sub(r"\1\2", typed)
        wanted = {stem: _with_stem(stem) for stem in stems(typed)}
        yield from ((other, "") for other in _by_words(wanted, names_only="_" in typed))


@functools.cache
def _shortest_first() -> dict[str, int]:
    return {name: rank for rank, name in enumerate(sorted(entries(), key=len))}


@functools.lru_cache(maxsize=512)
def _with_stem(stem: str) -> frozenset[str]:
    return frozenset(entries().keys() & mnemonics_with_stem(stem))


def _by_words(wanted: dict[str, frozenset[str]], names_only: bool = False) -> list[str]:
    """`wanted` gives the instructions that each stem finds. Of those that all find, the first have the most stems in
    their name or category, then in their name alone, and then the briefest description."""
    if not wanted:
        return []
    known = entries()
    common = frozenset.intersection(*wanted.values())
    lacking = {name: sum([stem not in name for stem in wanted]) for name in common}
    kept = [name for name in common if not (names_only and lacking[name])]

    def rank(name: str) -> tuple[int, int, int, str]:
        heading = f"{name} {known[name].category.lower()}"
        elsewhere = sum([stem not in heading for stem in wanted]) if lacking[name] else 0
        return elsewhere, lacking[name], len(known[name].description) + 4 * len(name), name

    return sorted(kept, key=rank)


def _mended(stem: str) -> tuple[str, frozenset[str]]:
    """The likeliest reading of a stem, and what any likely reading finds."""
    readings = [stem] if _with_stem(stem) else closest(stem, indexed_stems(), 3) or [stem]
    return readings[0], frozenset[str]().union(*map(_with_stem, readings))


def _forgiving(typed: str) -> tuple[dict[str, str], str]:
    """Reads the query as a mistyped name, and then as mistyped words."""
    name = intrinsics.base_mnemonic(typed.split()[0] if "_" in typed.split()[0] else typed.replace(" ", "_"))
    near = closest(name, [*entries(), *aliases()], 12)
    found = {it: "" for close in near for it in ([close] if close in entries() else aliases()[close])}
    found |= dict.fromkeys(_by_words(dict(map(_mended, stems(typed)))), "")
    return found, "Nothing matches exactly. These are close." if found else ""
