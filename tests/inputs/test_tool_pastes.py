"""What the real tools print must give back the bytes that they were shown."""

import random
from array import array

import pytest

from isa_db.inputs.pastes import looks_like_code, read_code

NOISE = random.Random(1).randbytes(64)
CONTENTS = {
    "noise": NOISE,
    "short last row": NOISE[:40],
    "repeated rows": NOISE[:32] + bytes(160) + NOISE[:20] + b"\x00\x00\x9f\xbf" * 35,
    "text like hex": NOISE[:32] + b"ab cd  12 |ef| 3" + b"deadbeef",
    "spaces": NOISE[:32] + b"  a             " + b"ab  ",
}
DUMPS = [
    *(f"xxd {flags}" for flags in ["", "-u", "-a", "-e", "-g1", "-g4", "-g8", "-g0", "-c8", "-c32", "-p", "-i", "-d"]),
    *(f"hexdump {flags}" for flags in ["", "-C", "-Cv", "-x"]),
    *(
        f"od {flags}"
        for flags in ["-x", "-tx1", "-tx4", "-Ax -tx1z", "-Ax -tx4z", "-Ad -tx4", "-An -v -tx4", "-Ax -tx2"]
    ),
]


def assert_reads(text, code):
    paste = read_code(text)
    assert (paste.code.hex(), [found for found in paste.diagnostics if found.severity != "note"]) == (code.hex(), [])
    assert looks_like_code(text)


@pytest.mark.parametrize("contents", CONTENTS)
@pytest.mark.parametrize("command", DUMPS)
def test_dump(command, contents, run, tmp_path):
    (tmp_path / "k.bin").write_bytes(CONTENTS[contents])
    assert_reads(run(command, "k.bin"), CONTENTS[contents])


@pytest.mark.parametrize("length", [1, 4, 17, 18, 23, 37])
@pytest.mark.parametrize("command", ["xxd", "xxd -e", "hexdump", "hexdump -C", "od -tx4"])
def test_dump_of_odd_length(command, length, run, tmp_path):
    (tmp_path / "k.bin").write_bytes(NOISE[:length])
    assert read_code(run(command, "k.bin")).code == NOISE[:length]


@pytest.mark.parametrize("command", ["xxd", "xxd -e", "xxd -g4", "hexdump -C"])
def test_dump_whose_spaces_were_collapsed(command, run, tmp_path):
    (tmp_path / "k.bin").write_bytes(NOISE[:40])
    assert_reads("\n".join(" ".join(line.split()) for line in run(command, "k.bin").split("\n")), NOISE[:40])


@pytest.mark.parametrize("command", ["od", "od -b", "od -d", "od -tu4", "od -tu1", "od -c", "xxd -b", "hexdump -d"])
def test_dump_that_is_not_hex_is_refused(command, run, tmp_path):
    (tmp_path / "k.bin").write_bytes(NOISE)
    paste = read_code(run(command, "k.bin"))
    assert (paste.code, paste.diagnostics[0].severity) == (b"", "error")


PROGRAM = """
k:  v_mov_b32 v1, 0x4b4c
    s_mov_b32 s0, elsewhere@rel32@lo
.Lloop:
    s_cbranch_scc1 .Lloop
    .long 0xffffffff
    .fill 8, 4, 0
f:  v_fma_f32 v0, v1, v2, v3
    s_endpgm
.section .rodata
    .long 0x12345678
"""


@pytest.mark.parametrize(
    "command",
    [
        *(f"llvm-objdump-22 {flags}" for flags in ["-d", "-dr", "-dz", "-d --symbolize-operands", "-s", "-s -j .text"]),
        "llvm-readelf-22 -x .text",
        "llvm-readelf-22 -x .text -x .rodata",
    ],
)
def test_view_of_an_object(command, run, tmp_path):
    run("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx1030 -filetype=obj -o k.o", input=PROGRAM)
    run("llvm-objcopy-22 --dump-section .text=k.bin k.o")
    assert_reads(run(command, "k.o"), (tmp_path / "k.bin").read_bytes())


def test_show_encoding_of_compiler_output(run, tmp_path):
    (tmp_path / "k.cl").write_text("kernel void k(global float *p) { *p = *p * 3.5f + p[7]; }")
    run("clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -O2 -S k.cl")
    run("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj -o k.o k.s")
    run("llvm-objcopy-22 --dump-section .text=k.bin k.o")
    listing = run("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -show-encoding k.s")
    assert_reads(listing, (tmp_path / "k.bin").read_bytes())
    assert not looks_like_code((tmp_path / "k.s").read_text())


@pytest.mark.parametrize(
    "command", ["od", "od -b", "od -c", "od -d", "od -tu1", "od -td4", "hexdump -d", "hexdump -b", "xxd -b"]
)
def test_a_dump_that_is_not_in_hex_is_refused_once(command, run, tmp_path):
    (tmp_path / "k.bin").write_bytes(NOISE)
    paste = read_code(run(command, "k.bin"))
    assert (paste.code, [found.code for found in paste.diagnostics]) == (b"", ["not-hex"])


@pytest.mark.parametrize(
    "text",
    [
        f"(gdb) x/2tw $pc\n0x7fff1000 <k>:\t{0xBF810000:032b}\t{0xBF800000:032b}\n",
        "0x7fff1000:\t00000000\t00000000\t10000001\t10111111\n",
        "0x7fff1000:\t12\t34\t56\t78\n",
        "0x7fff1000:\t33751809\t67240705\n",
    ],
)
def test_binary_and_decimal_from_gdb_are_not_taken_for_hex(text):
    paste = read_code(text)
    assert (paste.code, [found.code for found in paste.diagnostics]) == (b"", ["not-hex"])


def test_a_star_without_addresses_names_the_flag(run, tmp_path):
    (tmp_path / "k.bin").write_bytes(CONTENTS["repeated rows"])
    assert "-v" in read_code(run("od -An -tx4", "k.bin")).diagnostics[0].message


@pytest.mark.parametrize("command", ["llvm-objdump-22 -D", "llvm-readobj-22 -x .text"])
def test_only_the_code_of_an_object_is_read(command, run, tmp_path):
    (tmp_path / "k.s").write_text("s_endpgm\n.rodata\n.long 0xbf800000\n.data\n.long 7\n")
    run("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj -o k.o", "k.s")
    assert_reads(run(command, "k.o"), bytes.fromhex("000081bf"))


def test_an_array_of_python():
    assert_reads(repr(array("I", [0xBF810000, 7])), bytes.fromhex("000081bf07000000"))
