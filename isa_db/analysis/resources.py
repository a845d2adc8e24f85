"""The registers and memory that a function takes, and how many of its waves fit on a SIMD."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from isa_db.analysis.findings import Finding
from isa_db.analysis.flow import FlowGraph
from isa_db.codec.register_sets import RegisterSet, named_set, names_of, run
from isa_db.codec.registers import AGPR, VGPR
from isa_db.codec.subtarget import Subtarget
from isa_db.program.kernel_descriptor import DeclaredRegisters, declared_memory, declared_registers
from isa_db.store.queries.resources import Capacity, capacity

Bottleneck = Literal["vgprs", "sgprs", "lds", "workgroups"]

#: The SIMDs that share an LDS, and the waves that `Capacity.sgpr_steps` counts down from.
_SIMDS, _FIRST_SGPR_STEP = 4, 10
#: For a kernel whose metadata does not say.
_USUAL_WORKGROUP = 256
#: In the order of `Capacity.reserved_sgprs`, after its first.
_RESERVED = ("vcc", "xnack_mask", "flat_scratch")


class RegisterCounts(NamedTuple):
    vgprs: int
    agprs: int
    sgprs: int


@dataclass
class Resources:
    #: For each file, the highest numbered register that the code names, plus one.
    vgprs: int
    agprs: int
    sgprs: int
    #: Bytes for each workgroup and for each lane. None without a descriptor.
    lds: int | None
    scratch: int | None
    #: Waves on each SIMD, and the most that there is room for.
    occupancy: int
    most_occupancy: int
    #: Each thing that alone would hold it there.
    limited_by: list[Bottleneck]
    #: With this many fewer of both, one more wave fits. Both are None if fewer registers would not do that.
    fewer_vgprs: int | None = None
    fewer_sgprs: int | None = None

    @property
    def advice(self) -> str:
        """Such as "limited by VGPRs; 4 VGPRs fewer would fit one more wave". Empty at the most occupancy."""
        words = {"vgprs": "VGPRs", "sgprs": "SGPRs", "lds": "LDS", "workgroups": "the size of its workgroups"}
        pairs = ((self.fewer_vgprs, "VGPR"), (self.fewer_sgprs, "SGPR"))
        fewer = " and ".join(f"{count} {name}{'s' * (count > 1)}" for count, name in pairs if count)
        limit = f"limited by {' and '.join(words[it] for it in self.limited_by)}" if self.limited_by else ""
        return f"{limit}; {fewer} fewer would fit one more wave" if fewer else limit


def by_file(subtarget: Subtarget, registers: RegisterSet) -> tuple[int, int, int]:
    """The VGPRs, AGPRs and SGPRs of a set, each as a mask in which bit N is register N."""
    agprs = registers >> AGPR if "a" in subtarget.registers.banks else 0
    return registers >> VGPR & run(0, subtarget.limits["vgprs"]), agprs, registers & run(0, subtarget.limits["sgprs"])


def count_registers(subtarget: Subtarget, registers: RegisterSet) -> RegisterCounts:
    return RegisterCounts(*(mask.bit_count() for mask in by_file(subtarget, registers)))


def resources_of(graph: FlowGraph) -> Resources:
    """A kernel's waves take the VGPRs that its descriptor declares, whatever its code names."""
    subtarget, function, limits = graph.subtarget, graph.function, capacity(graph.subtarget.target)
    named, metadata = graph.named, function.metadata if function else {}
    vgprs, agprs, sgprs = (mask.bit_length() for mask in by_file(subtarget, named))
    vectors = (
        _rounded_up(vgprs, limits.agpr_alignment) + agprs if agprs and limits.agpr_alignment else max(vgprs, agprs)
    )
    scalars = max(sgprs + _reserved_sgprs(graph), _number(metadata, ".sgpr_count"))
    vectors, lds, scratch = max(vectors, _number(metadata, ".vgpr_count")), None, None
    if function and function.descriptor:
        declared = declared_registers(function.descriptor, subtarget.target)
        lds, scratch = declared_memory(function.descriptor, subtarget.target)
        if _vgpr_waves(declared.vgprs, subtarget) != _vgpr_waves(vectors, subtarget):
            vectors = declared.vgprs
    waves: dict[Bottleneck, int] = {
        "vgprs": _vgpr_waves(vectors, subtarget),
        "sgprs": _FIRST_SGPR_STEP - bisect_left(limits.sgpr_steps, scalars) if limits.sgpr_steps else limits.waves,
        **_workgroup_waves(lds or 0, metadata, subtarget.wave, limits),
    }
    occupancy = min(limits.waves, *waves.values())
    limited_by = [name for name, its in waves.items() if its == occupancy < limits.waves]
    found = Resources(vgprs, agprs, sgprs, lds, scratch, occupancy, limits.waves, limited_by)
    if limited_by and {"vgprs", "sgprs"}.issuperset(limited_by):
        file, granule = _vgpr_file(subtarget)
        found.fewer_vgprs = max(vectors - file // (occupancy + 1) // granule * granule, 0)
        found.fewer_sgprs = (
            scalars - limits.sgpr_steps[_FIRST_SGPR_STEP - occupancy - 1] if "sgprs" in limited_by else 0
        )
    return found


def _rounded_up(count: int, step: int) -> int:
    return count + -count % step


def _number(metadata: Mapping[str, Any], key: str) -> int:
    return value if isinstance(value := metadata.get(key), int) and value > 0 else 0


def _vgpr_file(subtarget: Subtarget) -> tuple[int, int]:
    limits, scale = capacity(subtarget.target), 64 // subtarget.wave
    return limits.vgpr_file * scale, limits.vgpr_granule * scale


def _vgpr_waves(count: int, subtarget: Subtarget) -> int:
    file, granule = _vgpr_file(subtarget)
    return max(file // _rounded_up(max(count, 1), granule), 1)


def _reserved_sgprs(graph: FlowGraph) -> int:
    subtarget = graph.subtarget
    always, *counts = capacity(subtarget.target).reserved_sgprs
    pairs = (it for it in zip(_RESERVED, counts, strict=True) if it[0] in subtarget.registers.named)
    return max([always, *(count for name, count in pairs if graph.named & named_set(subtarget, name))])


def _workgroup_waves(lds: int, metadata: Mapping[str, Any], wave: int, limits: Capacity) -> dict[Bottleneck, int]:
    """Whole workgroups come and go. Unless one size is required, LDS is judged at the largest that is allowed."""
    sizes = metadata.get(".reqd_workgroup_size")
    required = math.prod(sizes[:3]) if isinstance(sizes, list) and all(type(it) is int for it in sizes) else 0
    size = max(required, 0) or _number(metadata, ".max_flat_workgroup_size") or _USUAL_WORKGROUP
    each = -(-size // wave)
    groups: dict[Bottleneck, int] = {"lds": limits.lds_size // lds} if lds else {}
    if required and each > 1:
        groups["workgroups"] = min(limits.waves * _SIMDS // each, limits.barriers)
    return {name: max(-(-count * each // _SIMDS), 1) for name, count in groups.items()}


def find_undeclared_registers(graph: FlowGraph, typed: DeclaredRegisters | None = None) -> Iterator[Finding]:
    """At the first use past each limit. `typed` has the limits as a source gave them, before they were rounded up."""
    subtarget, function = graph.subtarget, graph.function
    if not (function and function.descriptor):
        return
    given = declared_registers(function.descriptor, subtarget.target)
    vectors, sgprs, accum_offset = typed or given
    masks = by_file(subtarget, graph.named)
    # Where the two share a file, code without AGPRs may name all of it as VGPRs, as MIOpen's kernels do.
    accum_offset = accum_offset if masks[1] else None
    if sgprs is not None and given.sgprs is not None:  # VCC needs its room even where a directive reserves none
        sgprs = min(sgprs, given.sgprs - _reserved_sgprs(graph))
    limits = [
        ("VGPRs", VGPR, min(vectors, accum_offset or vectors)),
        ("AGPRs", AGPR, max(vectors - (accum_offset or 0), 0)),
        ("SGPRs", 0, sgprs),
    ]
    for (name, first_code, limit), mask in zip(limits, masks, strict=True):
        if limit is not None and (needed := mask.bit_length()) > limit:
            beyond = run(first_code + limit, needed - limit)
            at = next(index for index, it in enumerate(graph.steps) if it.named & beyond)
            used = ", ".join(names_of(subtarget, graph.steps[at].uses & beyond))
            message = f"this uses {used}, but the descriptor declares {limit} {name} and the code needs {needed}"
            directive = ".amdhsa_next_free_sgpr" if name == "SGPRs" else ".amdhsa_next_free_vgpr"
            directive += " and .amdhsa_accum_offset" * (name == "VGPRs" and accum_offset is not None)
            yield Finding("undeclared-register", at, message, help=f"Raise {directive}.", severity="error")
