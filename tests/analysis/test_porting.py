import re
from collections import Counter

import pytest

import isa_db
from isa_db.analysis import verdicts
from tests.compiled import build, llvm_bytes


@pytest.fixture
def report(client):
    def report(text, source, to, **options):
        answer = client.post("/listing/port.json", data={"q": text, "target": source, "to": to, **options})
        assert answer.status_code == 200, answer.text
        return answer.json()

    return report


def findings(report, cause):
    return [it for group in report["groups"] if group["cause"] == cause for it in group["instructions"]]


def counts(report):
    return {verdict: count for verdict, count in report["counts"].items() if count}


@pytest.mark.parametrize("to", ["gfx803", "gfx900", "gfx1010", "gfx1100", "gfx1200"])
def test_verdicts_and_fixes_agree_with_llvm(report, scale, to):
    lines = [text for _, text, destination in scale if destination is None]
    before, after = llvm_bytes(lines, "gfx1030", 64), llvm_bytes(lines, to, 64)
    answer = report(b"".join(before).hex(" "), "gfx1030", to, wave=64)
    pairs = zip(before, after, strict=True)
    changed = {it["text"] for it in findings(answer, "meaning-differs")}
    verdicts = ("same" if a == b else "different" if b else "refused" for a, b in pairs)
    assert counts(answer) == Counter(
        "changed" if text in changed else it for text, it in zip(lines, verdicts, strict=True)
    )
    assert {text.split("_")[1] for text in changed} <= {"cmpx"}
    assert answer["ports"] == (all(after) and not changed and not answer["findings"])
    listed = [it for group in answer["groups"] for it in group["instructions"]]
    assert all(
        it["ported_bytes"] == (code.hex() if (code := after[lines.index(it["text"])]) else None) for it in listed
    )
    assert all(llvm_bytes([fix["text"] for it in listed for fix in it["fixes"]], to, 64))


def test_repeats_are_counted_and_listed_once(report):
    answer = report("v_mac_f32 v1, v2, v3 ; first\ns_nop 0\nv_mac_f32 v1, v2, v3 // second", "gfx900", "gfx1030")
    [found] = findings(answer, "instruction-unavailable")
    assert (found["count"], [place["line"] for place in found["places"]]) == (2, [1, 3])
    assert found["fixes"][0]["text"].startswith("v_fmac_f32")
    assert "that it does not see" in answer["scope"]


def test_a_line_is_ported_as_written(report):
    """gfx900 has a 32-bit encoding of it, and gfx1030 only a 64-bit one."""
    assert counts(report("v_add_co_u32 v0, vcc, v1, v2", "gfx900", "gfx1030")) == {"different": 1}
    assert counts(report("v_add_co_u32_e32 v0, vcc, v1, v2", "gfx900", "gfx1030")) == {"refused": 1}


def test_text_that_changes_its_meaning_does_not_port(report):
    answer = report("s_waitcnt 0xc07f\ns_waitcnt lgkmcnt(0)", "gfx900", "gfx1100")
    assert (counts(answer), answer["ports"]) == ({"changed": 1, "different": 1}, False)


@pytest.mark.parametrize("text", [".set n, 0xc07f\ns_waitcnt n", 'asm("s_waitcnt 0xc07f");'])
def test_a_number_stays_a_number_behind_a_symbol_or_in_a_string(report, text):
    assert counts(report(text, "gfx900", "gfx1100")) == {"changed": 1}
    assert counts(report('asm("s_waitcnt lgkmcnt(0)");', "gfx900", "gfx1100")) == {"different": 1}


LOAD = "global_load_b32 v1, v[2:3], off"  # 8 bytes on gfx1100 and 12 on gfx1200


def test_a_branch_follows_the_code_that_it_spans(report):
    answer = report(f"s_branch 2\n{LOAD}\ns_branch 0\ns_cbranch_scc0 -4", "gfx1100", "gfx1200")
    expected = [code.hex() for code in llvm_bytes(["s_branch 3", "s_cbranch_scc0 -5"], "gfx1200", 32)]
    assert [it["ported_bytes"] for it in findings(answer, "branch-distance")] == expected
    assert counts(answer) == {"changed": 2, "different": 1, "same": 1}  # as written, they would land elsewhere
    assert report(f"s_branch end\n{LOAD}\nend: s_endpgm", "gfx1100", "gfx1200")["counts"]["changed"] == 0


def test_a_branch_can_come_out_of_reach(report):
    answer = report("s_branch 22000\n" + f"{LOAD}\n" * 11000 + "s_endpgm", "gfx1100", "gfx1200")
    [found] = findings(answer, "branch-distance")
    assert (found["ported_bytes"], "33000" in found["message"], answer["ports"]) == (None, True, False)


def test_labels_do_not_hinder_a_branch(report):
    answer = report("again: s_nop 0\ns_cbranch_scc0 again\ns_branch out\nout:\ns_endpgm", "gfx900", "gfx1010")
    assert counts(answer) == {"same": 4}


def test_the_wave_size_is_kept_where_it_can_be(report):
    line = "v_cmp_eq_f32 vcc, v1, v2"
    for source in ("gfx900", "gfx1030"):
        answer = report(line, source, "gfx1100")
        assert (answer["ports"], answer["source"]["wave"], answer["destination"]["wave"]) == (True, 64, 64)
        assert "defaults to wave32" in answer["notes"][0]
    assert not report(line, "gfx900", "gfx1100", **{"to-wave": 32})["ports"]


def test_a_change_of_wave_size_is_explained(report):
    answer = report("7c040501", "gfx1030", "gfx900")
    [found] = findings(answer, "wave-size")
    assert found["text"] == "v_cmp_eq_f32_e32 vcc_lo, v1, v2"
    assert found["fixes"][0]["text"].endswith(" vcc, v1, v2")
    assert "gfx900 has only wave64" in answer["notes"][0]


@pytest.mark.parametrize("text", ["s_nop 0\nv_nonsense v1", "bf800000 ffffffff", "bf800000\nbf80zz00\n"])
def test_what_the_source_target_cannot_read_does_not_port(report, text):
    answer = report(text, "gfx900", "gfx906")
    assert (counts(answer), answer["ports"]) == ({"same": 1, "unread": 1}, False)


def test_past_the_limit_of_explanations_each_kind_still_has_one(monkeypatch):
    monkeypatch.setattr(verdicts, "MOST_EXPLAINED", 1)
    text = "v_mac_f32 v1, v2, v3\nv_mac_f32 v1, v2, v4\nv_mad_f32 v1, v2, v3, v4"
    [group] = isa_db.port(isa_db.encode(text, ["gfx900"])[0].program, "gfx1030").groups
    assert [bool(it.fixes) for it in group.instructions] == [True, False, True]


def test_a_compiler_s_output_ports_as_llvm_assembles_it(report, tmp_path):
    text = build(tmp_path, "kernels.s", "-S", "-mcpu=gfx1030").read_text()
    lines = re.findall(r"^\t([a-z].*)", text.partition(".amdgpu_metadata")[0], re.MULTILINE)
    answer = report(text, "", "gfx1031")
    assert (answer["source"], counts(answer)) == ({"target": "gfx1030", "wave": 32}, {"same": len(lines)})
    refused = llvm_bytes([line for line in lines if ".LBB" not in line and "@" not in line], "gfx900", 64).count(None)
    assert report(text, "", "gfx900")["counts"]["refused"] == refused > 0


def test_symbols_relocations_and_data(report):
    text = ".set n, 3\ns_mov_b32 s0, n\ns_add_u32 s4, s4, f@rel32@lo+4\n.p2align 4"
    answer = report(text, "gfx900", "gfx1030")
    [moved] = findings(answer, "opcode")
    assert (counts(answer), moved["text"]) == ({"same": 1, "different": 1}, "s_mov_b32 s0, 3")
    assert "4 bytes of padding" in answer["notes"][-1]


def test_a_kernel_descriptor_gives_the_wave_size(report):
    fields = ".amdhsa_wavefront_size32 0\n.amdhsa_next_free_vgpr 0\n.amdhsa_next_free_sgpr 0"
    answer = report(f"k: s_endpgm\n.rodata\n.amdhsa_kernel k\n{fields}\n.end_amdhsa_kernel", "gfx1030", "gfx900")
    assert answer["source"]["wave"] == 64
    assert not any("wave" in note for note in answer["notes"])


def as_longs(lines, target, wave=64):
    code = b"".join(llvm_bytes(lines, target, wave))
    return "\n".join(f".long {int.from_bytes(code[at : at + 4], 'little'):#x}" for at in range(0, len(code), 4))


KERNEL = [
    "v_mfma_f32_16x16x4_f32 a[0:3], v0, v1, 0",
    "v_mov_b32 v0, 0x12345678",
    "v_cvt_f32_fp8 v0, v1",
    "s_cbranch_scc0 -6",
    "s_endpgm",
]


def test_instructions_that_are_written_as_numbers_are_judged(report):
    text = as_longs(KERNEL, "gfx942")
    assert counts(report(text, "gfx942", "gfx1100")) == {"same": 1, "refused": 2, "changed": 2}  # read as a paste
    answer = report(text, "gfx942", "gfx1100", format="assembly")
    assert (counts(answer), answer["ports"]) == ({"same": 1, "refused": 2, "changed": 2}, False)
    # An assembler leaves the numbers as they are, so other bytes do not port until they are written as text.
    rewritten = {it["places"][0]["line"]: it["fixes"][0]["text"] for it in findings(answer, "written-as-data")}
    assert (sorted(rewritten), rewritten[7]) == ([6, 7], "s_endpgm")
    assert counts(report(text, "gfx942", "gfx950")) == {"same": 4, "changed": 1}
    assert report(text, "gfx942", "gfx942")["ports"]


def test_they_are_listed_as_instructions_but_stay_data_when_encoding(client):
    text = as_longs(KERNEL, "gfx942")
    rows = client.post("/listing.json", data={"q": text, "target": "gfx942", "format": "assembly"}).json()["rows"]
    assert llvm_bytes([row["text"] for row in rows], "gfx942", 64) == llvm_bytes(KERNEL, "gfx942", 64)
    assert ([row["line"] for row in rows], rows[3]["destination"]) == ([1, 3, 5, 6, 7], 0)
    assert {it.format for it in isa_db.encode(text, ["gfx942"])[0].instructions} == {"DATA"}


def test_data_that_is_no_instruction_does_not_port_but_padding_does(report):
    answer = report("s_endpgm\n.long 0xffffffff", "gfx900", "gfx906")
    assert (counts(answer), answer["ports"]) == ({"same": 1, "unread": 1}, False)
    assert counts(
        report("s_nop 0\n.p2alignl 6, 0xbf9f0000\n.fill 8, 4, 0xbf9f0000", "gfx1030", "gfx900", format="assembly")
    ) == {"same": 1}
    assert counts(report(".fill 2, 4, 0xbf810000", "gfx900", "gfx1100", format="assembly")) == {"changed": 2}


def test_a_fix_is_judged_against_the_source_target(report):
    for source, exact in (("gfx803", False), ("gfx900", True)):
        [found] = findings(report("ds_cmpst_b32 v0, v1, v2", source, "gfx1100"), "instruction-unavailable")
        assert [fix["exact"] for fix in found["fixes"]] == [exact]


def test_a_caveat_is_a_note_and_no_obstacle(report):
    answer = report("s_waitcnt vmcnt(0)", "gfx900", "gfx1030")
    assert answer["ports"] and "vmcnt does not count stores" in answer["notes"][-1]


@pytest.mark.parametrize(
    ("operand", "to", "faulty", "ports"),
    [("63", "gfx1010", 1, False), ("end", "gfx1010", 1, True), ("63", "gfx1031", 0, True)],
)
def test_a_jump_of_63_dwords_ports_only_with_a_label_where_it_is_faulty(report, operand, to, faulty, ports):
    answer = report(f"s_branch {operand}\n" + "s_nop 0\n" * 63 + "end: s_endpgm", "gfx1030", to)
    assert (len(findings(answer, "branch-fault")), answer["ports"]) == (faulty, ports)


def test_a_jump_can_grow_to_the_faulty_distance(report):
    answer = report("s_branch 62\nv_lshlrev_b16 v0, v1, v2\n" + "s_nop 0\n" * 61 + "s_endpgm", "gfx900", "gfx1010")
    assert len(findings(answer, "branch-fault")) == 1
