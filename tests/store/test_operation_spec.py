"""A mistake among the operations fails the build, naming its file and line."""

import shutil

import pytest

from isa_db.store.lines import SPEC, SpecError
from isa_db.store.opcodes import read_forms
from isa_db.store.queries.operations import operation_variants
from isa_db.store.tables import operations


@pytest.fixture(scope="module")
def forms():
    return read_forms(SPEC)


@pytest.fixture
def build(tmp_path, monkeypatch, forms):
    """Builds the operations with one edit to scalar.txt, whose instructions are checked first."""
    conditions, formats, rows = forms
    rows = sorted(rows, key=lambda row: not row.format.startswith("SOP"))
    monkeypatch.setattr(operations, "read_forms", lambda _: (conditions, formats, rows))

    def edited(right, wrong):
        file = shutil.copytree(SPEC / "operations", tmp_path / "operations") / "scalar.txt"
        file.with_name("operands.txt").write_text("")  # its sentences would trip over the edit first
        text = file.read_text()
        file.write_text(text.replace(right, wrong, 1))
        with pytest.raises(SpecError) as raised:
            list(operations.rows(tmp_path))
        return str(raised.value), text[: text.index(right)].count("\n") + 1

    return edited


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("sdst:rw:i32", "sdst:rw:i23", "unknown type: i23"),
        ("sdst:rw:i32", "sdst:wr:i32", "unknown access: wr"),
        ("sdst:rw:i32", "sdts:rw:i32", "unknown operand: sdts"),
        ("sdst:rw:i32 simm16:r:i16", "sdst:rw:i32", "no operand is in SIMM16"),
        ("sdst:rw:i32 simm16:r:i16", "sdst:rw:i32 ssrc0:r:i32 simm16:r:i16", "ssrc0 is not among SDST SIMM16"),
        ("sdst:w:i32 ssrc0:r:{t}", "sdst:w:i32 ssrc0:w:{t}", "ssrc0 is written, but can be a literal"),
        ("reads=scc", "reads=ssc", "unknown value of reads: ssc"),
        ("reads=scc", "raeds=scc", "unknown key: raeds"),
        ("reads=scc", "reads=scc?gsd", "unknown switch: gsd"),
        ("reads=scc", "reads=scc@rdna2", "only a part of a generation"),
        ("indexed=ssrc0", "indexed=ssrc1", "has no operand ssrc1"),
        ("s_mulk_i32", "s_mulk_i23", "matches no instruction"),
        ("s_mulk_i32", "s_movk_i32", "already has an operation"),
    ],
)
def test_a_mistake_is_reported_where_it_is(build, right, wrong, complaint):
    message, line = build(right, wrong)
    assert f"scalar.txt:{line}: " in message
    assert complaint in message


def test_every_instruction_needs_an_operation(build):
    message, _ = build("s_mulk_i32", "# s_mulk_i32")
    assert "SOPK.txt:" in message
    assert "s_mulk_i32 has no operation" in message


def test_operands_can_have_a_meaning():
    [operation] = operation_variants("v_div_fixup_f32", "gfx9").values()
    assert [it.meaning for it in operation.operands[2:]] == ["The denominator.", "The numerator."]
