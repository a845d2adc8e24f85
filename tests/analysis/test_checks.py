import pytest

import isa_db
from tests.programs import require_program
from tools.kernels.judge import outcomes

EARLY = "global_load_dword v0, v[2:3], off\nv_mov_b32 v1, v0"


def check(source, target="gfx900", **options):
    [result] = isa_db.check(source, [target], **options)
    return result


def fixed(source, finding):
    lines = source.split("\n")
    lines[finding.line - 1] = finding.fixes[0].text
    return "\n".join(lines)


def kernel(code, *fields):
    directives = "".join(f".amdhsa_{it}\n" for it in fields)
    return f".type k,@function\nk:\n{code}\ns_endpgm\n.rodata\n.amdhsa_kernel k\n{directives}.end_amdhsa_kernel"


@pytest.mark.parametrize("target", ["gfx90a", "gfx1200"])
def test_compiled_kernels_agree_with_the_compiler(target):
    require_program("clang-22")
    found = outcomes(target, 10, seed=1)
    assert {"clean", "wait", "count", "registers", "occupancy"} <= {suite for suite, _, _ in found}
    assert [it for it in found if it[2]] == []


def test_a_fix_goes_after_the_label_and_keeps_the_comment():
    [finding] = check(EARLY.replace("\n", "\nnext:\t") + " ; why").findings
    assert finding.fixes[0].text == "next:\ts_waitcnt vmcnt(0)\n     \tv_mov_b32 v1, v0 ; why"
    assert finding.fixes[0].exact


@pytest.mark.parametrize("before, column", [("\r", 1), ("\r\n", 1), ("\n/* a */ ", 9), (" /* a\nb */ ", 6)])
def test_a_finding_stands_at_its_instruction_however_the_lines_are_written(before, column):
    [finding] = check(EARLY.replace("\n", before)).findings
    assert (finding.line, finding.column) == (2, column)
    assert finding.fixes[0].text[column - 1 :].startswith("s_waitcnt vmcnt(0)\n")


def test_a_fix_that_would_move_a_numbered_branch_is_not_exact():
    [finding] = check(f"s_cbranch_scc0 3\n{EARLY}\ns_endpgm").findings
    assert not finding.fixes[0].exact


def test_a_finding_in_a_macro_stands_at_the_call_and_is_fixed_in_the_body():
    [finding] = check(f".macro m\n{EARLY}\n.endm\nm").findings
    assert (finding.line, finding.fixes, finding.expansion.location.line) == (5, [], 3)
    assert finding.expansion.fixes[0].text == "s_waitcnt vmcnt(0)\nv_mov_b32 v1, v0"


def test_machine_code_has_the_same_finding_by_offsets():
    code = b"".join(it.code for it in isa_db.encode(EARLY, ["gfx900"])[0].instructions)
    for given in (code, code.hex(" ")):
        assert [(it.offset, it.cause_offset) for it in check(given).findings] == [(8, 0)]


def test_a_code_object_is_clean_until_its_waits_are_taken_out(code_object):
    data = code_object.read_bytes()
    [result] = isa_db.check(data)
    assert result.passes and [(it.name, it.wave) for it in result.functions if it.is_kernel] == [
        ("scale", 64),
        ("clear", 64),
    ]
    wait, nop = (isa_db.encode(it, ["gfx1030"])[0].instructions[0].code for it in ("s_waitcnt lgkmcnt(0)", "s_nop 0"))
    assert {it.function for it in isa_db.check(data.replace(wait, nop))[0].findings} >= {"scale", "clear"}


def test_an_answer_says_where_the_checks_stop():
    result = check("s_swappc_b64 s[0:1], s[2:3]\nv_movrels_b32 v0, v1\ns_setpc_b64 s[4:5]", "gfx803")
    notes = [(it.code, it.line) for it in result.diagnostics if it.severity == "note"]
    assert notes == [("not-followed", 1), ("not-followed", 2), ("not-followed", 3), ("partly-covered", None)]


def test_live_registers():
    result = check("v_mov_b32 v0, s4\nv_add_f32 v1, v0, v2\nglobal_store_dword v[4:5], v1, off", live=True)
    assert result.live_at(1) == (["v0", "v2", "v[4:5]", "exec"], (4, 0, 0))
    assert result.functions[0].live == [(1, (3, 0, 1)), (2, (4, 0, 0)), (3, (3, 0, 0))]


# Worked out by LLVM's rules, in AMDGPUBaseInfo.cpp.
@pytest.mark.parametrize(
    "target, code, occupancy, advice",
    [
        ("gfx900", "v_mov_b32 v23, 0", 10, ""),
        ("gfx900", "v_mov_b32 v66, 0", 3, "limited by VGPRs; 3 VGPRs fewer would fit one more wave"),
        ("gfx900", "s_mov_b32 s80, 0", 9, "limited by SGPRs; 1 SGPR fewer would fit one more wave"),
        ("gfx908", "v_accvgpr_write_b32 a63, v63", 4, "limited by VGPRs; 16 VGPRs fewer would fit one more wave"),
        ("gfx90a", "v_accvgpr_write_b32 a63, v64", 3, "limited by VGPRs; 4 VGPRs fewer would fit one more wave"),
        ("gfx1100", "v_mov_b32 v96, 0", 12, "limited by VGPRs; 1 VGPR fewer would fit one more wave"),
        ("gfx1102", "v_mov_b32 v96, 0", 9, "limited by VGPRs; 1 VGPR fewer would fit one more wave"),
    ],
)
def test_occupancy(target, code, occupancy, advice):
    [function] = check(code, target).functions
    assert (function.occupancy, function.advice) == (occupancy, advice)


def test_a_descriptor_gives_memory_and_may_take_more_registers_than_the_code_names():
    fields = "next_free_sgpr 8", "private_segment_fixed_size 16"
    [function] = check(kernel("", "next_free_vgpr 4", "group_segment_fixed_size 32768", *fields)).functions
    assert (function.lds, function.scratch, function.occupancy, function.limited_by) == (32768, 16, 2, ["lds"])
    assert check(kernel("", "next_free_vgpr 128", *fields)).functions[0].occupancy == 2


@pytest.mark.parametrize(
    "target, good, bad",
    [
        ("gfx900", "v_mov_b32 v5, 0", "v_mov_b32 v6, 0"),
        ("gfx900", "s_mov_b32 s9, 0", "s_mov_b32 s10, 0"),
        ("gfx1030", "s_mov_b32 s50, 0", "v_mov_b32 v6, 0"),  # every wave has all the SGPRs
        ("gfx90a", "v_accvgpr_write_b32 a1, v3", "v_accvgpr_write_b32 a2, v3"),
        ("gfx90a", "v_mov_b32 v5, 0", "v_accvgpr_write_b32 a0, v4"),
    ],
)
def test_a_register_that_the_descriptor_does_not_declare_is_an_error(target, good, bad):
    fields = ["next_free_vgpr 6", "next_free_sgpr 10"] + ["accum_offset 4"] * (target == "gfx90a")
    assert check(kernel(good, *fields), target).passes
    found = check(kernel(bad, *fields), target).findings
    assert [(it.code, it.severity, it.line) for it in found] == [("undeclared-register", "error", 3)]


@pytest.mark.parametrize(
    "code, source",
    [
        (
            "early-clobber",
            r'asm("v_lshrrev_b32 %1, 4, %2\n v_add3_u32 %0, %1, %2, %3" : "=v"(o), "=v"(t) : "v"(x), "v"(k))',
        ),
        ("early-clobber", 'asm("v_mov_b32 %0, 1\\n"\n    "v_add_u32 %0, %0, %1"\n    : "=v"(o) : "v"(x));'),
        ("early-clobber", r'%r = call i32 asm "v_mov_b32 $0, 1\0Av_add_u32 $0, $0, $1", "=v,v"(i32 %x)'),
        ("missing-wait", 'asm volatile("global_load_dword %0, %1, off" : "=v"(o) : "v"(p));'),
        ("missing-wait", r'asm("ds_read_b32 %0, %1\n v_not_b32 %0, %0" : "=v"(o) : "v"(p));'),
        ("missing-wait", '%r = call i32 asm sideeffect "ds_read_b32 $0, $1", "=v,v"(i32 %p)'),
    ],
)
def test_inline_assembly_is_clean_once_it_is_fixed(code, source):
    [finding] = check(source).findings
    assert finding.code == code
    assert check(fixed(source, finding)).passes


@pytest.mark.parametrize(
    "source",
    [
        r'asm("v_add_u32 %0, %1, %2\n v_not_b32 %0, %0" : "=v"(o) : "v"(x), "v"(y));',
        r'asm("v_mov_b32 %0, 1\n v_add_u32 %0, %1, %0" : "=v"(o) : "s"(x));',
        r'asm("v_not_b32 %0, %1\n v_add_u32 %0, %1, %0" : "=v"(o) : "0"(x));',
        'asm volatile("global_store_dword %0, %1, off" :: "v"(p), "v"(x));',
    ],
)
def test_sound_inline_assembly_passes(source):
    assert check(source).passes


def test_a_branch_to_a_missing_label_hides_nothing_after_it():
    source = EARLY.replace("\n", "\nhere: s_cbranch_scc1 .LBB0_9 ; out of the snippet\n")
    assert [(it.code, it.line) for it in check(source).findings] == [("missing-wait", 3)]
    assert not check(source.replace("s_cbranch_scc1", "s_branch")).findings


def test_vcc_needs_room_though_the_descriptor_reserves_none():
    fields = "next_free_vgpr 4", "next_free_sgpr 16", "reserve_vcc 0", "reserve_flat_scratch 0"
    assert check(kernel("s_mov_b64 s[14:15], 0", *fields), "gfx803").passes
    found = check(kernel("s_mov_b64 s[14:15], vcc", *fields), "gfx803").findings
    assert [it.code for it in found] == ["undeclared-register"]
