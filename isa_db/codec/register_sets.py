"""Sets of registers as integers: bit N is the register with operand code N, so VGPRs start at 256 and AGPRs at 512."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from isa_db.codec.registers import VGPR, scalar_alignment, tuple_name
from isa_db.store.bits import Bits

if TYPE_CHECKING:
    from isa_db.codec.subtarget import Subtarget

RegisterSet = int
RegisterFile = Literal["vgpr", "agpr", "sgpr", "ttmp", "special"]

#: Codes from here to the VGPRs are constants and read-only values, so SCC and MODE can borrow two of their bits.
SCALAR_CODES = 128
SCC: RegisterSet = 1 << 253
MODE: RegisterSet = 1 << 255
#: With `s_set_vgpr_msb`. Where there are AGPRs, they take the place of those from v256.
MOST_VGPRS = 1024
#: The SGPRs, VCC, the trap temporaries, M0 and EXEC; and the VGPRs and AGPRs.
SCALARS: RegisterSet = (1 << SCALAR_CODES) - 1
VECTORS: RegisterSet = (1 << VGPR + MOST_VGPRS) - (1 << VGPR)

_FILES: dict[str, RegisterFile] = {"v": "vgpr", "a": "agpr", "s": "sgpr", "ttmp": "ttmp"}
#: The register that a read-only source is worked out from.
_SOURCE_OF = {"src_scc": "scc", "src_vccz": "vcc", "src_execz": "exec", "src_lds_direct": "m0"}


def run(code: int, count: int) -> RegisterSet:
    return (1 << count) - 1 << code


def named_set(subtarget: Subtarget, name: str) -> RegisterSet:
    """Of a name such as m0, scc or mode. `vcc` and `exec` are as wide as the wave."""
    if name in ("scc", "mode"):
        return SCC if name == "scc" else MODE
    register = subtarget.registers.named[name]
    return run(register.code, subtarget.wave // 32 if name in ("vcc", "exec") else register.width)


def locate(subtarget: Subtarget, code: int, count: int) -> tuple[RegisterFile, int, RegisterSet]:
    """The file of an operand's registers, the number of the first in that file, and their set."""
    for name, bank in subtarget.registers.banks.items():
        if 0 <= (first := code - bank.first_code) < bank.size:
            if bank.family == "plain":
                first -= first % scalar_alignment(count)  # the hardware ignores these bits
            return _FILES[name], first, run(bank.first_code + first, count)
    name = subtarget.registers.name(code, count)
    if name in _SOURCE_OF:
        return "special", code, named_set(subtarget, _SOURCE_OF[name])
    return "special", code, run(code, count) if code < SCALAR_CODES and name != "null" else 0


def names_of(subtarget: Subtarget, registers: RegisterSet) -> list[str]:
    """Such as `s[4:5]`, `v2` and `vcc`: the numbered registers first, with neighbours joined."""
    names = []
    for name, bank in subtarget.registers.banks.items():
        # Without AGPRs, a tuple can run on past v255.
        size = MOST_VGPRS if name == "v" and "a" not in subtarget.registers.banks else bank.size
        for mask in Bits.of_mask(registers >> bank.first_code & run(0, size)).masks:
            names.append(tuple_name(name, (mask & -mask).bit_length() - 1, mask.bit_count()))
        registers &= ~run(bank.first_code, size)
    for name, register in subtarget.registers.named.items():  # a pair stands before its halves
        if (own := run(register.code, register.width) & SCALARS) and registers & own == own:
            names.append(name)
            registers &= ~own
    return names + ["scc"] * bool(registers & SCC) + ["mode"] * bool(registers & MODE)
