"""Bytes that are no instruction: what is known of them, and where they would be one."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from operator import or_

from isa_db.codec.disassembler import PREFIX, PREFIX_SHIFT, Unreadable, disassemble, key_masks
from isa_db.codec.fields import describe_unreadable
from isa_db.codec.instruction import Instruction
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import load_subtarget
from isa_db.results import Diagnostic
from isa_db.store.layouts import Layout
from isa_db.store.queries.instructions import stored_forms
from isa_db.store.queries.layouts import layouts_of
from isa_db.store.queries.targets import generation_titles, target_sets
from isa_db.targets import ranges


def explain_unreadable(found: Unreadable, code: bytes, offset: int, settings: Settings) -> Diagnostic:
    """`code` is what there is of its bytes."""
    layout, size, word = found.layout, found.size, int.from_bytes(code, "little")
    diagnostic = Diagnostic("error", found.code, found.cause, offset=offset, data=code)
    form = found.form if layout and not layout.opcode.mask >> 8 * len(code) else None
    if layout:
        diagnostic.format = layout.name
        diagnostic.fields = describe_unreadable(settings.subtarget, layout, form, word, len(code))
    name = " :: ".join(filter(None, (form.mnemonic, form.partner))) if form else "instruction"
    if found.code == "truncated":
        subject = f"this {layout.name} {name}" if layout else "an instruction"
        diagnostic.message = f"cut off: {subject} {_shortfall(layout, size, len(code))}"
        diagnostic.help = "Include the bytes that follow. If there are none, decoding began inside an instruction."
        return diagnostic
    if found.code == "unknown-opcode" and layout:
        opcode = layout.opcode.get(word)
        diagnostic.message = f"unknown opcode: {found.cause}" + (f" ({opcode})" if opcode > 9 else "")
    elif form:
        diagnostic.message = f"invalid field in {name}: {found.cause}"
    if size > len(code):
        diagnostic.message += f"; it is also cut off, and {_shortfall(layout, size, len(code))}"
    key = word & _key_mask((word & PREFIX) >> PREFIX_SHIFT)
    diagnostic.help = _other_wave(code, settings) or (
        _longer_elsewhere(form.layout, form.mnemonic, key) if form else _elsewhere(layout, key)
    )
    return diagnostic


def _shortfall(layout: Layout | None, size: int, there: int) -> str:
    # Until its own dwords are all there, nothing says whether a literal or a DPP dword follows.
    more = not layout or (there < layout.size and layout.literal)
    missing = f"{size - there} bytes are" if size - there > 1 else "1 byte is"
    return f"has {size} bytes{' or more, so at least' if more else ', so'} {missing} missing"


def _other_wave(code: bytes, settings: Settings) -> str:
    subtarget = settings.subtarget
    for wave in set(subtarget.waves) - {subtarget.wave}:
        if isinstance(found := disassemble(load_subtarget(settings.target, wave, settings.true16), code), Instruction):
            return f"With wave{wave} it is {found.text}."
    return ""


@functools.cache
def _key_mask(prefix: int) -> int:
    """The bits that can decide the format and opcode on any generation."""
    return functools.reduce(or_, (key_masks(generation)[prefix] for generation in generation_titles()))


@functools.lru_cache(maxsize=2048)
def _elsewhere(layout: Layout | None, key: int) -> str:
    """Where the format has this opcode, and where the same bits are in another format."""
    sentences = []
    if layout:
        opcode = layout.opcode.get(key)
        owners = [it for generation in generation_titles() for it in _opcodes(generation, layout.name).get(opcode, ())]
        subject = f"{layout.name} opcode {opcode:#x}"
        sentences.append(f"{subject} is {_listed(owners)}." if owners else f"No target has {subject}.")
    started = _started_by(key)
    if others := [(f"{name} ({it.name})", on) for it, name, on in started if not layout or it.name != layout.name]:
        sentences.append(f"These bits start {_listed(others)}.")
    nowhere = "No target has an instruction that starts so: this may be data, or the end of an instruction."
    return " ".join(sentences) or nowhere


@functools.lru_cache(maxsize=1024)
def _longer_elsewhere(layout: Layout, mnemonic: str, key: int) -> str:
    """A source code that means nothing here may announce a second dword elsewhere, as 0xf9 does for SDWA."""
    started = _started_by(key) if layout.size == 4 else ()
    longer = [(f"{name} ({it.name})", on) for it, name, on in started if it.size > 4 and name == mnemonic]
    return f"These bits start {_listed(longer)}, where the next dword belongs to them." if longer else ""


def _started_by(key: int) -> Iterator[tuple[Layout, str, int]]:
    """On each generation, the instructions with this format and opcode: the format, mnemonic and set of targets."""
    for generation in generation_titles():
        if layout := next((it for it in layouts_of(generation) if it.holds(key)), None):
            yield from ((layout, *owner) for owner in _opcodes(generation, layout.name).get(layout.opcode.get(key), ()))


def _listed(owners: list[tuple[str, int]]) -> str:
    targets: dict[str, list[str]] = defaultdict(list)
    for name, target_set in owners:
        targets[name] += target_sets().get(target_set, [])
    return "; ".join(f"{name} on {ranges(its)}" for name, its in targets.items())


@functools.cache
def _opcodes(generation: str, format: str) -> dict[int, list[tuple[str, int]]]:
    """By opcode, each mnemonic with its set of targets."""
    found: dict[int, list[tuple[str, int]]] = defaultdict(list)
    for it in stored_forms(generation=generation, format=format):
        owner = (f"{it.mnemonic} :: {it.partner}" if it.partner else it.mnemonic, it.targets)
        if "spelling" not in it.marks and owner not in found[it.opcode]:
            found[it.opcode].append(owner)
    return dict(found)
