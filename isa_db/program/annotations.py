"""What an instruction's own bits do not tell: operands that a linker fills in, and VGPRs past 255."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from isa_db.codec.instruction import Instruction
from isa_db.codec.subtarget import Subtarget
from isa_db.program.program import Program
from isa_db.program.sections import Relocation

#: `s_set_vgpr_msb` gives two more bits to each VGPR number in four groups of fields, lowest bits first.
#: The CDNA 5 manual lists them under "Addressing 1024 VGPRs".
_SRC0, _SRC1, _SRC2, _DST = range(4)
_MSB_GROUPS = {
    **dict.fromkeys(["SRC0", "VSRC0", "SRCX0", "SRCY0", "ADDR", "VADDR"], _SRC0),
    **dict.fromkeys(["SRC1", "VSRC1", "VSRCX1", "VSRCY1", "DATA0", "VSRC"], _SRC1),
    **dict.fromkeys(["SRC2", "VSRCX2", "VSRCY2", "DATA1"], _SRC2),
    **dict.fromkeys(["VDST", "VDSTX", "VDSTY", "VDATA"], _DST),
}
#: The two high bytes of `s_set_vgpr_msb`.
_SET_VGPR_MSB = re.compile(rb"\x86\xbf")
#: What follows these is entered from elsewhere, so its high bits are not known. Compilers leave them 0 there.
_NEVER_FALL_THROUGH = ("branch", "indirect-jump", "return", "end")
_VGPR = re.compile(r"\bv(?:\d+(?:\.[lh])?|\[\d+:\d+\])")


def may_set_vgpr_msb(code: bytes | memoryview, subtarget: Subtarget) -> bool:
    """A quick test that spares nearly all code a closer look."""
    return bool(subtarget.named["s_set_vgpr_msb"] and _SET_VGPR_MSB.search(code))


def vgpr_high_bits(code: Iterable[Instruction | None]) -> Iterator[int]:
    """Follows `s_set_vgpr_msb` down a listing, and gives the setting that applies to each instruction."""
    high_bits = 0
    for it in code:
        yield high_bits if it and not it.form.mnemonic.startswith(("s_", "v_wmma_ld_scale")) else 0
        if it and it.form.mnemonic == "s_set_vgpr_msb":
            high_bits = it.word & 0xFF
        elif it and high_bits and it.operation.flow in _NEVER_FALL_THROUGH:
            high_bits = 0


def added_to_vgprs(instruction: Instruction, high_bits: int) -> list[int]:
    """What is added to the number of each VGPR operand, in the order of the text."""
    text, groups = instruction.text, {}
    for field in instruction.fields:
        if field.span and field.name in _MSB_GROUPS and (register := _VGPR.search(text, *field.span)):
            # In fmamk, the literal is the second source, and the register in that field is the third.
            operation = text[: register.start()].rpartition("::")[2].split()[0]
            group = _MSB_GROUPS[field.name]
            groups[register.start()] = _SRC2 if group == _SRC1 and "fmamk" in operation else group
    starts = (register.start() for register in _VGPR.finditer(text))
    return [(high_bits >> 2 * groups[start] & 3) << 8 if start in groups else 0 for start in starts]


def show_real_vgprs(program: Program) -> None:
    """Adds the real registers as llvm-objdump does: v1 /*v257*/."""
    for _, stretch in groupby(program.fragments, lambda it: bisect_right(program.breaks, it.offset)):
        code = [it for it in stretch if isinstance(it, Instruction)]
        for it, high_bits in zip(code, vgpr_high_bits(code), strict=True):
            if high_bits and (text := _with_real_vgprs(it, high_bits)) != it.text:
                it.annotated = text


def _with_real_vgprs(instruction: Instruction, high_bits: int) -> str:
    additions = iter(added_to_vgprs(instruction, high_bits))

    def with_real(register: re.Match[str]) -> str:
        added = next(additions)
        real = re.sub(r"\d+", lambda number: str(int(number[0]) + added), register[0])
        return f"{register[0]} /*{real}*/" if added else register[0]

    return _VGPR.sub(with_real, instruction.text)


def show_relocations(program: Program, relocations: Sequence[Relocation]) -> None:
    """Names the symbol beside each instruction that has bits which mean nothing until the file is linked."""
    for relocation in relocations:
        it = program.fragments[program.at_offset(relocation.offset)]
        if isinstance(it, Instruction) and not it.is_relocated:
            it.annotated = f"{it.annotated or it.text}  ; relocation: {relocation.expression}"
            it.is_relocated = True
