"""Ranks what the full-text index finds for some words. No word is required: each adds what it is worth.

SQLite's own BM25 suits prose. Here a name counts for more than a description, a name should have no part that was not
asked for, and the many variants of one instruction must not crowd out the others.
"""

import functools
import itertools
import math
import re
from typing import NamedTuple

from isa_db.explain.catalogue.index import closest, family_of
from isa_db.explain.catalogue.target_sets import bits
from isa_db.store.queries.search import Column, documents, documents_with, search_rewrites, search_words

#: What a word is worth in each column, as a share of its weight.
_WORTH: dict[Column, float] = {"text": 0.6, "keywords": 0.95, "words": 1.0}
#: What is left of that for a synonym, for a word that was completed or mended, and for one that search.txt calls weak.
_SYNONYM, _GUESS, _WEAK = 0.85, 0.7, 0.3
#: The rest are shares of the whole query's weight. For two words that stand together in the query and in the text:
_PHRASE = 0.06
#: Against each part of a name that no word asked for, and against one that search.txt calls usual.
_UNASKED, _UNASKED_USUAL = 0.065, 0.008
#: For existing on every processor, and for being one that search.txt calls common.
_WIDESPREAD, _COMMON = 0.04, 0.05
#: Against each better result of the same family, up to four.
_REPEATED = 0.03
#: For, or against, each type on its side of a conversion.
_DIRECTION = 0.12
#: Results below this share of the best one's score are dropped.
_CUT = 0.5
_MOST_WORDS = 16
#: Shorter words would make a compound of any slip of the keyboard.
_SHORTEST_PIECE = 3
#: The short pieces that names do have: "uaddCarry" begins with one, and "__popcll" and "half2float" go on with one.
_SHORT_FIRST, _SHORT_LATER = re.compile("[iu]"), re.compile(r"\d+(?:x\d+)?|to|at|and|or|ll")
_TYPE = re.compile(r"(?:[iuf]|bf|fp|ubyte)\d+")


class Ranked(NamedTuple):
    score: float
    #: Of the document.
    id: int
    #: The part of the score that says how much of the query it answers.
    coverage: float


class _Word(NamedTuple):
    #: Rare words weigh more.
    weight: float
    #: By document, its share of the weight.
    worth: dict[int, float]
    #: The parts of names that it stands for.
    parts: frozenset[str]
    #: It is not in the index, and was read as a word that is.
    is_mended: bool
    #: It is in the index as it stands, and so may be in a phrase.
    is_indexed: bool


@functools.lru_cache(maxsize=8)
def rewritten(text: str) -> str:
    """In lower case, and with the phrases and symbols that search.txt knows put into the index's words."""
    text = text.lower()
    for pattern, replacement in _rewrites():
        if pattern.search(text):  # `sub` parses the replacement even if nothing matches
            text = pattern.sub(replacement, text)
    return text


@functools.cache
def _rewrites() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in search_rewrites()]


def ranked(text: str) -> tuple[list[Ranked], bool]:
    """The best first; and whether a word was taken for a slip of the keyboard."""
    apart = re.sub("[a-z0-9]+", lambda word: " ".join(_pieces(word[0])), text.lower())
    typed = re.findall("[a-z0-9]+", rewritten(apart))[: 2 * _MOST_WORDS]
    kept = [word for word in typed if word not in search_words("ignore")] or typed
    words = {name: word for name in list(dict.fromkeys(kept))[:_MOST_WORDS] if (word := _word(name)).worth}
    sources, results = _conversion(typed, words)
    if sources and results:
        words["convert"] = _word("convert")
    total = sum(word.weight for word in words.values())
    scores: dict[int, float] = {}
    for word in words.values():
        scores |= {id: scores.get(id, 0) + worth / total for id, worth in word.worth.items()}
    for pair in dict.fromkeys(itertools.pairwise(word for word in kept if word in words)):
        for id in scores.keys() & _with_phrase(*pair):
            scores[id] += _PHRASE
    asked = frozenset[str]().union(*(word.parts for word in words.values()))
    least = _CUT * max(scores.values(), default=0)
    fitted = [(-it - _fit(id, asked, sources, results), id) for id, it in scores.items() if it >= least]
    found = [Ranked(-lack, id, scores[id]) for lack, id in _varied(fitted)]
    return found, any(word.is_mended for word in words.values())


@functools.lru_cache(maxsize=1024)
def _with_phrase(first: str, second: str) -> list[int]:
    return documents_with([f"{first} {second}"]) if _word(first).is_indexed and _word(second).is_indexed else []


@functools.lru_cache(maxsize=512)
def _pieces(word: str) -> list[str]:
    """The fewest known words that an unknown one is made of: "imageatomicadd", or "half2float" with 2 for "to"."""
    if word in search_words("ignore") or not _word(word).is_mended:
        return [word]
    known = search_words("known")
    splits: dict[int, list[str]] = {0: []}  # by where they end
    for end in range(1, len(word) + 1):
        found = [
            [*before, piece]
            for start, before in splits.items()
            if ((piece := word[start:end]) in known and len(piece) >= _SHORTEST_PIECE)
            or (_SHORT_LATER if before else _SHORT_FIRST).fullmatch(piece)
        ]
        if found:
            splits[end] = min(found, key=len)
    *first, last = splits.get(len(word), [word])
    return [*("to" if piece == "2" else piece for piece in first), last]


@functools.lru_cache(maxsize=512)
def _word(word: str) -> _Word:
    known = documents()
    groups = [known[id].name for id in documents_with([word], "words") if known[id].kind == "synonyms"]
    worth = _worth(" ".join(groups).split(), _SYNONYM)
    literal = _worth([word], 1)
    worth |= {id: own for id, own in literal.items() if own > worth.get(id, 0)}
    # What is no word finds the words that it begins, so that there are answers while it is being typed.
    worth = worth or _worth([word], _GUESS, as_prefix=True)
    if is_mended := not worth:
        worth = _worth(closest(word, _known_words, 2), _GUESS)
    parts = frozenset(known[id].name for id in worth if known[id].kind == "part")
    worth = {id: own for id, own in worth.items() if known[id].kind not in ("part", "synonyms")}
    families = {_family(id) for id in worth}
    weight = math.log(len(known) / (len(families) + 3))
    if word in search_words("weak"):
        weight, parts = weight * _WEAK, frozenset()
    return _Word(weight, {id: share * weight for id, share in worth.items()}, parts, is_mended, bool(literal))


@functools.cache
def _known_words() -> list[str]:
    """The order decides between words that are equally close, so the parts of names come first."""
    parts = {it.name for it in documents() if it.kind == "part"}
    return sorted(search_words("known"), key=lambda word: (word not in parts, word))


def _worth(words: list[str], share: float, as_prefix: bool = False) -> dict[int, float]:
    return {
        id: it * share for column, it in _WORTH.items() for id in documents_with(words, column, as_prefix=as_prefix)
    }


def _conversion(typed: list[str], words: dict[str, _Word]) -> tuple[set[str], set[str]]:
    """The types before and after the "to" of "float to int", or after and before a "from"."""

    def types(some: list[str]) -> set[str]:
        named = [{part for part in words[it].parts if _TYPE.fullmatch(part)} for it in some if it in words]
        named = [each for each in named if each]
        return (set.intersection(*named) or named[0]) if named else set()

    for joint in ("to", "into", "from"):
        if joint in typed:
            before, after = types(typed[: typed.index(joint)]), types(typed[typed.index(joint) :])
            if before and after:
                return (after, before) if joint == "from" else (before, after)
    return set(), set()


def _fit(id: int, asked: frozenset[str], sources: set[str], results: set[str]) -> float:
    fit, parts = _standing(id)
    fit -= sum([cost for part, cost in parts if part not in asked])
    if sources and len(types := [part for part, _ in parts if _TYPE.fullmatch(part)]) == 2:  # the result comes first
        fit += sum(_DIRECTION if it else -_DIRECTION for it in (types[0] in results, types[1] in sources))
    return fit


@functools.cache
def _standing(id: int) -> tuple[float, list[tuple[str, float]]]:
    """What a document gains whatever the query, and what each part of its name costs if it was not asked for."""
    _, name, targets, _ = documents()[id]
    gain = _WIDESPREAD * targets.bit_count() / len(bits()) + _COMMON * (name in search_words("common"))
    usual = search_words("usual")
    return gain, [(part, _UNASKED_USUAL if part in usual else _UNASKED) for part in name.lower().split("_")]


def _varied(found: list[tuple[float, int]]) -> list[tuple[float, int]]:
    """Takes and gives each document after its negated score, so that the best sorts first."""
    seen: dict[str, int] = {}
    varied = []
    for lack, id in sorted(found):
        better = seen.get(family := _family(id), 0)
        varied.append((lack + _REPEATED * min(better, 4), id))
        seen[family] = better + 1
    return sorted(varied)


@functools.cache
def _family(id: int) -> str:
    """The unit and the start of the operation: all of v_movrel* are one family."""
    name = documents()[id].name
    return name.partition("_")[0] + "_" + re.sub(r"\d", "", family_of(name))[:6]
