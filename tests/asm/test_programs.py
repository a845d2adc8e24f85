"""Whole programs. Expected bytes are llvm-mc-22's."""

import doctest
import random
import re

import pytest
from elftools.elf.elffile import ELFFile

import isa_db
from tests.cli.conftest import compiled, tool
from tests.programs import require_program
from tools.programs.compare import difference, llvm_contents
from tools.programs.generator import Generator


def encoded(source, target="gfx900", **options):
    return isa_db.encode(source, [target], **options)[0]


def code(result, section=None):
    return b"".join(it.code for it in result.instructions if it.section == section)


def errors(result):
    return [(it.line, it.code) for it in result.diagnostics if it.severity == "error"]


def llvm_text(source, target, folder, *flags):
    output = folder / "program.o"
    arguments = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={target}", "-filetype=obj", *flags, "-o", output]
    tool("llvm-mc-22", *arguments, stdin=source)
    with output.open("rb") as file:
        return ELFFile(file).get_section_by_name(".text").data()


@pytest.mark.parametrize(
    ("target", "flags"),
    [
        *((target, []) for target in ("gfx700", "gfx803", "gfx90a", "gfx950", "gfx1010", "gfx1200", "gfx1250")),
        ("gfx1100", ["-g"]),
        ("gfx942", ["-O0"]),
        ("gfx1030", ["-mwavefrontsize64"]),
        ("gfx900", ["-mllvm", "-amdgpu-s-branch-bits=4"]),
    ],
)
def test_compiler_output_gives_llvms_text(target, flags, tmp_path):
    source = compiled(target, tmp_path / "kernels.s", "-S", *flags).read_text()
    [result] = isa_db.encode(source)
    assert (result.target, errors(result)) == (target, [])
    wave = ["-mattr=+wavefrontsize64"] if "-mwavefrontsize64" in flags else []
    assert code(result) == llvm_text(source, target, tmp_path, *wave)


@pytest.mark.parametrize(
    "source",
    [
        "top: s_nop 0\ns_cbranch_scc1 out\ns_branch top\nout: s_branch .\ns_call_b64 s[0:1], top",
        "1: s_branch 1f\ns_branch 1b\n1: s_branch 1b\n10:\n0: s_branch 10b\ns_branch 0b\ns_mov_b32 s0, 1b-10b",
        "a: s_add_u32 s0, s0, (b-a)&4294967295\ns_addc_u32 s1, s1, (a-b)>>32\ns_mov_b32 s0, b\nb: .long b-a, .-a",
        "n = 2\n.set base, n*4\nv_mov_b32 v[base+1], n\nn = n+100\nv_mov_b32 v[base+1], n\n"
        ".equ m, -n\ns_movk_i32 s0, m",
        ".set there, end\ns_branch there\ns_nop 0\nend:",
        's_nop 0 // a /*\n/* b\nc */ s_nop /* d */ 1 ; e\n# f\n.ascii "/* ; */ \\n\\101\\x42\\""\n.asciz "a", "b"',
        ".byte 1, -1, 'a'\n.short 515\n.quad -2\n.float 1.5, -2\n.double 0.1\n.uleb128 300, 0\n.sleb128 -65, 64",
        "s_endpgm\n.p2align 4\ns_endpgm\n.balign 8, 5\n.byte 1\n.p2align 5,1,3\n.align 8,2\n.p2alignl 6, 0xbf9f0000",
        "s_endpgm\n.p2align 4, 0",
        ".set M0, 64\ns_mul_i32 s1, s2, M0\ns_mov_b32 m0, M0+1\nm0 = 3\ns_mov_b32 m0, 1+m0\nv_mov_b32 v[m0], -M0",
        "s_mov_b32 s0, S1\ns_branch VCC\nS1:\nVCC:\nv0 = 3\nv_mov_b32_e64 v[v0], v0",
        "off = 16\nglc = 2\nglobal_load_dword v0, v[0:1], off offset:off glc\ns_mov_b32 s0, glc",
        "hw_reg_mode = 5\nHW_REG_MODE = 6\ns_getreg_b32 s0, hwreg(hw_reg_mode)\ns_getreg_b32 s0, hwreg(HW_REG_MODE)",
        "y = x+1\nx = 1\ns_mov_b32 s0, y\nx = 2\nv_mov_b32 v[y], y",
        "s_mov_b32 s0, y\ns_mov_b32 s0, y-1\n.long y\ny = 5",
        ".fill (b-a)/4, 4, 7\na: .uleb128 c-a\n.space 126\nb: c: .long c-a",
        ".globl a\na: s_branch a\n.float nan, -inf\n.long [1+2]*3\n.quad 1.5",
        "a: .fill 2, 4, 7\nb: .fill b-a\n.fill 1, 8, 9\n.zero 3, 7\n.org 40, 1\n. = . + 4\n.space 2",
        "a: s_nop 0\n.pushsection .rodata\nx: .long 1, 2\ny:\n.popsection\n"
        ".long y-x\n.data\n.byte 1\n.previous\ns_branch a",
    ],
)
def test_language_against_llvm(source, tmp_path):
    result = encoded(source)
    assert errors(result) == []
    assert code(result) == llvm_text(source + "\n", "gfx900", tmp_path)
    assert [it.offset for it in result.instructions[1:]] == [
        it.offset + len(it.code) for it in result.instructions[:-1]
    ]


@pytest.mark.parametrize("seed", range(0, 60, 20))
def test_generated_programs_give_llvms_sections_and_relocations(seed):
    require_program("llvm-mc-22")
    generators = map(Generator, range(seed, seed + 20))
    cases = [(source, it.target, llvm_contents(source, it.target)) for it in generators for source in [it.program()]]
    accepted = [case for case in cases if not isinstance(case[2], str)]
    assert len(accepted) > 12
    assert [difference(*case) for case in accepted] == [None] * len(accepted)


@pytest.mark.parametrize(("target", "is_padded"), [("gfx1010", True), ("gfx10-1-generic", True), ("gfx1030", False)])
def test_a_jump_of_63_dwords_is_padded_where_it_is_faulty(target, is_padded, tmp_path):
    source = "s_branch b\ns_cbranch_vccz a\n.fill 61, 4\nb: .fill 2, 4\na:\n"  # the second moves the first to 63
    result = encoded(source, target)
    flags = ["--amdhsa-code-object-version=6"]
    assert code(result) == llvm_text(source, target, tmp_path, *flags)
    assert [it.line for it in result.diagnostics if it.code == "branch-padded"] == [1, 2] * is_padded
    assert [it.line for it in result.instructions if it.text == "s_nop 0"] == [1, 2] * is_padded


@pytest.mark.parametrize("source", ["s_branch 63", "s_cbranch_execz 0x3f", "n = 63\ns_branch n"])
def test_a_faulty_jump_that_is_written_as_a_number_gets_a_warning(source):
    assert [it.code for it in encoded(source, "gfx1010").diagnostics] == ["branch-fault"]
    assert not encoded(source, "gfx1030").diagnostics


def test_mc_counts_plain_instructions(gfxlens):
    assert gfxlens("mc", "-mcpu=gfx900", stdin="a:\ns_nop 0\nb:\n.fill (b-a)/4-1, 4, 0\n").status == 0


def test_a_long_chain_of_symbols_is_followed():
    chain = "".join(f"x{index} = x{index + 1}+1\n" for index in range(5000))
    assert code(encoded(f"{chain}x5000 = 0\ns_movk_i32 s0, x0"))[:2] == (5000).to_bytes(2, "little")


def test_the_program_holds_what_an_object_file_needs():
    source = """.globl f
    .protected f
    .type f,@function
    f: s_add_u32 s0, s0, table@rel32@lo+4
    .size f, .-f
    .section .rodata.k,"aM",@progbits,4
    .p2align 6
    table: .long 1
    .lcomm room, 1000000000"""
    program = encoded(source).program
    sections = [(it.name, it.type, it.flags, it.alignment, it.size) for it in program.sections]
    assert sections == [
        (".text", "progbits", "ax", 4, 8),
        (".rodata.k", "progbits", "aM", 64, 4),
        (".bss", "nobits", "aw", 1, 10**9),
    ]
    function, table, _ = program.symbols
    assert (function.size, function.binding, function.visibility) == (8, "global", "protected")
    assert program.sections[0].relocations == [(4, "R_AMDGPU_REL32_LO", table, 4)]


def test_fields_show_the_patched_bits():
    branch = encoded("s_branch further\ns_nop 0\nfurther:").instructions[0]
    assert branch.code.hex() == "010082bf"
    assert (branch.fields[0].value, branch.text[slice(*branch.fields[0].span)]) == (1, "further")


def test_relocations_are_unresolved():
    result = encoded("s_add_u32 s0, s0, far@rel32@lo+4")
    assert code(result).hex() == "00ff008000000000"
    assert [(it.severity, it.code, it.column) for it in result.diagnostics] == [("note", "unresolved", 19)]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("s_branch nowhere", "undefined-symbol"),
        ("s_branch 7f", "undefined-symbol"),
        ("s_mov_b32 s0, vcc_low", "undefined-symbol"),
        (".long nowhere", "undefined-symbol"),
        ("here: s_movk_i32 s0, here-.", "not-absolute"),
        ("twice: twice:", "duplicate-symbol"),
        ("#ifdef X", "unsupported-directive"),
        *((line, "syntax") for line in (".macro m", ".rept 2", ".if 1", ".include x", ".endif", ".else", ".endm")),
        (".bogus 1", "unknown-directive"),
        (".byte 256", "value-range"),
        (".p2align 40", "value-range"),
        (".fill 1000000000, 4", "data-limit"),
        *((line, "syntax") for line in ("/* open", ".amdgpu_metadata", '.ascii "open', "x = ", ".popsection")),
    ],
)
def test_a_bad_line_is_reported_and_spoils_no_other(line, expected):
    result = encoded(f"s_nop 1\n{line}\ns_nop 2")
    assert errors(result) == [(2, expected)]
    assert [it.text for it in result.instructions] == ["s_nop 1", "s_nop 2"]


def test_limits_of_symbols_and_branches():
    assert errors(encoded("a = b\nb = a\n.long a")) == [(3, "symbol-cycle")]
    assert errors(encoded("s_branch far\n.fill 32768, 4\nfar:")) == [(1, "branch-range")]
    assert encoded("s_branch x\ns_nop\nx:").diagnostics[0].code == "distance-uncertain"


def test_an_unknown_declared_target_is_reported():
    results = isa_db.encode('.amdgcn_target "amdgcn-amd-amdhsa--gfx9999"\ns_nop 0')
    assert [(it.diagnostics[0].code, len(it.instructions)) for it in results] == [("declared-target", 1)] * 2


def test_shuffled_programs_never_raise_and_keep_their_places():
    words = """a: b: 1: a b 1f 1b . = .set .long .byte .fill .p2align .ascii .org .float .uleb128 .section .text
        .data s_branch s_mov_b32 s_nop s0, v_add_f64 %0, $1 , - + * / ( ) " ' ; /* */ # @lo 0 4 -1 1e999 \\ é""".split()  # noqa: SIM905
    chance = random.Random(6)
    for _ in range(300):
        lines = [" ".join(chance.choices(words, k=chance.randint(1, 4))) for _ in range(6)]
        result = encoded("\n".join(lines))
        assert all(it.fields[-1].msb == 8 * len(it.code) - 1 for it in result.instructions)
        assert all(1 <= it.line <= 6 and it.column < it.end_column for it in result.diagnostics if it.column)


def test_repeated_asm_statements_do_not_use_up_the_search():
    result = encoded('asm("v_add_f64 %0, %1, %2" : "=v"(a) : "v"(b), "v"(c));\n' * 500)
    assert (len(result.instructions), errors(result)) == (500, [])


def test_data_counts_as_work():
    with pytest.raises(isa_db.RequestError, match=r"51 dwords.*limit of 100"):
        isa_db.encode(".fill 51, 4", budget=isa_db.Budget(100))


def test_each_kernel_has_its_descriptors_wave_size():
    kernel = "{0}: v_cmp_eq_u32 {1}, v0, v1\n.data\n.amdhsa_kernel {0}\n.amdhsa_wavefront_size32 {2}\n"
    kernel += ".amdhsa_next_free_vgpr 2\n.amdhsa_next_free_sgpr 0\n.end_amdhsa_kernel\n.text\n"
    assert errors(encoded(kernel.format("a", "vcc", 0) + kernel.format("b", "vcc", 1), "gfx1030")) == [(9, "wave-size")]


def test_rest_takes_the_declared_target_and_names_sections(client):
    source = '.amdgcn_target "amdgcn-amd-amdhsa--gfx90a:xnack-"\ns_nop 0\n.section .text.b,"ax"\ns_endpgm'
    [result] = client.post("/encode", json={"source": source}).json()["results"]
    assert result["target"] == "gfx90a"
    assert [(it.get("section"), it["offset"]) for it in result["instructions"]] == [(None, 0), (".text.b", 0)]


@pytest.mark.parametrize(
    ("target", "source", "expected"),
    [
        ("gfx900", 'asm("v_add_f64 %0, %1, v[0:1]" : "=v"(a) : "s"(b));', "v_add_f64 v[2:3], s[0:1], v[0:1]"),
        ("gfx900", "global_load_dwordx4 %0, %1, off", "global_load_dwordx4 v[2:5], v[0:1], off"),
        ("gfx900", 'asm("ds_read_b32 %0, %1 offset:%2" : "=v"(a) : "v"(p), "n"(16));', "ds_read_b32 v0, v1 offset:16"),
        ("gfx1030", "v_cmp_eq_u32_e64 $0, $1, 0", "v_cmp_eq_u32_e64 s0, v1, 0"),
        ("gfx900", "s_load_dwordx8 %0, %1, 0", "s_load_dwordx8 s[0:7], s[8:9], 0x0"),
        ("gfx942", "v_mfma_f32_32x32x8_f16 %0, %1, %2, %0", "v_mfma_f32_32x32x8_f16 v[0:15], v[0:1], v[0:1], v[0:15]"),
    ],
)
def test_placeholders_get_registers_of_the_right_class_and_width(target, source, expected):
    def shape(text):
        return re.sub(
            r"\b([vs])(?:\d+|\[(\d+):(\d+)\])", lambda it: f"{it[1]}*{int(it[3] or 0) - int(it[2] or 0)}", text
        )

    result = encoded(source, target)
    assert [shape(it.text) for it in result.instructions] == [shape(expected)]
    assert "placeholders" in [it.code for it in result.diagnostics]


@pytest.mark.parametrize(
    "line",
    [
        "again: s_mov_b64 s[1:2], 0 ; why",
        'asm("s_mov_b64 s[1:2], %0\\n" :: "n"(0));',
        "=> 0x10 <+0>: s_mov_b64 s[1:2], 0",
    ],
)
def test_a_fix_is_the_users_whole_line(line):
    [error] = [it for it in encoded(line).diagnostics if it.severity == "error"]
    assert line[error.column - 1 : error.end_column - 1] == "s[1:2]"
    assert line.replace("s[1:2]", "s[0:1]") in [fix.text for fix in error.fixes]


def test_the_librarys_manual_is_true():
    outcome = doctest.testfile("../../docs/library.md")
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("triple", ["amdgcn-amd-amdhsa-", "amdgpu9.42-amd-amdhsa-unknown"])
def test_the_directives_that_triton_writes(triple):
    """They are those of Triton 3.9's output, and the second triple is its own."""
    source = f"""\t.text
\t.amdgcn_target "{triple}-gfx942"
\t.amdhsa_code_object_version 5
\t.globl\tadd ; -- Begin function add
add:
.Lfunc_begin0:
\t.cfi_sections .debug_frame
\t.cfi_startproc
\t.file\t1 "/a/*b" "add.py"
\ts_branch .LBB0_0
\t.p2align\t4
.LBB0_0:
\t.loc\t1 7 0 prologue_end ; add.py:7:0
\t.cfi_escape 0x0f, 0x04, 0x30, 0x36, 0xe9, 0x02
\t.cfi_undefined 16
\t;;#ASMSTART
\ts_endpgm
\t;;#ASMEND
\t.cfi_endproc
\t.set .Ladd.num_vgpr, 0
\t.p2alignl 5, 3212836864
\t.fill 2, 4, 3212836864
\t.section\t.debug_info,"",@progbits
\t.long\t.Lend-.Lstart ; */
\t.amdgpu_metadata
---
amdhsa.kernels: []
amdhsa.target: amdgcn-amd-amdhsa--gfx942
amdhsa.version: [1, 2]
...
\t.end_amdgpu_metadata
"""
    [result] = isa_db.encode("\ufeff" + source.replace("\n", "\r\n"))
    assert (result.target, errors(result)) == ("gfx942", [])
    assert code(result).hex() == "030082bf" + "000080bf" * 3 + "000081bf" + "000080bf" * 5
