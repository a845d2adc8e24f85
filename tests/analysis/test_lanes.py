"""Lane maps. Expected values are the manuals' examples and rules, and what LLVM's code needs to be right."""

import itertools
import random
import subprocess

import pytest

from isa_db import Instruction, data_movement, encode
from tests.programs import require_program

Z, K = "zero", "kept"


def movement(source, target, wave=None):
    [result] = encode(source, [target], wave=wave)
    assert not [it for it in result.diagnostics if it.severity == "error"]
    return data_movement(result.instructions[-1], result.program)


def lanes(source, target, wave=None):
    return list(movement(source, target, wave).lane_maps[0].lanes)


def every(size, group, wave=64):
    """The same pattern in each group of lanes."""
    return [it + start if isinstance(it, int) else it for start in range(0, wave, size) for it in group]


@pytest.mark.parametrize(
    ("target", "control", "expected"),
    [
        ("gfx803", "quad_perm:[3,0,0,1]", every(4, [3, 0, 0, 1])),
        ("gfx900", "row_shl:3", every(16, [*range(3, 16), K, K, K])),
        ("gfx900", "row_shr:2 bound_ctrl:0", every(16, [Z, Z, *range(14)])),
        ("gfx900", "row_ror:5", every(16, [*range(11, 16), *range(11)])),
        ("gfx900", "row_mirror", every(16, range(15, -1, -1))),
        ("gfx900", "row_half_mirror", every(8, range(7, -1, -1))),
        ("gfx900", "wave_shl:1 bound_ctrl:1", [*range(1, 64), Z]),
        ("gfx900", "wave_shr:1", [K, *range(63)]),
        ("gfx900", "wave_rol:1", [*range(1, 64), 0]),
        ("gfx900", "wave_ror:1", [63, *range(63)]),
        ("gfx900", "row_bcast:15", [K] * 16 + [15] * 16 + [31] * 16 + [47] * 16),
        ("gfx900", "row_bcast:31 row_mask:0xc", [K] * 32 + [31] * 32),
        ("gfx90a", "row_newbcast:9", every(16, [9] * 16)),
        (
            "gfx900",
            "row_shr:1 row_mask:0x2 bank_mask:0x9 bound_ctrl:1",
            [K] * 16 + [Z, 16, 17, 18] + [K] * 8 + [27, 28, 29, 30] + [K] * 32,
        ),
        ("gfx1030", "row_share:4", every(16, [4] * 16, 32)),
        ("gfx1030", "row_xmask:2", every(4, [2, 3, 0, 1], 32)),
        ("gfx1100", "row_shl:15 bound_ctrl:0", every(16, [15] + [K] * 15, 32)),
        ("gfx1200", "dpp8:[7,0,0,4,3,2,1,6]", every(8, [7, 0, 0, 4, 3, 2, 1, 6], 32)),
    ],
)
def test_dpp(target, control, expected):
    assert lanes(f"v_mov_b32 v0, v1 {control}", target) == expected


def test_the_wave_size_decides_the_length():
    assert lanes("v_fma_f32 v0, v1, v2, v3 row_xmask:1 row_mask:0x7", "gfx1100", 64) == every(2, [1, 0], 48) + [K] * 16


def test_a_compare_names_its_mask():
    found = movement("v_cmp_eq_u32 vcc_lo, v1, v2 row_shr:1", "gfx1100")
    assert found.lane_maps[0][:2] == ("vcc_lo", "v1")
    assert "gives 0" in found.notes[0]


def counted_from_one(text):
    return [int(it, 16) - 1 for it in text.split()]


@pytest.mark.parametrize(
    ("offset", "half"),
    [
        ("swizzle(QUAD_PERM,1,1,3,0)", every(4, [1, 1, 3, 0], 32)),
        ("swizzle(SWAP,16)", [*range(16, 32), *range(16)]),
        ("swizzle(REVERSE,8)", every(8, range(7, -1, -1), 32)),
        ("swizzle(BROADCAST,4,2)", every(4, [2] * 4, 32)),
        ('swizzle(BITMASK_PERM,"01pip")', [10, 11, 8, 9, 14, 15, 12, 13] * 4),
        (
            "0xe000",
            counted_from_one("1 11 9 19 5 15 d 1d 3 13 b 1b 7 17 f 1f 2 12 a 1a 6 16 e 1e 4 14 c 1c 8 18 10 20"),
        ),
        (
            "0xe010",
            counted_from_one("1 9 5 d 3 b 7 f 2 a 6 e 4 c 8 10 11 19 15 1d 13 1b 17 1f 12 1a 16 1e 14 1c 18 20"),
        ),
        ("0xe01f", range(32)),
        ("swizzle(ROTATE,0,1)", [*range(1, 32), 0]),
        ("swizzle(ROTATE,1,1)", [31, *range(31)]),
        ("0xc021", [(it + 2) % 32 if it % 2 else it for it in range(32)]),
        ("0xc421", [it if it % 2 else (it - 2) % 32 for it in range(32)]),
    ],
)
def test_swizzles(offset, half):
    assert lanes(f"ds_swizzle_b32 v0, v1 offset:{offset}", "gfx900") == every(32, half)


def test_before_gfx9_every_high_offset_is_a_quad():
    assert lanes("ds_swizzle_b32 v0, v1 offset:0xe01b", "gfx803") == every(4, [3, 2, 1, 0])


@pytest.mark.parametrize(
    ("target", "wave", "source", "expected"),
    [
        (
            "gfx1030",
            32,
            "s_mov_b32 s0, 0x87654321\nv_permlane16_b32 v1, v0, s0, 0x0fedcba9",
            every(16, [*range(1, 16), 0], 32),
        ),
        ("gfx1030", 64, "v_permlanex16_b32 v1, v0, 0, -1", every(32, [16] * 8 + [31] * 8 + [0] * 8 + [15] * 8)),
        ("gfx1030", 32, "v_permlane16_b32 v1, v0, 1.0, null", every(16, [0, 0, 0, 0, 0, 8, 15, 3] + [0] * 8, 32)),
        ("gfx1100", 64, "v_permlane64_b32 v1, v0", [*range(32, 64), *range(32)]),
        ("gfx1100", 32, "v_permlane64_b32 v1, v0", [K] * 32),
        ("gfx1250", 32, "v_permlane_bcast_b32 v1, v0, 9, 8", every(8, [1] * 8, 32)),
        ("gfx1250", 32, "v_permlane_up_b32 v1, v0, 1, 4", every(4, [0, 0, 1, 2], 32)),
        ("gfx1250", 32, "v_permlane_down_b32 v1, v0, 1, 4", every(4, [1, 2, 3, 3], 32)),
        ("gfx1250", 32, "v_permlane_xor_b32 v1, v0, 2, 2", every(4, [0, 1, 0, 1], 32)),
        ("gfx1250", 32, "v_permlane_xor_b32 v1, v0, 33, 32", list(range(32))),
    ],
)
def test_permlanes(target, wave, source, expected):
    assert lanes(source, target, wave) == expected


def test_a_swap_writes_both_operands():
    first, second = movement("v_permlane32_swap_b32 v0, v1", "gfx950").lane_maps
    assert (first.destination, first.source, list(first.lanes)) == ("v0", "v1", [K] * 32 + [*range(32)])
    assert (second.destination, second.source, list(second.lanes)) == ("v1", "v0", [*range(32, 64)] + [K] * 32)


@pytest.mark.parametrize(
    "before",
    [
        "",
        "s_mov_b32 s0, 1\ns_add_u32 s0, s0, 1",
        "s_mov_b32 s0, 1\ns_load_dwordx2 s[0:1], s[4:5], 0",
        "s_mov_b32 s0, s1",
        "s_mov_b32 s0, 1\ns_swappc_b64 s[30:31], s[4:5]",
        "s_mov_b32 s0, 1\ns_movreld_b32 s4, s5",
        "s_cbranch_scc0 over\ns_mov_b32 s0, 1\nover:",
        "s_mov_b32 s0, 1\n.long 0xbe800302",
        "s_mov_b32 s0, elsewhere@abs32@lo",
    ],
)
def test_a_selector_that_may_have_another_value_gives_no_map(before):
    found = movement(f"{before}\nv_permlane16_b32 v1, v0, s0, 0", "gfx1030")
    assert (found.lane_maps, found.notes) == ([], ["Which lanes are read depends on s0."])


SCAN = """
define amdgpu_kernel void @scan(ptr addrspace(1) %counter, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %old = atomicrmw add ptr addrspace(1) %counter, i32 %id syncscope("agent") monotonic
  store i32 %old, ptr addrspace(1) %out
  ret void
}
"""


@pytest.mark.parametrize(("target", "wave"), [("gfx900", 64), ("gfx1030", 32), ("gfx1030", 64), ("gfx1200", 64)])
def test_llvms_scan_gives_prefix_sums(target, wave):
    """Each lane adds its v0 to a counter that starts at 0, and stores what the counter held before."""
    options = [f"-mcpu={target}", f"-mattr=+wavefrontsize{wave}", "-amdgpu-atomic-optimizer-strategy=DPP"]
    command = [require_program("llc-22"), "-mtriple=amdgcn-amd-amdhsa", *options]
    assembly = subprocess.run(command, input=SCAN, capture_output=True, text=True, check=True).stdout
    [result] = encode(assembly, [target], wave=wave)
    inputs = random.Random(wave).sample(range(1, 1000), wave)
    registers, memory = {"v0": inputs}, {}

    def read(operand):
        return [operand.value] * wave if operand.file is None else registers.get(operand.text, [None] * wave)

    for it in (it for it in result.instructions if isinstance(it, Instruction)):
        name, operands = it.form.mnemonic, it.operands
        if name.startswith(("global_atomic", "global_store")):
            memory[name.split("_")[1]] = read(next(each for each in operands if each.name == "vdata"))
        if not name.startswith(("v_", "global_atomic")):
            continue
        old, *sources = map(read, operands)
        moved = data_movement(it, result.program)
        picks = moved.lane_maps[0].lanes if moved and moved.lane_maps else range(wave)
        first = [0 if pick in (Z, K) else sources[0][pick] for pick in picks]
        if name.startswith("v_add"):
            new = [a + b for a, b in zip(first, sources[1], strict=True)]
        else:
            new = {
                "v_and_b32": lambda s: s[1],  # masks the work-item's number
                "v_cndmask_b32": lambda s: s[1],  # all lanes are active
                "v_readlane_b32": lambda s: [s[0][s[1][0]]] * wave,
                "v_writelane_b32": lambda s, old=old: [*old[: s[1][0]], s[0][0], *old[s[1][0] + 1 :]],
            }.get(name, lambda _, first=first: first)(sources)
        new = [0] * wave if name.startswith("global") else new
        registers[operands[0].text] = [
            was if pick == K else now for was, now, pick in zip(old, new, picks, strict=True)
        ]

    assert memory["store"] == [0, *itertools.accumulate(inputs[:-1])]
    assert memory["atomic"][0] == sum(inputs)
