"""The registers that a kernel descriptor gives each wave. It counts them in blocks."""

from typing import NamedTuple

from isa_db.store.queries.descriptors import descriptor_layout

VGPR_BLOCKS, SGPR_BLOCKS = "GRANULATED_WORKITEM_VGPR_COUNT", "GRANULATED_WAVEFRONT_SGPR_COUNT"
_REGISTER_FIELDS = (VGPR_BLOCKS, SGPR_BLOCKS, "ACCUM_OFFSET", "ENABLE_WAVEFRONT_SIZE32")


class DeclaredRegisters(NamedTuple):
    #: With the AGPRs, where the two banks share one file.
    vgprs: int
    #: With those that VCC, FLAT_SCRATCH and XNACK_MASK take at the end. None where every wave has all SGPRs.
    sgprs: int | None
    #: Where the AGPRs start. None unless the two banks share one file.
    accum_offset: int | None


def vgpr_block(target: str, wave: int) -> int:
    return descriptor_layout("kernel", target).fields[VGPR_BLOCKS].block * 64 // wave


def declared_registers(descriptor: bytes, target: str) -> DeclaredRegisters:
    """From a kernel's 64-byte descriptor or its 256-byte header, which have these fields in the same place."""
    layout = descriptor_layout("kernel", target)
    fields = {name: layout.read(descriptor, name) for name in _REGISTER_FIELDS if name in layout.fields}
    has_offset = "ACCUM_OFFSET" in fields and len(descriptor) == layout.size
    return DeclaredRegisters(
        (fields[VGPR_BLOCKS] + 1) * vgpr_block(target, 32 if fields.get("ENABLE_WAVEFRONT_SIZE32") else 64),
        (fields[SGPR_BLOCKS] + 1) * layout.fields[SGPR_BLOCKS].block or None,
        (fields["ACCUM_OFFSET"] + 1) * layout.fields["ACCUM_OFFSET"].block if has_offset else None,
    )


def declared_memory(descriptor: bytes, target: str) -> tuple[int, int]:
    """The bytes of LDS for each workgroup, and of scratch memory for each lane."""
    if len(descriptor) == (layout := descriptor_layout("kernel", target)).size:
        names = "GROUP_SEGMENT_FIXED_SIZE", "PRIVATE_SEGMENT_FIXED_SIZE"
    else:
        layout = descriptor_layout("kernel_code", target)
        names = "WORKGROUP_GROUP_SEGMENT_BYTE_SIZE", "WORKITEM_PRIVATE_SEGMENT_BYTE_SIZE"
    return layout.read(descriptor, names[0]), layout.read(descriptor, names[1])
