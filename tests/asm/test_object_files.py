"""Whole object files, against llvm-mc-22's."""

import doctest
from pathlib import Path

import pytest

import isa_db
from tests.cli.conftest import compiled, tool
from tests.programs import require_program
from tools.programs.compare import contents, differing_parts, llvm_contents

ROOT = Path(__file__).parent.parent.parent
HSA = "-triple=amdgcn-amd-amdhsa"
BLOCK = ".amdhsa_kernel k\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel"


@pytest.fixture(autouse=True)
def llvm():
    require_program("llvm-mc-22")


@pytest.mark.parametrize(
    ("target", "flags"),
    [("gfx803", []), ("gfx90a", ["-g"]), ("gfx942", ["-mcode-object-version=5"]), ("gfx1250", ["-ffunction-sections"])],
)
def test_compiler_output_gives_llvms_object_and_links(target, flags, gfxlens, tmp_path):
    source, output = compiled(target, tmp_path / "kernels.s", "-S", *flags), tmp_path / "kernels.o"
    status, _, message = gfxlens("mc", "-filetype=obj", source, "-o", output)
    assert (status, "debug information is left out" in message) == (0, "-g" in flags)
    assert differing_parts(contents(output.read_bytes()), llvm_contents(source.read_text(), target)) == []
    tool("ld.lld-22", "-shared", output, "-o", tmp_path / "kernels.so")


@pytest.mark.parametrize(
    ("system", "source"),
    [
        *(
            ("amdhsa", source)
            for source in (
                "",
                ".amdhsa_code_object_version 4",
                f"k: s_endpgm\n{BLOCK}",
                f".hidden k\n.weak k\n.rodata\n{BLOCK}\n.text\nk: s_endpgm",
                ".set x, missing+1\n.long y\n.globl z\n.weak w\n.hidden h\n.extern e\n.globl a\n.set a, b",
                ".comm a, 8, 2\n.lcomm b, 4\n.amdgpu_lds d, 64, 16\n.data\n.quad a, b\n.long d@abs32@lo",
                '.section .a,"aG",@progbits,g,comdat\nx: .quad y\n.section .b,"axG",@progbits,g,comdat\n.long 1\n'
                '.section .c,"aG",@progbits,x\n.section .d,"ao",@progbits,x\n.long 1',
                '.section .rodata.s,"aMS",@progbits,1\n.La: .asciz "a"\n.Lb: .asciz "bc"\n.data\n.quad .Lb+1, .Lb',
                ".globl n, g\nn = -5\nf: s_nop 0\n.type f,@function\n.size f,4\ng = f+4\nl = f\n.data\n.quad g+1, l",
                '.section .init_array.5,"aw"\n.quad f\n.section .a,"a",@nobits\n.zero 9\n.section .b,"a",@0x70000001',
                '.ident "a"\n.ident "b"\n.data\n.quad .text, .data+4, t\n.section .tbss\nt: .zero 4',
                "s_nop 0\n.reloc ., R_AMDGPU_NONE\n.Lx: .reloc 0, R_AMDGPU_REL32, .Lx+4",
            )
        ),
        ("amdpal", ".amd_amdgpu_pal_metadata 0x2e12,1,0x2c0a,2,0x2e12,4\n.amd_amdgpu_pal_metadata 0x10000001,7"),
        (
            "amdpal",
            ".amdgpu_pal_metadata\namdpal.pipelines:\n- .registers: {0x2c0b (A): 1, 7: 5}\n.end_amdgpu_pal_metadata",
        ),
        ("amdpal", '.amdgpu_pal_metadata\na: 1\n.end_amdgpu_pal_metadata\n.amd_amdgpu_isa "amdgcn-amd-amdpal--gfx906"'),
        (
            "mesa3d",
            ".amdgpu_hsa_kernel k\nk:\n.amd_kernel_code_t\nwavefront_sgpr_count = n\n.end_amd_kernel_code_t\nn=4",
        ),
    ],
)
def test_sections_symbols_and_notes_are_llvms(system, source):
    data, _ = isa_db.assemble_object(source, f"amdgcn-amd-{system}--gfx906")
    assert differing_parts(contents(data), llvm_contents(source + "\n", "gfx906", system=system)) == []


@pytest.mark.parametrize(
    ("system", "source"),
    [
        ("mesa3d", BLOCK),
        ("amdhsa", ".amd_kernel_code_t\n.end_amd_kernel_code_t"),
        ("amdhsa", ".hsa_code_object_version 2,0"),
        ("amdhsa", ".amdhsa_code_object_version 3"),
        ("amdhsa", '.section .a,"a",@bogus'),
        ("amdhsa", ".quad .Lmissing"),
        ("amdpal", ".amd_amdgpu_pal_metadata 1,2,3"),
    ],
)
def test_what_llvm_cannot_write_is_refused(system, source):
    assert isinstance(llvm_contents(source + "\n", "gfx906", system=system), str)
    data, diagnostics = isa_db.assemble_object(source, f"amdgcn-amd-{system}--gfx906")
    assert (data, [(it.severity, it.line) for it in diagnostics]) == (None, [("error", 1)])


def test_the_flags_reach_the_header_and_the_descriptor(gfxlens, tmp_path):
    source, output = f".rodata\n{BLOCK}\n", tmp_path / "k.o"
    flags = "-mattr=+wavefrontsize64,+cumode,-xnack", "--amdhsa-code-object-version=5"
    assert gfxlens("mc", HSA, "-mcpu=gfx1010", *flags, "-filetype=obj", "-o", output, stdin=source).status == 0
    assert contents(output.read_bytes()) == llvm_contents(source, "gfx1010", *flags)


def test_an_error_leaves_no_file_and_never_removes_the_input(gfxlens, tmp_path):
    source, output = tmp_path / "k.s", tmp_path / "k.o"
    source.write_text("s_nop v0\n")
    output.write_bytes(b"from an earlier build")
    assert gfxlens("mc", HSA, "-mcpu=gfx900", "-filetype=obj", source, "-o", output).status == 1
    assert gfxlens("mc", HSA, "-mcpu=gfx900", "-filetype=obj", source, "-o", source).status == 2
    assert list(tmp_path.iterdir()) == [source]


def test_the_examples_in_the_docs():
    assert doctest.testfile(str(ROOT / "docs/objects.md"), module_relative=False) == (0, 5)
