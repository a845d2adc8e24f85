"""Which bytes go where. Expected values follow the manuals' pseudocode."""

import pytest

from tests.analysis.test_lanes import movement


def selections(source, target):
    return {
        str(it.result).replace(" bits", ""): it.origin.replace(" bits", "")
        for it in movement(source, target).selections
    }


@pytest.mark.parametrize(
    ("target", "source", "expected"),
    [
        (
            "gfx900",
            "v_mov_b32_sdwa v0, sext(v1) dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:WORD_1",
            {"v0 7:0": "zeros", "v0 15:8": "v1 31:16 sign-extended", "v0 31:16": "copies of v0 bit 15"},
        ),
        (
            "gfx803",
            "v_add_f16_sdwa v0, v1, v2 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_3 src1_sel:WORD_0",
            {"v0 15:0": "kept", "v0 31:16": "v1 31:24, v2 15:0"},
        ),
        (
            "gfx1030",
            "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_0 dst_unused:UNUSED_PAD",
            {"v0 7:0": "v1 31:0", "v0 31:8": "zeros"},
        ),
        ("gfx900", "v_cmp_eq_u32_sdwa vcc, v1, v2 src1_sel:BYTE_2", {"vcc[lane] bit 0": "v1 31:0, v2 23:16"}),
        (
            "gfx1030",
            "v_perm_b32 v0, v1, v2, 0x0c0b0104",
            {"v0 7:0": "v1 7:0", "v0 15:8": "v2 15:8", "v0 23:16": "copies of v1 bit 31", "v0 31:24": "zeros"},
        ),
        (
            "gfx900",
            "v_mov_b32 v9, 0xff0d0807\nv_perm_b32 v0, v1, v2, v9",
            {"v0 7:0": "v1 31:24", "v0 15:8": "copies of v2 bit 15", "v0 23:16": "ones", "v0 31:24": "ones"},
        ),
        (
            "gfx900",
            "s_movk_i32 s0, 0x8001\nv_perm_b32 v0, v1, v2, s0",
            {"v0 7:0": "v2 15:8", "v0 15:8": "ones", "v0 23:16": "ones", "v0 31:24": "ones"},
        ),
        (
            "gfx900",
            "v_pk_fma_f16 v0, v1, v2, v3 op_sel:[1,0,0] op_sel_hi:[0,1,0]",
            {"v0 15:0": "v1 31:16, v2 15:0, v3 15:0", "v0 31:16": "v1 15:0, v2 31:16, v3 15:0"},
        ),
        (
            "gfx1030",
            "v_pk_fmac_f16 v0, v1, v2",
            {"v0 15:0": "v1 15:0, v2 15:0, v0 15:0", "v0 31:16": "v1 31:16, v2 31:16, v0 31:16"},
        ),
        (
            "gfx90a",
            "v_pk_mov_b32 v[0:1], v[2:3], v[4:5] op_sel:[0,1]",
            {"v[0:1] 31:0": "v[2:3] 31:0", "v[0:1] 63:32": "v[4:5] 63:32"},
        ),
        (
            "gfx1250",
            "v_pk_add_f32 v[0:1], v[2:3], s[4:5] op_sel_hi:[1,0]",
            {"v[0:1] 31:0": "v[2:3] 31:0, s[4:5] 31:0", "v[0:1] 63:32": "v[2:3] 63:32, s[4:5] 31:0"},
        ),
        (
            "gfx906",
            "v_fma_mixhi_f16 v0, v1, v2, v3 op_sel:[1,0,1] op_sel_hi:[1,1,0]",
            {"v0 15:0": "kept", "v0 31:16": "v1 31:16, v2 15:0, v3 31:0"},
        ),
        (
            "gfx906",
            "v_dot2_f32_f16 v0, v1, v2, v3 op_sel:[1,0,0] op_sel_hi:[0,1,1]",
            {"v0 31:0": "v1 31:16, v2 15:0, v1 15:0, v2 31:16, v3 31:0"},
        ),
        ("gfx900", "v_mad_u32_u16 v0, v1, v2, v3 op_sel:[0,1,0,0]", {"v0 31:0": "v1 15:0, v2 31:16, v3 31:0"}),
        ("gfx900", "v_pack_b32_f16 v0, v1, v2 op_sel:[1,0,0]", {"v0 15:0": "v1 31:16", "v0 31:16": "v2 15:0"}),
        ("gfx1100", "v_add_f16 v0.h, v1.l, v2.h", {"v0 15:0": "kept", "v0 31:16": "v1 15:0, v2 31:16"}),
        ("gfx1200", "v_cvt_f32_fp8 v0, v1 byte_sel:1", {"v0 31:0": "v1 15:8"}),
        (
            "gfx1200",
            "v_cvt_sr_fp8_f32 v0, v1, v2 byte_sel:1",
            {"v0 7:0": "kept", "v0 15:8": "v1 31:0, v2 31:0", "v0 31:16": "kept"},
        ),
        (
            "gfx942",
            "v_cvt_pk_fp8_f32 v0, v1, v2 op_sel:[0,0,1]",
            {"v0 15:0": "kept", "v0 23:16": "v1 31:0", "v0 31:24": "v2 31:0"},
        ),
        ("gfx950", "v_cvt_scalef32_f32_fp8 v0, v1, v2 op_sel:[0,1,0]", {"v0 31:0": "v1 23:16, v2 31:0"}),
    ],
)
def test_selections(target, source, expected):
    assert selections(source, target) == expected


def test_a_vector_selector_is_forgotten_when_exec_changes():
    found = movement("v_mov_b32 v9, 0\ns_mov_b64 exec, -1\nv_perm_b32 v0, v1, v2, v9", "gfx900")
    assert (found.selections, found.notes) == ([], ["Which bytes are chosen depends on v9."])


@pytest.mark.parametrize("source", ["v_add_f32 v0, v1, v2", "s_nop 0", "v_permlane16_var_b32 v0, v1, v2"])
def test_whole_registers_select_nothing(source):
    found = movement(source, "gfx1200")
    assert not found or not (found.selections or found.lane_maps)
