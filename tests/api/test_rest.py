"""/encode and /decode as HTTP. The bytes are llvm-mc-22's."""

import json

import pytest

from app.api.schema import Answer, Error
from app.web.bodies import LARGEST_BODY

LOAD = "global_load_dword v1, v[3:4], off offset:-1"
BYTES = {"gfx900": "ff9f50dc03007f01", "gfx1010": "ff8f30dc03007d01"}
FORM = {"content-type": "application/x-www-form-urlencoded"}


def results(response):
    assert response.status_code == 200, response.text
    Answer.model_validate_json(response.content)
    return response.json()["results"]


def test_get_and_post_give_the_default_targets(client):
    got = results(client.get("/encode", params={"source": LOAD}))
    assert got == results(client.post("/encode", json={"source": LOAD}))
    assert [(r["target"], r["instructions"][0]["bytes"]) for r in got] == list(BYTES.items())
    instruction = got[1]["instructions"][0]
    assert (instruction["line"], instruction["offset"], instruction["text"]) == (1, 0, LOAD)
    offset = next(field for field in instruction["fields"] if field["name"] == "OFFSET")
    assert (offset["msb"], offset["lsb"], offset["value"], offset["meaning"]) == (11, 0, 4095, "-1")


@pytest.mark.parametrize("query", ["target=gfx1010&target=gfx900", "targets=gfx1010,gfx900"])
def test_results_come_in_the_order_asked(client, query):
    assert [r["target"] for r in results(client.get(f"/encode?source=s_nop+0&{query}"))] == ["gfx1010", "gfx900"]


def test_fields_can_be_left_out(client):
    for response in (
        client.get("/encode", params={"source": LOAD, "fields": "false"}),
        client.post("/encode", json={"source": LOAD, "fields": False}),
    ):
        assert "fields" not in results(response)[0]["instructions"][0]


def test_wave_size_reaches_the_codec(client):
    def text(wave):
        query = {"data": "7c040501", "target": "gfx1030", "wave": wave}
        return results(client.get("/decode", params=query))[0]["instructions"][0]["text"]

    assert [text(32), text(64)] == ["v_cmp_eq_f32_e32 vcc_lo, v1, v2", "v_cmp_eq_f32_e32 vcc, v1, v2"]


def test_a_mistake_is_a_diagnostic_and_the_rest_is_answered(client):
    vega, rdna = results(client.post("/encode", json={"source": LOAD.replace("-1", "4095") + "\ns_endpgm"}))
    assert [i["line"] for i in vega["instructions"]] == [1, 2]
    assert [i["line"] for i in rdna["instructions"]] == [2]
    (error,) = rdna["diagnostics"]
    assert (error["line"], error["column"], error["severity"]) == (1, 35, "error")


@pytest.mark.parametrize(
    ("path", "body", "headers"),
    [
        ("/encode", LOAD, {"content-type": "text/plain; charset=utf-8"}),
        ("/encode", f"\ufeff{LOAD}\r\n", {}),
        ("/encode", LOAD, FORM),
        ("/encode", json.dumps({"source": LOAD}), FORM),
        ("/encode", "source=" + LOAD.replace(" ", "+"), FORM),
        ("/decode", "dc308fff 017d0003", FORM),
        ("/decode", "{0xdc308fff, 0x017d0003}", {"content-type": "text/plain"}),
        ("/decode", bytes.fromhex(BYTES["gfx1010"]), {"content-type": "application/octet-stream"}),
    ],
)
def test_other_bodies(client, path, body, headers):
    (result,) = results(client.post(f"{path}?target=gfx1010", content=body, headers=headers))
    assert [(i["text"], i["bytes"]) for i in result["instructions"]] == [(LOAD, BYTES["gfx1010"])]


@pytest.mark.parametrize(
    ("path", "body", "status", "code", "cause"),
    [
        ("/encode", None, 400, "missing-parameter", "source"),
        ("/encode?source=x&taget=gfx900", None, 400, "unknown-parameter", "taget"),
        ("/encode?source=x&source=y", None, 400, "bad-parameter", "twice"),
        ("/encode?source=x&wave=16", None, 400, "bad-parameter", "32 or 64"),
        ("/encode?source=x&fields=maybe", None, 400, "bad-parameter", "fields"),
        ("/encode?source=%ff", None, 400, "not-utf-8", "UTF-8"),
        ("/encode?source=x&target=gfx9000", None, 400, "unknown-target", "gfx9000"),
        ("/encode", '{"source": ', 400, "bad-json", "JSON"),
        ("/encode", '{"source": "\\ud800"}', 400, "bad-json", "JSON"),
        ("/encode", "{}", 400, "missing-parameter", "source"),
        ("/encode", '{"source": 5}', 400, "bad-parameter", "source"),
        ("/encode", '{"source": "", "targets": []}', 400, "bad-parameter", "targets"),
        ("/decode", '{"source": "00"}', 400, "unknown-parameter", "data"),
        ("/encode?wave=32", '{"source": "", "wave": 64}', 400, "bad-parameter", "wave"),
        ("/decode", b"\xff\x8f\x30\xdc", 400, "not-utf-8", "application/octet-stream"),
        ("/nowhere", None, 404, "not-found", "Not Found"),
        ("/healthz", "x", 405, "method-not-allowed", "Method"),
    ],
)
def test_bad_requests_have_one_shape(client, path, body, status, code, cause):
    response = client.request("POST" if body else "GET", path, content=body)
    error = Error.model_validate_json(response.content).error
    assert (response.status_code, error.code) == (status, code)
    assert cause in error.message
    assert response.headers["access-control-allow-origin"] == "*"


@pytest.mark.parametrize("declared", [True, False])
def test_a_body_past_the_limit_is_refused(client, declared):
    body = b" " * (LARGEST_BODY + 1)
    response = client.post("/encode", content=body if declared else iter([body]))
    assert (response.status_code, response.json()["error"]["code"]) == (413, "body-too-large")


def test_a_repeated_get_is_not_sent_again(client):
    for path in ("/encode?source=s_nop+0", "/?q=s_nop+0", "/static/site.css"):
        tag = client.get(path).headers["etag"]
        again = client.get(path, headers={"if-none-match": tag})
        assert (again.status_code, again.content) == (304, b"")
    assert client.get("/encode?source=s_nop+1", headers={"if-none-match": tag}).status_code == 200


def test_compression_is_for_those_who_accept_it(client):
    packed, plain = (client.get("/", headers={"accept-encoding": coding}) for coding in ("gzip", "identity"))
    assert (packed.headers["content-encoding"], plain.headers.get("content-encoding")) == ("gzip", None)
    assert packed.text == plain.text


def test_other_sites_may_call_the_api(client):
    asked = {"origin": "https://example.org", "access-control-request-method": "POST"}
    headers = client.options("/encode", headers=asked).headers
    assert (headers["access-control-allow-origin"], headers["access-control-allow-headers"]) == ("*", "*")
    assert "POST" in headers["access-control-allow-methods"]


def test_openapi_types_both_methods(client):
    paths = client.get("/openapi.json").json()["paths"]
    for path, subject in (("/encode", "source"), ("/decode", "data")):
        get, post = paths[path]["get"], paths[path]["post"]
        assert [p["name"] for p in get["parameters"] if p["required"]] == [subject]
        assert post["requestBody"]["content"]["application/json"]["schema"]["required"] == [subject]
        for operation in (get, post):
            assert operation["responses"]["200"]["content"]["application/json"]["schema"]["$ref"].endswith("/Answer")


def test_operands_on_request(client):
    line = "v_add_f64 v[0:1], -s[4:5], 0.5"
    [plain] = results(client.get("/encode", params={"source": line, "target": "gfx900"}))[0]["instructions"]
    assert not plain.keys() & {"operands", "reads", "writes"}
    for response in (
        client.post("/encode", json={"source": line, "targets": ["gfx900"], "operands": True}),
        client.get("/decode", params={"data": plain["bytes"], "format": "bytes", "target": "gfx900", "operands": 1}),
    ):
        [instruction] = results(response)[0]["instructions"]
        assert (instruction["reads"], instruction["writes"]) == (["s[4:5]", "exec"], ["v[0:1]"])
        vdst, src0, src1 = instruction["operands"]
        assert list(vdst.values()) == ["vdst", "v[0:1]", "write", "f64", "vgpr", 0, 2]
        assert [src0[key] for key in ("text", "file", "first", "count")] == ["-s[4:5]", "sgpr", 4, 2]
        assert src1 == {"name": "src1", "text": "0.5", "access": "read", "type": "f64", "value": 0.5}


@pytest.mark.parametrize("path", ["/matrix.csv", "/matrix.svg"])
def test_openapi_has_the_status_that_a_bad_parameter_gets(client, path):
    assert client.get(path).status_code == 400
    assert set(client.get("/openapi.json").json()["paths"][path]["get"]["responses"]) == {"200", "4XX", "503"}
