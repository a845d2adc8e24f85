"""`--operands` and `gfxlens export`."""

import json

from tests.cli.conftest import compiled


def test_operands_as_text_and_as_json(gfxlens):
    out = gfxlens("encode", "s_addc_u32 s0, s1, 5", "-t", "gfx900", "--operands", "--no-diagram").out
    assert out.splitlines()[2:] == [
        "    sdst   s0  write  u32",
        "    ssrc0  s1  read   u32",
        "    ssrc1  5   read   u32",
        "    Reads s1, scc. Writes s0, scc.",
    ]
    answer = json.loads(gfxlens("decode", "82008501", "-t", "gfx900", "--operands", "--json").out)
    assert answer["results"][0]["instructions"][0]["reads"] == ["s1", "scc"]


def test_operands_of_a_code_object(gfxlens, tmp_path):
    kernels = compiled("gfx900", tmp_path / "kernels.o", "-c")
    assert "Reads " in gfxlens("decode", kernels, "--operands").out
    answer = json.loads(gfxlens("decode", kernels, "--operands", "--json").out)
    assert any(it["writes"] for it in answer["results"][0]["instructions"])


def test_export_takes_one_target(gfxlens):
    assert json.loads(gfxlens("export", "-t", "Tahiti").out)["target"] == "gfx600"
    assert gfxlens("export", "-t", "gfx900", "-t", "gfx906").status == 2
