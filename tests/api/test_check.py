import pytest

from app.api.schema import CheckAnswer

EARLY = "s_memtime s[8:9]\ns_sub_u32 s6, s8, s6"
CODE = "c0900200 00000000 80860608"  # from llvm-mc
BINARY = {"Content-Type": "application/octet-stream"}


def results(answer):
    assert answer.status_code == 200, answer.text
    CheckAnswer.model_validate_json(answer.content)
    return answer.json()["results"]


def test_source_in_each_form_of_request(client):
    [by_get] = results(client.get("/check", params={"source": EARLY, "target": "gfx906", "live": "true"}))
    assert [by_get] == results(client.post("/check", json={"source": EARLY, "targets": ["gfx906"], "live": True}))
    assert [by_get] == results(client.post("/check?target=gfx906&live=1&fields=false", content=EARLY))
    finding, function = by_get["diagnostics"][0], by_get["functions"][0]
    assert (finding["code"], finding["line"], finding["cause_line"]) == ("missing-wait", 2, 1)
    assert (function["sgprs"], function["occupancy"], len(function["live"])) == (10, 10, 2)


def test_machine_code_as_text_and_as_bytes(client):
    raw = b"".join(bytes.fromhex(it)[::-1] for it in CODE.split())
    url = "/check?target=gfx906"
    for answer in (client.post(url, json={"data": CODE}), client.post(url, content=raw, headers=BINARY)):
        found = [it for it in results(answer)[0]["diagnostics"] if it["code"] == "missing-wait"]
        assert [(it["offset"], it["cause_offset"]) for it in found] == [(8, 0)]


def test_a_kernel_of_a_code_object(client, code_object):
    [result] = results(client.post("/check?kernel=scale", content=code_object.read_bytes(), headers=BINARY))
    assert (result["target"], [it["name"] for it in result["functions"]]) == ("gfx1030", ["scale"])


@pytest.mark.parametrize(
    "query, code",
    [
        ("", "missing-parameter"),
        ("source=s_nop+0&data=bf800000", "bad-parameter"),
        ("source=s_nop+0&format=bytes", "bad-parameter"),
        ("source=s_nop+0&kernel=k", "bad-parameter"),
        ("source=s_nop+0&colour=red", "unknown-parameter"),
    ],
)
def test_a_bad_request(client, query, code):
    answer = client.get(f"/check?{query}")
    assert (answer.status_code, answer.json()["error"]["code"]) == (400, code)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_text_that_is_sent_as_binary_is_checked_as_text(client, encoding):
    source = "s_load_dword s0, s[2:3], 0\ns_add_u32 s1, s0, 1\ns_endpgm\n"
    as_text = client.post("/check?target=gfx900", content=source)
    as_binary = client.post("/check?target=gfx900", content=source.encode(encoding), headers=BINARY)
    assert "missing-wait" in as_text.text
    assert as_binary.json() == as_text.json()
