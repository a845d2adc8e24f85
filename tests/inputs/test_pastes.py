"""Pastes written out by hand. The bytes are llvm-mc's for the three instructions, on gfx1030."""

import pytest

from isa_db.inputs.pastes import FORMATS, looks_like_code, read_code
from isa_db.results import RequestError

MOV, NOP, END = "v_mov_b32_e32 v1, 0x4b4c", "s_nop 3", "s_endpgm"
CODE = bytes.fromhex("ff02027e 4c4b0000 030080bf 000081bf")

PASTES = {
    "pairs": ("bytes", "ff 02 02 7e 4c 4b 00 00 03 00 80 bf 00 00 81 bf"),
    "one run": ("bytes", "ff02027e4c4b0000030080bf000081bf"),
    "wrapped run": ("bytes", "ff02027e4c4b0000030080bf\n000081bf"),
    "colons": ("bytes", "ff:02:02:7e:4c:4b:00:00:03:00:80:bf:00:00:81:bf"),
    "dashes": ("bytes", "FF-02-02-7E-4C-4B-00-00-03-00-80-BF-00-00-81-BF"),
    "groups of four": ("bytes", "ff02 027e 4c4b 0000 0300 80bf 0000 81bf"),
    "unpadded": ("bytes", "0xff,0x2,0x2,0x7e,0x4c,0x4b,0x0,0x0,0x3,0x0,0x80,0xbf,0x0,0x0,0x81,0xbf"),
    "lists": ("bytes", "[0xff,0x02,0x02,0x7e,0x4c,0x4b,0x00,0x00]\n[0x03,0x00,0x80,0xbf] # a\n0x00;0x00;0x81;0xbf"),
    "decimal": ("bytes", "[255, 2, 2, 126, 76, 75, 0, 0, 3, 0, 128, 191, 0, 0, 129, 191]"),
    "signed": ("array", "byte[] k = {-1, 2, 2, 126, 76, 75, 0, 0, 3, 0, -128, -65, 0, 0, -127, -65};"),
    "fromhex": ("bytes", "bytes.fromhex('ff02027e 4c4b0000 030080bf 000081bf')"),
    "one line": ("dwords", "7e0202ff 00004b4c bf800003 bf810000"),
    "dwords": ("dwords", "7e0202ff 00004b4c\nbf800003\nbf810000\n"),
    "short dwords": ("dwords", "0x7e0202ff, 0x4b4c, 0xbf800003, 0xbf810000"),
    "decimal dwords": ("dwords", "2114061055, 19276, 3212836867, 3212902400"),
    "quoted dwords": ("dwords", '["0x7e0202ff", "0x4b4c", "0xbf800003", "0xbf810000"]'),
    "dwords and pairs": ("dwords", "7e0202ff 00004b4c bf800003 00 00 81 bf"),
    "dwords, then text": ("dwords", f"7e0202ff 00004b4c  {MOV}\nbf800003  {NOP}\nbf810000  {END}"),
    "binary": ("dwords", f"{0x7E0202FF:032b} {0x4B4C:#034b}\n{0xBF800003:b} {0xBF810000:b}"),
    "qwords": ("dwords", "0x00004b4c7e0202ff 0xbf810000bf800003"),
    "fenced": ("dwords", "```text\n$ cat k\n7e0202ff 00004b4c bf800003 bf810000\n```"),
    "quoted mail": ("dwords", "> 7e0202ff 00004b4c\n> bf800003 bf810000"),
    "C": (
        "array",
        f"#include <stdint.h>\n/* 0x12\n 34 */\nconst uint32_t k[4] =\n{{\n0x7e0202ffu, 19276, // {MOV}\n"
        "/* 8 */ 0xbf800003U, 0xbf810000UL };",
    ),
    "offsets in comments": (
        "dwords",
        "0x7e0202ff, // 00000000\n0x00004b4c, // 00000004\n/* 00000008 */ 0xbf800003, 0xbf810000",
    ),
    "C++": ("array", "std::array<uint32_t, 4> code{0x7e0202ff, 0x4b4c, 0xbf800003, 0xbf810000};"),
    "Rust": ("array", "const K: [u32; 4] = [0x7e02_02ff, 0x4b4c_u32, 0xbf80_0003, 0xbf81_0000];"),
    "Python": ("array", "code = [\n  0x7e0202ff, 0x00004b4c,  # mov\n  0xbf800003, 0xbf810000,\n]"),
    "gdb print": ("array", "$1 = {0x7e0202ff, 0x4b4c, 0xbf800003, 0xbf810000}"),
    "gdb print, scalars": ("dwords", "$1 = 0x7e0202ff\n$2 = 0x4b4c\n$3 = 0xbf800003\n$4 = 0xbf810000"),
    "gdb print, indexes": ("array", "$1 = {[0x0] = 0x7e0202ff, [0x1] = 0x4b4c, [0x2] = 0xbf800003, [3] = 0xbf810000}"),
    "watch window": ("dwords", "[0]\t0x7e0202ff\n[1]\t0x00004b4c\n[2]\t0xbf800003\n[3]\t0xbf810000"),
    "digit separators": ("array", "uint32_t k[]{0x7e02'02ff, 0x4b4c, 0xbf80'0003u, 0xbf'81'00'00};"),
    "NumPy": ("array", "Out[3]: array([2114061055,      19276, 3212836867,\n       3212902400], dtype=uint32)"),
    "table": ("dwords", "| 7e0202ff | 00004b4c |\n| bf800003 | bf810000 |"),
    "guarded header": ("array", "#ifndef K\nint k[] = {0x7e0202ff, 0x4b4c, 0xbf800003, 0xbf810000};\n#endif"),
    "named like a mnemonic": ("array", "u32 buffer_clear[] = {\n0x7e0202ff, 0x4b4c, 0xbf800003, 0xbf810000\n};"),
    "list named like a mnemonic": ("array", "s_code = [0x7e0202ff, 0x4b4c, 0xbf800003, 0xbf810000]"),
    "string named like a mnemonic": ("string", f"image_blit = {CODE!r}"),
    "hexlify": ("string", "b'ff02027e4c4b0000030080bf000081bf'"),
    "directives": ("directives", "k:\n.long 0x7e0202ff, 19276 ; 12\n.short 3, 0xbf80\n.byte 0, 0, 0201, -65"),
    "bytes literal": ("string", repr(CODE)),
    "bytearray": ("string", "code = " + repr(bytearray(CODE))),
    "C string": (
        "string",
        'char k[] =\n "\\xff\\x02\\x02\\x7e\\x4c\\x4b\\0\\0"\n "\\003\\000\\200\\277\\0\\0\\x81\\xbf";',
    ),
    "escapes": ("string", "".join(f"\\x{byte:02x}" for byte in CODE)),
    "lit checks": (
        "llvm-mc",
        f"// GFX10: {MOV} ; encoding: [0xff,0x02,0x02,0x7e,0x4c,0x4b,0x00,0x00]\n"
        "// GFX10: encoding: [0x03,0x00,0x80,0xbf]\n// GFX10: [0x00,0x00,0x81,0xbf]",
    ),
    "disassembler test": (
        "bytes",
        f"# GFX10: {NOP} ; encoding: [0x03,0x00,0x80,0xbf]\n" + ",".join(f"{byte:#04x}" for byte in CODE),
    ),
    "aco": ("aco", f"BB0:\n\t{MOV} ; 7e0202ff 00004b4c\nBB1:\n\t{NOP} ; bf800003\n\t{END} ; bf810000"),
    "radv": (
        "radv",
        f"Compute Shader - annotated disassembly:\n {MOV} ; 7E0202FF 00004B4C [PC=0x80, size=8]\n"
        f" {NOP} ; BF800003 [PC=0x88, size=4]\n\x1b[1;32m  ^ SE1 SH0 CU3 SIMD1 WAVE0  EXEC=00000000ffffffff  "
        f"INST32=BF800003\x1b[0m\n {END} ; BF810000 [PC=0x8c, size=4]",
    ),
    "clrx": ("clrx", f".text\n/*7e0202ff 00004b4c*/ {MOV}\n.L8_0:\n/*bf800003    */ {NOP}\n/*bf810000    */ {END}"),
    "rga text": (
        "objdump-d",
        f"shader main\n  asic(GFX10)\n  type(CS)\n  {MOV} // 000000000000: 7E0202FF 00004B4C\nlabel_0008:\n"
        f"  {NOP} // 000000000008: BF800003\n  {END} // 00000000000C: BF810000\nend",
    ),
    "rga, saved by a spreadsheet": (
        "rga",
        "Address;Opcode;Operands;Functional Unit;Cycles;Binary Encoding\n0x000000;v_mov_b32;v1, 0x4b4c;Vector ALU;4;"
        '7E0202FF 00004B4C;\nlabel_0008:;;;\n"0x000008";"s_nop";"3";"Flow";"1";"BF800003"\n'
        "0x00000c;s_endpgm;;;1;BF810000",
    ),
    "rga, columns moved": (
        "rga",
        'Binary Encoding,Opcode,Operands,Seen\n7E0202FF 00004B4C,v_mov_b32,"v1, 0x4b4c",20240101\n'
        "BF800003,s_nop,3,20240102\nBF810000,s_endpgm,,",
    ),
    "rga, rows alone": (
        "rga",
        '0x00,v_mov_b32,"v1, 0x4b4c",ALU,4,7E0202FF 00004B4C,\n0x08,s_nop,3,Flow,1,BF800003\n0x0c,s_endpgm,,,,BF810000',
    ),
    "umr": (
        "umr",
        f"PGM_MEM:\n   pgm[8@0x7f00 + 0x0 ] = 0x7e0202ff\t{MOV}\n   pgm[8@0x7f00 + 0x4 ] = 0x00004b4c\t;;\n"
        f" * pgm[8@0x7f00 + 0x8 ] = 0xbf800003\t{NOP}\n   pgm[8@0x7f00 + 0xc ] = 0xbf810000\t{END}",
    ),
    "gdb /r": (
        "gdb",
        f"Dump of assembler code for function k<int>(int*):\n   0x00007f00 <+0>:\tff 02 02 7e 4c 4b 00 00\t{MOV}\n"
        f"=> 0x00007f08 <+8>:\t03 00 80 bf\t{NOP}\n   0x00007f0c <+12>:\t00 00 81 bf\t{END}\nEnd of assembler dump.",
    ),
    "gdb, templates": (
        "gdb",
        "(gdb) x/4xw $pc\n0x7f00 <k<a<int> >()+4>:\t0x7e0202ff\t0x00004b4c\t0xbf800003\t0xbf810000",
    ),
    "lldb": ("gdb", "0x100003f80: ff 02 02 7e 4c 4b 00 00 03 00 80 bf 00 00 81 bf  ...~LK.........."),
    "kernel log": ("xxd-e", "[  12.345678] 00000000: 7e0202ff 00004b4c bf800003 bf810000"),
    "WinDbg": ("hex-dump", "00000000`00401000  ff 02 02 7e 4c 4b 00 00-03 00 80 bf 00 00 81 bf  ...~LK.........."),
    "offsets like dwords": ("hex-dump", "00001600 7e0202ff 00004b4c\n00001608 bf800003 bf810000"),
    "offsets like bytes": ("hex-dump", "00 ff 02 02 7e\n04 4c 4b 00 00\n08 03 00 80 bf\n0c 00 00 81 bf"),
    "decimal offsets": ("hex-dump", "00 ff 02 02 7e 4c 4b 00 00\n08 03 00 80 bf\n12 00 00 81 bf"),
    "offsets of four digits": ("hex-dump", "0100  7E0202FF 00004B4C\n0108  BF800003\n010C  BF810000"),
    "offsets with 0x": ("hex-dump", "0x00000100 7e0202ff 00004b4c\n0x00000108 bf800003 bf810000"),
    "one offset, set off": ("hex-dump", "00000100  7e0202ff 00004b4c bf800003 bf810000"),
    "numbered dwords": ("hex-dump", "0: 7e0202ff\n1: 00004b4c\n2: bf800003\n3: bf810000"),
    "table with offsets": ("hex-dump", "| 0100 | 7e0202ff 00004b4c |\n| 0108 | bf800003 bf810000 |"),
    "CSV with offsets": ("gdb", "0x00,0x7e0202ff\n0x04,0x00004b4c\n0x08,0xbf800003\n0x0c,0xbf810000"),
    "JSON": ("array", '{"code": [2114061055, 19276, 3212836867, 3212902400]}'),
    "terminal log": ("dwords", "\x1b]0;k\x07\x1b[?2004l7e0202ff 00004b4c\x07\nbf8x\b \b00003 bf810000\n\0\0"),
    "short offsets": ("hex-dump", "0: 7e0202ff 00004b4c\n8: bf800003\nc: bf810000"),
}
HABITS = {
    "as is": lambda text: text,
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n",
    "web page": lambda text: text.replace(" ", "\xa0").replace("-", "\u2013"),
    "indented": lambda text: "\n\n" + "".join(f"    {line}  \n" for line in text.split("\n")).replace("    >", ">"),
    "upper case": lambda text: text if "\\x00" in text and "LK" in text else text.upper(),
}


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("name", PASTES)
def test_form(name, habit):
    form, text = PASTES[name]
    text = HABITS[habit](text)
    paste = read_code(text)
    assert (paste.code.hex(), paste.form, paste.diagnostics, paste.breaks) == (CODE.hex(), form, [], [])
    assert looks_like_code(text)
    assert form in FORMATS


@pytest.mark.parametrize("name", ["radv", "umr", "gdb /r"])
def test_pc_marker_and_base_address(name):
    paste = read_code(PASTES[name][1])
    assert (paste.pcs, paste.base_address) == ([8], 0x80 if name == "radv" else 0x7F00)


@pytest.mark.parametrize(
    "text",
    [
        "",
        END,
        "exp mrt0 v0, v0, v0, v0",
        "s_mov_b32 s0, 1.0 ; 0x3f800000",
        "v_mov_b32 v0, 10",
        "add a bad face",
        f".long 0xbf800003\n{END}",
        f"{END}\n// A: encoding: [0x00,0x00,0x81,0xbf]\n// B: encoding: [0x00,0x00,0xb0,0xbf]",
        f"=> 0x7f08 <+8>:\t{NOP}",
        f"00001600 {END}",
        f'asm("{NOP}\\n\\t");',
        f"    1 |  {NOP}\n      |  ^",
        "s_sendmsg 1, 2\ns_nop 1, 2",
        f"/* 00000010 */ {END}",
        "label:\n.p2align 8",
    ],
)
def test_assembly_is_not_code(text):
    assert not looks_like_code(text)


def test_bare_groups_are_dwords_and_the_other_order_is_offered():
    paste = read_code("030080bf 000081bf")
    assert (paste.code.hex(), paste.byte_order, paste.other_order) == ("bf800003bf810000", "little-endian", CODE[8:])
    assert read_code("0xbf810000").other_order is None


@pytest.mark.parametrize("text", [" 02ff 7e02 4b4c 0000 0003 bf80 0000 bf81", " 00004b4c7e0202ff bf810000bf800003"])
def test_groups_of_od_without_addresses_are_offered_as_numbers(text):
    assert read_code(text).other_order == read_code(text, "dwords").code == CODE


@pytest.mark.parametrize(
    ("text", "code", "radix"),
    [
        ("[10, 12, 14, 52]", "0a0c0e34", "decimal"),
        ("code = [\n 10, 12,\n 14, 52,\n]", "0a0c0e34", "decimal"),
        ("[10 12 14 52]", "0a0c0e34", "decimal"),
        ("10,12,14,52", "0a0c0e34", "decimal"),
        ("[33555713]", "01050002", "decimal"),
        ("(33555713,)", "01050002", "decimal"),
        ("$1 = 33555713", "01050002", "decimal"),
        ("10 12 14 52", "10121452", "hex"),
        ("['10', '12', '14', '52']", "10121452", "hex"),
        ("68021701", "01170268", "hex"),
        ("[1, 5, 2, 6]", "01050206", None),
        ("0x0a, 12, 14, 52", "0a0c0e34", None),
        ("[00, 00, 81, 10]", "00008110", None),
    ],
)
def test_radix_is_named_where_both_fit(text, code, radix):
    paste = read_code(text)
    assert paste.code.hex() == code
    assert [(it.code, f"read as {radix}" in it.message) for it in paste.diagnostics] == [
        ("assumed-radix", True)
    ] * bool(radix)


def test_decimal_numbers_of_unknown_width_are_refused():
    paste = read_code("[1281, 512]")
    assert (paste.code, "16 or 32 bits" in paste.diagnostics[0].message) == (b"", True)


def test_diff_gives_the_new_code():
    paste = read_code("--- a/k.h\n+++ b/k.h\n \t0xbf800003,\n-\t0xbf800000,\n+\t0xbf810000,")
    assert (paste.code, [(it.code, it.line) for it in paste.diagnostics]) == (CODE[8:], [("diff", 4)])


def test_initialisers_with_a_gap_are_not_closed_up():
    paste = read_code("int k[] = {[0] = 0xbf800003, [2] = 0xbf810000};")
    assert (paste.code, paste.diagnostics[0].severity) == (b"", "error")


def test_octal_words_of_gdb_are_not_hex():
    paste = read_code("0x4010 <k>:\t027740000003\t027740200000")
    assert (paste.code, [found.code for found in paste.diagnostics]) == (b"", ["not-hex"])


@pytest.mark.parametrize(
    ("text", "format", "order"),
    [
        ("030080bf 000081bf", "bytes", "memory"),
        ("0x030080bf, 0x000081bf", "bytes", "memory"),
        ("00000000: 030080bf 000081bf", "bytes", "memory"),
        ("00000000: 030080bf 000081bf", "objdump-s", "memory"),
        ("bf800003bf810000", "dwords", "little-endian"),
        ("bf 80 00 03 bf 81 00 00", "dwords", "little-endian"),
        (" 1600 bf800003 bf810000  ........", "dwords", "little-endian"),
    ],
)
def test_format_overrides_the_order(text, format, order):
    paste = read_code(text, format)
    assert (paste.code, paste.byte_order, paste.other_order) == (CODE[8:], order, None)


@pytest.mark.parametrize(
    ("before", "bad", "after", "column"),
    [
        ("bf800003", "bf80000g", "bf810000", 1),
        ("bf800003", "bf800003 bf8003", "bf810000", 10),
        ("bf800003", "EXEC = ffffffff", "bf810000", 1),
        ("bf800003", "12 bf800003", "bf810000", 1),
        ("bf800003", "bf800003bf810000", "bf810000", 1),
        ("0xbf800003", "0xbf800003 0x00 0x00 0x81 0xbf", "0xbf810000", 12),
        ("0x03,0x00,0x80,0xbf", "0x03,0x100", "0x00,0x00,0x81,0xbf", 6),
        ("char k[] = {3,0,128,191,", "1, 256,", "0,0,129,191};", 4),
        ("int k[] = {0xbf800003,", "0xbf800000 | 0x00000003,", "0xbf810000};", 12),
        ("0xbf800003,", "0xbf800000 | 3,", "0xbf810000", 12),
        ("int k[] = {0xbf800003,", "#ifdef DEBUG", "0xbf810000};", 1),
        ("0xbf800003", "[0x7f001000] 0xbf800003", "0xbf810000", 1),
        (".long 0xbf800003", ".long start", ".long 0xbf810000", 1),
        (".long 0xbf800003", ".byte 256", ".long 0xbf810000", 1),
        (r"b'\x03\x00\x80\xbf'", r"b'\x0g'", r"b'\x00\x00\x81\xbf'", 3),
        (r"b'\x03\x00\x80\xbf'", r"b'\x00", r"b'\x00\x00\x81\xbf'", 1),
        (f"{NOP} ; bf800003", f"  {MOV}", f"{END} ; bf810000", 3),
        (f"{NOP} ; bf800003", f"{MOV} ; 7e0202ff 00004b4", f"{END} ; bf810000", 1),
        (f"{NOP} // 0000: BF800003", "// 0004: 7E0202FF 4B4", f"{END} // 000C: BF810000", 1),
        ("00000000: 0300 80bf", "00000004: 0300 8zbf", "00000008: 0000 81bf", 16),
        ("00000000: bf800003", "7e0202ff 00004b4c", "00000004: bf810000", 1),
    ],
)
def test_unreadable_line_is_reported_and_interrupts(before, bad, after, column):
    paste = read_code(f"{before}\n{bad}\n{after}")
    assert [(found.severity, found.line, found.column) for found in paste.diagnostics] == [("error", 2, column)]
    assert (paste.code, paste.breaks) == (CODE[8:], [4])


@pytest.mark.parametrize(
    "name", ["aco", "radv", "clrx", "rga text", "umr", "gdb /r", "dwords, then text", "lit checks"]
)
def test_lines_that_ran_together_are_not_half_read(name):
    paste = read_code(" ".join(line for line in PASTES[name][1].split("\n") if "_" in line or "[" in line))
    assert (paste.code, paste.diagnostics[0].severity) == (b"", "error")


def test_address_gap_interrupts():
    paste = read_code("0x10: 0xbf800003\n0x40: 0xbf810000")
    assert (paste.code, paste.breaks, [found.code for found in paste.diagnostics]) == (CODE[8:], [4], ["address-gap"])


def test_repeats_are_expanded():
    assert read_code(f"{NOP} ; bf800003\n\t(then repeated 4 times)\n{END} ; bf810000").code == CODE[8:12] * 4 + CODE[8:]
    assert read_code("$2 = {0xbf800003 <repeats 11 times>, 0xbf810000}").code == CODE[8:12] * 10 + CODE[8:]
    assert read_code(".long 0xbf800003\n.fill 2, 4, 0xbf810000").code == CODE[8:] + CODE[12:]


def test_star_without_an_end_is_reported():
    paste = read_code("00000000  03 00 80 bf  |....|\n*")
    assert (paste.code, [found.line for found in paste.diagnostics]) == (CODE[8:12], [2])


def test_star_between_addresses_of_unknown_radix_is_flagged():
    text = "0000000" + " 0003 bf80" * 4 + "\n*\n0000100\n"
    assert [found.code for found in read_code(text).diagnostics] == ["ambiguous-addresses"]
    assert read_code(text, "od").code == CODE[8:12] * 16
    assert read_code(text, "hexdump").code == CODE[8:12] * 64


def test_fixups_are_flagged():
    paste = read_code(
        "s_branch x ; encoding: [A,A,0x82,0xbf]\n ;   fixup A - offset: 0, value: x, kind: fixup_si_sopp_br"
    )
    assert (paste.code.hex(), [found.code for found in paste.diagnostics]) == ("000082bf", ["unresolved-fixup"])


def test_comments_alone_are_an_error():
    assert [found.code for found in read_code("// nothing").diagnostics] == ["no-code"]


@pytest.mark.parametrize(
    ("text", "format", "code"),
    [
        (f"{NOP} ; bf800003\n(then repeated {'9' * 5000} times)", "auto", "repeat-limit"),
        (f"{NOP} ; bf800003\n" + "(then repeated 4000000 times)\n" * 2, "auto", "repeat-limit"),
        ("00000000  03 00 80 bf  |....|\n*\nffffff00", "auto", "repeat-limit"),
        ("{0xbf800003 <repeats 99999999999 times>}", "auto", "repeat-limit"),
        ("?\n" * 10_001, "auto", "unreadable-paste"),
        ("00", "octal", "unknown-format"),
    ],
    ids=lambda value: value[:20],
)
def test_limits(text, format, code):
    with pytest.raises(RequestError) as refusal:
        read_code(text, format)
    assert refusal.value.code == code


@pytest.mark.parametrize("name", ["pairs", "one run", "unpadded", "dwords", "short dwords", "decimal", "escapes"])
def test_one_long_line(name):
    separator = "" if name in ("one run", "escapes") else " "
    paste = read_code(separator.join([PASTES[name][1].replace("\n", " ")] * 20_000))
    assert (paste.code == CODE * 20_000, paste.diagnostics) == (True, [])
