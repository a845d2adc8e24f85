"""A processor is said to have a capability exactly if LLVM takes a line that needs it."""

import subprocess

import pytest

from isa_db.explain import catalogue
from isa_db.store.queries.catalogue import capabilities
from tests.programs import require_program
from tools import llvm

#: Any one of the lines will do. With `not`, LLVM must refuse the line.
WITNESSES = {
    "wave32": "v_cmp_eq_u32 vcc_lo, v0, v1",
    "accumulators": "v_accvgpr_read_b32 v0, a255",
    "even_tuples": "not v_add_f64 v[1:2], v[3:4], v[5:6]",
    "true16": "v_add_f16 v0.l, v1.h, v2.l",
    "literal64": "s_mov_b64 s[0:1], 0x123456789abc",
    "lds_direct": "v_mov_b32 v0, src_lds_direct",
    "unpacked_d16": "buffer_load_format_d16_xy v[0:1], off, s[0:3], 0",
    "sdwa": "v_mov_b32 v0, v1 src0_sel:BYTE_1",
    "dpp": "v_mov_b32 v0, v1 row_shl:1",
    "dpp8": "v_mov_b32 v0, v1 dpp8:[0,1,2,3,4,5,6,7]",
    "dpp64": "v_floor_f64 v[0:1], v[2:3] row_newbcast:1; v_floor_f64 v[0:1], v[2:3] row_share:1",
    "scalar_dpp_src1": "v_add_f32_e64_dpp v0, v1, s2 row_shl:1",
    "dual_issue": "v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v1, v3",
    "f16": "v_mul_f16 v0, v1, v2; v_mul_f16 v0.l, v1.l, v2.l",
    "packed_f16": "v_pk_mul_f16 v0, v1, v2",
    "packed_f32": "v_pk_mul_f32 v[0:1], v[2:3], v[4:5]",
    "mad_mix": "v_mad_mixlo_f16 v0, v1, v2, v3",
    "fma_mix": "v_fma_mixlo_f16 v0, v1, v2, v3",
    "salu_float": "s_mul_f32 s0, s1, s2",
    "dot_products": "v_dot4_u32_u8 v0, v1, v2, v3",
    "dot_accumulate": "v_dot2c_f32_f16 v0, v1, v2; v_dual_dot2acc_f32_f16 v0, v2, v4 :: v_dual_mov_b32 v1, v3",
    "fp8": "v_cvt_f32_fp8 v0, v1",
    "fp4": "v_cvt_scalef32_pk_f32_fp4 v[0:1], v2, v3; v_cvt_scale_pk8_f16_fp4 v[0:3], v4, v5",
    "mfma": "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]",
    "wmma": "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7];"
    "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7];"
    "v_wmma_f32_16x16x4_f32 v[0:7], v[8:9], v[10:11], v[0:7]",
    "sparse_matrices": "v_smfmac_f32_16x16x32_f16 v[0:3], v[4:5], v[6:9], v10;"
    "v_swmmac_f32_16x16x32_f16 v[0:7], v[8:11], v[12:19], v20;"
    "v_swmmac_f32_16x16x64_f16 v[0:7], v[8:15], v[16:31], v32",
    "xf32": "v_mfma_f32_16x16x8_xf32 a[0:3], v[0:1], v[2:3], a[0:3]",
    "flat": "flat_store_dword v[0:1], v2",
    "global": "scratch_load_dword v0, v1, off",
    "scalar_stores": "s_store_dword s0, s[2:3], 0",
    "atomic_add_f32": "global_atomic_add_f32 v[0:1], v2, off",
    "atomic_add_f64": "global_atomic_add_f64 v[0:1], v[2:3], off",
    "transposed_loads": "ds_read_b64_tr_b8 v[0:1], v2; global_load_tr_b64 v[0:1], v[2:3], off",
    "tensor_copies": "tensor_store_from_lds s[0:3], s[4:11]",
    "split_barriers": "s_barrier_wait -1",
    "typed_buffers": "tbuffer_store_format_x v0, off, s[0:3], s4",
    "images": "image_store v0, v[2:3], s[0:7] dmask:1 unorm; image_store v0, v2, s[0:7] dmask:1 dim:SQ_RSRC_IMG_1D",
    "msaa_load": "image_msaa_load v[0:3], v[4:6], s[0:7] dmask:0xf dim:SQ_RSRC_IMG_2D_MSAA;"
    "image_msaa_load v[0:3], v[4:6], s[0:7] dmask:1 dim:SQ_RSRC_IMG_2D_MSAA;"
    "image_msaa_load v[0:3], [v4, v5, v6], s[0:7] dmask:1 dim:SQ_RSRC_IMG_2D_MSAA",
    "ray_tracing": "image_bvh_intersect_ray v[0:3], v[4:14], s[0:3];"
    "image_bvh_intersect_ray v[0:3], [v4, v5, v[6:8], v[9:11], v[12:14]], s[0:3]",
    "exports": "exp mrt0 v0, v1, v2, v3",
    "interpolation": "v_interp_p1_f32 v0, v1, attr0.x; v_interp_p10_f32 v0, v1, v2, v3",
}


def features(target):
    return {feature.name for feature in catalogue.target(target).features}


def test_every_capability_has_a_witness():
    assert {name for name, _, _ in capabilities()} == {*WITNESSES, "wave64"}


@pytest.mark.parametrize("target", catalogue.target_list())
def test_llvm_takes_what_a_processor_is_said_to_have(target):
    require_program(llvm.LLVM_MC)
    lines = [(name, line.strip()) for name, text in WITNESSES.items() for line in text.split(";")]
    true16 = "+real-true16" * target.startswith(("gfx11", "gfx12"))
    answers = llvm.assemble([line.removeprefix("not ") for _, line in lines], target, true16)
    taken = {
        name
        for (name, line), answer in zip(lines, answers, strict=True)
        if isinstance(answer, llvm.Encoded) != line.startswith("not ")
    }
    assert features(target) - {"wave64"} == taken


@pytest.mark.parametrize("target", ["gfx600", "gfx950", "gfx1010", "gfx1201", "gfx1250", "gfx1251"])
def test_clang_agrees_about_64_lanes(target):
    command = [require_program("clang-22"), "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib", "-xcl"]
    run = subprocess.run([*command, "-mwavefrontsize64", "-fsyntax-only", "-"], input=b"", capture_output=True)
    assert ("wave64" in features(target)) == (run.returncode == 0)


def test_a_target_lists_only_the_names_that_its_instructions_take():
    assert [table.topic for table in catalogue.target("gfx1250").symbols] == ["hwreg", "message", "instid"]
    assert "export_target" in [table.topic for table in catalogue.target("gfx1201").symbols]
