"""Which lane, register and bits hold each element of a matrix instruction's operands, from spec/matrices.txt."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from isa_db.analysis.matrix_names import PRODUCT_NAME, is_matrix_product
from isa_db.codec.forms import Form
from isa_db.codec.instruction import Instruction
from isa_db.codec.operand_values import OperandValue
from isa_db.codec.operands.base import Operand
from isa_db.codec.operands.values import RegisterOrConstant
from isa_db.codec.operation import operation_of
from isa_db.store.queries.matrices import COORDINATES, FIELDS, LayoutRule, MatrixName, layout_rules

#: By the value of the field that chooses the number format of an f8f6f4 operand.
_MIXED_FORMATS = ("fp8", "bf8", "fp6", "bf6", "fp4")
_USUAL_PER_SCALE = 32
_INDEX_BITS = 2
_REGISTER_BITS = 32


class MatrixCell(NamedTuple):
    lane: int
    #: From the operand's first.
    register: int
    #: The lowest. An element of 6 or 64 bits may go on into the next register.
    bit: int
    block: int
    row: int
    column: int


@dataclass(frozen=True)
class MatrixLayout:
    """One matrix of an instruction. A sparse A and its index have the stored columns: two for each four of B's rows."""

    name: MatrixName
    #: The operand's name, such as "src0".
    operand: str
    type: str
    blocks: int
    rows: int
    columns: int
    #: The letters for a row and a column.
    axes: str
    wave: int
    rule: LayoutRule
    constants: tuple[tuple[str, int], ...]

    @property
    def bits(self) -> int:
        return _bits(self.type)

    @property
    def is_defined(self) -> bool:
        """False if the manual leaves open what these modifiers do."""
        return bool(self.type) and self._place(0, 0, 0, 0)[3]

    @property
    def copies(self) -> int:
        """In how many lanes each element must be."""
        return self._place(0, 0, 0, 0)[2]

    @property
    def cells(self) -> tuple[MatrixCell, ...]:
        """By lane, register and bit."""
        return _cells(self)

    @property
    def element(self) -> str:
        """Such as A[i][k], with the block first if there are several."""
        return self.name + "[b]" * (self.blocks > 1) + "".join(f"[{letter}]" for letter in self.axes)

    @functools.cached_property
    def formula(self) -> dict[str, str]:
        """The lane, the register and the lowest bit of `element`, in integer arithmetic."""
        lane, bit, *_ = self._place(0, 0, 0, 0)
        # Each bit of a coordinate adds a fixed amount, so its effect is measured by setting it alone.
        lanes: list[_Term] = []
        offsets: list[_Term] = []
        extents = (self.blocks, self.rows, self.columns, self.copies)
        for axis, (letter, extent) in enumerate(zip(("b", *self.axes, "copy"), extents, strict=True)):
            for step in (1 << shift for shift in range(extent.bit_length() - 1)):
                moved_lane, moved_bit, *_ = self._place(*(step * (it == axis) for it in range(len(extents))))
                lanes.append(_Term((moved_lane - lane) % self.wave, letter, step, 2, extent))
                offsets.append(_Term(moved_bit - bit, letter, step, 2, extent))
        wraps = lane + sum(it.weight for it in lanes) >= self.wave
        formula = {"lane": f"({_sum(lanes, lane)}) % {self.wave}" if wraps else _sum(lanes, lane)}
        if _REGISTER_BITS % self.bits and self.bits < _REGISTER_BITS:
            offset = _sum(offsets, bit)
            return formula | {"register": f"({offset}) / 32", "bit": f"({offset}) % 32"}
        whole = [it._replace(weight=it.weight // _REGISTER_BITS) for it in offsets]
        part = [it._replace(weight=it.weight % _REGISTER_BITS) for it in offsets]
        return formula | {"register": _sum(whole, bit // _REGISTER_BITS), "bit": _sum(part, bit % _REGISTER_BITS)}

    @functools.cached_property
    def _place(self) -> Callable[..., tuple[int, int, int, bool]]:
        """From a block, row, column and copy to the lane, the bit, the number of copies and whether it is defined."""
        row, column = self.axes[0], self.axes[1]
        lines = [
            " = ".join([*(it for it in COORDINATES if it not in ("b", "copy", row, column)), "0"]),
            f"x, copies, defined = {self.axes.replace('k', '')[0]}, 1, True",
            *self.rule.assignments.splitlines(),
            "return lane, bit, copies, defined",
        ]
        scope: dict[str, Any] = {"__builtins__": {"min": min, "max": max}, **dict(self.constants)}
        # Only the spec's own text is run, which the build has held to arithmetic.
        exec("\n ".join([f"def place(b, {row}, {column}, copy):", *lines]), scope)
        place: Callable[..., tuple[int, int, int, bool]] = scope["place"]
        return place


class Matrix(NamedTuple):
    layout: MatrixLayout
    #: The registers that hold it.
    operand: OperandValue


def matrices_of(instruction: Instruction) -> tuple[dict[MatrixName, Matrix], list[str]]:
    """The matrices that lie in vector registers, and notes that say why any is missing or uncertain."""
    matrices: dict[MatrixName, Matrix] = {}
    notes: list[str] = []
    layouts = layouts_of_form(instruction.form, instruction.word)
    operands = {it.name: it for it in instruction.operands} if layouts else {}
    for layout in layouts:
        operand = operands[layout.operand]
        if operand.file not in ("vgpr", "agpr"):
            notes.append(f"Every element of {layout.name} comes from {operand.text}, so it has no layout.")
        elif not layout.is_defined:
            notes.append(f"With these modifiers, the manual does not define where {layout.name} is read from.")
        else:
            matrices[layout.name] = Matrix(layout, operand)
            notes += filter(None, [layout.rule.note])
    return matrices, notes


def layouts_of_form(form: Form, word: int) -> tuple[MatrixLayout, ...]:
    """Empty unless it is a matrix product."""
    if not is_matrix_product(form.mnemonic):
        return ()
    fields = sum(form.layout.named[name].mask for name in (*FIELDS, "OP_SEL_HI2") if name in form.layout.named)
    return form.subtarget.cache.memo(_layouts, 20_000)[form, word & fields & form.syntax.owned]


def _layouts(_: object, key: tuple[Form, int]) -> tuple[MatrixLayout, ...]:
    form, word = key
    name = PRODUCT_NAME().match(form.mnemonic)
    assert name
    m, n, k = map(int, name.groups()[-3:])
    wave, rules = form.subtarget.wave, layout_rules(form.mnemonic, form.subtarget.target)
    definitions = operation_of(form, word).definitions
    types = {it.name: _element_type(operand, it.type, word) for operand, it in definitions.items()}
    result = next(it for it in definitions if isinstance(it, RegisterOrConstant))
    blocks = max(1, result.count(word) * _REGISTER_BITS * wave // (m * n * max(_bits(name["result"]), _REGISTER_BITS)))
    stored, addend = (k // 2, "vdst") if "index" in rules else (k, "src2")
    scales = k // int(name["per_scale"] or _USUAL_PER_SCALE)
    shapes: dict[MatrixName, tuple[str, str, int, int, str]] = {
        "A": ("src0", types["src0"], m, stored, "ik"),
        "B": ("src1", types["src1"], k, n, "kj"),
        "C": (addend, types[addend], m, n, "ij"),
        "D": ("vdst", name["result"], m, n, "ij"),
        "index": ("src2", f"u{_INDEX_BITS}", m, stored, "ik"),
        "scale_a": ("scale0", "b8", m, scales, "ik"),
        "scale_b": ("scale1", "b8", scales, n, "kj"),
    }
    fields = {it: form.layout.named[it].get(word) for it in FIELDS if it in form.layout.named}

    def layout(matrix: MatrixName) -> MatrixLayout:
        operand, kind, rows, columns, axes = shapes[matrix]
        outer, inner = (columns, rows) if axes == "kj" else (rows, columns)
        bits = _bits(types["src0"] if matrix == "index" else kind)  # indices follow the elements of A
        constants = {"M": m, "N": n, "K": inner, "X": outer, "blocks": blocks, "bits": bits, "wave": wave, **fields}
        rule = rules[matrix]
        return MatrixLayout(matrix, operand, kind, blocks, rows, columns, axes, wave, rule, (*constants.items(),))

    return tuple(layout(matrix) for matrix in shapes if matrix in rules)


def _element_type(operand: Operand, written: str, word: int) -> str:
    """Empty if a field chooses a format that does not exist."""
    if "by" not in operand.options:
        return written.removesuffix("xN")
    return dict(enumerate(_MIXED_FORMATS)).get(operand.field(operand.options["by"]).get(word), "")


def _bits(element_type: str) -> int:
    return int(re.sub(r"\D", "", element_type) or 0)


@functools.lru_cache(maxsize=16)
def _cells(layout: MatrixLayout) -> tuple[MatrixCell, ...]:
    place, cells = layout._place, []
    extents = (layout.blocks, layout.rows, layout.columns, layout.copies)
    for block, row, column, copy in itertools.product(*map(range, extents)):
        lane, bit, _, _ = place(block, row, column, copy)
        cells.append(MatrixCell(lane, *divmod(bit, _REGISTER_BITS), block, row, column))
    return tuple(sorted(cells))


class _Term(NamedTuple):
    """weight * (letter / step % modulus), where the letter stays below `extent`."""

    weight: int
    letter: str
    step: int
    modulus: int
    extent: int

    def __str__(self) -> str:
        text = self.letter + f" / {self.step}" * (self.step > 1)
        text += f" % {self.modulus}" * (self.step * self.modulus < self.extent)
        return text if self.weight == 1 else f"{self.weight} * " + (text if text == self.letter else f"({text})")


def _sum(terms: list[_Term], constant: int) -> str:
    return " + ".join([*map(str, sorted(_joined(terms))), *([str(constant)] if constant else [])]) or "0"


def _joined(terms: list[_Term]) -> Iterator[_Term]:
    """Neighbouring bits of a coordinate that stay neighbours make one term."""
    run = None
    for term in (it for it in terms if it.weight):
        if run and term == run._replace(weight=run.weight * run.modulus, step=run.step * run.modulus, modulus=2):
            run = run._replace(modulus=2 * run.modulus)
            continue
        if run:
            yield run
        run = term
    if run:
        yield run
