import json

import pytest

from app.cli import main
from tests.compiled import run


@pytest.fixture
def port(capsys):
    def port(*arguments):
        status = main(["port", *map(str, arguments)])
        return status, *capsys.readouterr()

    return port


def test_what_does_not_port_is_listed_with_its_fix(port):
    status, out, _ = port("v_mac_f32 v1, v2, v3", "s_nop 0", "--from", "gfx900", "-t", "gfx1030")
    assert status == 1
    for said in ("1  encode the same", "1  do not encode", "; line 1", "v_fmac_f32", "that it does not see"):
        assert said in out


def test_a_program_names_its_own_target(port, tmp_path):
    (file := tmp_path / "a.s").write_bytes(b'\xef\xbb\xbf.amdgcn_target "amdgcn-amd-amdhsa--gfx1030"\r\ns_endpgm\r\n')
    status, out, _ = port(file, "-t", "gfx1010,gfx1100", "--json")
    reports = [(it["source"]["target"], it["counts"]["different"]) for it in json.loads(out)["reports"]]
    assert (status, reports) == (0, [("gfx1030", 0), ("gfx1030", 1)])


def test_machine_code_as_text_and_as_bytes(port, tmp_path):
    (file := tmp_path / "a.bin").write_bytes(b"\x00\x00\x81\xbf")
    for given in (["bf810000"], [file, "--format", "raw"]):
        status, out, _ = port(*given, "--from", "gfx900", "-t", "gfx1100", "--all")
        assert (status, "bf810000 -> bfb00000" in out) == (0, True)


def test_a_kernel_s_link_opens_the_same_report(port, client, code_object, scale):
    status, out, _ = port(
        code_object, "-k", "scale", "-t", "gfx900", "--json", "--link", "--server", "http://testserver"
    )
    [report] = json.loads(out)["reports"]
    served = client.get(report["link"].replace("/port?", "/port.json?")).json()
    assert (status, report["source"]) == (1, {"target": "gfx1030", "wave": 64})
    assert served["groups"] == report["groups"]
    assert sum(served["counts"].values()) == len(scale)


def test_names_do_not_steer_the_terminal(port, tmp_path):
    text = '.globl "a\x1b[2J"\n"a\x1b[2J": v_mac_f32 v1, v2, v3\n'
    run("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj -o", tmp_path / "a.o", input=text, check=True)
    _, out, _ = port(tmp_path / "a.o", "-t", "gfx1030")
    assert ("\x1b" in out, "a\\x1b[2J" in out) == (False, True)


def test_bad_commands_and_files_name_their_cause(port, code_object, tmp_path):
    (cut := tmp_path / "cut.o").write_bytes(code_object.read_bytes()[:700])
    for arguments, said in [
        (["s_endpgm", "--from", "gfx900"], "--target"),
        (["s_endpgm", "-t", "gfx900"], "--from"),
        (["; a comment", "--from", "gfx900", "-t", "gfx900"], "no instructions"),
        ([code_object, "--from", "gfx906", "-t", "gfx900"], "only for gfx1030"),
        ([code_object, "-k", "absent", "-t", "gfx900"], "no function with absent"),
        ([cut, "-t", "gfx900"], "truncated"),
    ]:
        status, out, error = port(*arguments)
        assert (status, out) == (2, "")
        assert said in error


def test_a_new_hazard_is_listed_and_mended_in_the_output(gfxlens, tmp_path):
    source, options = "v_rcp_f32 v3, v2\nv_mul_f32 v4, v3, v5\n", ("--from", "gfx90a", "-t", "gfx950")
    status, out, _ = gfxlens("port", *options, stdin=source)
    assert status == 1 and "line 2: v_mul_f32" in out and "fix: s_nop 0" in out
    assert gfxlens("port", *options, "-o", tmp_path / "out.s", stdin=source).status == 0
    assert (tmp_path / "out.s").read_text() == source.replace("\nv_mul", "\ns_nop 0\nv_mul")


def test_output_with_a_marked_line_gives_status_1(gfxlens):
    status, out, err = gfxlens("port", "--from", "gfx900", "-t", "gfx1030", "-o", "-", "v_mac_f32 v1, v2, v3")
    assert status == 1 and out.startswith("v_mac_f32 v1, v2, v3  ; TODO(port): ") and "1 line is marked" in err
