"""The kinds of operand and modifier, by the names that the spec uses. Each reads, writes and describes its bits."""

from isa_db.codec.operands import buffers, exports, images, immediates, modifiers, packed, shuffles, values
from isa_db.codec.operands.base import Modifier, Operand

#: Any other kind is a type, such as f32 or b128, for `values.RegisterOrConstant`.
OPERAND_KINDS: dict[str, type[Operand]] = {
    "attribute": immediates.Attribute,
    "branch": immediates.Branch,
    "constant": values.Constant,
    "counter_pair": packed.CounterPair,
    "delay": packed.Delay,
    "depctr": packed.DependencyCounters,
    "export": exports.ExportSource,
    "hwreg": packed.HardwareRegister,
    "image_address": images.ImageAddress,
    "image_data": images.ImageData,
    "index_mode": packed.IndexMode,
    "int": immediates.Integer,
    "message": packed.Message,
    "named": immediates.Named,
    "off": immediates.Off,
    "ray": images.Ray,
    "second": immediates.Second,
    "sized": values.Sized,
    "vcc": values.ImpliedVcc,
    "version": packed.Version,
    "waitcnt": packed.WaitCounters,
}

MODIFIER_KINDS: dict[str, type[Modifier]] = {
    "bound_ctrl": shuffles.BoundControl,
    "buffer_format": buffers.BufferFormat,
    "choice": modifiers.Choice,
    "dimension": images.Dimension,
    "dropped": modifiers.ZeroOnly,
    "flag": modifiers.Flag,
    "hint": buffers.TemporalHint,
    "ignored": modifiers.Ignored,
    "lanes": shuffles.Lanes,
    "list": modifiers.BitList,
    "number": modifiers.Number,
    "scale": modifiers.OutputScale,
    "shuffle": shuffles.Shuffle,
    "swizzle": shuffles.Swizzle,
}
