"""What an uploaded file holds. Each function comes with its own bytes, since the server keeps nothing."""

from dataclasses import dataclass, field
from itertools import chain, zip_longest

from app.permalinks import State
from isa_db import Budget
from isa_db.inputs.objects import Function, choose_functions, read_code_objects

#: One answer carries no more than these. The rest is counted, and a filter reaches it.
MOST_FUNCTIONS = 2000
MOST_CODE = 8 << 20
_MOST_TARGET_IDS = 200


@dataclass(slots=True)
class TargetContents:
    """The code objects for one target ID, such as gfx90a:xnack+. A large library has one for each source file."""

    target_id: str
    target: str
    code_objects: int = 0
    #: How many functions pass the filter, and those of them that this answer carries, each with its listing.
    matching: int = 0
    entries: list[tuple[Function, State]] = field(default_factory=list)


def list_contents(data: bytes, budget: Budget, target: str = "", containing: str = "") -> list[TargetContents]:
    contents: dict[str, TargetContents] = {}
    candidates: dict[str, list[tuple[TargetContents, Function]]] = {}
    targets = [target] if target else []
    for found in choose_functions(lambda: read_code_objects(data), targets, [containing], prefer_whole=False):
        budget.check()
        target_id = found.target_id if len(contents) < _MOST_TARGET_IDS else found.target
        held = contents.setdefault(target_id, TargetContents(target_id, found.target))
        held.code_objects += 1
        held.matching += len(found.functions)
        kept = candidates.setdefault(target_id, [])
        kept += ((held, function) for function in found.functions[: MOST_FUNCTIONS - len(kept)])
    # One function of each target ID after another, so that each has its part of the answer.
    room, places = MOST_CODE, MOST_FUNCTIONS
    for held, function in filter(None, chain.from_iterable(zip_longest(*candidates.values()))):
        if places and function.size <= room:
            room -= function.size + sum(len(it.expression) for it in function.relocations)
            places -= 1
            held.entries.append((function, State(function, (held.target,), function.wave, name=function.name)))
    return list(contents.values())
