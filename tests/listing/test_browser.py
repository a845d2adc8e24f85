import random
import re

import pytest
from playwright.sync_api import expect


def open_scale(page, code_object):
    page.goto("/")
    page.get_by_role("link", name="upload a code object").click()
    page.get_by_label("File").set_input_files(code_object)
    page.get_by_role("button", name="Upload").click()
    expect(page.locator(".build summary")).to_contain_text("gfx1030")
    page.get_by_role("link", name="scale", exact=True).click()


def port_to(page, target):
    page.get_by_label("Port to").fill(target)
    page.get_by_role("button", name="Porting report").click()


@pytest.mark.parametrize("scripted", [True, False])
def test_upload_open_a_kernel_and_port_it(new_page, code_object, scale, scripted):
    page = new_page(java_script_enabled=scripted)
    open_scale(page, code_object)
    expect(page.locator(".summary")).to_contain_text(re.compile(f"{len(scale)} instructions .* gfx1030, wave64"))

    texts = {offset: text for offset, text, _ in scale}
    destination = next(destination for _, _, destination in scale if destination)
    page.get_by_role("button", name=f"Follow the branch to {destination:04x}").first.click()
    expect(page).to_have_url(re.compile(f"offset={destination}"))
    for _ in range(2):
        expect(page.locator("#selected")).to_contain_text(texts[destination])
        expect(page.locator(".detail .instruction")).to_have_text(texts[destination])
        expect(page.locator(".detail .diagram")).to_be_visible()
        page.reload()

    port_to(page, "MI100")
    expect(page.get_by_role("heading", level=1)).to_have_text("Porting from gfx1030 to gfx908")
    expect(page.locator(".scope")).to_contain_text("not timing or hazards")
    renamed = page.locator(".group.refused .finding", has_text="v_add_nc_u32").first
    expect(renamed.locator(".fix").first).to_contain_text("v_add_u32")
    renamed.get_by_role("button").first.click()
    expect(page.locator("#selected")).to_contain_text("v_add_nc_u32")


@pytest.mark.parametrize("scripted", [True, False])
def test_a_paste_too_long_for_a_link_still_pages_and_ports(new_page, scripted):
    page, rng = new_page(java_script_enabled=scripted), random.Random(1)
    page.goto("/?target=gfx900")
    text = " ".join(f"be8000ff {rng.getrandbits(28) | 1 << 28:08x}" for _ in range(1500)) + " bf810000"
    page.get_by_label("Assembly or machine code").fill(text)
    if not scripted:
        page.get_by_role("button", name="Show").click()
    page.get_by_role("button", name="Open as a listing").click()
    page.get_by_role("button", name="Edit").click()
    expect(page.get_by_label("Paste a program")).to_have_value(text)
    page.get_by_role("button", name="List", exact=True).click()
    page.get_by_role("button", name="Last").click()
    expect(page.locator("#selected")).to_contain_text("s_endpgm")
    expect(page.locator("#selected")).to_be_in_viewport()
    expect(page.get_by_role("link", name="Link to the selected")).to_have_attribute("href", re.compile("q=bf810000"))
    port_to(page, "gfx1010")
    expect(page.locator(".counts .different")).to_contain_text("1,500")


def test_a_file_past_the_limit_is_not_sent(page, tmp_path):
    (tmp_path / "large.so").write_bytes(bytes(33 << 20))
    page.goto("/listing")
    page.get_by_label("File").set_input_files(tmp_path / "large.so")
    assert "32 MiB" in page.get_by_label("File").evaluate("input => input.validationMessage")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
def test_the_pages_fit_and_are_accessible(new_page, code_object, scheme, width):
    from axe_playwright_python.sync_playwright import Axe

    page = new_page(color_scheme=scheme, viewport={"width": width, "height": 900})

    def check(selector):
        page.wait_for_selector(selector)
        page.wait_for_load_state()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        violations = Axe().run(page).response["violations"]
        assert not [(it["id"], it["nodes"][0]["html"]) for it in violations if it["impact"] in ("serious", "critical")]

    open_scale(page, code_object)
    check("#selected")
    port_to(page, "gfx900")
    check(".counts")
    page.goto("/listing")
    check("#program")
    page.get_by_label("File").set_input_files(code_object)
    page.get_by_role("button", name="Upload").click()
    check(".build")
