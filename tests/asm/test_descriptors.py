"""Kernel descriptors and metadata. Expected bytes and verdicts are llvm-mc-22's."""

import random

import pytest

import isa_db
from isa_db import TargetId, targets
from isa_db.store.queries.descriptors import descriptor_layout
from tests.programs import require_program
from tools.programs.compare import contents, differing_parts, llvm_contents
from tools.programs.kernels import KernelGenerator

COUNTS = ".amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8"
METADATA = """\
.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .kernarg_segment_size: 8 ; a comment
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 8
    .vgpr_count: 0x18
    .max_flat_workgroup_size: 256
    .args:
      - {.size: 8, .offset: 0, .value_kind: global_buffer, .is_const: true}
...
.end_amdgpu_metadata
"""


@pytest.fixture(autouse=True)
def llvm():
    require_program("llvm-mc-22")


def kernel(*lines):
    return "\n".join([".globl k\nk: s_endpgm\n.rodata\n.amdhsa_kernel k", *lines, ".end_amdhsa_kernel\n"])


def errors(source, target="gfx900"):
    return [it for it in isa_db.encode(source, [target])[0].diagnostics if it.severity == "error"]


def assert_fixed(source, target, code, culprit):
    """llvm-mc refuses it too, the one error points at the culprit, and llvm-mc takes the first fix."""
    assert isinstance(llvm_contents(source, target), str)
    [error], lines = errors(source, target), source.split("\n")
    assert (error.code, lines[error.line - 1][error.column - 1 : error.end_column - 1]) == (code, culprit)
    lines[error.line - 1] = error.fixes[0].text
    assert not isinstance(llvm_contents("\n".join(lines), target), str)
    assert errors("\n".join(lines), target) == []


@pytest.mark.parametrize("target", [it.name for it in targets.processors()])
def test_random_blocks_get_llvms_verdict_and_object(target):
    chance = random.Random(target)
    for risk in (0, 0.02):
        generator = KernelGenerator(chance, target, risk)
        source = f"{generator.descriptor('k')}\n" + chance.choice(["", generator.metadata("k")]) + "\n"
        settings = {name: chance.choice([None, True, False]) for name in ("xnack", "sramecc")}
        settings |= dict.fromkeys(chance.sample(["cumode", "tgsplit"], chance.randint(0, 2)), True)
        wave, version = chance.choice(targets.wave_sizes(target)), chance.choice([4, 5, 6])
        features = "".join(f",{'-+'[on]}{name}" for name, on in settings.items() if on is not None)
        flags = f"-mattr=+wavefrontsize{wave}{features}", f"--amdhsa-code-object-version={version}"
        expected = llvm_contents(source, target, *flags)
        target_id = TargetId("amdgcn-amd-amdhsa", target, **settings)
        data, _ = isa_db.assemble_object(source, target_id, wave=wave, code_object_version=version)
        assert (data is None) == isinstance(expected, str), source
        assert not data or differing_parts(contents(data), expected) == [], source


@pytest.mark.parametrize("target", ["gfx600", "gfx803", "gfx906", "gfx942", "gfx1030", "gfx1250"])
def test_a_kernel_header_has_llvms_bytes(target):
    # From gfx10, llvm-mc starts compute_pgm_rsrc2 at all ones, by a slip of sign extension.
    source = KernelGenerator(random.Random(target), target).header() + "\n"
    expected = llvm_contents(source, target, system="mesa3d")["bytes .text"]
    ours = contents(isa_db.assemble_object(source, f"amdgcn-amd-mesa3d--{target}").data)["bytes .text"]
    assert (ours[:52], ours[56:]) == (expected[:52], expected[56:])
    assert ours == expected or target.startswith("gfx1")


@pytest.mark.parametrize(
    ("target", "lines", "code", "culprit"),
    [
        ("gfx90a", f"{COUNTS}\n.amdhsa_accum_offset 6 ; why", "descriptor-value", "6"),
        ("gfx942", f"{COUNTS}\n.amdhsa_accum_offset 3*4", "descriptor-value", "3*4"),
        ("gfx90a", COUNTS, "descriptor-field", ".amdhsa_kernel k"),
        ("gfx900", "", "descriptor-field", ".amdhsa_kernel k"),
        ("gfx900", f"{COUNTS}\n.amdhsa_bogus 1", "descriptor-field", ".amdhsa_bogus 1"),
        ("gfx900", f"{COUNTS}\n.amdhsa_iee_mode 1", "descriptor-field", ".amdhsa_iee_mode"),
        ("gfx900", f"{COUNTS}\n.amdhsa_next_free_vgpr 8", "descriptor-field", ".amdhsa_next_free_vgpr 8"),
        ("gfx900", f"{COUNTS}\n.amdhsa_ieee_mode = 1", "descriptor-value", "="),
        ("gfx900", f"{COUNTS}\n.amdhsa_ieee_mode 2", "descriptor-value", "2"),
        ("gfx1200", f"{COUNTS}\n.amdhsa_ieee_mode 1", "descriptor-field", ".amdhsa_ieee_mode 1"),
        ("gfx900", f"{COUNTS}\n.amdhsa_enable_private_segment 1", "descriptor-field", ".amdhsa_enable_private_segment"),
        ("gfx900", f"{COUNTS}\n.amdhsa_user_sgpr_queue_ptr 1\n.amdhsa_user_sgpr_count 1", "descriptor-value", "1"),
        ("gfx803", f"{COUNTS}\n.amdhsa_reserve_xnack_mask 1", "descriptor-value", "1"),
        ("gfx900", ".amdhsa_next_free_vgpr 257\n.amdhsa_next_free_sgpr 8", "descriptor-value", "257"),
        ("gfx900", ".amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 103", "descriptor-value", "103"),
        ("gfx802", ".amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 91", "descriptor-value", "91"),
        ("gfx600", ".amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 101", "descriptor-value", "101"),
    ],
)
def test_a_mistake_in_a_descriptor_has_a_place_and_a_fix(target, lines, code, culprit):
    assert_fixed(kernel(lines), target, code, culprit)


@pytest.mark.parametrize(
    ("right", "wrong", "code", "culprit"),
    [
        ("    .sgpr_count: 8\n", "", "metadata-key", ".name"),
        ("amdhsa.version: [1, 2]\n", "", "metadata-key", "amdhsa.kernels"),
        (".offset: 0, ", "", "metadata-key", ".size"),
        (".kernarg_segment_size", ".kernarg_segment_sise", "metadata-key", ".kernarg_segment_sise"),
        (".name: k", ".name: '12'", "metadata-value", "'12'"),
        ("global_buffer", "GlobalBuffer", "metadata-value", "GlobalBuffer"),
        ("true", "yes", "metadata-value", "yes"),
        ("size: 256", "size: 256.0", "metadata-value", "256.0"),
        ("[1, 2]", "[1]", "metadata-value", "[1]"),
        ("[1, 2]", "[1, 2", "metadata-syntax", "amdhsa.version: [1, 2"),
        ("    .symbol", "     .symbol", "metadata-syntax", ".symbol: k.kd"),
        ("    .symbol", "   .symbol", "metadata-syntax", ".symbol: k.kd"),
        (".sgpr_count: 8", ".sgpr_count:8", "metadata-syntax", ".sgpr_count:8"),
        (".sgpr_count: 8", ".sgpr_count: 8\n    .sgpr_count: 9", "metadata-key", ".sgpr_count"),
    ],
)
def test_a_mistake_in_metadata_has_a_place_and_a_fix(right, wrong, code, culprit):
    assert_fixed(METADATA.replace(right, wrong), "gfx900", code, culprit)


def test_scalars_and_keys_are_read_as_llvm_reads_them():
    scalars = "010, 0b11, 0o17, 0X1f, +5, -0x10, 1e3, inf, .inf, 1_0, yes, True, ~, 08, 0x, 0x1p3, ' 1', 1e-50, -0, "
    scalars += "18446744073709551615, 18446744073709551616, !str 5, !!str 6, !nil '', !bool yes, !int '7', !float 2"
    others = f'a:\nc: [{scalars}]\nB: "p;q" // x\n10: ""\n9:\n\t- tab\n-1: |\n  two\n  lines\n...'
    source = METADATA.replace("...", others).replace("size: 64", "size: !str 64")
    assert contents(isa_db.assemble_object(source, "gfx900").data) == llvm_contents(source, "gfx900")


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("a: " + "[" * 40, "too-deep"),
        ("a:\n" + "- " * 100_000, "too-deep"),
        ("a: &a [x, x]\nb: &b [*a, *a]\nc: [*b, *b]", "metadata-syntax"),
        ("a: \x7f\x80", "metadata-syntax"),
        ("{[1]: 2}", "metadata-syntax"),
        ('a: "' + '\\"' * 100_000 + ";", "metadata-syntax"),
    ],
    ids=["flow", "block", "aliases", "control", "key", "quotes"],
)
def test_yaml_that_would_take_long_is_refused(text, code):
    assert [it.code for it in errors(f".amdgpu_metadata\n{text}\n.end_amdgpu_metadata")] == [code]


def test_metadata_is_charged_to_the_budget():
    source = METADATA.replace("...", f"a: [{'1,' * 10_000}]")
    with pytest.raises(isa_db.OverBudget):
        isa_db.encode(source, ["gfx900"], budget=isa_db.Budget(10_000))


def test_an_assembled_kernel_has_its_descriptor_and_metadata():
    source = kernel(".amdhsa_next_free_vgpr later", ".amdhsa_next_free_sgpr 8") + "later = 21\n" + METADATA
    [function] = isa_db.encode(source, ["gfx900"])[0].program.functions
    assert function.descriptor == llvm_contents(source, "gfx900")["bytes .rodata"]
    assert descriptor_layout("kernel", "gfx900").read(function.descriptor, "GRANULATED_WORKITEM_VGPR_COUNT") == 5
    assert (function.kind, function.metadata[".vgpr_count"]) == ("kernel", 24)


def test_only_an_object_file_needs_every_symbol():
    source = kernel(".amdhsa_next_free_vgpr k.num_vgpr", ".amdhsa_next_free_sgpr 8")
    [result] = isa_db.encode(source, ["gfx900"])
    assert [(it.severity, it.code, it.line) for it in result.diagnostics] == [("warning", "unresolved", 5)]
    assert result.program.functions[0].descriptor == b""
    assert [it.code for it in isa_db.assemble_object(source, "gfx900").diagnostics] == ["undefined-symbol"]


def test_a_late_value_cannot_spill_into_other_fields():
    assert [it.line for it in errors(kernel(COUNTS, ".amdhsa_ieee_mode late") + "late = 2")] == [7]


def test_a_mistake_in_a_macro_has_its_fix_in_the_expansion():
    [error] = errors(".macro describe mode\n" + kernel(COUNTS, r".amdhsa_ieee_mode \mode") + ".endm\ndescribe 2")
    assert (error.line, error.fixes, error.expansion.fixes[0].text) == (11, [], ".amdhsa_ieee_mode 1")


def test_rest_and_mc_check_them_too(client, gfxlens):
    source = kernel(COUNTS, ".amdhsa_accum_offset 6")
    [result] = client.post("/encode", json={"source": source, "targets": ["gfx90a"]}).json()["results"]
    assert [(it["line"], it["fixes"][0]["text"]) for it in result["diagnostics"]] == [(7, ".amdhsa_accum_offset 8")]
    status, _, message = gfxlens("mc", "-mcpu=gfx90a", stdin=source)
    assert (status, message.partition(" takes")[0]) == (1, "<stdin>:7:22: error: .amdhsa_accum_offset")
