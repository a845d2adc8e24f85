"""Matrix layouts. Expected places are read from the manuals' tables, or from AMD's matrix instruction calculator."""

import itertools
import re

import pytest

import isa_db
from isa_db.analysis.matrices import layouts_of_form
from isa_db.analysis.matrix_names import is_matrix_product
from isa_db.codec.operation import operation_of
from isa_db.codec.subtarget import load_subtarget
from tests.analysis.test_lanes import movement

SUBTARGETS = [(it, 64) for it in ("gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200")]
SUBTARGETS += [(it, 32) for it in ("gfx1100", "gfx1200", "gfx1250")]


def products(target, wave):
    """Each matrix product, with each number format that a field can choose."""
    for form in load_subtarget(target, wave, None).all_forms():
        if operation_of(form, 0).operations[0].unit == "matrix" and "_ld_scale" not in form.mnemonic:
            assert is_matrix_product(form.mnemonic)
            choosers = [it.field(it.options["by"]) for it in form.syntax.operands if "by" in it.options]
            for code in range(5 if choosers else 1):
                yield form, form.syntax.defaults | sum(bits.put(code) for bits in choosers)


@pytest.mark.parametrize(("target", "wave"), SUBTARGETS)
def test_each_element_has_a_place_of_its_own(target, wave):
    seen = set()
    for form, word in products(target, wave):
        layouts = layouts_of_form(form, word)
        counts = {it.name: operand.count(word) for operand, it in operation_of(form, word).definitions.items()}
        extra = (
            {"index"}
            if re.match("v_s[mw]", form.mnemonic)
            else {"scale_a", "scale_b"}
            if "scale" in form.mnemonic
            else set()
        )
        assert {it.name for it in layouts} == {*"ABCD", *extra}
        for it in layouts:
            room = 32 * counts[it.operand]
            if (key := (it.name, it.bits, it.rows, it.columns, it.blocks, it.rule, room, *it.formula.values())) in seen:
                continue
            seen.add(key)
            where = form.mnemonic, it.name
            elements = itertools.product(range(it.blocks), range(it.rows), range(it.columns))
            # Only RDNA 3 wants copies: of A and B, in every 16 lanes.
            copies = wave // 16 if target == "gfx1100" and it.name in "AB" else 1
            assert sorted(cell[3:] for cell in it.cells) == sorted([*elements] * copies), where
            starts = [cell.lane * room + 32 * cell.register + cell.bit for cell in it.cells]
            assert all(later - earlier >= it.bits for earlier, later in itertools.pairwise(starts)), where
            assert all(cell.lane < wave and 32 * cell.register + cell.bit + it.bits <= room for cell in it.cells), where
            assert_formula_gives_the_cells(it)
    assert seen


def assert_formula_gives_the_cells(layout):
    place = eval(f"lambda b, {', '.join(layout.axes)}, copy: ({', '.join(layout.formula.values())})".replace("/", "//"))
    assert all(place(*cell[3:], cell.lane // 16) == cell[:3] for cell in layout.cells)


#: A target, wave size and instruction; then some elements' block, row and column, at their lane, register and bit.
PLACES = """\
gfx942 64 v_mfma_f32_4x4x4_16b_f16 v[0:3], v[4:5], v[6:7], v[0:3]
    B 15 2 3 at 63 1 0, D 1 3 0 at 4 3 0
gfx942 64 v_mfma_f32_4x4x1_16b_f32 v[0:3], v4, v6, v[0:3] cbsz:1 abid:1
    A 2 1 0 at 13 0 0
gfx942 64 v_mfma_f64_16x16x4_f64 v[0:7], v[8:9], v[10:11], v[0:7]
    D 0 5 0 at 16 2 0
gfx90a 64 v_mfma_f64_4x4x4f64 v[0:1], v[8:9], v[10:11], v[0:1]
    D 1 2 3 at 39 0 0
gfx942 64 v_mfma_f32_32x32x1_2b_f32 a[0:31], v0, v1, a[0:31]
    D 1 12 3 at 35 20 0
gfx942 64 v_mfma_f32_32x32x1_2b_f32 a[0:31], v0, v1, a[0:31] cbsz:1 abid:1
    A 0 5 0 at 37 0 0
gfx942 64 v_mfma_f32_32x32x1_2b_f32 a[0:31], v0, v1, a[0:31] blgp:2
    B 0 0 5 at 37 0 0
gfx942 64 v_mfma_f32_32x32x1_2b_f32 a[0:31], v0, v1, a[0:31] blgp:3
    B 1 0 20 at 4 0 0
gfx942 64 v_mfma_f32_32x32x1_2b_f32 a[0:31], v0, v1, a[0:31] blgp:5
    B 1 0 3 at 19 0 0
gfx942 64 v_smfmac_f32_16x16x32_f16 v[0:3], v[4:5], v[8:11], v12 abid:3
    index 0 2 7 at 18 0 30
gfx942 64 v_smfmac_f32_16x16x32_f16 v[0:3], v[4:5], v[8:11], v12 cbsz:1 abid:3
    index 0 2 7 at 18 0 6
gfx950 64 v_mfma_i32_32x32x32_i8 v[0:15], v[16:19], v[20:23], v[0:15]
    A 0 17 25 at 49 2 8
gfx950 64 v_smfmac_f32_16x16x64_f16 v[0:3], v[4:7], v[8:15], v16
    B 0 43 1 at 17 5 16
gfx950 64 v_smfmac_i32_32x32x64_i8 v[0:15], v[16:19], v[20:27], v28
    B 0 52 16 at 48 5 0
gfx950 64 v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:9], v[12:19], v[0:3], v20, v21 \
 op_sel:[1,0,0] op_sel_hi:[0,1,0] cbsz:2
    A 0 1 37 at 17 0 30, B 0 80 0 at 16 4 0, scale_a 0 1 3 at 49 0 8, scale_b 0 1 3 at 19 0 16
gfx1100 64 v_wmma_f16_16x16x16_f16 v[0:3], v[8:15], v[16:23], v[0:3] op_sel:[0,0,1]
    D 0 6 1 at 33 1 16
gfx1200 32 v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]
    B 0 13 2 at 18 2 16
gfx1200 64 v_wmma_f32_16x16x16_f16 v[0:3], v[8:9], v[12:13], v[0:3]
    D 0 5 0 at 32 1 0
gfx1200 64 v_wmma_i32_16x16x16_iu4 v[0:3], v8, v9, v[0:3]
    B 0 15 1 at 17 0 28
gfx1200 64 v_wmma_i32_16x16x32_iu4 v[0:3], v8, v9, v[0:3]
    A 0 1 9 at 33 0 4
gfx1200 64 v_swmmac_f32_16x16x32_f16 v[0:3], v[8:9], v[12:15], v16 index_key:3
    index 0 0 6 at 16 0 28
gfx1250 32 v_wmma_f32_16x16x4_f32 v[0:7], v[8:9], v[10:11], v[0:7]
    A 0 1 3 at 17 1 0
gfx1250 32 v_wmma_bf16f32_16x16x32_bf16 v[0:3], v[8:15], v[16:23], v[24:31]
    A 0 0 25 at 16 4 16, C 0 11 0 at 16 3 0, D 0 11 0 at 16 1 16
gfx1250 32 v_wmma_i32_16x16x64_iu8 v[0:7], v[8:15], v[16:23], v[0:7]
    A 0 0 61 at 16 7 8
gfx1250 32 v_wmma_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[0:7]
    A 0 0 48 at 16 4 0
gfx1250 32 v_swmmac_f32_16x16x64_f16 v[0:7], v[8:15], v[16:31], v32
    B 0 49 0 at 16 8 16, index 0 1 18 at 17 0 4
gfx1250 32 v_swmmac_i32_16x16x128_iu8 v[0:7], v[8:15], v[16:31], v[32:33]
    B 0 60 0 at 16 7 0
gfx1250 32 v_wmma_scale16_f32_32x16x128_f4 v[0:15], v[16:31], v[32:39], v[0:15], v[40:41], v[42:43] \
 matrix_b_scale:MATRIX_SCALE_ROW1
    A 0 17 104 at 17 13 0, D 0 24 0 at 16 8 0, scale_a 0 20 5 at 20 1 8, scale_b 0 3 2 at 18 0 24
""".splitlines()


@pytest.mark.parametrize(("heading", "places"), [*zip(PLACES[::2], PLACES[1::2], strict=True)])
def test_places(heading, places):
    target, wave, source = heading.split(maxsplit=2)
    matrices = movement(source, target, int(wave)).matrices
    for name, *numbers in (it.replace(" at ", " ").split() for it in places.split(",")):
        element, place = tuple(map(int, numbers[:3])), tuple(map(int, numbers[3:]))
        assert [cell[:3] for cell in matrices[name].layout.cells if cell[3:] == element] == [place], name
        assert_formula_gives_the_cells(matrices[name].layout)


MFMA_2B = "v_mfma_f32_32x32x1_2b_f32 a[0:31], v0, v1, a[0:31]"


@pytest.mark.parametrize(
    ("source", "missing", "reason"),
    [
        (f"{MFMA_2B} cbsz:2", "A", "does not define"),
        (f"{MFMA_2B} cbsz:1 abid:2", "A", "does not define"),
        ("v_mfma_f32_32x32x1_2b_f32 a[0:31], v0, v1, 0", "C", "comes from 0"),
        ("v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[12:19], v[0:3] blgp:5", "B", "does not define"),
    ],
)
def test_a_matrix_without_a_layout_is_left_out_with_the_reason(source, missing, reason):
    found = movement(source, "gfx950")
    assert set(found.matrices) == set("ABCD") - {missing}
    assert reason in found.notes[0]


def ported(source, start, end, **settings):
    return isa_db.port(isa_db.open_program(source, start, **settings), end)


def test_port_says_when_a_layout_changes():
    line = "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]"
    [group] = ported(line, "gfx1100", "gfx1200").groups
    assert "A[i][k] is in lane i + 16 * (k / 4 % 2)" in group.instructions[0].help
    assert not isa_db.meaning_changes({"gfx1100": line.split()[0], "gfx1151": line.split()[0]})
    assert not isa_db.meaning_changes({"gfx908": "v_mfma_f32_32x32x1f32", "gfx950": "v_mfma_f32_32x32x1_2b_f32"})
