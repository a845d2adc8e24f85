"""Refusals name their cause and where the line works, and their fixes assemble in LLVM."""

import random
import re

import pytest

from app.api.serialize import results_json
from isa_db.api import decode, encode
from isa_db.budget import MAX_SEARCHED, Budget
from isa_db.codec.assembler import assemble, assemble_with_settings
from isa_db.codec.equivalence import equivalence_classes, representative
from isa_db.codec.refusal import Refusal
from isa_db.codec.settings import Settings, settings_for
from isa_db.explain import causes
from isa_db.explain.causes import explain_refusal
from isa_db.explain.causes.support import working
from isa_db.results import Diagnostic
from isa_db.targets import processors, ranges
from tests.programs import require_program
from tools.check_diagnostics import bad_fixes, is_specific
from tools.load.traffic import Traffic

DUAL_ADD = "v_dual_add_f32 v0, v1, v2 ::"

# The target, the line, what message and help say, and a fix: after = if it is exact, after ~ if not.
CASES = [
    ("gfx1030", "scratch_load_dword v1, v2, off offset:3000", "^expected a 12-bit signed offset.*-2048 to 2047", ""),
    (
        "gfx906",
        "flat_load_dword v1, v[2:3] dlc",
        "^failed parsing operand: dlc.*gfx1010",
        "~flat_load_dword v1, v[2:3]",
    ),
    ("gfx803", "global_store_dword v[0:1], v2, off", "^instruction not supp.*gfx900", "~flat_store_dword v[0:1], v2"),
    ("gfx906", "global_store_dword v[0:1], v2, s[4:5]", "1 .addr. is one 32", "~global_store_dword v0, v2, s[4:5]"),
    ("gfx900", "global_load_dword v1, v[3:4]", "operand 3 .saddr. is missing", "~global_load_dword v1, v[3:4], off"),
    ("gfx900", "s_atomic_and s5, s[2:3], 0 offset:8", "0 is allowed there only without offset:8", ""),
    ("gfx900", "buffer_load_dword v0, v1, s[0:3], 0", "offen", "~buffer_load_dword v0, v1, s[0:3], 0 offen"),
    (
        "gfx908",
        "global_atomic_add_f32 v0, v[2:3], v1, off glc",
        "cannot return.*gfx90a",
        "~global_atomic_add_f32 v[2:3], v1, off",
    ),
    ("gfx900", "flat_atomic_or v0, v[2:3], v1", "must use glc", "~flat_atomic_or v0, v[2:3], v1 glc"),
    ("gfx900", "flat_atomic_or v[2:3], v1 glc", "needs a destination", "~flat_atomic_or v[2:3], v1"),
    ("gfx942", "flat_atomic_or v0, v[2:3], v1 glc", "renamed.*sc0", "=flat_atomic_or v0, v[2:3], v1 sc0"),
    ("gfx900", "flat_atomic_or_b32 v0, v[2:3], v1 th:TH_ATOMIC_RETURN", "called", "=flat_atomic_or v0, v[2:3], v1 glc"),
    ("gfx900", "ds_max_rtn_u64 v[0:1], v[2:3]", "too few operands.*Operand 2 .addr.", ""),
    ("gfx900", "image_atomic_or v0, v1, s[0:7]", "dmask that is left out is 0", ""),
    ("gfx900", "ds_max_u32 v0, v1, v2", "returns nothing", "~ds_max_rtn_u32 v0, v1, v2"),
    ("gfx1100", "v_mad_f32 v0, v1, v2, v3", "rounds once", "~v_fma_f32 v0, v1, v2, v3"),
    ("gfx900", "s_and_not1_b32 s0, s1, s2", "called s_andn2_b32.*gfx1100", "=s_andn2_b32 s0, s1, s2"),
    ("gfx900", "v_sub_u32 v0, vcc, v1, v2", "reused.*v_sub_co_u32", "=v_sub_co_u32 v0, vcc, v1, v2"),
    ("gfx900", "v_lshr_b32 v0, v1, v2", "shift count first", "=v_lshrrev_b32 v0, v2, v1"),
    ("gfx1100", "v_dot4_i32_i8 v0, v1, v2, v3", "unsigned", "=v_dot4_i32_iu8 v0, v1, v2, v3 neg_lo:[1,1,0]"),
    ("gfx1200", "v_dot8_i32_i4 v0, v1, v2, v3", "unsigned", "=v_dot8_i32_iu4 v0, v1, v2, v3 neg_lo:[1,1,0]"),
    ("gfx1250", "s_waitcnt vmcnt(2)", "s_wait_loadcnt", "~s_wait_loadcnt 2"),
    ("gfx1100", "v_mov_b32 v0, v1 wave_shl:1", "wave_shl.*row_share.*gfx801 to gfx950", ""),
    ("gfx1030", "v_mov_b32 v0, v1 row_newbcast:1", "renamed", "=v_mov_b32 v0, v1 row_share:1"),
    ("gfx900", "v_mov_b32 v0, v1 quad_perm:[0,9,0,0]", "0 to 3, not 9, in quad_perm", ""),
    ("gfx900", "v_mov_b32 v0, v1 row_shl:1 row_shr:1", "row_shl:1 and row_shr:1 set the same field", ""),
    ("gfx900", "v_add_f32_e32 v0, v1, v2 clamp", "suffix _e32", "=v_add_f32 v0, v1, v2 clamp"),
    ("gfx900", "ds_read_b32 v0, v1 gds offset:4", "order is offset, gds", "=ds_read_b32 v0, v1 offset:4 gds"),
    ("gfx1030", "v_cmp_eq_f32 s[0:1], v0, v1", "wave32.*with wave64 on gfx1010", "~v_cmp_eq_f32 s0, v0, v1"),
    ("gfx1100", "v_sub_co_u32 v4, v5, v6", "carry-out. is missing", "~v_sub_co_u32 v4, vcc_lo, v5, v6"),
    ("gfx803", "v_cmp_eq_f32 vcc, v0", "too few operands.*Operand 3", ""),
    ("gfx90a", "v_add_f64 v[0:1], v[3:4], 0", "operand 2.*even register", "~v_add_f64 v[0:1], v[2:3], 0"),
    ("gfx906", "v_mul_f32 v0, s1, s2", "one scalar value over the constant bus.*gfx1010 to gfx1251", ""),
    ("gfx900", "v_sub_f32 v0, v1, 3.25", "literal.*gfx1010", "=v_subrev_f32 v0, 3.25, v1"),
    ("gfx900", "v_cmp_le_f32 vcc, v1, 3.25", "literal", "=v_cmp_ge_f32 vcc, 3.25, v1"),
    ("gfx1100", f"{DUAL_ADD} v_dual_mul_f32 v1, v5, v3", "v1 and v5 share", f"={DUAL_ADD} v_dual_mul_f32 v1, v3, v5"),
    ("gfx1100", f"{DUAL_ADD} v_dual_max_num_f32 v1, v6, v3", "called", f"~{DUAL_ADD} v_dual_max_f32 v1, v6, v3"),
    ("gfx1100", f"{DUAL_ADD} v_dual_xor_b32 v1, v6, v3", "v_xor_b32 cannot be half", ""),
    (
        "gfx1200",
        "v_dual_add_nc_u32 v1, v6, v3 :: v_dual_add_f32 v0, v1, v2",
        "only the second",
        f"={DUAL_ADD} v_dual_add_nc_u32 v1, v6, v3",
    ),
    ("gfx900", "s_mvo_b32 s0, 0", "did you mean s_mov_b32", "~s_mov_b32 s0, 0"),
    ("gfx900", "v_mov v0, 0", "did you mean v_mov_b32", "~v_mov_b32 v0, 0"),
    ("gfx900", "s_mov_b32 s0, exec_low", "did you mean exec_lo", "~s_mov_b32 s0, exec_lo"),
    ("gfx900", "v_mov_b32 v0, v1O", "did you mean v10", "~v_mov_b32 v0, v10"),
    ("gfx900", "ds_read_b32 v0, v1 ofset:4", "did you mean offset", "~ds_read_b32 v0, v1 offset:4"),
    ("gfx900", "ds_read_b32 v0, v1 offset=4", "follows a colon", "~ds_read_b32 v0, v1 offset:4"),
    ("gfx900", "s_waitcnt lgkcnt(0)", "lgkmcnt", "~s_waitcnt lgkmcnt(0)"),
    ("gfx1030", "s_waitcnt vscnt(1)", "of its own, s_waitcnt_vscnt", "~s_waitcnt_vscnt null, 1"),
    ("gfx900", "s_waitcnt vmcnt(0) && expcnt(0)", "one &", "~s_waitcnt vmcnt(0) & expcnt(0)"),
    ("gfx803", "flat_load_dword v1, v[2:3] offset:4", "offset modifier.*gfx803.*Add the offset to the address", ""),
    ("gfx1200", "buffer_load_b32 v1, off, s[4:7], 0", "soffset", "=buffer_load_b32 v1, off, s[4:7], null"),
    ("gfx900", "buffer_load_b32 v1, off, s[4:7], null", "called", "=buffer_load_dword v1, off, s[4:7], 0"),
    ("gfx900", "v_add_f64 v0, v2, v4", "takes 2 VGPRs", "~v_add_f64 v[0:1], v[2:3], v[4:5]"),
    ("gfx942", "v_add_f64 v[1:2], v[1:2], v[5:6]", "even", "~v_add_f64 v[2:3], v[2:3], v[4:5]"),
    ("gfx900", "s_or_saveexec_b32 s0, vcc_lo", "wave32", "~s_or_saveexec_b64 s[0:1], vcc"),
    ("gfx1100", "v_cmpx_eq_u32 vcc, v0, v1", "too many.*gfx950", "~v_cmpx_eq_u32 v0, v1"),
    ("gfx900", "global_load_dword v1, v[2:3], of", "did you mean off", "~global_load_dword v1, v[2:3], off"),
    ("gfx900", "v_mov_b32 v0, v256", "an inline constant or a literal", ""),
    ("gfx900", "v_pk_add_f16 v0, -v1, v2", "neg_lo", ""),
    ("gfx803", "v_exp_f32 v1, 2.5 row_shl:1", "takes one 32-bit VGPR, not 2.5", ""),
    ("gfx803", "v_cmp_lt_i32 s[2:3], 7", "^too few operands.*Operand 3", ""),
    ("gfx1100", "v_cmpx_lt_f32 vcc_lo, v3, v4", "no lane mask such as vcc_lo", "~v_cmpx_lt_f32 v3, v4"),
    ("gfx90a", "global_atomic_or v[2:3], v1, scc", "operand 3 .saddr. takes off, or 2 SGPRs.*not scc", ""),
    ("gfx900", "s_not_b32 s[1:2], s4", "takes one 32-bit SGPR, not s.1:2", "~s_not_b32 s1, s4"),
    ("gfx900", "v_not_b32 s[1:2], v4", "takes one 32-bit VGPR, not s.1:2", ""),
    ("gfx908", "v_accvgpr_write_b32 v1, v2", "takes one 32-bit AGPR", "~v_accvgpr_write_b32 a1, v2"),
    ("gfx1100", "v_dual_and_b32 v0, v1, v2 :: v_dual_lshlrev_b32 v3, v4, v7", "cannot be paired", ""),
    ("gfx1030", "v_not_b32 v0, v1 dpp8:[0,1,2,3,4,5,6,7] glc", "can have dpp8 or fi", ""),
    ("gfx900", "s_atc_probe 7, s[2:3], s4 tfe", "can have offset", ""),
    (
        "gfx1030",
        "image_load v0, v1, s[0:7] dmask:1",
        "needs dim",
        "~image_load v0, v1, s[0:7] dmask:1 dim:SQ_RSRC_IMG_1D",
    ),
    ("gfx900", "s_waitcnt lgkm(0)", "counter name lgkm", "~s_waitcnt lgkmcnt(0)"),
    ("gfx803", "v_mad_f32 v0, 0.3, v1, v2", "0.15915494", ""),
    ("gfx900", "v_add_f32 v0, |1+1|, v1", "needs parentheses", ""),
    ("gfx900", "bf810000", "machine code, decode it", ""),
    ("gfx900", "s_nop 0\ue000", "U.E000", ""),
    ("gfx900", "s_nop 0 s_endpgm", "s_endpgm starts another instruction", ""),
    ("gfx900", "v_mov_b32 v0, v1 dpp8:[0,1,2,3,4,5,6,7]", "can have quad_perm", ""),
]


def wave_of(target):
    return 32 if len(target) == 7 else None


def errors(source, target, **settings):
    return [it for it in encode(source, [target], **settings)[0].diagnostics if it.severity == "error"]


@pytest.mark.parametrize(("target", "line", "says", "fix"), CASES)
def test_cause_and_fix(target, line, says, fix):
    [error] = errors(line, target, wave=wave_of(target))
    assert re.search(says, f"{error.message} {error.help}")
    offered = [("=" if it.exact else "~") + it.text for it in error.fixes]
    assert not fix or fix in offered
    assert all(it.exact or it.note for it in error.fixes)


def test_llvm_assembles_every_fix():
    require_program("llvm-mc-22")
    for target in sorted({case[0] for case in CASES}):
        lines = "\n".join(line for own, line, *_ in CASES if own == target)
        fixes = [fix.text for error in errors(lines, target, wave=wave_of(target)) for fix in error.fixes]
        assert bad_fixes(target, wave_of(target), fixes) == []


def test_the_checks_of_the_measuring_tool_can_fail():
    require_program("llvm-mc-22")
    assert len(bad_fixes("gfx900", None, ["s_nop 0", "s_nop v0"])) == 1
    bare = Diagnostic("error", "operand-kind", "invalid operand for instruction", column=7, end_column=9)
    assert not is_specific("s_nop v0", bare)
    assert is_specific("s_nop v0", errors("s_nop v0", "gfx900")[0])


def test_sources_are_not_exchanged_under_a_modifier_that_names_one():
    [error] = errors("v_add_f32 v0, v1, 3.25 src0_sel:BYTE_0", "gfx900")
    assert not any(fix.exact for fix in error.fixes)


@pytest.mark.parametrize(
    ("target", "line", "says"),
    [
        ("gfx600", "s_load_b32 s0, s[2:3], 16", "16 bytes; here it is 64 bytes"),
        ("gfx1100", "v_addc_co_u32 v0, vcc, v1, v2, vcc row_shl:1 bound_ctrl:0", "bound_ctrl:0 changes"),
        ("gfx1030", "tbuffer_load_d16_format_x v0, off, s[0:3], 0 format:40", "0x28 changes"),
        ("gfx803", "global_load_dword v1, v[2:3], off offset:8", "so the address changes"),
        ("gfx1030", "v_mov_b32 v0, v1 wave_shr:1", "so each lane reads its own value"),
    ],
)
def test_a_fix_that_changes_the_meaning_says_how(target, line, says):
    [fix] = errors(line, target)[0].fixes
    assert not fix.exact and says in fix.note


@pytest.mark.parametrize(
    ("target", "line", "fixed", "exact"),
    [
        ("gfx1030", "v_cmpx_gt_u32 exec_lo, s0, v1", "v_cmpx_gt_u32 s0, v1", True),
        ("gfx1100", "v_cmpx_gt_u32_e64 s4, s0, v1", "v_cmpx_gt_u32_e64 s0, v1", False),
        ("gfx1030", "v_add_nc_u32 v0, null, s1, v2", "v_add_nc_u32 v0, s1, v2", False),
        ("gfx900", "exp mrt0 v0, v1, off, off compr", "exp mrt0 v0, v0, v1, v1 compr", False),
        ("gfx1100", "exp mrt0 v0, v0, v1, v1 done compr", "exp mrt0 v0, v1, off, off done", False),
    ],
)
def test_a_fix_keeps_every_source(target, line, fixed, exact):
    assert [(fix.text, fix.exact) for fix in errors(line, target)[0].fixes] == [(fixed, exact)]


@pytest.mark.parametrize(
    ("target", "line", "says"),
    [
        ("gfx1201", "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]", "whole row of A"),
        ("gfx1100", "v_wmma_i32_16x16x16_iu4 v[0:7], v8, v10, v[0:7]", "whole row of A"),
        ("gfx942", "v_mfma_f32_32x32x4bf16 a[0:15], v0, v2, a[0:15]", "one block.*two blocks"),
        ("gfx942", "v_mfma_f32_32x32x4bf16 a[0:15], v0, v1, a[0:15]", "one block.*two blocks"),
        ("gfx900", "buffer_store_format_d16_xyz v[0:2], off, s[4:7], 0", "share a register"),
        ("gfx900", "exp mrt0 v0, v1, v2, v3 compr", "each pair of sources is one register"),
        ("gfx1030", "v_sin_f16 v0.l, v1.h", "one 32-bit VGPR"),
        ("gfx942", "scratch_load_ubyte v61, off, off lds", "lds"),
        ("gfx700", "image_sample v0, v[4:6], s[8:15], s[0:3] dmask:0x2 d16", "d16"),
        ("gfx1200", "image_sample_c_cl v0, [v5, v9, v7, v1, v3], s[8:15], s[0:3] dmask:1 dim:SQ_RSRC_IMG_3D", "list"),
    ],
)
def test_advice_that_would_compute_something_else_is_not_given(target, line, says):
    [error] = errors(line, target)
    assert not error.fixes and re.search(says, error.message + error.help)


@pytest.mark.parametrize(
    "line",
    [
        "s_mov_b32 src_scc, 0",
        "s_mov_b64 shared_base, 0",
        "s_load_dword scc, s[0:1], 0",
        "v_mov_b32 execz, v0",
        "v_add_co_u32 v0, scc, v1, v2",
    ],
)
def test_a_read_only_destination_is_called_so(line):
    [error] = errors(line, "gfx900")
    assert "is read-only" in error.message and not error.fixes
    assert "read-only" not in errors("s_setreg_b32 hwreg(1), src_scc", "gfx900")[0].message


def test_a_read_only_destination_that_llvm_takes_is_warned_of():
    [result] = encode("v_cmp_eq_u32 vccz, v0, v1", ["gfx900"])
    assert [(it.severity, "is read-only" in it.message) for it in result.diagnostics] == [("warning", True)]


def test_nothing_is_lost_with_a_modifier_that_never_applied():
    assert errors("v_add_u32 v4, 24, v1 offset:4", "gfx900")[0].fixes[0].note == "Leaves out offset:4."


def test_a_rename_is_exact_where_the_operands_mean_the_same():
    assert errors("s_load_b32 s0, s[2:3], s4", "gfx600")[0].fixes[0].exact
    assert errors("s_load_b32 s0, s[2:3], 16", "gfx900")[0].fixes[0].exact


@pytest.mark.parametrize("line", ["v_div_f32 v0, v1, v2", "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"])
def test_a_name_that_only_looks_alike_is_not_offered(line):
    assert errors(line, "gfx900")[0].fixes == []


def test_a_wave_size_left_open_is_not_blamed():
    [error] = errors("v_cmp_eq_f32 vcc, v0, exec_low", "gfx1030")
    assert (error.code, error.column) == ("undefined-symbol", 23)
    assert [fix.text for fix in error.fixes] == ["v_cmp_eq_f32 vcc, v0, exec_lo"]


def test_symbols_and_blanks_are_kept():
    line, settings, symbols = "   flat_load_dword v[base], v[2:3] dlc  ", Settings("gfx900", None, None), {"base": 4}
    with pytest.raises(Refusal) as raised:
        assemble(settings.subtarget, line, symbols)
    error = explain_refusal(raised.value, line, settings, symbols)
    assert line[error.column - 1 : error.end_column - 1] == "dlc"
    assert [fix.text for fix in error.fixes] == ["   flat_load_dword v[base], v[2:3]  "]


def test_each_target_is_named_in_its_own_message():
    for result in encode("v_mac_f32 v0, v1, v2", ["gfx1030", "gfx1036", "gfx10-3-generic"]):
        assert f"{result.target} has no v_mac_f32" in result.diagnostics[0].message


def test_past_the_limit_a_line_gets_its_cause_alone():
    source = "\n".join(f"v_mac_f32 v{number}, v1, v2" for number in range(MAX_SEARCHED + 1))
    for result in encode(source, ["gfx1030", "gfx1100"]):
        *searched, last = result.diagnostics
        assert all(it.fixes for it in searched) and not last.fixes
        assert last.message == searched[0].message and str(MAX_SEARCHED) in last.help


def test_ranges():
    assert ranges(["gfx90c", "gfx908", "gfx909", "gfx90a", "gfx9-generic", "gfx1010"]) == "gfx908 to gfx90c, gfx1010"
    assert ranges(["gfx942", "gfx90a"]) == "gfx90a, gfx942"
    assert ranges(["gfx11-generic"]) == "gfx11-generic"


def is_taken(line, settings):
    try:
        return bool(assemble_with_settings(settings, line))
    except Refusal:
        return False


@pytest.mark.parametrize("wave", [None, 32])
def test_the_short_cuts_find_what_asking_every_processor_finds(wave):
    lines = [text for _, line, _, fix in CASES for text in (line, fix[1:]) if text]
    lines += ["v_fma_mix_f32 v0, v1, v2, v3", "s_add_f32 s0, s1, s2", "v_add_f16 v0.h, v1.l, v2.l", "s_mov_b32 s0, scc"]
    for line in lines:
        taking = [it.target for it in settings_for(["all"], wave, None) if is_taken(line, it)]
        assert sorted(working(line, (), wave, None).get("", [])) == sorted(taking), line


def test_equivalent_processors_are_told_what_each_would_be_told_alone(monkeypatch):
    lines = [line for _, line, *_ in CASES] + [
        "v_fmca_f32 v0, v1, v2",
        "v_dot2c_f32_f16 v0, v1, s2",
        "s_ad_f32 s0, 0, 0",
    ]
    together = [encode(line, ["all"]) for line in lines]
    monkeypatch.setattr(
        causes, "first_equivalents", lambda name: {it.name: representative(it.name) for it in processors()}
    )
    for line, results in zip(lines, together, strict=True):
        for result in results:
            if result.target in equivalence_classes():
                own = [it for it in result.diagnostics if it.code != "meaning-differs"]
                assert own == encode(line, [result.target])[0].diagnostics, (result.target, line)


def test_a_target_that_uses_an_equivalent_s_forms_reads_as_its_own_would(monkeypatch):
    traffic = Traffic(3)
    lines, codes = ([make(traffic.target()) for _ in range(25)] for make in (traffic.line, traffic.code))

    def answers():
        results = [*(encode(it, ["all"]) for it in lines), *(decode(it, ["all"]) for it in codes)]
        return [b"".join(results_json(it)) for it in results]

    shared = answers()
    monkeypatch.setattr(Settings, "shared_subtarget", Settings.subtarget)
    monkeypatch.setattr(Budget, "was_searched", lambda budget, line: False)
    assert answers() == shared


def test_mangled_lines_never_raise_and_their_fixes_assemble():
    rng = random.Random(4)
    pieces = [piece for case in CASES for piece in re.findall(r"[\w:]+|\S", case[1])]
    for _ in range(1500):
        target, line, *_ = rng.choice(CASES)
        parts = re.findall(r"[\w:]+|.", line)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(parts))
            parts[at : at + rng.randint(0, 1)] = [rng.choice(["", " " + rng.choice(pieces), rng.choice(pieces)])]
        for error in errors("".join(parts), target):
            assert error.message and 1 <= error.column < error.end_column
            for fix in error.fixes:
                assert [it for it in errors(fix.text, target) if it.code != "undefined-symbol"] == [], "".join(parts)


def test_a_surplus_lane_mask_is_what_is_marked():
    line = "v_cmpx_gt_u32 exec_lo, s0, v1"
    [error] = encode(line, ["gfx1030"])[0].diagnostics
    assert line[error.column - 1 : error.end_column - 1] == "exec_lo"
