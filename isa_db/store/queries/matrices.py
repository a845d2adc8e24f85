"""The formulas of matrix layouts. tables/matrices.py documents the columns."""

import functools
from typing import Literal, NamedTuple

from isa_db.store.database import query

MatrixName = Literal["A", "B", "C", "D", "index", "scale_a", "scale_b"]

#: What formulas read: an element's coordinates, the instruction's shape, and its fields.
COORDINATES = ("b", "i", "j", "k", "x", "copy")
SHAPE = ("M", "N", "K", "X", "blocks", "bits", "wave")
FIELDS = ("CBSZ", "ABID", "BLGP", "OP_SEL", "OP_SEL_HI", "A_SCALE", "B_SCALE")


class LayoutRule(NamedTuple):
    assignments: str
    note: str


@functools.cache
def layout_rules(mnemonic: str, target: str) -> dict[MatrixName, LayoutRule]:
    sql = """SELECT matrix, assignments, note FROM matrix_rule
             WHERE ? GLOB mnemonics AND instr(' ' || processors || ' ', ' ' || ? || ' ') ORDER BY id DESC"""
    # The first rule comes last, and so wins.
    return {matrix: LayoutRule(*columns) for matrix, *columns in query(sql, mnemonic, target)}
