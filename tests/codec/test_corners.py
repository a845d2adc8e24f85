"""Corners where the codec once differed from llvm-mc-22. The bytes and verdicts are LLVM's, unless a test says not."""

import re
from pathlib import Path

import pytest

import isa_db
from tests.programs import require_program
from tools import llvm, vectors

DEVIATIONS = Path(__file__).parents[1] / "deviations.tsv"


def encoded(line, target, **options):
    """The bytes in hex, or the code of the error."""
    [result] = isa_db.encode(line, [target], **options)
    errors = [it.code for it in result.diagnostics if it.severity == "error"]
    return errors[0] if errors else result.instructions[0].code.hex()


@pytest.mark.parametrize(
    ("target", "line", "expected"),
    [
        ("gfx1030", "v_fmaak_f16 v0, s0, v6, -17", "000c0070efffffff"),
        ("gfx1030", "v_fmaak_f16 v0, s0, v6, 0xffef", "000c0070efff0000"),
        ("gfx1030", "v_fmamk_f16 v0, v1, -32768, v6", "010d006e0080ffff"),
        ("gfx900", "v_madak_f16 v0, v1, v6, -100", "010d004a9cffffff"),
        ("gfx1030", "v_fmaak_f16 v0, -17, v6, -17", "ff0c0070efffffff"),
        ("gfx1030", "v_fmaak_f16 v0, 0xffef, v6, -17", "literal-count"),
        ("gfx1100", "v_dual_mov_b32 v0, vcc_lo :: v_dual_cndmask_b32 v1, v2, v3", "6a0012ca02070000"),
        ("gfx1100", "v_dual_mov_b32 v0, vcc_lo :: v_dual_cndmask_b32 v1, s1, v3", "constant-bus"),
        ("gfx1250", "v_dual_cndmask_b32 v0, vcc_lo, v4 :: v_dual_add_f32 v1, vcc_hi, v3", "constant-bus"),
        ("gfx1100", "v_dual_fmaak_f32 v0, v1, v4, 0x1234 :: v_dual_cndmask_b32 v1, vcc_lo, v3", "constant-bus"),
        ("gfx1030", "s_waitcnt vmcnt(0), lgkmcnt(0)", "70008cbf"),
        ("gfx1030", "s_waitcnt vmcnt(0)&lgkmcnt(0)", "70008cbf"),
        ("gfx1030", "s_waitcnt vmcnt(0) /* and */ lgkmcnt(0)", "70008cbf"),
        ("gfx1030", "s_waitcnt 0,", "00008cbf"),
        ("gfx1100", "s_waitcnt vmcnt(0),", "syntax"),
        ("gfx1100", "s_waitcnt vmcnt(0), expcnt(0), ; why", "syntax"),
        ("gfx1100", "s_waitcnt vmcnt(0) | expcnt(0)", "syntax"),
        ("gfx1100", "s_waitcnt_depctr depctr_va_vdst(0),", "syntax"),
        ("gfx1100", "s_delay_alu instid0(VALU_DEP_1),", "010087bf"),
        ("gfx1100", "s_delay_alu instid0(VALU_DEP_1), instskip(NEXT)", "syntax"),
        ("gfx1100", "s_delay_alu instid0(VALU_DEP_1) instskip(NEXT)", "syntax"),
    ],
)
def test_as_in_llvm(target, line, expected):
    assert encoded(line, target) == expected


@pytest.mark.parametrize("target", ["gfx600", "gfx700"])
def test_what_llvm_cuts_short_is_refused(target):
    assert encoded("image_load v0, v0, s[0:7] dmask:0x302", target) == "value-range"
    assert encoded("v_div_scale_f32 v0, vcc, v1, v2, v3 clamp", target) == "modifier-unavailable"
    assert encoded("v_add_i32_e64 v0, src_execz, v1, v2", target) == "register-class"


def test_every_true16_form_assembles_when_true16_is_left_open():
    recorded = [it for it in vectors.read("gfx12") if it.mode.true16]
    assert len(recorded) > 600
    for mode, code, text, _ in recorded:
        assert encoded(text, mode.target, wave=mode.wave) == code.hex(), text


@pytest.mark.parametrize(
    ("target", "line", "taken"),
    [
        ("gfx900", "v_add_u16_sdwa v0, 0.15915494, v1", True),
        ("gfx1100", "v_mad_u16_e64_dpp v0.l, v1.l, v2.l, 0.15915494 row_shl:1", True),
        ("gfx1030", "v_ldexp_f16_sdwa v0, v1, sext(-3)", True),
        ("gfx1200", "v_ldexp_f16_e64 v0, v1, sext(v2)", False),
        ("gfx1030", "v_fmaak_f16 v0, -17, v6, 0xffef", True),
        ("gfx1250", "v_dual_dot2acc_f32_bf16 v0, v4, v9 :: v_dual_max_i32 v2, v6, v11", True),
        ("gfx1250", "v_dual_add_f32 v0, v4, v8 :: v_dual_dot2acc_f32_f16 v3, neg(1.0), v10", True),
        ("gfx1250", "v_dual_add_f32 v0, neg(1.0), v8 :: v_dual_fmaak_f32 v3, v6, v10, 0x1234", False),
        ("gfx1250", "v_dual_add_f32 v0, |-2.0|, v8 :: v_dual_cndmask_b32 v3, v6, v10", False),
    ],
)
def test_a_listed_deviation_still_is_one(target, line, taken):
    require_program("llvm-mc-22")
    [theirs] = llvm.assemble([line], target)
    assert isinstance(theirs, llvm.Rejected if taken else llvm.Encoded)
    assert bool(isa_db.encode(line, [target])[0].instructions) == taken
    rows = [row.split("\t") for row in DEVIATIONS.read_text().splitlines()[1:]]
    assert any(re.fullmatch(targets, target) and re.search(pattern, line) for targets, pattern, _ in rows)
