"""A mistake in the spec fails the build, naming its file and line."""

import shutil

import pytest

from isa_db.store.lines import SPEC, Line, SpecError
from isa_db.store.opcodes import read_forms
from isa_db.store.patterns import Vocabularies
from isa_db.store.tables import instructions, meanings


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
        ("formats/VOPD.txt", "SRC@0:f64", "SRC@0:f61", "unknown type or kind of operand: f61"),
        ("formats/TENSOR.txt", "VADDR1:b256", "VADDR1:b265", "unknown type or kind of operand: b265"),
        ("formats/TENSOR.txt", "VADDR1:b256", "VADR1:b256", r"unknown slot: VADR1 \(is it VADDR1"),
        ("formats/TENSOR.txt", "+scope", "+scop", "unknown modifier: scop"),
        ("formats/TENSOR.txt", "DIM=0x1", "DIMM=0x1", "unknown field: DIMM"),
        ("formats/TENSOR.txt", "DIM=0x1", "DIM=one", "expected SLOT:KIND"),
        ("formats/TENSOR.txt", "columns                     gfx125", "columns gfx152", "unknown generation"),
        ("formats/TENSOR.txt", "VADDR0 address", "VADDR0 adress", "unknown role: adress"),
        ("formats/EXP.txt", "VSRC0:export", "VSRC0:exprot", "unknown type or kind of operand: exprot"),
        ("formats/EXP.txt", "table=export_target", "table=export_targt", "cannot be export_targt"),
        ("formats/EXP.txt", "table=export_target,", "", "needs the option table"),
        ("formats/EXP.txt", "flag DONE", "falg DONE", "unknown kind of modifier: falg"),
        ("formats/EXP.txt", "modifier done", "modifier dome", "unknown modifier .*: dome"),
        ("formats/EXP.txt", "enable=EN.1", "enabel=EN.1", "unknown option of a slot: enabel"),
        ("formats/EXP.txt", "enable=EN.1", "enable=EN.11", "EN has no bit 11"),
        ("formats/CACHE12.txt", "NV cache", "NV cahce", "unknown option of nv: cahce"),
        ("formats/CACHE12.txt", "when=gfx125", "wehn=gfx125", "unknown option of nv: wehn"),
        ("formats/VOP1.txt", "suffix=_e32", "sufix=_e32", "unknown option of a format: sufix"),
        ("formats/VOP1.txt", "suffix=_e32", "suffix=_e23", "cannot be _e23"),
        ("formats/VOPD.txt", "half=Y\n", "half=Z\n", "cannot be Z"),
        ("formats/VOPD.txt", "d last", "d lsat", "unknown option of a row: lsat"),
        ("opcodes/DS.txt", "ADDR:b32:v ", "ADDR:b32:v,inlin ", r"unknown option of ADDR: inlin \(is it inline"),
        ("registers.txt", "2     plain", "2     plian", "unknown group of registers: plian"),
        ("registers.txt", "decoded=gfx8-", "decodes=gfx8-", "unknown option of a register: decodes"),
        ("registers.txt", "gfx6-gfx8", "gfx8-gfx6", "names no generation or feature"),
        ("rules.txt", "vector_src1", "vector_scr1", "unknown rule: vector_scr1"),
        ("rules.txt", "bus:m0_free", "bus:m0_fre", "cannot be m0_fre"),
        ("rules.txt", "offen/idxen", "ofen/idxen", "unknown modifier: ofen"),
        ("rules.txt", "|v_swaprel_b32", "|v_swaprell_b32", "v_swaprell_b32 matches no instruction"),
        ("rules.txt", "(add|mul|fma)", "(add|mull|fma)", "mull.* matches no instruction"),
        ("formats/SDWA.txt", "select SRC0", "selcet SRC0", "unknown keyword: selcet"),
        ("symbols.txt", "table instskip", "table instskp", "unknown table .*: instskp"),
        ("symbols.txt", "table MSG_GS_DONE", "table MSG_GS_DOME", "unknown table .*: MSG_GS_DOME"),
        ("targets.txt", "gfx8 xnack_mask", "gfx8 xnak_mask", "unknown feature .*: xnak_mask"),
        ("targets.txt", "sgprs=102", "sgrps=102", "unknown limit .*: sgrps"),
        ("targets.txt", "0x21 gfx6", "0x20 gfx6", "an ELF number of its own"),
        ("targets.txt", "selection default", "selection defualt", "unknown purpose: defualt"),
    ],
)
def test_a_mistake_is_reported_where_it_is(tmp_path, file, right, wrong, complaint):
    # The measured opcodes take most of the time, and most mistakes are found without them.
    needed = file.startswith("opcodes") or "matches no" in complaint
    spec = shutil.copytree(SPEC, tmp_path / "spec", ignore=None if needed else shutil.ignore_patterns("opcodes"))
    text = (spec / file).read_text()
    line = text[: text.index(right)].count("\n") + 1
    (spec / file).write_text(text.replace(right, wrong, 1))
    with pytest.raises(SpecError, match=f"{file}:{line}: .*{complaint}"):
        list(instructions.rows(spec))


@pytest.mark.parametrize("pattern", ["s_trapp", "v_{=min|maxx}_u16", "v_mfma_*_f61"])
def test_a_difference_of_meaning_must_name_instructions(pattern):
    _, _, forms = read_forms(SPEC)
    line = Line(SPEC / "meanings.txt", 7, ["for", pattern], False)
    with pytest.raises(SpecError, match=r"meanings\.txt:7: .*matches no instruction"):
        meanings._check_pattern(pattern, {row.mnemonic for row in forms}, Vocabularies(), line)
