"""The processors, and the names that people use for them."""

import functools
import re
from collections import defaultdict
from collections.abc import Collection
from itertools import groupby
from typing import NamedTuple

from isa_db.results import RequestError
from isa_db.store.queries.targets import other_names, titled_targets, traits
from isa_db.store.target_key import target_key

_LONGEST_NAME = 120
_MOST_WORDS = 6
_SUGGESTIONS = 5
_SHORTEST_RANGE = 4
# A bundle entry, triple or compiler flag in front of the processor; then the features of a target ID, in the present
# syntax (`:xnack-`) or that of code object v3 (`+xnack`). The sign is optional, since a bare + in a URL is a space.
_TARGET_ID = (
    r"(?is)(?:(?:\w+-)?amdgcn-\w+-\w+-\w*-|--?(?:mcpu|march|offload-arch)=)?"
    r"(?P<name>.*?)"
    r"(?P<features>(?:[:+](?:xnack|sram-?ecc)[+ -]?)*)"
)
_NOTES = {
    "code": "{name} is {target} ({title}).",
    "product": "{name} is {target} ({title}).",
    "family": "{name} is a family; using {target} ({title}) for it.",
    "same": "{name} is {remark}; using {target}.",
    "nearest": "{name} is {remark} that LLVM does not describe; using {target} ({title}), which is only the nearest.",
}


class Resolved(NamedTuple):
    processor: str
    #: Says which processor was used, when the name was not the processor's own.
    note: str | None


class Processor(NamedTuple):
    name: str
    generation: str
    #: The processor's own architecture, such as "CDNA 1".
    title: str
    code_names: tuple[str, ...]
    products: tuple[str, ...]


def processors() -> list[Processor]:
    """Every processor, in the order of the spec."""
    return list(_processors())


def wave_sizes(processor: str) -> list[int]:
    """The default first. `processor` is a processor's own name."""
    return [size for size in (32, 64) if f"wave{size}" in traits(processor).features]


def resolve(name: str) -> Resolved:
    """The processor that a name stands for. Raises RequestError, with the closest matches, if there is none."""
    if len(name) > _LONGEST_NAME:
        raise RequestError("unknown-target", f"unknown target: no name is longer than {_LONGEST_NAME} characters")
    return _resolve(name)


def names_within(words: list[str]) -> tuple[list[str], list[str]]:
    """The words that are no part of a GPU's name, and the processors that the others name. A number alone is none."""
    rest, named = [], []
    while words:
        keys = {count: _key(" ".join(words[:count])) for count in range(min(len(words), _MOST_WORDS), 0, -1)}
        count = next(
            (count for count, key in keys.items() if key in _known() and len(key) > 2 and not key.isdigit()), 0
        )
        if count:
            named.append(_known()[keys[count]][1].processor)
        else:
            rest.append(words[0])
        words = words[count or 1 :]
    return rest, list(dict.fromkeys(named))


def _key(name: str) -> str:
    key = target_key(name)
    if re.search("(?i)radeon|graphics", name):
        # "Radeon Vega 10 Graphics" is not the chip Vega 10, nor is "Radeon 600 Series" gfx600.
        return f"rx{key}" if f"rx{key}" in _known() else "" if key.isdigit() else key
    return key


@functools.lru_cache(maxsize=512)
def _resolve(name: str) -> Resolved:
    if any(name == own for own, _, _ in titled_targets()):  # spares a cold start the table of all names
        return Resolved(name, None)
    parts = re.fullmatch(_TARGET_ID, name.strip())
    assert parts  # every part of the pattern is optional
    key = _key(parts["name"])
    if key not in _known():
        raise RequestError("unknown-target", f"unknown target {name.strip()!r}; {_advice(parts['name'])}")
    processor, note = _known()[key][1]
    if parts["features"]:
        note = f"{note or f'Using {processor}.'} The xnack and sramecc settings do not change any encoding."
    return Resolved(processor, note)


@functools.cache
def _processors() -> tuple[Processor, ...]:
    listed: dict[tuple[str, str], list[str]] = defaultdict(list)
    for it in other_names():
        listed[it.target, it.kind].append(it.name)
    return tuple(
        Processor(name, generation, title, tuple(listed[name, "code"]), tuple(listed[name, "product"]))
        for name, generation, title in titled_targets()
    )


@functools.cache
def _known() -> dict[str, tuple[str, Resolved]]:
    """Each key's proper spelling and answer."""
    titles = {name: title for name, _, title in titled_targets()}
    known = {target_key(name): (name, Resolved(name, None)) for name in titles}
    for name, kind, target, remark in other_names():
        note = _NOTES[kind].format(name=name, target=target, remark=remark, title=titles[target])
        known[target_key(name)] = (name, Resolved(target, note))
    # People drop the product line ("7900 XTX", "W7900"). A full name always wins: "Vega 10" is not "RX Vega 10".
    for key, entry in list(known.items()):
        known.setdefault(re.sub(r"^(?:rx|(?:ai|fire)?pro(?=[a-z]))", "", key), entry)
    # They also drop the gfx, as HSA_OVERRIDE_GFX_VERSION=10.3.0 does.
    for name in titles:
        known.setdefault(target_key(name).removeprefix("gfx"), (name, Resolved(name, f"Using {name}.")))
    return known


def _advice(name: str) -> str:
    import difflib

    known = _known()
    if ":" in name and target_key(name.partition(":")[0]) in known:
        return "the features of a target ID are xnack and sramecc, as in gfx90a:sramecc+:xnack-"
    key = target_key(name)
    # Drivers print a name inside a longer description.
    words = re.findall(r"[^\W_]+", name)
    runs = (target_key(" ".join(words[start:end])) for end in range(len(words), 0, -1) for start in range(end))
    within = sorted((run for run in runs if len(run) > 3 and run in known), key=len, reverse=True)
    containing = sorted((other for other in known if len(key) > 2 and key in other), key=len)
    similar = difflib.get_close_matches(key, known, 2 * _SUGGESTIONS, cutoff=0.5)
    closest = list({known[other][0]: known[other] for other in within + containing + similar}.values())[:_SUGGESTIONS]
    if not closest:
        return "name a processor (gfx1100), a code name (navi31), a product (RX 7900 XTX) or a family (RDNA 3)"
    return "the closest are " + ", ".join(f"{n} ({to.processor})" if n != to.processor else n for n, to in closest)


def ranges(targets: Collection[str]) -> str:
    """Such as `gfx803, gfx900 to gfx950`. A generic target goes without saying, unless there is no other."""
    return _ranges(frozenset(targets))


@functools.lru_cache(maxsize=256)
def _ranges(targets: frozenset[str]) -> str:
    in_order = sorted((it.name for it in _processors() if "generic" not in it.name), key=lambda it: int(it[3:], 16))
    runs = [list(run) for inside, run in groupby(in_order, targets.__contains__) if inside]
    texts = [f"{run[0]} to {run[-1]}" if len(run) >= _SHORTEST_RANGE else ", ".join(run) for run in runs]
    return ", ".join(texts or sorted(targets))
