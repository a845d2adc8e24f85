"""The descriptor pages, their JSON twins and the command."""

import json
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from app.cli import main
from app.descriptors.schema import DescriptorAnswer, DescriptorList

WORD_3 = "/descriptors/buffer?data=0x11027000&target=gfx1030"


def words(page):
    return page.locator(".sides header code")


def test_the_twin_and_the_command_agree(client, capsysbinary):
    answer = client.get("/descriptors/buffer.json?word=3&set=FORMAT=32_FLOAT&set=oob_select=raw&target=gfx1100,gfx900")
    new, old = DescriptorAnswer.model_validate_json(answer.content).results
    assert (new.words, new.diagnostics) == (["0x30016000"], [])
    assert [it.code for it in old.diagnostics] == ["unknown-field"] * 2
    command = "descriptor buffer --word 3 --set FORMAT=32_FLOAT,OOB_SELECT=3 -t gfx1100,gfx900 --json"
    assert main(command.split()) == 1
    assert json.loads(capsysbinary.readouterr().out) == answer.json()
    assert "/descriptors/{kind}.json" in client.get("/openapi.json").json()["paths"]


def test_the_command_line_names_fields(capsys):
    assert main(["descriptor", "mode", "0x3f0", "-t", "gfx1100"]) == 0
    assert re.search(r"FP_DENORM +7:4 +0xf +KEEP", capsys.readouterr().out)
    assert main(["encode", "s_getreg_b32 s0, hwreg(HW_REG_MODE, 8, 2)", "-t", "gfx900"]) == 0
    assert "Reads MODE: DX10_CLAMP, IEEE." in capsys.readouterr().out


def test_the_command_opens_a_code_object(code_object, capsys):
    assert main(["descriptor", "kernel", str(code_object), "-k", "scale"]) == 0
    assert re.search(r"^gfx1030:.*ENABLE_WAVEFRONT_SIZE32 +458 +0x0 ", capsys.readouterr().out, re.DOTALL)


def test_every_kind_has_a_page(client):
    for kind in DescriptorList.model_validate_json(client.get("/descriptors.json").content).descriptors:
        assert f'/descriptors/{kind.kind}"' in client.get("/descriptors").text
        assert 'class="diagram"' in client.get(f"/descriptors/{kind.kind}").text


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("nosuch.json", 404),
        ("buffer.json?target=nosuch", 400),
        ("buffer.json?set=x", 400),
        ("buffer.json?targt=gfx900", 400),
        ("buffer?flip=00:99", 400),
    ],
)
def test_bad_requests(client, query, status):
    assert client.get(f"/descriptors/{query}").status_code == status


def test_a_refusal_keeps_the_input_as_text(client):
    html = client.get("/descriptors/buffer", params={"data": "</textarea><b>0x1", "add": "<i>"}).text
    assert "&lt;/textarea&gt;&lt;b&gt;0x1</textarea>" in html
    assert "unknown target &#39;&lt;i&gt;&#39;" in html


@pytest.mark.parametrize("scripts", [True, False])
def test_fix_flip_reload_and_back(new_page, scripts):
    page = new_page(java_script_enabled=scripts)
    page.goto(WORD_3)
    page.locator(".fix button").click()
    expect(words(page)).to_have_text("0x31027000")
    page.locator(".cell[data-field=RESOURCE_LEVEL] button").click()
    expect(page.locator(".diagnostic.error")).to_contain_text("RESOURCE_LEVEL is 0")
    page.get_by_label("Add a target").fill("MI300X")
    page.get_by_label("Add a target").press("Enter")
    expect(page.locator(".sides h2")).to_have_text(["gfx1030", "gfx942"])
    page.reload()
    expect(page.get_by_role("textbox", name="Words")).to_have_value("0x30027000")
    for expected in ("0x30027000", "0x31027000"):
        page.go_back()
        expect(words(page)).to_have_text([expected])


def test_a_failed_request_says_so_and_loses_nothing(page):
    page.goto(WORD_3)
    page.route(re.compile("set="), lambda route: route.abort(), times=1)
    page.get_by_label("Set fields").fill("OOB_SELECT=RAW")
    expect(page.get_by_text("did not answer")).to_be_visible()
    page.get_by_role("button", name="Copy link").click()
    assert "OOB_SELECT" in page.evaluate("navigator.clipboard.readText()")
    page.get_by_role("button", name="Try again").click()
    expect(words(page)).to_have_text("0x31027000")
    expect(page.get_by_text("did not answer")).to_be_hidden()


def test_a_late_answer_does_not_replace_newer_typing(page):
    page.goto(WORD_3)
    held = []
    page.route(re.compile("fix="), lambda route: held.append(route))
    page.locator(".fix button").click()
    page.get_by_role("textbox", name="Words").fill("0x31016fac")
    expect(words(page)).to_have_text("0x31016fac")
    held[0].continue_()
    expect(page.get_by_role("textbox", name="Words")).to_have_value("0x31016fac")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
def test_accessibility(new_page, scheme, width):
    page = new_page(color_scheme=scheme, viewport={"width": width, "height": 900})
    for path in ("/descriptors", "/descriptors/buffer?data=0x00020000&target=gfx900&target=gfx1030"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert [it["id"] for it in Axe().run(page).response["violations"]] == []


def test_the_explorer_leads_here(page, code_object):
    page.goto("/?q=12340000+00007f00+00000100+31027000&target=gfx1030")
    page.get_by_role("link", name="Show them as a descriptor").click()
    expect(words(page)).to_have_text("0x12340000 0x00007f00 0x00000100 0x31027000")
    page.goto("/?q=s_setreg_imm32_b32+hwreg(HW_REG_MODE,4,4),15&target=gfx1100")
    page.locator(".effects", has_text="FP_DENORM = KEEP").get_by_role("link", name="MODE").click()
    expect(words(page)).to_have_text("0x000000f0")
    page.goto("/")
    page.locator("input[type=file]").set_input_files(code_object)
    page.get_by_role("link", name="Kernel descriptor").click()
    expect(page.locator(".sides h2")).to_have_text("gfx1030")
    expect(page.locator("#ENABLE_WAVEFRONT_SIZE32")).to_contain_text("off")
