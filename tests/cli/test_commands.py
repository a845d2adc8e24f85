import gzip
import io
import json
import random
import re
import subprocess
import sys
import threading

import pytest

import isa_db
from app import parameters
from app.cli import terminal
from app.permalinks import read_state
from isa_db.program import bulk_listing
from tests.cli.conftest import compiled, tool

LOAD = "global_load_dword v1, v[3:4], off offset:-1"
PROGRAM = f"""top:
  {LOAD} // a comment
  s_add_u32 s0, s0, far@rel32@lo+4
  s_nop 1+2
  s_mov_b32 s0, end-top
  s_cbranch_scc0 top
end:
"""


def rows(listing):
    return re.findall(
        r"^([0-9a-f]{8}):  (?:[0-9a-f]{8} )+ +(.+?)(?:  ; -> \w+|  ; relocation: \S+)?$", listing, re.MULTILINE
    )


def test_encode_draws_one_instruction_and_links_it(gfxlens):
    status, out, err = gfxlens("encode", LOAD, "--link")
    assert (status, err) == (0, "")
    assert "dc509fff 017f0003" in out and "dc308fff 017d0003" in out
    assert "|1111111111111|" in out and "What differs" in out
    assert read_state(parameters.pairs(out.splitlines()[-1].partition("?")[2].encode())).text == LOAD


def test_decode_says_when_it_reads_raw_code(gfxlens):
    for stdin, raw in (b"\0\0\x81\xbf", True), (b"bf810000\x07\n", False), ("bf810000".encode("utf-16"), False):
        status, out, err = gfxlens("decode", "-t", "gfx900", stdin=stdin)
        assert (status, "s_endpgm" in out, "raw machine code" in err) == (0, True, raw)


def test_all_targets_are_grouped_with_the_cleanest_first(gfxlens):
    _, out, _ = gfxlens("decode", "bfb00000", "-t", "all")
    assert out.startswith("gfx1100 to gfx1251:\n") and out.count("s_endpgm") == 1
    assert json.loads(gfxlens("decode", "bfb00000", "-t", "all", "--json")[1])["groups"][0]["rank"] == 1


def test_errors_give_a_status_and_cannot_steer_the_terminal(gfxlens):
    status, out, err = gfxlens("encode", "-t", "vega10", stdin="s_nop 0\ns_nop \x1bc\x1b]0;x\x07\n")
    assert status == 1 and "s_nop 0" in out
    assert "<stdin>:2:7: error" in err and "\x1b" not in err and "\x07" not in err


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["encode", "missing.s"], b"", "No such file"),
        (["decode"], gzip.compress(b"\x7fELF", mtime=0), "gzip"),
        (["decode"], b"BC\xc0\xde\x35\x14\0\0", "LLVM bitcode"),
        (["port", "-", "--from", "gfx900", "-t", "gfx1030"], b"!<arch>\n/\0\0\0", "static library"),
        (["encode", "s_nop 0", "-t", "gfx9000"], b"", "unknown target"),
        (["decode"], "bf810000".encode("utf-16-le"), "UTF-16 without"),
        (["decode"], b"\x7fELF\x02\x01\x01", "truncated"),
        (["mc", "-mattr=+bogus"], b"", "-mattr"),
    ],
)
def test_a_bad_request_names_its_cause(gfxlens, arguments, stdin, cause):
    status, _, err = gfxlens(*arguments, stdin=stdin)
    assert status == 2 and cause in err


@pytest.mark.parametrize(
    ("words", "stdin"), [(["00", "00", "81", "bf"], b""), ([], "bf810000\r\n"), (["-"], b"\0\0\x81\xbf")]
)
def test_decode_reads_arguments_text_and_raw_bytes(gfxlens, words, stdin):
    [result] = json.loads(gfxlens("decode", *words, "-t", "gfx900", "--json", stdin=stdin).out)["results"]
    assert [it["text"] for it in result["instructions"]] == ["s_endpgm"]


@pytest.mark.parametrize("window", [bulk_listing._BLOCK_SIZE, 52])
def test_a_code_object_is_listed_as_llvm_objdump_lists_it(gfxlens, tmp_path, monkeypatch, window):
    monkeypatch.setattr(bulk_listing, "_BLOCK_SIZE", window)
    file = compiled("gfx1030", tmp_path / "kernels.o", "-c", "-mwavefrontsize64")
    dump = tool("llvm-objdump-22", "-d", "--mattr=+wavefrontsize64", file)
    expected = [(at[-8:].lower(), text) for text, at in re.findall(r"^\t(.+?) *// (\w+):", dump, re.MULTILINE)]
    status, out, _ = gfxlens("decode", file)
    assert (status, rows(out)) == (0, expected)
    assert out.startswith("gfx1030, wave64, .text:") and "\nclassify:\n" in out
    labels = {name: int(at, 16) for at, name in re.findall(r"^(\w+) <(\w+)>:", dump, re.MULTILINE)}
    destinations = [
        labels[name] + int(at or "0", 16) for name, at in re.findall(r" <(\w+)\+?(\w*)>$", dump, re.MULTILINE)
    ]
    assert [int(at, 16) for at in re.findall(r"; -> (\w+)", out)] == destinations


def test_kernels_are_listed_and_opened(gfxlens, tmp_path):
    file = compiled("gfx90a", tmp_path / "kernels.o", "-c")
    functions = json.loads(gfxlens("decode", file, "--list", "--json").out)["functions"]
    assert [it["name"] for it in functions if it["kernel"]] == ["gather", "classify"]
    [result] = json.loads(gfxlens("decode", file, "--kernel", "gather", "--json").out)["results"]
    assert (result["name"], result["target"], result["instructions"][-1]["text"]) == ("gather", "gfx90a", "s_endpgm")
    assert "only for gfx90a" in gfxlens("decode", file, "-t", "gfx900").err


def test_data_before_a_function_does_not_swallow_its_start(gfxlens, tmp_path):
    source = ".long 0xbe8000ff\n.type f,@function\nf: s_endpgm\n"
    tool(
        "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-filetype=obj", "-o", tmp_path / "f.o", stdin=source
    )
    status, out, _ = gfxlens("decode", tmp_path / "f.o")
    assert status == 1 and rows(out)[-1] == ("00000004", "s_endpgm")


@pytest.mark.parametrize("repeats", [170, 240])  # an odd and an even number of parts
def test_long_code_is_shared_between_processes_in_order(tmp_path, repeats):
    lines = ["s_mov_b32 s0, 0xbe8000ff", "s_endpgm", "v_fma_f32 v1, v2, s3, 1.0", "s_nop 3"]
    chosen = random.Random(1).choices(lines, k=700)
    code = b"".join(it.code for it in isa_db.encode("\n".join(chosen), ["gfx900"])[0].instructions)
    (file := tmp_path / "code.bin").write_bytes((code + b"\xff" * 4) * repeats)
    command = [sys.executable, "-m", "app", "decode", str(file), "-t", "gfx900"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert [text for _, text in rows(done.stdout) if not text.startswith(";")] == chosen * repeats
    assert done.returncode == 1 and f" {repeats} of the rows" in done.stderr


def test_lookup(gfxlens):
    assert re.search(r"gfx1030.*GLOBAL 0x34", gfxlens("lookup", "GLOBAL_ATOMIC_CSUB").out)
    assert gfxlens("lookup", "global_atomic_csub", "-t", "gfx1010").status == 1
    found = json.loads(gfxlens("lookup", "MIMG", "0xe6", "-t", "gfx1030", "--json").out)
    assert [it["name"] for it in found["instructions"]] == ["image_bvh_intersect_ray"]


@pytest.mark.parametrize(
    ("flags", "stdin"),
    [
        (["-arch=amdgcn", "-mcpu=gfx1010", "-show-encoding"], PROGRAM),
        (["-triple", "amdgcn-amd-amdhsa", "-mcpu=gfx900"], PROGRAM),
        (["-triple=amdgcn", "-mcpu=gfx1100", "-mattr=+wavefrontsize64,-real-true16"], "v_cmp_eq_f16 vcc, v0, v1\n"),
        (
            ["-arch=amdgcn", "-mcpu=tonga", "--disassemble", "-show-encoding"],
            "0xff 0 0x80,0xbe # a\n1 2 3 4\n[0,0,129,191]",
        ),
    ],
)
def test_mc_prints_what_llvm_mc_prints(gfxlens, flags, stdin):
    assert gfxlens("mc", *flags, stdin=stdin) == (0, tool("llvm-mc-22", *flags, stdin=stdin), "")


def test_mc_errors_pass_filecheck(gfxlens, tmp_path):
    test = tmp_path / "offsets.s"
    test.write_text(
        "s_nop 0\n"
        "global_load_dword v1, v[3:4], off offset:4095\n"
        "// CHECK: offsets.s:[[@LINE-1]]:35: error: expected a 12-bit signed offset\n"
        "// CHECK-NEXT: global_load_dword v1\n"
        "// CHECK-NEXT: ^\n"
    )
    status, _, err = gfxlens("mc", "-mcpu=gfx1010", test)
    assert status == 1
    tool("FileCheck-22", "--implicit-check-not=error:", test, stdin=err)


def test_mc_warns_of_bytes_that_do_not_decode(gfxlens):
    status, out, err = gfxlens("mc", "-mcpu=gfx900", "-disassemble", stdin="0 0 0x81 0xbf 255 255 255 255\n")
    assert (status, out) == (0, "\ts_endpgm\n")
    assert err.startswith("<stdin>:1:15: warning: invalid instruction encoding")


def test_compiled_code_that_needs_register_halves_is_read_with_them(gfxlens, tmp_path):
    lines = ["v_mov_b16_e32 v1.h, v1.l", "v_cvt_f16_f32_e32 v0.h, v2", "s_endpgm"]
    flags = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1201", "-mattr=+real-true16", "-filetype=obj"]
    tool("llvm-mc-22", *flags, "-o", file := tmp_path / "f.o", stdin="\n".join(lines))
    status, out, _ = gfxlens("decode", file)
    assert (status, [text for _, text in rows(out)]) == (0, lines) and "true16 on" in out
    [result] = json.loads(gfxlens("decode", file, "--json").out)["results"]
    assert [it["text"] for it in result["instructions"]] == lines
    assert gfxlens("port", file, "-t", "gfx1100").status == 0
    assert gfxlens("decode", file, "--no-true16").status == 1


@pytest.mark.parametrize(
    ("used", "stdin", "meant"),
    [
        ("encode", "bf810000", "decode"),
        ("decode", "s_endpgm", "encode"),
        ("encode", "define amdgpu_kernel void @k() {\n  ret void\n}\n", "compile"),
        ("encode", "s_endpgm v0", None),
        ("decode", "ffffffff", None),
    ],
)
def test_input_for_another_command_names_it(gfxlens, used, stdin, meant):
    status, _, err = gfxlens(used, stdin=stdin)
    assert (status, re.findall(r"which `gfxlens (\w+)` reads", err)) == (1, [meant] if meant else [])


def test_port_knows_raw_code_as_decode_does(gfxlens):
    status, out, _ = gfxlens("port", "--from", "gfx900", "-t", "gfx906", stdin=b"\0\0\x81\xbf")
    assert status == 0 and "1  encode the same" in out


def test_lookup_of_an_intrinsic(gfxlens):
    status, out, _ = gfxlens("lookup", "llvm.amdgcn.raw.buffer.atomic.fadd.f32", "-t", "gfx906")
    assert status == 1 and re.search(r"gfx908 +buffer_atomic_add_f32; without return", out)


def test_a_terminal_sees_that_long_work_goes_on(monkeypatch):
    shown = threading.Event()

    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            if "encoding big.s: 00:0" in text:
                shown.set()

    monkeypatch.setattr(terminal, "_PATIENCE", 0.01)
    monkeypatch.setattr(sys, "stderr", Terminal())
    with terminal.waiting("encoding big.s"):
        assert shown.wait(20)
