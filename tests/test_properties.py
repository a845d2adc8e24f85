"""The fuzzer's checks, on seeded damage to valid input."""

import random

import pytest

import isa_db
from tools.fuzz import requests
from tools.fuzz.seeds import KERNEL, MACROS, seeds

PIECES = [*(bytes([byte]) for byte in b'019afvs ,;:.-|()[]%&="\\\n\0'), b"", "é".encode(), b"9" * 30, b"<script>"]


def damaged(check, count):
    rng, valid = random.Random(1), seeds(check)
    for _ in range(count):
        data = rng.choice(valid)
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(data) + 1)
            data = data[:start] + rng.choice(PIECES) + data[start + rng.randrange(3) :]
        yield data


COUNTS = {"statement": 300, "program": 150, "machine-code": 300, "permalink": 80}


@pytest.mark.parametrize("name", requests.CHECKS)
def test_damaged_input_keeps_the_properties(name):
    for data in damaged(name, COUNTS.get(name, 40)):
        print(data)  # shown on failure
        requests.CHECKS[name](data)


def test_the_seeds_are_valid():
    source, _, included = MACROS.partition("\f")
    results = isa_db.encode(source, ["gfx1030"], files={"a": included}) + isa_db.encode(KERNEL)
    assert [it.message for result in results for it in result.diagnostics if it.severity == "error"] == []
