"""One search for instructions, intrinsics, modifiers, fields, formats, descriptors and GPUs."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from isa_db.explain import intrinsics
from isa_db.explain.catalogue.format_pages import find_format
from isa_db.explain.catalogue.index import (
    LONGEST_NAME,
    PAGE,
    aliases,
    closest,
    format_order,
    names_with,
    rows_by_opcode,
)
from isa_db.explain.catalogue.intrinsic_pages import IntrinsicHit, intrinsic_list, intrinsics_named
from isa_db.explain.catalogue.numbers_in_queries import at_opcode, decoded, field_meanings, opcode_asked
from isa_db.explain.catalogue.ranking import Ranked, ranked, rewritten
from isa_db.explain.catalogue.target_sets import bits, generation_mask, generations, names_in
from isa_db.explain.relations import misleading_spelling, relatives
from isa_db.results import RequestError
from isa_db.store.glossary import TOPICS
from isa_db.store.queries.catalogue import descriptions
from isa_db.store.queries.search import Document, documents, search_words, text_and_path
from isa_db.store.queries.targets import selection
from isa_db.targets import names_within, resolve

_MOST_INTRINSICS = 8
_MOST_TOPICS, _MOST_LEADING = 8, 3
#: A topic is listed if its score is at least this share of the best result's.
_TOPIC_CUT = 0.7
#: Scores this close are taken as equal.
_TIE = 0.04
_CLEARLY = 0.2
_MISTYPED = "Nothing matches exactly. These are close."
#: A name alone, or with a value after it.
_LOOKUP = re.compile(r"\w+(?:[\s:=]+\d\w*)?")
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
class TopicHit:
    """A result that is no instruction."""

    #: Such as modifier, field, format, descriptor, intrinsic or target.
    kind: str
    name: str
    text: str
    #: Of its page.
    path: str
    #: It answers better than any instruction, and so is shown first.
    leads: bool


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
    topics: tuple[TopicHit, ...]


@functools.cache
def categories() -> list[str]:
    return sorted({category for category, _ in descriptions().values()}, key=str.lower)


def search(
    text: str = "", *, target: str = "", format: str = "", category: str = "", start: int = 0, limit: int = PAGE
) -> SearchResults:
    """The best matches first. Without text, everything that passes the filters. Raises RequestError."""
    if len(text) > LONGEST_NAME:
        raise RequestError("bad-parameter", f"a search has at most {LONGEST_NAME} characters")
    target = resolve(target).processor if target else ""
    format, category = _known_format(format), _known_category(category)
    typed, named, mask = _without_targets(re.sub("[,?]", " ", text.lower()))
    mask &= bits().get(target, -1)
    target = target or (named[0] if len(named) == 1 else "")

    in_code = decoded(typed, [target] if target else _usual_targets(mask))
    asked = None if in_code else opcode_asked(typed, format)
    numbered = at_opcode(*asked, mask) if asked else {}
    # "global 64" is also two words, and may be meant so.
    by_number = in_code or {name: it[0] for name, it in numbered.items()}
    found, scores, note = (by_number, [], "") if by_number else _matches(typed)
    if asked and not numbered:
        note = f"No instruction has {f'{asked[0]} opcode'.strip()} {asked[1]:#x}{f' on {target}' * bool(target)}."
        found = {} if re.search(r"0x|\bop", typed) else found
    passing = _passing(mask, "" if numbered else format, category)
    names = [name for name in found if name in passing]
    if found and not names:
        note = f"{len(found)} {'instruction matches' if len(found) == 1 else 'instructions match'} without the filters."
    hits = tuple(_hit(name, found[name], numbered.get(name)) for name in names[start : start + limit])
    if format or category or by_number or start or not text.strip():
        return SearchResults(text, target, format, category, note, len(names), start, hits, 0, (), ())
    sources = intrinsic_list(typed, target=target, limit=_MOST_INTRINSICS, forgiving=not found) if typed else None
    listed = (sources.total, sources.intrinsics) if sources else (0, ())
    by_id = documents()
    topics = _topics(typed, named, target, [it for it in scores if by_id[it.id].targets & mask])
    return SearchResults(text, target, format, category, note, len(names), start, hits, *listed, topics)


def _usual_targets(mask: int) -> list[str]:
    """The catalogue's usual targets, or else the first that the mask leaves. Loading every one would take seconds."""
    return [it for it in selection("catalogue") if bits()[it] & mask] or list(names_in(mask)[:1])


@functools.lru_cache(maxsize=2048)
def _hit(name: str, reason: str, numbered: tuple[str, int] | None) -> SearchHit:
    it = _instructions()[name]
    formats = tuple(sorted(it.formats.split(), key=format_order().__getitem__))
    return SearchHit(name, *descriptions()[name], formats, names_in(numbered[1] if numbered else it.targets), reason)


@functools.cache
def _instructions() -> dict[str, Document]:
    return {it.name: it for it in documents() if it.kind == "instruction"}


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


def _without_targets(text: str) -> tuple[str, list[str], int]:
    """The other words, the processors that the text names, and all that it names. A generation is all its members."""
    words, mask = text.split(), 0
    for word in [word for word in words if word in generations() and word.startswith("gfx")]:
        words.remove(word)
        mask |= generation_mask(word)
    rest, named = names_within(words)
    for processor in named:
        mask |= bits()[processor]
    if named and search_words("ignore").issuperset(rest):  # "which GPU is Navi 31"
        rest = []
    return " ".join(rest), named, mask or -1


@functools.lru_cache(maxsize=16)
def _passing(mask: int, format: str, category: str) -> frozenset[str]:
    if format:
        names = {row.mnemonic for rows in rows_by_opcode(format).values() for row in rows if row.targets & mask}
    else:
        names = {name for name, it in _instructions().items() if it.targets & mask}
    return frozenset(name for name in names if category in ("", descriptions()[name][0]))


def _matches(typed: str) -> tuple[dict[str, str], list[Ranked], str]:
    """Mnemonics, the best first, each with its reason; the ranking of the words, if there was one; and a note."""
    known = descriptions()
    if not typed:
        return dict.fromkeys(known, ""), [], ""
    name = intrinsics.base_mnemonic(re.sub(r"[ -]", "_", typed)) or typed
    # A line of assembly, or a question with a mnemonic in it, is about that mnemonic.
    identifiers = [intrinsics.base_mnemonic(word) for word in re.findall(r"[a-z]\w*_\w*", typed)]
    exact = [it for it in (name, *identifiers) if it in known or it in aliases()]
    found: dict[str, str] = {}
    for mnemonic, reason in (*(pair for it in exact for pair in _named(it)), *_lowered(typed)):
        found.setdefault(mnemonic, reason)
    if format := find_format(typed):
        found = dict.fromkeys(sorted(_passing(-1, format, "")), "") | found
    by_name = _holding(exact[0] if exact else name)
    if (found and identifiers) or (identifiers and identifiers[0] in _topic_names() and _LOOKUP.fullmatch(typed)):
        return _joined(found, by_name), [], ""
    scores, is_mended = ranked(typed)
    by_id = documents()
    by_words = {it.name: "" for each in scores if (it := by_id[each.id]).kind == "instruction"}
    if identifiers == [name] and not by_name and name not in _topic_names():
        near = closest(name, _spellings, 12)
        by_name = {it: "" for close in near for it in ([close] if close in known else aliases()[close])}
        is_mended |= bool(by_name)
    ordered = (by_name, by_words) if identifiers else (by_words, by_name)
    return _joined(found, *ordered), scores, _MISTYPED * is_mended


def _spellings() -> list[str]:
    return [*descriptions(), *aliases()]


def _joined(*found: dict[str, str]) -> dict[str, str]:
    """In the order of their first mention, with its reason."""
    joined: dict[str, str] = {}
    for each in found:
        joined |= {name: reason for name, reason in each.items() if name not in joined}
    return joined


def _named(name: str) -> Iterator[tuple[str, str]]:
    if name in descriptions():
        yield name, ""
        yield from ((it.mnemonic, f"{_RELATIONS[it.kind]} {name}") for it in relatives(name))
    for mnemonic in aliases().get(name, ()):
        yield mnemonic, misleading_spelling(name, mnemonic) or f"also spelled {name}"


def _lowered(typed: str) -> Iterator[tuple[str, str]]:
    """What the intrinsics and builtins in the text become."""
    for source in intrinsics_named(typed):
        yield from ((mnemonic, f"from {source.name}") for mnemonic in source.instructions)


def _holding(name: str) -> dict[str, str]:
    """The mnemonics with this in their name: as whole parts, then at the start, then anywhere."""
    holding = list(names_with(name))
    holding.sort(key=lambda it: (f"_{name}_" not in f"_{it}_", not it.startswith(name), len(it)))
    spelled = {it: f"also spelled {alias}" for alias in names_with(name, aliases) for it in aliases()[alias]}
    return _joined(dict.fromkeys(holding, ""), spelled)


@functools.cache
def _topic_names() -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for id, document in enumerate(documents()):
        if document.kind not in ("instruction", "part", "synonyms"):
            found.setdefault(document.name.lower(), []).append(id)
    return found


def _topics(typed: str, named: list[str], target: str, scores: list[Ranked]) -> tuple[TopicHit, ...]:
    """Those that the text names come first, and then those that its words find."""
    words = re.findall(r"\w+", rewritten(typed))
    kinds = {*words, *["descriptor"] * ("register" in words)}  # hardware registers are among the descriptors
    leading = [id for processor in named if not typed for id in _topic_names()[processor]]
    # In a sentence, a name without an underscore may be just a word, unless its kind is there too: "the SRC0 field".
    exact = [
        id
        for word in words
        for id in _topic_names().get(word, ())
        if "_" in word or _LOOKUP.fullmatch(typed) or documents()[id].kind in kinds
    ]
    leading += exact + _topic_names().get((find_format(typed) or "").lower(), [])
    best = next((it for it in scores if documents()[it.id].kind == "instruction"), Ranked(0, 0, 0))
    close = itertools.takewhile(lambda it: it.score >= _TOPIC_CUT * best.score, scores)
    others = [it for it in close if documents()[it.id].kind != "instruction"]
    if not leading or all(documents()[id].kind == "descriptor" for id in leading):  # a field of it may be meant
        leading += [it.id for it in others if _leads(it, best, "descriptor" in words)]
    leading = list(dict.fromkeys(leading))[:_MOST_LEADING]
    ids = dict.fromkeys(leading + [it.id for it in others] + [id for it in named for id in _topic_names()[it]])
    topics = [_topic(id, id in leading) for id in list(ids)[:_MOST_TOPICS]]
    if exact and len(words) > 1:
        topics[0] = _with_value(topics[0], typed, [target] if target else selection("catalogue"))
    sources = [
        TopicHit(
            it.kind,
            it.name,
            f"Becomes {', '.join(it.instructions) or 'no instruction'}.",
            f"/intrinsics/{it.name}",
            True,
        )
        for it in intrinsics_named(typed)
    ]
    return (*sources[:_MOST_LEADING], *topics)


def _leads(topic: Ranked, instruction: Ranked, is_about_descriptors: bool) -> bool:
    """Formats, fields and descriptors share many words with instructions, so they must answer clearly more."""
    if documents()[topic.id].kind not in TOPICS:
        return topic.coverage > instruction.coverage + (-_TIE if is_about_descriptors else _CLEARLY)
    return topic.score > instruction.score - _TIE


def _topic(id: int, leads: bool) -> TopicHit:
    return TopicHit(documents()[id].kind, documents()[id].name, *text_and_path(id), leads)


def _with_value(topic: TopicHit, typed: str, targets: Sequence[str]) -> TopicHit:
    """Says first what the number in "dpp_ctrl 322" means."""
    if topic.kind not in ("field", "modifier") or not (found := field_meanings(typed, topic.name.upper(), targets)):
        return topic
    value, meanings = found
    told = "; ".join(
        f"{meaning or 'nothing known'} on {', '.join(where)}"
        for meaning, where in sorted(meanings.items(), reverse=True)
    )
    return replace(topic, text=f"{value} ({value:#x}) means {told}. {topic.text}") if any(meanings) else topic
