"""Jobs that people bring to the reference, done in Chromium by clicks and keys alone."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

EVERY_KIND = [
    "/instructions?q=csub",
    "/instructions/global_atomic_csub",
    "/instructions/v_perm_b32",
    "/instructions/v_mad_f23",
    "/instructions?q=dpp_ctrl+322",
    "/glossary",
    "/formats",
    "/formats/MTBUF",
    "/targets",
    "/targets/gfx942",
    "/compare/gfx906/gfx90a",
    "/intrinsics?q=csub",
    "/intrinsics/llvm.amdgcn.global.atomic.csub.p1",
]


def go(page, area):
    page.goto("/")
    page.get_by_role("navigation", name="Site").get_by_role("link", name=area).click()
    page.wait_for_load_state()


def look_for(page, text):
    go(page, "Instructions")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type(text)


def test_find_which_gpus_have_an_instruction(page):
    look_for(page, "atomic_csub")
    expect(page).to_have_url(re.compile(r"q=atomic_csub&"))
    expect(page.get_by_role("link", name="This page as JSON")).to_have_attribute("href", re.compile("q=atomic_csub&"))
    page.get_by_role("link", name="global_atomic_csub", exact=True).first.click()
    expect(page.locator("#availability .present small")).to_have_text(["gfx1030 to gfx1036"])
    expect(page.locator("#availability li", has_text="gfx1100")).to_contain_text("named global_atomic_csub_u32")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("atomic_csub")


def test_see_that_an_atomic_cannot_return_without_scripts(new_page):
    page = new_page(java_script_enabled=False)
    look_for(page, "buffer_atomic_add_f32\n")
    expect(page).to_have_url(re.compile(r"q=buffer_atomic_add_f32"))
    page.get_by_role("link", name="buffer_atomic_add_f32", exact=True).first.click()
    expect(page.locator("#availability li", has_text="gfx908")).to_contain_text("only without a returned value")
    expect(page.locator("#availability li", has_text="gfx90a")).to_contain_text("with or without a returned value")
    page.get_by_role("link", name="CDNA 1", exact=True).click()
    expect(page.locator(".places").last.locator("tbody th")).to_have_text(["idxen", "offen", "offset", "slc"])


def test_text_typed_before_the_scripts_arrive_is_searched_for(page):
    held = []
    page.route("**/htmx.min.js", lambda route: held.append(route))
    page.goto("/instructions", wait_until="commit")
    page.get_by_role("searchbox").fill("MIMG 0xe6")
    held[0].continue_()
    expect(page.locator("#results tbody a")).to_have_text(["image_bvh_intersect_ray"])


def test_name_an_opcode(page):
    look_for(page, "MIMG 0xe6")
    page.keyboard.press("Tab")
    page.keyboard.type("gfx1030")
    expect(page.locator("#results h2")).to_have_text("1 instruction on gfx1030")
    expect(page.locator("#results tbody a")).to_have_text(["image_bvh_intersect_ray"])

    go(page, "Formats")
    page.get_by_role("link", name="MIMG", exact=True).click()
    expect(page.locator("#opcodes h2")).to_have_text("Opcodes on gfx1030")
    expect(page.locator(".opcode-map li", has_text="0xe6").get_by_role("link")).to_have_text("image_bvh_intersect_ray")


def test_list_what_a_target_dropped(page):
    go(page, "Targets")
    page.get_by_role("link", name="gfx1010", exact=True).click()
    page.get_by_label("To", exact=True).fill("Radeon RX 6800")
    page.get_by_role("button", name="Compare").click()
    page.get_by_role("link", name="removed").click()
    expect(page.locator("#removed")).to_be_visible()
    removed = set(page.locator("#removed a").all_inner_texts())
    assert removed >= {"v_mac_f32", "v_mad_f32", "s_store_dword", "ds_add_src2_u32", "s_get_waveid_in_workgroup"}
    assert not removed & {"v_fmac_f32", "global_atomic_csub"}


def test_filter_a_comparison_and_reload(page):
    go(page, "Compare")
    expect(page.locator("#renumbered")).to_be_hidden()
    page.get_by_role("searchbox", name="Filter").fill("global_load_dwordx4")
    for _ in range(2):
        expect(page.locator("#renumbered tbody a")).to_have_text(["global_load_dwordx4"])
        expect(page.locator("#renumbered")).to_be_visible()
        expect(page).to_have_url(re.compile("q=global_load_dwordx4"))
        page.reload()


def test_find_a_target_by_its_product(page):
    go(page, "Targets")
    page.get_by_role("searchbox").fill("7900 xt")
    expect(page.locator("#results tbody a")).to_have_text(["gfx1100"])


def test_encodings_are_tabs_without_scripts(new_page):
    page = new_page(java_script_enabled=False)
    page.goto("/instructions/v_add_f32")
    expect(page.locator(".encoding-card:visible h3")).to_have_text(["VOP2"])
    page.locator(".tabs > label", has_text="VOP3").click()
    expect(page.locator(".encoding-card:visible h3")).to_have_text(["VOP3"])
    page.keyboard.press("ArrowRight")
    expect(page.locator(".encoding-card:visible h3")).to_have_text(["VOP2_SDWA"])


def test_open_an_example_flip_glc_and_come_back(page):
    page.goto("/instructions/global_load_dword")
    example = page.locator(".examples a").first
    text = example.inner_text()
    example.click()
    page.locator(".cell[data-field=GLC] button").click()
    expect(page.locator(".instruction")).to_have_text(f"{text} glc")
    page.get_by_role("link", name="Reference for global_load_dword").click()
    expect(page.locator("h1")).to_have_text("global_load_dword")
    page.go_back()
    page.get_by_role("link", name="GLOBAL", exact=True).click()
    expect(page.locator("h1")).to_have_text("GLOBAL")


@pytest.mark.parametrize(("theme", "width"), [("light", 1440), ("dark", 390)])
def test_accessible_and_within_the_window(new_page, exhaustive, theme, width):
    for size in (1440, 390) if exhaustive else (width,):
        page = new_page(color_scheme=theme, viewport={"width": size, "height": 900})
        for path in EVERY_KIND:
            page.goto(path)
            found = Axe().run(page).response["violations"]
            assert [
                (path, v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")
            ] == []
            assert page.evaluate("document.documentElement.scrollWidth") <= size, path
