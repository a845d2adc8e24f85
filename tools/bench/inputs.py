"""Real code from Debian's rocSPARSE and rocRAND, unpacked once under .cache/. Its text and bytes are LLVM's."""

import os
import random
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from isa_db.inputs.objects import CodeObject, open_code_objects
from tools import llvm
from tools.servers import CHECKOUT

FOLDER = CHECKOUT / ".cache" / "bench"
LLVM_OBJDUMP = "llvm-objdump-22"
#: The largest code objects make the program, and some more add to the distinct instructions.
_IN_PROGRAM, _IN_ALL = 3, 12
#: Not a dword of zeros: that is padding, and on gfx9 its text does not assemble.
_LISTED = re.compile(r"^\t([a-z].*?) *// [0-9A-F]+:(?! 00000000$)", re.MULTILINE)


class Program(NamedTuple):
    objects: list[Path]
    assembly: Path
    instructions: int


def program(processor: str = "gfx1030") -> Program:
    """rocSPARSE's largest code objects for a processor, and their text."""
    return _unpacked("rocsparse", processor, _IN_PROGRAM)


def rocrand() -> Program:
    """All of rocRAND's code for gfx90a, and its text."""
    return _unpacked("rocrand", "gfx90a", None)


def distinct(*valid_on: str) -> list[tuple[str, bytes]]:
    """Text and gfx1030's bytes, shuffled. `valid_on` keeps those that llvm-mc takes on gfx900 or gfx1010 too."""
    if not (FOLDER / "distinct.tsv").exists():
        objects = _largest_first("rocsparse", "gfx1030")[:_IN_ALL]
        _write_distinct(sorted({line for code_object in objects for line in _listed(code_object)}))
    rows = (line.split("\t") for line in (FOLDER / "distinct.tsv").read_text().splitlines())
    return [(text, bytes.fromhex(code)) for text, code, *targets in rows if all(name in targets for name in valid_on)]


def _unpacked(library: str, processor: str, most: int | None) -> Program:
    folder = FOLDER / f"{library}-{processor}"
    assembly = folder / "program.s"
    if not assembly.exists():
        objects = _largest_first(library, processor)[:most]
        folder.mkdir(parents=True, exist_ok=True)
        for index, code_object in enumerate(objects):
            (folder / f"{index}.co").write_bytes(code_object.data)
        assembly.write_text("".join(f"{line}\n" for code_object in objects for line in _listed(code_object)))
    return Program(sorted(folder.glob("*.co")), assembly, assembly.read_bytes().count(b"\n"))


def _largest_first(library: str, processor: str) -> list[CodeObject]:
    path = os.environ.get(library.upper()) or next(Path("/usr/lib").glob(f"*/lib{library}.so.?"), None)
    if not path:
        raise SystemExit(f"install lib{library}, or set {library.upper()} to the path of lib{library}.so")
    found = [code_object for code_object in open_code_objects(path) if code_object.processor == processor]
    return sorted(found, key=lambda code_object: -sum(len(section.code) for section in code_object.sections))


def _listed(code_object: CodeObject) -> list[str]:
    listing = subprocess.check_output([LLVM_OBJDUMP, "-d", "-"], input=code_object.data)
    return _LISTED.findall(listing.decode())


def _write_distinct(lines: list[str]) -> None:
    random.Random(0).shuffle(lines)
    others = {target: llvm.assemble(lines, target) for target in ("gfx900", "gfx1010")}
    rows = {}
    for index, answer in enumerate(llvm.assemble(lines, "gfx1030")):
        if isinstance(answer, llvm.Encoded):
            takers = [target for target, answers in others.items() if isinstance(answers[index], llvm.Encoded)]
            rows[answer.code] = "\t".join([lines[index], answer.code.hex(), *takers]) + "\n"
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / "distinct.tsv").write_text("".join(rows.values()))
