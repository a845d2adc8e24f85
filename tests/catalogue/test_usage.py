"""What pages say of operands, modifiers, addresses and selectors. The facts are those of AMD's manuals."""

import pytest

from isa_db.explain import catalogue
from isa_db.explain.catalogue.index import entries
from isa_db.explain.catalogue.target_sets import names_in
from isa_db.store.queries.operations import operation_variants
from isa_db.store.queries.usage import usage_notes
from tests.programs import require_program
from tools import llvm


def element(name, target, wanted, format=None):
    encodings = [it for it in catalogue.instruction(name, target).encodings if format in (None, it.format)]
    return next(it for encoding in encodings for it in (*encoding.operands, *encoding.modifiers) if it.name == wanted)


def operations():
    for entry in entries().values():
        for generation, target in {row.generation: names_in(row.targets)[0] for row in entry.rows}.items():
            yield target, operation_variants(entry.name, generation)[frozenset()]


def test_every_operand_has_a_meaning():
    assert {(it.mnemonic, each.name) for _, it in operations() for each in it.operands if not each.meaning} == set()


def test_every_access_to_linear_memory_has_an_address():
    lacking = {
        it.mnemonic
        for target, it in operations()
        if it.action in ("load", "store", "atomic", "prefetch")
        and it.memory not in ("image", "tensor")
        and ("address", "") not in usage_notes(it.mnemonic, target)
    }
    assert lacking == set()


@pytest.mark.parametrize(
    ("name", "target", "wanted", "words"),
    [
        ("v_cmp_lt_f32", "gfx1100", "clamp", "signal an exception"),
        ("v_add_f32", "gfx1100", "clamp", "0.0 to 1.0"),
        ("v_add_nc_u32", "gfx1100", "clamp", "Saturates"),
        ("v_cvt_i32_f32", "gfx1100", "clamp", "inexact"),
        ("v_cvt_f32_i32", "gfx1100", "clamp", "0.0 to 1.0"),
        ("v_pk_add_max_i16", "gfx1250", "clamp", "ReLU"),
        ("v_cvt_pk_fp8_f32", "gfx1250", "clamp", "E5M3"),
        ("image_gather4", "gfx1030", "dmask", "Exactly one bit"),
        ("image_atomic_cmpswap", "gfx1030", "dmask", "0x3 for a 32-bit"),
        ("ds_ordered_count", "gfx1030", "offset", "number the counter"),
        ("v_mfma_scale_f32_16x16x128_f8f6f4", "gfx950", "op_sel", "number of the byte"),
        ("v_wmma_f32_16x16x16_f16", "gfx1100", "neg_hi", "absolute value of matrix C"),
        ("v_wmma_i32_16x16x16_iu8", "gfx1100", "neg_lo", "signed"),
        ("global_load_dword", "gfx1030", "dlc", "GL1"),
        ("global_load_b32", "gfx1100", "dlc", "MALL"),
        ("global_atomic_add", "gfx942", "sc1", "system"),
        ("image_bvh_intersect_ray", "gfx1100", "vaddr", "node pointer"),
        ("ds_swizzle_b32", "gfx900", "data0", "move between lanes"),
        ("s_rfe_restore_b64", "gfx900", "ssrc1", "Ignored"),
        ("v_div_scale_f32", "gfx900", "src2", "numerator"),
        ("v_mfma_f32_32x32x8f16", "gfx908", "src1", "Matrix B"),
        ("buffer_load_dword", "gfx900", "rsrc", "descriptor"),
        ("v_dual_fmamk_f32", "gfx1100", "literal", "second factor"),
    ],
)
def test_a_text_is_about_its_own_instruction(name, target, wanted, words):
    assert words in element(name, target, wanted).meaning


def test_a_ray_has_no_dim():
    assert element("image_bvh_intersect_ray", "gfx1030", "vaddr").takes[0].startswith("11 VGPRs (8 with a16)")


@pytest.mark.parametrize("target", ["gfx1100", "gfx1150", "gfx1200"])
def test_src1_of_dpp_takes_what_llvm_does(target):
    require_program(llvm.LLVM_MC)
    [answer] = llvm.assemble(["v_add_f32_e64_dpp v0, v1, s2 row_shl:1"], target, "")
    assert ("SGPR" in element("v_add_f32", target, "src1", "VOP3_DPP16").takes[0]) == isinstance(answer, llvm.Encoded)


@pytest.mark.parametrize(
    ("name", "target", "line"),
    [
        ("s_load_dword", "gfx600", "sbase + 4 * offset, or sbase + soffset"),
        ("s_load_dword", "gfx900", "sbase + offset + soffset"),
        ("ds_read2st64_b64", "gfx900", "Second: addr + 512 * offset1"),
        ("ds_bvh_stack_rtn_b32", "gfx1100", "The stack's base: 4 * (bits 31:18 of addr)"),
        ("ds_bvh_stack_push8_pop1_rtn_b32", "gfx1200", "The stack's base: 4 * (bits 28:15 of addr)"),
        ("global_load_b32", "gfx1250", "Otherwise: saddr + vaddr (32 bits, signed) + offset"),
    ],
)
def test_address_formulas(name, target, line):
    assert line in catalogue.instruction(name, target).usage.address


def test_masks_and_selectors_have_tables(client):
    [classes] = catalogue.instruction("v_cmp_class_f32").usage.tables
    assert classes.rows["9 (0x200)"] == "positive infinity"
    assert "bit 15 of src1, repeated" in client.get("/instructions/v_perm_b32").text
    # The scope's table is shown only where there is an sc0.
    assert [len(catalogue.instruction("global_load_dword", it).usage.tables) for it in ("gfx900", "gfx942")] == [0, 1]


def test_a_page_starts_with_syntax_even_where_the_target_lacks_it(client):
    page = client.get("/instructions/global_load_dword?target=gfx803").text
    assert page.index("global_load_dword vdst, vaddr, saddr") < page.index('id="availability"')


@pytest.mark.parametrize(
    ("name", "signature"),
    [
        ("__builtin_amdgcn_ds_swizzle", "int __builtin_amdgcn_ds_swizzle(int, int /* constant */)"),
        ("llvm.amdgcn.ds.swizzle", "declare i32 @llvm.amdgcn.ds.swizzle(i32, i32 immarg)"),
        ("llvm.amdgcn.rcp.f32", "declare T1 @llvm.amdgcn.rcp(T1)  ; T1: float"),
    ],
)
def test_prototypes_and_signatures(client, name, signature):
    assert signature in client.get(f"/intrinsics/{name}").text
