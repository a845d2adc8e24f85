"""Input that is never lost, and controls that act on what is there, in Chromium on a slow or failing network."""

import random
import re

from playwright.sync_api import expect

from tests.explorer.driving import LOAD, current_row, kernel, link, paste, settled, targets_of, text_of

MAC, FMAC = "v_mac_f32 v0, v1, v2", "v_fmac_f32 v0, v1, v2"


def program(target):
    return f'.amdgcn_target "amdgcn-amd-amdhsa--{target}"\nv_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v2\ns_endpgm'


def test_a_long_kernel_outlasts_clicks_back_and_reload(page, new_page):
    text = kernel(3000)
    page.goto(link("", "gfx900"))
    paste(page, text)
    settled(page)
    page.locator("#q .cm-line", has_text=text.split("\n")[4]).click()
    expect(page.locator(".selected h2")).to_have_text("Line 5")
    page.get_by_label("Flip bit 17,").click()  # of SDST
    expect(page.locator(".instruction")).to_contain_text("s_mov_b32 s7,")
    flipped = text.replace("s5,", "s7,", 1)
    page.reload()
    assert text_of(page) == flipped
    for selected in ("Line 5", "Line 1"):
        page.go_back()
        expect(page.locator(".instruction")).to_contain_text(f"s_mov_b32 s{selected[-1]},")
        assert text_of(page) == text

    page.locator("#q").press("Control+End")
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_role("status")).to_have_text("Copied")
    colleague = new_page()
    colleague.goto(page.evaluate("navigator.clipboard.readText()"))
    expect(colleague.locator(".selected h2")).to_have_text("Line 3000")
    expect(current_row(colleague)).to_be_in_viewport()
    assert "#z=" in colleague.url


def test_the_last_keystroke_outlasts_a_reload(page):
    page.goto(link("s_nop 1", "gfx900"))
    page.locator("#q").press("End")
    with page.expect_event("load"):  # before the address bar can follow
        page.evaluate("document.execCommand('insertText', false, '2'); setTimeout(() => location.reload())")
    expect(page.locator(".instruction")).to_have_text("s_nop 12")


def test_input_that_is_too_long_for_any_link_is_kept_too(page):
    text = f"s_nop 0\ns_endpgm\n; {random.Random(1).randbytes(800_000).hex()}"
    page.goto(link("", "gfx900"))
    paste(page, text)
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_role("status")).to_contain_text("too long for a link")
    page.reload()
    assert text_of(page) == text


def test_targets_follow_the_program_until_someone_chooses(page):
    page.goto("/")
    paste(page, program("gfx1200").replace("v_dual", "; v_dual"))
    expect(targets_of(page)).to_have_text(["gfx1200"])
    page.get_by_label("Flip bit 0,").click()
    expect(page.locator("#q")).to_have_text("bfb00001")
    expect(targets_of(page)).to_have_text(["gfx1200"])
    page.reload()
    paste(page, program("gfx1100"))
    expect(targets_of(page)).to_have_text(["gfx1100"])
    expect(page.locator("#counts")).to_have_text("No problems found")


def test_a_fix_from_an_old_answer_goes_to_its_own_line(page, network):
    page.goto(link(f"s_nop 0\n{MAC}", "gfx1030"))
    network.hold()
    page.locator("#q").press("Control+Home")
    page.keyboard.type("s_nop 1\n")
    page.get_by_role("button", name=f"Use {FMAC}").click()
    expect(page.locator("#network")).to_have_text("Waiting for the server…")
    network.restore()
    assert text_of(page) == f"s_nop 1\ns_nop 0\n{FMAC}"
    page.keyboard.press("Control+z")
    assert text_of(page) == f"s_nop 1\ns_nop 0\n{MAC}"

    page.locator("#q").press("Control+End")
    settled(page)
    network.hold()
    page.keyboard.type("0")
    page.get_by_role("button", name=f"Use {FMAC}").click()
    expect(page.get_by_role("status")).to_contain_text("text that has changed")
    network.restore()
    assert text_of(page) == f"s_nop 1\ns_nop 0\n{MAC}0"


def test_buttons_pressed_before_an_answer_all_count(page, network):
    page.goto(link(LOAD, "gfx1010", "gfx900", "gfx906"))
    network.hold()
    page.get_by_label("Remove gfx900").click()
    page.get_by_label("Remove gfx906").click()
    for field in ("GLC", "SLC"):
        page.locator(f"[data-target=gfx1010] .cell[data-field={field}] button").click()
    network.restore()
    expect(page.locator(".instruction")).to_have_text([f"{LOAD} glc slc"])


def test_a_quick_tab_completes_the_word_as_it_is(page, network):
    page.goto("/")
    page.keyboard.type("v_add_f")
    expect(page.get_by_role("option").filter(has_text="v_add_f16").first).to_be_visible()
    network.hold()
    page.keyboard.type("32")
    page.keyboard.press("Tab")
    network.restore()
    expect(page.locator("#q")).to_have_js_property("textContent", "v_add_f32 ")


def test_a_late_answer_never_replaces_a_newer_one(page, network):
    page.goto(link("s_nop 0", "gfx900"))
    network.hold()
    for text in ("s_nop 1", "s_nop 2"):
        with page.expect_request(lambda request: request.method == "POST" and request.url.endswith("/")):
            paste(page, text)
    network.restore()
    settled(page)
    expect(page.locator(".panel .code")).to_have_text("bf800002")


def test_a_failed_request_says_so_and_the_link_holds_the_input(page, network):
    page.goto(link("s_nop 0", "gfx900"))
    network.fail()
    paste(page, "s_nop 1\ns_endpgm")
    expect(page.locator("#network")).to_contain_text("did not answer")
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_role("status")).to_have_text("Copied")
    assert "q=s_nop+1%0As_endpgm&" in page.evaluate("navigator.clipboard.readText()")
    network.restore()
    page.get_by_role("button", name="Retry").click()
    expect(page.locator("#network")).to_be_empty()

    network.fail()
    page.locator("#q .cm-line").first.click()
    expect(page.locator("#network")).to_contain_text("did not answer")
    network.restore()
    page.get_by_role("button", name="Retry").click()
    expect(page.locator(".instruction")).to_have_text("s_nop 1")


def test_a_failed_search_says_so_and_waits_as_long_as_the_server(page, network):
    page.goto("/instructions")
    assert page.evaluate("htmx.config.defaultTimeout") > 300_000
    network.fail()
    page.locator("main input[name=q]").fill("s_sendmsghalt")
    expect(page.locator("#network")).to_contain_text("did not answer")
    network.restore()
    page.get_by_role("button", name="Retry").click()
    expect(page.locator("#results")).to_contain_text("s_sendmsghalt")
    expect(page.locator("#network")).to_be_empty()


def test_next_stays_under_the_pointer_and_skips_nothing(page, network):
    lines, wrong = kernel(400).split("\n"), (100, 101, 250, 390)
    for number in wrong:
        lines[number - 1] = f"v_wrong_{number} v0"
    page.goto(link("", "gfx900", "gfx1030"))
    paste(page, "\n".join(lines))
    expect(page.locator("#counts")).to_have_text("4 errors")
    expect(page.locator(".panel .diagnostic.error").first).to_be_in_viewport()
    place = page.get_by_label("Next problem").bounding_box()
    for number in wrong[1:3]:
        page.mouse.click(place["x"] + 5, place["y"] + 5)
        expect(page.locator(".selected h2")).to_have_text(f"Line {number}")
    network.hold()
    for number in (390, 100):
        page.keyboard.press("Enter")
        expect(current_row(page)).to_contain_text(f"v_wrong_{number}")
        expect(current_row(page)).to_be_in_viewport()
    network.restore()
    expect(page.locator(".selected h2")).to_have_text("Line 100")
    assert page.get_by_label("Next problem").bounding_box() == place


def test_back_returns_to_the_branch_and_keeps_the_filter(page, code_object, scale):
    page.goto("/")
    page.get_by_label("Open a file").set_input_files(code_object)
    page.locator("#place", has_text="scale").click()
    page.get_by_label("Find a function").fill("gfx1030 imp_sc")
    expect(page.locator("#functions a:visible")).to_have_text(["__clang_ocl_kern_imp_scale"])
    page.keyboard.press("Escape")
    offset, text, destination = next(row for row in scale if row[2])
    page.locator(".cm-jump").first.click()
    expect(page.locator(".selected h2")).to_have_text(f"{destination:04x}")
    page.go_back()
    expect(page.locator(".selected h2")).to_have_text(f"{offset:04x}")
    expect(current_row(page)).to_contain_text(text)
    page.locator("#place").click()
    expect(page.locator("#functions a:visible")).to_have_count(1)
    page.reload()
    page.locator("#place").click()
    page.get_by_role("link", name="clear", exact=True).click()
    expect(page).to_have_title(re.compile("^clear on gfx1030"))


def test_a_refusal_leaves_the_form_as_it_was(page, tmp_path):
    (tmp_path / "junk.o").write_bytes(b"\x7fELF" + bytes(20))
    (tmp_path / "large.so").write_bytes(bytes(33 << 20))
    page.goto(link(LOAD))
    for name, said in (("junk.o", "junk.o: "), ("large.so", "larger than 32 MiB")):
        page.get_by_label("Open a file").set_input_files(tmp_path / name)
        expect(page.get_by_role("alert")).to_contain_text(said)
    page.get_by_label("Add a target").fill("gfx9000")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("unknown target")
    page.get_by_label("Remove gfx900").click()
    expect(targets_of(page)).to_have_text(["gfx1010"])
    expect(page.get_by_label("Add a target")).to_have_value("gfx9000")
    assert text_of(page) == LOAD


def test_completion_offers_the_usual_form_and_knows_every_target(page):
    options = page.locator(".cm-tooltip-autocomplete li")
    page.goto("/")
    page.keyboard.type("global_load_dword")
    expect(options.first).to_have_text(re.compile("^global_load_dwordvdst, addr, off"))
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    assert text_of(page) == "global_load_dwordx2 "
    paste(page, " ")
    page.get_by_label("Compare all targets").click()
    settled(page)
    page.locator("#q").press_sequentially("v_wmma_f32_16x16x4_")
    expect(options.first).to_contain_text("only gfx1250")
