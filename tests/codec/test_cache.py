"""The subtargets' caches stay under their bound, and forgetting changes no answer."""

import contextlib
import gc
import random
import tracemalloc
import weakref

import pytest

import isa_db
from isa_db.codec import cache
from isa_db.codec.assembler import assemble
from isa_db.codec.disassembler import disassemble
from isa_db.codec.matching import match_statement
from isa_db.codec.refusal import Refusal
from isa_db.codec.subtarget import load_subtarget
from tools import vectors


def sample(count):
    recorded = [vector for generation in ("gfx9", "gfx11") for vector in vectors.read(generation)]
    return random.Random(0).sample(recorded, count)


def use(vector):
    """Both ways, through the library, as LLVM has it."""
    target, wave, true16 = vector.mode
    [encoded] = isa_db.encode(vector.text, [target], wave=wave, true16=true16)[0].instructions
    [decoded] = isa_db.decode(vector.code, [target], wave=wave, true16=true16)[0].instructions
    assert (encoded.code, decoded.text) == (vector.code, vector.decoded)
    assert sum(field.value << field.lsb for field in decoded.fields) == decoded.word


def test_answers_hold_when_a_cache_is_emptied_in_the_middle_of_them(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 60_000)
    for vector in sample(100):
        use(vector)


def test_memory_stays_near_the_bound_without_the_garbage_collector(monkeypatch):
    recorded = sample(400)
    monkeypatch.setattr(cache, "MAX_BYTES", 1 << 20)
    for vector in recorded[:50]:  # imports, and the tables that are read once
        use(vector)
    gc.disable()
    tracemalloc.start()
    try:
        for vector in recorded:  # these fill about ten times the bound
            use(vector)
        assert tracemalloc.get_traced_memory()[0] < 3 << 20
    finally:
        tracemalloc.stop()
        gc.enable()


def test_no_other_cache_keeps_a_form_alive(monkeypatch):
    subtarget = load_subtarget("gfx1100", None, None)
    [right] = isa_db.encode("v_add_f32 v0, v1, v2", ["gfx1100"])[0].instructions
    assert right.fields
    assert isa_db.encode("v_add_f32 v0, v1", ["gfx1100"])[0].diagnostics
    form, operand = weakref.ref(right.form), weakref.ref(right.form.syntax.operands[1])
    assert disassemble(subtarget, right.code).form is form()
    del right
    monkeypatch.setattr(cache, "MAX_BYTES", 0)
    gc.disable()
    try:
        assemble(load_subtarget("gfx700", None, None), "s_movk_i32 s77, 0x7171")
        assert (form(), operand()) == (None, None)
    finally:
        gc.enable()


@pytest.mark.parametrize(
    "line",
    ["v_add_f32 v0, v1", "v_add_f32 s0, v1, v2 glc", "v_add_co_u32 v0, s[0:1], v1", "v_add_f32 v0, v1, s2 clamp"],
    ids=["too few", "a wrong operand and modifier", "the other wave size and too few", "taken by a later form"],
)
def test_a_form_that_refuses_a_line_leaves_no_cycle(line):
    """A cycle would keep its frames, and through them forms that the cache has let go, until a full collection."""

    def attempt():
        with contextlib.suppress(Refusal):
            match_statement(load_subtarget("gfx1100", 32, None), line, None)

    attempt()
    gc.collect()
    gc.disable()
    try:
        attempt()
        assert gc.collect() == 0
    finally:
        gc.enable()
