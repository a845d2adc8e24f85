"""The test vectors: LLVM's answer for a line of every form. `python -m tools.vectors` records them again.

The lines are made by filling each form's fields at random. What is recorded, text and bytes, is LLVM's.
"""

import random
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from isa_db.codec.assembler import assemble
from isa_db.codec.forms import Form
from isa_db.codec.refusal import Refusal, Undecodable
from isa_db.codec.subtarget import Subtarget, load_subtarget
from isa_db.targets import processors
from tools import llvm
from tools.llvm import Encoded, Mode

FOLDER = Path(__file__).parents[1] / "tests" / "vectors"
_HEADER = (
    "# Recorded from LLVM 22 by `python -m tools.vectors`: bytes, text, and the disassembler's text if it differs.\n"
)
_ROUNDS = 12


class Vector(NamedTuple):
    mode: Mode
    code: bytes
    text: str
    #: What LLVM's disassembler prints for the bytes; for gfx6 and gfx7, the text itself.
    decoded: str


def generations() -> list[str]:
    return list(dict.fromkeys(processor.generation for processor in processors()))


def read(generation: str) -> Iterator[Vector]:
    for line in (FOLDER / f"{generation}.txt").read_text().splitlines()[1:]:
        if line.startswith("@"):
            target, wave, true16 = line[1:].split()
            mode = Mode(target, None if wave == "-" else int(wave), None if true16 == "-" else true16 == "true16")
        else:
            code, text, *decoded = line.split("\t")
            yield Vector(mode, bytes.fromhex(code), text, (decoded or [text])[0])


def identity(form: Form) -> tuple[object, ...]:
    """Equal for the same form on any subtarget of a generation."""
    return form.mnemonic, form.partner, form.layout.name, form.opcode, form.syntax.shape


def modes_of(generation: str) -> Iterator[Mode]:
    for processor in (processor for processor in processors() if processor.generation == generation):
        subtarget = Subtarget(processor.name)
        for wave in subtarget.waves:
            for true16 in (False, True) if "true16" in subtarget.features else (None,):
                yield Mode(processor.name, wave if len(subtarget.waves) > 1 else None, true16)


def _line_for(subtarget: Subtarget, form: Form, rng: random.Random) -> str | None:
    """Mostly vector registers and few modifiers, since those are the likeliest to be legal together."""
    syntax = form.syntax
    for attempt in range(3000):
        word = form.fixed | syntax.marker
        for operand in syntax.operands:
            noise = rng.getrandbits(192) & operand.owned if rng.random() < 0.3 else 0
            register = 256 * (rng.random() < 0.8) + rng.randrange(0, 96, rng.choice((1, 4, 4, 16)))
            word |= noise or operand.bits.put(register // operand.slot.scale) & operand.owned
        for modifier in syntax.modifiers:
            chosen = rng.random() < (0.5 if attempt % 2 or modifier.required else 0.15)
            word |= rng.getrandbits(128) & modifier.owned if chosen else modifier.default
        try:
            name, _, rest = form.text(word % (1 << 8 * syntax.size(word))).partition(" ")
            for line in (f"{name} {rest}", f"{form.mnemonic}{form.layout.suffix} {rest}"):
                assembled = assemble(subtarget, line)
                if assembled.form is form and not assembled.warnings:
                    return line
        except (Refusal, Undecodable):
            continue
    return None


def _record(mode: Mode, forms: list[Form]) -> Iterator[str]:
    subtarget, rng = load_subtarget(*mode), random.Random(str(mode))
    for attempts_left in reversed(range(_ROUNDS)):
        lines = [_line_for(subtarget, form, rng) or "" for form in forms]
        answers = llvm.assemble(lines, mode.target, mode.attrs)
        taken = [(form, line, a) for form, line, a in zip(forms, lines, answers, strict=True) if isinstance(a, Encoded)]
        printed: list[Encoded | None] = [answer for *_, answer in taken]
        if llvm.can_disassemble(mode.target):
            printed = llvm.disassemble([answer.code for *_, answer in taken], mode.target, mode.attrs)
        done = set()
        for (form, line, answer), back in zip(taken, printed, strict=True):
            if back and (back.text == answer.text == line.strip() or not attempts_left):
                done.add(form)
                yield "\t".join([answer.code.hex(), line.strip(), *[back.text] * (back.text != line.strip())])
        if not (forms := [form for form in forms if form not in done]):
            return
    print(f"{mode}: LLVM took no line for {', '.join(f'{form.name} ({form.layout.name})' for form in forms)}")


def record(generation: str) -> None:
    text, seen = _HEADER, set[object]()
    for mode in modes_of(generation):
        if forms := [form for form in load_subtarget(*mode).all_forms() if identity(form) not in seen]:
            seen.update(map(identity, forms))
            true16 = {None: "-", True: "true16", False: "fake16"}[mode.true16]
            lines = sorted(_record(mode, forms), key=lambda line: line.partition("\t")[2])
            text += f"@{mode.target} {mode.wave or '-'} {true16}\n" + "".join(f"{line}\n" for line in lines)
    (FOLDER / f"{generation}.txt").write_text(text)


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        list(pool.map(record, generations()[::-1]))
