"""Lanes and matrices through REST, the command line and the pages."""

import csv
import json
from xml.etree import ElementTree

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from app.api.schema import Answer
from app.cli import main
from isa_db.store.lines import SPEC, SpecError
from isa_db.store.tables import matrices

SHIFT = "v_mov_b32 v0, v1 row_shr:1 row_mask:0x1 bound_ctrl:1"
SHIFTED = ["zero", *range(15), *["kept"] * 48]
PRODUCT = "v_mfma_f32_16x16x4_f32 v[0:3], v4, v5, v[0:3]"
#: A[i][k] is in lane i + 16 * k.
A_CELLS = [[lane, 0, 0, 0, lane % 16, lane // 16] for lane in range(64)]
SOURCE = f"{SHIFT}\n{PRODUCT}\nv_pk_add_f16 v0, v1, v2 op_sel:[1,0]\nv_permlane16_swap_b32 v0, v1\ns_nop 0\n.long 7"


def test_encode_and_decode_add_lanes_where_they_apply(client):
    answer = client.post("/encode", json={"source": SOURCE, "targets": ["gfx950"], "lanes": True}).json()
    Answer.model_validate_json(json.dumps(answer))
    shift, product, packed, swap, *others = encoded = answer["results"][0]["instructions"]
    assert shift["lanes"] == SHIFTED
    assert (list(product["matrices"]), product["matrices"]["A"]) == ([*"ABCD"], A_CELLS)
    assert product["matrix_formulas"]["A"] == {"element": "A[i][k]", "lane": "i + 16 * k", "register": "0", "bit": "0"}
    assert packed["selections"][0]["sources"][0] == {"operand": "src0", "msb": 31, "lsb": 16}
    assert (swap["lanes"][16], swap["swapped_lanes"][0]) == (0, 16)
    assert not any({"lanes", "matrices", "selections"} & it.keys() for it in others)

    query = {"data": shift["bytes"] + product["bytes"], "format": "bytes", "target": "gfx950", "lanes": "true"}
    first, second = client.get("/decode", params=query).json()["results"][0]["instructions"]
    assert (first["lanes"], second["matrices"]) == (SHIFTED, encoded[1]["matrices"])
    plain = client.get("/encode", params={"source": SHIFT, "target": "gfx950"}).json()
    assert "lanes" not in plain["results"][0]["instructions"][0]


def test_matrices_count_towards_the_limit_of_work(client):
    request = {"source": f".rept 20100\n{PRODUCT}\n.endr", "targets": ["gfx942"], "lanes": True}
    assert client.post("/encode", json=request).json()["error"]["code"] == "too-much-work"


def test_downloads(client):
    query = {"bytes": "0000c5d3040b0204", "target": "mi300x", "matrix": "A"}
    heading, *rows = csv.reader(client.get("/matrix.csv", params=query).text.splitlines())
    assert heading == ["lane", "register", "bit", "block", "row", "column"]
    assert [list(map(int, it)) for it in rows] == A_CELLS
    picture = ElementTree.fromstring(client.get("/matrix.svg", params=query | {"colour": "register"}).text)
    assert len(picture.findall("{*}g/{*}rect")) == 64
    for wrong in ({"matrix": "index"}, {"bytes": "000080bf"}, {"bytes": "zz"}, {"target": "all"}, {"target": "gfx900"}):
        assert client.get("/matrix.csv", params=query | wrong).status_code == 400


def test_command_line(capsys):
    assert main(["encode", "-t", "gfx942", "--lanes", f"{SHIFT}\n{PRODUCT}"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "0-15 Z 0 1 2 3" in printed
    assert "A[i][k]: lane = i + 16 * k" in printed
    assert main(["encode", "-t", "gfx942", "--lanes", "--json", SHIFT]) == 0
    assert json.loads(capsys.readouterr().out)["results"][0]["instructions"][0]["lanes"] == SHIFTED
    assert main(["matrix", "A", PRODUCT, "-t", "gfx942", "--as", "csv"]) == 0
    assert capsys.readouterr().out.splitlines()[18] == "17,0,0,0,1,1"
    assert main(["matrix", "A", "s_nop 0", "-t", "gfx942"]) == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [("lane = kk", "unknown variable: kk"), ("lane = k.real", "integer arithmetic"), ("bit = 0", "must set `lane`")],
)
def test_a_mistake_in_a_formula_stops_the_build(tmp_path, monkeypatch, line, message):
    read_forms = matrices.read_forms
    monkeypatch.setattr(matrices, "read_forms", lambda _: read_forms(SPEC))
    (tmp_path / "matrices.txt").write_text(f"rule A gfx11 v_wmma_*\n    {line}\n")
    with pytest.raises(SpecError, match=message):
        list(matrices.rows(tmp_path))


def test_pointing_at_a_matrix(page):
    page.goto("/instructions/v_mfma_f32_16x16x4_f32")
    readout, result = page.locator(".matrices .readout"), page.locator(".matrix[data-name=D]")
    result.locator("tbody tr").nth(6).locator("td").nth(2).hover()
    expect(readout).to_contain_text("D[6][2]: lane 18, v2[31:0]")
    expect(readout).to_contain_text(": lanes 6, 22, 38, 54, v")
    expect(page.locator(".matrix[data-name=A] .linked")).to_have_text(["6", "22", "38", "54"])
    page.mouse.move(0, 0)
    result.get_by_role("group").first.press("ArrowRight")
    expect(readout).to_contain_text("D[6][3]: lane 19, v2[31:0]")

    result.get_by_text("by register and lane").click()
    result.locator(".registers tbody tr").nth(1).locator("td").nth(33).click()
    expect(readout).to_contain_text("D[9][1]: lane 33, v1[31:0]")

    page.get_by_label("Colour by register").check()
    assert "colour=register" in result.get_by_role("link", name="SVG").get_attribute("href")
    assert not Axe().run(page, context=".illustrations").response["violations"]


def test_touching_a_lane(new_page):
    page = new_page(has_touch=True, viewport={"width": 390, "height": 800}, color_scheme="dark")
    page.goto("/instructions/ds_swizzle_b32?target=gfx900")
    page.locator('.to[data-lane="41"] rect').tap(force=True)
    expect(page.locator(".lane-map .readout")).to_contain_text("of lane 46")
    page.locator(".lane-map .rows").press("ArrowDown")
    expect(page.locator(".lane-map .readout")).to_contain_text("Lane 57 reads")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert not Axe().run(page, context=".illustrations").response["violations"]


def test_each_layout_of_an_instruction_is_on_its_page_without_scripts(new_page):
    page = new_page(java_script_enabled=False)
    page.goto("/instructions/v_wmma_f32_16x16x16_f16?target=gfx1200")
    assert page.locator(".illustrations > div > p > b").all_inner_texts()[::2] == [
        "gfx1200, gfx1201",
        "gfx1100 to gfx1153",
        "gfx1250, gfx1251",
    ]
    expect(page.locator(".matrix[data-name=D] tbody").first.locator("tr").nth(8).locator("td").first).to_have_text("16")
