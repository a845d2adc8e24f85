import pytest

import isa_db
from isa_db.analysis.differences import differences
from isa_db.results import Field


def field(msb, lsb, value=0, meaning="", name="X", role="modifier"):
    return Field(name, msb, lsb, value, meaning, role)


@pytest.mark.parametrize(
    ("encodings", "summary"),
    [
        ([[], [field(12, 12)]], "new at bit 12"),
        ([[field(9, 8)], []], "gone from bits 9:8"),
        ([[field(12, 0, 0x1FFF, "-1")], [field(11, 0, 0xFFF, "-1")]], "13 → 12 bits"),
        ([[field(25, 17)], [field(25, 16)]], "9 → 10 bits"),
        ([[field(16, 16)], [field(14, 14)], [field(16, 16)]], "moved 16 → 14"),
        ([[field(6, 0, 0x7F, "off")], [field(6, 0, 0x7D, "off")]], '"off" 0x7f → 0x7d'),
        ([[field(6, 0, 0x7C, "m0")], [field(6, 0, 0x7C, "null")]], "means m0 → null"),
        ([[field(3, 0, 1, "a")], [field(3, 0, 2, "b")]], "0x1 → 0x2; means a → b"),
    ],
)
def test_summary(encodings, summary):
    assert [difference.summary for difference in differences(encodings)] == [summary]


def test_equal_and_reserved_fields_are_no_difference():
    assert differences([[field(3, 0), field(7, 4, name="RESERVED", role="reserved")], [field(3, 0)]]) == []


def test_the_runs_of_a_split_field_make_one_value():
    (difference,) = differences([[field(3, 0, 0xA)], [field(15, 14, 0b01), field(3, 0, 0xA)]])
    split = difference.placements[1]
    assert (split.position, split.width, split.value) == ("15:14, 3:0", 6, 0x1A)


def test_sub_fields_are_compared_though_the_whole_is_equal():
    wholes = [[field(15, 0)._replace(parts=(field(msb, 8, name="COUNT"),))] for msb in (11, 13)]
    assert [(d.name, d.part, d.summary) for d in differences(wholes)] == [("X", "COUNT", "4 → 6 bits")]


def test_a_field_that_one_target_leaves_unused_is_not_absent():
    (difference,) = differences([[field(3, 3, 0, "unused", role="reserved")], [field(3, 3, 0, "off")]])
    assert difference.summary == "means unused → off"


def test_a_renamed_field_is_one_row():
    old, new = (Field(name, 7, 0, 1, "v1", "address", (2, 4)) for name in ("ADDR", "VADDR"))
    assert [(d.names, d.summary) for d in differences([[old], [new]])] == [(["ADDR", "VADDR"], "renamed ADDR → VADDR")]


def test_a_global_load_from_vega_to_rdna():
    results = isa_db.encode("global_load_dword v1, v[3:4], off offset:-1", ["gfx900", "gfx1010"])
    found = {d.name: d.summary for d in differences([result.instructions[0].fields for result in results])}
    assert next(iter(found.items())) == ("OP", "0x14 → 0x0c")
    assert found["OFFSET"] == "13 → 12 bits"
    assert found["DLC"] == "new at bit 12"
    assert found["SADDR"].endswith("0x7f → 0x7d")
    assert not found.keys() & {"VDST", "ADDR", "GLC"}
