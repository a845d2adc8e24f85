"""Operands and effects. The chosen cases are from AMD's manuals; tools/effects.py compares the bulk with LLVM."""

import doctest
import re
from pathlib import Path

import pytest

import isa_db
from isa_db.codec.assembler import assemble
from isa_db.codec.operation import operation_of
from isa_db.codec.register_sets import MODE, SCC, names_of
from isa_db.codec.subtarget import load_subtarget
from isa_db.explain import catalogue
from tests.programs import require_program
from tools import effects, vectors
from tools.llvm import Mode

DUAL = "v_dual_cndmask_b32 v0, v1, v2 :: v_dual_fmac_f32 v3, 1.0, v7"
IMAGE = "v4, s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_1D"


def one(target, line, **settings):
    [result] = isa_db.encode(line, [target], **settings)
    [instruction] = result.instructions
    return instruction


@pytest.mark.parametrize(
    ("target", "line", "reads", "writes"),
    [
        ("gfx900", "s_addc_u32 s0, s1, 5", "s1 scc", "s0 scc"),
        ("gfx900", "s_cmpk_eq_u32 s3, 1", "s3", "scc"),
        ("gfx900", "s_mov_b32 s0, src_scc", "src_scc", "s0"),
        ("gfx900", "s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s1", "s1", "mode"),
        ("gfx900", "s_setreg_b32 hwreg(HW_REG_TRAPSTS), s1", "s1", ""),
        ("gfx900", "s_setvskip s0, s1", "s0 s1", "mode scc"),
        ("gfx900", "s_cbranch_join s4", "s4 exec", "exec mode"),
        ("gfx1030", "s_subvector_loop_begin s4, 1", "s4 exec", "s4 exec"),
        ("gfx1030", "s_and_saveexec_b32 s0, vcc_lo", "vcc_lo exec_lo", "s0 exec_lo scc"),
        ("gfx1030", "s_and_saveexec_b64 s[0:1], s[2:3]", "s[2:3] exec", "s[0:1] exec scc"),
        ("gfx1030", "s_load_dword null, s[0:1], null", "s[0:1]", ""),
        ("gfx700", "v_add_i32 v0, vcc, v1, v2", "v1 v2 exec", "v0 vcc"),
        ("gfx900", "v_add_i32 v0, v1, v2", "v1 v2 exec", "v0"),
        ("gfx900", "v_cmpx_eq_u32 vcc, v1, v2", "v1 v2 exec", "vcc exec"),
        ("gfx1030", "v_cmpx_eq_u32 v1, v2", "v1 v2 exec_lo", "exec_lo"),
        ("gfx1030", "v_pk_fmac_f16 v0, v1, v2", "v0 v1 v2 exec_lo", "v0"),
        ("gfx900", "v_div_fmas_f32 v0, v1, v2, v3", "v1 v2 v3 vcc exec", "v0"),
        ("gfx900", "v_writelane_b32 v0, s1, m0", "v0 s1 m0", "v0"),
        ("gfx900", "v_swap_b32 v0, v1", "v0 v1 exec", "v0 v1"),
        ("gfx803", "v_movreld_b32 v4, v1", "v1 exec m0", "v4+m0"),
        ("gfx1100", DUAL, "v1 v2 v3 v7 vcc_lo exec_lo", "v0 v3"),
        ("gfx803", "ds_read_b32 v0, v1", "v1 exec m0", "v0"),
        ("gfx900", "ds_read_b32 v0, v1", "v1 exec", "v0"),
        ("gfx900", "ds_read_b32 v0, v1 gds", "v1 exec m0", "v0"),
        ("gfx900", "ds_read_u16_d16_hi v0, v1", "v0 v1 exec", "v0"),
        ("gfx900", "buffer_atomic_add v0, off, s[4:7], 0", "v0 s[4:7] exec", ""),
        ("gfx942", "buffer_atomic_add v0, off, s[4:7], 0 sc0", "v0 s[4:7] exec", "v0"),
        ("gfx900", "buffer_load_dword v1, s[4:7], 0 offen lds", "v1 s[4:7] exec m0", ""),
        ("gfx942", "global_load_lds_dword v[2:3], off", "v[2:3] exec m0", ""),
        ("gfx803", "flat_load_dword v0, v[2:3]", "v[2:3] exec flat_scratch", "v0"),
        ("gfx1030", f"image_atomic_add v0, {IMAGE}", "v0 v4 s[0:7] exec_lo", ""),
        ("gfx1030", f"image_atomic_add v0, {IMAGE} glc", "v0 v4 s[0:7] exec_lo", "v0"),
        ("gfx900", "image_load v0, v[4:6], s[0:7] dmask:0x1", "v[4:6] s[0:7] exec", "v0"),
        ("gfx900", "exp mrt0 v1, v1, v2, v2 compr", "v1 v2 exec", ""),
        ("gfx1100", "exp pos0 v1, off, off, off row_en", "v1 exec_lo m0", ""),
    ],
)
def test_reads_and_writes(target, line, reads, writes):
    instruction = one(target, line)
    assert (set(instruction.reads), set(instruction.writes)) == (set(reads.split()), set(writes.split()))


@pytest.mark.parametrize(
    ("target", "line", "partial"),
    [
        ("gfx900", "v_add_f16 v0, v1, v2", False),
        ("gfx900", "v_mad_f16 v0, v1, v2, v3", True),
        ("gfx803", "v_mad_f16 v0, v1, v2, v3", False),
        ("gfx1030", "v_add_f16 v0, v1, v2", True),
        ("gfx1030", "v_pk_add_f16 v0, v1, v2", False),
        ("gfx1100", "v_mov_b16 v0.h, v1.l", True),
        ("gfx900", "v_mov_b32_sdwa v0, v1 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE", True),
        ("gfx900", "v_mov_b32_sdwa v0, v1 dst_sel:WORD_1 dst_unused:UNUSED_PAD", False),
        ("gfx900", "v_mov_b32_sdwa v0, v1 dst_sel:DWORD dst_unused:UNUSED_PRESERVE", False),
        ("gfx900", "v_mov_b32 v0, v1 row_shr:1", True),
        ("gfx900", "v_mov_b32 v0, v1 row_shr:1 bound_ctrl:0", False),
        ("gfx900", "v_mov_b32 v0, v1 row_shr:1 bank_mask:0x7 bound_ctrl:0", True),
        ("gfx1030", "v_mov_b32 v0, v1 dpp8:[7,6,5,4,3,2,1,0]", False),
        ("gfx900", "global_load_short_d16 v0, v[2:3], off", True),
        ("gfx900", "global_load_ushort v0, v[2:3], off", False),
        ("gfx900", "buffer_load_dword v[0:1], off, s[4:7], 0 tfe", True),
        ("gfx942", "v_cvt_pk_fp8_f32 v0, v1, v2", True),
        ("gfx900", "s_cmov_b32 s0, s1", True),
    ],
)
def test_partial_writes(target, line, partial):
    instruction = one(target, line)
    assert instruction.operands[0].partial == partial
    assert instruction.effects.partial == (instruction.effects.writes if partial else 0)


@pytest.mark.parametrize(
    ("target", "line", "unit", "counters"),
    [
        ("gfx900", "global_store_dword v[0:1], v2, off", "vmem", "vmcnt"),
        ("gfx1030", "global_store_dword v[0:1], v2, off", "vmem", "vscnt"),
        ("gfx1030", "global_atomic_add v[0:1], v2, off", "vmem", "vscnt"),
        ("gfx1030", "global_atomic_add v3, v[0:1], v2, off glc", "vmem", "vmcnt"),
        ("gfx1200", "global_atomic_add_u32 v3, v[0:1], v2, off th:TH_ATOMIC_RETURN", "vmem", "loadcnt"),
        ("gfx1200", "flat_store_b32 v[0:1], v2", "vmem", "storecnt dscnt"),
        ("gfx600", "buffer_store_dword v0, off, s[4:7], 0", "vmem", "vmcnt expcnt"),
        ("gfx1200", "image_sample v0, v4, s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_1D", "vmem", "samplecnt"),
        ("gfx1200", "global_wb", "vmem", "storecnt"),
        ("gfx906", "s_memtime s[0:1]", "smem", "lgkmcnt"),
        ("gfx1250", "s_load_b32 s0, s[2:3], 0", "smem", "kmcnt xcnt"),
        ("gfx1250", "global_load_async_to_lds_b32 v0, v[2:3], off", "vmem", "asynccnt"),
        ("gfx900", "ds_write_b32 v0, v1 gds", "gds", "lgkmcnt expcnt"),
        ("gfx1100", "lds_param_load v0, attr0.x", "lds", "expcnt"),
        ("gfx1100", "s_sendmsg_rtn_b32 s0, sendmsg(MSG_RTN_GET_DOORBELL)", "message", "lgkmcnt"),
        ("gfx942", "v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, 0", "matrix", ""),
    ],
)
def test_units_and_counters(target, line, unit, counters):
    operation = one(target, line).operation
    assert (operation.unit, set(operation.counters)) == (unit, set(counters.split()))


def test_effects_are_sets_by_operand_code():
    instruction = one("gfx90a", "v_mfma_f32_4x4x1f32 a[4:7], v2, v3, a[0:3]")
    assert instruction.effects == (0b1111 << 512 | 0b11 << 258 | 0b11 << 126 | MODE, 0b1111 << 516, 0)
    assert names_of(instruction.form.subtarget, instruction.effects.reads) == ["v[2:3]", "a[0:3]", "exec", "mode"]
    assert one("gfx900", "s_mov_b32 s0, src_scc").effects.reads == SCC


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("v_fma_f32 v0, -4.0, 64, 0x40490fdb", [None, -4.0, 64, 0x40490FDB]),
        ("s_movk_i32 s0, 0xffff", [None, -1]),
        ("s_cmpk_eq_u32 s0, 0xffff", [None, 0xFFFF]),
        ("s_load_dword s0, s[2:3], -4", [None, None, -4]),
        ("again: s_branch again", [-1]),
        ("s_mov_b32 s0, table@abs32@lo", [None, None]),
    ],
)
def test_values(line, values):
    assert [operand.value for operand in one("gfx1030", line).operands] == values


@pytest.mark.parametrize(
    ("line", "field", "role"),
    [
        ("buffer_store_dword v1, off, s[4:7], 0", "VDATA", "source"),
        ("buffer_load_dword v1, off, s[4:7], 0", "VDATA", "destination"),
        ("buffer_atomic_add v1, off, s[4:7], 0", "VDATA", "source"),
        ("buffer_atomic_add v1, off, s[4:7], 0 glc", "VDATA", "destination"),
        ("image_store v1, v4, s[0:7] dmask:0x1 unorm", "VDATA", "source"),
        ("s_store_dword s1, s[4:5], 0", "SDATA", "source"),
        ("s_cmpk_eq_u32 s3, 1", "SDST", "source"),
        ("s_setreg_b32 hwreg(1), s3", "SDST", "source"),
        ("s_movk_i32 s3, 1", "SDST", "destination"),
        ("v_cmp_eq_u32 s[0:1], v1, v2", "VDST", "destination"),
    ],
)
def test_a_fields_role_follows_its_access(line, field, role):
    assert {it.name: it.role for it in one("gfx900", line).fields}[field] == role


def test_the_reference_gives_the_same_roles():
    def roles(mnemonic):
        return {tuple(it.role for it in way.operands) for way in catalogue.instruction(mnemonic, "gfx900").encodings}

    assert roles("v_cmp_eq_u32") == {("destination", "source", "source")}
    assert roles("buffer_store_dword") == {("source", "address", "address", "address")}


@pytest.mark.parametrize("generation", ["gfx6", "gfx9", "cdna3", "gfx12"])
def test_operands_agree_with_llvms_text(generation):
    """A sample of the vectors, with each mnemonic in it."""
    for vector in {(it.text.split()[0], it.mode.wave): it for it in vectors.read(generation)}.values():
        instruction = assemble(load_subtarget(*vector.mode), vector.text)
        named = re.findall(r"\b(v|a|s|ttmp)(?:(\d+)\b|\[(\d+):(\d+)\])", re.sub(r"(?<!,) a16\b(?!,)", "", vector.text))
        expected = [(bank[0], int(one or low), int(high or 0) - int(low or 0) + 1) for bank, one, low, high in named]
        operands = instruction.operands
        assert [(it.file[0], it.first, it.count) for it in operands if it.file not in (None, "special")] == expected
        bits = {it.name: it.bits for it in operation_of(instruction.form, instruction.word).definitions.values()}
        for operand in operands:
            if operand.file and bits.get(operand.name) and " tfe" not in vector.text:
                assert operand.count == -(-bits[operand.name] // 32), (vector.text, operand.name)


@pytest.mark.parametrize("mode", [Mode("gfx950"), Mode("gfx1030", 64), Mode("gfx1200", 32, True)], ids=str)
def test_against_llvms_tables(mode):
    for program in ("llvm-mc-22", "llvm-config-22", "c++"):
        require_program(program)
    count, problems = effects.compare(mode, count=800, seed=1)
    assert count > 700
    assert problems == []


def test_the_manuals_example():
    page = Path(__file__).parents[2] / "docs" / "operands.md"
    assert doctest.testfile(str(page), module_relative=False) == (0, 5)
