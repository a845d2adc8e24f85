"""A mistake in the spec fails the build, naming its file and line."""

import shutil

import pytest

from isa_db.store.database import SPEC
from isa_db.store.lines import SpecError
from isa_db.store.tables import instructions


@pytest.mark.parametrize(
    ("file", "right", "wrong", "complaint"),
    [
        ("formats/SOP2.txt", "SSRC1[15:8]", "SSRC1[15:9]", "every bit is a field or reserved"),
        ("formats/SOP2.txt", " SSRC0[7:0]", "", "the row ends at bit 8"),
        ("formats/SOP2.txt", "[31:30]=10", "[31:30]=101", "does not fill it"),
        ("formats/VOP3.txt", "neg=NEG.1", "neg=NEGATE.1", "no layout has a field called NEGATE"),
        ("formats/MIMG.txt", "include IMAGE", "include PICTURE", "no format or part is called PICTURE"),
        ("formats/TENSOR.txt", "load  c4", "load  1c4", "does not fit TENSOR"),
        ("formats/TENSOR.txt", "store c5", "store c4", "has the bits of tensor_load_to_lds"),
        ("formats/TENSOR.txt", "store c5", "stor c5", "a signature defined above"),
        ("registers.txt", "gfx8-cdna3", "gfx8-cdna9", "names no generation or feature"),
        ("rules.txt", "v_writelane_b32", "v_writelane_b33", "the rule matches no instruction"),
        ("symbols.txt", "SCOPE_SE=1", "SCOPE_SE=one", "expected SCOPE_SE=NUMBER"),
    ],
)
def test_a_mistake_is_reported_where_it_is(tmp_path, file, right, wrong, complaint):
    spec = shutil.copytree(SPEC, tmp_path / "spec")
    text = (spec / file).read_text()
    line = text[: text.index(right)].count("\n") + 1
    (spec / file).write_text(text.replace(right, wrong, 1))
    with pytest.raises(SpecError, match=f"{file}:{line}: .*{complaint}"):
        list(instructions.rows(spec))
