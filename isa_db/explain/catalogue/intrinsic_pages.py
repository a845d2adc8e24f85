"""Intrinsics and builtins: the searchable list, and all that is known about one."""

import functools
import re
from collections import defaultdict
from dataclasses import dataclass

from isa_db.explain import intrinsics
from isa_db.explain.catalogue.index import LONGEST_NAME, PAGE, UnknownName, closest
from isa_db.explain.catalogue.target_sets import bits, generations, mask_of, title_of
from isa_db.results import RequestError
from isa_db.targets import resolve

KINDS = ("intrinsic", "builtin", "retired")
_PREFIX = re.compile(r"^@?_*(?:(?:llvm|builtin|int)[._])?(?:amdgcn[._])?")


@dataclass(frozen=True, slots=True)
class IntrinsicHit:
    name: str
    kind: str
    #: Mnemonics that it becomes on some processor.
    instructions: tuple[str, ...]
    #: Those on which it compiles.
    processors: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class IntrinsicResults:
    query: str
    target: str
    kind: str
    note: str
    total: int
    start: int
    intrinsics: tuple[IntrinsicHit, ...]


@dataclass(frozen=True, slots=True)
class IntrinsicPresence:
    """What it becomes on some processors of one generation."""

    generation: str
    #: Their architecture.
    title: str
    processors: tuple[str, ...]
    status: intrinsics.Status
    instructions: tuple[str, ...]
    #: The replacement that was measured, where no LLVM has both a retired name and these processors.
    via: str | None


@dataclass(frozen=True, slots=True)
class IntrinsicReference:
    name: str
    kind: str
    signature: str
    #: The suffix that was asked for, and whether that very overload was measured.
    overload: str
    exact: bool
    #: The release of LLVM that was measured.
    release: int
    #: Why it could not be measured.
    unprobed: str | None
    #: For a retired name, a sentence on what to write instead.
    retirement: str
    #: What replaces a retired name, or what Clang turns a builtin into; each with the name of its page, or None.
    leads_to: dict[str, str | None]
    builtins: tuple[str, ...]
    availability: tuple[IntrinsicPresence, ...]
    calls: tuple[intrinsics.Lowering, ...]


def intrinsic(name: str) -> IntrinsicReference:
    """Takes a name with or without an overload suffix. Raises UnknownName."""
    if not (found := intrinsics.find(name)):
        close = intrinsic_list(name[:LONGEST_NAME], limit=6).intrinsics
        raise UnknownName("intrinsic", name, [hit.name for hit in close])
    outcomes = []
    for generation in generations().values():
        groups = defaultdict(list)
        for processor in generation.processors:
            answer = intrinsics.availability(found, processor)
            groups[answer.status, answer.instructions, answer.via].append(processor)
        outcomes += [
            IntrinsicPresence(generation.name, title_of(mask_of(names)), tuple(names), *facts)
            for facts, names in groups.items()
        ]
    onward = [*found.replacements, *filter(None, [found.ir])]
    return IntrinsicReference(
        name=found.name,
        kind=found.kind,
        signature=found.signature,
        overload=found.overload,
        exact=found.exact,
        release=found.release,
        unprobed=found.unprobed,
        retirement=intrinsics.retirement(found) if found.kind == "retired" else "",
        leads_to={text: other.name if (other := intrinsics.find(text)) else None for text in onward},
        builtins=tuple(intrinsics.builtins_of(found)),
        availability=tuple(outcomes),
        calls=found.forms,
    )


def intrinsic_list(
    text: str = "", *, target: str = "", kind: str = "", start: int = 0, limit: int = PAGE, forgiving: bool = True
) -> IntrinsicResults:
    """Those whose name has every word of `text` or, failing that and if `forgiving`, is nearly `text`."""
    if len(text) > LONGEST_NAME:
        raise RequestError("bad-parameter", f"a search has at most {LONGEST_NAME} characters")
    if kind not in ("", *KINDS):
        raise RequestError("bad-parameter", f"kind must be one of {', '.join(KINDS)}")
    target = resolve(target).processor if target else ""
    key, note = _key(text), ""
    keys = list(_keys_with(tuple(dict.fromkeys(filter(None, key.split("_"))))))
    if key:
        keys.sort(key=lambda other: (f"_{key}_" not in f"_{other}_", key not in other, len(other)))
    exact = intrinsics.find(text)
    if not keys and not exact and forgiving and (keys := closest(key, _by_key, 8)):
        note = "Nothing matches exactly. These are close."
    names = dict.fromkeys([*([exact.name] if exact else []), *(name for other in keys for name in _by_key()[other])])
    kinds = intrinsics.names()
    kept = [it for it in names if kind in ("", kinds[it]) and (not target or target in _hit(it).processors)]
    kept.sort(key=lambda name: kinds[name] == "retired" and _key(name) != key and not exact)
    return IntrinsicResults(text, target, kind, note, len(kept), start, tuple(map(_hit, kept[start : start + limit])))


@functools.lru_cache(maxsize=256)
def _keys_with(words: tuple[str, ...]) -> list[str]:
    """Each word narrows down what those before it found, which many queries share."""
    if not words:
        return list(_by_key())
    word = words[-1]
    keys = [other for other in _keys_with(words[:-1]) if word in other]
    # "ray" should not find "array", but the middle of a word is better than nothing.
    return [other for other in keys if f"_{word}" in f"_{other}"] or keys


def intrinsics_named(text: str) -> list[IntrinsicHit]:
    """Those whose names stand in the text, with all or some of their prefix."""
    names = []
    for word in re.findall(r"[\w.]*(?:amdgcn|llvm\.)[\w.]*", text):
        found = intrinsics.find(word)
        names += [found.name] if found else _by_key().get(_key(word), [])
    return list(map(_hit, dict.fromkeys(names)))


def _key(name: str) -> str:
    """What an intrinsic's name has in common with its builtin's."""
    return re.sub(r"[\s.]+", "_", _PREFIX.sub("", name.strip().lower()))


@functools.cache
def _by_key() -> dict[str, list[str]]:
    found = defaultdict(list)
    for name in reversed(intrinsics.names()):  # an intrinsic before its builtin
        found[_key(name)].append(name)
    return dict(sorted(found.items()))


@functools.cache
def _hit(name: str) -> IntrinsicHit:
    found = intrinsics.find(name)
    assert found
    mnemonics = {intrinsics.base_mnemonic(each): None for form in found.forms for each in form.instructions}
    having = {processor for form in found.forms for processor in form.processors}
    return IntrinsicHit(name, found.kind, tuple(mnemonics), tuple(filter(having.__contains__, bits())))
