import base64
import html
import random
import zlib
from pathlib import Path

import pytest

from app import parameters
from app.permalinks import State, link_query, permalink, read_state

LONG = "eNorjs_LL1Aw4CoepUfpUXqUHqVH6VF6lB6lqUSn5qUUpOcCAHP_6Tg"
#: Near the greatest length that is written: 716 lines that hardly compress.
LONGEST = Path(__file__).with_name("longest_link.txt").read_text().strip()

# Links that users may have stored, each with something that its page shows. Add rows; never change or drop one.
PINNED = [
    ("q=global_load_dword+v1,+v%5B3:4%5D,+off+offset:-1&target=gfx900&target=gfx1010", "dc308fff 017d0003"),
    ("q=global_load_dword%20v1%2C%20v[3:4]%2C%20off%20offset:4095", "expected a 12-bit signed offset"),
    ("q=s_endpgm&target=tonga&utm_source=chat", "bf810000"),
    ("q=7c040501&target=gfx1030&wave=64", "v_cmp_eq_f32_e32 vcc, v1, v2 on gfx1030"),
    ("q=s_endpgm&target=gfx1100&true16=false", "bfb00000"),
    ("q=000081bf&target=gfx900&format=bytes", "s_endpgm on gfx900"),
    ("q=bf800000+bf810000&target=gfx900&offset=4", "s_endpgm on gfx900"),
    ("q=s_nop+0%0As_endpgm&target=gfx900&format=assembly&line=2", "s_endpgm on gfx900"),
    (f"z={LONG}&target=gfx1030&line=301", "s_endpgm on gfx1030"),
    pytest.param(LONGEST, "be8503ff 12345678", id="longest"),
]


@pytest.mark.parametrize(("query", "shown"), PINNED)
def test_stored_links_open(client, query, shown):
    response = client.get(f"/?{query}")
    assert response.status_code == 200
    assert shown in html.unescape(response.text)


def test_the_longest_link_opens_as_a_listing_too(client):
    assert "s_mov_b32 s5, 0x12345678" in client.get(f"/listing.json?{LONGEST}").text


def test_any_state_survives_its_link():
    rng = random.Random(1)
    for length in (0, 1, 30, 300, 1000, 3000):
        text = "".join(rng.choices("sv_01 ,[]:+&=%#?\n\t;é→", k=length))
        state = State(text, ("gfx90a:xnack+", "RX 6800"), 64, False, "bytes", 3, 8)
        assert read_state(parameters.pairs(link_query(state).encode())) == state


def test_long_text_is_compressed_and_too_long_text_has_no_link():
    assert len(link_query(State("s_nop 0\n" * 5000))) < 300
    assert link_query(State(random.Random(1).randbytes(9000).hex())) is None
    assert permalink(State(random.Random(1).randbytes(800_000).hex())) is None


def test_a_megabyte_of_hex_stands_after_the_hash():
    state = State(random.Random(1).randbytes(1 << 19).hex(), line=7)
    options, _, rest = permalink(state).partition("#")
    assert options == "target=gfx900&target=gfx1010&line=7"
    assert read_state(parameters.pairs(f"{options}&{rest}".encode())) == state


@pytest.mark.parametrize(
    ("packed", "code"),
    [
        (LONG[:-4], "damaged-link"),
        (LONG[:21], "damaged-link"),
        (LONG[:9] + "AAAA" + LONG[13:], "damaged-link"),
        ("é", "damaged-link"),
        (base64.urlsafe_b64encode(zlib.compress(b"\xff")).decode(), "damaged-link"),
        (base64.urlsafe_b64encode(zlib.compress(bytes(33 << 20))).decode(), "link-too-large"),
    ],
    ids=["no checksum", "cut short", "changed", "not base64", "not text", "too large"],
)
def test_bad_links_are_refused(client, packed, code):
    response = client.get("/", params={"z": packed})
    assert (response.status_code, response.json()["error"]["code"]) == (400, code)


@pytest.mark.parametrize("name", ["target", "to"])
def test_a_form_with_an_endless_target_is_refused_by_name(client, name):
    answer = client.post("/", data={"q": "s_nop 0", name: "<" * 70_000})
    assert (answer.status_code, "more than 65,536 characters" in answer.text) == (400, True)
