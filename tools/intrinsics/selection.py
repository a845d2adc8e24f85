"""Picks, from a compiled probe, the instructions that the intrinsic itself became."""

import re
import subprocess

from tools.intrinsics.cache import remembered

#: What any function needs: moving arguments into place, waiting, returning.
_SCAFFOLD = re.compile(
    r"[sv]_mov(k_i32|_b\d+)$|v_dual_mov|v_accvgpr|v_readfirstlane|[sv]_nop|s_wait(?!_event)|s_delay_alu|s_clause"
    r"|s_endpgm|s_setpc|s_set_pc|s_set_vgpr_msb|s_setreg_imm32|s_sendmsg$|s_setprio$"
)
#: What packs arguments and results. It counts only where the intrinsic became nothing else.
_PACKING = re.compile(
    r"(v|s|v_dual)_(and|or|lsh[lr](rev)?|lshl_or|and_or|perm|pack(_\w\w)?|bfe|bfi|ashr(rev)?|alignbit|cselect)_[biu]\d"
    r"|v_cvt_(f16_f32|f32_f16|u32_u16)$|s_wqm|s_(and|or|xor)_saveexec"
)


def mnemonic(line: str) -> str:
    return re.sub(r"_e(32|64)|_sdwa", "", line.split()[0])


def _is_named(instruction: str, name: str) -> bool:
    """Whether the name asks for this very instruction, as `s.waitcnt` and `readfirstlane` do."""
    stem = re.sub(r"^[sv]_|_b\d+$", "", instruction)
    return stem != "mov" and f"{name.removeprefix('s.').replace('.', '_')}_".startswith(f"{stem}_")


def is_miscompiled(name: str, lines: list[str]) -> bool:
    """Before gfx11, llc turns `interp.inreg.p2` into an unrelated instruction that happens to share its mnemonic."""
    return name.startswith("interp.inreg.") and any("attr" in line for line in lines)


def own_lines(name: str, module: str, lines: list[str]) -> list[str]:
    """`name` is the intrinsic's or builtin's, without its prefix; `lines` is what `module` compiled to."""
    if "s_endpgm" in lines:  # what follows is the exit for a wave with no lanes left
        lines = lines[: lines.index("s_endpgm") + 1]
    if named := [line for line in lines if _SCAFFOLD.match(mnemonic(line)) and _is_named(mnemonic(line), name)]:
        return named[-1:]
    # A probe makes a truth value with a comparison, and returns one with a selection.
    of_probe = {"v_cndmask_b32"} if ".out = select" in module else set()
    if ".in, 0" in module and "ballot" not in name:
        of_probe |= {"v_cmp_ne_u32", "v_cmp_eq_u32", "s_cmp_lg_u32"}
    lines = [line for line in lines if not _SCAFFOLD.match(mnemonic(line)) and mnemonic(line) not in of_probe]
    return [line for line in lines if not _PACKING.match(mnemonic(line))] or lines


def assembled(lines: list[str], processor: str, wave64: bool, release: int) -> dict[str, str]:
    """Each line as llvm-mc prints it, or its "error: ...": llc selects some instructions that a processor lacks."""
    program = f"llvm-mc-{release}"
    flags = ["-triple=amdgcn", f"-mcpu={processor}", *["-mattr=+wavefrontsize64"] * wave64]

    def assemble(new: list[str]) -> list[str]:
        run = subprocess.run([program, *flags], input="\n".join(new), capture_output=True, text=True)
        errors = dict(re.findall(r"^<stdin>:(\d+):\d+: (error: .*)", run.stderr, re.M))
        printed = iter(re.findall(r"^\t([a-z].*)", run.stdout, re.M))
        return [errors.get(str(number)) or next(printed) for number in range(1, len(new) + 1)]

    answers = remembered(program, f"{flags}", lines, assemble)
    # For gfx810, llc pads the data of an image store to avoid a hardware fault, which the assembler does not expect.
    return {line: line if "image data size" in answer else answer for line, answer in answers.items()}
