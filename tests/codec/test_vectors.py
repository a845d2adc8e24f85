"""The codec against LLVM's recorded answers, for every form. tools/vectors.py records them."""

import random

import pytest

from isa_db import Instruction
from isa_db.codec.assembler import assemble
from isa_db.codec.disassembler import _search, disassemble
from isa_db.codec.matching import match_statement
from isa_db.codec.refusal import Refusal
from isa_db.codec.subtarget import load_subtarget
from isa_db.program.fast_decode import decode_run
from isa_db.program.splitter import Splitter
from tools import vectors
from tools.conformance import cases

pytestmark = pytest.mark.parametrize("generation", vectors.generations())


def test_every_form_encodes_and_decodes_as_in_llvm(generation):
    exercised = set()
    for mode, code, text, decoded_text in vectors.read(generation):
        subtarget = load_subtarget(*mode)
        assembled, decoded = assemble(subtarget, text), disassemble(subtarget, code)
        assert assembled.code == code, (mode, text)
        assert isinstance(decoded, Instruction), (mode, text)
        assert (decoded.text, decoded.size) == (decoded_text, len(code)), mode
        exercised.add(vectors.identity(assembled.form))
    forms = {
        vectors.identity(form) for mode in vectors.modes_of(generation) for form in load_subtarget(*mode).all_forms()
    }
    assert forms - exercised == set()


def test_fields_cover_each_bit_once_and_point_into_the_text(generation):
    for mode, code, text, _ in list(vectors.read(generation))[::3]:
        decoded = disassemble(load_subtarget(*mode), code)
        fields, shown = decoded.fields, decoded.text
        assert [bit for it in fields for bit in range(it.lsb, it.msb + 1)] == list(range(8 * len(code))), text
        assert sum(it.value << it.lsb for it in fields) == int.from_bytes(code, "little"), text
        assert not any(it.stray for it in fields), text
        for start, end in (it.span for it in fields if it.span):
            assert shown[start:end] == shown[start:end].strip(" ,") != "", text


def outcome(assembler, subtarget, line):
    try:
        found = assembler(subtarget, line, None)
    except Refusal as refusal:
        return refusal.message
    return found, vectors.identity(found.form)


def test_the_short_ways_agree_with_the_long_ones(generation):
    rng = random.Random(generation)
    for mode, code, text, _ in rng.sample(list(vectors.read(generation)), 800):
        subtarget, line = load_subtarget(*mode), cases.edit(text, rng)
        assert outcome(assemble, subtarget, line) == outcome(match_statement, subtarget, line), line
        flipped = cases.flip(code, rng)[:20]
        found = disassemble(subtarget, flipped)
        assert found == _search(subtarget, int.from_bytes(flipped, "little"), len(flipped))
        run = []
        if decode_run(subtarget, flipped, 0, len(flipped), run):
            assert (run[0].text, len(run[0].code)) == (found.text, found.size)
            assert match_statement(subtarget, found.text, None).code == flipped[: found.size], found.text


def test_a_stream_splits_as_it_does_one_instruction_at_a_time(generation):
    rng, recorded = random.Random(generation), list(vectors.read(generation))
    subtarget = load_subtarget(*recorded[0].mode)
    pieces = [vector.code for vector in rng.sample(recorded, 200)] + [rng.randbytes(4) for _ in range(50)]
    code = b"".join(rng.choices(pieces, k=2000)) + b"\xff"
    splitter = Splitter(subtarget, lambda found, _: found)
    (starts, which), distinct = splitter.split(code), splitter.distinct
    offset = 0
    for start, index in zip(starts.tolist(), which.tolist(), strict=True):
        assert (start, distinct[index]) == (offset, disassemble(subtarget, code[offset : offset + 20]))
        offset += distinct[index].size
    assert offset >= len(code)
