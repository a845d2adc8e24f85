"""Text that a pattern could match in many ways. Each of these would take hours if all the ways were tried."""

import pytest

import isa_db

MANY = 1_000_000


@pytest.mark.parametrize("piece", ["1:", "< >"])
def test_many_labels_before_a_word_that_is_no_mnemonic(piece):
    program = isa_db.open_program(f"s_nop 0\n{piece * 200} what\ns_endpgm", "gfx900")
    assert b"".join(it.code for it in program.fragments).hex() == "000080bf000081bf"
    assert [it.line for it in program.diagnostics if it.severity == "error"] == [2]


@pytest.mark.parametrize(
    "text",
    [
        "s_nop 0\n.section 0x" + "f" * MANY + '"',
        "s_nop 0\nPS " + "/," * MANY,
        "$vgpr0 = V_MOV_B32_e32 %" + "9" * MANY + "A?, implicit $exec",
    ],
    ids=["a hex number", "a PowerShell prompt", "a virtual register"],
)
def test_a_long_line_that_nearly_fits(text):
    assert isa_db.open_program(text, "gfx900").diagnostics
