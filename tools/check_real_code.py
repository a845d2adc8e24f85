"""Checks real machine code against LLVM: python -m tools.check_real_code FILE...

Each instruction of each code object must decode to llvm-objdump-22's text, and that text must encode as llvm-mc-22
encodes it. A file is a code object, an offload bundle or a host library.
"""

import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from isa_db import Instruction
from isa_db.codec.assembler import assemble
from isa_db.codec.refusal import Refusal
from isa_db.codec.subtarget import load_subtarget
from isa_db.inputs.objects import CodeObject, open_code_objects
from isa_db.program.splitter import Splitter
from tools import llvm
from tools.llvm import Mode

_LISTED = re.compile(r"^\t(.*?) *// ([0-9A-F]+):", re.MULTILINE)


def _objdump(code_object: CodeObject, mode: Mode) -> dict[int, str]:
    """Its text by address."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(code_object.data)
        file.flush()
        command = ["llvm-objdump-22", "--disassemble", "--disassemble-zeroes", f"--mattr={mode.attrs}", file.name]
        listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return {int(address, 16): text for text, address in _LISTED.findall(listing)}


def _encoded(mode: Mode, text: str) -> bytes | None:
    try:
        return assemble(load_subtarget(*mode), text).code
    except Refusal:
        return None


def check(path: Path) -> tuple[int, list[str]]:
    """How many instructions were compared, and the distinct differences."""
    splitters: dict[Mode, Splitter[object]] = {}
    pairs: dict[Mode, set[tuple[int, str | None]]] = defaultdict(set)
    count = 0
    for code_object in open_code_objects(path):
        target = code_object.processor or ""
        mode = Mode(target, code_object.wave if len(load_subtarget(target, None, None).waves) > 1 else None)
        splitter = splitters.setdefault(mode, Splitter(load_subtarget(*mode), lambda found, _: found))
        theirs = _objdump(code_object, mode)
        for section in code_object.sections:
            starts, which = splitter.split(section.code)
            pairs[mode].update(zip(which.tolist(), map(theirs.get, (starts + section.address).tolist()), strict=True))
            count += len(which)
    differences = []
    for mode, compared in pairs.items():
        texts = set()
        for index, text in compared:
            ours = splitters[mode].distinct[index]
            if isinstance(ours, Instruction) and ours.text == " ".join((text or "").split()):
                texts.add(ours.text)
            else:
                differences.append(f"{mode}: llvm-objdump has {text}; we have {ours}")
        lines = sorted(texts)
        for line, answer in zip(lines, llvm.assemble(lines, mode.target, mode.attrs), strict=True):
            if _encoded(mode, line) != getattr(answer, "code", None):
                differences.append(f"{mode}: llvm-mc encodes {line} otherwise: {answer}")
    return count, sorted(set(differences))


def main() -> int:
    failed = False
    for name in sys.argv[1:]:
        count, differences = check(Path(name))
        print(f"{name}: {count:,} instructions, {len(differences)} differences", *differences[:20], sep="\n  ")
        failed |= bool(differences) or not count
    return failed


if __name__ == "__main__":
    sys.exit(main())
