"""Relocated operands and VGPRs past 255, in each interface that lists code."""

import json
import re
from pathlib import Path

import pytest

import isa_db
from app.cli import main
from tests.compiled import run

RELOCATED = [
    "s_branch other",
    "s_call_b64 s[0:1], other",
    "s_mov_b32 s0, table@abs32@lo",
    "s_add_u32 s0, s0, table@rel32@lo+4",
    "s_addc_u32 s1, s1, table@gotpcrel32@hi-12",
]
OPERANDS = [line.split()[-1] for line in RELOCATED]


def relocations(lines):
    return re.findall(r"; relocation: (.*)", "\n".join(lines))


def assembled(folder, lines, target, triple="amdgcn-amd-amdhsa"):
    source = "\n".join([".globl f", "f:", *lines, '.section .text.cold,"ax"', ".globl other", "other: s_endpgm"])
    run(f"llvm-mc-22 -triple={triple} -mcpu={target} -filetype=obj -o", folder / "k.o", input=source, check=True)
    return folder / "k.o"


def listed(capfd, *arguments):
    main(["decode", *map(str, arguments)])
    return capfd.readouterr().out


@pytest.mark.parametrize("triple", ["amdgcn-amd-amdhsa", "amdgcn--amdpal"], ids=["rela", "rel"])
def test_a_relocated_operand_is_named_as_it_was_written(triple, tmp_path, capfd):
    path = assembled(tmp_path, RELOCATED, "gfx900", triple)
    text = listed(capfd, path)
    assert (relocations([text]), "->" in text) == (OPERANDS, False)
    [result] = json.loads(listed(capfd, path, "-k", "f", "--json"))["results"]
    assert relocations(it["annotated_text"] for it in result["instructions"]) == OPERANDS


def test_an_upload_s_link_keeps_its_relocations(client, tmp_path):
    contents = client.post("/listing.json", content=assembled(tmp_path, RELOCATED, "gfx900").read_bytes()).json()
    parameters = contents["builds"][0]["functions"][0]["parameters"]
    rows = client.get("/listing.json", params=parameters).json()["rows"]
    assert relocations(row["annotated_text"] for row in rows) == OPERANDS
    assert not any("destination" in row for row in rows)
    assert "; relocation: other" in client.get("/listing", params=parameters).text


def test_every_form_has_the_real_registers_that_llvm_objdump_shows(tmp_path, capfd):
    vectors = (Path(__file__).parents[1] / "vectors/gfx125.txt").read_text().split("\n@")[1].split("\n")[1:]
    codes = [line.split("\t")[0] for line in vectors if re.search(r"\bv[\d\[]", line)]
    # Each group gets other bits, and 3 would take a tuple at the end of the registers out of range.
    lines = [f".byte {', '.join(map(str, bytes.fromhex(code)))}" for code in codes]
    path = assembled(tmp_path, ["s_set_vgpr_msb 0x49", *lines, "s_set_vgpr_msb 0x92", *lines], "gfx1250")
    theirs = re.findall(r"^\t(.*?) *// 0", run("llvm-objdump-22 -d", path, check=True).stdout, re.MULTILINE)
    ours = re.findall(r"^\w{8}:  (?:\w{8} )+ +(.*)", listed(capfd, path), re.MULTILINE)
    real = re.compile(r"/\*(.*?)\*/")
    assert len(ours) == len(theirs) > 2000
    assert [
        (one, other) for one, other in zip(ours, theirs, strict=True) if real.findall(one) != real.findall(other)
    ] == []


def test_the_high_bits_hold_while_code_falls_through(client):
    lines = ["s_set_vgpr_msb 0x41", "s_cbranch_scc0 1", "v_mov_b32 v0, v1", "s_endpgm", "v_mov_b32 v0, v1"]
    code = b"".join(it.code for it in isa_db.encode("\n".join(lines), ["gfx1250"])[0].instructions)
    annotated = [it.annotated for it in isa_db.decode(code, ["gfx1250"])[0].instructions]
    assert annotated == [None, None, "v_mov_b32_e32 v0 /*v256*/, v1 /*v257*/", None, None]
    for path in ("/", "/listing"):
        assert "v1 /*v257*/" in client.get(path, params={"q": code.hex(" "), "target": "gfx1250"}).text
