"""The main paths in Firefox, which Playwright drives through WebDriver BiDi."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.explorer.driving import LOAD, kernel, paste, settled, text_of
from tests.programs import require_program

#: Keeps Firefox from calling its maker's hosts.
OFFLINE = {"network.captive-portal-service.enabled": False, "network.connectivity-service.enabled": False}


@pytest.fixture(scope="module")
def firefox():
    program = require_program("firefox-esr")
    with sync_playwright() as playwright:
        browser = playwright.firefox.launch(channel="moz-firefox", executable_path=program, firefox_user_prefs=OFFLINE)
        yield browser.new_page(viewport={"width": 1440, "height": 900})
        browser.close()


def test_type_paste_fix_go_back_reload_and_upload(firefox, server, code_object):
    page, text = firefox, f"{kernel(1500)}\nv_mac_f32 v0, v1, v2"
    expect.set_options(timeout=30_000)
    page.goto(f"{server}/?target=gfx1030")
    page.locator("#q").press_sequentially(LOAD)
    expect(page.locator(".panel .code")).to_have_text("dc308fff 017d0003")

    paste(page, text)
    expect(page.locator("#counts")).to_have_text("1 error")
    page.locator(".fix button").first.click()
    expect(page.locator("#counts")).to_have_text("No problems found")
    page.evaluate("history.back()")
    expect(page.locator("#counts")).to_have_text("1 error")
    assert "#z=" in page.evaluate("location.hash")
    page.reload()
    assert text_of(page) == text

    page.locator("input[type=file]").set_input_files(code_object)
    expect(page.locator("#place")).to_have_text("scale")
    settled(page)
    jump = page.locator(".cm-jump").first
    destination = jump.text_content().split()[-1]
    jump.click()
    expect(page.locator(".selected h2")).to_have_text(destination)
