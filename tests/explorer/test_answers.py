"""Every processor at once, pastes, source code and fixes, through REST and the page. The bytes are llvm-mc-22's."""

import re
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from app.api.schema import Answer
from isa_db.targets import processors
from tests.explorer.driving import paste, text_of

SOURCES = Path(__file__).parents[1] / "sources"
HANG_DUMP = """\
    s_nop 0 ; BF800000 [PC=0x800100000, off=0, size=4]
    s_waitcnt lgkmcnt(0) ; BF8CC07F [PC=0x800100004, off=4, size=4]
          ^ SE0 SH0 CU1 SIMD0 WAVE0  EXEC=00000000ffffffff  INST32=BF8CC07F
    s_endpgm ; BF810000 [PC=0x800100008, off=8, size=4]
"""
PROGRAM = '.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"\ns_endpgm'


def ask(client, path, **params):
    response = client.get(path, params=params)
    Answer.model_validate_json(response.content)
    return response.json()


def test_all_groups_the_targets_that_take_a_line(client):
    answer = ask(client, "/encode", source="v_mac_f32 v0, v1, v2", target="all")
    names = [processor.name for processor in processors()]
    assert [result["target"] for result in answer["results"]] == names
    assert sorted(target for group in answer["groups"] for target in group["targets"]) == sorted(names)
    group_of = {target: group for group in answer["groups"] for target in group["targets"]}
    assert group_of["gfx803"] is group_of["gfx900"] is not group_of["gfx1010"]  # opcodes 0x16 and 0x1f
    assert [(group_of[t]["rank"] == 1, group_of[t]["errors"]) for t in ("gfx900", "gfx1010", "gfx1030")] == [
        (True, 0),
        (True, 0),
        (False, 1),
    ]
    assert "groups" not in ask(client, "/encode", source="s_endpgm")


@pytest.mark.parametrize(
    ("data", "fits", "misfits"),
    [
        ("c0060003 00000000 dc509fff 017f0003 bf810000", "gfx900", ["gfx803", "gfx90a", "gfx1030"]),
        ("f1989f01 00010004 bf810000", "gfx1030", ["gfx900", "gfx1010", "gfx1100"]),
        ("ca100101 02000103 bfb00000", "gfx1100", ["gfx900", "gfx1030"]),
    ],
)
def test_all_ranks_the_targets_for_bytes(client, data, fits, misfits):
    groups = ask(client, "/decode", data=data, target="all", fields="false")["groups"]
    best = [target for group in groups if group["rank"] == 1 for target in group["targets"]]
    assert fits in best
    assert not set(misfits) & set(best)
    faults = [(group["undecoded_bytes"], group["doubtful_bytes"]) for group in groups]
    assert faults == sorted(faults)


def test_the_answer_says_how_a_paste_was_read(client):
    (result,) = ask(client, "/decode", data=HANG_DUMP, target="gfx1030")["results"]
    said = [result[key] for key in ("input_format", "byte_order", "base_address", "pc_offsets")]
    assert said == ["radv", "little-endian", "0x800100000", [4]]
    (result,) = ask(client, "/decode", data="05 00 61 d7 02 10 1d 04", target="gfx1030")["results"]
    assert (result["input_format"], result["byte_order"]) == ("bytes", "memory")
    (instruction,), (warning,) = result["instructions"], result["diagnostics"]
    assert instruction["canonical_bytes"] == warning["canonical_bytes"] == "050061d702100100"
    assert "bytes" not in warning


def test_a_line_that_fits_nothing_is_reported_once(client):
    text = client.get("/", params={"q": "bf800000\nbf800001\nbf80000z\nbf810000"}).text
    assert text.count('<div class="diagnostic error">') == 1


@pytest.mark.parametrize(
    ("form", "targets"),
    [
        ({}, ["gfx1100"]),
        ({"target": "gfx900"}, ["gfx900"]),
        ({"target": "gfx900", "targets-open": "1"}, ["gfx1100"]),
        ({"target": "gfx1100", "targets-open": "1", "also": "gfx900"}, ["gfx1100", "gfx900"]),
        ({"q": "s_endpgm", "target": "gfx1100", "targets-open": "1"}, ["gfx1100"]),
        ({"q": "s_endpgm", "target": "gfx1100", "remove": "gfx1100"}, ["gfx900", "gfx1010"]),
    ],
)
def test_a_program_picks_the_target_unless_someone_did(client, form, targets):
    response = client.post("/", data={"q": PROGRAM, **form}, follow_redirects=False)
    assert parse_qs(urlsplit(response.headers["location"]).query)["target"] == targets


def test_text_that_means_different_things_is_pointed_out(client):
    def page(*targets):
        return client.get("/", params={"q": "s_waitcnt 0xc07f", "target": targets}).text

    assert "meaning-differs" in page("gfx900", "gfx1100")
    assert "meaning-differs" not in page("gfx900", "gfx906")


@pytest.mark.parametrize(
    "text",
    [
        *(path.read_text() for path in sorted(SOURCES.iterdir())),
        "v_add_f32_e64_dpp v0, v1, v2 row_shl:1\ns_endpgm",
        "v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v3, v2, v4",
    ],
    ids=lambda text: text[:12],
)
def test_the_links_in_an_answer_lead_somewhere(client, text):
    page = client.get("/", params={"q": text, "target": ["gfx90a", "gfx1100"]}).text
    assert 'class="diagnostic error"' not in page or text.startswith("v_")
    for path in set(re.findall(r'href="(/(?:instructions/|intrinsics/|formats/)[^"]+)"', page)):
        assert client.get(path.replace("&amp;", "&")).status_code == 200, path


def test_source_with_an_unknown_target_gets_a_notice(client):
    assert "unknown target" in client.get("/", params={"q": "llvm.amdgcn.s.barrier", "target": "gfx9000"}).text


def visit(page, text, *targets):
    page.goto("/?" + urlencode({"q": text, "target": targets}, doseq=True))


def test_pasted_source_shows_what_it_becomes(page):
    visit(page, "", "gfx906", "gfx908", "gfx90a", "gfx1030")
    paste(page, (SOURCES / "accumulate.hip").read_text())
    finding = page.locator("#source article", has_text="buffer_atomic_add_f32")
    for target, status in [("906", "absent"), ("908", "without return"), ("90a", "with return"), ("1030", "absent")]:
        expect(finding.locator(f"[data-on=gfx{target}] b")).to_have_text(status)
    finding.get_by_role("link", name="buffer_atomic_add_f32").first.click()
    expect(page).to_have_url(re.compile("/instructions/buffer_atomic_add_f32"))

    visit(page, (SOURCES / "take_stock.ll").read_text(), "gfx1010", "gfx1030", "gfx1100")
    finding = page.locator("#source article[data-name^='llvm.amdgcn.global.atomic.csub']")
    expect(finding.locator("dd")).to_have_text(
        ["absent", "with return global_atomic_csub", "with return global_atomic_csub_u32"]
    )
    visit(page, (SOURCES / "take_stock.ll").read_text(), "gfx900")
    expect(finding).to_contain_text("On other processors: global_atomic_csub")


@pytest.mark.parametrize(
    ("given", "target", "fixed", "code"),
    [
        ("s_nop 0\nv_mac_f32 v0, v1, v2 ; sum", "gfx1030", "s_nop 0\nv_fmac_f32 v0, v1, v2 ; sum", "56000501"),
        ("ff8f30dc 03007d01", "gfx1010", "dc308fff 017d0003", "dc308fff 017d0003"),
    ],
)
def test_one_click_applies_a_fix(page, given, target, fixed, code):
    visit(page, given, target)
    page.locator(".fix button").first.click()
    assert text_of(page) == fixed
    expect(page.locator(".panel .code")).to_have_text(code)
    expect(page.locator(".diagnostic.error")).to_have_count(0)


def test_a_hang_dump_opens_at_its_pc_and_all_finds_its_gpu(page):
    visit(page, HANG_DUMP, "gfx1030")
    expect(page.locator("#reading")).to_contain_text("read as radv")
    expect(page.locator("#list .is-current")).to_contain_text("s_waitcnt lgkmcnt(0)  <- PC")
    page.locator("#list .cm-line").first.click()
    expect(page.locator(".panel .instruction")).to_have_text("s_nop 0")

    visit(page, "f1989f01 00010004", "all")
    best = page.locator("#overview li").first
    expect(best).to_contain_text("clean")
    best.get_by_role("button").click()
    expect(page.locator("#targets .chip")).to_contain_text(["gfx1013"])
