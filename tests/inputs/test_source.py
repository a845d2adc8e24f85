import pytest

from isa_db.inputs.source import read_source
from isa_db.results import RequestError

FIRST, SECOND = "v_add_f32 v0, -v1, v2", "s_endpgm"
PASTES = {
    "plain": ("assembly", f"{FIRST}\n{SECOND}"),
    "gdb": (
        "listing",
        f"(gdb) disassemble\nDump of assembler code for function k(int*):\n   0x00007f00 <k<int>()+0>:\t{FIRST}\n"
        f"=> 0x00007f08 <+8>:\t{SECOND}  # 0x7f40 <k+64>\nEnd of assembler dump.",
    ),
    "gdb /r": ("listing", f"0x7f00 <+0>:\t00 00 03 d5 01 05 02 20\t{FIRST}\n0x7f08 <+8>:\tbf810000\t{SECOND}"),
    "lldb": ("listing", f"k.co[0x1600] <+0>: {FIRST}\n->  0x1608 <+8>: {SECOND}"),
    "objdump": (
        "listing",
        f"k.o:\tfile format elf64-amdgpu\n\nDisassembly of section .text:\n\n0000000000000000 <k>:\n"
        f"    1600: {FIRST}\n    1c: {SECOND} <k+0x40>",
    ),
    "line numbers": ("listing", f"9  {FIRST}\n10  {SECOND}"),
    "Markdown": ("listing", f"```asm\n{FIRST}\n```\n`{SECOND}`"),
    "llvm-mc's errors": (
        "compiler-output",
        f"<stdin>:1:1: error: invalid instruction\n{FIRST}\n^\n./my_k.s:2:3: warning: odd\n  {SECOND}\n  ^~~~",
    ),
    "old clang": (
        "compiler-output",
        f'In file included from a.hip:1:\nC:\\my dir\\k.h:3:7: error: bad\n  asm("v_add_f32 %0");\n      ^\n'
        f"<inline asm>:1:2: note: instantiated into assembly here\n\t{FIRST}\n\t^\n"
        f"error: <inline asm>:2:1: bad\n{SECOND}\n^\n2 errors generated when compiling for gfx900.",
    ),
    "C": ("inline-asm", f'__asm__ __volatile__ (\n  "{FIRST}\\n\\t" // "s_nop 0"\n  /* : */ "{SECOND}" ::: "memory");'),
    "one string": ("inline-asm", f'asm("{FIRST}\\n{SECOND}");'),
    "two statements": ("inline-asm", f'asm("{FIRST}"); asm volatile("{SECOND}");\n// asm("s_nop 0");'),
    "continued": ("inline-asm", f'asm volatile("\\n \\\n  {FIRST} \\n \\\n  {SECOND} \\n \\\n  " ::);'),
    "raw string": ("inline-asm", f'asm(R"(\n{FIRST}\n{SECOND}\n)");'),
    "strings alone": ("inline-asm", f'"{FIRST}\\n\\t"\n"{SECOND}\\n"'),
    "added lines": ("inline-asm", f'+  asm volatile(\n+    "{FIRST}\\n"\n+    "{SECOND}");'),
    "diff": (
        "inline-asm",
        f'@@ -3,2 +3,2 @@ void k()\n   "{FIRST}\\n"\n-  "s_nop 0\\n"\n+  "{SECOND}"\n   : "=v"(x));',
    ),
    "diff of assembly": ("listing", f"--- a/k.s\n+++ b/k.s\n@@ -1 +1 @@\n {FIRST}\n-s_nop 0\n+{SECOND}"),
    "added strings": ("inline-asm", f'asm("{FIRST}\\n"\n    + "{SECOND}");'),
    "list of strings": ("inline-asm", f'lines = ["{FIRST}",\n  "{SECOND}"]'),
    "numbered strings": ("inline-asm", f'12  asm("{FIRST}\\n"\n13      "{SECOND}");'),
    "LLVM IR": ("inline-asm", f'call void asm sideeffect "{FIRST}\\0A\\09{SECOND}", "~{{v0}}"()'),
    "Triton": ("inline-asm", f'tl.inline_asm_elementwise(asm="""\n{FIRST}\n{SECOND}\n""", constraints="=v")'),
}
HABITS = {
    "as is": lambda text: text,
    "Windows": lambda text: "\ufeff" + text.upper().replace("\n", "\r\n"),
    "web page": lambda text: text.replace(" ", "\xa0").replace("-v", "\u2212v").replace('("', "(\u201c"),
}


def statements(source):
    return [line.strip() for line in source.text.split("\n") if line.strip()]


def errors(source):
    return [(found.code, found.line, found.column) for found in source.diagnostics if found.severity == "error"]


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("name", PASTES)
def test_form(name, habit):
    form, text = PASTES[name]
    source = read_source(HABITS[habit](text))
    assert (source.form, [line.lower() for line in statements(source)], errors(source)) == (form, [FIRST, SECOND], [])
    for number, line in enumerate(source.text.lower().split("\n"), 1):
        for word in {"v2", SECOND} & set(line.split()):
            row, column = source.locate(number, line.index(word) + 1)
            assert text.split("\n")[row - 1][column - 1 :].startswith(word)


@pytest.mark.parametrize(
    "text",
    [
        "error: s_endpgm\nnote:  ; @note\nwarning:\n",
        "1: s_nop 0\nbeef: s_branch 1b\nadd: s_nop 7 %2",
        's_nop 0 ; k.s:1:1: error: asm("x") %0\n// asm volatile("s_nop 1");',
        "s_nop 0\nwhat is this?\n00000010: bf810000 \n- s_nop 1",
        '.ascii "a\u2013b\xa0"\ns_mov_b32 s0, a$0 ^ 1',
        "s_nop 0 ; %bb.0\n" * 70_000,
    ],
    ids=range(6),
)
def test_assembly_passes_through(text):
    source = read_source(text)
    assert (source.form, source.text == text, source.placeholders, source.diagnostics) == ("assembly", True, [], [])


def test_long_listing():
    assert set(statements(read_source("0x7f00 <+0>:\ts_nop 0\n" * 60_000))) == {"s_nop 0"}


def test_pc_marker():
    assert read_source(PASTES["gdb"][1]).pc_line == 4


def test_symbolized_labels_stay():
    assert statements(read_source("0000000000000008 <L0>:\n\ts_branch L0")) == ["L0:", "s_branch L0"]


def described(source):
    return [(found.text, found.operand, found.constraint, found.expression) for found in source.placeholders]


def test_c_constraints():
    source = read_source(
        'asm("v_mad %0, %[x], %2, %3 offset:%c4" : "=&v"(out[f(1)]) : [x] "s"(x), "0"(y), "{v[2:3]}"(z), "n"(16));\n'
        'asm("v_mov %0, %0" : "+a"(w));'
    )
    assert described(source) == [
        ("%0", 0, "v", "out[f(1)]"),
        ("%[x]", 1, "s", "x"),
        ("%2", 0, "v", "y"),
        ("%3", 2, "{v[2:3]}", "z"),
        ("%c4", 3, "n", "16"),
        ("%0", 4, "a", "w"),
        ("%0", 4, "a", "w"),
    ]


def test_ir_constraints():
    source = read_source('%r = call i32 asm "v_add $0, ${1}, $2", "=v,s,v,~{vcc}"(i32 %a, i64 %b)')
    assert described(source) == [("$0", 0, "v", ""), ("${1}", 1, "s", "i32 %a"), ("$2", 2, "v", "i64 %b")]


def test_placeholders_without_their_statement():
    source = read_source("s_nop 0\nv_add_f32 %0, -%1, |%0| ; %2\nv_mov_b32 $0, $1")
    assert [(found.line, found.operand) for found in source.placeholders] == [(2, 0), (2, 1), (2, 0), (3, 0), (3, 1)]


def test_filling_keeps_the_way_back():
    text = 'asm("s_nop 0\\n\\tv_add_f64 %0, "\n    "%1, oops" : "=v"(a) : "s"(b));'
    source = read_source(text).filled({0: "v[0:1]", 1: "s[10:11]"})
    assert statements(source) == ["s_nop 0", "v_add_f64 v[0:1], s[10:11], oops"]
    line = source.text.split("\n")[1]
    assert source.locate(2, line.index("v[0") + 1) == (1, text.index("%0") + 1)
    assert source.locate(2, line.index("oops") + 1) == (2, 10)


def test_line_with_a_macro_is_refused_whole():
    source = read_source('asm("ds_read_b32 v0, v1 " OFFSET(4) "\\n"\n"s_endpgm");')
    assert (errors(source), statements(source)) == ([("inline-macro", 1, 27)], [SECOND])


def test_unclosed_string():
    source = read_source('asm("s_nop 1\n"s_endpgm");')
    assert (errors(source), statements(source)) == ([("unclosed-string", 1, 5)], [SECOND])


def test_code_around_a_statement_is_noted():
    source = read_source('int f() __asm("g");\nvoid k() {\n  asm("s_endpgm");\n}')
    assert ([found.code for found in source.diagnostics], statements(source)) == (["not-assembly"], [SECOND])


def test_message_without_assembly():
    assert errors(read_source("k.hip:3:7: error: invalid operand")) == [("no-assembly", 1, 1)]


@pytest.mark.parametrize("flags", ["", "-fno-diagnostics-show-line-numbers", "-fcolor-diagnostics"])
def test_real_clang_error(flags, run, tmp_path):
    (tmp_path / "k.c").write_text('void k(void) {\n  __asm__ volatile("v_mac_f32 v0, v1, v2");\n}\n')
    output = run(f"clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx1030 -nogpulib -c {flags} k.c", check=False)
    assert statements(read_source(output)) == ["v_mac_f32 v0, v1, v2"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('asm("s_nop 0");\n' * 70_000, "inline-limit"),
        ('asm("s_nop %0" :' + '"v"(x),' * 300 + ");", "operand-limit"),
        ("v_add_f32 " + "%0," * 100_001, "placeholder-limit"),
    ],
    ids=lambda value: value[:20],
)
def test_limits(text, code):
    with pytest.raises(RequestError) as refusal:
        read_source(text)
    assert refusal.value.code == code
