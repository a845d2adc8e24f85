"""The export, through the example in docs/export.md."""

import json
import re
from pathlib import Path

import pytest

import isa_db
from isa_db.inputs.objects import open_code_objects
from tests.compiled import run
from tests.programs import missing
from tools import vectors

MANUAL = Path(__file__).parents[2] / "docs" / "export.md"


@pytest.fixture
def decoder(tmp_path):
    """Gives the manual's decoder for a target."""
    example = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1], example)

    def load(target, **settings):
        (tmp_path / "export.json").write_text(json.dumps(isa_db.export(target, **settings)))
        table = example["load_table"](tmp_path / "export.json")
        return lambda code: example["decode"](table, code)

    return load


def number(runs, word):
    return int("".join(f"{word:0160b}"[159 - msb : 160 - lsb] for msb, lsb in reversed(runs)), 2)


def operand_code(operand, word):
    """By the manual's rules."""
    extra = {name: number(runs, word) for name, runs in operand["companions"].items()}
    if extra.get("not_vcc") == 0:
        return 106
    bits = number(operand["bits"], word & ~sum(1 << bit for bit, _ in operand["companions"].get("high", ())))
    bits = 2 * bits + 1 - extra["opposite"] if "opposite" in extra else bits * operand["scale"]
    code = bits + (0 if extra.get("scalar") else operand["base"])
    return code + 256 * (code >= 256 and extra.get("acc", 0))


def vector_registers(opcode, word):
    operands = [*opcode["operands"], *opcode.get("partner_operands", ())]
    codes = [operand_code(it, word) for it in operands if it["kind"] == "code"]
    return [f"{'va'[code // 512]}{code % 256}" for code in codes if code >= 256]


def is_fully_described(opcode):
    return all(it["kind"] != "export" and it.get("count", 1) for it in opcode["operands"])


def assert_agrees(opcode, word, text):
    assert opcode["printed"] == text.split()[0]
    if is_fully_described(opcode):
        assert vector_registers(opcode, word) == list(map("".join, re.findall(r"\b([va])\[?(\d+)", text))), text


def test_the_example_decodes_a_real_library(decoder, tmp_path):
    target = "gfx1030"
    library = next(Path("/usr/lib").glob("*/librocrand.so.1"), None) or missing("librocrand1")
    found = max((it for it in open_code_objects(library) if it.processor == target), key=lambda it: len(it.data))
    (tmp_path / "code.o").write_bytes(found.data)
    dump = run("llvm-objdump-22 --disassemble --disassemble-zeroes", tmp_path / "code.o", check=True).stdout
    listed = {int(address, 16): text for text, address in re.findall(r"^\t(.*?) *// ([0-9A-F]+):", dump, re.MULTILINE)}
    decode = decoder(target, wave=found.wave)
    ours = {
        section.address + offset: (opcode, word)
        for section in found.sections
        for offset, opcode, word in decode(section.code)
    }
    assert len(ours) > 10_000
    assert ours.keys() == listed.keys()
    for text, address in {text: address for address, text in listed.items()}.items():
        assert_agrees(*ours[address], text)


@pytest.mark.parametrize("generation", ["gfx7", "gfx9", "gfx125"])
def test_the_example_decodes_every_form(decoder, generation):
    recorded = list(vectors.read(generation))
    mode = recorded[0].mode
    decode = decoder(mode.target, wave=mode.wave, true16=mode.true16)
    for vector in (it for it in recorded if it.mode == mode):
        [(_, opcode, word)] = decode(vector.code)
        assert word == int.from_bytes(vector.code, "little")
        assert_agrees(opcode, word, vector.decoded)


def test_the_service_offers_it_on_the_targets_page(client):
    [link] = re.findall(r'href="(/export[^"]*)"', client.get("/targets/gfx600").text)
    response = client.get(link)
    assert response.headers["content-disposition"] == 'attachment; filename="gfx600.json"'
    exported = response.json()
    assert exported == isa_db.export("Tahiti")
    plain, returning = exported["operations"]["buffer_atomic_add"]
    assert (plain["operands"][0]["access"], returning["operands"][0]["access"]) == ("read", "read-write")
    assert exported["operations"]["s_branch"][0]["flow"] == "branch"
    keys = {*exported, *plain, *exported["opcodes"][0], *exported["opcodes"][0]["operands"][0]}
    assert keys <= set(re.findall(r"`(\w+)`", MANUAL.read_text()))


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("", "missing-parameter"),
        ("target=all", "bad-parameter"),
        ("target=gfx900&target=gfx906", "bad-parameter"),
        ("target=gfx900&wav=32", "unknown-parameter"),
        ("target=gfx9999", "unknown-target"),
    ],
)
def test_the_service_refuses_a_bad_request(client, query, code):
    response = client.get(f"/export?{query}")
    assert (response.status_code, response.json()["error"]["code"]) == (400, code)
