"""Spellings beyond what LLVM prints. The expected dwords and columns are llvm-mc-22's."""

import re
from pathlib import Path

import pytest

import isa_db
from isa_db.program.rows import dwords


def answer(line, target="gfx900", **options):
    [result] = isa_db.encode(line, [target], **options)
    return result


def error(line, target="gfx900"):
    result = answer(line, target)
    assert not result.instructions
    [diagnostic] = [it for it in result.diagnostics if it.severity == "error"]
    return diagnostic


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("s_mov_b32 s0, 1+2*3", "be800087"),
        ("s_mov_b32 s0, 1|2+4", "be800087"),
        ("s_mov_b32 s0, 6&3+1", "be800083"),
        ("s_mov_b32 s0, 1<<4-1", "be80008f"),
        ("s_mov_b32 s0, -7/2", "be8000c3"),
        ("s_mov_b32 s0, -7%3", "be8000c1"),
        ("s_mov_b32 s0, (3>2)+(2==3)", "be8000c1"),
        ("s_mov_b32 s0, 2&&3", "be800081"),
        ("s_mov_b32 s0, !0", "be800081"),
        ("s_mov_b32 s0, ~5", "be8000c6"),
        ("s_mov_b32 s0, 5!2", "be8000c3"),
        ("s_mov_b32 s0, -1>>60", "be80008f"),
        ("s_mov_b32 s0, 010+0b11+0x10", "be80009b"),
        ("s_mov_b32 s0, 'a'", "be8000ff 00000061"),
        ("s_mov_b32 s0, 10ull", "be80008a"),
        ("s_mov_b32 s0, max(1,7,3)", "be800087"),
        ("s_mov_b32 s0, '\\n'", "be80008a"),
        ("s_mov_b32 s[1+1], s[2*2:4]", "be820004"),
        ("s_mov_b64 [s2,s3], [vcc_lo,vcc_hi]", "be82016a"),
        ("v_mov_b32 v0 v1", "7e000301"),
        ("v_mov_b32 v0, v1,", "7e000301"),
        ("v_mov_b32 v0, 0x1.8p1", "7e0002ff 40400000"),
        ("v_mov_b32 v0, .5", "7e0002f0"),
        ("v_mov_b32 v0, 1.", "7e0002f2"),
        ("v_add_f32 v0, - | v1 | , abs( v2 )", "d1010300 20020501"),
        ("v_add_f32 v0, neg(1.0), v2", "020004f3"),
        ("v_add_f32_e64 v0, |(1+1)|, v2", "d1010100 00020482"),
        ("v_mov_b32 v0, /* a, b */ v1", "7e000301"),
        ("ds_read_b32 v0, v1 offset : 2*8", "d86c0010 00000001"),
        ("s_waitcnt vmcnt(1) & lgkmcnt(2)", "bf8c0271"),
        ("s_waitcnt vmcnt_sat(99), expcnt(1)", "bf8ccf1f"),
        ("s_getreg_b32 s0, {id: 1, size: 4}", "b8801801"),
        ("tbuffer_load_format_x v0, off, s[0:3], dfmt:4, nfmt:7, s0", "eba00000 00000000"),
        ("buffer_load_dword v0, off, s[0:3], 0 slc noglc", "e0520000 80000000"),
        ("v_cmp_eq_u32 v0, v1", "7d940300"),
        ("v_mov_b32 v0, lit(1)", "7e0002ff 00000001"),
        ("v_mov_b32 v0, +1", "7e000281"),
        ("v_mov_b32 v0, -(1)", "7e0002c1"),
        ("v_mov_b32 v0, v1 // c", "7e000301"),
        ("s_mov_b32 s0, 1 + -2", "be8000c1"),
        ("v_add_f32 v0, 1 -2, v1", "020002c1"),
    ],
)
def test_other_spellings_give_llvms_bytes(line, expected):
    assert dwords(answer(line).instructions[0].code) == expected


@pytest.mark.parametrize(
    ("target", "line", "expected"),
    [
        ("gfx1030", "v_add_f16 v0, 0xfff0, v0", "640000d0"),
        ("gfx1030", "v_fract_f64 v[0:1], 1.5", "7e007cff 3ff80000"),
        ("gfx1250", "s_mov_b64 s[0:1], -17", "be8001fe ffffffef ffffffff"),
        ("gfx1250", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v2", "ca100101 00020102"),
        ("gfx1250", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v2, v2", "cf208101 00000102 02000000"),
        ("gfx950", "v_pk_fmac_f16_e32 v0, neg(2), v0", "780000ff 00008002"),
        ("gfx950", "v_dot2c_f32_f16_e32 v0, abs(0x80008000), v1", "6e0002ff 80000000"),
        ("gfx700", "v_cvt_f32_f16_e32 v0, neg(1.5)", "7e0016ff 0000be00"),
        ("gfx1250", "v_dual_mov_b32 v0, v4 :: v_dual_add_f32 v1, neg(2), v9", "ca080104 000012ff 80000002"),
        ("gfx1250", "v_dual_add_f32 v0, neg(1.5), v8 :: v_dual_mul_f32 v1, v5, v9", "c90610ff 00001305 bfc00000"),
        (
            "gfx1250",
            "v_dual_add_f32 v0, neg(2), v8 :: v_dual_dot2acc_f32_bf16 v1, v5, v7",
            "cf10d082 00080305 01000700",
        ),
        ("gfx700", "v_add_co_u32 v0, vcc, v1, v2", "d24a6a00 00020501"),
        ("gfx1200", "s_load_dword s0, s[0:1]", "f4000000 f8000000"),
        ("gfx900", "v_mul_lo_i32 v0, v1, v2", "d2850000 00020501"),
    ],
)
def test_the_assembler_chooses_the_encoding_that_llvm_does(target, line, expected):
    assert dwords(answer(line, target).instructions[0].code) == expected


@pytest.mark.parametrize(
    ("target", "line", "column", "phrase"),
    [
        ("gfx1010", "global_load_dword v7, v[8:9], off offset:2048", 35, "expected a 12-bit signed offset"),
        ("gfx900", "global_load_dword v7, v[8:9], off offset:-4097", 35, "expected a 13-bit signed offset"),
        ("gfx900", "global_load_dword v7, v[8:9], s5", 31, "invalid operand for instruction"),
        ("tonga", "global_load_dword v7, v[8:9], off", 1, "instruction not supported on this GPU"),
        ("gfx900", "v_add_f32_e64 v0, s1, s2", 23, "constant bus"),
        ("gfx900", "v_writelane_b32 v5, m0, s2", 25, "constant bus"),
        ("gfx900", "s_mov_b64 s[1:2], 0", 11, "invalid register alignment"),
        ("gfx803", "v_mul_f32_sdwa v7, v3, -|2.0|", 26, "invalid operand for instruction"),
        ("gfx803", "s_mov_b32 s3, |v4|", 15, "invalid operand for instruction"),
        ("gfx900", "v_pk_mul_f16 v3, v4, v5 neg_lo:[1,0,0,0,1,1]", 40, "at most 4, not 6"),
        ("gfx900", "v_pk_mul_f16 v3, v4, v5 neg_lo:[]", 33, "invalid neg_lo value"),
        ("gfx900", "s_getreg_b32 s3, hwreg(1, 2, 3, 4)", 31, "at most 3, not 4"),
        ("gfx900", "ds_swizzle_b32 v3, v4 offset:swizzle(SWAP,4,2)", 44, "at most 1, not 2"),
        ("gfx900", "s_mov_b32 s3, neg(2)", 15, "plain constant"),
        ("gfx1030", "v_add3_u32 v3, v4, |-2.0|, v5", 20, "plain constant"),
        ("gfx1200", "v_pk_add_f16 v1, v18, |0|", 23, "plain constant"),
        ("gfx1030", "v_dot2c_f32_f16 v0, neg(2), v1", 21, "plain constant"),
        ("gfx1100", "v_dual_add_f32 v0, neg(2), v8 :: v_dual_dot2acc_f32_bf16 v1, v5, v7", 20, "plain constant"),
        ("gfx1200", "s_load_b96 ttmp[8:10], s[2:3], 0", 12, "register size"),
        ("gfx1030", "v_fma_f32 v0, 1.5, 2.5, v0", 20, "only one unique literal"),
    ],
)
def test_a_refusal_has_llvms_column_and_phrase(target, line, column, phrase):
    diagnostic = error(line, target)
    assert diagnostic.column == column
    assert phrase in diagnostic.message


@pytest.mark.parametrize(
    ("target", "line"),
    [
        ("gfx900", "v_mov_b32_dpp v0, v1 row_shl:1 row_mask:157"),
        ("gfx900", "buffer_load_dword v1, off, s[4:7], 0 offset:4096"),
        ("gfx900", "s_sethalt 0x3f800000"),
        ("gfx900", "s_mov_b32 src_execz, s0"),
        ("gfx900", "s_nop 0.5"),
        ("gfx900", "image_load v0, v1, s[0:7] dmask:17"),
        ("gfx900", "v_pk_add_f16 v0, v1, v2 op_sel:[0,1,1]"),
        ("gfx900", "exp mrt0 v0, v1, v2, v3 compr"),
        ("gfx900", "s_mov_b32 s0, 1<<64"),
        ("gfx1100", "v_dot4_i32_i8 v0, v1, v2, v3"),
        ("gfx1200", "global_atomic_add_u32 v[0:1], v2, off th:TH_ATOMIC_RETURN"),
    ],
)
def test_what_llvm_would_silently_change_is_refused(target, line):
    assert error(line, target).column >= 1


def test_colons_after_a_mnemonic_are_refused():
    assert error("flat_load_dword:: v19, v[130:131]").line == 1


def test_exec_as_a_scalar_address_is_encoded_with_a_warning():
    result = answer("global_store_dword v6, v2, exec")
    assert result.instructions[0].code[6] == 0x7E
    assert [it.severity for it in result.diagnostics] == ["warning"]


def test_nesting_and_length_have_limits():
    assert error("s_mov_b32 s0, " + "(" * 500 + "1" + ")" * 500).code == "too-deep"
    assert error("s_mov_b32 s0, " + "1+" * 5000 + "1").code == "too-long"


def test_the_docs_give_the_reason_for_every_deviation():
    root = Path(__file__).parents[2]
    docs = " ".join((root / "docs" / "exactness.md").read_text().split())
    rows = [line.split("\t") for line in (root / "tests" / "deviations.tsv").read_text().splitlines()[1:]]
    assert rows
    for targets, pattern, reason in rows:
        re.compile(targets), re.compile(pattern)
        assert reason in docs.replace("`", "")
