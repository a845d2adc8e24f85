"""An example of each form: chooses operands from what the codec says they take, and keeps what assembles."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto

from isa_db.codec.assembler import assemble
from isa_db.codec.forms import Form
from isa_db.codec.instruction import Instruction
from isa_db.codec.operands.base import Modifier, Operand
from isa_db.codec.operands.images import ImageAddress
from isa_db.codec.operands.values import RegisterOrConstant
from isa_db.codec.refusal import Refusal
from isa_db.codec.registers import scalar_alignment, tuple_name
from isa_db.codec.subtarget import Subtarget
from isa_db.codec.syntax import parse_statement

#: What to try for a modifier that the form needs, or that an example would look odd without.
_MODIFIERS = {
    "dim": ("dim:SQ_RSRC_IMG_2D", "dim:SQ_RSRC_IMG_2D_MSAA"),
    "dmask": ("dmask:0xf", "dmask:0x1", "dmask:0x3"),
    "dpp8": ("dpp8:[7,6,5,4,3,2,1,0]",),
    "dpp_ctrl": ("row_shr:1", "row_share:1", "row_newbcast:1"),
    "offen": ("offen",),
    "offset": ("offset:16",),
    "offset1": ("offset1:1",),
    "th": ("th:TH_ATOMIC_RETURN",),
}
_ALWAYS_SHOWN = ("dmask", "offen", "offset1")
#: By kind of operand. A kind that is not here is written as it prints when its bits are 0.
_OPERANDS = {
    "branch": "4",
    "constant": "0x40490fdb",
    "delay": "instid0(VALU_DEP_1)",
    "depctr": "depctr_vm_vsrc(0)",
    "hwreg": "hwreg(1)",
    "index_mode": "gpr_idx(SRC0)",
    "int": "1",
    "message": "sendmsg(MSG_INTERRUPT)",
    "waitcnt": "vmcnt(0)",
}


class _Way(Enum):
    """Tried in this order, until the line assembles to the form that is wanted."""

    PLAIN = auto()
    #: A source that cannot be a VGPR is a constant, which spares the constant bus.
    INLINE = auto()
    #: Both destinations of a dual instruction are even, which only the longer encoding can hold.
    EVEN = auto()
    #: Numbers and sources are too large for any form without a literal.
    LITERAL = auto()


def example(subtarget: Subtarget, form: Form) -> Instruction | None:
    """None if no choice of operands gives this very form, as when an earlier form takes all that it does."""
    for way in _Way:
        for modifiers, word in _modifier_choices(form):
            line = _line(form, word, way) + "".join(f" {text}" for text in modifiers)
            try:
                assembled = assemble(subtarget, line)
            except Refusal:
                continue
            if assembled.form is form and not assembled.warnings:
                # v_nop_e64 is printed as v_nop, which is another form.
                lost_suffix = form.name != form.mnemonic + form.layout.suffix
                misleads = lost_suffix and assemble(subtarget, assembled.text).form is not form
                return replace(assembled, text=line) if misleads else assembled
    return None


def _modifier_choices(form: Form) -> Iterator[tuple[list[str], int]]:
    """Each set of modifiers to try, with its bits, which decide the widths of some operands."""
    wanted = [it for it in form.syntax.modifiers if it.required or it.name in _ALWAYS_SHOWN]
    options = [list(_accepted(modifier, "_atomic_" in form.mnemonic)) for modifier in wanted]
    for choice in itertools.product(*options):
        yield [text for text, _ in choice], sum(bits for _, bits in choice)


def _accepted(modifier: Modifier, narrow_first: bool) -> Iterator[tuple[str, int]]:
    texts = _MODIFIERS.get(modifier.name, (modifier.name,))
    for text in sorted(texts) if narrow_first else texts:
        try:
            yield text, modifier.encode(parse_statement(f"x {text}", {})[1][0], 0).bits
        except Refusal:
            continue


def _line(form: Form, word: int, way: _Way) -> str:
    registers = _Registers(dual=bool(form.partner))
    line = form.mnemonic + ("" if form.partner else form.layout.suffix)
    for operand, separator in zip(form.syntax.operands, form.syntax.separators, strict=True):
        line += separator + _operand(operand, word, registers, way)
    return line


class _Registers:
    """Hands out registers that overlap no earlier one."""

    def __init__(self, dual: bool) -> None:
        self._next = {"v": 0, "a": 0, "s": 0}
        self._dual = dual
        self._shift = 0

    def take(self, bank: str, count: int) -> str:
        step = scalar_alignment(count) if bank == "s" else 4 if self._dual else min(count, 2)
        first = -(-self._next[bank] // step) * step
        self._next[bank] = first + count
        return tuple_name(bank, first + self._shift * (bank == "v"), count)

    def start_second_half(self, shift: int) -> None:
        """The halves must read different banks of the four. The first has bank 0, and the second has `shift`."""
        self._shift, self._next["v"] = shift, 0


def _operand(operand: Operand, word: int, registers: _Registers, way: _Way) -> str:
    if way is _Way.LITERAL and operand.extends:
        return "0x1234"
    if isinstance(operand, RegisterOrConstant):
        return _value(operand, word, registers, way)
    if operand.kind == "second":
        registers.start_second_half(2 if way is _Way.EVEN else 3)
    if operand.kind == "export":
        return registers.take("v", 1)
    if operand.kind == "constant" and "16" in operand.options["type"]:
        return "0x4248"
    return _OPERANDS.get(operand.kind) or operand.show(0)


def _value(operand: RegisterOrConstant, word: int, registers: _Registers, way: _Way) -> str:
    if isinstance(operand, ImageAddress) and "more" in operand.slot.companions:
        names = [registers.take("v", width) for width in operand.list_widths(word)]
        return names[0] if len(names) == 1 else f"[{', '.join(names)}]"
    if not (count := operand.count(word)):
        return "off"
    for bank in ("v", "a"):
        if bank in operand.families and operand.options.get(bank) != "tolerated":
            return registers.take(bank, count) + ".l" * ("half" in operand.options)
    if "plain" in operand.families and not (way is _Way.INLINE and operand.takes_inline):
        return registers.take("s", count)
    return next((name for name in ("m0", "null") if name in operand.families and not operand.takes_inline), "1")
