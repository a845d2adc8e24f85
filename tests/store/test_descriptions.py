import re

import pytest

from isa_db.store.descriptions import Descriptions
from isa_db.store.lines import SPEC, SpecError


@pytest.fixture(scope="module")
def descriptions():
    return Descriptions(SPEC)


# Facts from AMD's ISA manuals, chosen where the name misleads or families are easy to mix up.
@pytest.mark.parametrize(
    ("mnemonic", "category", "fact"),
    [
        ("v_add_u32", "integer arithmetic", r"On gfx8 it writes each lane's carry.*from gfx9 on it does not"),
        ("v_sub_i32", "integer arithmetic", r"gfx6 and gfx7.*borrow.*from gfx9 on it is a signed"),
        ("v_subrev_f32", "float arithmetic", "src0 from src1"),
        ("v_sin_f32", "transcendental", "turns, not radians"),
        ("v_exp_f32", "transcendental", "2 to the power"),
        ("v_maxmin_i32", "integer arithmetic", "larger of src0 and src1, then the smaller"),
        ("v_cmpx_nlt_f32", "vector compare", r"greater than or equal to src1, or either is NaN.*EXEC"),
        ("v_cvt_f32_u32", "conversion", "an unsigned 32-bit integer into a single-precision float"),
        ("s_andn1_saveexec_b64", "execution mask", "EXEC AND NOT the source"),
        ("s_and_not1_saveexec_b64", "execution mask", "the source AND NOT EXEC"),
        ("s_pack_lh_b32_b16", "scalar bitwise", "low half of src0.*high half of src1"),
        ("ds_cmpst_b32", "LDS atomic", "with data1, if it equals data0"),
        ("ds_cmpstore_rtn_b32", "LDS atomic", "with data0, if it equals data1. The old value is returned"),
        ("global_atomic_csub", "atomic", "stopping at 0"),
        ("v_mfma_f32_32x32x1f32", "matrix", "2 independent blocks"),
        ("image_sample_c_lz", "image sample", "reference depth. The level of detail is 0"),
        ("v_dual_mov_b32", "dual issue", "copies a 32-bit value"),
    ],
)
def test_descriptions_state_the_facts(descriptions, mnemonic, category, fact):
    description = descriptions.describe(mnemonic)
    assert description.category == category
    assert re.search(fact, description.text)


def test_an_unknown_mnemonic_has_no_description(descriptions):
    assert descriptions.describe("v_frobnicate_b32") is None


def read(tmp_path, text):
    folder = tmp_path / "descriptions"
    folder.mkdir()
    (folder / "shared.txt").write_text('words type many\n  f32|flt "big floats"\n  f16 "small floats"\n')
    (folder / "own.txt").write_text(text)
    return Descriptions(tmp_path)


def test_a_family_is_composed_from_slots_columns_and_phrases(tmp_path):
    text = (
        'phrase of "of {to.many}"\ncategory some sums\nv_{op=add|sub}{=|3}_{to:type=flt}\n  "Does {op}"\n  "out {of}."'
    )
    descriptions = read(tmp_path, text)
    assert descriptions.describe("v_sub3_flt") == ("Does sub out of big floats.", "some sums")
    assert descriptions.describe("v_sub3_f16") is None
    assert descriptions.categories == ["some sums"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('v_a "Does it."', "1: expected `PATTERN"),
        ("category c\nv_a", "2: expected `PATTERN"),
        ('category c\nv_{type} "Does it."\nv_f16 "Does it."', "3: v_f16 is already described at own.txt:2"),
        ('category c\nv_{kind} "Does it."', "2: 'kind' is not a vocabulary"),
        ('category c\nv_{type=f64} "Does it."', "2: 'f64' is not a vocabulary or one of its keys"),
        ('category c\nv_{type "Does it."', "2: v_{type is not a pattern"),
        ('category c\nv_{type} "Adds {type.one}."', "2: {type.one} names no slot"),
        ('phrase p "a {p}"\ncategory c\nv_a "Does {p}."', "3: a reference is malformed or refers to itself"),
        ("category c\ncategory c", "2: the category c is already defined"),
        ("words type", "1: type is already defined"),
        ("words w one\n  a", "2: expected a key and 1 more"),
        ("words w\n  a|a", "2: a is listed twice"),
    ],
)
def test_mistakes_name_their_line(tmp_path, text, complaint):
    with pytest.raises(SpecError, match=re.escape(f"own.txt:{complaint}")):
        read(tmp_path, text)
