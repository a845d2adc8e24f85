"""What makes the service safe to publish: its limits, its headers, and users' text staying text."""

import contextlib
import socket
from html.parser import HTMLParser
from urllib.parse import quote
from xml.etree import ElementTree

import jinja2
import pytest
from markupsafe import Markup

import isa_db
from app.exports import copy_forms
from app.web import bodies
from app.web.templating import environment
from tools.load.calls import send
from tools.load.limits import LIMITS
from tools.servers import running_server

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


def test_a_backtick_does_not_end_the_code_in_markdown():
    line = "s_mov_b32 s0, a+'`'+b<i>c"
    [found] = isa_db.encode("s_nop 0", ["gfx900"])[0].instructions
    assert copy_forms("gfx900", line, found.code, found.fields)["Markdown"].startswith(f"`` {line} `` on")


def test_a_refused_method_is_told_all_the_others(client):
    assert [client.put(path).headers["allow"] for path in ("/encode", "/healthz")] == ["GET, HEAD, POST", "GET, HEAD"]


def test_only_so_many_bytes_of_large_bodies_arrive_at_once(client, monkeypatch):
    monkeypatch.setattr(bodies, "MOST_HELD", 100_000)
    answers = [client.post("/encode", content=" " * size) for size in (100_001, 100_000)]
    assert [(it.status_code, it.headers.get("retry-after")) for it in answers] == [(503, "5"), (200, None)]


@pytest.fixture(scope="module")
def own_server():
    with running_server() as started:
        yield started


@pytest.mark.parametrize(
    "endless",
    [
        b"GET / HTTP/1.1\r\nCookie: ",
        b"POST /encode HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n \r\n0\r\nTrailer: ",
    ],
)
def test_headers_that_never_end_are_refused(own_server, endless):
    with socket.create_connection(("127.0.0.1", own_server.port), timeout=30) as connection:
        with contextlib.suppress(ConnectionError):
            connection.sendall(endless + b"x" * (1 << 20))
        assert connection.recv(100).startswith(b"HTTP/1.1 431")


@pytest.mark.parametrize("limit", LIMITS, ids=lambda limit: f"{limit.what}: {limit.limit}")
def test_just_past_a_limit_the_answer_names_it(own_server, limit):
    outcome = send(own_server, limit.past())
    assert outcome.status == limit.status
    assert limit.is_told_by(outcome.body)


def test_templates_escape_as_plain_jinja_does():
    source = "{% macro m(x) %}<b>{{ x }}{% endmacro %}{% for x in values %}{{ x }}{{ m(x) }}{{ x if 0 }}{% endfor %}"
    values = ["plain", "<", ">", "&", '"', "'", Markup("<i>"), 7, 1.5, None, True, ["<"]]
    plain = jinja2.Environment(autoescape=True)
    assert environment.from_string(source).render(values=values) == plain.from_string(source).render(values=values)
    with pytest.raises(jinja2.UndefinedError):
        environment.from_string("{{ missing }}").render()


def test_a_refusal_does_not_repeat_a_long_key(client):
    answer = client.post("/encode", json={"source": "s_nop 0", "symbols": {"k" * 1000: "x"}})
    assert answer.json()["error"]["message"].startswith(f"symbols.{'k' * 40}: ")
