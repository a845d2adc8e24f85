"""The flags and exit status of `gfxlens mc`, against llvm-mc-22."""

import subprocess

import pytest

from tests.programs import require_program

HSA = "-triple=amdgcn-amd-amdhsa"
MASKS = "v_cmp_eq_u32_e64 s0, v0, v1\nv_cmp_eq_u32_e64 s[0:1], v0, v1\n"


@pytest.mark.parametrize(
    ("flags", "stdin"),
    [
        *(
            (f"-mcpu=gfx1030 -mattr={features}", MASKS)
            for features in ("-wavefrontsize32", "+wavefrontsize32,+wavefrontsize64", "+wavefrontsize64,+cumode")
        ),
        ("-mcpu=gfx1030 -mattr +wavefrontsize64 -mattr -wavefrontsize64", MASKS),
        (f"{HSA} -mcpu=gfx90a -mattr=-xnack,+sramecc", "s_nop 0"),
        (f"{HSA} -mcpu=gfx1100 -mattr=+xnack", "s_nop 0"),
        (f"{HSA} -mcpu=gfx90a -mattr=+xnack", '.amdgcn_target "amdgcn-amd-amdhsa--gfx90a:xnack+"'),
        (f"{HSA} -mcpu=gfx90a", '.amdgcn_target "amdgcn-amd-amdhsa--gfx90a:xnack+"'),
        (f"{HSA} -mcpu=gfx900", '.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"'),
        ("-mcpu=gfx906", "s_nop .option.machine_version_stepping\nv_mov_b32 v6, s3\ns_nop .kernel.vgpr_count"),
        ("-mcpu=gfx906", "s_nop .amdgcn.gfx_generation_number"),
        (f"{HSA} -mcpu=gfx906", "s_nop .option.machine_version_major"),
        ("-mcpu=gfx900", ".macro m n\n.rept \\n\ns_nop \\n\n.endr\n.endm\nm 2"),
        *(
            ("-mcpu=gfx900 -disassemble", stdin)
            for stdin in ("[0xff,0xff,0xff,0xff]", "0xff,0xff,0xff,0xff", "[0,0,0x81,0xbf]", "[0,0,0x81,0xbf", "]")
        ),
        ("-mcpu=gfx900 -disassemble", "[255 255 255 255 0 0 0x81 0xbf] 1 0 0x80 0xbf"),
        ("-mcpu=gfx900 -disassemble --hex", "000081bf 0100 80BF"),
        ("-mcpu=gfx900 -disassemble --hex", "zz"),
    ],
)
def test_status_and_output(gfxlens, flags, stdin):
    words = [*([] if "-triple" in flags else ["-triple=amdgcn"]), *flags.split()]
    theirs = subprocess.run([require_program("llvm-mc-22"), *words], input=stdin + "\n", capture_output=True, text=True)
    ours = gfxlens("mc", *words, stdin=stdin + "\n")
    assert (ours.status, ours.out.split()) == (theirs.returncode, theirs.stdout.split())


def test_version(gfxlens):
    assert "LLVM version 22" in gfxlens("mc", "--version").out


def test_a_string_that_is_not_utf8_is_refused(gfxlens):
    status, _, err = gfxlens("mc", stdin=b's_nop 0 ; caf\xe9\n.ascii "caf\xe9"\n')
    assert status == 1 and err.startswith("<stdin>:2:12: error: a character here")
