"""Bits that wait for a label. After the layout they are filled in, or left to a linker as a relocation."""

from dataclasses import dataclass
from typing import Literal

from isa_db.asm.layout import Position, Tail
from isa_db.asm.symbols import Address, BoundExpression, SymbolTable
from isa_db.codec.expressions import Binary, Expression, FunctionCall, Name
from isa_db.codec.operands.immediates import FAULTY_JUMP
from isa_db.codec.refusal import Refusal
from isa_db.program.sections import SPECIFIERS, Relocation, Symbol
from isa_db.results import Diagnostic

#: `s_nop 0` on every generation.
NOP = (0xBF800000).to_bytes(4, "little")

_BRANCH_SIZE = 4
_TYPES = {specifier[1:]: type for type, specifier in SPECIFIERS.items()}
#: A driver fills in these two words of the scratch buffer's descriptor.
SCRATCH_SYMBOLS = ("SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1")


@dataclass(slots=True)
class Fixup:
    #: Of its first byte.
    position: Position
    size: int
    kind: Literal["branch", "literal", "data"]
    expression: BoundExpression
    #: What became of it, if its bits were not filled in.
    relocation: Relocation | None = None
    error: Diagnostic | None = None

    @property
    def is_relative(self) -> bool:
        """Whether the value counts from the fixup's own position."""
        return self.kind == "branch" or (self.kind == "literal" and self._has_lone_name(self.expression.tree))

    def _has_lone_name(self, tree: Expression) -> bool:
        """llvm-mc goes by how a literal is written: a name counts from here, unless it is part of a difference."""
        if isinstance(tree, Name):
            return not isinstance(self.expression.definitions[tree.text], int) and "@abs" not in tree.text.lower()
        if isinstance(tree, FunctionCall):
            return not tree.function.isalpha() and self._has_lone_name(tree.operands[0])
        if not isinstance(tree, Binary):
            return False
        found = self._has_lone_name(tree.first)
        for mark, operand, _ in tree.steps:
            found = mark != "-" and (found or self._has_lone_name(operand))
        return found

    def distance(self, value: Address | int | None, table: SymbolTable) -> int | None:
        """From here to a label. None unless that is local and in this section: a linker may replace any other."""
        if not isinstance(value, Address) or value.minus or value.specifier or not value.plus:
            return None
        label, declared = value.plus.value, table.declared.get(value.plus.name)
        if not isinstance(label, Position) or (declared and declared.binding != "local"):
            return None
        distance = label.distance_from(self.position)
        return None if distance is None else distance + value.number


def number_bytes(number: int, size: int, span: tuple[int, int] | None) -> bytes:
    if not -(1 << 8 * size - 1) <= number < 1 << 8 * size:
        raise Refusal("value-range", f"out of range literal value: {number} does not fit {8 * size} bits", span)
    return (number % (1 << 8 * size)).to_bytes(size, "little")


def branch_padding(fixup: Fixup, table: SymbolTable) -> Tail:
    """An `s_nop` after a branch whose jump would be the faulty one, or is not known. Once there, it stays."""
    is_padded = False

    def padding(_: int) -> bytes:
        nonlocal is_padded
        distance = fixup.distance(table.value(fixup.expression), table)
        is_padded = is_padded or distance is None or (distance - _BRANCH_SIZE) // 4 == FAULTY_JUMP
        return NOP * is_padded

    return padding


def resolve(fixup: Fixup, table: SymbolTable, symbols: dict[str, Symbol], allow_undefined: bool) -> None:
    """Fills in the bits, or sets `relocation`, which may add to `symbols`. Raises Refusal if neither can be done."""
    expression, value = fixup.expression, table.value(fixup.expression)
    if fixup.kind == "branch" and isinstance(value, int):
        fixup.position.write(number_bytes(value, fixup.size, expression.span))
    elif not fixup.is_relative and isinstance(value, int):
        # A literal takes the low bits without a word, as in `s_add_u32 s0, s0, (far-here)&4294967295`.
        number = value % (1 << 8 * fixup.size) if fixup.kind == "literal" else value
        fixup.position.write(number_bytes(number, fixup.size, expression.span))
    elif fixup.is_relative and (distance := fixup.distance(value, table)) is not None:
        number = _jump(distance, expression.span) if fixup.kind == "branch" else distance
        fixup.position.write(number_bytes(number, fixup.size, expression.span))
    else:
        address = Address(value, None) if isinstance(value, int) else value
        fixup.relocation = _relocation(fixup, address, table, symbols, allow_undefined and fixup.kind != "branch")
        if fixup.kind == "branch":  # llvm-mc leaves a jump to the branch itself
            fixup.position.write(number_bytes(_jump(0, expression.span), fixup.size, None))


def _jump(distance: int, span: tuple[int, int]) -> int:
    dwords, rest = divmod(distance - _BRANCH_SIZE, 4)
    if rest:
        raise Refusal("branch-range", "the label is not a whole number of dwords away", span)
    if not -(2**15) <= dwords < 2**15:
        message = f"branch size exceeds simm16: the label is {dwords:,} dwords away, and a branch reaches 32,767"
        raise Refusal("branch-range", message, span, help="Jump with s_getpc_b64, an addition and s_setpc_b64.")
    return dwords


def _relocation(
    fixup: Fixup, address: Address | None, table: SymbolTable, symbols: dict[str, Symbol], allow_undefined: bool
) -> Relocation:
    expression, is_relative = fixup.expression, fixup.is_relative
    if address and address.minus and isinstance(origin := address.minus.value, Position) and not is_relative:
        # A label less one in this section is that label's distance from here, and a number.
        distance = fixup.position.distance_from(origin)
        address = (
            None if distance is None else Address(address.number + distance, address.plus, None, address.specifier)
        )
        is_relative = True
    label = address and address.plus
    is_external = label and (label.name in table.declared or label.name in SCRATCH_SYMBOLS or "@" in expression.text)
    is_missing = label and label.value is None and (label.name[:1].isdigit() or not (allow_undefined or is_external))
    if not address or address.minus or is_missing:
        message = f"expected relocatable expression: {expression.text} is neither a number nor a label plus a number"
        raise table.why_unknown(expression) or Refusal("not-absolute", message, expression.span)
    if label and label.name in SCRATCH_SYMBOLS:
        type = "R_AMDGPU_ABS32_LO"
    elif address.specifier.lower() in _TYPES:
        type = _TYPES[address.specifier.lower()]
    elif address.specifier:
        raise Refusal("syntax", f"invalid variant '{address.specifier}'", expression.span)
    elif fixup.size >= 4 or fixup.kind == "branch":
        type = f"R_AMDGPU_{'REL' if is_relative else 'ABS'}{8 * fixup.size}"
    else:
        raise Refusal("not-absolute", f"an address does not fit {8 * fixup.size} bits", expression.span)
    return relocation_to(address, fixup.position.offset, type, symbols)


def relocation_to(
    address: Address, offset: int, type: str, symbols: dict[str, Symbol], by_name: bool = False
) -> Relocation:
    """As in llvm-mc, a local label is given as an offset in its section, unless it is asked for `by_name`."""
    if not address.plus:
        return Relocation(offset, type, None, address.number)
    name, value = address.plus.name, address.plus.value
    if isinstance(value, Position) and name not in symbols:  # `.` or `1:`
        return Relocation(offset, type, value.chunk.section, value.offset + address.number)
    symbol = symbols.setdefault(name, Symbol(name))
    # A linker may move the entries of a mergeable section apart, and finds thread-local data by its symbol.
    flags = symbol.section.flags if symbol.section else ""
    by_name = by_name or "T" in flags or ("M" in flags and address.number != 0)
    if symbol.section and symbol.binding == "local" and not by_name:
        return Relocation(offset, type, symbol.section, (symbol.value or 0) + address.number)
    return Relocation(offset, type, symbol, address.number)
