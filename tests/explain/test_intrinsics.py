"""The catalogue's answers, against the ISA manuals and against compilers run here."""

import random
import re
import shutil
import subprocess

import pytest

from app.cli import main
from isa_db.explain import intrinsics
from isa_db.explain.intrinsics import availability, find
from isa_db.store.database import query
from isa_db.store.lines import SPEC, SpecError
from isa_db.store.tables import intrinsics as tables
from isa_db.targets import processors
from tests.programs import require_program

BUFFER_FADD = "llvm.amdgcn.raw.ptr.buffer.atomic.fadd"


@pytest.mark.parametrize(
    ("name", "target", "status", "instructions"),
    [
        ("llvm.amdgcn.buffer.atomic.fadd.f32", "gfx906", "absent", ""),
        ("llvm.amdgcn.buffer.atomic.fadd.f32", "gfx1030", "absent", ""),
        ("llvm.amdgcn.buffer.atomic.fadd.f32", "gfx908", "without return", "buffer_atomic_add_f32"),
        ("llvm.amdgcn.buffer.atomic.fadd.f32", "gfx90a", "with return", "buffer_atomic_add_f32"),
        (f"{BUFFER_FADD}.f32", "gfx908", "without return", "buffer_atomic_add_f32"),
        (f"{BUFFER_FADD}.f64", "gfx908", "absent", ""),
        (f"{BUFFER_FADD}.f64", "gfx90a", "with return", "buffer_atomic_add_f64"),
        ("llvm.amdgcn.global.atomic.csub.p1", "gfx1010", "absent", ""),
        ("llvm.amdgcn.global.atomic.csub.p1", "gfx1030", "with return", "global_atomic_csub"),
        ("llvm.amdgcn.global.atomic.csub.p1i32", "gfx1100", "with return", "global_atomic_csub_u32"),
        ("llvm.amdgcn.global.atomic.csub.i32.p1", "gfx1200", "with return", "global_atomic_sub_clamp_u32"),
        ("llvm.amdgcn.global.atomic.csub", "gfx1250", "not measured", ""),
        ("llvm.amdgcn.atomic.inc.i32.p3i32", "gfx900", "with return", "ds_inc_rtn_u32 ds_inc_u32"),
        ("@llvm.amdgcn.rcp.f64", "gfx600", "present", "v_rcp_f64"),
        ("llvm.amdgcn.rcp.f16", "gfx700", "absent", ""),
        ("llvm.amdgcn.rcp.legacy", "gfx803", "absent", ""),
        ("llvm.amdgcn.s.waitcnt", "gfx900", "present", "s_waitcnt"),
        ("llvm.amdgcn.s.setreg", "gfx1250", "present", "s_setreg_b32"),
        ("llvm.amdgcn.endpgm", "gfx900", "present", "s_endpgm"),
        ("llvm.amdgcn.mov.dpp.i32", "gfx900", "present", "v_mov_b32_dpp"),
        ("llvm.amdgcn.sched.barrier", "gfx942", "no instruction", ""),
        ("llvm.amdgcn.raw.buffer.load.v4f32", "gfx1100", "present", "buffer_load_b128"),
        ("llvm.amdgcn.image.sample.2d.v4f32.f32", "gfx900", "present", "image_sample"),
        ("llvm.amdgcn.image.gather4.2d.v4f32.f32", "gfx942", "absent", ""),
        ("llvm.amdgcn.ds.ordered.add", "gfx1030", "present", "ds_ordered_count"),
        ("llvm.amdgcn.interp.inreg.p2", "gfx1030", "absent", ""),
        ("llvm.amdgcn.image.store.2d.v4f16.i32", "gfx810", "present", "image_store"),
        ("llvm.amdgcn.if", "gfx900", "not measured", ""),
        ("__builtin_amdgcn_sdot4", "gfx900", "absent", ""),
        ("__builtin_amdgcn_sdot4", "gfx906", "present", "v_dot4_i32_i8"),
        ("__builtin_amdgcn_mfma_f32_32x32x8f16", "gfx908", "present", "v_mfma_f32_32x32x8f16"),
        ("__builtin_amdgcn_mfma_f32_32x32x8f16", "gfx942", "present", "v_mfma_f32_32x32x8_f16"),
        ("__builtin_amdgcn_wmma_f32_16x16x16_f16_w64", "gfx1100", "present", "v_wmma_f32_16x16x16_f16"),
        ("__builtin_amdgcn_global_atomic_fadd_f64", "gfx90a", "with return", "global_atomic_add_f64"),
    ],
)
def test_what_a_name_becomes(name, target, status, instructions):
    answer = availability(find(name), target)
    assert (answer.status, answer.instructions) == (status, tuple(instructions.split()))


def test_the_replacement_answers_for_processors_newer_than_a_retired_name():
    answer = availability(find("llvm.amdgcn.buffer.atomic.fadd.f32"), "gfx1200")
    assert (answer.via, answer.status, answer.instructions) == (BUFFER_FADD, "with return", ("buffer_atomic_add_f32",))


@pytest.mark.parametrize(
    "name", ["", "llvm.amdgcn", "llvm.amdgcn.rcp.bogus", "llvm.amdgcn.s.barrier.f32", "llvm.amdgcn.rcp" + ".f32" * 999]
)
def test_other_names_are_not_found(name):
    assert find(name) is None


def test_a_name_that_ends_like_a_suffix_is_itself():
    assert find("llvm.amdgcn.cvt.pk.i16").overload == ""
    assert find("llvm.amdgcn.cooperative.atomic.load.32x4B.p1").name.endswith("32x4B")


def test_an_overload_that_was_not_measured_says_so():
    assert find("llvm.amdgcn.readlane.i32").exact
    assert not find("llvm.amdgcn.readlane.v7i16").exact


def test_names_by_instruction_and_builtins_by_intrinsic():
    assert {"llvm.amdgcn.rcp", "__builtin_amdgcn_rcpf"} <= set(intrinsics.becoming("v_rcp_f32_e32"))
    assert "llvm.amdgcn.global.atomic.csub" in intrinsics.becoming("global_atomic_sub_clamp_u32")
    assert intrinsics.becoming("s_branch_nowhere") == []
    assert intrinsics.builtins_of(find("llvm.amdgcn.rsq")) == [
        f"__builtin_amdgcn_rsq{ending}" for ending in ("", "_bf16", "f", "h")
    ]


def test_every_processor_was_measured():
    ((listed,),) = query("SELECT processors FROM intrinsic_release ORDER BY release DESC LIMIT 1")
    assert re.findall(r"[\w-]+", listed) == [processor.name for processor in processors()]


def test_every_link_leads_somewhere():
    """Each instruction is one that the spec has on that processor, and each name mentioned is in the catalogue."""
    has = set(query("SELECT mnemonic, target FROM form JOIN target_set ON target_set.id = targets"))
    missing = set()
    for name in intrinsics.names():
        entry = find(name)
        assert entry.forms or entry.unprobed
        assert bool(entry.replacements) == (entry.kind == "retired")
        for other in (*entry.replacements, entry.ir or ""):
            assert not other.startswith("llvm.amdgcn.") or find(other).kind == "intrinsic"
        for form in entry.forms:
            missing |= {(intrinsics.base_mnemonic(i), p) for i in form.instructions for p in form.processors} - has
    assert not missing


def test_the_documented_counts():
    entries = [find(name) for name in intrinsics.names()]
    page = (SPEC.parent.parent / "docs" / "intrinsics.md").read_text()
    for kind, title in [("intrinsic", "Intrinsics"), ("builtin", "Builtins"), ("retired", "Retired intrinsics")]:
        of_kind = [entry for entry in entries if entry.kind == kind]
        mapped = sum(any(form.instructions for form in entry.forms) for entry in of_kind)
        unprobed = sum(not entry.forms for entry in of_kind)
        assert f"| {title} | {len(of_kind)} | {mapped} | {len(of_kind) - mapped - unprobed} | {unprobed} |" in page
        assert mapped / (mapped + unprobed) >= 0.8


# Written apart from the probing tool: other types, calling convention, system and route through LLVM.
CALLS = {
    "__builtin_amdgcn_udot8": "*u = F(u[1], u[2], u[3], 0)",
    "__builtin_amdgcn_fdot2_f32_bf16": "*f = F(((global short2 *)u)[1], ((global short2 *)u)[2], f[3], 0)",
    "__builtin_amdgcn_permlanex16": "*u = F(u[1], u[2], 1, 2, 0, 0)",
    "__builtin_amdgcn_ds_bpermute": "*u = F(u[1], u[2])",
    "__builtin_amdgcn_s_memtime": "*u = F()",
    "__builtin_amdgcn_s_memrealtime": "*u = F()",
    "__builtin_amdgcn_cvt_f32_fp8": "*f = F(u[1], 0)",
    "__builtin_amdgcn_mfma_f32_4x4x1f32": "*(global float4 *)u = F(f[0], f[1], ((global float4 *)f)[1], 0, 0, 0)",
    "__builtin_amdgcn_prng_b32": "*u = F(u[1])",
}


@pytest.mark.parametrize("name", CALLS)
def test_clang_agrees(name):
    clang = require_program("clang-22")
    source = f"void f(global uint *u, global float *f) {{ {CALLS[name].replace('F(', name + '(')}; }}"
    answers = [availability(find(name), processor.name) for processor in processors()]
    random.Random(name).shuffle(answers)
    for absent in (True, False):
        answer = next(each for each in answers if (each.status == "absent") == absent)
        command = [clang, "-xcl", "--target=amdgcn-amd-amdhsa", f"-mcpu={answer.target}", "-nogpulib", "-S", "-o-", "-"]
        run = subprocess.run(command, input=source, capture_output=True, text=True)
        assert (run.returncode != 0) == absent, (answer.target, run.stderr)
        assert all(instruction in run.stdout for instruction in answer.instructions)


@pytest.mark.parametrize("target", ["gfx803", "gfx1100"])
def test_builtins_that_clang_shapes_itself(target):
    calls = {"read_exec": "", "read_exec_lo": "", "read_exec_hi": "", "mbcnt_hi": "a, b", "fence": '5, "agent"'}
    source = "".join(
        f"ulong {name}(uint a, uint b) {{ {'' if name == 'fence' else 'return'} __builtin_amdgcn_{name}({given}); }}"
        for name, given in calls.items()
    )
    command = [require_program("clang-22"), "-xcl", "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib", "-w"]
    printed = subprocess.check_output([*command, "-S", "-o-", "-"], input=source, text=True)
    for name in calls:
        body = printed.partition(f"\n{name}:")[2].partition(".Lfunc_end")[0]
        emitted = re.findall(r"^\t(?!s_wait|s_setpc|s_delay|[sv]_mov|v_dual_mov)([a-z]\w+)", body, re.M)
        answer = availability(find(f"__builtin_amdgcn_{name}"), target)
        assert (answer.status, list(answer.instructions)) == ("present" if emitted else "no instruction", emitted)


@pytest.mark.parametrize(
    ("name", "result", "arguments"),
    [
        ("atomic.dec.i32.p1", "i32", "ptr addrspace(1) null, i32 1, i32 2, i32 0, i1 false"),
        ("ds.fmax.f32", "float", "ptr addrspace(3) null, float 1.0, i32 2, i32 0, i1 false"),
        ("flat.atomic.fadd.f32.p0.f32", "float", "ptr null, float 1.0"),
        ("global.atomic.csub.p1", "i32", "ptr addrspace(1) null, i32 1"),
        ("buffer.load.f32", "float", "<4 x i32> zeroinitializer, i32 0, i32 0, i1 false, i1 false"),
    ],
)
def test_llvm_rewrites_retired_names_as_recorded(name, result, arguments):
    callee, types = f"{result} @llvm.amdgcn.{name}", re.sub(r" \S+(,|$)", r"\1", arguments)
    source = f"declare {callee}({types})\ndefine void @f() {{\ncall {callee}({arguments})\nret void\n}}"
    printed = subprocess.check_output([require_program("opt-22"), "-S"], input=source, text=True)
    entry = find(f"llvm.amdgcn.{name}")
    assert entry.rewritten == (entry.name not in printed) == (entry.replacements[0] in printed)


@pytest.mark.parametrize(
    ("added", "cause"),
    [
        ("    - - - v_nop gfx900..gfx600", "not a run"),
        ("    - - - v_nop gfx9000", "not a run"),
        ("    - maybe - v_nop gfx900", "expected"),
        ("new.name colour blue", "expected"),
        ("new.name llvm 3", "LLVM 3 is not in"),
    ],
)
def test_a_mistake_in_the_spec_names_its_line(tmp_path, added, cause):
    shutil.copytree(SPEC / "intrinsics", tmp_path / "intrinsics")
    shutil.copy(SPEC / "targets.txt", tmp_path)
    shutil.copy(SPEC / "glossary.txt", tmp_path)
    (tmp_path / "intrinsics" / "intrinsics.txt").write_text(f"first.name\n{added}\n")
    with pytest.raises(SpecError, match=rf"intrinsics\.txt:2: .*{cause}"):
        list(tables.rows(tmp_path))


def test_what_is_only_a_move_is_said_to_be_one(client, capsys):
    main(["lookup", "__builtin_amdgcn_read_exec"])
    assert "moves at most" in capsys.readouterr().out
    assert "moves at most" in client.get("/intrinsics/__builtin_amdgcn_read_exec").text
