"""The expected waits come from "Data Dependency Resolution" in AMD's manuals, and from what LLVM inserts."""

import pytest

import isa_db
from isa_db import Budget, OverBudget
from isa_db.targets import processors


def check(source, target):
    [result] = isa_db.check(source.replace(" | ", "\n"), [target])
    assert not [it.message for it in result.diagnostics if it.severity == "error"]
    return result


def waits(source, target):
    """For each finding: its line, the line that it must wait for, and the waits that its fix puts in."""
    found = [it for it in check(source, target).findings if it.code == "missing-wait"]
    return [(it.line, it.cause_line, "; ".join(map(str.strip, it.fixes[0].text.split("\n")[:-1]))) for it in found]


def load(number, name="global_load_dword"):
    return f"{name} v{number}, v[200:201]" + ", off" * name.startswith("global")


def loads(count, name="global_load_dword"):
    return " | ".join(load(number, name) for number in range(count))


USE = "v_mov_b32 v100, v0"
STORE = "global_store_dword v[8:9], v4, off"
BUFFER = "off, s[0:3], 0"
SAMPLE = "image_sample v0, v[2:3], s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_2D"
EXPORTS = "exp pos0 v0, v0, v0, v0 | exp {} v1, v1, v1, v1"

FOUND = [
    ("gfx906", "s_memtime s[8:9] | s_sub_u32 s6, s8, s6", 1, "s_waitcnt lgkmcnt(0)"),
    (
        "gfx1250",
        "s_load_b32 s0, s[2:3] | s_load_b32 s1, s[2:3] | s_wait_kmcnt 1 | s_mov_b32 s4, s0",
        1,
        "s_wait_kmcnt 0",
    ),
    ("gfx900", f"{loads(3)} | {USE}", 1, "s_waitcnt vmcnt(2)"),
    ("gfx900", f"{loads(3)} | s_waitcnt vmcnt(2) | v_mov_b32 v1, 0", 2, "s_waitcnt vmcnt(1)"),
    # Stores count with loads up to CDNA 4, and apart from gfx10.
    ("gfx942", f"{load(0)} | {STORE} | {USE}", 1, "s_waitcnt vmcnt(1)"),
    ("gfx1030", f"{load(0)} | {STORE} | s_waitcnt vmcnt(1) | {USE}", 1, "s_waitcnt vmcnt(0)"),
    # A scalar load that finishes first would let a count of 1 pass.
    (
        "gfx900",
        f"ds_read_b32 v0, v9 | s_load_dword s0, s[2:3] | s_waitcnt lgkmcnt(1) | {USE}",
        1,
        "s_waitcnt lgkmcnt(0)",
    ),
    ("gfx900", f"{loads(2, 'flat_load_dword')} | {USE}", 1, "s_waitcnt vmcnt(0) lgkmcnt(0)"),
    ("gfx1030", f"{loads(2, 'flat_load_dword')} | {USE}", 1, "s_waitcnt vmcnt(1) lgkmcnt(1)"),
    ("gfx1030", f"{load(0, 'flat_load_dword')} | {load(0, 'flat_load_dword')}", 1, "s_waitcnt vmcnt(0) lgkmcnt(0)"),
    ("gfx1200", f"{load(0, 'flat_load_b32')} | {USE}", 1, "s_wait_loadcnt 0; s_wait_dscnt 0"),
    ("gfx1030", f"{SAMPLE} | {load(0)}", 1, "s_waitcnt vmcnt(0)"),
    ("gfx1200", f"{SAMPLE.replace('v[2:3]', '[v2, v3]')} | s_wait_loadcnt 0 | {USE}", 1, "s_wait_samplecnt 0"),
    ("gfx1200", f"{load(0)} | {load(0)}", 1, "s_wait_loadcnt 0"),
    ("gfx1200", f"ds_load_b32 v0, v9 | s_wait_loadcnt_dscnt 0x1 | {USE}", 1, "s_wait_dscnt 0"),
    # The largest count waits for nothing.
    ("gfx803", f"{loads(20, 'flat_load_dword')} | {USE}", 1, "s_waitcnt vmcnt(14)"),
    ("gfx1200", f"{loads(70)} | {USE}", 1, "s_wait_loadcnt 62"),
    ("gfx600", f"buffer_store_dword v0, {BUFFER} | v_mov_b32 v0, 0", 1, "s_waitcnt expcnt(0)"),
    ("gfx900", f"{EXPORTS.format('pos1')} | v_mov_b32 v0, 0", 1, "s_waitcnt expcnt(1)"),
    ("gfx900", f"{EXPORTS.format('param0')} | v_mov_b32 v0, 0", 1, "s_waitcnt expcnt(0)"),
    ("gfx900", f"{EXPORTS.format('pos1')} | s_mov_b64 exec, -1", 2, "s_waitcnt expcnt(0)"),
    ("gfx1100", "lds_param_load v0, attr0.x | v_interp_p10_f32 v2, v0, v1, v0 wait_exp:1", 1, "s_waitcnt expcnt(0)"),
    ("gfx1200", "s_barrier_signal_isfirst -1 | s_cselect_b32 s0, 1, 0", 1, "s_wait_kmcnt 0"),
    ("gfx1250", f"{load(0)} | v_mov_b32 v200, 0", 1, "s_wait_xcnt 0"),
    ("gfx1250", f"s_set_vgpr_msb 0x40 | {load(0)} | s_set_vgpr_msb 0x01 | {USE}", 2, "s_wait_loadcnt 0"),
    ("gfx1100", "ds_load_u16_d16_hi v0, v9 | v_add_f16 v1.l, v0.h, v2.l", 1, "s_waitcnt lgkmcnt(0)"),
    # On one path, only one load follows the first.
    ("gfx900", f"{loads(2)} | s_cbranch_scc0 join | {load(2)} | join: | {USE}", 1, "s_waitcnt vmcnt(1)"),
    ("gfx900", f"{load(0)} | s_cbranch_scc0 join | s_waitcnt vmcnt(0) | join: | {USE}", 1, "s_waitcnt vmcnt(0)"),
]

CLEAN = [
    ("gfx900", USE),
    ("gfx900", f"{load(0)} | {load(0)} | s_waitcnt vmcnt(0) | {USE}"),
    ("gfx900", f"ds_read_b32 v0, v9 | s_load_dword s0, s[2:3] | ds_read_b32 v1, v9 | s_waitcnt lgkmcnt(1) | {USE}"),
    ("gfx700", f"buffer_store_dword v0, {BUFFER} | v_mov_b32 v0, 0"),
    ("gfx803", f"{loads(2, 'flat_load_dword')} | s_waitcnt vmcnt(1) | {USE}"),
    ("gfx900", f"{EXPORTS.format('pos1')} | {USE}"),
    ("gfx1030", f"{load(0)} | s_waitcnt_vmcnt null, 0 | {USE}"),
    ("gfx1100", "lds_param_load v0, attr0.x | v_interp_p10_f32 v2, v0, v1, v0 wait_exp:0"),
    ("gfx1100", "ds_load_u16_d16_hi v0, v9 | v_add_f16 v1.l, v0.l, v2.l"),
    ("gfx1200", f"{load(0)} | s_wait_idle | {USE}"),
    ("gfx1200", f"{load(0)} | ds_load_b32 v1, v9 | s_wait_loadcnt_dscnt 0x1 | {USE}"),
    ("gfx1200", "s_barrier_signal_isfirst -1 | s_barrier_wait -1 | s_cselect_b32 s0, 1, 0"),
    ("gfx1250", f"{load(0)} | s_wait_loadcnt 0 | v_mov_b32 v200, 0"),
    ("gfx1250", f"s_set_vgpr_msb 0x40 | {load(0)} | s_set_vgpr_msb 0 | {USE}"),
    ("gfx900", f"{load(0)} | s_endpgm | {USE}"),
    ("gfx900", f"{load(0)} | loop: | {STORE} | s_cbranch_scc0 loop | s_waitcnt vmcnt(1) | {USE}"),
]


@pytest.mark.parametrize("target, source, cause, wait", FOUND)
def test_the_last_line_needs_this_wait_and_is_clean_with_it(target, source, cause, wait):
    *before, last = source.split(" | ")
    assert waits(source, target) == [(len(before) + 1, cause, wait)]
    assert waits(" | ".join([*before, *wait.split("; "), last]), target) == []


@pytest.mark.parametrize("target, source", CLEAN)
def test_no_wait_is_missing(target, source):
    assert waits(source, target) == []


def test_a_load_reaches_its_use_round_a_loop():
    assert waits(f"loop: | {USE} | {loads(2)} | s_cbranch_scc1 loop", "gfx900") == [(2, 3, "s_waitcnt vmcnt(1)")]


def test_one_missing_wait_is_one_finding():
    source = "s_load_dword s0, s[4:5] | s_load_dword s1, s[4:5] | s_add_u32 s2, s0, s0 | s_add_u32 s3, s1, s0"
    assert waits(source, "gfx900") == [(3, 1, "s_waitcnt lgkmcnt(0)")]


def test_a_wait_names_what_it_is_the_first_to_wait_for():
    result = check(
        f"{loads(2)} | {STORE} | {load(2)} | s_waitcnt vmcnt(3) | s_waitcnt vmcnt(1) | s_waitcnt vmcnt(1)", "gfx900"
    )
    assert [result.waited_for(it) for it in (3, 4, 5, 6)] == [None, [0], [1, 2], []]


def test_every_processor_has_a_wait_that_it_assembles():
    for target in (it.name for it in processors()[::3]):
        [(_, _, wait)] = waits("s_load_dword s0, s[2:3], 0 | s_mov_b32 s1, s0", target)
        assert waits(f"s_load_dword s0, s[2:3], 0 | {wait} | s_mov_b32 s1, s0", target) == []


def ladder(count):
    return [f"b{n}: | {load(n % 200)} | s_cbranch_scc0 b{max(n - 1, 0)}" for n in range(count)]


def nested_loops(count):
    heads = [f"b{n}: s_cbranch_scc0 e{n}" for n in range(count)]
    return heads + [f"{load(n % 200)} | s_branch b{n} | e{n}:" for n in reversed(range(count))]


@pytest.mark.parametrize("loops", [ladder, nested_loops])
def test_a_long_chain_of_loops_settles_in_a_few_passes_that_are_charged(loops):
    source = " | ".join(["v_nop", *loops(600), "s_endpgm"]).replace(" | ", "\n")
    lines = source.count("\n")
    assert isa_db.check(source, ["gfx900"], budget=Budget(50 * lines))[0].passes
    with pytest.raises(OverBudget, match="slow to settle"):
        isa_db.check(source, ["gfx900"], budget=Budget(2 * lines))


def test_a_load_is_followed_back_through_a_long_chain_of_loops():
    rungs = [f"b{n}: s_cbranch_scc0 b{n - 1}" for n in range(1, 600)]
    source = " | ".join(["b0: v_mov_b32 v1, v0", *rungs, load(0), "s_branch b599"])
    assert [(it.line, it.cause_line) for it in check(source, "gfx900").findings] == [(1, 601)]
