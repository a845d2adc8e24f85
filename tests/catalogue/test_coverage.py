from isa_db.store.database import query
from isa_db.store.descriptions import Descriptions
from isa_db.store.lines import SPEC


def mnemonics():
    return {name for (name,) in query("SELECT mnemonic FROM form UNION SELECT partner FROM form")} - {""}


def test_every_instruction_has_a_description():
    descriptions = Descriptions(SPEC)
    assert mnemonics()
    assert {name for name in mnemonics() if not descriptions.describe(name)} == set()


def test_every_related_name_is_an_instruction():
    assert {name for (name,) in query("SELECT mnemonic FROM relation")} - mnemonics() == set()
