"""The instructions whose pictures a reference page shows."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from app.permalinks import State, link_query
from isa_db import Instruction, Program, data_movement, encode
from isa_db.explain import catalogue
from isa_db.targets import ranges

#: The catalogue's examples are as plain as can be, so most would move nothing. These give them something to show.
_EDITS = (
    (r"dpp8:\S+", "dpp8:[7,6,5,4,3,2,1,0]"),
    (r"src0_sel:DWORD", "src0_sel:WORD_1"),
    (r"^(ds_swizzle_b32 \w+, \w+).*", r"\1 offset:swizzle(REVERSE,8)"),
    (r"^(v_permlanex?16_b32 \w+, \w+).*", r"s_mov_b32 s0, 0x87654321\n\1, s0, 0xfedcba9"),
    (r"^(v_permlane_(?:bcast|up|down|xor)_b32 \w+, \w+).*", r"\1, 2, 8"),
    (r"^(v_perm_b32 \w+, \w+, \w+), \w+$", r"s_mov_b32 s0, 0xc080104\n\1, s0"),
)


class Illustration(NamedTuple):
    #: The processors that it holds for, and the one that it was assembled for.
    processors: str
    target: str
    program: Program
    instruction: Instruction
    #: The explorer's query.
    query: str | None


@functools.lru_cache(maxsize=64)
def illustrations(name: str, target: str, format: str) -> list[Illustration]:
    """For one format of an instruction. A matrix product has one for each of its layouts, `target` first."""
    if not name.startswith(("v_", "ds_swizzle")):
        return []
    reference = catalogue.instruction(name, target)
    name = reference.name
    own = list(_illustrated(name, target, format))
    if not own or own[0].instruction.operation.unit != "matrix":
        return own[:1]
    groups = sorted((row.processors for row in reference.availability if row.opcodes), key=lambda it: target not in it)
    found: dict[object, tuple[Illustration, list[str]]] = {}
    for processors in groups:
        for it in own if target in processors else _illustrated(name, processors[0], format):
            movement = data_movement(it.instruction)
            layouts = [matrix.layout for matrix in movement.matrices.values()] if movement else []
            key = tuple((layout.wave, layout.rule.note, *layout.formula.values()) for layout in layouts)
            found.setdefault(key, (it, []))[1].extend(processors)
    return [it._replace(processors=ranges(list(dict.fromkeys(where)))) for it, where in found.values()]


def _illustrated(name: str, target: str, format: str) -> Iterator[Illustration]:
    encodings = catalogue.instruction(name, target).encodings
    for example in (example for it in encodings if it.format == format for example in it.examples):
        edited = example.text
        for pattern, replacement in _EDITS:
            edited = re.sub(pattern, replacement, edited)
        wave = 64 if name == "v_permlane64_b32" else example.wave
        for text in dict.fromkeys([edited, example.text]):
            [result] = encode(text, [target], wave=wave, true16=example.true16)
            if all(it.severity != "error" for it in result.diagnostics):
                if isinstance(last := result.instructions[-1], Instruction) and data_movement(last, result.program):
                    query = link_query(State(text, (target,), wave, example.true16))
                    yield Illustration(target, target, result.program, last, query)
                break
