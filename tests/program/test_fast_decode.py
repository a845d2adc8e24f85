import random

import pytest

from isa_db import Instruction
from isa_db.codec.disassembler import disassemble
from isa_db.codec.matching import match_statement
from isa_db.codec.refusal import Refusal
from isa_db.codec.subtarget import load_subtarget
from isa_db.program.fast_decode import sole_violation
from tools import vectors
from tools.conformance import cases


def test_a_rule_found_in_the_bits_is_the_one_that_refuses_the_text():
    rng, broken = random.Random(0), 0
    recorded = [it for generation in vectors.generations() for it in vectors.read(generation)]
    for mode, code, _, _ in rng.choices(recorded, k=20_000):
        subtarget = load_subtarget(*mode)
        found = disassemble(subtarget, rng.choice([cases.flip(code, rng)[:20], code[:4] + rng.randbytes(16)]))
        if isinstance(found, Instruction) and (violation := sole_violation(found.form, found.word)):
            with pytest.raises(Refusal) as refused:
                match_statement(subtarget, found.text, None)
            assert (refused.value.code, refused.value.message) == (violation.code, violation.message), found.text
            broken += 1
    assert broken > 50
