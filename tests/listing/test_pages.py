import html
import re
from urllib.parse import urlencode

import pytest

from app.listing import contents
from app.parameters import pairs
from app.permalinks import State, link_query, pack, read_state
from app.web.jobs import Allowance, Overrun
from isa_db import Budget
from tests.compiled import build, run
from tests.explorer.driving import kernel

PAGE = {"accept": "text/html"}

# Links that users may have stored, each with something that its page shows. Add rows; never change or drop one.
PINNED = [
    ("/listing?q=s_nop+0%0As_endpgm&target=gfx1100&row=2", "bfb00000"),
    (
        "/listing?z=eNorjs_LL1Aw4CoepUfpUXqUHqVH6VF6lB6lqUSn5qUUpOcCAHP_6Tg&target=gfx1030&line=301",
        "s_endpgm on gfx1030",
    ),
    ("/listing?code=eJxjZGWpYWBo3A8ABHgBxw&name=tiny&address=1600&target=gfx1030&wave=64&offset=4", "<h2>1604</h2>"),
    ("/listing?code=eJxjZGWpYWBo3A8ABHgBxw&target=gfx1030&wave=64", "v_cmp_eq_f32_e32 vcc, v1, v2"),
    ("/listing/port?code=eJxjZGWpYWBo3A8ABHgBxw&target=gfx1030&wave=64&to=gfx1100&to-wave=32", "asked for as wave32"),
    (
        "/listing?code=eJz7_79pPwAIwANA&name=f&address=0"
        "&relocations=eJwzUAiKd_R1cQ8IjQ9y9TE0UzBQyC_JSC0CAFG_Bvs&target=gfx900",
        "; relocation: other",
    ),
]


@pytest.mark.parametrize(("link", "shown"), PINNED)
def test_stored_links_open(client, link, shown):
    response = client.get(link)
    assert response.status_code == 200
    assert shown in html.unescape(response.text)


def test_any_state_survives_its_link():
    for given in ("s_nop 0 ; é&=#\n", bytes(range(256))):
        state = State(given, ("gfx90a:xnack+",), 64, False, "bytes", 1, 0, 2, True, "a<b>&c d", "RDNA 3", 32)
        assert read_state(pairs(link_query(state).encode())) == state


def upload(client, data, path="/listing.json", **form):
    return client.post(path, files={"file": ("kernels.o", data)}, data=form, headers=PAGE)


def test_an_uploaded_kernel_lists_as_in_llvm_objdump(client, code_object, scale):
    [found] = upload(client, code_object.read_bytes()).json()["builds"]
    assert (found["target"], [(it["name"], it["wave"]) for it in found["functions"] if it["kind"] == "kernel"]) == (
        "gfx1030",
        [("scale", 64), ("clear", 64)],
    )
    rows = client.post("/listing.json", data=found["functions"][0]["parameters"]).json()["rows"]
    assert [(row["offset"], row["text"], row.get("destination")) for row in rows] == scale
    assert any(destination for _, _, destination in scale)


@pytest.mark.parametrize("media_type", ["application/octet-stream", "application/x-www-form-urlencoded"])
def test_the_file_may_be_the_whole_body(client, code_object, media_type):
    answer = client.post(
        "/listing.json?containing=SCA", content=code_object.read_bytes(), headers={"content-type": media_type}
    )
    assert "clear" not in (names := [it["name"] for it in answer.json()["builds"][0]["functions"]])
    assert "scale" in names


def test_a_bundle_lists_each_target_or_the_one_asked_for(client, code_object, tmp_path):
    other = build(tmp_path, "other.o", "-c", "-mcpu=gfx90a")
    targets = "hipv4-amdgcn-amd-amdhsa--gfx1030,hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+"
    files = [f"--input={code_object}", f"--input={other}", f"--output={tmp_path}/both"]
    run(f"clang-offload-bundler-22 --type=bc --compress --targets={targets}", *files, check=True)
    data = (tmp_path / "both").read_bytes()
    assert [it["target_id"] for it in upload(client, data).json()["builds"]] == ["gfx1030", "gfx90a:xnack+"]
    assert [it["target"] for it in upload(client, data, target="MI250").json()["builds"]] == ["gfx90a"]
    assert "only for gfx1030, gfx90a" in upload(client, data, target="gfx900").json()["error"]["message"]


def assembled(tmp_path, text):
    run("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj -o", tmp_path / "a.o", input=text, check=True)
    return tmp_path / "a.o"


def test_a_file_without_symbols_lists_its_sections(client, tmp_path):
    [found] = upload(client, assembled(tmp_path, "s_endpgm\n").read_bytes()).json()["builds"]
    assert [(it["name"], it["kind"], it["size"]) for it in found["functions"]] == [(".text", "section", 4)]


def test_the_answer_for_thousands_of_kernels_is_bounded(client, tmp_path, monkeypatch):
    file = assembled(tmp_path, "".join(f".globl k{n}\nk{n}: s_endpgm\n" for n in range(2500)))
    page = upload(client, file.read_bytes(), "/listing").text
    assert (page.count("/?code="), "2,500 functions in kernels.o, 2,000 listed" in page) == (2000, True)
    assert ">k2499<" in upload(client, file.read_bytes(), "/listing", containing="k249").text
    monkeypatch.setattr(contents, "MOST_CODE", 41)
    assert len(contents.list_contents(file.read_bytes(), Budget())[0].entries) == 10


def test_listing_a_file_stops_when_its_time_is_up(tmp_path):
    with pytest.raises(Overrun):
        contents.list_contents(assembled(tmp_path, "k: s_endpgm\n").read_bytes(), Allowance((100, -1.0), 100))


def test_names_stay_text(client, tmp_path):
    name = "<img src=x onerror=alert(1)>&'"
    file = assembled(tmp_path, f'.globl "{name}"\n"{name}": s_endpgm\n')
    listed = client.post("/listing", files={"file": ("<img src=x>.o", file.read_bytes())})
    link = html.unescape(re.search(r'href="(/\?code=[^"]*)"', listed.text)[1])
    for page in (listed, client.get(link), client.get(f"{link}&to=gfx1100")):
        assert "<img src=x" not in page.text
        assert name in html.unescape(page.text)


def test_a_paste_chooses_its_target_or_is_told_that_it_is_assumed(client):
    assert 'data-target="gfx1100"' in upload(client, "s_endpgm ; bfb00000".encode("utf-16"), "/listing").text
    assert "assumed</small>" in upload(client, b"bf810000", "/listing").text
    assert 'data-target="gfx1100"' in client.get("/", params={"q": "s_endpgm ; bfb00000"}).text


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda data: data[:700], "truncated|cut short"),
        (lambda data: data[:30], "truncated|cut short"),
        (lambda data: data[:58] + b"\x07\x00" + data[60:], "corrupt"),
        (lambda data: b"\0" + data[1:], "binary data"),
        (lambda data: b"", "empty"),
        (lambda data: b"!<arch>\n" + data, "static library"),
        (lambda data: "s_nop 0".encode("utf-16-le"), "UTF-16"),
    ],
)
def test_bad_files_get_a_clear_error(client, code_object, damage, said):
    answer = upload(client, damage(code_object.read_bytes()), "/listing")
    assert answer.status_code == 400
    assert re.search(f'role="alert">kernels.o: .*({said})', answer.text)


def test_a_form_cut_short_is_refused(client):
    body = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\ns_endpgm'
    for media_type in ("multipart/form-data; boundary=x", "multipart/form-data"):
        answer = client.post("/listing.json", content=body, headers={"content-type": media_type})
        assert (answer.status_code, answer.json()["error"]["code"]) == (400, "bad-body")


def test_text_files_and_raw_code_open_too(client):
    for data, form in ((b"\xef\xbb\xbfs_endpgm\r\n", {}), (b"\x00\x00\x81\xbf", {"format": "raw"})):
        [row] = upload(client, data, target="gfx900", **form).json()["rows"]
        assert (row["text"], row["bytes"]) == ("s_endpgm", "000081bf")
    assert "name a target" in upload(client, b"\x00\x00\x81\xbf", format="raw").json()["error"]["message"]


def test_undecodable_bytes_and_refused_lines_stay_in_place(client):
    rows = client.get("/listing.json", params={"q": "bf800000 ffffffff bf810000", "target": "gfx900"}).json()["rows"]
    assert [(row["offset"], row.get("text")) for row in rows] == [(0, "s_nop 0"), (4, None), (8, "s_endpgm")]
    rows = client.get("/listing.json", params={"q": "s_nop 0\nv_nonsense\ns_endpgm"}).json()["rows"]
    assert [(row["line"], row["bytes"]) for row in rows] == [(1, "000080bf"), (2, ""), (3, "000081bf")]


def test_the_page_opens_at_the_pc(client):
    dump = "".join(f"{'=>' if n == 250 else '  '} {0x7F0000001000 + 4 * n:#x}:\t0xbf800000\n" for n in range(300))
    page = client.post("/listing", data={"q": dump, "target": "gfx900"}).text
    assert re.search(r'id="selected"(?:(?!</tr>).)*>7f00000013e8<(?:(?!</tr>).)*- PC', page, re.DOTALL)


def test_no_branch_is_followed_over_missing_bytes(client):
    dump = "0x7f0000001000:\t0xbf820001\n0x7f0000002000:\t0xbf800000\t0xbf810000\n"
    rows = client.get("/listing.json", params={"q": dump, "target": "gfx900"}).json()["rows"]
    assert (rows[0]["text"], rows[0].get("destination")) == ("s_branch 1", None)


def test_a_function_too_long_for_a_query_opens_from_a_button(client, tmp_path):
    file = assembled(tmp_path, f".globl k\nk:\n{kernel(2000)}\n")
    value = html.unescape(re.search('name="open" value="([^"]*)"', upload(client, file.read_bytes(), "/").text)[1])
    page = client.post("/", data={"open": value, "q": "what was in the box"}).text
    assert ("<title>k on gfx900" in page, '<input type="hidden" name="code"' in page) == (True, True)


def test_a_kernel_s_link_keeps_what_its_occupancy_depends_on(client, tmp_path):
    block = ".amdhsa_next_free_vgpr 128\n.amdhsa_next_free_sgpr 8\n.amdhsa_group_segment_fixed_size 1024"
    file = assembled(
        tmp_path, f".globl k\nk: s_nop 0\ns_endpgm\n.rodata\n.amdhsa_kernel k\n{block}\n.end_amdhsa_kernel\n"
    )
    [function] = upload(client, file.read_bytes()).json()["builds"][0]["functions"]
    page = client.get("/", params=function["parameters"]).text
    assert ("1,024 B LDS" in page, "2 of 10 waves" in page) == (True, True)


def test_a_mistake_in_the_form_keeps_the_paste(client):
    answer = client.post("/listing", data={"q": "s_nop 77", "target": "gfx9000"}, headers=PAGE)
    assert ("unknown target" in answer.text, "s_nop 77</textarea>" in answer.text) == (True, True)


@pytest.mark.parametrize(
    ("form", "code"),
    [
        ({"code": pack(b"\0" * 400)[:-3]}, "damaged-link"),
        ({"code": pack(bytes(33 << 20))}, "link-too-large"),
        ({"code": pack(bytes(20 << 20))}, "too-much-work"),
        ({"q": "s_nop 0", "target": "all"}, "bad-parameter"),
        ({"q": "s_nop 0", "address": "1g1"}, "bad-parameter"),
        ({}, "missing-parameter"),
    ],
)
def test_bad_requests_name_their_cause(client, form, code):
    answer = client.get(f"/listing.json?{urlencode(form)}")
    assert (answer.status_code, answer.json()["error"]["code"]) == (400, code)


def test_every_link_is_under_the_sub_path(client, code_object):
    from starlette.testclient import TestClient

    with TestClient(client.app, root_path="/gpu") as mounted:
        pages = [
            mounted.get("/gpu/listing"),
            upload(mounted, code_object.read_bytes(), "/gpu/listing"),
            mounted.post("/gpu/listing", data={"q": "v_mac_f32 v1, v2, v3"}),
            mounted.post("/gpu/listing/port", data={"q": "v_mac_f32 v1, v2, v3", "to": "gfx1030"}),
        ]
    for page in pages:
        assert (page.status_code, page.url.path[:5]) == (200, "/gpu/")
        assert not re.findall(r'(?:href|src|action|hx-post)="(?!/gpu/|#)[^"]*', page.text)


def test_a_branch_stays_in_its_section(client):
    text = 's_nop 0\ns_nop 1\n.section .text.b,"ax",@progbits\ns_branch on\non: s_endpgm\n.text\ns_branch elsewhere'
    page = client.get("/listing", params={"q": f".globl elsewhere\n{text}"}).text
    assert re.findall(r"→ line (\d+)", page) == ["6"]


def test_a_row_s_link_to_the_explorer_keeps_bits_that_its_text_leaves_out(client):
    page = client.get("/listing", params={"q": "s_waitcnt 0x3f70\ns_endpgm", "target": "gfx900"}).text
    assert 'href="/?q=s_waitcnt+0x3f70&amp;target=gfx900"' in page
