"""The words under a field's bits, where they are not just its operand's text."""

from isa_db.codec.forms import Form
from isa_db.codec.numbers import F16, F32, F64, INLINE_INTEGERS, LITERAL, FloatFormat
from isa_db.codec.operands.base import Element, Operand
from isa_db.codec.operands.immediates import Attribute, Branch, Integer
from isa_db.codec.operands.values import Constant, RegisterOrConstant
from isa_db.codec.refusal import Undecodable
from isa_db.codec.subtarget import Subtarget
from isa_db.codec.tokens import signed
from isa_db.results import Role
from isa_db.store.bits import Bits

#: For each kind of side bit: what it does to an operand, and what a field of that one bit says when clear and set.
_COMPANIONS = {
    "neg": ("negate {}", "off", "negate"),
    "abs": ("absolute {}", "off", "absolute"),
    "sext": ("sign-extend {}", "off", "extend"),
    "high": ("high half of {}", "low", "high"),
    "acc": ("{} in AGPRs", "VGPR", "AGPR"),
    "scalar": ("scalar {}", "VGPR", "scalar"),
    "not_vcc": ("explicit {}", "vcc", "SDST"),
    "enable": ("{}", "off", "on"),
}


def code_meaning(subtarget: Subtarget, code: int, count: int = 1) -> str:
    """What an operand code stands for, whatever the instruction; "" if nothing."""
    if code == LITERAL:
        return "literal"
    if code in INLINE_INTEGERS:
        return str(INLINE_INTEGERS[code])
    try:
        return subtarget.table("float_constants").names.get(code) or subtarget.registers.name(code, count)
    except Undecodable:
        return ""


def fixed_meaning(form: Form, name: str, mask: int, word: int) -> tuple[str, Role]:
    """Of a field that no operand or modifier writes."""
    layout, value = form.layout, Bits((mask,)).get(form.fixed)
    if name == "_":
        return "reserved", "reserved"
    if (word ^ form.fixed) & mask:
        return "unused", "reserved"
    if name == "IMM":
        literal = any(operand.extends for operand in form.syntax.operands)
        return "constant" if value else "literal" if literal else "SGPR", "modifier"
    if mask in layout.deciding and mask.bit_count() == 1:
        return "on" if value else "off", "modifier"
    if value and mask.bit_count() >= 7 and form.syntax.elements:
        subtarget = form.syntax.elements[0].subtarget
        named = code_meaning(subtarget, value, subtarget.wave // 32)
        if named in ("null", "literal") or named.startswith("exec"):
            return named, "destination" if named.startswith("exec") else "address"
    return "fixed" if value else "unused", "reserved"


def _share(bits: Bits, mask: int) -> str:
    """Says which end of a split number a run of bits holds."""
    if not bits.mask & ~mask:
        return ""
    return " (low bits)" if bits.put(1) & mask else " (high bits)"


def value_meaning(element: Element, name: str, mask: int, word: int) -> str:
    """Of the field `name`, which holds all or some of the element's value."""
    if name.startswith("LANE_SEL"):
        return f"lane {Bits((mask,)).get(word)}"
    if isinstance(element, RegisterOrConstant):
        if element.tail(word):
            return "literal"
        if (explicit := element.slot.companions.get("not_vcc")) and not word & explicit.mask:
            return "unused"
    meaning = element.meaning(word)
    if isinstance(element, Attribute) and element.bits.mask & ~mask:
        return meaning.split(".")[not element.bits.put(1) & mask]
    if isinstance(element, Integer) and not isinstance(element, Branch) and meaning.startswith("0x"):
        value = element.bits.get(word)
        readings = dict.fromkeys((value, signed(value, element.bits.width) if element.low else value))
        return f"{meaning} ({' or '.join(map(str, readings))})" if value > 9 else meaning
    return meaning + _share(element.bits, mask)


def companion_meaning(users: list[Element], mask: int, word: int) -> str:
    """Of a field of side bits, such as NEG, from what it does to each of its users."""
    effects, explained = [], 0
    for user in users:
        if not isinstance(user, Operand):
            continue
        signs = user.signs if isinstance(user, RegisterOrConstant) else {}
        for name, bits in user.slot.companions.items():
            own = bits.mask & mask & user.owned
            if own and name in _COMPANIONS and (name in signs or name not in ("neg", "abs", "sext")):
                effect, *states = _COMPANIONS[name]
                if mask.bit_count() == 1:
                    return states[bool(word & mask)]
                explained |= own
                effects += [effect.format(user.name)] * bool(word & own)
    modifiers = [user for user in users if not isinstance(user, Operand)]
    effects += [user.meaning(word) for user in modifiers if not explained or word & user.owned & mask & ~explained]
    return ", ".join(effects) or "none"


def literal_meaning(user: Element, value: int, width: int) -> str:
    """As an integer, of either sign, and as a float of the operand's type."""
    if not isinstance(user, RegisterOrConstant | Constant):
        return str(value)
    kind = user.constants.kind
    if width == 64 or kind.literal_is_high:
        real = repr(F64.value(value << 64 - width))
    elif kind.integer_width == 16:
        width, value = 16, value & 0xFFFF
        real = _shortest(kind.floats if kind.floats.width == 16 else F16, value)
    elif kind.floats.width == 16:
        real = f"{_shortest(kind.floats, value & 0xFFFF)} (low) and {_shortest(kind.floats, value >> 16)} (high)"
    else:
        real = _shortest(F32, value)
    return f"integer {' or '.join(map(str, dict.fromkeys((value, signed(value, width)))))}, float {real}"


def _shortest(floats: FloatFormat, bits: int) -> str:
    """The fewest digits that give these bits back."""
    exact = floats.value(bits)
    for digits in range(1, 10):
        rounded = float(f"{exact:.{digits}g}")
        try:
            if floats.bits(rounded) == bits:
                return repr(rounded)
        except (OverflowError, ValueError):
            continue
    return repr(exact)
