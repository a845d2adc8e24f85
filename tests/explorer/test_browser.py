"""The explorer's controls, in Chromium. The bytes are llvm-mc-22's."""

import re

from playwright.sync_api import expect

from tests.explorer.driving import LOAD, link, paste, text_of


def test_flipping_a_bit_changes_the_text_and_back_or_undo_takes_it_back(page):
    page.goto(link(LOAD, "gfx1010"))
    page.locator(".cell[data-field=GLC] button").click()
    expect(page.locator(".instruction")).to_have_text(f"{LOAD} glc")
    assert text_of(page) == "dc318fff 017d0003"
    page.keyboard.press("ArrowLeft")  # the focus is still on GLC, and SLC is the next bit up
    page.keyboard.press("Enter")
    expect(page.locator(".instruction")).to_have_text(f"{LOAD} glc slc")
    page.keyboard.press("Control+z")
    expect(page.locator(".instruction")).to_have_text(f"{LOAD} glc")
    for move, text in ((page.go_back, "dc338fff 017d0003"), (page.go_back, "dc318fff 017d0003"), (page.go_back, LOAD)):
        move()
        expect(page.locator("#q")).to_have_text(text)
    page.go_forward()
    expect(page.locator(".instruction")).to_have_text(f"{LOAD} glc")


def test_operand_field_and_row_light_each_other(page):
    page.goto(link(LOAD))
    page.locator(".instruction").first.get_by_text("v[3:4]").hover()
    expect(page.locator(".cell.lit .name")).to_have_text(["ADDR", "ADDR"])
    expect(page.locator("tr.lit th")).to_have_text(["ADDR"])
    page.locator("#fields tr[data-field=OFFSET]").focus()
    expect(page.locator(".instruction .lit")).to_have_text([re.compile("-1")] * 2)


def test_a_click_on_a_row_draws_it(page):
    page.goto(link("bf800000 bf810000 e1680010", "gfx1030"))
    page.locator("#list").get_by_text("s_endpgm").click()
    expect(page.locator(".instruction")).to_have_text("s_endpgm")
    page.keyboard.press("ArrowDown")  # half an instruction, which is drawn all the same
    expect(page.locator(".panel .diagnostic.error")).to_contain_text("buffer_atomic_or_x2")
    expect(page.locator(".bits button")).to_have_count(32)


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
    page.locator("#strip summary", has_text="gfx8: 0 of").click()
    expect(page.get_by_label("gfx803: refused")).to_be_visible()
    page.get_by_label("gfx1030: accepted").click()
    expect(page.locator(".panel h2")).to_have_text(["gfx900", "gfx1010", "gfx1030"])


def test_the_strip_keeps_still_while_a_mnemonic_is_half_typed(page):
    page.goto(link("s_endpgm"))
    expect(page.locator("#strip summary .yes")).to_have_count(10)
    place = page.locator(".panels").bounding_box()["y"]
    with page.expect_response(re.compile("strip")):
        paste(page, "s_endp")
    expect(page.locator("#strip[aria-busy] summary .yes")).to_have_count(10)
    assert page.locator(".panels").bounding_box()["y"] == place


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
    page.get_by_text("Which processors take it").click()
    page.get_by_text("Try every processor").click()
    expect(page.get_by_label("gfx906: accepted")).to_be_visible()


def test_the_theme_is_remembered(page):
    page.goto("/")
    page.get_by_role("button", name="theme").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_api_documentation_needs_no_other_host(page):
    page.goto("/docs")
    expect(page.get_by_text("Assembly to machine code")).to_have_count(2)
