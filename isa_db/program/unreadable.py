"""Bytes that are no instruction: what is known of them, and where they would be one."""

import functools
from collections import defaultdict

from isa_db.codec.disassembler import Unreadable, disassemble
from isa_db.codec.fields import describe_unreadable
from isa_db.codec.forms import Form
from isa_db.codec.instruction import Instruction
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import load_subtarget
from isa_db.results import Diagnostic
from isa_db.store.layouts import Layout
from isa_db.store.queries.instructions import forms_in
from isa_db.store.queries.layouts import layouts_of
from isa_db.store.queries.targets import target_sets
from isa_db.targets import processors, ranges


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
    diagnostic.help = " ".join(
        _other_wave(code, settings) or (_longer_elsewhere(form, word) if form else _elsewhere(layout, word))
    )
    return diagnostic


def _shortfall(layout: Layout | None, size: int, there: int) -> str:
    # Until its own dwords are all there, nothing says whether a literal or a DPP dword follows.
    more = not layout or (there < layout.size and layout.literal)
    missing = f"{size - there} bytes are" if size - there > 1 else "1 byte is"
    return f"has {size} bytes{' or more, so at least' if more else ', so'} {missing} missing"


def _other_wave(code: bytes, settings: Settings) -> list[str]:
    subtarget = settings.subtarget
    for wave in set(subtarget.waves) - {subtarget.wave}:
        if isinstance(found := disassemble(load_subtarget(settings.target, wave, settings.true16), code), Instruction):
            return [f"With wave{wave} it is {found.text}."]
    return []


@functools.lru_cache(maxsize=2048)
def _elsewhere(layout: Layout | None, word: int) -> list[str]:
    """Where the format has this opcode, and where the same bits are in another format."""
    numbered: dict[str, list[str]] = defaultdict(list)
    others: dict[str, list[str]] = defaultdict(list)
    for generation in dict.fromkeys(processor.generation for processor in processors()):
        if layout:
            for name, targets in _owners(generation, layout.name, layout.opcode.get(word)).items():
                numbered[name] += targets
        theirs = next((it for it in layouts_of(generation) if it.holds(word)), None)
        if theirs and (not layout or theirs.name != layout.name):
            for name, targets in _owners(generation, theirs.name, theirs.opcode.get(word)).items():
                others[f"{name} ({theirs.name})"] += targets
    sentences = []
    if layout:
        opcode = f"{layout.name} opcode {layout.opcode.get(word):#x}"
        sentences.append(f"{opcode} is {_listed(numbered)}." if numbered else f"No target has {opcode}.")
    if others:
        sentences.append(f"These bits start {_listed(others)}.")
    return sentences or ["No target has an instruction that starts so: this may be data, or the end of an instruction."]


def _longer_elsewhere(form: Form, word: int) -> list[str]:
    """A source code that means nothing here may announce a second dword elsewhere, as 0xf9 does for SDWA."""
    found: dict[str, list[str]] = defaultdict(list)
    for generation in dict.fromkeys(it.generation for it in processors()) if form.layout.size == 4 else ():
        theirs = next((it for it in layouts_of(generation) if it.holds(word)), None)
        longer = _owners(generation, theirs.name, theirs.opcode.get(word)) if theirs and theirs.size > 4 else {}
        if theirs and form.mnemonic in longer:
            found[f"{form.mnemonic} ({theirs.name})"] += longer[form.mnemonic]
    return [f"These bits start {_listed(found)}, where the next dword belongs to them."] if found else []


def _listed(owners: dict[str, list[str]]) -> str:
    return "; ".join(f"{name} on {ranges(targets)}" for name, targets in owners.items())


def _owners(generation: str, format: str, opcode: int) -> dict[str, list[str]]:
    """The targets of a generation that have this opcode, by its mnemonic."""
    owners: dict[str, list[str]] = defaultdict(list)
    for name, targets in _opcodes(generation, format).get(opcode, ()):
        owners[name] += target_sets().get(targets, [])
    return owners


@functools.cache
def _opcodes(generation: str, format: str) -> dict[int, list[tuple[str, int]]]:
    found: dict[int, list[tuple[str, int]]] = defaultdict(list)
    for it in forms_in(generation, format):
        entry = (f"{it.mnemonic} :: {it.partner}" if it.partner else it.mnemonic, it.targets)
        if "spelling" not in it.marks and entry not in found[it.opcode]:
            found[it.opcode].append(entry)
    return dict(found)
