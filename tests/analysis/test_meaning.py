"""Accepted text that means different things on the targets shown gets a warning, and other text does not."""

import re
from collections import defaultdict

import pytest

from isa_db import encode, meaning_changes
from isa_db.codec.equivalence import equivalence_classes
from isa_db.store.lines import SPEC
from isa_db.store.queries.instructions import mnemonic_names
from isa_db.store.queries.meanings import behaviours_of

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
        # Each of the rest is in the manual, or the part of LLVM, that its entry in meanings.txt names.
        ("v_cvt_f32_fp8 v0, v1", "gfx942 gfx950", "FNUZ.*OCP"),
        ("v_cvt_pk_bf8_f32 v0, v1, v2", "gfx942 gfx1201", "FNUZ.*OCP"),
        ("v_mfma_f32_16x16x32_fp8_bf8 a[0:3], v[0:1], v[2:3], 0", "gfx942 gfx950", "FNUZ.*OCP"),
        ("v_cvt_f32_fp8 v0, v1 clamp", "gfx950 gfx1250", "E4M3.*E5M3"),
        ("v_add_f16 v0, v1, v2", "gfx900 gfx1030", "gfx900, it clears the high half.*gfx1030, it keeps"),
        ("v_cvt_f16_f32 v0, v1", "gfx942 gfx1010", "clears.*keeps"),
        ("v_mac_f16 v0, v1, v2", "gfx803 gfx900", "clears.*keeps"),
        ("ds_read_u16_d16 v0, v1", "gfx900 gfx942", "keeps the other half.*ECC"),
        ("v_cmpx_gt_u32 s0, v1", "gfx900 gfx1030", "also to VCC.*EXEC only"),
        ("s_wait_event 0", "gfx1100 gfx1200", "gfx1100, it waits.*gfx1200, it does not"),
        ("s_wait_event 3", "gfx1100 gfx1200", "gfx1100, it does not.*gfx1200, it waits"),
        ("v_max_f32 v0, v1, v2", "gfx1100 gfx1200", "signalling NaN"),
        ("ds_min_rtn_f64 v[0:1], v2, v[4:5]", "gfx1100 gfx1200", "NaN"),
        ("ds_bvh_stack_rtn_b32 v0, v1, v2, v[4:7] offset:0x1000", "gfx1100 gfx1200", "stack size"),
        ("v_mul_f32 v0, v1, v2 mul:2", "gfx1100 gfx1200", "ignored.*always apply"),
        ("v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], 0", "gfx90a gfx942", "flushed.*kept"),
        ("v_pk_fmac_f16 v0, 1.0, v1", "gfx1030 gfx1100", "low half.*both halves"),
        ("ds_bpermute_b32 v0, v1, v2", "gfx900 gfx1030", "64 lanes.*32 lanes"),
        ("ds_read_b32 v0, v1", "gfx803 gfx900", "past M0"),
        ("ds_append v0", "gfx1100 gfx1200", "M0 plus"),
        ("global_load_b32 v0, v1, s[0:1]", "gfx1200 gfx1250", "unsigned.*signed"),
        ("global_load_dword v0, v[0:1], off glc", "gfx900 gfx1030", "L2.*GL1"),
        ("s_nop 8", "gfx700 gfx803", "3 bits"),
        ("s_nop 16", "gfx1100 gfx1250", "127"),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 9, 1), 0", "gfx1100 gfx1200", "IEEE.*unused"),
        ("s_getreg_b32 s0, hwreg(HW_REG_HW_ID)", "gfx900 gfx1010", "HW_ID1"),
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
        "s_wait_event 2",
        "s_nop 7",
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 4), 0",
        "v_add_f32 v0, v1, v2 clamp",
        "v_pk_add_f16 v0, v1, v2",
        "v_pk_fmac_f16 v0, v1, v2",
        "v_cmp_gt_u32 vcc, s0, v1",
        "v_cvt_f32_f16 v0, v1",
        "v_add_f16_sdwa v0, v1, v2 dst_sel:WORD_0 dst_unused:UNUSED_PRESERVE",
        "global_load_dword v0, v[0:1], off",
        "global_atomic_add v0, v[0:1], v2, off glc",
        TYPED_LOAD,
        f"{TYPED_LOAD} format:[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT]",
    ],
)
def test_not_warned(line):
    assert sum(bool(result.instructions) for result in encode(line, ["all"])) > 1
    assert not any(warnings(line, ["all"]))


@pytest.mark.parametrize(
    ("line", "targets"),
    [
        ("s_waitcnt 0xc07f", "gfx900 gfx942 gfx1030"),
        ("v_add_f16 v0, v1, v2", "gfx803 gfx900 gfx950"),
        ("v_fma_f16 v0, v1, v2, v3", "gfx900 gfx1030"),
        ("v_max_f32 v0, v1, v2", "gfx900 gfx942 gfx1100"),
        ("v_cvt_f32_fp8 v0, v1", "gfx950 gfx1200 gfx1250"),
        ("ds_read_b32 v0, v1", "gfx900 gfx1030 gfx1250"),
        ("ds_bpermute_b32 v0, v1, v2", "gfx1100 gfx1200"),
        ("global_load_dword v0, v[0:1], off glc dlc", "gfx1030 gfx1100"),
    ],
)
def test_targets_that_agree_are_not_warned(line, targets):
    assert all(result.instructions for result in encode(line, targets.split()))
    assert not any(warnings(line, targets.split()))


@pytest.mark.parametrize(
    ("line", "target", "fixed", "says"),
    [
        ("v_add_u16 v0, v1, v2", "gfx1030", "v_add_nc_u16 v0, v1, v2", "clears the high half"),
        ("v_sub_nc_u16 v0, v1, v2", "gfx900", "v_sub_u16 v0, v1, v2", "keeps the high half"),
        ("v_med3_num_f32 v0, v1, v2, v3", "gfx1100", "v_med3_f32 v0, v1, v2, v3", "signalling NaN"),
        ("s_min_num_f16 s0, s1, s2", "gfx1150", "s_min_f16 s0, s1, s2", "signalling NaN"),
        ("ds_max_num_f32 v0, v1", "gfx900", "ds_max_f32 v0, v1", "NaN"),
        ("ds_load_b32 v0, v1", "gfx803", "ds_read_b32 v0, v1", "M0"),
        ("ds_load_b32 v0, v1", "gfx900", "ds_read_b32 v0, v1", ""),
        ("ds_cmpst_b32 v0, v1, v2", "gfx1100", "ds_cmpstore_b32 v0, v2, v1", ""),
        ("v_fma_legacy_f16 v0, v1, v2, v3", "gfx803", "v_fma_f16 v0, v1, v2, v3", ""),
        ("v_add_nc_u32 v0, v1, v2", "gfx900", "v_add_u32 v0, v1, v2", ""),
    ],
)
def test_a_rename_is_exact_only_if_the_meaning_stays(line, target, fixed, says):
    [fix] = encode(line, [target])[0].diagnostics[0].fixes
    assert (fix.text, fix.exact) == (fixed, not says)
    assert says in fix.note


def test_the_changes_of_a_renamed_pair_are_listed_with_their_source():
    [change] = meaning_changes({"gfx900": "v_add_u16", "gfx1030": "v_add_nc_u16"})
    assert (change.effect, "zeroesHigh16BitsOfDest" in change.source) == ("high-half", True)
    assert not meaning_changes({"gfx803": "v_fma_f16", "gfx900": "v_fma_legacy_f16"})


def test_each_entry_of_the_spec_names_instructions_that_differ_somewhere():
    having = defaultdict(set)
    for processor in equivalence_classes():
        for mnemonic in mnemonic_names(processor):
            for topic, behaviours in behaviours_of(mnemonic).items():
                having[topic.id].add(behaviours.get(processor))
    entries = re.findall(r"^(?:difference|caveat) ", (SPEC / "meanings.txt").read_text(), re.MULTILINE)
    assert sum(len(found - {None}) > 1 for found in having.values()) == len(entries)
