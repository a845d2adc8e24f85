"""What makes the service safe to publish: its limits, its headers, and users' text staying text."""

from html.parser import HTMLParser
from urllib.parse import quote
from xml.etree import ElementTree

import pytest

from tools.load.limits import LIMITS

MARKUP = "\"'`><x-mark y-mark=1>]]></textarea></title><x-mark>{{7*7}}"
TEXTS = [MARKUP, "\r\nX-Mark: 1\r\n", "' OR 1=1 -- \" NEAR(* %_", "\0\x1b[31m\u202e\uffff", "../..//x\\", "²٣İß"]
#: Each {} is a place for the text.
PLACES = """
    /?q={} /?q=s_nop+{} /?q=s_nop+0+;{} /?q=s_branch+%22{}%22 /?q=.section+{}%0As_nop+0 /?q=bf800000+{}
    /?q=s_nop+0&target={} /?q=bf800000&format={} /?q=s_nop+0&line={} /?z={} /?q=.amdgcn_target+%22{}%22
    /?q=call+void+@llvm.amdgcn.{}() /?q=asm(%22s_mov_b32+%250,{}%22:%22=s%22(x)); /explorer/strip?q={}
    /explorer/mnemonics.json?typed={} /explorer/mnemonics.json?typed=v&target={}
    /diagram.svg?q=s_nop+0+;{} /diagram.svg?q=s_nop+0&target=gfx900:{} /diagram.svg?q=s_branch+a/*{}*/%2B1
    /instructions?q={} /instructions?q=add+{} /instructions?target={} /instructions?format={} /instructions?start={}
    /instructions?category={} /instructions/{} /instructions/S_NOP?x={} /instructions/s_nop?target={}
    /formats/{} /formats/VOP3?target={} /targets/{} /compare/{}/gfx900 /compare?a={}
    /intrinsics?q={} /intrinsics?kind={} /intrinsics?target={} /intrinsics/{} /{} /static/{}
    /listing?q={} /listing?q=s_nop+0&name={} /listing?q=s_nop+0&target={} /listing?q=s_nop+0&address={}
    /listing/port?q=s_nop+{}&to=gfx1100 /listing/port?q=s_nop+0&to={} /encode?source={} /decode?data={} /encode?{}=1
""".split()  # noqa: SIM905


class Names(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found |= {tag, *(name for name, _ in attributes)}


@pytest.mark.parametrize("place", PLACES)
def test_users_text_stays_text(client, place):
    for text in TEXTS:
        for kind in ("full", "partial"):
            headers = {"accept": "text/html", "hx-request-type": kind}
            answer = client.get(place.format(quote(text, safe="")), headers=headers, follow_redirects=False)
            assert answer.status_code < 500
            assert all(value.isascii() and value.isprintable() for value in answer.headers.values())
            assert "x-mark" not in answer.headers
            assert not answer.headers.get("location", "").startswith(("//", "/\\"))
            assert "default-src 'none'" in answer.headers["content-security-policy"]
            assert answer.headers["x-content-type-options"] == "nosniff"
            media_type = answer.headers.get("content-type", "")
            if "svg" in media_type:
                assert not [it for it in ElementTree.fromstring(answer.content).iter() if "mark" in it.tag]
            elif "html" in media_type:
                assert not Names(answer.text).found & {"x-mark", "y-mark"}


@pytest.mark.parametrize("limit", LIMITS, ids=lambda limit: f"{limit.what}: {limit.limit}")
def test_just_past_a_limit_the_answer_names_it(client, limit):
    path, body, media_type = limit.past()
    answer = client.request("POST" if body else "GET", path, content=body, headers={"content-type": media_type})
    assert answer.status_code == limit.status
    assert limit.says in answer.text
