"""Operands and fields can be searched with SQL."""

import re

from isa_db.store.database import query
from isa_db.store.lines import SPEC
from isa_db.store.queries.instructions import opcodes_with_literal
from isa_db.store.queries.targets import elf_machines, selection
from isa_db.targets import resolve


def test_the_query_in_the_docs_gives_the_manuals_fields():
    [sql] = re.findall(r"```sql\n(.*?)```", (SPEC.parents[1] / "docs" / "spec.md").read_text(), re.DOTALL)
    # The RDNA 3 manual's table of VOP2 fields.
    assert [row[2:] for row in query(sql)] == [("VDST", 24, 17, 0), ("SRC0", 8, 0, 1), ("VSRC1", 16, 9, 0)]


def test_every_operand_and_modifier_joins_to_a_slot_of_its_layout():
    sql = """SELECT DISTINCT generation, format, slot FROM (SELECT DISTINCT generation, format, signature FROM form)
             JOIN shape USING (signature) JOIN {0} ON {0}.shape = shape.id"""
    used = {row for table in ("operand", "modifier") for row in query(sql.format(table)) if row[2] != "-"}
    assert used and used <= set(query("SELECT generation, format, name FROM slot"))


def test_every_run_of_a_slot_lies_in_its_field():
    sql = """SELECT count(*), count(field.name) FROM slot_bits AS bits LEFT JOIN field
             ON (field.generation, field.format, field.name) = (bits.generation, bits.format, bits.field)
             AND field.lsb <= bits.lsb AND bits.msb <= field.msb WHERE slot != 'LITERAL'"""
    [(runs, inside)] = query(sql)
    assert runs == inside > 0


def test_the_opcodes_that_always_have_a_literal():
    # v_madmk_f32, v_madak_f32, v_madmk_f16 and v_madak_f16 in the Vega manual.
    assert opcodes_with_literal("gfx9", "VOP2") == {23, 24, 36, 37}


def test_a_retired_processor_is_read_as_a_present_one():
    assert [resolve(elf_machines()[number]).processor for number in (0x40, 0x4B, 0x4C)] == ["gfx942"] * 3


def test_a_link_that_names_no_target_keeps_its_meaning():
    assert selection("default") == ("gfx900", "gfx1010")
