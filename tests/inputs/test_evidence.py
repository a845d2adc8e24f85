"""The target and wave size that a paste shows. The bytes are llvm-mc's."""

import pytest

import isa_db

END = "s_endpgm // 000000000008: BF810000"
GFX11 = "s_load_b64 s[0:1], s[4:5], 0x8 ; f4040002 f8000008\ns_endpgm ; bfb00000"
COMPARE = "7c940300 bfb00000"
ERROR = "<inline asm>:1:1: error: invalid operand\ns_nop 0\n^\n"


def codes(result):
    return [it.code for it in result.diagnostics if it.code != "input-form"]


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        (GFX11, ["gfx1100"]),
        ("0x7f00 <+0>:\t00 00 b0 bf\ts_endpgm", ["gfx1100"]),
        ("int k[] = {\n0xbfb00000, // s_endpgm\n};", ["gfx1100"]),
        (".long 0xbfb00000 ; s_endpgm", ["gfx1100"]),
        ("global_load_dword v1, v[2:3], off sc0 ; dc518000 017f0002", ["gfx942"]),
        (END, ["gfx900", "gfx1010"]),
        (f"k-gfx90a.co:\tfile format elf64-amdgpu\n{END}", ["gfx90a"]),
        (f"$ llvm-objdump -d --mcpu=gfx1031 k.o\n{END}", ["gfx1031"]),
        (f'.amdgcn_target "amdgcn-amd-amdhsa--gfx906:xnack-"\n{END}', ["gfx906"]),
        (f".gpu Fiji\n{END}", ["gfx803"]),
        (f"shader main\n  asic(VI)\n{END}", ["gfx803"]),
        (f"shader main\n  asic(GFX10_3)\n{END}", ["gfx1030"]),
        ("asic(GFX10)\nv_fmac_legacy_f32 v0, v1, v2 // 000000000000: 0C000501", ["gfx1030"]),
        (f"b0802006 {COMPARE}", ["gfx1100"]),
    ],
)
def test_machine_code_shows_its_target(text, targets):
    results = isa_db.decode(text)
    assert ([it.target for it in results], codes(results[0])[0]) == (targets, "target-from-input")


@pytest.mark.parametrize(
    ("text", "target"),
    [
        (f"{ERROR}1 error generated when compiling for gfx1030.", "gfx1030"),
        (
            f"$ cc --offload-arch=gfx906 --offload-arch=gfx90a\n{ERROR}1 error generated when compiling for gfx90a.",
            "gfx90a",
        ),
        ("s_version UC_VERSION_GFX12\ns_endpgm", "gfx1200"),
    ],
)
def test_assembly_shows_its_target(text, target):
    assert [it.target for it in isa_db.encode(text)] == [target]


def test_a_target_that_is_assumed_is_called_so():
    for results in isa_db.decode("bf810000"), isa_db.encode(ERROR):
        assert [(it.target, codes(it)) for it in results] == [(it, ["assumed-target"]) for it in ("gfx900", "gfx1010")]
    results = isa_db.encode("s_nop 0 ; built with -mcpu=gfx90a\ns_endpgm")
    assert [(it.target, it.diagnostics) for it in results] == [("gfx900", []), ("gfx1010", [])]
    assert not isa_db.decode("bf810000", ["gfx900"])[0].diagnostics


@pytest.mark.parametrize("text", [GFX11, "asic(GFX11)\ns_endpgm ; bfb00000", f"b0804006 {COMPARE}"])
def test_a_given_target_stays_and_is_told_of_the_contradiction(text):
    wrong, right = isa_db.decode(text, ["gfx1030", "gfx1151"])
    assert (wrong.target, wrong.diagnostics[0].severity, codes(wrong)[0]) == ("gfx1030", "warning", "other-target")
    assert "other-target" not in codes(right)


def test_an_older_name_is_no_contradiction():
    assert not codes(isa_db.decode("v_add_u32 v0, vcc, v1, v2 ; 32000501", ["gfx803"])[0])
    assert not codes(isa_db.decode("v_no_such_name v0, v1 ; 7e000301", ["gfx900"])[0])


@pytest.mark.parametrize(
    "text",
    [f"b0802006 {COMPARE}", "wave_size(64)\nv_cmp_eq_u32 ; 7c940300", "v_cmp_eq_u32_e32 vcc, v0, v1 ; 7c940300"],
)
def test_wave_size(text):
    [result] = isa_db.decode(text, ["gfx1100"])
    assert "v_cmp_eq_u32_e32 vcc, v0, v1" in [it.text for it in result.instructions]
    assert codes(result) == ["setting-chosen"]


def test_a_given_wave_size_wins():
    [result] = isa_db.decode(f"b0802006 {COMPARE}", ["gfx1100"], wave=32)
    assert (result.instructions[1].text, codes(result)) == ("v_cmp_eq_u32_e32 vcc_lo, v0, v1", ["other-wave"])


def test_s_version_sets_the_wave_size_of_assembly():
    [result] = isa_db.encode("s_version UC_VERSION_GFX11|UC_VERSION_W64_BIT\nv_cmp_eq_u32 v0, v1")
    assert result.instructions[1].text == "v_cmp_eq_u32_e32 vcc, v0, v1"
