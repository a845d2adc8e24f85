import re
import shutil
import subprocess

import pytest

from isa_db.explain.relations import modifier_rewrites, relatives, renames, rewrites
from isa_db.store.lines import SPEC, SpecError
from isa_db.store.tables import relations
from isa_db.targets import processors
from tests.programs import require_program

# Target, a line that it refuses, a line that it takes instead, and whether that means the same. | precedes modifiers.
FIXES = [
    ("gfx1010", "v_addc_co_u32 v3, vcc_lo, v4, v5, vcc_lo", "v_add_co_ci_u32 v3, vcc_lo, v4, v5, vcc_lo", True),
    ("gfx803", "v_add_co_ci_u32 v3, vcc, v4, v5, vcc", "v_addc_u32 v3, vcc, v4, v5, vcc", True),
    ("gfx900", "v_add_u32 v0, vcc, v1, v2", "v_add_co_u32 v0, vcc, v1, v2", True),
    ("gfx900", "v_add_nc_u32 v0, v1, v2", "v_add_u32 v0, v1, v2", True),
    ("gfx803", "v_add_nc_u32 v0, v1, v2", "v_add_u32 v0, vcc, v1, v2", False),
    ("gfx1030", "s_and_not1_b32 s0, s1, s2", "s_andn2_b32 s0, s1, s2", True),
    ("gfx900", "ds_load_b32 v0, v1|offset:4", "ds_read_b32 v0, v1|offset:4", True),
    ("gfx1100", "ds_cmpst_rtn_b32 v0, v1, v2, v3", "ds_cmpstore_rtn_b32 v0, v1, v3, v2", True),
    ("gfx1100", "v_max_num_f32 v0, v1, v2", "v_max_f32 v0, v1, v2", True),
    ("gfx900", "v_lshl_b32 v0, v1, 2", "v_lshlrev_b32 v0, 2, v1", True),
    ("gfx1030", "v_mac_f32 v0, v1, v2", "v_fmac_f32 v0, v1, v2", False),
    ("gfx900", "v_fmac_f32 v0, v1, v2", "v_fma_f32 v0, v1, v2, v0", True),
    ("gfx1100", "v_mac_legacy_f32 v0, v1, v2", "v_fmac_dx9_zero_f32 v0, v1, v2", False),
    ("gfx803", "global_load_b32 v1, v[3:4], OFF|glc", "flat_load_dword v1, v[3:4]|glc", False),
    ("gfx1100", "v_dot4c_i32_i8 v0, v1, v2", "v_dot4_i32_iu8 v0, v1, v2, v0|neg_lo:[1,1,0]", True),
    ("gfx1030", "v_dot4_i32_iu8 v0, v1, v2, v3|neg_lo:[1,1,0]", "v_dot4_i32_i8 v0, v1, v2, v3", True),
    (
        "gfx90a",
        "v_mfma_f64_4x4x4_4b_f64 v[0:1], v[2:3], v[4:5], 0",
        "v_mfma_f64_4x4x4f64 v[0:1], v[2:3], v[4:5], 0",
        True,
    ),
    ("gfx1250", "s_waitcnt vmcnt(3)", "s_wait_loadcnt 3", False),
    ("gfx1250", "s_waitcnt vmcnt(3), lgkmcnt(1)", "s_wait_idle", False),
    ("gfx900", "s_wait_kmcnt 0", "s_waitcnt lgkmcnt(0)", False),
    ("gfx1200", "s_barrier", "s_barrier_signal -1", False),
    ("gfx1200", "buffer_gl0_inv", "global_inv|scope:SCOPE_DEV", False),
    ("gfx942", "global_store_dword v[4:5], v6, off|glc", "global_store_dword v[4:5], v6, off|sc0", False),
    ("gfx942", "flat_atomic_add v0, v[4:5], v6|glc", "flat_atomic_add v0, v[4:5], v6|sc0", True),
    (
        "gfx1200",
        "flat_atomic_add_u32 v0, v[4:5], v6|glc",
        "flat_atomic_add_u32 v0, v[4:5], v6|th:TH_ATOMIC_RETURN",
        True,
    ),
    ("gfx1200", "flat_load_b32 v0, v[4:5]|sc1 sc0", "flat_load_b32 v0, v[4:5]|scope:SCOPE_SYS", False),
    ("gfx1100", "flat_store_b32 v[4:5], v0|th:TH_STORE_NT", "flat_store_b32 v[4:5], v0|slc", False),
    ("gfx1030", "v_mov_b32 v0, v1|row_newbcast:3 row_mask:1", "v_mov_b32 v0, v1|row_share:3 row_mask:1", True),
]


def parse(line):
    instruction, _, modifiers = line.partition("|")
    mnemonic, _, operands = instruction.partition(" ")
    return mnemonic, tuple(operands.split(", ") if operands else ()), tuple(modifiers.split())


def candidates(target, line):
    generation = next(processor.generation for processor in processors() if processor.name == target)
    return rewrites(*parse(line), generation) + modifier_rewrites(*parse(line))


@pytest.mark.parametrize(("target", "refused", "fixed", "exact"), FIXES)
def test_a_refused_line_is_rewritten(target, refused, fixed, exact):
    (rewrite,) = [rewrite for rewrite in candidates(target, refused) if rewrite[:3] == parse(fixed)]
    assert rewrite.exact == exact
    assert exact or rewrite.note


@pytest.mark.parametrize(("target", "refused", "fixed", "exact"), FIXES)
def test_llvm_refuses_the_line_and_takes_its_rewrite(target, refused, fixed, exact):
    command = [require_program("llvm-mc-22"), "-triple=amdgcn", f"-mcpu={target}"]
    source = f"{refused}\n{fixed}\n".replace("|", " ")
    errors = subprocess.run(command, input=source, capture_output=True, text=True).stderr
    assert re.findall(r"<stdin>:(\d+):\d+: error", errors) == ["1"]


@pytest.mark.parametrize(
    ("target", "line", "wrong"),
    [
        ("gfx803", "global_load_dword v1, v3, s[2:3]", "flat_load_dword"),  # flat has no scalar base
        ("gfx1030", "v_dot4_i32_iu8 v0, v1, v2, v3", "v_dot4_i32_i8"),  # unsigned without neg_lo
        ("gfx906", "v_fma_f64 v[0:1], v[2:3], v[4:5], v[6:7]", "v_fmac_f64"),  # the addend is not the destination
        ("gfx803", "v_add_nc_i32 v0, v1, v2", "v_add_i32"),  # that name means this on gfx9 only
        ("gfx1100", "s_ff0_i32_b32 s0, s1", "s_ctz_i32_b32"),  # needs an s_not first
        ("gfx1100", "v_lshl_b64 v[0:1], v[2:3]", "v_lshlrev_b64"),  # an operand is missing
    ],
)
def test_no_rewrite_where_it_would_mislead(target, line, wrong):
    assert wrong not in [rewrite.mnemonic for rewrite in candidates(target, line)]


def test_a_line_without_a_carry_has_no_exact_rewrite_that_writes_one():
    exact = [rewrite.mnemonic for rewrite in candidates("gfx700", "v_add_u32 v0, v1, v2") if rewrite.exact]
    assert exact == ["v_add_nc_u32"]


def test_relatives_tell_the_meanings_of_a_reused_name_apart():
    names = {(r.mnemonic, r.kind, r.own_generations) for r in relatives("v_add_u32") if r.kind in ("earlier", "later")}
    assert names == {
        ("v_add_i32", "earlier", ("gfx8",)),
        ("v_add_co_u32", "later", ("gfx8",)),
        ("v_add_nc_u32", "later", ("gfx9", "cdna2", "cdna3")),
    }
    assert relatives("v_frobnicate_b32") == []


def test_renames_between_two_generations():
    assert ("v_add_u32", "v_add_co_u32") in renames("gfx8", "gfx10")
    assert ("v_add_u32", "v_add_co_u32") not in renames("gfx9", "gfx10")
    assert ("global_load_b32", "global_load_dword") in renames("gfx11", "gfx9")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("rename a", "expected `rename"),
        ("near a b", "expected `rename"),
        ("near a b c", "expected a note"),
        ("rename a@gfx5 b", "a@gfx5 names an unknown generation"),
        ("rename a@gfx9-gfx8 b", "a@gfx9-gfx8 names its generations in the wrong order"),
        ("rename a b(", "b( is not NAME"),
        ("rename a_{x=1|2} b_{y}", "{y} names no slot"),
    ],
)
def test_mistakes_name_their_line(tmp_path, text, complaint):
    shutil.copy(SPEC / "targets.txt", tmp_path)
    shutil.copy(SPEC / "glossary.txt", tmp_path)
    (tmp_path / "relations.txt").write_text(text)
    with pytest.raises(SpecError, match=re.escape(f"relations.txt:1: {complaint}")):
        list(relations.rows(tmp_path))
