"""Describes an instruction's bits field by field, for the diagram."""

import functools
from collections.abc import Mapping

from isa_db.codec.cache import LARGE_ENTRY, Memo
from isa_db.codec.field_labels import code_meaning, companion_meaning, fixed_meaning, literal_meaning, value_meaning
from isa_db.codec.forms import MNEMONIC, Form
from isa_db.codec.operands.base import Element, Operand
from isa_db.codec.operands.exports import ExportSource
from isa_db.codec.operands.images import ImageAddress
from isa_db.codec.operands.values import RegisterOrConstant
from isa_db.codec.operation import BoundOperation, operation_of
from isa_db.codec.refusal import Undecodable
from isa_db.codec.subtarget import Subtarget
from isa_db.results import Field, Role
from isa_db.store.bits import Bits
from isa_db.store.layouts import Layout, LayoutField


def mask_of(field: LayoutField | Field) -> int:
    return (2 << field.msb) - (1 << field.lsb)


#: A field with no span and no stray mark, its items before the span, and the element whose text shows it.
_Reading = tuple[Field, tuple[object, ...], Element | None]
#: The bits that a field's reading depends on, and the readings by those bits.
_Reader = tuple[int, Memo[int, _Reading]]


def describe(form: Form, word: int, size: int, strays: int = 0, echoes: Mapping[Element, str] = {}) -> list[Field]:
    """Every bit of an instruction once, lowest first. `strays` are bits to mark beyond those that the form fixes."""
    operation = operation_of(form, word)
    readers = form.subtarget.cache.memo(_readers, LARGE_ENTRY)[form, operation]
    spans = form.printed_spans(word, echoes)
    if size > form.layout.size:
        readers = readers + [_reader(form, operation.roles, field) for field in form.syntax.tail(word)]
    strays |= (word ^ form.fixed) & form.fixed_mask
    fields, new = [], tuple.__new__
    for relevant, readings in readers:
        field, head, shown_by = readings[word & relevant]
        fields.append(new(Field, head + (spans[shown_by], field.parts, False)) if shown_by in spans else field)  # noqa: RUF005
    return [it._replace(stray=True) if strays & mask_of(it) else it for it in fields] if strays else fields


def _reader(form: Form, roles: Mapping[Element, Role], field: LayoutField) -> _Reader:
    """Forms whose users of a field are the same operands, in the same roles, share its readings."""
    mask, syntax = mask_of(field), form.syntax
    users = [element for element in syntax.elements if (element.owned | element.bits.mask) & mask]
    owner = form if mask & form.layout.opcode.mask else (*users, *map(roles.get, users)) if users else syntax
    deciding = users
    if ExportSource in map(type, users):
        deciding, owner = syntax.elements, syntax  # with compr, a field belongs to another source
    cache = form.subtarget.cache
    shared = cache.memo(_readers_by_owner)[field]
    if (reader := shared.get(owner)) is None:
        relevant = mask
        if not _only_signs(deciding, mask):
            for element in deciding:
                relevant |= element.owned | element.depends | element.bits.mask
        readings = Memo(cache, functools.partial(_read, form, roles, field, users), LARGE_ENTRY)
        reader = cache.keep(shared, owner, (relevant, readings), LARGE_ENTRY)
    return reader


def _only_signs(users: list[Element], mask: int) -> bool:
    """A field such as NEG reads the same whichever registers it applies to."""
    return all(
        isinstance(user, RegisterOrConstant) and any(it.mask & mask for it in user.signs.values()) for user in users
    )


def _readers(subtarget: Subtarget, key: tuple[Form, BoundOperation]) -> list[_Reader]:
    form, operation = key
    return [_reader(form, operation.roles, field) for field in form.layout.fields]


def _readers_by_owner(subtarget: Subtarget, field: LayoutField) -> dict[object, _Reader]:
    return {}


def _read(form: Form, roles: Mapping[Element, Role], field: LayoutField, users: list[Element], word: int) -> _Reading:
    layout, mask = form.layout, mask_of(field)
    name, value = "RESERVED" if field.name == "_" else field.name, (word & mask) >> field.lsb

    def described(meaning: str, role: Role, user: Element | None = None, parts: tuple[Field, ...] = ()) -> _Reading:
        head = name, field.msb, field.lsb, value, meaning, role
        return Field(*head, None, parts), head, user

    if mask & layout.opcode.mask:
        second = form.partner and mask == layout.opcode.masks[0]
        return described(_opcode_meaning(layout, form, mask), "opcode", None if second else MNEMONIC)
    if mask & layout.select_mask:
        kind = layout.name.rpartition("_")[2] if name == "SRC0" else layout.name
        return described(", ".join(filter(None, (kind, *(user.show(word) for user in users)))), "encoding")
    if field.lsb >= 8 * layout.size:
        users = [user for user in users if isinstance(user, Operand) and user.tail(word)]
    if not users:
        return described(*fixed_meaning(form, field.name, mask, word))
    user = users[0]
    if name == "LITERAL":
        return described(literal_meaning(user, value, field.msb - field.lsb + 1), "immediate", user)
    if isinstance(user, ImageAddress):
        if name == "NSA":
            listed = f"{value} more dword{'s' * (value > 1)}" if value else "one tuple"
            return described(listed, "address", user)
        if (entry := user.entries(word).get(mask)) or mask != user.bits.mask:
            unused = entry in (None, "unused")
            return described("unused", "reserved") if unused else described(entry or "", "address", user)
    if isinstance(user, ExportSource) and mask == user.bits.mask and word & user.field("COMPR").mask:
        pair = [it for it in form.syntax.operands if (bits := it.slot.companions.get("packed")) and bits.mask == mask]
        return described(pair[0].meaning(word), "source", pair[0]) if pair else described("unused", "reserved")
    if holders := [user for user in users if user.bits.mask & mask]:
        main = holders[0]
        role = roles.get(main) or ("immediate" if main.name.startswith("offset") else "modifier")
        parts = _parts(main, mask, word)
        if len(parts) == 1 and parts[0][1:3] == field[1:]:
            return described(parts[0].meaning, role, main)
        meaning = value_meaning(main, name, mask, word)
        if len(holders) > 1:
            meaning = " ".join([meaning, *filter(None, (user.show(word) for user in holders[1:]))])
        return described(meaning, role, main, parts)
    setters = (user for user in reversed(users) if word & user.owned & mask)
    shown_by = next((user for user in setters if isinstance(user, RegisterOrConstant) or user.show(word)), None)
    return described(companion_meaning(users, mask, word), "modifier", shown_by)


def _opcode_meaning(layout: Layout, form: Form | None, mask: int) -> str:
    """A dual instruction's opcode has the second operation in its low bits."""
    low = mask & layout.opcode.masks[0]
    if form and form.partner:
        return form.partner if low else form.mnemonic
    if not low and mask.bit_count() == 1:
        return "top of OP"
    return form.mnemonic if form else "unknown"


def _parts(element: Element, mask: int, word: int) -> tuple[Field, ...]:
    if not (parts := element.parts(word)):
        return ()
    runs = sorted((run & mask, part) for part in parts for run in part.bits.masks if run & mask)
    return tuple(
        Field(
            part.name.removeprefix("depctr_"),
            run.bit_length() - 1,
            (run & -run).bit_length() - 1,
            Bits((run,)).get(word),
            part.meaning,
            element.role,
        )
        for run, part in runs
    )


def describe_unreadable(subtarget: Subtarget, layout: Layout, form: Form | None, word: int, size: int) -> list[Field]:
    """The fields of the first `size` bytes of something that is no whole instruction."""
    fields = []
    operation = operation_of(form, word) if form else None
    for field, user in subtarget.cache.memo(_outline, 4 * LARGE_ENTRY)[layout, form, operation, size]:
        name, msb, lsb, _, meaning, role = field[:6]
        mask = mask_of(field)
        value = (word & mask) >> lsb
        if user:
            try:
                meaning = value_meaning(user, name, mask, word)
            except Undecodable:
                meaning = "invalid"
        elif not form and role == "source" and mask.bit_count() == 9:
            meaning = code_meaning(subtarget, value)
        fields.append(Field(name, msb, lsb, value, meaning, role))
    return fields


def _outline(
    _: Subtarget, key: tuple[Layout, Form | None, BoundOperation | None, int]
) -> list[tuple[Field, Element | None]]:
    """Those fields without their values, each with the element that can tell its meaning from the bytes there are."""
    layout, form, operation, size = key
    roles: dict[int, Role] = {slot.bits.mask: slot.role for slot in layout.slots.values()}  # type: ignore[misc]
    if operation:
        roles |= {operand.bits.mask: role for operand, role in operation.roles.items()}
    extra = "ADDRESSES" if "NSA" in layout.named else "LITERAL"
    dwords = [LayoutField(extra, 8 * at + 31, 8 * at) for at in range(layout.size, size, 4)]
    fields = []
    for whole in (*layout.fields, *dwords):
        if whole.lsb >= 8 * size:
            break
        field = whole._replace(msb=min(whole.msb, 8 * size - 1))
        mask, meaning, user = mask_of(field), "", None
        role = roles.get(mask_of(whole), "reserved" if field.name == "_" else "modifier")
        if mask & layout.opcode.mask:
            role, meaning = "opcode", _opcode_meaning(layout, form, mask)
        elif mask & layout.select_mask:
            role, meaning = "encoding", layout.name
        elif form and (first := next((it for it in form.syntax.elements if it.bits.mask & mask), None)):
            user = None if (first.depends | first.bits.mask) >> 8 * size else first
        name = "RESERVED" if field.name == "_" else field.name
        fields.append((Field(name, field.msb, field.lsb, 0, meaning, role), user))
    return fields
