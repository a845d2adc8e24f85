"""Code objects made by LLVM's own tools, whole and damaged."""

import hashlib
import os
import random
import struct
import zlib
from functools import partial

import pytest

from isa_db.inputs.objects import choose_functions, is_code_object, open_code_objects, read_code_objects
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


SHADERS = """
define amdgpu_ps float @pixel(float %a) "target-features"="+wavefrontsize64" {
  %b = fadd float %a, 1.0
  ret float %b }
define amdgpu_cs void @compute() "target-features"="+wavefrontsize32" { ret void }
"""
PAL_3 = """
.type _amdgpu_cs_main,@function
_amdgpu_cs_main: s_endpgm
.amdgpu_pal_metadata
amdpal.version: [3, 0]
amdpal.pipelines:
  - .hardware_stages:
      .cs: {.wavefront_size: %d, .vgpr_count: 7}
.end_amdgpu_pal_metadata
"""


def test_wave_sizes_in_pal_s_registers(run, tmp_path):
    run("llc-22 -mtriple=amdgcn--amdpal -mcpu=gfx1030 -filetype=obj -o k.o", input=SHADERS)
    (found,) = open_code_objects(tmp_path / "k.o")
    assert [(kernel.name, kernel.wave) for kernel in found.kernels] == [("pixel", 64), ("compute", 32)]
    assert [(part.wave, part.labels) for part in found.all_code()] == [(64, {0: "pixel"}), (32, {0: "compute"})]


@pytest.mark.parametrize("wave", [32, 64])
def test_wave_size_in_pal_s_metadata(wave, run, tmp_path):
    run("llvm-mc-22 -triple=amdgcn--amdpal -mcpu=gfx1100 -filetype=obj -o k.o", input=PAL_3 % wave)
    (found,) = open_code_objects(tmp_path / "k.o")
    assert [(kernel.wave, kernel.metadata[".vgpr_count"]) for kernel in found.kernels] == [(wave, 7)]


def test_a_kernel_s_descriptor_and_metadata(run, tmp_path):
    ir = "@lds = addrspace(3) global [24 x i32] poison\n"
    ir += "define amdgpu_kernel void @k() { store volatile i32 1, ptr addrspace(3) @lds\n ret void }"
    run("llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj -o k.o", input=ir)
    (kernel,) = next(open_code_objects(tmp_path / "k.o")).kernels
    assert (len(kernel.descriptor), kernel.descriptor[0], kernel.metadata[".group_segment_fixed_size"]) == (64, 96, 96)


def test_the_header_of_a_mesa_kernel_is_not_code(run, tmp_path):
    ir = "define amdgpu_kernel void @a() { ret void }\ndefine amdgpu_kernel void @b() { ret void }"
    run("llc-22 -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx1030 -filetype=obj -o k.o", input=ir)
    (found,) = open_code_objects(tmp_path / "k.o")
    parts = [(part.address, part.wave, part.labels, bytes(part.code[:4])) for part in found.all_code()]
    assert parts == [(256, 32, {0: "a"}, KERNEL_CODE[4:]), (768, 32, {0: "b"}, KERNEL_CODE[4:])]
    assert set(next(found.all_code()).code[4:].cast("I")) == {0xBF800000}  # s_nop, up to the next header


def test_a_descriptor_among_the_code_is_not_code(run, tmp_path):
    run(f"{ASSEMBLE} -mcpu=gfx1030 -o k.o", input=PROGRAM.replace(".rodata", ".text"))
    (found,) = open_code_objects(tmp_path / "k.o")
    assert [(part.name, part.size) for part in found.all_code()] == [(".text", 64), (".text.cold", 4)]


def test_offload_binaries_bare_and_in_a_linked_openmp_program(elf, run, tmp_path):
    image = "--image=file=k.o,triple=amdgcn-amd-amdhsa,kind=openmp,arch=gfx1030"
    run(f"llvm-offload-binary-22 -o k.bin {image} {image}:xnack-")
    run("llvm-offload-wrapper-22 --kind=openmp --triple=x86_64-pc-linux-gnu -o host.bc k.bin")
    run("llc-22 -filetype=obj -relocation-model=pic host.bc")
    run("ld.lld-22 -shared host.o -o host.so")
    for name in ("k.bin", "host.so"):
        chosen = choose_functions(partial(open_code_objects, tmp_path / name), [], ["k"])
        found = [(it.target_id, bytes(it.functions[0].code)) for it in chosen]
        assert found == [("gfx1030", KERNEL_CODE), ("gfx1030:xnack-", KERNEL_CODE)]
    assert refusal((tmp_path / "k.bin").read_bytes()[:-100]).code == "truncated-file"


def test_an_unlinked_openmp_object_is_called_so(run, tmp_path):
    source = "int main() {\n#pragma omp target\n;\n}"
    run("clang-22 -x c -fopenmp --offload-arch=gfx90a -nogpulib -c - -o k.o", input=source)
    assert "not linked yet" in refusal((tmp_path / "k.o").read_bytes()).message


def test_r600_is_named(run, tmp_path):
    run("llc-22 -mtriple=r600 -mcpu=cypress -filetype=obj -o k.o", input="define amdgpu_kernel void @k() { ret void }")
    assert "R600" in refusal((tmp_path / "k.o").read_bytes()).message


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
