"""Descriptors in the library. Bit positions are from AMD's manuals, and whole words from LLVM's output."""

import random

import pytest

import isa_db
from isa_db import RequestError, descriptor, descriptor_list, likely_descriptor, register_access


def meanings(result):
    return {it.name: it.meaning for it in result.fields}


def faults(result):
    return [it.code for it in result.diagnostics if it.severity != "note"]


def test_word_3_with_the_wrong_bounds_check():
    [result] = descriptor("buffer", "0x11027000", ["gfx1030"])
    [field] = [it for it in result.fields if it.name == "OOB_SELECT"]
    assert (result.word, field.msb, field.lsb, field.value) == (3, 29, 28, 1)
    assert faults(result) == ["bounds-check"]
    assert result.diagnostics[-1].fixes[0].text == "0x31027000"


def test_the_fixes_take_a_word_from_gfx9_to_gfx10():
    old, new = descriptor("buffer", "0x00020000", ["gfx900", "gfx1030"])
    assert (faults(old), faults(new)) == ([], ["required-field", "bounds-check"])
    while faults(new):
        [new] = descriptor("buffer", next(it.fixes[0].text for it in new.diagnostics if it.fixes), ["gfx1030"])
    assert new.text == "0x31020000"


def test_an_index_check_is_right_with_a_stride():
    assert faults(descriptor("buffer", "0x1000 0x00100000 0x40 0x11016fac", ["gfx1030"])[0]) == []


@pytest.mark.parametrize(
    ("target", "word"),
    # What LLVM 22 puts in word 3 of a scratch buffer.
    [
        ("gfx600", 0xE8F000),
        ("gfx803", 0xE80000),
        ("gfx900", 0xE00000),
        ("gfx1010", 0x31C16000),
        ("gfx1100", 0x31C16000),
    ],
)
def test_words_that_llvm_writes_have_no_fault(target, word):
    assert faults(descriptor("buffer", word, [target])[0]) == []


def test_an_earlier_raw_word_is_a_fault_on_gfx1250():
    assert faults(descriptor("buffer", 0x31004000, ["gfx1250"])[0]) == ["field-conflict"]


@pytest.mark.parametrize(
    ("kind", "target", "fields", "bits", "expected"),
    [
        ("buffer", "gfx1250", {"NUM_RECORDS": 1 << 44, "STRIDE": 3}, 1 << 101 | 3 << 108, {"STRIDE": "3"}),
        ("buffer", "gfx1100", {"format": "BUF_FMT_32_FLOAT"}, 22 << 108, {"FORMAT": "32_FLOAT"}),
        ("buffer", "gfx900", {"DATA_FORMAT": "32", "DST_SEL_Y": "SQ_SEL_W"}, 4 << 111 | 7 << 99, {"DST_SEL_Y": "W"}),
        ("image", "gfx1030", {"WIDTH": 1919, "TYPE": "2D"}, 1919 << 62 | 9 << 124, {"WIDTH": "1920"}),
        ("image", "gfx1200", {"BASE_ADDRESS": 1, "FORMAT": "BC7_SRGB"}, 1 | 122 << 49, {"BASE_ADDRESS": "0x100"}),
        ("image", "gfx1100", {"MIN_LOD": 0x180}, 0x180 << 187, {"MIN_LOD": "1.5"}),
        ("sampler", "gfx1200", {"LOD_BIAS": -128}, 0x3F80 << 64, {"LOD_BIAS": "-0.5"}),
        ("mode", "gfx900", {"FP_DENORM": 12}, 0xC0, {"FP_DENORM": "f32 FLUSH_BOTH, f16/f64 KEEP"}),
        ("HW_REG_TRAPSTS", "gfx90a", {"EXCP": 0x104}, 0x104, {"EXCP": "FLOAT_DIV0 MEMORY_VIOLATION"}),
        ("SQ_WAVE_HW_ID", "gfx1100", {"WGP_ID": 5}, 5 << 10, {"WGP_ID": "5"}),
        ("compute_pgm_rsrc2", "gfx900", {"USER_SGPR_COUNT": 6}, 12, {"USER_SGPR_COUNT": "6"}),
    ],
)
def test_fields_by_name(kind, target, fields, bits, expected):
    [result] = descriptor(kind, None, [target], fields=fields)
    assert int.from_bytes(result.code, "little") == bits
    assert expected.items() <= meanings(result).items()


def test_the_work_is_charged():
    with pytest.raises(isa_db.OverBudget):
        descriptor("kernel", None, ["all"], budget=isa_db.Budget(100))


def test_a_number_that_is_also_a_name_is_refused():
    assert faults(descriptor("buffer", None, ["gfx900"], fields={"DATA_FORMAT": "8"})[0]) == ["field-value"]


@pytest.mark.parametrize(
    "text",
    [
        "00001000 00000000 ffffffff 00020000",
        "{4096, 0, -1, 131072}",
        "<4 x i32> <i32 4096, i32 0, i32 -1, i32 131072>",
        "s[4:7] = 0x1000 0x0 0xffffffff 0x20000",
        "s8   0x1000  4096\r\ns9   0x0  0\r\ns10  0xffffffff  -1\r\ns11  0x20000  131072\r\n",
        "0x7f00:\t0x00001000\t0x00000000\t0xffffffff\t0x00020000",
        "00 10 00 00 00 00 00 00 ff ff ff ff 00 00 02 00",
    ],
)
def test_pastes(text):
    [result] = descriptor("buffer", text, ["gfx900"])
    assert (result.text, faults(result)) == ("0x00001000 0x00000000 0xffffffff 0x00020000", [])


@pytest.mark.parametrize(
    ("text", "word", "words"),
    [
        ("131072", 3, "0x00020000"),
        ("0x1000 0x0 0x100 0x7fac", 0, "0x00001000 0x00000000 0x00000100 0x00007fac"),
        ("1000 0 100 7fac", 0, "0x00001000 0x00000000 0x00000100 0x00007fac"),
        ("3f0", 3, "0x000003f0"),
        ("00 70 02 11", 3, "0x11027000"),
        ("SQ_BUF_RSRC_WORD1 <- 0x00100000", 1, "0x00100000"),
        ("0, 1, -1, 0x10", 0, "0x00000000 0x00000001 0xffffffff 0x00000010"),
        ("s1 0x1000\ns0 0x0\ns2 0x0\ns3 0x0", 0, ""),
        ("0x100000000", 0, ""),
    ],
)
def test_short_and_labelled_numbers(text, word, words):
    [result] = descriptor("buffer", text, ["gfx900"])
    assert (result.word, result.text) == (word, words)


def test_a_field_in_two_words_is_not_read_from_one():
    [result] = descriptor("image", "0xc0000000", ["gfx1030"], word=1)
    assert meanings(result)["WIDTH"] == "its bits 1:0 are 0x3"


def test_every_bit_is_in_one_field_and_every_fix_mends_its_fault():
    generator = random.Random(15)
    for kind in descriptor_list():
        for result in descriptor(kind.name, generator.randbytes(kind.size), sorted(kind.targets)[::5]):
            assert [bit for it in result.fields for bit in range(it.lsb, it.msb + 1)] == list(range(8 * kind.size))
            assert sum(it.value << it.lsb for it in result.fields) == int.from_bytes(result.code, "little")
            for fault in (it for it in result.diagnostics if it.fixes):
                [mended] = descriptor(kind.name, fault.fixes[0].text, [result.target])
                assert fault.message not in [it.message for it in mended.diagnostics]


@pytest.mark.parametrize(
    "arguments", [{"kind": "bufer"}, {"kind": "buffer", "word": 4}, {"kind": "mode", "data": "0" * 9000}]
)
def test_bad_requests(arguments):
    with pytest.raises(RequestError):
        descriptor(**arguments)


@pytest.mark.parametrize(
    ("target", "line", "expected"),
    [
        ("gfx900", "s_getreg_b32 s0, hwreg(HW_REG_MODE, 2, 7)", "Reads MODE: FP_ROUND[3:2], FP_DENORM, DX10_CLAMP."),
        ("gfx1200", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 4), 15", "Writes MODE: FP_DENORM = KEEP."),
        ("gfx1030", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3", "Writes MODE: FP_DENORM[1:0] = 3."),
        ("gfx942", "s_getreg_b32 s0, hwreg(4, 9, 4)", "Reads HW_ID: CU_ID[3:1], SH_ID."),
        ("gfx1200", "s_setreg_b32 hwreg(4, 9, 1), s0", "Writes STATE_PRIV: SCC."),
        ("gfx1200", "s_getreg_b32 s0, hwreg(HW_REG_MODE, 9, 1)", "Reads MODE: bits that no source describes."),
        ("gfx900", "s_getreg_b32 s0, hwreg(63)", "None"),
        ("gfx900", "s_nop 0", "None"),
    ],
)
def test_the_fields_that_an_instruction_touches(target, line, expected):
    assert str(register_access(isa_db.encode(line, [target])[0].instructions[0], target)) == expected


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("0x10000000 0x00007f00 0x00000400 0x00027fac", "buffer"),
        ("12340000 00007f00 00000100 31027000", "buffer"),
        ("0x00100000 0xc3800000 0x810dc1df 0x90000fac 0x0 0x0 0x0 0x0", "image"),
        ("7e000280 7e020281 bf8c0000 bf810000", None),
        ("v_mul_f32 v0, v1, v2", None),
    ],
)
def test_what_reads_well_as_a_descriptor(text, kind):
    assert (likely_descriptor(text) or [None])[0] == kind
