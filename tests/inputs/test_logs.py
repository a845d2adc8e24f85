"""Reports as people have them. The lines are written for these tests, in the shape of each tool's own."""

import pytest

import isa_db
from app.cli import main
from isa_db.inputs.languages import language
from isa_db.inputs.pastes import looks_like_code, read_code

NOP, END = "s_nop 3", "s_endpgm"
CODE = bytes.fromhex("030080bf 000081bf")

PREFIXES = [
    "rocblas> ",
    "python3.11-torch> ",
    "       > ",
    "1>",
    "#12 34.56 ",
    "2024-05-01T12:34:56.1234567Z ",
    "2024-05-01 12:34:56,123 - INFO: ",
    "[12:34:56] ",
    "[  12.345678] amdgpu 0000:03:00.0: amdgpu: ",
    "Jan  4 12:34:56 box kernel: ",
    "[build] ",
    "[Render.Shader] [error] ",
    "(Worker_TP0 pid=123) ",
    "builder-1  | ",
    "E       ",
    "DEBUG util.py:446:  ",
    "k.isa-",
    "remote: ",
    "my tool says: ",
]
MACHINE_CODE = {
    "objdump": f"0000000000001600 <k>:\n\t{NOP} // 000000001600: BF800003\n\t{END} // 000000001604: BF810000",
    "aco": f"\t{NOP} ; bf800003\n\t{END} ; bf810000",
    "dump": "\t00000000: bf800003\n\t00000004: bf810000",
}
ASSEMBLY = {
    "llvm-mc": f"\tk.s:1:1: error: invalid operand\n\t{NOP}\n\t^\n\tk.s:9:1: error: invalid operand\n\t{END}\n\t^",
    "clang": (
        '\tk.hip:3:7: error: invalid operand\n    3 |   asm("s_nop %0" :: "n"(3));\n      |       ^\n'
        f"\t<inline asm>:1:2: note: instantiated into assembly here\n    1 |   {NOP}\n      |   ^\n"
        f"\t<inline asm>:2:2: error: invalid operand\n    2 |   {END}\n      |   ^"
    ),
    "plain": f"\t{NOP}\n\t{END}",
}
CHATTER = [
    "[ 45%] Building CXX object src/CMakeFiles/k.dir/k.cpp.o",
    "make[2]: *** [CMakeFiles/k.dir/build.make:76: k.o] Error 1",
    'Thread 6 "k" received signal SIGSEGV, Segmentation fault.',
    "[Switching to thread 6, lane 0 (AMDGPU Lane 1:2:1:1/0 (0,0,0)[0,0,0])]",
    "(gdb) bt\n#0  0x00007ffff7a01234 in k (p=0x0) at k.hip:12\n12\t  a[0] = 1;",
    "(gdb) si\n0x00007ffff7a01234 in k () from libk.so",
    "*** SHADER STATS ***\nDriver pipeline hash: 1234567890123\nSGPRs: 16\nCode size: 40\nSubgroups per SIMD: 16\n****",
    "(gdb) info registers\nv0             {0x0, 0x4, 0x8, 0xc}\nexec           0xffffffffffffffff  -1\ns0     0x1    1",
    "--Type <RET> for more, q to quit--\nQuit\nCannot access memory at address 0x7f08",
    "...",
]
NIR = """Compute Shader:
shader: MESA_SHADER_COMPUTE
source_sha1: {0x1a2b3c4d, 0x5e6f7a8b, 0x9c0d1e2f, 0x3a4b5c6d, 0x7e8f9a0b}
workgroup-size: 64, 1, 1
impl main {
    block b0:  // preds:
    con 32    %0 = load_const (0x3f800000 = 1.000000)
    vec1 32 ssa_1 = intrinsic load_local_invocation_index () ()
}
After RA:
BB0
\ts2: %0:s[0-1],  v1: %1:v[0] = p_startpgm
\tbuffer_store_dword %2:s[0-3], %1:v[0], 0, %3:v[1] offen
\ts_endpgm
disasm:
BB0:
"""


def prefixed(prefix, text):
    return "\n".join(prefix + line for line in text.split("\n"))


def assembled(text):
    assert not looks_like_code(text) and not language(text)
    [result] = isa_db.encode(text, ["gfx1030"])
    return [it.text for it in result.instructions], [it.message for it in result.diagnostics if it.severity != "note"]


def read(text):
    assert looks_like_code(text)
    paste = read_code(text)
    return paste.code, [it.message for it in paste.diagnostics if it.severity != "note"]


@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_prefix_on_every_line(prefix):
    for text in MACHINE_CODE.values():
        assert read(prefixed(prefix, text)) == (CODE, [])
    for text in ASSEMBLY.values():
        assert assembled(prefixed(prefix, text)) == ([NOP, END], [])


def test_a_prefix_keeps_the_columns():
    [result] = isa_db.encode("pkg> k.s:1:7: error: bad\npkg> s_nop v0\npkg>       ^", ["gfx900"])
    assert [(it.line, it.column) for it in result.diagnostics if it.severity == "error"] == [(2, 12)]


@pytest.mark.parametrize("chatter", CHATTER)
def test_other_lines_between(chatter):
    def interleaved(text):
        before, _, last = text.rpartition("\n")
        return f"{chatter}\n{before}\n{chatter}\n{last}\n{chatter}"

    for text in (*MACHINE_CODE.values(), "bf800003\nbf810000"):
        assert read(interleaved(text)) == (CODE, [])
    for text in (ASSEMBLY["plain"], f"   0x7f00 <+0>:\t{NOP}\n=> 0x7f04 <+4>:\t{END}"):
        assert assembled(interleaved(text)) == ([NOP, END], [])


def test_lines_that_are_passed_over_are_counted():
    [note] = read_code("bf800003\nthe shader hangs here\nbf810000\nand that is all").diagnostics
    assert (note.code, note.line, "1 more" in note.message) == ("log-lines", 2, True)


@pytest.mark.parametrize("gap", ["...", "\u2026", "[...]", "<snip>", "... 12 more lines ..."])
def test_no_instruction_spans_a_gap(gap):
    assert read_code(f"d1cb0000\n{gap}\nbf810000").breaks == [4]


def test_no_instruction_spans_two_hunks():
    assert read_code("@@ -1 +1 @@\n+\t0xd1cb0000,\n@@ -9 +9 @@\n+\t0xbf810000,").breaks == [4]


def test_radv_dump():
    assert read(f"{NIR}{MACHINE_CODE['aco']}\n{CHATTER[-4]}") == (CODE, [])
    assert assembled(f"{NIR}{ASSEMBLY['plain']}\n{CHATTER[-4]}") == ([NOP, END], [])


@pytest.mark.parametrize("line", ["vv_add_f32 v0, v1, v2", "s_nopp 0", "k.s:2:1: error: invalid instruction\nnop 0\n^"])
def test_a_mistake_in_a_log_is_still_one(line):
    assert len(assembled(prefixed("pkg> ", f"{NOP}\n{line}"))[1]) == 1


def test_a_mistake_in_a_fence_is_still_one():
    texts, errors = assembled(f"It fails here:\n```\n{NOP}\nendpgm\n```\nAny idea why?")
    assert (texts, len(errors)) == ([NOP], 1)


def test_a_macro_in_an_array_is_not_passed_over():
    assert read("int k[] = {\n0xbf800003,\nSOME_MACRO(first, second),\n0xbf810000};")[1]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("bad shader: opcode=0x40 raw=[0xbe84407e] not handled", "be84407e"),
        ("ValueError: bad word=0xf4080200", "f4080200"),
        ('Traceback (most recent call last):\n  File "d.py", line 12, in f\nValueError: word=0x6000501', "06000501"),
        (
            "PS failed hash=0x00000000aa6b499c: at pc 0x000010bc: 0x000010bc: family=VOP3 opcode=0xe2 "
            "raw=[0xd4e2006a 0x0000d47e] reason=no\n--- Stack Trace ---\n[0] 0000000140b84962\n[1] 000000014076e80b",
            "d4e2006a 0000d47e",
        ),
        ("[cs] reject pc=12 words=d7074001,00020081 fmt=9", "d7074001 00020081"),
        ("unknown instruction word0=0xd1cb0000 word1=0x040e0501 (exec=0xffffffff)", "d1cb0000 040e0501"),
        ("  ^ SE0 SH0 CU1 SIMD0 WAVE2  EXEC=ffffffffffffffff  INST64=D54B0001 03C80702", "d54b0001 03c80702"),
        ("Unknown opcode 0xbe84407e at address 0x00001000", "be84407e"),
        ("unsupported s_orn2_saveexec_b32 (inst: 0xBE84407E)", "be84407e"),
        ("[drm] Shader code: 7e000280 7e020280\n[drm] bf810000", "7e000280 7e020280 bf810000"),
        ("shader dump 0x1000: 7e000280 7e020280\nshader dump 0x1008: bf810000", "7e000280 7e020280 bf810000"),
        ("cannot decode the bytes 7e 40 84 be", "be84407e"),
        ("panic: bad instruction 3196338302", "be84407e"),
        ("illegal instruction encountered: 0xbe84407e", "be84407e"),
        ('{"level": "error", "pc": "0x00001000", "raw": "0xbe84407e"}', "be84407e"),
    ],
)
def test_words_inside_a_line(line, words):
    assert read(line) == (b"".join(int(word, 16).to_bytes(4, "little") for word in words.split()), [])


def test_the_part_that_was_read_is_named():
    text = "bad shader: opcode=0x40 raw=[0xbe84407e] not handled"
    [result] = isa_db.decode(text, ["gfx1030"])
    [note] = [it for it in result.diagnostics if it.code == "words-in-log"]
    assert result.instructions[0].text == "s_orn2_saveexec_b32 s4, exec_lo"
    assert text[note.column - 1 : note.end_column - 1] == "0xbe84407e" and "0xbe84407e" in note.message


def test_only_an_address_or_an_index_joins_two_lines():
    assert read_code("bad word=0xf4080200\nbad word=0xf4080200").breaks == [4]
    assert read_code("step pc=0x10 word=0xf4080200\nstep pc=0x14 word=0xfa000000").breaks == []
    assert read_code("got dword[0] 0xf4080200\ngot dword[1] 0xfa000000").breaks == []


@pytest.mark.parametrize(
    "line",
    [
        "pkg> [build]",
        "page fault at address 0x00001000",
        "shader hash=0xaa6b499c failed to decode",
        "decoder expected 0xbe84407e but found 0xbe84407f",
    ],
)
def test_other_numbers_are_not_taken_for_code(line):
    paste = read_code(line)
    assert (paste.code, "error" in [it.severity for it in paste.diagnostics]) == (b"", True)


def test_a_symbol_named_like_a_word_is_assembly():
    assert assembled("word = 0x12345678\nraw = 0x12345679\ns_mov_b32 s0, word") == (["s_mov_b32 s0, 0x12345678"], [])


def test_ligatures():
    assert assembled("\ufb02at_load_dword v0, v[1:2] o\ufb00set:4") == (["flat_load_dword v0, v[1:2] offset:4"], [])
    assert assembled("s_mov_b32 s0, 2\xb3")[1]


def test_the_frame_of_a_shader():
    text = f"shader main\n  asic(GFX10)\n  type(CS)\n  sgpr_count(14)\n  {NOP}\nlabel_0004:\n  {END}\nend\n"
    assert assembled(text + "; --- CS Data ---\ncodeLenInByte = 8; Bytes\nCOMPUTE_PGM_RSRC2:USER_SGPR = 2") == (
        [NOP, END],
        [],
    )
    assert assembled(text.replace(NOP, "save_registers(v0, 4)"))[1]


@pytest.mark.parametrize(
    "text",
    [
        "var s_tmp = ttmp2\nfunction f(x)\n  s_mov_b32 x, 0\nend\nshader main\n  f(s_tmp)\n  s_mov_b32 s_tmp, 1\nend",
        "if SAVE_MORE\n  s_nop 0\nelse\n  s_nop 1\nend",
        "for var i = 0; i < 4; ++i\n  v_mov_b32 v[i], 0\nend",
    ],
)
def test_an_sp3_program_is_refused_once(text):
    _, [error] = assembled(text)
    assert "SP3" in error


@pytest.mark.parametrize(
    ("text", "target", "answer"),
    [
        ("bad shader: opcode=0x40 raw=[0xbe84407e] not handled", "gfx1030", "s_orn2_saveexec_b32"),
        (
            "$vgpr1 = V_MOV_B32_dpp undef $vgpr1(tied-def 0), $vgpr2, 323, 12, 15, 0, implicit $exec",
            "gfx1030",
            "row_bcast",
        ),
        ("pkg> k.s:1:1: error: bad\npkg> s_wait_alu { vm_vsrc: 0 }\npkg> ^", "gfx1200", "depctr_vm_vsrc(0)"),
        ("\ufb02at_load_dword v0, v[1:2]", "gfx900", "flat_load_dword"),
    ],
)
def test_every_interface_gives_the_answer(text, target, answer, client, tmp_path, capfd):
    command = "decode" if looks_like_code(text) else "encode"
    saved = text.replace("\n", "\r\n").encode("utf-16")
    (tmp_path / "report.txt").write_bytes(saved)
    main([command, str(tmp_path / "report.txt"), "-t", target])
    assert answer in "".join(capfd.readouterr())
    assert answer in client.post(f"/{command}?target={target}", content=saved).text
    for page in ("/", "/listing"):
        assert answer in client.get(page, params={"q": text, "target": target}).text


def test_a_logs_lines_are_passed_over_among_macros():
    lines = [
        ".macro zero n",
        "mov \\n",
        ".endm",
        "Building CXX object a.o",
        ".macro mov n",
        "v_mov_b32 v\\n, 0",
        ".endm",
    ]
    lines += ["zero 1", "make[2]: *** [Makefile:3: a.o] Error 1", "not_defined 2"]
    [result] = isa_db.encode("".join(f"pkg> {line}\n" for line in lines), ["gfx900"])
    assert [it.text for it in result.instructions] == ["v_mov_b32_e32 v1, 0"]
    assert [it.line for it in result.diagnostics if it.severity == "error"] == [10]
