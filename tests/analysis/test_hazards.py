import random
from collections import defaultdict
from pathlib import Path

import pytest

import isa_db
from isa_db.store.queries.hazards import hazards_of, unchecked_hazards_of
from isa_db.targets import processors, ranges


def hazards(code, target, wave=None):
    source = "\n".join(code) if isinstance(code, list) else code.replace(" / ", "\n")
    diagnostics = isa_db.check(source, [target], wave=wave)[0].diagnostics
    assert not [it for it in diagnostics if it.severity == "error"]
    return [it for it in diagnostics if it.code == "hazard"]


def mended(lines, target, wave=None):
    """With what every finding's fix inserts."""
    result = list(lines)
    for it in hazards(lines, target, wave):
        result[it.line - 1] = it.fixes[0].text.replace(lines[it.line - 1], result[it.line - 1])
    return "\n".join(result).splitlines()


MFMA = "v_mfma_f32_16x16x32_bf16 a[4:7], v[8:11], v[12:15], 0"
DPP = "v_mov_b32_dpp v5, v4 row_shr:1"
SCALED = "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:7], v[12:15], v[0:3], v20, v21 cbsz:4 blgp:4"
SCALED_FP8 = "v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[12:15], v[0:3] blgp:4"


@pytest.mark.parametrize(
    ("target", "code", "fix"),
    [
        ("gfx950", f"{MFMA} / v_accvgpr_read_b32 v1, a4", "s_nop 7"),
        ("gfx950", "v_rcp_f32 v3, v2 / v_mul_f32 v4, v3, v5", "s_nop 0"),
        ("gfx900", f"v_mov_b32 v4, 0 / s_mov_b32 s0, 0 / {DPP}", "s_nop 0"),
        ("gfx950", f"{SCALED} / v_mov_b32 v30, v0", "s_nop 7"),
        ("gfx950", f"{SCALED_FP8} / v_mov_b32 v30, v0", "s_nop 11"),
        ("gfx950", f"v_mov_b32 v21, 0 / {SCALED}", "s_nop 1"),
        ("gfx908", "v_mfma_f32_32x32x2f32 a[0:15], v0, v1, a[0:15] / v_accvgpr_read_b32 v1, a4", "s_nop 15 / s_nop 1"),
        ("gfx908", "v_mov_b32 v0, 0 / v_accvgpr_write_b32 a0, 0 / ds_write_b32 v1, v0", "s_nop 0"),
        ("gfx90a", "v_mov_b32 v0, 0 / v_mfma_f64_4x4x4f64 v[2:3], v[4:5], v[4:5], 0 / ds_write_b32 v1, v0", "s_nop 0"),
        ("gfx942", "v_fma_f16 v0, v1, v2, v3 op_sel:[0,0,0,1] / v_mov_b32 v1, v0", "s_nop 0"),
        ("gfx942", "v_cvt_sr_fp8_f32 v0, v1, v2 op_sel:[0,0,1,0] / v_mov_b32 v1, v0", "s_nop 0"),
        ("gfx900", "v_cmp_eq_u32 vcc, 0, v0 / v_mov_b32 v1, vccz", "s_nop 4"),
        ("gfx900", "s_setvskip s0, 0 / s_getreg_b32 s1, hwreg(HW_REG_MODE)", "s_nop 1"),
        ("gfx900", "s_setreg_b32 hwreg(HW_REG_MODE, 28, 1), s0 / v_mov_b32 v0, 0", "s_nop 1"),
        ("gfx900", "s_mov_b32 m0, 0 / buffer_load_dword v0, s[0:3], 0 offen lds", "s_nop 0"),
        ("gfx900", "s_mov_b32 m0, 0 / v_mov_b32 v0, lds_direct", "s_nop 0"),
        ("gfx900", "s_mov_b32 m0, 0 / ds_add_u32 v0, v1 gds", "s_nop 0"),
        ("gfx900", "s_mov_b32 vcc_lo, 0 / s_cbranch_vccz 0", "s_mov_b64 vcc, vcc"),
        ("gfx803", "image_store v[0:3], v4, s[0:7] dmask:15 r128 / v_mov_b32 v3, 0", "s_nop 0"),
        ("gfx600", "v_readfirstlane_b32 s0, v0 / s_load_dword s4, s[0:1], 0", "s_nop 3"),
        ("gfx700", "v_readfirstlane_b32 s4, v0 / buffer_load_dword v1, off, s[8:11], s4", "s_nop 4"),
        ("gfx600", "s_mov_b32 s3, 0 / s_buffer_load_dword s4, s[0:3], 0", "s_nop 3"),
        ("gfx600", "v_interp_mov_f32 v0, p0, attr0.x / v_readfirstlane_b32 s0, v0", "s_nop 0"),
        ("gfx700", "s_load_dword s4, s[0:1], 0 / s_cbranch_vccz 0", "s_waitcnt lgkmcnt(0) / s_mov_b64 vcc, vcc"),
        (
            "gfx700",
            "s_load_dword s4, s[0:1], 0 / v_cmp_eq_u32 vcc, 0, v0 / s_waitcnt lgkmcnt(0) / s_cbranch_vccz 0",
            "s_waitcnt lgkmcnt(0) / s_mov_b64 vcc, vcc",
        ),
        ("gfx1250", "s_setprio 1 / s_getreg_b32 s0, hwreg(HW_REG_WAVE_STATE_PRIV)", "s_nop 0"),
        ("gfx1250", "s_sethalt 0 / s_getreg_b32 s0, hwreg(HW_REG_WAVE_STATUS)", "s_nop 0"),
        ("gfx1250", "s_setreg_b32 hwreg(HW_REG_WAVE_MODE), s0 / s_set_vgpr_msb 0", "s_nop 0"),
        ("gfx1250", "s_set_vgpr_msb 0xc3 / v_rcp_f32 v1, v0 / v_mov_b32 v2, v1", "v_nop"),
    ],
)
def test_the_fix_is_the_least_that_is_enough(target, code, fix):
    *before, last = lines = code.split(" / ")
    (found,) = hazards(lines, target)
    assert (found.line, found.severity) == (len(lines), "warning")
    assert mended(lines, target) == [*before, *fix.split(" / "), last]
    assert not hazards(mended(lines, target), target)


@pytest.mark.parametrize(
    ("target", "code"),
    [
        ("gfx90a", "v_rcp_f32 v3, v2 / v_mul_f32 v4, v3, v5"),
        ("gfx1030", f"v_mov_b32 v4, 0 / {DPP}"),
        ("gfx900", f"v_mov_b32 v4, 0 / s_swappc_b64 s[30:31], s[0:1] / {DPP}"),
        ("gfx900", f"v_mov_b32 v4, 0 / s_endpgm / {DPP}"),
        ("gfx900", "s_setreg_b32 hwreg(HW_REG_MODE, 0, 28), s0 / v_mov_b32 v0, 0"),
        ("gfx900", "s_setreg_b32 hwreg(HW_REG_MODE), s0 / s_getreg_b32 s1, hwreg(HW_REG_STATUS)"),
        ("gfx900", "s_mov_b32 m0, 0 / ds_add_u32 v0, v1"),
        ("gfx803", "image_store v[0:3], v4, s[0:7] dmask:15 / v_mov_b32 v3, 0"),
        ("gfx700", "s_load_dword s4, s[0:1], 0 / s_waitcnt lgkmcnt(0) / v_cmp_eq_u32 vcc, 0, v0 / s_cbranch_vccz 0"),
        ("gfx1150", "v_rcp_f32 v1, v0 / v_mov_b32 v2, v1"),
        ("gfx1100", "v_rcp_f32 v1, v0 / v_rcp_f32 v3, v0 / v_rcp_f32 v4, v0 / v_mov_b32 v2, v1"),
        ("gfx1100", "v_cndmask_b32 v0, v0, v1, s2 / s_mov_b32 s2, 0 / s_mov_b32 s3, s2"),
        ("gfx1200", "s_mov_b32 s2, 0 / v_mov_b32 v0, s2"),
        ("gfx1250", "v_rcp_f32 v1, v0 / s_set_vgpr_msb 1 / v_mov_b32 v2, v1"),
    ],
)
def test_near_misses_are_clean(target, code):
    assert not hazards(code, target)


def test_a_finding_names_the_producer_and_both_counts():
    (found,) = hazards(f"{MFMA} / s_nop 2 / v_accvgpr_read_b32 v1, a4 / v_accvgpr_read_b32 v2, a5", "gfx950")
    assert found.cause_line == 1
    assert found.message == (
        "v_accvgpr_read_b32 comes too soon after v_mfma_f32_16x16x32_bf16 at line 1, which writes a4:"
        " there are 3 wait states between them, and 8 are needed"
    )


def test_s_nop_counts_only_the_bits_that_the_hardware_reads():
    assert hazards(f"v_mov_b32 v4, 0 / s_nop 16 / {DPP}", "gfx900")
    assert not hazards(f"v_mov_b32 v4, 0 / s_nop 8 / {DPP}", "gfx900")


def test_a_precaution_is_one_note_and_hides_no_hazard():
    carry = "v_add_co_u32 v0, vcc, v0, v2 / v_addc_co_u32 v1, vcc, v1, v3, vcc"
    (note,) = hazards(f"{carry} / {carry}", "gfx942")
    assert (note.severity, note.line) == ("note", 2)
    assert isa_db.check(carry.replace(" / ", "\n"), ["gfx942"])[0].passes
    found = hazards("v_cmp_eq_u32 vcc, 0, v0 / v_cndmask_b32 v0, v1, v2, vcc / v_mov_b32 v3, vcc_lo", "gfx942")
    assert [(it.severity, it.line) for it in found] == [("note", 2), ("warning", 3)]


def test_a_join_names_the_producer_on_the_path_that_has_one():
    code = "s_cbranch_scc0 other / v_mov_b32 v3, 0 / s_branch join / other: v_mov_b32 v4, 0 / s_nop 0 / join: "
    assert [it.cause_line for it in hazards(code + DPP, "gfx900")] == [4]
    assert [it.cause_line for it in hazards(code + DPP.replace("v4", "v3"), "gfx900")] == [2]


#: A producer, its consumer and their distance in the CDNA 4 manual.
PAIRS = [
    (MFMA, "v_accvgpr_read_b32 v1, a4", 8),
    ("v_mov_b32 v4, 0", DPP, 2),
    ("v_readlane_b32 s1, v30, 0", "v_writelane_b32 v31, 0, s1", 4),
]


def too_early(lines):
    """By trying every path from every producer."""
    found = set()

    def follow(at, consumer, left):
        if left > 0 and at < len(lines):
            found.update([at] if lines[at] == consumer else [])
            name, _, operand = lines[at].partition(" ")
            if "branch" in name:
                follow(int(operand[1:]), consumer, left - 1)
            if name != "s_branch":
                follow(at + 1, consumer, left - 1 - (int(operand) if name == "s_nop" else 0))

    for producer, consumer, distance in PAIRS:
        for at in (at for at, line in enumerate(lines) if line == producer):
            follow(at + 1, consumer, distance)
    return found


def test_random_control_flow_agrees_with_trying_every_path():
    rng, faulty = random.Random(1), 0
    for _ in range(150):
        choices = [
            *(it for pair in PAIRS for it in pair[:2]),
            "s_nop 0",
            "s_nop 2",
            "s_branch L{}",
            "s_cbranch_scc0 L{}",
        ]
        lines = [it.format(rng.randrange(12)) for it in rng.choices(choices, [1] * 6 + [2] * 4, k=12)]
        labelled = [f"L{at}: {line}" for at, line in enumerate(lines)]
        found, expected = {it.line - 1 for it in hazards(labelled, "gfx950") if it.severity != "note"}, too_early(lines)
        assert found <= expected and bool(found) == bool(expected), labelled
        assert all(it.severity == "note" for it in hazards(mended(labelled, "gfx950"), "gfx950")), labelled
        faulty += bool(found)
    assert 30 < faulty < 120


def documented_rows():
    """The rows of the tables of docs/hazards.md, as the spec has them."""
    rows = defaultdict(list)
    for processor in (it.name for it in processors()):
        for it in hazards_of(processor):
            distance = ", ".join(
                f"{name or 'others'}: {n}" if len(it.distances) > 1 else str(n) for name, n in it.distances.items()
            )
            needs = [distance + f" ({it.counted_name}s)" * bool(it.counted)] if distance else []
            needs += [" then ".join(f"`{line}`" for line in it.fix)] if it.fix and not it.repeats_fix else []
            title = it.title + f", in wave{it.wave}" * bool(it.wave) + " (precaution)" * it.is_precaution
            rows[title, ", or ".join(needs)].append(processor)
        for text in unchecked_hazards_of(processor):
            rows[text[0].upper() + text[1:],].append(processor)
    return [f"| {' | '.join((cells[0], ranges(where), *cells[1:]))} |" for cells, where in rows.items()]


def test_the_docs_list_what_the_spec_checks_and_leaves_out():
    page = (Path(__file__).parents[2] / "docs/hazards.md").read_text(encoding="utf-8")
    assert sorted(line for line in page.splitlines() if "| gfx" in line) == sorted(documented_rows())


def test_an_answer_says_what_is_left_out():
    (note,) = isa_db.check("s_nop 0", ["gfx90a"])[0].diagnostics
    assert note.code == "partly-covered" and "a 64-bit shift" in note.message
