"""The explorer's HTML and its form, with no browser. The bytes are llvm-mc-22's."""

import html
import random
import re
from urllib.parse import parse_qs, urlsplit
from xml.etree import ElementTree

import pytest

from app.explorer.examples import EXAMPLES
from app.explorer.view import build_view
from app.exports import copy_forms
from app.web import diagram
from isa_db import Budget, Field

LOAD = "global_load_dword v1, v[3:4], off offset:-1"
FRAGMENT = {"hx-request-type": "partial"}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.point)
def test_each_example_is_drawn_on_its_first_target(example):
    assert build_view(example.state, Budget()).panels[0].drawings[0].text


@pytest.mark.parametrize(
    ("form", "outcome"),
    [
        ({"add": "RX 6800"}, {"target": ["gfx900", "gfx1010", "RX 6800"]}),
        ({"also": "gfx900"}, {"target": ["gfx900", "gfx1010"]}),
        ({"remove": "gfx900"}, {"target": ["gfx1010"]}),
        ({"select-line": "2"}, {"line": ["2"]}),
        ({"fix": "2:s_nop 2"}, {"q": ["s_nop 0\ns_nop 2\ns_endpgm"]}),
        ({"flip": "ff9f50dc03007f01:16"}, {"q": ["dc519fff 017f0003"]}),
        ({"flip": "ff9f50dc03007f01:63"}, {"q": ["dc509fff 817f0003"]}),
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


def test_htmx_gets_a_fragment_and_the_link(client):
    response = client.post("/", data={"q": "s_endpgm", "target": "gfx900"}, headers=FRAGMENT)
    assert "<html" not in response.text
    assert response.headers["hx-push-url"] == "/?q=s_endpgm&target=gfx900"
    assert "HX-Request-Type" in response.headers["vary"]


def test_input_too_long_for_a_link_links_the_selected_instruction(client):
    rng = random.Random(1)
    lines = [f"s_mov_b32 s0, {rng.getrandbits(31)}" for _ in range(2000)]
    response = client.post("/", data={"q": "\n".join(lines), "line": 150}, headers=FRAGMENT)
    assert "too long for a link" in response.text
    assert "101 to 200 of 2000" in response.text
    assert parse_qs(urlsplit(response.headers["hx-push-url"]).query)["q"] == [lines[149]]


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
    assert "global_load_dword-gfx1010.svg" in response.headers["content-disposition"]


@pytest.mark.parametrize(
    ("source", "target", "shown"),
    [
        ("s_waitcnt 0x3f70", "gfx900", "SOPP · bf8c3f70"),
        ("s_branch out\ns_nop 0\nout:", "gfx900", "SOPP · bf820001"),
        (".set n, 5\ns_mov_b32 s0, n", "gfx900", "SOP1 · be800085"),
        ("v_cmp_eq_u32 vcc, v0, v1", "gfx1030", "v_cmp_eq_u32_e32 vcc, v0, v1"),
        (".long 0xbf810000\ns_nop 0", "gfx900", "DATA · bf810000"),
    ],
)
def test_the_svg_shows_what_the_page_does(client, source, target, shown):
    page = client.get("/", params={"q": source, "target": target}).text
    assert shown in client.get(html.unescape(re.search(r'href="(/diagram.svg[^"]*)', page)[1])).text


@pytest.mark.parametrize(("line", "linked"), [("s_branch out", "bf820001"), ("s_mov_b32 s0, n", "be800085")])
def test_a_link_to_one_line_of_a_long_program_keeps_its_bits(client, line, linked):
    rng = random.Random(1)
    source = f"n = 5\n{line}\ns_nop 0\nout: ; {rng.randbytes(8000).hex()}"
    response = client.post("/", data={"q": source, "target": "gfx900"}, headers=FRAGMENT)
    assert parse_qs(urlsplit(response.headers["hx-push-url"]).query)["q"] == [linked]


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
