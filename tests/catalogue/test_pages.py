"""What the reference says, through its JSON twins. Opcodes and availability are those of llvm-mc-22."""

import pytest

from isa_db.explain import catalogue
from isa_db.explain.catalogue.index import entries
from isa_db.store.database import query


def row_of(twin, processor):
    [row] = [row for row in twin["availability"] if processor in row["processors"]]
    return row


def test_every_instruction_has_a_description():
    assert [
        entry.name for entry in entries().values() if len(entry.description.split()) < 2 or not entry.category
    ] == []
    assert {name for row in query("SELECT mnemonic, partner FROM form") for name in row if name} == entries().keys()


@pytest.mark.parametrize(
    ("name", "processor", "returns"),
    [
        ("buffer_atomic_add_f32", "gfx908", "only without a returned value"),
        ("buffer_atomic_add_f32", "gfx90a", "with or without a returned value"),
        ("buffer_atomic_add_f32", "gfx1200", "with or without a returned value"),
        ("global_atomic_add_f32", "gfx908", "only without a returned value"),
        ("global_atomic_add_f32", "gfx942", "with or without a returned value"),
        ("global_load_dword", "gfx908", ""),
    ],
)
def test_atomics_say_whether_they_return(client, name, processor, returns):
    assert row_of(client.get(f"/instructions/{name}.json").json(), processor)["returns"] == returns


def test_an_instruction_has_its_opcodes_and_later_names(client):
    twin = client.get("/instructions/s_andn2_b32.json").json()
    assert [row_of(twin, it)["opcodes"][0]["opcode"] for it in ("gfx600", "gfx900", "gfx1030")] == [0x14, 0x12, 0x14]
    assert not row_of(twin, "gfx1100")["opcodes"]
    assert [other["name"] for other in row_of(twin, "gfx1100")["instead"]] == ["s_and_not1_b32"]
    assert sorted(it for row in twin["availability"] for it in row["processors"]) == sorted(catalogue.target_list())


def test_operands_and_modifiers_follow_the_target(client):
    def offset(target):
        [encoding] = client.get(f"/instructions/global_load_dword.json?target={target}").json()["encodings"]
        assert (encoding["operands"][0]["fields"], encoding["operands"][0]["bits"]) == (["VDST"], "63:56")
        return next((it["bits"], *it["takes"]) for it in encoding["modifiers"] if it["name"] == "offset")

    assert offset("gfx900") == ("12:0", "offset:-4096 to offset:4095")
    assert offset("navi10") == ("11:0", "offset:-2048 to offset:2047")
    assert "gfx803 has no global_load_dword" in client.get("/instructions/global_load_dword?target=gfx803").text


def test_restrictions_between_operands_are_stated():
    def stated(name, target):
        return " ".join(
            sentence for it in catalogue.instruction(name, target).encodings for sentence in it.restrictions
        )

    assert "limited to 1 in all" in stated("v_fma_f32", "gfx900")
    assert "limited to 2 in all" in stated("v_fma_f32", "gfx1030")
    assert stated("v_mov_b32", "gfx900") == ""
    assert stated("image_gather4", "gfx1030") == "dmask must be 1, 2, 4 or 8."


def test_a_dual_operation_has_the_opcode_of_its_own_half(client):
    twin = client.get("/instructions/v_dual_and_b32.json").json()
    assert row_of(twin, "gfx1100")["opcodes"] == [{"format": "VOPD", "half": "Y", "opcode": 0x12}]
    assert row_of(twin, "gfx1100")["needs"] == "wave32"


@pytest.mark.parametrize(
    ("path", "location"),
    [
        ("/instructions/V_ADD_F32_e64?target=gfx900", "/instructions/v_add_f32?target=gfx900"),
        ("/instructions/v_add_f32_e64_dpp.json", "/instructions/v_add_f32.json"),
        ("/instructions/v_accvgpr_read", "/instructions/v_accvgpr_read_b32"),
        ("/formats/vop3a", "/formats/VOP3"),
        ("/compare?a=fiji&b=RX+6800", "/compare/gfx803/gfx1030"),
    ],
)
def test_other_spellings_lead_to_the_page(client, path, location):
    assert client.get(path, follow_redirects=False).headers["location"] == location


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("/instructions/v_mad_f23", "v_mad_f32"),
        ("/formats/MIMF", "MIMG"),
        ("/targets/gfx1300", "the closest are"),
        ("/compare/gfx900/gfx1300", "the closest are"),
        ("/intrinsics/llvm.amdgcn.readfristlane", "llvm.amdgcn.readfirstlane"),
    ],
)
def test_unknown_names_get_advice(client, path, advice):
    page, twin = client.get(path, headers={"accept": "text/html"}), client.get(f"{path}.json")
    assert (page.status_code, twin.status_code) == (404, 404)
    assert advice in page.text
    assert advice in twin.json()["error"]["message"]


@pytest.mark.parametrize(
    "area",
    [
        "instructions?q=",
        "intrinsics?q=",
        "targets?q=",
        "compare/gfx1030/gfx1031?q=",
        "instructions/",
        "formats/",
        "intrinsics/",
    ],
)
def test_typed_text_stays_text(client, area):
    page = client.get(f'/{area}"><img src=x>').text
    assert "&lt;img src=x&gt;" in page
    assert "<img src=x" not in page


@pytest.mark.parametrize("area", ["instructions", "formats", "targets", "intrinsics"])
def test_a_very_long_name_is_not_found(client, area):
    response = client.get(f"/{area}/{'_e32' * 5000}")
    assert response.status_code == 404
    assert len(response.text) < 5000


def test_a_format_marks_its_changes_and_holes(client):
    twin = client.get("/formats/GLOBAL.json?target=gfx1010").json()
    [figure] = [figure for figure in twin["figures"] if "gfx10" in figure["generations"]]
    assert figure["base"] == "gfx9"
    assert {"field": "OFFSET", "summary": "13 → 12 bits"} in figure["changes"]
    assert {"field": "DLC", "summary": "new at bit 12"} in figure["changes"]
    slots = twin["maps"][0]["slots"]
    assert [number for slot in slots for number in range(slot["first"], slot["last"] + 1)] == list(range(128))
    assert [slot["mnemonics"] for slot in slots if slot["first"] in (0x0C, 0x34)] == [["global_load_dword"], []]


@pytest.mark.parametrize(
    ("format", "target", "prefixes"),
    [
        ("SOP2", "gfx900", [(0x60, 0x7C, "SOPK"), (0x7D, 0x7D, "SOP1"), (0x7E, 0x7E, "SOPC"), (0x7F, 0x7F, "SOPP")]),
        ("SOPK", "gfx1100", [(0x1D, 0x1D, "SOP1"), (0x1E, 0x1E, "SOPC"), (0x1F, 0x1F, "SOPP")]),
        ("VOP2", "gfx600", [(0x3E, 0x3E, "VOPC"), (0x3F, 0x3F, "VOP1")]),
        ("VOP2_SDWA", "gfx1030", [(0x3E, 0x3E, "VOPC_SDWA"), (0x3F, 0x3F, "VOP1_SDWA")]),
        ("VOP3", "gfx906", [(0x380, 0x3FF, "VOP3P")]),
        ("VOP3", "gfx803", []),
    ],
)
def test_the_prefix_of_another_format_is_no_hole(format, target, prefixes):
    slots = catalogue.format_named(format, target).maps[0].slots
    assert [(it.first, it.last, it.format) for it in slots if it.format and not it.mnemonics] == prefixes


def test_a_spelling_that_llvm_takes_is_no_rename():
    renamed = {it.before: it.after for it in catalogue.compare("gfx908", "gfx942").renamed}
    assert "v_mfma_f32_32x32x4bf16" not in renamed
    assert "v_add_nc_u32" not in {it.before for it in catalogue.compare("gfx1100", "gfx803").renamed}


def test_a_spelling_of_another_operation_says_so(client):
    assert "not the same operation" in client.get("/instructions/v_mfma_f32_32x32x4bf16").text
    assert "not the same operation" not in client.get("/instructions/v_mfma_f32_32x32x8f16").text


@pytest.mark.parametrize(
    ("before", "after", "name", "words"),
    [("gfx900", "gfx1030", "v_add_nc_u16", "high half"), ("gfx942", "gfx950", "v_cvt_f32_fp8", "FNUZ")],
)
def test_differences_of_meaning_are_shown(client, before, after, name, words):
    [difference] = [it for it in catalogue.compare(before, after).meanings if name in it.instructions]
    assert list(difference.behaviours.values()) == [(before,), (after,)]
    for path in (f"/compare/{before}/{after}", f"/instructions/{name}"):
        assert words in client.get(path).text.partition('id="meanings"')[2]


def test_a_rename_keeps_its_warning(client):
    [pair] = [it for it in catalogue.compare("gfx1030", "gfx1100").renamed if it.before == "ds_cmpst_b32"]
    assert pair.note
    assert pair.note in client.get("/compare/gfx1030/gfx1100").text


def test_an_opcode_of_a_sister_format_is_no_hole():
    [slot] = [slot for slot in catalogue.format_named("VOP3", "gfx1030").maps[0].slots if slot.first == 0x16D]
    assert (slot.mnemonics, slot.format) == (("v_div_scale_f32",), "VOP3B")


@pytest.mark.parametrize(("target", "m0", "last_sgpr"), [("gfx900", 124, 101), ("gfx1100", 125, 105)])
def test_a_target_accounts_for_every_operand_code(client, target, m0, last_sgpr):
    runs = client.get(f"/targets/{target}.json").json()["operand_codes"]
    assert [code for run in runs for code in range(run["first"], run["last"] + 1)] == list(range(512))
    starts = {run["names"]: run["first"] for run in runs}
    assert [starts[name] for name in ("m0", f"s0 to s{last_sgpr}", "-1 to -16", "1.0")] == [m0, 0, 193, 242]


def test_a_format_leads_to_its_successor(client):
    assert "/formats/VFLAT" in client.get("/formats/FLAT").text
    assert catalogue.format_named("VBUFFER").predecessors == ("MUBUF", "MTBUF")
    assert ("FLAT", "VFLAT") in [
        (it.format_before, it.format) for it in catalogue.compare("gfx1100", "gfx1200").layouts
    ]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("MI300", ["gfx942"]),
        ("AMD Radeon RX 6800 XT", ["gfx1030"]),
        ("cdna 5", ["gfx1250", "gfx1251"]),
        ("strix", ["gfx1150", "gfx1151"]),
        ("geforce", []),
    ],
)
def test_targets_can_be_searched(client, text, found):
    assert [it["name"] for it in client.get("/targets.json", params={"q": text}).json()["targets"]] == found


def test_a_stand_in_is_called_one(client):
    assert "only the nearest" in client.get("/targets/ps5").text
    assert "only the nearest" in client.get("/compare?a=ps5&b=gfx1030").text


def test_a_reused_name_is_both_renamed_and_added():
    found = catalogue.compare("gfx803", "gfx900")
    assert ("v_add_u32", "v_add_co_u32") in [(pair.before, pair.after) for pair in found.renamed]
    added = {it.name for it in found.added}
    assert "v_add_u32" in added
    assert "v_add_co_u32" not in added


@pytest.mark.parametrize(("a", "b"), [("gfx700", "gfx900"), ("gfx942", "gfx1200"), ("gfx1030", "gfx1100")])
def test_a_comparison_mirrors_its_reverse(a, b):
    forth, back = catalogue.compare(a, b), catalogue.compare(b, a)
    assert forth.removed == back.added
    assert {(it.before, it.after) for it in forth.renamed} == {(it.after, it.before) for it in back.renamed}


def test_a_comparison_has_new_opcodes_and_layouts(client):
    twin = client.get("/compare/gfx900/gfx1010.json").json()
    [load] = [it for it in twin["renumbered"] if it["name"] == "global_load_dword"]
    assert (load["before"][0]["opcode"], load["after"][0]["opcode"]) == (0x14, 0x0C)
    changed = [layout["format"] for layout in twin["layouts"]]
    assert "GLOBAL" in changed
    assert "SOP2" not in changed
    same = catalogue.compare("gfx1030", "gfx1031")
    assert not (same.added or same.removed or same.renamed or same.renumbered or same.layouts or same.traits)


def test_a_comparison_that_runs_out_of_time_moves_on(client, monkeypatch):
    monkeypatch.setattr("app.web.jobs.MEDIUM.seconds", 0)
    for _ in ("worked out", "kept"):
        assert client.get("/compare/gfx601/gfx1151.json").json()["after"]["name"] == "gfx1151"


def test_an_intrinsic_takes_an_overload_suffix(client):
    twin = client.get("/intrinsics/llvm.amdgcn.raw.buffer.atomic.fadd.f32.json").json()
    statuses = [row_of(twin, processor)["status"] for processor in ("gfx906", "gfx908", "gfx90a", "gfx1030")]
    assert statuses == ["absent", "without return", "with return", "absent"]
    assert row_of(twin, "gfx90a")["instructions"] == ["buffer_atomic_add_f32"]
    assert twin["name"] in client.get("/instructions/buffer_atomic_add_f32.json").json()["intrinsics"]


def test_a_retired_intrinsic_names_its_replacement(client):
    assert "atomicrmw usub_sat" in client.get("/intrinsics/llvm.amdgcn.global.atomic.csub.p1").text


def test_a_comparison_has_changed_operands_and_modifiers(client):
    def changes(before, after, instruction):
        listed = catalogue.compare(before, after).syntax
        return {name: (it.before, it.after) for it in listed if instruction in it.instructions for name in it.names}

    assert changes("gfx900", "gfx1010", "global_load_dword").items() >= {
        ("offset", ("offset:-4096 to offset:4095", "offset:-2048 to offset:2047")),
        ("dlc", ("", "dlc")),
    }
    assert ["literal" in side for side in changes("gfx900", "gfx1010", "v_fma_f32")["src0"]] == [False, True]
    assert changes("gfx908", "gfx90a", "buffer_atomic_add_f32")["glc"] == ("", "glc")
    assert "soffset" not in changes("gfx900", "gfx1010", "s_load_dword")
    # LLVM's defaults for the wave size and for true16 differ here, and the instructions do not.
    assert "vcc" not in changes("gfx900", "gfx1010", "v_cmp_eq_u32")
    assert not changes("gfx1150", "gfx1200", "v_add_f16")
    assert "offset:-2048 to offset:2047" in client.get("/compare/gfx900/gfx1010").text


def test_lds_direct_is_listed_only_where_it_can_be_read():
    for name, expected in [("gfx900", "src_lds_direct"), ("gfx90a", ""), ("gfx1100", "")]:
        assert [it.names for it in catalogue.target(name).operand_codes if it.first <= 254 <= it.last] == [expected]
