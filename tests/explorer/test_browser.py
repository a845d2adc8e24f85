"""The explorer's controls, in Chromium. The bytes are llvm-mc-22's."""

import re
from urllib.parse import urlencode

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import isa_db

LOAD = "global_load_dword v1, v[3:4], off offset:-1"


def link(text, *targets):
    return "/?" + urlencode([("q", text), *(("target", target) for target in targets)])


def test_flipping_a_bit_changes_the_text_and_back_undoes_it(page):
    page.goto(link(LOAD, "gfx1010"))
    page.locator(".cell[data-field=GLC] button").click()
    expect(page.locator(".instruction")).to_have_text(f"{LOAD} glc")
    expect(page.locator("#q")).to_have_value("dc318fff 017d0003")
    page.keyboard.press("ArrowLeft")  # the focus is still on GLC, and SLC is the next bit up
    page.keyboard.press("Enter")
    expect(page.locator(".instruction")).to_have_text(f"{LOAD} glc slc")
    for move, text in (("back", "dc318fff 017d0003"), ("back", LOAD), ("forward", "dc318fff 017d0003")):
        with page.expect_event("load"):
            page.evaluate(f"history.{move}()")
        expect(page.locator("#q")).to_have_value(text)


def test_operand_field_and_row_light_each_other(page):
    page.goto(link(LOAD))
    page.locator(".instruction").first.get_by_text("v[3:4]").hover()
    expect(page.locator(".cell.lit .name")).to_have_text(["ADDR", "ADDR"])
    expect(page.locator("tr.lit th")).to_have_text(["ADDR", "ADDR"])
    page.locator("#differences tr[data-field=OFFSET]").focus()
    expect(page.locator(".instruction .lit")).to_have_text([re.compile("-1")] * 2)


def test_a_click_on_a_row_draws_it(page):
    page.goto(link("bf800000 bf810000 e1680010", "gfx1030"))
    page.locator(".rows").get_by_text("s_endpgm").click()
    expect(page.locator(".instruction")).to_have_text("s_endpgm")
    page.get_by_role("button", name="0008").click()  # half an instruction, which is drawn all the same
    expect(page.locator(".diagnostic.error")).to_contain_text("buffer_atomic_or_x2")
    expect(page.locator(".bits button")).to_have_count(32)


def test_one_click_applies_a_fix(page, client, monkeypatch):
    """The first page is given a known fix, whatever the library offers; the click goes to the real server."""
    fix = isa_db.Fix("v_fmac_f32 v10, v11, v12", exact=False, note="rounds once")
    refusal = isa_db.Diagnostic("error", "gone", "no such instruction", fixes=[fix], line=2, column=1, end_column=10)
    monkeypatch.setattr(isa_db, "encode", lambda *_, **__: [isa_db.Result.without_code("gfx1030", [refusal])])
    start = link("s_nop 0\nv_mac_f32 v10, v11, v12", "gfx1030")
    html = client.get(start).text
    page.route(re.compile("v_mac"), lambda route: route.fulfill(content_type="text/html", body=html), times=1)
    page.goto(start)
    expect(page.locator(".fix")).to_contain_text("rounds once")
    page.get_by_role("button", name=f"Use {fix.text}").click()
    expect(page.locator("#q")).to_have_value(f"s_nop 0\n{fix.text}")
    expect(page.locator(".panel .code")).to_have_text("5614190b")


def test_completion_by_keyboard(page):
    page.goto("/")
    page.keyboard.type("global_load_dwordx")
    expect(page.locator("#suggestions b").first).to_have_text("global_load_dwordx2")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#q")).to_have_value("global_load_dwordx2 ")
    expect(page.locator("#suggestions")).to_be_hidden()


def test_targets_and_wave_size(page):
    page.goto(link("7c040501", "gfx900"))
    page.get_by_label("Add a target").press_sequentially("navi21")
    page.keyboard.press("Enter")
    expect(page.locator(".panel h2")).to_have_text(["gfx900", "gfx1030"])
    expect(page.get_by_label("Add a target")).to_have_value("")
    page.get_by_label("Remove gfx900").click()
    expect(page.locator(".instruction")).to_have_text("v_cmp_eq_f32_e32 vcc_lo, v1, v2")
    page.get_by_role("radio", name="64").check()
    expect(page.locator(".instruction")).to_have_text("v_cmp_eq_f32_e32 vcc, v1, v2")
    expect(page).to_have_url(re.compile("target=navi21&wave=64$"))


def test_the_strip_says_who_takes_the_line_and_adds_a_target(page):
    page.goto(link(LOAD))
    expect(page.get_by_label("gfx803: refused")).to_be_visible()
    page.get_by_label("gfx1030: accepted").click()
    expect(page.locator(".panel h2")).to_have_text(["gfx900", "gfx1010", "gfx1030"])


def test_a_late_answer_never_replaces_a_newer_one(page):
    page.goto(link("s_nop 0", "gfx900"))
    held = []
    page.route(lambda url: url.endswith("/"), lambda route: held.append(route), times=1)
    with page.expect_request(lambda request: request.method == "POST"):
        page.fill("#q", "s_nop 1")
    with page.expect_event("requestfailed", lambda request: request.method == "POST"):
        page.fill("#q", "s_nop 2")
    held[0].continue_()
    expect(page.locator(".panel .code")).to_have_text("bf800002")


def test_export(page):
    page.goto(link(LOAD, "gfx1010"))
    page.get_by_text("Export").click()
    page.get_by_text("Copy as .long").click()
    expect(page.get_by_role("status")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == ".long 0xdc308fff, 0x017d0003"
    page.get_by_text("Export").click()
    with page.expect_download() as download:
        page.get_by_text("Download SVG").click()
    assert "dc308fff 017d0003" in download.value.path().read_text()


def test_without_javascript(new_page):
    page = new_page(java_script_enabled=False)
    page.goto("/")
    page.fill("#q", LOAD)
    page.get_by_role("button", name="Show").click()
    page.locator("[data-target=gfx900] .cell[data-field=GLC] button").click()
    expect(page.locator("[data-target=gfx900] .instruction")).to_have_text(f"{LOAD} glc")
    assert "q=dc519fff+017f0003" in page.url
    page.get_by_text("Try every processor").click()
    expect(page.get_by_label("gfx906: accepted")).to_be_visible()


def test_the_theme_is_remembered(page):
    page.goto("/")
    page.get_by_role("button", name="theme").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


@pytest.mark.parametrize(("theme", "width"), [("light", 1440), ("dark", 390)])
def test_accessible_and_within_the_window(new_page, theme, width):
    page = new_page(color_scheme=theme, viewport={"width": width, "height": 900})
    program = link(f"{LOAD}\nbad", "gfx803", "gfx900", "gfx1200")
    for path in ("/", program, link("d3ac0000 00023318 d3ad0800 04521904", "gfx950")):
        page.goto(path)
        expect(page.locator(".pending")).to_have_count(0)
        violations = Axe().run(page).response["violations"]
        assert [(v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_api_documentation_needs_no_other_host(page):
    page.goto("/docs")
    expect(page.get_by_text("Assembly to machine code")).to_have_count(2)
