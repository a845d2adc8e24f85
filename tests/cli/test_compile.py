"""`gfxlens compile`, with real compilers."""

import json
import subprocess
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

import isa_db
from app.cli import main
from app.permalinks import read_state
from tests.programs import require_program

SOURCES = Path(__file__).parents[1] / "sources"


@pytest.fixture
def gfxlens(capsys):
    def run(file, *words, program="clang-22"):
        compiler = [f"--{program.partition('-')[0]}", require_program(program)] if program else []
        status = main(["compile", str(SOURCES / file), *compiler, *words])
        return status, *capsys.readouterr()

    return run


def functions(output):
    return {function["name"]: function["builds"] for function in json.loads(output)["functions"]}


def mnemonics(build):
    return [instruction["text"].split()[0] for instruction in build["instructions"]]


def test_multiply_add_with_links(gfxlens):
    words = ["-t", "tahiti", "-t", "tonga", "--json", "--link", "--", "-denormal-fp-math-f32=preserve-sign"]
    status, output, _ = gfxlens("multiply_add.ll", *words, program="llc-22")
    assert status == 0
    expected = {
        "in_place": ("v_mac_f32_e32", 4),
        "scalar_square": ("v_mac_f32_e64", 8),
        "scalar_addend": ("v_mad_f32", 8),
    }
    for name, (mnemonic, size) in expected.items():
        for build, target in zip(functions(output)[name], ["gfx600", "gfx802"], strict=True):
            assert (mnemonics(build), build["size"]) == ([mnemonic], size)
            assert build["instructions"][0]["link"] == build["link"]
            state = read_state(parse_qsl(urlsplit(build["link"]).query))
            (linked,) = isa_db.decode(state.text, state.targets)
            assert (linked.target, linked.instructions[0].text) == (target, build["instructions"][0]["text"])


def test_division_with_two_sets_of_flags(gfxlens):
    words = ["-t", "gfx906", "--function", "ratio", "--", "--", "-fno-hip-fp32-correctly-rounded-divide-sqrt"]
    status, output, _ = gfxlens("ratio.cu", "--json", *words)
    ((exact, fast),) = functions(output).values()
    sequence = {"v_div_scale_f32": 2, "v_div_fmas_f32": 1, "v_div_fixup_f32": 1}
    assert status == 0
    assert sequence.items() <= fast["difference"]["removed"].items()
    assert not sequence.keys() & mnemonics(fast)
    assert fast["difference"]["size"] == fast["size"] - exact["size"] < 0
    text = gfxlens("ratio.cu", *words)[1]
    assert "from gfx906 to gfx906 -fno-hip" in text
    assert "-2   v_div_scale_f32" in text


def test_a_retired_name_is_an_error_that_names_its_replacement(gfxlens):
    status, output, errors = gfxlens("take_stock.ll", "-t", "gfx1030", program="llc-22")
    assert (status, output) == (1, "")
    assert "take_stock.ll:6: error" in errors
    assert "atomicrmw usub_sat" in errors
    status, _, errors = gfxlens("accumulate.hip", "-t", "gfx90a")
    assert status == 1
    assert "llvm.amdgcn.raw.ptr.buffer.atomic.fadd" in errors


def test_an_older_llc_shows_the_instruction_where_the_target_has_it(gfxlens):
    status, output, errors = gfxlens("take_stock.ll", "-t", "gfx1010", "-t", "gfx1030", program="llc-19")
    assert status == 1
    assert "global_atomic_csub v0, v[0:1], v2, off glc" in output
    assert "is absent on gfx1010" in errors


def test_a_crash_of_the_compiler_is_explained(gfxlens, tmp_path):
    file = tmp_path / "clock.ll"
    file.write_text("define void @f() {\n  call void @llvm.amdgcn.s.dcache.wb()\n  ret void\n}\n")
    status, _, errors = gfxlens(file, "-t", "gfx600", program="llc-22")
    assert status == 1
    assert "llvm.amdgcn.s.dcache.wb (line 2) is absent on gfx600" in errors
    assert "Stack dump" not in errors


def test_a_file_as_windows_saves_it(gfxlens, tmp_path):
    file = tmp_path / "SAVED.LL"
    file.write_bytes(b"\xef\xbb\xbf; caf\xe9\n" + (SOURCES / "multiply_add.ll").read_bytes().replace(b"\n", b"\r\n"))
    assert gfxlens(file, program="llc-22") == (0, gfxlens("multiply_add.ll", program="llc-22")[1], "")
    file.write_bytes(b"caf\xe9")
    status, output, _ = gfxlens(file, "--json", program="llc-22")
    assert status == 1
    assert f"{file}:1:1" in json.loads(output)["builds"][0]["diagnostics"][0]["message"]


def test_a_processor_that_the_compiler_does_not_know(gfxlens):
    status, output, errors = gfxlens("multiply_add.ll", "-t", "gfx1250", program="llc-19")
    assert (status, output) == (1, "")
    assert "gfx1250" in errors


@pytest.mark.parametrize("target", ["gfx803", "gfx942", "gfx1100"])
def test_opencl_reads_as_clang_prints_it(gfxlens, target):
    command = [require_program("clang-22"), "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib", "-O3", "-S"]
    listing = subprocess.check_output([*command, "-o-", SOURCES / "halve.cl"], text=True)
    body = listing.partition("\nhalve:")[2].partition(".section")[0].splitlines()
    (build,) = functions(gfxlens("halve.cl", "-t", target, "--json")[1])["halve"]
    assert mnemonics(build) == [line.split()[0] for line in body if line[:1] == "\t" and line[1:2].isalpha()]


def test_each_function_is_read_with_its_own_wave_size(gfxlens, tmp_path):
    body = "{\n%less = fcmp olt float %a, %b\n%r = select i1 %less, float %c, float %a\nret float %r\n}\n"
    heads = [
        f"define amdgpu_cs float @{name}(float %a, float %b, float %c) {mark}" for name, mark in ("n ", ("w", "#0"))
    ]
    file = tmp_path / "waves.ll"
    file.write_text("".join(head + body for head in heads) + 'attributes #0 = {"target-features"="+wavefrontsize64"}')
    found = functions(gfxlens(file, "-t", "gfx1030", "--json", program="llc-22")[1])
    assert [found[name][0]["instructions"][0]["text"].split()[1] for name in "nw"] == ["vcc_lo,", "vcc,"]


@pytest.mark.parametrize(
    ("origin", "target", "wave"),
    [
        (["-mcpu=gfx900"], "gfx942", []),
        (["-mcpu=gfx900"], "gfx1100", []),
        (["-mcpu=gfx1201"], "gfx803", []),
        (["-mcpu=gfx1030", "-mwavefrontsize64"], "gfx1100", ["-mwavefrontsize64"]),
        (["-mcpu=gfx1030", "-mwavefrontsize64"], "gfx1250", []),
    ],
)
def test_ir_that_clang_wrote_for_another_processor(gfxlens, tmp_path, origin, target, wave):
    source, file = tmp_path / "k.cl", tmp_path / "k.ll"
    source.write_text("int pick(float a, float b, int c, int d) { return (a < b ? c : d) + c + d; }")
    command = [require_program("clang-22"), "--target=amdgcn-amd-amdhsa", "-nogpulib", "-O3", "-S", "-emit-llvm"]
    subprocess.run([*command, *origin, source, "-o", file], check=True)
    status, output, _ = gfxlens(file, "-t", target, "--json", program="llc-22")
    [direct] = functions(gfxlens(source, "-t", target, "--json", "--", *wave)[1])["pick"]
    assert (status, functions(output)["pick"][0]["instructions"]) == (0, direct["instructions"])
    assert [it["code"] for it in json.loads(output)["builds"][0]["diagnostics"]] == ["retargeted"]


def test_the_newest_compiler_on_the_path_is_chosen(gfxlens, tmp_path, monkeypatch):
    (tmp_path / "llc").symlink_to(require_program("llc-19"))
    (tmp_path / "llc-22").symlink_to(require_program("llc-22"))
    monkeypatch.setenv("PATH", str(tmp_path))
    output = gfxlens("multiply_add.ll", "--json", program=None)[1]
    assert json.loads(output)["builds"][0]["command"].startswith(f"{tmp_path}/llc-22 ")
    status, _, errors = gfxlens("ratio.cu", program=None)
    assert status == 2
    assert "no clang on PATH" in errors


@pytest.mark.parametrize(
    ("file", "words", "status", "cause"),
    [
        ("missing.cl", [], 2, "No such file"),
        ("notes.txt", [], 2, "must end in"),
        ("halve.cl", ["-t", "gfx9999"], 2, "unknown target"),
        ("halve.cl", ["--clang", "no-such-clang"], 2, "no such program"),
        ("halve.cl", ["--function", "double"], 2, "the file has halve"),
        ("halve.cl", ["--", "-mcpu=gfx900"], 2, "with --target"),
        ("halve.cl", ["--", "-fno-such-flag"], 1, "unknown argument"),
        ("halve.cl", ["--", "-S"], 1, "no code object"),
    ],
)
def test_mistakes(gfxlens, file, words, status, cause):
    answer = gfxlens(file, *words)
    assert answer[:2] == (status, "")
    assert cause in answer[2]


@pytest.mark.parametrize("architecture", ["amdgcn", "amdgpu9.42"])
def test_the_system_in_a_triple_is_kept(gfxlens, tmp_path, architecture):
    (file := tmp_path / "k.ll").write_text(
        f'target triple = "{architecture}-amd-amdhsa"\ndefine amdgpu_kernel void @k() {{\n  ret void\n}}\n'
    )
    status, output, _ = gfxlens(file, "-t", "gfx1100", "--json", program="llc-22")
    assert status == 0 and "-mtriple=amdgcn-amd-amdhsa " in json.loads(output)["builds"][0]["command"]


def test_an_instructions_link_opens_its_own_diagram(gfxlens, client):
    _, output, _ = gfxlens("halve.cl", "-t", "gfx900", "--link")
    [link] = [line.split()[-1] for line in output.splitlines() if "s_endpgm" in line]
    assert "<title>s_endpgm on gfx900" in client.get(f"/?{urlsplit(link).query}").text
