"""Whole kernels in two panes, in Chromium. The bytes are llvm-mc-22's."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.explorer.driving import LOAD, current_row, kernel, link, paste, settled, targets_of, text_of

LOOP = """\
.macro twice reg
  v_add_u32 \\reg, 4, \\reg
  v_add_u32 \\reg, 8, \\reg
.endm
loop:
  global_load_dword v2, v0, s[0:1]
  twice v0
  v_add_f32 v1, v1, v2
  s_cbranch_scc1 loop
s_endpgm"""
_DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    const event = new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true });
    document.querySelector("#q").dispatchEvent(event);
}"""


def test_the_caret_selects_and_the_rows_around_it_are_marked(page):
    page.goto(link(LOOP, "gfx900"))
    expect(page.locator("#counts")).to_have_text("1 missing wait")
    expect(page.locator(".cm-lintRange").first).to_contain_text("v_add_f32")
    expect(page.locator(".cm-code")).to_contain_text(["0000  dc508000 02000000"], use_inner_text=False)
    page.get_by_role("button", name="Use s_waitcnt vmcnt(0)").click()
    expect(page.locator("#counts")).to_have_text("No problems found")
    expect(page.locator(".is-awaited")).to_contain_text("global_load_dword")

    page.locator("#q .cm-register", has_text="v2").last.click()
    expect(page.locator(".is-written")).to_have_text([re.compile("global_load_dword")])
    expect(page.locator(".is-read")).to_have_text([re.compile("v_add_f32")])
    expect(page.locator("#registers")).to_contain_text("Live here 3 VGPRs, 2 SGPRs")
    expect(page.locator("#resources")).to_contain_text("3 VGPRs · 2 SGPRs · 10 of 10 waves")

    page.keyboard.press("ArrowUp")
    page.keyboard.press("ArrowUp")
    page.locator("#expansion").get_by_text("v_add_u32_e32 v0, 8, v0").click()
    expect(page.locator(".panel .code")).to_have_text("68000088")
    page.locator("#q").press("Control+f")
    page.keyboard.type("s_endpgm\n")
    expect(page.locator(".instruction")).to_have_text("s_endpgm")


def test_typing_in_15000_lines_never_blocks_the_page(page, network):
    page.goto(link("", "gfx900"))
    paste(page, "\n".join([kernel(1000)] * 15))
    expect(page.locator(".selected h2")).to_have_text("Line 1")
    network.hold()
    page.locator("#q").press("Control+End")
    page.keyboard.type("\ns_endpgm ; typed with no answer")
    expect(current_row(page)).to_have_text("s_endpgm ; typed with no answer")
    assert page.evaluate("document.querySelectorAll('*').length") < 3000
    network.restore()
    expect(page.locator(".panel .code")).to_have_text("bf810000")


@pytest.mark.parametrize("scripted", [True, False])
def test_upload_open_a_kernel_and_port_it(new_page, code_object, scale, scripted):
    page = new_page(java_script_enabled=scripted)
    page.goto("/listing")
    page.get_by_label("Open a file").set_input_files(code_object)
    if not scripted:
        page.get_by_role("button", name="Show").click()
        page.get_by_role("link", name="scale", exact=True).click()
    expect(page.locator("#place")).to_have_text("scale")
    expect(page.get_by_role("radio", name="64")).to_be_checked()
    row = page.locator("#list .is-current" if scripted else "#selected")

    offset, text, _ = scale[-2]
    page.get_by_label("Go to an address").fill(hex(offset))
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(f"offset={offset}"))
    for _ in range(2):
        expect(row).to_contain_text(text)
        expect(page.locator(".instruction")).to_have_text(text)
        page.reload()

    page.get_by_label("Port to", exact=True).fill("MI100")
    page.keyboard.press("Enter")
    expect(page.locator("#report h2")).to_have_text("Does not port from gfx1030 to gfx908:")
    renamed = page.locator("#report tr", has_text="v_add_nc_u32").first
    expect(renamed).to_contain_text("v_add_u32")
    renamed.get_by_role("button").first.click()
    expect(row).to_contain_text("v_add_nc_u32")
    expect(row).to_be_in_viewport()
    expect(page.locator("#detail .fix").first).to_contain_text("Use v_add_u32")
    if scripted:
        expect(row).to_have_class(re.compile("is-warning"))
        page.get_by_role("button", name="JSON").click()
        expect(page.locator("body")).to_contain_text('"target":"gfx908"')


def test_a_dropped_file_takes_the_place_of_a_function(page):
    page.goto("/listing?code=eJxjZGWpYWBo3A8ABHgBxw&name=tiny&address=1600&target=gfx1030&wave=64&targets-open=1")
    expect(page.locator("#list .cm-code")).to_contain_text("1604  bf810000")
    page.locator(".cell[data-field=VSRC1] button").last.click()
    expect(page.locator(".instruction")).to_have_text("v_cmp_eq_f32_e32 vcc, v1, v3")
    page.wait_for_url(lambda url: "eJxjZGWpYWBo3A8ABHgBxw" not in url)
    page.keyboard.press("Control+z")
    expect(page.locator(".instruction")).to_have_text("v_cmp_eq_f32_e32 vcc, v1, v2")
    page.evaluate(_DROP, ["a.s", '.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"\ns_nop 0\ns_endpgm'])
    expect(targets_of(page)).to_have_text(["gfx1100"])
    assert "wave" not in page.url
    page.evaluate(_DROP, ["a.ll", "call void @llvm.amdgcn.s.barrier()"])
    expect(page.locator("#source article")).to_contain_text("s_barrier")
    assert text_of(page) == "call void @llvm.amdgcn.s.barrier()"


def test_without_javascript_a_long_paste_can_be_selected_and_fixed(new_page):
    page, text = new_page(java_script_enabled=False), kernel(1200)
    page.goto(link("", "gfx1030"))
    page.locator("#q").evaluate("(box, text) => box.value = text", f"{text}\nv_mac_f32 v0, v1, v2")
    page.get_by_role("button", name="Show").click()
    page.locator(".fix button").first.click()
    page.locator("[value='row=1200']").click()
    expect(page.locator(".instruction")).to_have_text(text.split("\n")[-1])
    expect(page.locator("#q")).to_have_value(f"{text}\nv_fmac_f32 v0, v1, v2")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_accessible_and_within_the_window(new_page, theme):
    page = new_page(color_scheme=theme)
    dump = "c0060003 00000000 bf850001 ffffffff bf810000"
    for path in ("/", link(LOAD, "gfx803", "gfx900"), link(LOOP, "gfx900", to="gfx1100"), link(dump, "gfx900")):
        page.goto(path)
        settled(page)
        expect(page.locator("#strip[aria-busy]")).to_have_count(0)
        for width in (1440, 390):
            page.set_viewport_size({"width": width, "height": 900})
            violations = Axe().run(page).response["violations"]
            assert [(it["id"], it["nodes"][0]["html"]) for it in violations] == [], (path, width)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
