"""A misspelt row would silently drop a finding, so the build refuses it with its file and line."""

import shutil

import pytest

from isa_db.store.hazard_spec import HazardSpec
from isa_db.store.lines import SPEC, SpecError

ROW = """hazard "A title"
    producer  valu unit=valu writes:vgpr
    until     s_waitcnt vmcnt=0
    consumer  v_readlane_b32,dpp src0:vgpr
    when      same-opcode
    on        gfx9 passes-2=4
    source    "A manual"
"""


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    return shutil.copytree(SPEC, tmp_path_factory.mktemp("hazards") / "spec")


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("valu unit", "vlau unit", r"2: unknown class: vlau \(is it valu"),
        ("unit=valu", "unit=vlau", "2: unknown unit: vlau"),
        ("writes:", "wrties:", "2: unknown selector or operand: wrties"),
        (":vgpr", ":vgrp", "2: unknown register: vgrp"),
        ("vmcnt", "vmcont", "3: unknown field: vmcont"),
        ("v_readlane", "v_raedlane", "4: v_raedlane_b32 matches no instruction"),
        ("same-opcode", "same-opcodes", "5: unknown relation"),
        ("gfx9", "gfx99", "6: gfx99 names no generation"),
        ("passes-2", "passes-3", "6: unknown class: passes-3"),
        ("=4", "=four", "6: passes-2=four is not a distance"),
        ("    source", "    on gfx8-gfx9 1\n    source", "7: gfx9-generic is on an earlier line"),
        ("source ", "sorce ", "7: a hazard has no such line"),
        ("consumer", "then", "1: a hazard needs a `producer`"),
        (" passes-2=4", "", "1: a hazard that wait states do not end needs"),
        ("hazard", "hazzard", "1: expected"),
    ],
)
def test_a_slip_is_refused(spec, right, wrong, complaint):
    (spec / "hazards/added.txt").write_text(ROW.replace(right, wrong, 1))
    with pytest.raises(SpecError, match=f"added.txt:{complaint}"):
        HazardSpec(spec)
