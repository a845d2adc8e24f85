"""What an uploaded file holds. Each function comes with its own bytes, since the server keeps nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import NamedTuple

from app.listing.state import LONGEST_NAME, ListingState, Subject
from isa_db.inputs.objects import CodeObject, objects_for

#: One answer carries no more than these. The rest is counted, and a filter reaches it.
MOST_FUNCTIONS = 2000
MOST_CODE = 8 << 20
_MOST_BUILDS = 200


class Piece(NamedTuple):
    """A function, or a whole executable section of a code object that has no symbols."""

    kind: str
    name: str
    address: int
    code: memoryview
    wave: int | None


class Entry(NamedTuple):
    kind: str
    state: ListingState


@dataclass(slots=True)
class Build:
    """The code objects for one target ID, such as gfx90a:xnack+. A large library has one for each source file."""

    label: str
    target: str
    code_objects: int = 0
    #: How many functions pass the filter, and those of them that this answer carries.
    matching: int = 0
    entries: list[Entry] = field(default_factory=list)


def pieces_of(code_object: CodeObject) -> Iterator[Piece]:
    for it in code_object.functions:
        yield Piece("kernel" if it.is_kernel else "function", it.name, it.address, it.code, it.wave)
    if not code_object.functions:
        for section in code_object.sections:
            yield Piece("section", section.name, section.address, memoryview(section.code), None)


def target_id(processor: str, code_object: CodeObject) -> str:
    features = (code_object.bundle_entry or "").partition(":")[2][:40]
    return f"{processor}:{features}" if features else processor


def list_contents(code_objects: Iterable[CodeObject], target: str = "", containing: str = "") -> list[Build]:
    builds: dict[str, Build] = {}
    pieces: dict[str, list[tuple[Build, Piece]]] = {}
    for processor, code_object in objects_for(code_objects, [target] if target else []):
        label = target_id(processor, code_object) if len(builds) < _MOST_BUILDS else processor
        build = builds.setdefault(label, Build(label, processor))
        build.code_objects += 1
        kept = pieces.setdefault(label, [])
        for piece in pieces_of(code_object):
            if containing.lower() in piece.name.lower():
                build.matching += 1
                if len(kept) < MOST_FUNCTIONS:
                    kept.append((build, piece))
    # The builds take turns, so that each has its share of the answer.
    room, places = MOST_CODE, MOST_FUNCTIONS
    for build, piece in filter(None, chain.from_iterable(zip_longest(*pieces.values()))):
        if places and len(piece.code) <= room:
            room, places = room - len(piece.code), places - 1
            subject = Subject(bytes(piece.code), piece.name[:LONGEST_NAME], piece.address)
            build.entries.append(Entry(piece.kind, ListingState(subject, build.target, piece.wave)))
    return list(builds.values())
