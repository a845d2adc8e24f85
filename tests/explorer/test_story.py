"""The main job, in Chromium. tools/check_install.sh runs this against an installed copy too."""

import re

from playwright.sync_api import expect

LOAD = "global_load_dword v1, v[3:4], off offset:"


def test_type_compare_be_refused_and_share(new_page):
    page = new_page()
    page.goto("/")
    page.keyboard.type(f"{LOAD}-1")
    vega, rdna = page.locator("[data-target=gfx900]"), page.locator("[data-target=gfx1010]")
    expect(vega).to_contain_text("dc509fff 017f0003")
    expect(rdna).to_contain_text("dc308fff 017d0003")
    assert "".join(rdna.locator(".bits").all_text_contents()) == f"{0xDC308FFF017D0003:064b}"
    assert vega.bounding_box()["y"] == rdna.bounding_box()["y"]
    for change in ("0x14 → 0x0c", "13 → 12 bits", "new at bit 12", "0x7f → 0x7d"):
        expect(page.locator("#fields")).to_contain_text(change)

    page.keyboard.press("Backspace")
    page.keyboard.press("Backspace")
    page.keyboard.type("4095")
    page.get_by_role("button", name="Copy link").click()  # at once, before the answer is in
    expect(page.get_by_role("status")).to_have_text("Copied")
    link = page.evaluate("navigator.clipboard.readText()")

    colleague = new_page()
    colleague.goto(link)
    expect(colleague).to_have_title(re.compile("offset:4095 on gfx900, gfx1010"))
    for seen in (page, colleague):
        expect(seen.locator("#q")).to_have_text(f"{LOAD}4095")
        expect(seen.locator("[data-target=gfx900]")).to_contain_text("dc508fff 017f0003")
        refusal = seen.locator("[data-target=gfx1010]")
        expect(refusal).to_contain_text("expected a 12-bit signed offset")
        expect(refusal).to_contain_text("column 35")
        expect(refusal.locator("mark")).to_have_text("offset:4095")
        expect(refusal.locator(".diagram")).to_have_count(0)
