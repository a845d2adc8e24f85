"""The fuzzer's checks, on seeded damage to valid input."""

import random

import pytest

from tools.fuzz import requests
from tools.fuzz.seeds import seeds

PIECES = [*(bytes([byte]) for byte in b'019afvs ,;:.-|()[]%&="\\\n\0'), b"", "é".encode(), b"9" * 30, b"<script>"]


def damaged(check, count):
    rng, valid = random.Random(1), seeds(check)
    for _ in range(count):
        data = rng.choice(valid)
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(data) + 1)
            data = data[:start] + rng.choice(PIECES) + data[start + rng.randrange(3) :]
        yield data


@pytest.mark.parametrize(
    ("name", "check", "count"),
    [
        ("statement", lambda data: requests.check_statement(data.decode(errors="replace")), 300),
        ("program", lambda data: requests.check_program(data.decode(errors="replace")), 150),
        ("machine-code", requests.check_machine_code, 300),
        ("permalink", requests.check_permalink, 80),
    ],
    ids=["statement", "program", "machine-code", "permalink"],
)
def test_damaged_input_keeps_the_properties(name, check, count):
    for data in damaged(name, count):
        print(data)  # shown on failure
        check(data)
