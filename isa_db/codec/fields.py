"""Describes an instruction's bits field by field, for the diagram."""

from isa_db.codec.forms import Form
from isa_db.codec.numbers import F16, F32, F64
from isa_db.codec.operands.base import Element, Operand
from isa_db.codec.operands.images import ImageAddress
from isa_db.codec.operands.values import Constant, Value
from isa_db.codec.refusal import Undecodable
from isa_db.codec.tokens import signed
from isa_db.results import Field, Role
from isa_db.store.bits import Bits
from isa_db.store.layouts import Layout, LayoutField

_COMPANIONS = {
    "neg": "negate",
    "abs": "absolute",
    "sext": "sign-extend",
    "high": "high half of",
    "acc": "AGPR:",
    "scalar": "scalar:",
    "not_vcc": "explicit",
    "enable": "export",
}


def _mask(field: LayoutField) -> int:
    return (2 << field.msb) - (1 << field.lsb)


def describe(form: Form, word: int, size: int) -> list[Field]:
    """Every bit of an instruction once, lowest first."""
    spans = form.spans(word, {})[1]
    tail = form.syntax.tail(word) if size > form.layout.size else []
    return [_describe(form, field, word, spans) for field in (*form.layout.fields, *tail)]


def _describe(form: Form, field: LayoutField, word: int, spans: dict[Element, tuple[int, int]]) -> Field:
    layout, mask = form.layout, _mask(field)
    name, value = "RESERVED" if field.name == "_" else field.name, (word & mask) >> field.lsb
    stray = bool((word ^ form.fixed) & form.fixed_mask & mask)

    def described(
        meaning: str, role: Role, span: tuple[int, int] | None = None, parts: tuple[Field, ...] = ()
    ) -> Field:
        return Field(name, field.msb, field.lsb, value, meaning, role, span, parts, stray)

    if mask & layout.opcode.mask:
        second = form.partner and mask == layout.opcode.masks[0]
        return described(form.partner if second else form.mnemonic, "opcode", None if second else (0, len(form.name)))
    users = [element for element in form.syntax.elements if (element.owned | element.bits.mask) & mask]
    if mask & layout.select_mask:
        return described(layout.name.rpartition("_")[2] if name == "SRC0" else layout.name, "encoding")
    if field.lsb >= 8 * layout.size:
        users = [user for user in users if isinstance(user, Operand) and user.tail(word)]
    if not users:
        return described("reserved" if field.name == "_" else "fixed" if form.fixed & mask else "unused", "reserved")
    user = users[0]
    if name == "LITERAL":
        return described(_literal_meaning(user, value, field.msb - field.lsb + 1), "immediate", spans.get(user))
    if isinstance(user, ImageAddress) and mask != user.bits.mask and mask not in user.entries(word):
        listed = f"{value} more dwords of addresses" if value else "addresses are one tuple"
        return described(listed if name == "NSA" else "unused", "address", spans.get(user))
    if isinstance(user, ImageAddress) and mask in user.entries(word):
        return described(user.entries(word)[mask], "address", spans.get(user))
    if main := next((user for user in users if user.bits.mask & mask), None):
        role = main.role if isinstance(main, Operand) or not main.name.startswith("offset") else "immediate"
        meaning = main.meaning(word)
        if name.startswith("LANE_SEL"):
            meaning = f"lane {value}"
        elif isinstance(main, Value) and main.tail(word):
            meaning = "literal"
        parts = tuple(_parts(main, mask, word))
        if len(parts) == 1 and parts[0][1:3] == field[1:]:
            meaning, parts = parts[0].meaning, ()
        return described(meaning, role, spans.get(main), parts)
    effects = [effect for user in users for effect in _effects(user, mask, word)]
    span = next((spans[user] for user in reversed(users) if user in spans and word & user.owned & mask), None)
    return described(", ".join(effects) or "none", "modifier", span)


def _effects(user: Element, mask: int, word: int) -> list[str]:
    """What a field of side bits, such as NEG, does to one of its users."""
    if not isinstance(user, Operand):
        return [user.meaning(word)]
    signs = user.signs if isinstance(user, Value) else {}
    return [
        f"{_COMPANIONS[name]} {user.name}"
        for name, bits in user.slot.companions.items()
        if name in _COMPANIONS
        and word & bits.mask & mask & user.owned
        and (name in signs or name not in ("neg", "abs", "sext"))
    ]


def _parts(element: Element, mask: int, word: int) -> list[Field]:
    runs = sorted((run & mask, part) for part in element.parts(word) for run in part.bits.masks if run & mask)
    return [
        Field(
            part.name,
            run.bit_length() - 1,
            (run & -run).bit_length() - 1,
            Bits((run,)).get(word),
            part.meaning,
            element.role,
        )
        for run, part in runs
    ]


def _literal_meaning(user: Element, value: int, width: int) -> str:
    """As an integer and as a float of the operand's type."""
    if not isinstance(user, Value | Constant):
        return str(value)
    kind = user.constants.kind
    if width == 64 or kind.literal_is_high:
        real = F64.value(value << 64 - width)
    elif kind.floats.width == 16:
        halves = (value & 0xFFFF, value >> 16)[: kind.integer_width // 16]
        return (
            f"{signed(value, kind.integer_width)} or {', '.join(f'{kind.floats.value(half):.5g}' for half in halves)}"
        )
    else:
        real = F16.value(value & 0xFFFF) if kind.integer_width == 16 else F32.value(value)
    return f"{signed(value, width)} or {real:.8g}"


def describe_unreadable(layout: Layout, form: Form | None, word: int, size: int) -> list[Field]:
    """The fields of the first `size` bytes of something that is no whole instruction."""
    roles: dict[int, Role] = {slot.bits.mask: slot.role for slot in layout.slots.values()}  # type: ignore[misc]
    dwords = [LayoutField("EXTRA", 8 * at + 31, 8 * at) for at in range(layout.size, size, 4)]
    fields = []
    for field in (*layout.fields, *dwords):
        if field.lsb >= 8 * size:
            break
        field = field._replace(msb=min(field.msb, 8 * size - 1))
        mask, meaning = _mask(field), ""
        role = roles.get(mask, "reserved" if field.name == "_" else "modifier")
        if mask & layout.opcode.mask:
            role, meaning = "opcode", form.mnemonic if form else "unknown"
        elif mask & layout.select_mask:
            role, meaning = "encoding", layout.name
        elif form and (user := next((it for it in form.syntax.elements if it.bits.mask & mask), None)):
            try:
                meaning = "" if user.depends >> 8 * size else user.meaning(word)
            except Undecodable:
                meaning = "invalid"
        name = "RESERVED" if field.name == "_" else field.name
        fields.append(Field(name, field.msb, field.lsb, (word & mask) >> field.lsb, meaning, role))
    return fields
