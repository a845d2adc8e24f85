"""Code objects made by LLVM's own tools, whole and damaged."""

import hashlib
import os
import random
import struct
import zlib

import pytest

from isa_db.inputs.objects import is_code_object, open_code_objects, read_code_objects
from isa_db.results import RequestError
from isa_db.store.database import query

KERNEL_CODE, HELPER_CODE = bytes.fromhex("030080bf000081bf"), bytes.fromhex("1e2080be")  # on gfx1030
PROGRAM = """
.text
.globl k
.type k,@function
.p2align 8
k:  s_nop 3
    s_endpgm
.size k, 8
.type helper,@function
helper:
    s_setpc_b64 s[30:31]
.section .text.cold,"ax"
    s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
    .amdhsa_next_free_vgpr 1
    .amdhsa_next_free_sgpr 1
.end_amdhsa_kernel
"""
ASSEMBLE = "llvm-mc-22 -triple=amdgcn-amd-amdhsa -filetype=obj"


@pytest.fixture
def elf(run, tmp_path):
    run(f"{ASSEMBLE} -mcpu=gfx1030 -o k.o", input=PROGRAM)
    return (tmp_path / "k.o").read_bytes()


@pytest.fixture
def bundle(elf, run, tmp_path):
    run(f"{ASSEMBLE} -mcpu=gfx900 -o vega.o", input=PROGRAM)

    def bundle(version=None):
        run(
            "clang-offload-bundler-22 -type=o -bundle-align=4096 -input=/dev/null -input=k.o -input=vega.o "
            "-output=k.fb "
            "-targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx1030,hipv4-amdgcn-amd-amdhsa--gfx900"
            + " -compress"
            * bool(version),
            env={**os.environ, "COMPRESSED_BUNDLE_FORMAT_VERSION": str(version or 3)},
        )
        return (tmp_path / "k.fb").read_bytes()

    return bundle


def first_version(plain):
    """No current tool writes version 1, or zlib where it has zstd."""
    return b"CCOB" + struct.pack("<HHI8s", 1, 0, len(plain), hashlib.md5(plain).digest()) + zlib.compress(plain)


def summary(data, **options):
    return [(found.processor, found.wave, len(found.sections)) for found in read_code_objects(data, **options)]


def refusal(data, **options):
    with pytest.raises(RequestError) as raised:
        summary(data, **options)
    return raised.value


BOTH = [("gfx1030", 32, 2), ("gfx900", 64, 2)]


def test_every_processor(run, tmp_path):
    for (name,) in query("SELECT name FROM target"):
        run(f"{ASSEMBLE} -mcpu={name} -o k.o", input="s_endpgm")
        assert summary((tmp_path / "k.o").read_bytes()) == [(name, None, 1)]


@pytest.mark.parametrize(
    ("flags", "wave"),
    [("gfx803", 64), ("gfx942", 64), ("gfx1100", 32), ("gfx1100 -mwavefrontsize64", 64), ("gfx1250", 32)],
)
def test_wave_size_of_a_compiled_kernel(flags, wave, run, tmp_path):
    (tmp_path / "k.cl").write_text("kernel void k(global int *p) { *p = 1; }")
    run(f"clang-22 --target=amdgcn-amd-amdhsa -nogpulib -O2 -c k.cl -mcpu={flags}")
    (found,) = open_code_objects(tmp_path / "k.o")
    assert [(kernel.name, kernel.wave) for kernel in found.kernels] == [("k", wave)]


def test_functions_and_sections(elf):
    (found,) = read_code_objects(elf)
    assert [(f.name, f.address, bytes(f.code), f.is_kernel, f.wave) for f in found.functions] == [
        ("k", 0, KERNEL_CODE, True, 32),
        ("helper", 8, HELPER_CODE, False, 32),
    ]
    assert [(section.name, bytes(section.code)) for section in found.sections] == [
        (".text", KERNEL_CODE + HELPER_CODE),
        (".text.cold", KERNEL_CODE[4:]),
    ]


def test_shared_object_whole_and_stripped(elf, run, tmp_path):
    run("ld.lld-22 -shared k.o -o k.so")
    address = int(run("llvm-nm-22 k.so").split(" T k\n")[0][-16:], 16)
    run("llvm-strip-22 k.so -o stripped.so")
    for name in ("k.so", "stripped.so"):
        (found,) = open_code_objects(tmp_path / name)
        assert [(k.name, k.address, bytes(k.code)) for k in found.kernels] == [("k", address, KERNEL_CODE)]
    run("llvm-objcopy-22 --strip-sections k.so bare.so")
    (found,) = open_code_objects(tmp_path / "bare.so")
    assert (found.functions, [(s.address, bytes(s.code[:8])) for s in found.sections]) == ([], [(address, KERNEL_CODE)])


@pytest.mark.parametrize("version", [None, 1, 2, 3])
def test_bundle(version, bundle):
    data = first_version(bundle()) if version == 1 else bundle(version)
    assert data[:5] == (b"CCOB%c" % version if version else b"__CLA")
    assert is_code_object(data[:24])
    assert summary(data) == BOTH


def test_host_file_with_many_bundles(bundle, run, tmp_path):
    bundles = [bundle(), bundle(3), first_version(bundle()), bundle(2)]
    (tmp_path / "fat").write_bytes(b"".join(data + bytes(-len(data) % 4096) for data in bundles))
    run("llvm-mc-22 -triple=x86_64-linux -filetype=obj -o host.o", input='.section .hip_fatbin,"a"\n.incbin "fat"')
    assert summary((tmp_path / "host.o").read_bytes()) == BOTH * 4


def test_files_without_gpu_code(run, tmp_path):
    run("llvm-mc-22 -triple=x86_64-linux -filetype=obj -o host.o", input="ret")
    assert ".hip_fatbin" in refusal((tmp_path / "host.o").read_bytes()).message
    assert refusal(b"s_endpgm").code == "no-gpu-code"
    assert not is_code_object(b"CCOB is text")
    (tmp_path / "empty").touch()
    with pytest.raises(RequestError, match="empty"):
        next(open_code_objects(tmp_path / "empty"))


def test_every_truncation_is_refused(elf, bundle):
    for data in (elf, bundle(), bundle(3), first_version(bundle())):
        for length in range(24, len(data), 7):
            assert refusal(data[:length]).code == "truncated-file"


def test_damage_to_compressed_data_is_noticed(bundle):
    data = bundle(3)
    for position in range(48, len(data) - 4, 5):
        damaged = data[:position] + bytes([data[position] ^ 0x55]) + data[position + 1 :]
        assert refusal(damaged).code in ("corrupt-file", "truncated-file")


def test_unpacked_size_is_limited(bundle):
    data = bundle(3)
    assert refusal(data[:16] + struct.pack("<Q", 1 << 40) + data[24:]).code == "unpacked-size-limit"
    assert refusal(data * 20, max_unpacked=100_000).code == "unpacked-size-limit"
    understated = b"CCOB" + struct.pack("<HHI8x", 1, 0, 100) + zlib.compress(bytes(1 << 24))
    assert refusal(understated).code == "corrupt-file"


def test_random_damage_raises_nothing_else(elf, bundle):
    chance, refused = random.Random(6), 0
    for data in [elf] * 600 + [bundle()] * 200:
        damaged = bytearray(data)
        for _ in range(4):
            damaged[chance.randrange(len(elf))] = chance.choice([0, 1, 0x80, 0xFF])
        try:
            summary(bytes(damaged))
        except RequestError:
            refused += 1
    assert 0 < refused < 800
