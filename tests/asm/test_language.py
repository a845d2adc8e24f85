"""Macros, conditionals and included files. Expected bytes and verdicts are llvm-mc-22's."""

import json

import pytest

import isa_db
from tests.asm.test_programs import code, encoded, errors
from tests.programs import require_program
from tools.programs.compare import contents, llvm_contents

NESTED = """.macro inner r
  v_add_f64 v[\\r:\\r+1], v[0:1], v[2:3]
.endm
.macro outer a
  inner \\a+1
.endm
outer 4
outer 5"""


def macro(parameters, body, call):
    return f".macro m {parameters}\n{body}\n.endm\n{call}"


@pytest.mark.parametrize(
    "source",
    [
        *(
            macro("a=1 b=2 c=3", ".long \\a, \\b, \\c", f"m {call}")
            for call in (
                "",
                "7 8",
                "7 -8",
                "7, -8",
                "7 - 8 9",
                "7+ 8 (1 + 2)",
                "7,,9",
                "c=5",
                "7 c = 5, b=6",
                "1==1 2",
                '"7" "8 + 1"',
                "7 8 9 10",
                "7,8,9,",
                "b=1 2",
                "d=1",
                "(7",
                "7 % 2",
                "7%2",
                "'a' ' '",
                "[1 + 2]",
                "1 = 2",
                "7 ; 8",
                "7 ~8",
            )
        ),
        macro("a:req", ".long \\a", "m"),
        macro("a:req", ".long 1\\a", 'm ""'),
        macro("a, rest:vararg", ".long \\a\n.ifnb \\rest\nm \\rest\n.endif", "m 1, 2, 3"),
        macro("rest:vararg", ".ascii \\rest", 'm "a b", "c"'),
        macro("rest:vararg a", "", ""),
        macro("a a", "", ""),
        macro("a:maybe", "", ""),
        macro("", "", "m 1"),
        macro("", "", ".macro m\n.endm"),
        macro("", "s_nop 1", ".purgem m\nm"),
        macro("n", "l\\n\\()x: .long l\\n\\()x-., \\@, \\+", "m 1\n.irp i, 2\nm \\i\n.long \\@\n.endr"),
        macro("n", ".if \\n\nm \\n-1\n.endif\n.long \\n", "m 19"),
        macro("n", ".if \\n\nm \\n-1\n.endif", "m 20"),
        macro("", ".if 1", "m\n.long 1\n.endif"),
        macro("", ".rept 3\n.long 1\n.exitm\n.endr\n.long 2", "m"),
        macro("a", "v_mov_b32 v0, \\a", "x: m(3)\ns_branch x"),
        "s_nop 1\n.macro s_nop n\n.long \\n\n.endm\ns_nop 1\n.purgem s_nop\ns_nop 1",
        ".macro .byte n\n.short \\n\n.endm\n.byte 1",
        ".altmacro\nk = 4\n" + macro("a b", "x&a = b\n.long a&b, \\a&0", "x = 0\nm %k+1, <(1 !> 0)&1>"),
        ".altmacro\n" + macro("a", ".long a", "m %nothing"),
        ".rept 2\n.long \\+\n.irpc c, 12\n.long \\c\n.endr\n.endr\n.irp x,\n.err\n.endr\n.rept 0\n.err\n.endr",
        ".rept -1\n.endr",
        ".if 0\n.if junk\n.else\n.err\n.endif\n!!\n.elseif 1\n.long 1\n.elseif 1\n.err\n.else\n.err\n.endif",
        ".if 1\n.else\n.else\n.endif",
        ".if later\n.endif\nlater = 1",
        "a: s_nop 0\nb:\n.if b-a == 4\n.long 1\n.endif",
        "x = y\n.ifdef x\n.err\n.endif\ny = 1\n.ifndef x\n.err\n.endif",
        ".ifdef .option.machine_version_major\n.err\n.endif",
        ".long 1\n.end\njunk",
        '.error "no"',
        '.warning "careful"\n.long 1',
        "v_mov_b32 v9, s[5]\n.long .amdgcn.next_free_vgpr\n.amdgcn.next_free_vgpr = 0\nv_mov_b32 v9, s[5]\n"
        "v_mov_b32 v[.amdgcn.next_free_vgpr], .amdgcn.next_free_sgpr\n.long .amdgcn.next_free_vgpr",
        'a: .long 0, 0\n.reloc a+4, BFD_RELOC_32, a\n.octa 1\n.base64 "AAEC"\n.dc.b 1',
    ],
)
def test_llvm_mc_gives_the_same_bytes_or_refuses_too(source):
    require_program("llvm-mc-22")
    expected, result = llvm_contents(source + "\n", "gfx900"), encoded(source)
    assert bool(errors(result)) == isinstance(expected, str), (expected, result.diagnostics)
    if not isinstance(expected, str):
        assert contents(isa_db.assemble_object(source, "gfx900")[0]) == expected
        assert code(result) == expected["bytes .text"]


def test_predefined_symbols_and_functions_follow_the_target():
    require_program("llvm-mc-22")
    source = ".long .amdgcn.gfx_generation_number, .amdgcn.gfx_generation_minor, .amdgcn.gfx_generation_stepping\n"
    source += ".long totalnumvgprs(3, 5), extrasgprs(1, 0, 0), extrasgprs(0, 1, 0), extrasgprs(0, 0, 1)\n"
    for result in isa_db.encode(source, ["all"]):
        assert code(result) == llvm_contents(source, result.target, "--amdhsa-code-object-version=6")["bytes .text"]


def test_an_error_in_an_expansion_leads_back_to_the_users_line():
    result = encoded(NESTED, "gfx90a")
    [error], [instruction] = result.diagnostics, result.instructions
    location, column, end, fixes = error.expansion
    assert (error.code, error.line, error.column, error.fixes) == ("register-alignment", 7, 1, [])
    assert location.text[column - 1 : end - 1] == "v[4+1:4+1+1]"
    assert [(it.line, it.macro) for it in location.chain()] == [(2, "inner"), (5, "outer"), (7, None)]
    assert "v_add_f64 v[4:5], v[0:1], v[2:3]" in [fix.text.strip() for fix in fixes]
    assert (instruction.line, [it.line for it in instruction.location.chain()]) == (8, [2, 5, 8])
    assert result.program.fragments[result.program.fragment_of(error)].error is error


def test_every_interface_shows_the_chain(gfxlens, client):
    _, out, err = gfxlens("encode", "-t", "gfx90a", stdin=NESTED)
    assert "line 2 from line 5 from line 8" in out
    assert "in outer, called at <stdin>:7: outer 4" in err and "try: v_add_f64 v[4:5]" in err
    assert "<stdin>:7:1: note: while in macro instantiation" in gfxlens("mc", "-mcpu=gfx90a", stdin=NESTED).err
    [answer] = client.post("/encode", json={"source": NESTED, "targets": ["gfx90a"]}).json()["results"]
    chain = answer["diagnostics"][0]["expansion"]
    assert [it["line"] for it in chain] == [2, 5, 7] and chain[0]["fixes"]
    assert answer["instructions"][0]["expansion"][1] == {"line": 5, "macro": "outer", "text": "  inner 5+1"}
    page = client.get("/", params={"q": NESTED, "target": "gfx90a", "line": 7}).text
    assert "<mark>v[4+1:4+1+1]</mark>" in page and "inner 4+1" in page


def test_a_repeated_mistake_is_reported_once():
    assert errors(encoded(".rept 1000\ns_nop v0\n.endr")) == [(1, "operand-kind")]


def test_files_are_opened_only_where_that_is_asked_for(tmp_path, monkeypatch, gfxlens, client):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/a.inc").write_bytes(b"; caf\xe9\r\ns_nop N\r\n")
    (tmp_path / "b.bin").write_bytes(b"12345678")
    monkeypatch.chdir(tmp_path)
    source, expected = '.include "a.inc"\n.incbin "b.bin", 2, 4', bytes.fromhex("030080bf") + b"3456"
    assert code(encoded(source, include_dirs=["lib", tmp_path], symbols={"N": 3})) == expected
    [answer] = json.loads(gfxlens("encode", "-tgfx900", "-Ilib", "--defsym", "N=3", "--json", stdin=source).out)[
        "results"
    ]
    assert "".join(it["bytes"] for it in answer["instructions"]) == expected.hex()
    assert "\ts_nop 3\n" in gfxlens("mc", "-mcpu=gfx900", "-I", "lib", "-defsym=N=0x3", stdin=source).out
    flags = ["--from", "gfx900", "-t", "gfx906", "-I", "lib", "--defsym", "N=3"]
    assert gfxlens("port", *flags, stdin='s_nop 0\n.include "a.inc"').status == 0

    on_disk = f'.include "lib/a.inc"\n.incbin "{tmp_path}/b.bin"'
    assert errors(encoded(on_disk)) == [(1, "include"), (2, "include")]
    request = {"source": on_disk, "targets": ["gfx900"]}
    assert client.post("/encode", json=request).json()["results"][0]["instructions"] == []
    assert client.post("/encode", json=request | {"include_dirs": ["."]}).status_code == 400
    request |= {"source": source, "files": {"a.inc": "s_nop N", "b.bin": "12345678"}, "symbols": {"N": 3}}
    [answer] = client.post("/encode", json=request).json()["results"]
    assert "".join(it["bytes"] for it in answer["instructions"]) == expected.hex()
    assert "s_nop 7" in client.get("/encode", params={"source": "s_nop A+B", "symbols": "A=3,B=4"}).text


@pytest.mark.parametrize(
    "source",
    [
        ".rept 10000000000\ns_nop 0\n.endr",
        ".rept 1000\n.rept 1000\n.rept 1000\n.endr\n.endr\n.endr",
        macro("n", ".if \\n\nm \\n-1\nm \\n-1\nm \\n-1\n.endif", "m 18"),
        macro("a", "m " + "\\a" * 50, "m xx"),
        ".rept 100\n.long " + "1+" * 1000 + "1\n.endr",
        "i = 0\n.rept 2000\ns_mov_b32 s0, i\ni = i+1\n.endr",
    ],
)
def test_expansion_is_charged_to_the_budget(source):
    with pytest.raises(isa_db.OverBudget, match=r"with the expansion of .* on line"):
        encoded(source, budget=isa_db.Budget(10_000))


def test_one_expansion_cannot_take_the_whole_default_budget():
    with pytest.raises(isa_db.OverBudget, match="line 1, the work passes the limit of 10,000,000"):
        encoded(".rept 400000\n.endr")


@pytest.mark.parametrize(("count", "limit"), [(100_000, "100,000 in all"), (10**9, "10,000,000 steps")])
def test_the_limit_that_stopped_an_expansion_is_named(count, limit):
    with pytest.raises(isa_db.OverBudget, match=f"the limit of {limit}$"):
        encoded(f".rept {count}\n.endr", budget=isa_db.Budget(100_000))


def test_another_limit_within_an_expansion_keeps_its_message():
    class Timed(isa_db.Budget):
        def charge(self, amount, unit, targets=1):
            if "data" in unit:
                raise isa_db.OverBudget("too-much-work", "out of time")

    with pytest.raises(isa_db.OverBudget, match=r"^out of time$"):
        encoded(".rept 2\n.fill 8, 4, 0\n.endr", budget=Timed())


def test_a_repeated_instruction_costs_a_few_lines():
    """So that the service, whose limit is 2,000,000, takes `.rept 99999` on its two default targets."""
    result = encoded(".rept 999\ns_nop 0\n.endr", budget=isa_db.Budget(10_000))
    assert len(result.instructions) == 999


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (".macro .long a\ns_nop \\a\n.endm\n.long 1\n.purgem .long\n.long 1", "010080bf01000000"),
        (".long 1\n.macro .long a\ns_nop \\a\n.endm\n.long 1", "01000000010080bf"),
        (".macro m a\ns_nop \\a\n.endm\n.altmacro\nx=1\nm %x\nx=2\nm %x", "010080bf020080bf"),
        (".rept 2\ns_nop \\+\n.endr", "000080bf010080bf"),
        ("x=2\ns_mov_b64 s[x:x + 1], s[x+x:010-3]\nx=4\ns_mov_b64 s[x:x + 1], s[0:1]", "040182be000184be"),
    ],
)
def test_a_line_that_comes_again_is_read_as_things_then_stand(source, expected):
    assert b"".join(it.code for it in encoded(source, "gfx900").instructions).hex() == expected


def test_endless_recursion_is_one_error():
    assert errors(encoded(macro("", "m\nm", "m\ns_nop 0"))) == [(5, "too-deep")]
    assert errors(encoded('.include "a"', files={"a": '.include "a"\n.include "a"'})) == [(1, "too-deep")]


def test_a_descriptor_in_a_macro_gives_the_wave_size():
    descriptor = ".rodata\n.amdhsa_kernel k\n.amdhsa_wavefront_size32 \\n\n"
    descriptor += ".amdhsa_next_free_vgpr 4\n.amdhsa_next_free_sgpr 4\n.end_amdhsa_kernel"
    result = encoded("k: v_cmp_eq_u32 vcc_lo, v0, v1\n" + macro("n", descriptor, "m 0"), "gfx1030")
    assert errors(result) == [(1, "wave-size")]


@pytest.mark.parametrize(
    ("target", "line", "expected"),
    [
        ("gfx803", "s_mul_hi_u32 s[cols], 7, s[cols]", "s_mul_hi_u32"),
        ("gfx90a", "v_fma_f64 v[acc+2:acc+3], s[4:5], v[acc+2:acc+3], v[21:22]", "v[21:22]"),
        ("gfx90a", "v_add_f64 v[a+1:b], lone, v[0:1]", None),
        ("gfx90a", "v_add_f64 v[a:b], v[0:1], v[3:4]", "v[3:4]"),
        ("gfx90a", "v_add_f64 v[a:a+2], v[0:1], v[2:3]", "v[a:a+2]"),
        ("gfx900", "v_mad_f32 v[x], s1, s2, v0", "s2"),
        ("gfx900", "v_mad_f32 v[x], s[a], s77, v0", None),
        ("gfx900", "s_load_dwordx16 s[0:n], s[2:3], 0", None),
    ],
)
def test_a_line_with_unknown_symbols_is_still_judged(target, line, expected):
    *others, last = encoded(line, target).diagnostics
    assert last.code == "undefined-symbol"
    assert [line[it.column - 1 : it.end_column - 1] for it in others] == [expected] * bool(expected)
