"""What a port finds on the other target, and the program that it writes."""

import pytest

import isa_db
from isa_db.analysis import checks, verdicts
from isa_db.inputs.objects import open_code_objects
from tests.compiled import run

# A store counts in vmcnt up to CDNA 4, and not from gfx10.
COUNTS_A_STORE = (
    "global_load_dword v0, v[2:3], off\nglobal_store_dword v[2:3], v4, off\ns_waitcnt vmcnt(1)\nv_mov_b32 v1, v0"
)


def program(text, target):
    return isa_db.open_program(text.replace(" | ", "\n") if isinstance(text, str) else text, target)


def port(text, source, target):
    return isa_db.port(program(text, source), target)


def ported(text, source, target):
    return isa_db.ported_source(program(text, source), target)


def test_a_wait_that_is_too_weak_there_is_reported():
    report = port(COUNTS_A_STORE, "gfx900", "gfx1030")
    assert [(it.code, it.line, it.cause_line) for it in report.findings] == [("missing-wait", 4, 1)]
    assert not report.ports and port(COUNTS_A_STORE, "gfx900", "gfx942").ports


def test_a_hazard_is_reported_only_if_it_is_new():
    assert [it.code for it in port("v_rcp_f32 v3, v2 | v_mul_f32 v4, v3, v5", "gfx90a", "gfx950").findings] == [
        "hazard"
    ]
    assert port("v_rcp_f32 v3, v2 | v_mul_f32 v4, v3, v5", "gfx942", "gfx950").findings == []


@pytest.mark.parametrize(
    "rest, matters",
    [
        ("global_store_short v[4:5], v0, off | s_endpgm", False),
        ("v_cvt_f32_f16 v0, v0 | global_store_dword v[4:5], v0, off | s_endpgm", False),
        ("global_store_dword v[4:5], v0, off | s_endpgm", True),
        ("global_store_short_d16_hi v[4:5], v0, off | s_endpgm", True),
        ("v_pack_b32_f16 v1, v0, v0 op_sel:[1,0] | s_endpgm", True),
        ("global_store_short v[4:5], v0, off", True),  # the snippet goes on
        (
            "s_mov_b64 exec, 1 | v_mov_b32 v0, 0 | s_mov_b64 exec, -1 | global_store_dword v[4:5], v0, off | s_endpgm",
            True,
        ),
    ],
)
def test_a_high_half_matters_only_if_it_is_read(rest, matters):
    assert port(f"v_add_f16 v0, v1, v2 | {rest}", "gfx900", "gfx1030").counts["changed"] == matters


@pytest.mark.parametrize("rest, matters", [("s_endpgm", False), ("v_cndmask_b32 v0, v1, v2, vcc | s_endpgm", True)])
def test_a_mask_matters_only_if_it_is_read(rest, matters):
    source = isa_db.open_program(f"v_cmpx_eq_u32 v0, v1\n{rest}".replace(" | ", "\n"), "gfx1030", wave=64)
    assert isa_db.port(source, "gfx900").counts["changed"] == matters


def test_assembly_keeps_its_lines_and_gains_what_it_needs():
    source = f'.amdgcn_target "amdgcn-amd-amdhsa--gfx900"\n; kept\n{COUNTS_A_STORE}\nx: v_add_u32 v5, v1, v1 ; sum\n'
    text, marked = ported(source, "gfx900", "gfx1030")
    wanted = source.replace("gfx900", "gfx1030").replace("v_mov", "s_waitcnt vmcnt(0)\nv_mov")
    assert (text, marked) == (wanted.replace("v_add_u32", "v_add_nc_u32"), 0)


def test_what_has_no_exact_fix_is_marked():
    text, marked = ported(
        ".macro m | v_add_u32 v5, v1, v1 | .endm | v_mac_f32 v1, v2, v3 | m | s_nop 0", "gfx900", "gfx1030"
    )
    assert [line.split()[0] for line in text.splitlines() if "TODO(port)" in line] == ["v_mac_f32", "m"]
    assert marked == 2


@pytest.mark.parametrize("as_bytes", [False, True])
def test_a_branch_by_a_number_keeps_its_destination(as_bytes):
    source = "s_cbranch_scc0 2 | v_rcp_f32 v3, v2 | v_mul_f32 v4, v3, v5 | s_endpgm"
    code = b"".join(it.code for it in program(source, "gfx90a").fragments)
    text, marked = ported(code if as_bytes else source, "gfx90a", "gfx950")
    again = program(text, "gfx950")
    assert [it.form.mnemonic for it in again.fragments][1:] == ["v_rcp_f32", "s_nop", "v_mul_f32", "s_endpgm"]
    assert (again.branches, marked) == ({0: 4}, 0)


@pytest.mark.parametrize("target", ["gfx1010", "gfx1100", "gfx1200"])
def test_a_compiled_kernel_comes_out_as_llvm_assembles_it(code_object, target):
    function = next(open_code_objects(code_object)).kernels[0]
    text, marked = ported(function, "gfx1030", target)
    assert marked == 0 and isa_db.check(text, [target], wave=64)[0].passes
    run(f"llvm-mc-22 -triple=amdgcn -mcpu={target} -mattr=+wavefrontsize64", input=text, check=True)


def test_inline_assembly_is_refused():
    with pytest.raises(isa_db.RequestError, match="inline assembly"):
        ported('asm("v_not_b32 %0, %1" : "=v"(o) : "v"(x));', "gfx900", "gfx1030")


@pytest.mark.parametrize(
    "before, after, is_for_the_store",
    [
        ("s_nop 0", "s_endpgm", True),
        ("global_load_dword v0, v[2:3], off", "s_barrier", True),
        ("global_load_dword v0, v[2:3], off", "v_mov_b32 v1, v0", False),
    ],
)
def test_a_wait_for_a_store_still_waits_for_it(before, after, is_for_the_store):
    text = f"{before} | global_store_dword v[2:3], v4, off | s_waitcnt vmcnt(0) | {after}"
    assert port(text, "gfx900", "gfx1030").ports != is_for_the_store
    assert ("vmcnt(0)\ns_waitcnt_vscnt null, 0\n" in ported(text, "gfx900", "gfx1030").text) == is_for_the_store
    assert port(text, "gfx900", "gfx90a").ports and port(text, "gfx1010", "gfx1030").ports


@pytest.mark.parametrize("destination, is_exact", [("top", True), ("-3", False)])
def test_a_new_wait_is_exact_unless_a_branch_is_a_number(destination, is_exact):
    text = f"top: | v_rcp_f32 v3, v2 | v_mul_f32 v4, v3, v5 | s_cbranch_scc1 {destination}"
    assert [it.fixes[0].exact for it in port(text, "gfx90a", "gfx950").findings] == [is_exact]


def test_a_wait_on_another_counter_is_not_for_the_stores_of_its_loop():
    text = "top: | global_store_dword v[2:3], v4, off | s_waitcnt lgkmcnt(0) | s_cbranch_scc1 top"
    assert port(text, "gfx900", "gfx1030").ports
    assert isa_db.check_program(program(text, "gfx900")).waited_for(1) == []


def test_every_exact_fix_is_applied_past_the_report_s_limit(monkeypatch):
    monkeypatch.setattr(verdicts, "MOST_EXPLAINED", 1)
    text, marked = ported(
        "v_addc_co_u32 v1, vcc, v2, v3, vcc | v_addc_co_u32 v1, vcc, v2, v4, vcc", "gfx900", "gfx1030"
    )
    assert (text.count("v_add_co_ci_u32"), marked) == (2, 0)


def test_every_finding_is_marked_past_the_check_s_limit():
    count = checks.MOST_FINDINGS + 1
    text = "v_rcp_f32 v3, v2 | v_mul_f32 v4, v3, v5 | " * count + "s_branch 9"  # with it, no new wait is exact
    assert ported(text, "gfx90a", "gfx950").text.count("comes too soon") == count


def test_a_budget_can_stop_a_port_at_each_refusal():
    class Stopping(isa_db.Budget):
        def check(self):
            raise TimeoutError(len(explained))

    explained = []
    source = program("v_mac_f32 v1, v2, v3", "gfx900")
    destination = isa_db.settings_for(["gfx1030"], None, None)[0]
    report = isa_db.PortingReport(source.settings, destination, lambda *it, origin: explained.append(it), False)
    with pytest.raises(TimeoutError, match="0"):
        report.add(source, budget=Stopping())
