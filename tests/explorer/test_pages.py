"""The explorer's HTML and its form, with no browser. The bytes are llvm-mc-22's."""

import html
import json
import random
import re
from urllib.parse import parse_qs, urlsplit
from xml.etree import ElementTree

import pytest

from app.explorer.examples import EXAMPLES
from app.explorer.view import View
from app.exports import copy_forms
from app.permalinks import pack, unpack
from app.web import diagram
from isa_db import Budget, Field

LOAD = "global_load_dword v1, v[3:4], off offset:-1"
FRAGMENT = {"hx-request-type": "partial"}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.point)
def test_each_example_is_drawn_on_its_first_target(example):
    assert View(example.state, Budget()).panels[0].drawings[0].text


@pytest.mark.parametrize(
    ("form", "outcome"),
    [
        ({"add": "RX 6800"}, {"target": ["gfx900", "gfx1010", "RX 6800"]}),
        ({"also": "gfx900"}, {"target": ["gfx900", "gfx1010"]}),
        ({"remove": "gfx900"}, {"target": ["gfx1010"]}),
        ({"select": "line=2"}, {"line": ["2"]}),
        ({"fix": "2:s_nop 2"}, {"q": ["s_nop 0\ns_nop 2\ns_endpgm"]}),
        ({"flip": "ff9f50dc03007f01:16"}, {"q": ["dc519fff 017f0003"]}),
        ({"flip": "ff9f50dc03007f01:63"}, {"q": ["dc509fff 817f0003"]}),
        ({"first": "gfx1010"}, {"target": ["gfx1010", "gfx900"]}),
        ({"go-to": "0x8"}, {"line": ["3"]}),
    ],
)
def test_each_button_leads_to_a_permalink(client, form, outcome):
    response = client.post("/", data={"q": "s_nop 0\r\ns_nop 1\r\ns_endpgm", **form}, follow_redirects=False)
    assert response.status_code == 303
    assert outcome.items() <= parse_qs(urlsplit(response.headers["location"]).query).items()


@pytest.mark.parametrize(
    ("form", "notice"),
    [({"add": "gfx9000"}, "unknown target"), ({"fix": "7:x"}, "no line 7"), ({"flip": "00:8"}, "flip must be")],
)
def test_a_button_that_fails_keeps_the_page(client, form, notice):
    text = client.post("/", data={"q": LOAD, **form}).text
    assert notice in text
    assert "dc509fff 017f0003" in text


def test_an_unknown_target_spoils_only_its_own_panel(client):
    text = client.get("/", params={"q": LOAD, "target": ["gfx9000", "gfx900"]}).text
    assert "unknown target" in text
    assert "dc509fff 017f0003" in text


def answer(client, text, **form):
    """What the page's script gets."""
    return client.post("/", data={"q": text, "target": "gfx900", **form}, headers=FRAGMENT).json()


def test_the_script_gets_parts_and_rows_unless_it_has_them(client):
    response = client.post("/", data={"q": "s_nop 0\n\ns_endpgm", "target": "gfx900"}, headers=FRAGMENT)
    found = response.json()
    assert (found["options"], found["layout"]) == ("target=gfx900&line=1", "line")
    assert [found["rows"][it] for it in ("lines", "offsets", "bytes")] == [[1, 3], [0, 4], ["000080bf", "000081bf"]]
    assert "HX-Request-Type" in response.headers["vary"]
    assert "rows" not in answer(client, "s_nop 0\ns_endpgm", **{"has-rows": 1})


@pytest.mark.parametrize(
    ("before", "form", "after"),
    [
        ("a: s_nop 0 ; x\ns_endpgm", {"line": 1}, "a: s_nop 1 ; x\ns_endpgm"),
        ("n = 0\ns_nop n\ns_endpgm", {"line": 2, "target": ["gfx900", "gfx1100"]}, "n = 0\n.long 0xbf800001\ns_endpgm"),
        ("0x10: 0xBF800000 0xBF800000", {"offset": 4}, "0x10: 0xBF800000 0xBF800001"),
        ("00 00 80 bf 00 00 80 bf", {"offset": 4}, "00 00 80 bf 01 00 80 bf"),
        ("000080bf000080bf", {"offset": 4, "format": "bytes"}, "bf800000 bf800001"),
    ],
)
def test_a_flip_in_long_input_changes_one_instruction(client, before, form, after):
    assert parse_qs(answer(client, before, flip="000080bf:0", **form)["input"])["q"] == [after]


def test_a_flip_in_a_function_changes_its_bytes(client):
    found = answer(client, "", code=pack(bytes.fromhex("000080bf" * 2)), address="10", offset=4, flip="000080bf:0")
    assert unpack(parse_qs(found["input"])["code"][0]).hex() == "000080bf010080bf"


@pytest.mark.parametrize("text", [".macro m\ns_nop 0\n.endm\ns_nop 1\nm", 'asm("s_nop 0\\n"\n"s_nop 1");'])
def test_bits_that_cannot_be_written_back_are_not_buttons(client, text):
    detail = answer(client, text, line=9)["parts"]["detail"]
    assert ('class="diagram"' in detail, 'name="flip"' in detail) == (True, False)


def test_without_scripts_a_fix_is_not_applied_to_other_text(client):
    checksum = re.search(r'name="checksum" value="(\d+)"', client.get("/", params={"q": "bad"}).text)[1]
    page = client.post("/", data={"q": "s_nop 7\nbad", "checksum": checksum, "fix": "1:s_nop 0"}).text
    assert ("has changed" in page, "s_nop 7\nbad</textarea>" in page) == (True, True)


DUMP = """\
0000000000001600 <_Z5firstv>:
\ts_branch 2     // 000000001600: BF820002
\ts_endpgm       // 000000001604: BF810000
0000000000002000 <second>:
\ts_endpgm       // 000000002000: BF810000
""" + "".join(f"\ts_nop 0 // {0x2004 + 4 * n:012X}: BF800000\n" for n in range(63))


def test_a_dump_keeps_its_labels_and_addresses_and_its_padding_is_one_row(client):
    rows = answer(client, DUMP)["rows"]
    listed = ["first():", "s_branch 2", "s_endpgm", "second:", "s_endpgm", "s_nop 0  ; padding, 63 times"]
    assert (rows["listing"].split("\n"), rows["addresses"]) == (listed, [[0, "0x1600"], [8, "0x2000"]])


@pytest.mark.parametrize(("place", "offset"), [("0x2004", 12), ("1604", 4), ("second", 8), ("first()", 0), ("10", 16)])
def test_go_to_takes_an_address_a_label_or_an_offset(client, place, offset):
    found = answer(client, DUMP, offset=20, **{"go-to": place})
    assert (found["row"], found["notice"]) == (offset, "")


def test_go_to_says_where_there_is_nothing(client):
    assert "no label, address or offset '1800'" in answer(client, DUMP, **{"go-to": "1800"})["notice"]


def test_a_line_past_the_searches_for_fixes_gets_its_own_when_selected(client):
    text = "\n".join(f"\tv_mac_f32 v{n}, v1, v2 ; sum" for n in range(200))
    assert "v_fmac_f32 v150, v1, v2" in answer(client, text, target="gfx1030", line=151)["parts"]["detail"]


def test_every_place_in_a_porting_report_is_a_button_and_a_mark(client):
    text = "\n".join(f"v_mac_f32 v{n % 3}, v1, v2" for n in range(90))
    found = answer(client, text, to="gfx1030", line=90)
    assert re.findall(r'value="row=(\d+)"', found["parts"]["report"]) == [str(n) for n in range(1, 91)]
    assert (len(found["rows"]["marks"]), "v_fmac_f32 v2, v1, v2" in found["parts"]["detail"]) == (90, True)


def test_a_finding_of_the_report_leads_to_both_of_its_instructions(client):
    found = answer(client, "v_rcp_f32 v3, v2\nv_mul_f32 v4, v3, v5", target="gfx90a", to="gfx950")
    assert (found["row"], found["related"]["cause"], "s_nop 0" in found["parts"]["report"]) == (2, [1], True)


def test_targets_may_be_listed_with_commas_and_marks_count_plain_letters(client):
    found = answer(client, "\ufb02at_load_dword v0, v[0:1] bogus", target="gfx942,gfx950")
    assert found["parts"]["detail"].count("<mark>bogus</mark>") == 2


def test_the_api_s_examples_and_twins_work(client):
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        if path in ("/encode", "/decode", "/check", "/export"):
            examples = {it["name"]: it["example"] for it in methods["get"]["parameters"] if "example" in it}
            response = client.get(path, params=examples)
            assert response.status_code == 200, response.text
            assert all(
                it["code"] == "missing-wait" or it["severity"] == "note"
                for result in response.json().get("results", ())
                for it in result["diagnostics"]
            )
    twins = re.findall(r'<li><a href="([^"]*)"', client.get("/docs").text)
    assert [client.get(html.unescape(it)).status_code for it in twins] == [200] * 14


def test_all_finds_a_hazard_that_only_some_processors_have(client):
    parts = answer(client, "v_rcp_f32 v3, v2\nv_mul_f32 v4, v3, v5", target="all")["parts"]
    assert ("1 hazard" in parts["counts"], 'data-target="gfx942"' in parts["detail"]) == (True, True)


def test_a_kernel_opens_at_its_first_error_before_any_warning(client):
    assert answer(client, "s_cbranch_scc1 a\nv_bogus\na: s_endpgm")["row"] == 2


def test_nothing_is_ported_from_an_unknown_target(client):
    assert "unknown target" in answer(client, "s_nop 0", target="g9fx", to="gfx1200")["parts"]["detail"]


def test_a_page_holds_what_its_script_needs(client):
    page = client.get("/", params={"q": "s_nop 0\ns_branch -2", "target": "gfx900"}).text
    assert json.loads(html.unescape(re.search('data-answer="([^"]*)"', page)[1]))["rows"]["branches"] == [[2, 1]]


def test_all_groups_equal_answers(client):
    text = client.get("/", params={"q": "s_endpgm", "target": "all"}).text
    assert text.count('class="panel"') < 8
    assert "The same on gfx600 to gfx1036" in text


@pytest.mark.parametrize("parameter", ["q", "target", "format", "wave", "add"])
def test_users_text_stays_text(client, parameter):
    markup = '</textarea></title>"><script>'
    response = client.get("/", params={"q": "00", parameter: markup}, headers={"accept": "text/html"})
    assert '"><script>' not in response.text
    assert "<script>" in html.unescape(response.text)
    assert "script-src 'self';" in response.headers["content-security-policy"]


def test_the_svg_holds_every_name_and_bit(client):
    response = client.get("/diagram.svg", params={"q": LOAD, "target": "gfx1010"})
    labels = list(ElementTree.fromstring(response.text).findall(".//{*}text"))
    assert {"ENCODING", "DLC", "SADDR"} <= {label.text for label in labels}
    assert "".join(label.text for label in labels[2:] if label.get("font-size") == "14") == f"{0xDC308FFF017D0003:064b}"
    assert min(float(label.get("font-size", 12)) for label in labels) >= 11
    assert "global_load_dword-gfx1010.svg" in response.headers["content-disposition"]


@pytest.mark.parametrize(
    ("source", "target", "shown"),
    [
        ("s_waitcnt 0x3f70", "gfx900", "SOPP · bf8c3f70"),
        ("s_branch out\ns_nop 0\nout:", "gfx900", "SOPP · bf820001"),
        (".set n, 5\ns_mov_b32 s0, n", "gfx900", "SOP1 · be800085"),
        ("v_cmp_eq_u32 vcc, v0, v1", "gfx1030", "v_cmp_eq_u32_e32 vcc, v0, v1"),
        (".long 0xbf810000\ns_nop 0", "gfx900", "SOPP · bf810000"),
        (".long 0xffffffff\ns_nop 0\n", "gfx900", "SOPP · bf800000"),
    ],
)
def test_the_svg_shows_what_the_page_does(client, source, target, shown):
    page = client.get("/", params={"q": source, "target": target}).text
    assert shown in client.get(html.unescape(re.search(r'href="(/diagram.svg[^"]*)', page)[1])).text


@pytest.mark.parametrize(("line", "linked"), [("s_branch out", "bf820001"), ("s_mov_b32 s0, n", "s_mov_b32+s0,+5")])
def test_a_link_to_one_line_of_a_long_program_keeps_its_bits(client, line, linked):
    rng = random.Random(1)
    source = f"n = 5\n{line}\ns_nop 0\nout: ; {rng.randbytes(8000).hex()}"
    assert f'href="/?q={linked}&amp;target=gfx900">Open alone' in answer(client, source)["parts"]["detail"]


def test_copy_forms():
    forms = copy_forms("gfx900", "x", bytes.fromhex("ff9f50dc03007f01"), [Field("A", 63, 0, 1, "|v1|", "source")])
    assert forms["bytes"] == "0xff,0x9f,0x50,0xdc,0x03,0x00,0x7f,0x01"
    assert forms[".long"] == ".long 0xdc509fff, 0x017f0003"
    assert forms["C array"] == "const uint32_t code[] = {0xdc509fff, 0x017f0003};"
    assert r"| `\|v1\|` |" in forms["Markdown"]


def test_a_field_that_crosses_dwords_is_drawn_in_both():
    rows = diagram.rows([Field("A", 29, 0, 0, "", "source"), Field("B", 63, 30, 0b110, "", "source")])
    assert [[(cell.key, cell.msb, cell.lsb) for cell in row] for row in rows] == [
        [("B", 31, 30), ("A", 29, 0)],
        [("B", 63, 32)],
    ]
    assert (rows[0][0].bits, rows[1][0].bits) == ("10", "0" * 31 + "1")


def test_nested_spans_cut_the_text_without_loss():
    fields = [Field("NEG", 9, 9, 1, "", "modifier", (2, 5)), Field("SRC0", 8, 0, 1, "", "source", (3, 5))]
    assert [piece[:2] for piece in diagram.pieces("x -v1", fields)] == [("x ", ""), ("-", "NEG"), ("v1", "SRC0 NEG")]


def test_a_panel_says_what_the_instruction_does_reads_and_writes(client):
    page = client.get("/", params={"q": "v_add_f32 v3, v0, v0 row_shr:1", "target": "gfx942"}).text
    [line] = re.findall(r'<p class="effects">(.*?)</p>', page)
    assert re.fullmatch(r"Adds two .*\. \(model-written\) Reads v0, exec\. Writes v3\.", re.sub(r"<.*?>", "", line))


def test_a_wait_for_a_macros_line_is_shown_as_a_line_of_its_own(client):
    text = ".macro use\nv_mov_b32 v1, v0\n.endm\nds_read_b32 v0, v2\nuse"
    assert "lgkmcnt(0) ⏎ v_mov_b32 v1, v0" in client.get("/", params={"q": text, "target": "gfx900"}).text
