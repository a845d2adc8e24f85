import json

from tests.cli.conftest import compiled

EARLY = "s_memtime s[8:9]\ns_sub_u32 s6, s8, s6\n"


def test_a_finding_gives_status_1_and_its_fix(gfxlens):
    status, out, _ = gfxlens("check", "-t", "gfx906", stdin=EARLY)
    assert status == 1
    assert out.startswith("<stdin>:2:1: warning: gfx906: this reads s8 while s_memtime at line 1")
    assert "fix: s_waitcnt lgkmcnt(0)" in out and "1 missing wait in 2 instructions" in out


def test_a_line_that_does_not_assemble_is_not_reported_as_passing(gfxlens):
    status, out, _ = gfxlens("check", "-t", "gfx906", "v_bad v0")
    assert status == 1 and "no findings" not in out


def test_json_is_what_the_service_answers(gfxlens, client):
    printed = json.loads(gfxlens("check", "-t", "gfx906", "--json", "--live", stdin=EARLY).out)
    assert printed["results"][0].pop("input") == "<stdin>"
    assert printed == client.get("/check", params={"source": EARLY, "target": "gfx906", "live": 1}).json()


def test_compiled_code_passes(gfxlens, tmp_path):
    status, out, _ = gfxlens("check", compiled("gfx1100", tmp_path / "k.o", "-c"))
    assert status == 0 and "of 16 waves" in out and "no findings" in out


def test_what_cannot_be_checked_gives_status_2(gfxlens, tmp_path):
    assert gfxlens("check", "bf800000 bf810000").status == 2
    assert gfxlens("check", "-t", "gfx900", stdin="; nothing\n").status == 2
    assert gfxlens("check", compiled("gfx1100", tmp_path / "k.o", "-c"), "-k", "absent").status == 2
