"""Accepted text that means different things on the targets shown gets a warning, and other text does not."""

import re

import pytest

from isa_db.api import encode

TYPED_LOAD = "tbuffer_load_format_x v0, off, s[0:3], 0"


def warnings(source, targets):
    return [[it for it in result.diagnostics if it.code == "meaning-differs"] for result in encode(source, targets)]


@pytest.mark.parametrize(
    ("line", "targets", "says"),
    [
        (
            "s_waitcnt 0xc07f",
            "gfx900 gfx1100",
            r"gfx900, it is lgkmcnt\(0\); on gfx1100, it is vmcnt\(48\) lgkmcnt\(7\)",
        ),
        ("s_getreg_b32 s0, hwreg(20)", "gfx942 gfx1030", "XCC_ID.*FLAT_SCR_LO"),
        ("s_sendmsg 3", "gfx1030 gfx1100", "MSG_GS_DONE.*MSG_DEALLOC_VGPRS"),
        (f"{TYPED_LOAD} format:22", "gfx900 gfx1030", "10_11_11.*BUF_FMT_32_FLOAT"),
        ("v_fma_f16 v0, v1, v2, v3", "gfx803 gfx900", "v_fma_legacy_f16"),
        ("s_load_dword s0, s[2:3], 4", "gfx700 gfx803", "gfx700, it is 16 bytes; on gfx803, it is 4 bytes"),
        ("v_mov_b32 v0, v1 row_shl:1 bound_ctrl:0", "gfx1030 gfx1100", "reads as 0.*not written"),
    ],
)
def test_warned(line, targets, says):
    for [warning] in warnings(f"s_nop 0\n  {line}", targets.split()):
        assert (warning.severity, warning.line, warning.column) == ("warning", 2, 3)
        assert re.search(says, warning.message)


@pytest.mark.parametrize(
    "line",
    [
        "s_waitcnt 0",
        "s_waitcnt 0xffff",
        "s_waitcnt vmcnt(0) lgkmcnt(1)",
        "s_getreg_b32 s0, hwreg(HW_REG_MODE)",
        "s_sendmsg sendmsg(MSG_INTERRUPT)",
        "s_load_dword s0, s[2:3], s4",
        "s_load_dword s0, s[2:3], 0",
        "v_add_u32 v0, vcc, v1, v2",
        "v_mov_b32 v0, v1 row_shl:1 bound_ctrl:1",
        "ds_swizzle_b32 v0, v1 offset:0x41f",
        TYPED_LOAD,
        f"{TYPED_LOAD} format:[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT]",
    ],
)
def test_not_warned(line):
    assert sum(bool(result.instructions) for result in encode(line, ["all"])) > 1
    assert not any(warnings(line, ["all"]))


def test_targets_that_agree_are_not_warned():
    assert not any(warnings("s_waitcnt 0xc07f", ["gfx900", "gfx942", "gfx1030"]))
