from hypothesis import given, settings, strategies as st

from isa_db.inputs.pastes import read_code
from tests.inputs import test_pastes, test_source
from tools.fuzz import checks

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)

WRITERS = [
    lambda words: " ".join(f"{word:08x}" for word in words),
    lambda words: "uint32_t k[] = {" + ", ".join(map(hex, words)) + "};",
    lambda words: "\n".join(f".long {word}" for word in words),
    lambda words: "\n".join(f"0x{0x7F00 + 4 * index:x}:\t{word:#010x}" for index, word in enumerate(words)),
    lambda words: packed(words).hex(" "),
    lambda words: "[" + ",".join(f"{byte:#04x}" for byte in packed(words)) + "]",
    lambda words: repr(packed(words)),
]


def packed(words):
    return b"".join(word.to_bytes(4, "little") for word in words)


@st.composite
def damaged(draw, samples):
    text = draw(st.sampled_from([text for _, text in samples.values()]))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(st.text('0189afx ,;:"\\%*/<(\n\t\xe9', max_size=3)) + text[start + 2 :]
    return text


@seeded
@given(st.lists(st.integers(0, 2**32 - 1), min_size=1, max_size=12), st.sampled_from(WRITERS))
def test_any_words_come_back(words, write):
    paste = read_code(write(words))
    assert (paste.code, [it for it in paste.diagnostics if it.code != "assumed-radix"]) == (packed(words), [])


@seeded
@given(damaged(test_pastes.PASTES))
def test_damaged_code(text):
    checks.check_code(text)


@seeded
@given(damaged(test_source.PASTES))
def test_damaged_source(text):
    checks.check_source(text)
