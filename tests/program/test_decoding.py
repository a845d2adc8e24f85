"""Decoding hides nothing. Texts and canonical bytes are llvm-mc-22's."""

import random

import pytest

import isa_db
from isa_db.program import disassembly
from isa_db.targets import processors
from tools import vectors


def decode(data, target="gfx1030", **options):
    return isa_db.decode(data, [target], **options)[0]


def code_of(dwords):
    return b"".join(bytes.fromhex(dword)[::-1] for dword in dwords.split())


def only(result, code):
    (found,) = [diagnostic for diagnostic in result.diagnostics if diagnostic.code == code]
    return found


def assert_each_byte_once(result, code):
    pieces = [(i.offset, i.code) for i in result.instructions]
    pieces += [(d.offset, d.data) for d in result.diagnostics if d.data]
    at = 0
    for offset, data in sorted(pieces):
        assert (offset, data) == (at, code[at : at + len(data)])
        at += len(data)
    assert at == len(code)
    assert all((d.severity == "error") == bool(d.data) for d in result.diagnostics)
    assert result.reading.undecoded == len(code) - sum(len(i.code) for i in result.instructions)


@pytest.mark.parametrize(
    ("target", "given", "text", "strays", "canonical"),
    [
        ("gfx1030", "d7610005 041d1002", "v_writelane_b32 v5, s2, 8", ["SRC2"], "d7610005 00011002"),
        (
            "gfx900",
            "de509fff 017f0003",
            "global_load_dword v1, v[3:4], off offset:-1",
            ["RESERVED"],
            "dc509fff 017f0003",
        ),
        ("gfx900", "be800103", "s_mov_b64 s[0:1], s[2:3]", ["SSRC0"], "be800102"),
        ("gfx900", "e0500000 80010007", "buffer_load_dword v0, off, s[4:7], 0", ["VADDR"], "e0500000 80010000"),
        ("gfx1030", "f8000001 00000201", "exp mrt0 v1, off, off, off", ["VSRC1"], "f8000001 00000001"),
        ("gfx900", "bf8cffff", "s_waitcnt vmcnt(63) expcnt(7) lgkmcnt(15)", ["SIMM16"], "bf8ccf7f"),
        (
            "gfx1030",
            "f0800f0a 00400004 00090006",
            "image_sample v[0:3], [v4, v6], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_2D",
            ["ADDR3"],
            "f0800f0a 00400004 00000006",
        ),
    ],
)
def test_stray_bits_are_marked_with_the_canonical_bytes(target, given, text, strays, canonical):
    result = decode(given, target)
    (instruction,) = result.instructions
    assert (instruction.text, instruction.code, instruction.canonical) == (text, code_of(given), code_of(canonical))
    assert [field.name for field in instruction.fields if field.stray] == strays
    warning = only(result, "stray-bits")
    assert (warning.severity, warning.offset, warning.canonical) == ("warning", 0, code_of(canonical))
    assert given in warning.message
    assert canonical in warning.message
    clean = decode(canonical, target)
    assert not clean.instructions[0].canonical
    assert all(diagnostic.severity == "note" for diagnostic in clean.diagnostics)


def test_a_longer_encoding_than_needed_is_not_canonical():
    result = decode("f0800f0c 00400004 00000006 00000000")
    assert only(result, "non-canonical").canonical == code_of("f0800f0a 00400004 00000006")


def test_bytes_that_break_a_rule_are_decoded_and_annotated():
    result = decode("d2800000 00000803", "gfx900")
    (instruction,) = result.instructions
    assert instruction.text == "v_add_f64 v[0:1], s[2:3], s[4:5]"
    assert "constant bus" in only(result, "refused-text").message
    assert [field.name for field in instruction.fields if field.stray] == ["SRC0"]


def test_a_refused_instruction_may_have_an_inline_constant_that_prints_as_a_literal():
    result = decode("7d73fcf8", "gfx1250", true16=False)
    assert result.instructions[0].text.startswith("v_cmpx_lt_u16_e32 0x3118, v254")
    assert [it.code for it in result.diagnostics] == ["refused-text"]


def test_an_unknown_opcode_shows_its_fields_and_who_knows_it():
    error = only(decode("f1989f01 00010004", "gfx1010"), "unknown-opcode")
    assert (error.format, error.data) == ("MIMG", code_of("f1989f01 00010004"))
    assert "opcode 0xe6" in error.message
    assert "image_bvh_intersect_ray on gfx1013" in error.help
    assert {field.name: field.value for field in error.fields}.items() >= {"DMASK": 15, "VADDR": 4}.items()


def test_bits_of_another_generation_are_named():
    assert "v_fma_f32 (VOP3) on gfx801 to gfx950" in decode("d1cb0000 040e0501").diagnostics[0].help


def test_a_code_that_announces_sdwa_elsewhere_says_so():
    """llvm-mc-22 gives these bytes for v_mov_b32_sdwa v0, v1 on gfx1030."""
    error = decode("7e0002f9 00061601", "gfx1100").diagnostics[0]
    assert "v_mov_b32 (VOP1_SDWA) on gfx801 to gfx1036" in error.help


def test_a_dual_instruction_in_wave64_points_to_wave32():
    error = only(decode("ca100101 00030104", "gfx1100", wave=64), "unknown-opcode")
    assert "With wave32 it is v_dual_mov_b32" in error.help


@pytest.mark.parametrize(
    ("target", "bad"),
    [
        ("gfx1010", "f1989f01 bf800000"),  # an unknown opcode of two dwords
        ("gfx1030", "42020702 bf800000"),  # v_madak_f32, whose literal no field announces
        ("gfx1100", "a2800201 bf800000"),  # s_fmaak_f32, likewise
        ("gfx1030", "3e0204ff bf800000"),  # v_mac_f32 with a literal
        ("gfx1030", "3e0204fa bf800000"),  # and with DPP
        ("gfx1250", "7e00fefe bf800000 bf800000"),  # a 64-bit literal
        ("gfx1030", "d54b0000 034600ff bf800000"),  # a field that means nothing, and a literal
    ],
)
def test_the_tail_of_a_bad_instruction_is_not_decoded(target, bad):
    result = decode(f"{bad} bf800001", target)
    assert [instruction.text for instruction in result.instructions] == ["s_nop 1"]
    assert [error.data for error in result.diagnostics if error.data] == [code_of(bad)]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("e1680010", ["MUBUF buffer_atomic_or_x2", "4 bytes are missing"]),
        ("7e0002ff", ["v_mov_b32", "has 8 bytes,", "4 bytes are missing"]),
        ("d5030000", ["v_add_f32", "8 bytes or more", "at least 4 bytes"]),
        ("ff 02 00 7e 01 02 03", ["v_mov_b32", "1 byte is missing"]),
        ("e8000000", ["MTBUF instruction"]),  # the top of its opcode is in the missing dword
        ("f7fc0000", ["unknown opcode", "4 bytes are missing"]),
        ("00", ["3 bytes are missing"]),
    ],
)
def test_a_cut_off_instruction_says_what_is_missing(data, words):
    result = decode(data)
    (error,) = [diagnostic for diagnostic in result.diagnostics if diagnostic.severity == "error"]
    assert not result.instructions
    assert all(word in error.message for word in words), error.message


@pytest.mark.parametrize("target", [processor.name for processor in processors()])
def test_random_bytes_are_each_accounted_for_once(target):
    rng = random.Random(target)
    # Most formats start with two ones, which uniform bytes would seldom give.
    dwords = [rng.getrandbits(32) & rng.choice((-1, 0xFC3F01FF)) | rng.choice((0, 3 << 30)) for _ in range(60)]
    code = b"".join(dword.to_bytes(4, "little") for dword in dwords) + rng.randbytes(rng.randrange(4))
    result = decode(code, target, wave=rng.choice((None, 32, 64)), true16=rng.choice((None, True, False)))
    assert_each_byte_once(result, code)
    drawn = [(i.code, i.fields) for i in result.instructions] + [
        (d.data, d.fields) for d in result.diagnostics if d.fields
    ]
    for data, fields in drawn:
        assert [bit for field in fields for bit in range(field.lsb, field.msb + 1)] == list(range(8 * len(data)))
        assert sum(field.value << field.lsb for field in fields) == int.from_bytes(data, "little")


@pytest.mark.parametrize("generation", vectors.generations())
def test_any_operand_code_in_any_instruction_is_accounted_for(generation):
    rng = random.Random(generation)
    for mode, code, *_ in rng.choices(list(vectors.read(generation)), k=600):
        changed = bytearray(code + rng.randbytes(8))
        for at in rng.choices(range(len(code)), k=2):
            changed[at] = rng.choice([rng.randrange(256), rng.randrange(232, 256)])  # constants and literals are last
        assert_each_byte_once(decode(bytes(changed), mode[0], true16=rng.random() < 0.5), bytes(changed))


def test_many_faults_are_summed_up_and_no_byte_is_lost(monkeypatch):
    monkeypatch.setattr(disassembly, "MOST_EXPLAINED", 20)
    code = code_of("ffffffff ffffffff ffffffff be800103 " * 30)
    result = decode(code, "gfx900")
    assert_each_byte_once(result, code)
    codes = [diagnostic.code for diagnostic in result.diagnostics]
    assert (codes.count("unknown-encoding"), codes.count("undecoded"), codes.count("stray-bits")) == (20, 24, 8)
    assert "22 more" in only(result, "more-warnings").message
    assert all(instruction.canonical for instruction in result.instructions)


@pytest.mark.parametrize(
    ("target", "data", "option", "other"),
    [
        ("gfx1030", "bf800000 7c040501 7c040502", {"wave": 32}, "wave64 this is v_cmp_eq_f32_e32 vcc, v1, v2"),
        ("gfx1100", "7e001600 7e001701 7e001702", {"true16": True}, "true16 off this is v_cvt_f32_f16_e32 v0, v1"),
        ("gfx1200", "bf800000 64000501", {"true16": False}, "true16 on this is v_add_f16_e32 v0.l, v1.l, v2.l"),
    ],
)
def test_the_other_setting_is_mentioned_once_unless_one_was_chosen(target, data, option, other):
    note = only(decode(data, target), "other-setting")
    assert (note.offset, note.severity) == (4, "note")
    assert note.message.endswith(other)
    assert not decode(code_of(data), target, **option).diagnostics


def test_a_setting_that_changes_nothing_is_not_mentioned():
    assert not decode(code_of("06000501 bf800000"), "gfx1100").diagnostics


def test_the_other_byte_order_is_offered_only_where_it_decodes():
    offer = only(decode("ff8f30dc 03007d01", "gfx1010"), "other-byte-order")
    (instruction,) = decode(offer.fixes[0].text, "gfx1010").instructions
    assert (offer.severity, instruction.text) == ("warning", "global_load_dword v1, v[3:4], off offset:-1")
    assert not decode("dc308fff 017d0003", "gfx1010").diagnostics
    assert [it.code for it in decode("dc308000 017d5503", "gfx1030").diagnostics] == ["stray-bits"]
    assert "other-byte-order" not in [d.code for d in decode("ff8f30dc 03007d01", format="dwords").diagnostics]


@pytest.mark.parametrize("target", ["gfx900", "gfx1010", "gfx1030", "gfx1100"])
@pytest.mark.parametrize("text", ["d52f0007", "f4281a04 0c000000", "86806a7e", "d1cb0000 040e0501", "06000501"])
def test_plain_dwords_get_no_advice_about_byte_order(text, target):
    assert "other-byte-order" not in [it.code for it in decode(text, target).diagnostics]


@pytest.mark.parametrize("digits", ["017d0003dc308fff", "dc308fff017d0003", "017D0003DC308FFF\n"])
def test_sixteen_digits_may_be_two_dwords_or_one_number(digits):
    assert only(decode(digits, "gfx1010"), "other-byte-order").fixes[0].text == "dc308fff 017d0003"


@pytest.mark.parametrize(
    ("target", "line", "parts"),
    [
        ("gfx1100", "s_waitcnt vmcnt(17)", {"vmcnt": 17, "expcnt": 7, "lgkmcnt": 63}),
        ("gfx1200", "s_wait_alu depctr_va_vdst(3)", {"va_vdst": 3, "sa_sdst": 1}),
        ("gfx1100", "s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT)", {"instid0": 2, "instskip": 1, "instid1": 0}),
        ("gfx900", "s_getreg_b32 s0, hwreg(HW_REG_MODE, 4, 2)", {"id": 1, "offset": 4, "size": 1}),
        ("gfx900", "s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1)", {"message": 2, "operation": 2, "stream": 1}),
        ("gfx900", "ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,4)", {"and": 31, "xor": 4}),
        ("gfx900", "v_mov_b32_dpp v0, v1 quad_perm:[1,0,3,2]", {"lane 0": 1, "lane 2": 3}),
        ("gfx900", "v_mov_b32_dpp v0, v1 row_shr:5", {"amount": 5, "kind": 0x11}),
    ],
)
def test_packed_immediates_open_into_parts(target, line, parts):
    fields = isa_db.encode(line, [target])[0].instructions[0].fields
    assert {part.name: part.value for field in fields for part in field.parts}.items() >= parts.items()


@pytest.mark.parametrize(
    ("target", "line", "field", "meaning"),
    [
        ("gfx900", "v_mul_f32 v0, 3.14159, v1", "LITERAL", "integer 1078530000, float 3.14159"),
        ("gfx900", "s_mov_b32 s0, -3.0", "LITERAL", "integer 3225419776 or -1069547520, float -3.0"),
        ("gfx900", "v_add_f16 v0, 3.5, v1", "LITERAL", "integer 17152, float 3.5"),
        ("gfx900", "v_rcp_f64 v[0:1], 3.25", "LITERAL", "integer 1074397184, float 3.25"),
        ("gfx1030", "v_pk_add_f16 v0, 0x3c004000, v1", "LITERAL", "integer 1006649344, float 2.0 (low) and 1.0 (high)"),
        ("gfx900", "s_movk_i32 s0, -5", "SIMM16", "0xfffb (65531 or -5)"),
        ("gfx900", "ds_read_b32 v0, v1 offset:1234", "OFFSET1", "1234 (high bits)"),
        ("gfx900", "exp mrt0 v0, v0, v2, v2 compr", "VSRC1", "v2"),
        ("gfx900", "exp mrt0 v0, v0, v2, v2 compr", "VSRC2", "unused"),
        ("gfx900", "v_interp_p1_f32 v0, v1, attr3.y", "ATTRCHAN", "y"),
        ("gfx900", "s_load_dword s0, s[4:5], s6", "IMM", "SGPR"),
        ("gfx1030", "s_load_dword s0, s[4:5], 16", "SOFFSET", "null"),
        ("gfx1030", "v_cmpx_eq_u32_e64 v1, v2", "VDST", "exec_lo"),
        ("gfx90a", "global_load_dword a0, v[2:3], off", "ACC", "AGPR"),
    ],
)
def test_meanings(target, line, field, meaning):
    fields = isa_db.encode(line, [target])[0].instructions[0].fields
    assert [it.meaning for it in fields if it.name == field] == [meaning]
