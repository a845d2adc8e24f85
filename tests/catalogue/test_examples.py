"""Every encoding on an instruction's page has an example, whose link assembles to the bytes that LLVM gives."""

from collections import defaultdict

import pytest

import isa_db
from app import parameters
from app.catalogue.view import example_query
from app.permalinks import read_state
from isa_db.explain import catalogue
from isa_db.explain.catalogue.index import entries
from isa_db.explain.catalogue.target_sets import bits
from tests.programs import require_program
from tools import llvm

SAMPLE_STEP = 23


def examples_on(target, exhaustive):
    names = [entry.name for entry in entries().values() if entry.targets & bits()[target]]
    # Each target starts elsewhere, so that together they reach most instructions.
    for name in names if exhaustive else names[list(bits()).index(target) % SAMPLE_STEP :: SAMPLE_STEP]:
        encodings = catalogue.instruction(name, target).encodings
        assert encodings, name
        for encoding in encodings:
            assert encoding.examples, f"{name} in {encoding.format}"
            yield from ((encoding, example) for example in encoding.examples)


@pytest.mark.parametrize("target", list(bits()))
def test_examples_assemble_here_and_in_llvm(target, exhaustive):
    by_setting = defaultdict(list)
    for encoding, example in examples_on(target, exhaustive):
        state = read_state(parameters.pairs(example_query(example, target).encode()))
        [result] = isa_db.encode(state.text, state.targets, wave=state.wave, true16=state.true16)
        assert [it.message for it in result.diagnostics if it.severity != "note"] == [], example.text
        assert [(it.code.hex(), it.format) for it in result.instructions] == [(example.bytes, encoding.format)]
        by_setting[example.wave, example.true16].append(example)
    require_program(llvm.LLVM_MC)
    different = []
    for (wave, true16), examples in by_setting.items():
        attributes = [f"+wavefrontsize{wave}"] * bool(wave) + [f"{'-+'[bool(true16)]}real-true16"] * (
            true16 is not None
        )
        answers = llvm.assemble([example.text for example in examples], target, ",".join(attributes))
        for example, answer in zip(examples, answers, strict=True):
            if not isinstance(answer, llvm.Encoded) or answer.code.hex() != example.bytes:
                different.append((example.text, example.setting, answer))
    assert different == []
