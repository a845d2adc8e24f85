"""Real gfx1030 code from Debian's librocsparse0, unpacked once under .cache/. Its text and bytes are LLVM's."""

import os
import random
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from isa_db.inputs.objects import open_code_objects
from tools import llvm
from tools.servers import CHECKOUT

FOLDER = CHECKOUT / ".cache" / "bench"
#: The largest code objects make the program, and some more add to the distinct instructions.
_IN_PROGRAM, _IN_ALL = 3, 12
_LISTED = re.compile(r"^\t([a-z].*?) *// [0-9A-F]+:", re.MULTILINE)


class Program(NamedTuple):
    objects: list[Path]
    assembly: Path
    instructions: int


def program() -> Program:
    _prepare()
    objects, assembly = [FOLDER / f"{index}.co" for index in range(_IN_PROGRAM)], FOLDER / "program.s"
    return Program(objects, assembly, assembly.read_bytes().count(b"\n"))


def distinct(*valid_on: str) -> list[tuple[str, bytes]]:
    """Text and gfx1030's bytes, shuffled. `valid_on` keeps those that llvm-mc takes on gfx900 or gfx1010 too."""
    _prepare()
    rows = (line.split("\t") for line in (FOLDER / "distinct.tsv").read_text().splitlines())
    return [(text, bytes.fromhex(code)) for text, code, *targets in rows if all(name in targets for name in valid_on)]


def _prepare() -> None:
    if (FOLDER / "distinct.tsv").exists():
        return
    library = os.environ.get("ROCSPARSE") or next(Path("/usr/lib").glob("*/librocsparse.so.0"), None)
    if not library:
        raise SystemExit("install librocsparse0, or set ROCSPARSE to the path of librocsparse.so")
    FOLDER.mkdir(parents=True, exist_ok=True)
    found = [code_object for code_object in open_code_objects(library) if code_object.processor == "gfx1030"]
    found.sort(key=lambda code_object: -sum(len(section.code) for section in code_object.sections))
    seen: set[str] = set()
    with (FOLDER / "program.s").open("w") as assembly:
        for index, code_object in enumerate(found[:_IN_ALL]):
            (path := FOLDER / f"{index}.co").write_bytes(code_object.data)
            lines = _LISTED.findall(subprocess.check_output(["llvm-objdump-22", "-d", path], text=True))
            seen.update(lines)
            if index < _IN_PROGRAM:
                assembly.writelines(f"{line}\n" for line in lines)
            else:
                path.unlink()
    _write_distinct(sorted(seen))


def _write_distinct(lines: list[str]) -> None:
    random.Random(0).shuffle(lines)
    others = {target: llvm.assemble(lines, target) for target in ("gfx900", "gfx1010")}
    rows = {}
    for index, answer in enumerate(llvm.assemble(lines, "gfx1030")):
        if isinstance(answer, llvm.Encoded):
            takers = [target for target, answers in others.items() if isinstance(answers[index], llvm.Encoded)]
            rows[answer.code] = "\t".join([lines[index], answer.code.hex(), *takers]) + "\n"
    (FOLDER / "distinct.tsv").write_text("".join(rows.values()))
