"""Search. Opcodes and availability are those of llvm-mc-22."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

from isa_db.explain.catalogue import intrinsic_list, search
from isa_db.results import RequestError


def names(text, **filters):
    return [hit.name for hit in search(text, **filters).instructions]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("v_mad_f32", "v_mad_f32"),
        ("  V_MAD_F32_e64 ", "v_mad_f32"),
        ("v_add_f32_e64 v0, -v1, v2 clamp", "v_add_f32"),
        ("global atomic csub", "global_atomic_csub"),
        ("bpermute", "ds_bpermute_b32"),
        ("v_accvgpr_read", "v_accvgpr_read_b32"),
        ("v_mad_f23", "v_mad_f32"),
        ("globl_atomic_csub", "global_atomic_csub"),
        ("MIMG 0xe6", "image_bvh_intersect_ray"),
        ("mimg opcode E6h on gfx1030", "image_bvh_intersect_ray"),
        ("230 MIMG", "image_bvh_intersect_ray"),
        ("VOP3 331 gfx1030", "v_fma_f32"),
        ("VOP3 331 gfx900", "v_cvt_f32_f16"),
        ("VOP3 0x16d gfx1030", "v_div_scale_f32"),  # a VOP3B instruction, among VOP3's opcodes
        ("VOPD 0x11", "v_dual_lshlrev_b32"),
        ("llvm.amdgcn.global.atomic.csub.p1", "global_atomic_csub"),
    ],
)
def test_the_best_match_comes_first(text, first):
    assert names(text)[0] == first


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("square root", "v_sqrt_f32"),
        ("reciprocal sqare root", "v_rsq_f32"),
        ("popcount", "s_bcnt1_i32_b32"),
        ("barier", "s_barrier"),
        ("ds add", "ds_add_u32"),
        ("lds atomic add", "ds_add_u32"),
        ("dot product int8", "v_dot4_i32_i8"),
        ("uint32_t max", "v_max_u32"),
        ("float16 sqrt", "v_sqrt_f16"),
        ("bperm", "ds_bpermute_b32"),
    ],
)
def test_words_find_it_near_the_top(text, wanted):
    assert wanted in names(text)[:10]


def first_five(text):
    found = search(text)
    return [*(it.name for it in found.topics if it.leads), *(it.name for it in found.instructions)][:5]


def test_searches_in_a_users_words():
    lines = (Path(__file__).parent / "searches.tsv").read_text().splitlines()[1:]
    cases = [line.split("\t") for line in lines]
    missed = {
        text: first_five(text) for text, answer in cases if not any(re.fullmatch(answer, it) for it in first_five(text))
    }
    assert missed == {}


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("convert f32 to f16", "v_cvt_f16_f32"),
        ("convert f16 to f32", "v_cvt_f32_f16"),
        ("double from float", "v_cvt_f64_f32"),
        ("int to float", "v_cvt_f32_i32"),
    ],
)
def test_a_conversion_has_its_direction(text, first):
    assert names(text)[0] == first


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("0xbf810000 gfx900", "s_endpgm"),
        ("BFB00000 gfx11", "s_endpgm"),
        ("d1cb0000 040e0501 gfx803", "v_fma_f32"),
        ("0xd1cb0000 gfx9", "v_fma_f32"),
    ],
)
def test_machine_code_finds_its_instruction(text, name):
    assert names(text) == [name]


def test_an_unknown_word_changes_nothing():
    assert names("square qzqzqz root") == names("square root")


def test_a_gpu_in_the_query_filters():
    found = search("mfma on the AMD Instinct MI300X")
    assert found.target == "gfx942"
    assert all("gfx942" in hit.processors for hit in found.instructions)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [("dpp_ctrl 322", "row_bcast:15 on gfx942, gfx900"), ("SRC0 242", "1.0 on gfx1030"), ("dim 2", "3D on gfx1030")],
)
def test_a_value_of_a_field_is_read(text, meaning):
    assert meaning in search(text).topics[0].text


def test_every_topic_leads_to_a_page(client):
    for text in (
        "row_shl",
        "vdata",
        "MUBUF",
        "navi31",
        "vmcnt",
        "amdgcn_ds_swizzle",
        "abs",
        "m0",
        "OOB_SELECT",
        "HW_REG_MODE",
    ):
        path, _, anchor = search(text).topics[0].path.partition("#")
        page = client.get(path)
        assert page.status_code == 200
        assert not anchor or f'id="{anchor}"' in page.text


def test_an_old_name_finds_the_new_one_on_a_later_target():
    [hit] = search("s_andn2_b32", target="navi31").instructions
    assert (hit.name, hit.reason) == ("s_and_not1_b32", "later name of s_andn2_b32")


def test_an_opcode_lists_only_the_processors_that_have_it_there():
    [hit] = search("MIMG 0xe6").instructions
    assert {"gfx1013", "gfx1030"} <= set(hit.processors)
    assert not {"gfx1010", "gfx1100"} & set(hit.processors)  # gfx1100 has it at 0x19


def test_filters_hold_together():
    assert "v_mac_f32" in names("mac_f32", target="gfx1010")
    assert "v_mac_f32" not in names("mac_f32", target="gfx1030")
    assert names("csub", format="mubuf", target="gfx1030") == ["buffer_atomic_csub"]
    assert names("csub", format="MUBUF", category="branch") == []
    assert "without the filters" in search("csub", category="branch").note
    # gfx1030 has v_add_f32 and gfx1100 has VOP3_DPP8, but that form is not on gfx1030.
    assert names("v_add_f32", format="VOP3_DPP8", target="gfx1030") == []


def test_an_unused_opcode_says_so():
    found = search("MIMG 0xe6", target="gfx1010")
    assert not found.instructions
    assert found.note == "No instruction has MIMG opcode 0xe6 on gfx1010."


def test_pages_cover_the_results_once():
    whole = names("atomic", limit=1000)
    assert [name for start in range(0, len(whole), 50) for name in names("atomic", start=start)] == whole
    assert len(set(whole)) == len(whole) > 100


def test_intrinsics_and_builtins_are_found_too():
    found = {hit.name for hit in search("readfirstlane").intrinsics}
    assert found >= {"llvm.amdgcn.readfirstlane", "__builtin_amdgcn_readfirstlane"}
    assert intrinsic_list("llvm.amdgcn.readfristlane").intrinsics[0].name == "llvm.amdgcn.readfirstlane"
    assert not intrinsic_list("mfma", target="gfx1030").total
    assert {hit.kind for hit in intrinsic_list("atomic", kind="retired").intrinsics} == {"retired"}


@pytest.mark.parametrize("asked", [{"text": "x" * 201}, {"format": "VOP9"}, {"category": "x"}, {"target": "gfx1"}])
def test_bad_questions_are_refused(asked):
    with pytest.raises(RequestError):
        search(**asked)


PIECES = st.sampled_from(
    ["MIMG", "0x", "e6", "331", "v_", "_e32", "gfx9", "on", "%", "*", "'", ".", ",", " ", "\0", "²"]
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text(max_size=40) | st.lists(PIECES, max_size=6).map("".join))
def test_any_text_is_answered(text):
    found = search(text)
    assert found.query == text
    assert len(found.instructions) == min(found.total, 50)
