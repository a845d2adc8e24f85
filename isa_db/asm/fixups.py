"""Fills in the bits that wait for a label, once the whole program has been read."""

from isa_db.asm.data import number_bytes
from isa_db.asm.symbols import Expression, Value
from isa_db.codec.instruction import Instruction
from isa_db.codec.numbers import LITERAL, LITERAL64
from isa_db.codec.operands.base import Element
from isa_db.codec.operands.immediates import Branch
from isa_db.codec.refusal import Refusal


def with_room(assembled: Instruction) -> Instruction:
    """A value that is not known yet gets the widest literal that its operand can have."""
    for element, _ in assembled.unresolved:
        if (size := element.owned.bit_length() // 8) > assembled.size:
            wide = assembled.placed(0, None)
            wide.word, wide.size = assembled.word ^ element.bits.put(LITERAL ^ LITERAL64), size
            return wide
    return assembled


def patched(code: bytes, element: Element | None, value: Value | None, expression: Expression) -> bytes | None:
    """None if only a linker can fill them in. Without an `element`, all of `code` is the number."""
    place, span = expression.place, (expression.start, expression.end)
    if value is None or value.section not in (0, place.section if element else 0):
        return None
    if element is None:
        return number_bytes(value.number, len(code), span)
    if isinstance(element, Branch):
        word = int.from_bytes(code, "little") | element.bits.put(_jump(value, place.offset + len(code), span))
        return word.to_bytes(len(code), "little")
    # As in LLVM, a label in a literal stands for its distance from that literal.
    start = element.layout.size
    number = value.number - (place.offset + start if value.section else 0)
    return code[:start] + number_bytes(number, len(code) - start, span)


def _jump(value: Value, origin: int, span: tuple[int, int]) -> int:
    dwords, rest = divmod(value.number - origin, 4) if value.section else (value.number, 0)
    if rest:
        raise Refusal("branch-range", "the label is not a whole number of dwords away", span)
    if not -(2**15) <= dwords < 2**15:
        message = f"branch size exceeds simm16: the label is {dwords:,} dwords away, and a branch reaches 32,767"
        raise Refusal("branch-range", message, span, help="Jump with s_getpc_b64, an addition and s_setpc_b64.")
    return dwords % 2**16
