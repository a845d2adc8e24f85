"""The codec against LLVM's recorded answers, for every form. tools/vectors.py records them."""

import random

import pytest

from isa_db.codec.assembler import assemble
from isa_db.codec.disassembler import Decoded, _search, disassemble
from isa_db.codec.fields import describe
from isa_db.codec.machine import load_machine
from isa_db.codec.matching import match_statement
from isa_db.codec.refusal import Refusal
from isa_db.codec.stream import split_stream
from isa_db.explain.sweep import sweep
from tools import vectors
from tools.conformance import cases

pytestmark = pytest.mark.parametrize("generation", vectors.generations())


def test_every_form_encodes_and_decodes_as_in_llvm(generation):
    exercised = set()
    for mode, code, text, decoded_text in vectors.read(generation):
        machine = load_machine(*mode)
        assembled, decoded = assemble(machine, text), disassemble(machine, code)
        assert assembled.code == code, (mode, text)
        assert isinstance(decoded, Decoded), (mode, text)
        assert (decoded.text, decoded.size) == (decoded_text, len(code)), mode
        exercised.add(vectors.identity(assembled.form))
    forms = {
        vectors.identity(form) for mode in vectors.modes_of(generation) for form in load_machine(*mode).all_forms()
    }
    assert forms - exercised == set()


def test_fields_cover_each_bit_once_and_point_into_the_text(generation):
    for mode, code, text, _ in list(vectors.read(generation))[::3]:
        form, word, size, shown = disassemble(load_machine(*mode), code)
        fields = describe(form, word, size)
        assert [bit for it in fields for bit in range(it.lsb, it.msb + 1)] == list(range(8 * len(code))), text
        assert sum(it.value << it.lsb for it in fields) == int.from_bytes(code, "little"), text
        assert not any(it.stray for it in fields), text
        for start, end in (it.span for it in fields if it.span):
            assert shown[start:end] == shown[start:end].strip(" ,") != "", text


def outcome(assembler, machine, line):
    try:
        return assembler(machine, line, None)[:4]
    except Refusal as refusal:
        return refusal.message


def test_the_short_ways_agree_with_the_long_ones(generation):
    rng = random.Random(generation)
    for mode, code, text, _ in rng.sample(list(vectors.read(generation)), 800):
        machine, line = load_machine(*mode), cases.edit(text, rng)
        assert outcome(assemble, machine, line) == outcome(match_statement, machine, line), line
        flipped = cases.flip(code, rng)[:20]
        found = disassemble(machine, flipped)
        assert found == _search(machine, int.from_bytes(flipped, "little"), len(flipped))
        swept = []
        if sweep(machine, flipped, 0, len(flipped), swept, []):
            assert (swept[0].text, len(swept[0].code)) == (found.text, found.size)
            assert match_statement(machine, found.text, None).code == flipped[: found.size], found.text


def test_a_stream_splits_as_it_does_one_instruction_at_a_time(generation):
    rng, recorded = random.Random(generation), list(vectors.read(generation))
    machine = load_machine(*recorded[0].mode)
    pieces = [vector.code for vector in rng.sample(recorded, 200)] + [rng.randbytes(4) for _ in range(50)]
    code = b"".join(rng.choices(pieces, k=2000)) + b"\xff"
    starts, which, distinct = split_stream(machine, code)
    offset = 0
    for start, index in zip(starts.tolist(), which.tolist(), strict=True):
        assert (start, distinct[index]) == (offset, disassemble(machine, code[offset : offset + 20]))
        offset += distinct[index].size
    assert offset >= len(code)
