"""The probe's writer and its check, on made-up findings. CI runs the probe itself."""

from isa_db.store.conditions import Conditions
from isa_db.store.lines import SPEC
from tools.probe.__main__ import differences
from tools.probe.survey import Finding
from tools.probe.writer import Phrasebook, opcode_file

PLAIN = "VDST:b32:v SRC0:f32:v,s,inline"
CLAMPED = f"{PLAIN} +clamp"


def signatures(**shapes):
    conditions = Conditions(SPEC)
    findings = [
        Finding("gfx9", "VOP3", mnemonic, opcode, shape, (), conditions.terms["gfx9"], (), None, None)
        for opcode, (mnemonic, shape) in enumerate(shapes.items())
    ]
    rows = map(str.split, opcode_file(findings, conditions.generations, Phrasebook(conditions)).splitlines())
    return {row[0]: row[1] for row in rows if row and row[0] in shapes}


def test_other_instructions_do_not_rename_a_signature():
    [alone] = signatures(v_b=PLAIN).values()
    outnumbered = signatures(v_a=CLAMPED, v_b=PLAIN, v_c=CLAMPED)
    assert alone.startswith("v32_f32.")
    assert outnumbered["v_b"] == alone != outnumbered["v_a"]


def test_the_check_finds_changed_missing_and_surplus_files(tmp_path):
    (tmp_path / "opcodes").mkdir()
    (tmp_path / "opcodes" / "A.txt").write_text("v_a 1\n")
    assert differences({"opcodes/A.txt": "v_a 1\n"}, tmp_path) == []
    assert differences({"opcodes/A.txt": "v_a 2\n"}, tmp_path)[-2:] == ["-v_a 1", "+v_a 2"]
    assert differences({"opcodes/A.txt": "v_a 1\n", "aliases.txt": "x\n"}, tmp_path)[-1] == "+x"
    assert differences({}, tmp_path)[-1] == "-v_a 1"
