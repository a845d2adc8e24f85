"""Pasted LLVM IR, HIP, CUDA and OpenCL."""

import subprocess
from pathlib import Path

import pytest

from isa_db.explain.high_level import survey
from isa_db.inputs.languages import MAX_NAMES, language, mentions
from isa_db.results import RequestError
from tests.programs import require_program

SOURCES = Path(__file__).parents[1] / "sources"


def source(name):
    return (SOURCES / name).read_text()


def named(text):
    return [tuple(mention) for mention in mentions(text, language(text))]


def answers(text, *targets):
    findings = survey(text, targets).findings
    return {each.name: [(on.status, *on.instructions) for on in each.targets] for each in findings}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (source("accumulate.hip"), "HIP"),
        (source("take_stock.ll"), "LLVM IR"),
        (source("multiply_add.ll"), "LLVM IR"),
        (source("halve.cl"), "OpenCL"),
        ("#include <cuda_runtime.h>\n" + source("ratio.cu"), "CUDA"),
        ("template <int N>\n__global__\nvoid k(float *s_data) {\n  s_data[0] = 1;\n  v_out = 2;\n}", "HIP"),
        ("__kernel __attribute__((reqd_work_group_size(64,1,1))) void k() {\n global_id = 1;\n}", "OpenCL"),
        ("  %r = tail call float @llvm.amdgcn.rcp.f32(float %x)", "LLVM IR"),
        ("llvm.amdgcn.rcp.f32", "LLVM IR"),
        ("__builtin_amdgcn_rcpf\n", "HIP"),
        ("int a = 0; float y = __builtin_amdgcn_rcpf(x / 2);", "HIP"),
        ("```llvm\ndeclare void @llvm.amdgcn.s.barrier()\n```", "LLVM IR"),
    ],
)
def test_languages(text, expected):
    assert language(text) == expected
    assert language("\ufeff" + text.replace("\n", "\r\n").replace("  ", "\xa0 ")) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "v_rcp_f32 v0, v1 ; __builtin_amdgcn_rcpf(x)",
        "v_rpc_f32 x, y ; __builtin_amdgcn_rcpf(x)",
        "// __global__ void k()\ns_nop 0",
        "/* kernel void k()\n define void @f() */\ns_endpgm",
        "; define void @f() {\ns_nop 0",
        "kernel:\n  s_getpc_b64 s[0:1]\n  s_add_u32 s0, s0, llvm.amdgcn.x@rel32@lo+4",
        "#define A 1\nv_mov_b32 v0, A",
        "7e005501 // __builtin_amdgcn_rcpf(x)",
        "__device__ unsigned code[] = {0x7e005501, 0xbf810000};",
        "__device__ __attribute__((aligned(4))) unsigned code[] = {0x7e005501};",
        "00000000: 5f5f 6465 7669 6365 5f5f 2066 2829 7b7d  __device__ f(){}",
        '__global__ void k() { asm volatile("s_nop 0"); }',
    ],
)
def test_assembly_and_hex_are_left_alone(text):
    assert language(text) is None


def test_compiler_output_is_left_alone():
    command = [
        require_program("clang-22"),
        "--target=amdgcn-amd-amdhsa",
        "-mcpu=gfx900",
        "-nogpulib",
        "-g",
        "-S",
        "-o-",
    ]
    assert language(subprocess.check_output([*command, SOURCES / "halve.cl"], text=True)) is None


def test_buffer_atomic_add():
    found = answers(source("accumulate.hip"), "gfx906", "gfx1030", "gfx908", "gfx90a")
    assert found["llvm.amdgcn.buffer.atomic.fadd.f32"] == [
        ("absent",),
        ("absent",),
        ("without return", "buffer_atomic_add_f32"),
        ("with return", "buffer_atomic_add_f32"),
    ]


def test_clamped_subtraction_and_its_later_names():
    names = ["global_atomic_csub", "global_atomic_csub_u32", "global_atomic_sub_clamp_u32"]
    assert answers(source("take_stock.ll"), "gfx1010", "navi21", "gfx1100", "gfx1200") == {
        "global_atomic_csub": [("absent",), *(("present", name) for name in names)],
        "llvm.amdgcn.global.atomic.csub.p1": [("absent",), *(("with return", name) for name in names)],
    }
    expected, call = survey(source("take_stock.ll"), ["gfx1030"]).findings
    assert (expected.mnemonic, expected.lines, call.lines) == ("global_atomic_csub", [3], [6, 11])
    assert "atomicrmw usub_sat" in call.note


def test_comments_count_only_where_filecheck_reads_them():
    text = """/* __builtin_amdgcn_s_sleep(1);
    */ __device__ void f() { // __builtin_amdgcn_s_barrier()
      puts("http://x"); __builtin_amdgcn_s_setprio(1); asm volatile("s_nop 0\\n\\t"
        "v_nop");
    }
    // RUN: s_not_this
    // CHECK-DAG: call void @llvm.amdgcn.s.setprio(i16 1)
    """
    assert named(text) == [
        ("builtin", "__builtin_amdgcn_s_setprio", [3]),
        ("inline", "s_nop", [3]),
        ("inline", "v_nop", [4]),
        ("intrinsic", "llvm.amdgcn.s.setprio", [7]),
    ]


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("GFX90A-COUNT-2: {{^}} v_mac_f32_e64 v0", "v_mac_f32_e64"),
        ("GCN: {{buffer|flat}}_load_dword [[A:v[0-9]+]]", "buffer_load_dword flat_load_dword"),
        ("GCN: v_add_{{[iu]}}32{{(_e32)?}} v0", "v_add_i32 v_add_u32"),
        ("GCN: s_endpgm{{$}}", "s_endpgm"),
        ("GCN: v_cmp_{{.*}} vcc", "v_cmp_{{.*}}"),
        ("GFX11-NEXT: v_dual_mov_b32 v0, 0 :: v_dual_add_f32 v1, v2, v3", "v_dual_mov_b32 v_dual_add_f32"),
        ("GCN: v_named_function:", ""),
        ("GCN-LABEL: v_named_function", ""),
        ("GCN-NOT: v_mac_f32", ""),
    ],
)
def test_filecheck_lines(check, expected):
    assert named(f"; {check}\ndefine void @f() {{") == [("expected", name, [1]) for name in expected.split()]


def test_unknown_names_are_listed_with_a_reason():
    text = "; GCN: v_no_such\ndeclare void @llvm.amdgcn.no.such()\ndeclare float @llvm.fma.f32(float, float, float)"
    findings = survey(text, ["gfx900"]).findings
    assert [each.targets for each in findings] == [[], [], []]
    assert [each.note.split()[:2] for each in findings] == [
        ["No", "processor"],
        ["No", "release"],
        ["Not", "particular"],
    ]


def test_too_many_names_are_refused():
    with pytest.raises(RequestError, match="distinct names"):
        named("".join(f"declare void @llvm.n{number}()\n" for number in range(MAX_NAMES + 1)))
