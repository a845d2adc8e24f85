"""python -m tools.probe: measures every generation and rewrites the measured files, or checks them.

Needs llvm-mc-22.
"""

import argparse
import difflib
import functools
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from isa_db.store.conditions import Conditions
from isa_db.store.formats import Formats
from isa_db.store.lines import SPEC
from isa_db.store.opcodes import rows_in
from tools.probe.aliases import find_aliases
from tools.probe.survey import Finding, seeds, survey
from tools.probe.writer import Phrasebook, alias_file, opcode_file

_WITHOUT_DISASSEMBLER = ("gfx6", "gfx7")
_LENDERS = ("gfx8", "gfx10")


def measured_files() -> dict[str, str]:
    """Their texts, by their paths within the spec."""
    conditions = Conditions(SPEC)
    formats = Formats(SPEC, conditions)
    by_hand = {
        row.mnemonic
        for name, block in formats.formats.items()
        for row in rows_in(block.instructions, name, formats, conditions)
    }
    generations = conditions.generations
    with ProcessPoolExecutor() as pool:
        own = [generation for generation in reversed(generations) if generation not in _WITHOUT_DISASSEMBLER]
        found = dict(zip(own, pool.map(functools.partial(survey, by_hand=by_hand, others=[]), own), strict=True))
        lent = [
            finding.statement for generation in _LENDERS for finding in found[generation] if "_" not in finding.format
        ]
        rest = pool.map(functools.partial(survey, by_hand=by_hand, others=lent), _WITHOUT_DISASSEMBLER)
        found |= zip(_WITHOUT_DISASSEMBLER, rest, strict=True)
        findings = [finding for generation in generations for finding in found[generation]]
        names = sorted({finding.mnemonic for finding in findings} | by_hand | {line.split()[0] for line in seeds()})
        jobs = [pool.submit(find_aliases, generation, names, seeds(), found[generation]) for generation in generations]
        aliases: dict[tuple[str, str], set[str]] = defaultdict(set)
        for pair, targets in (item for job in jobs for item in job.result().items()):
            aliases[pair] |= targets

    by_format: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_format[finding.format].append(finding)
    phrasebook = Phrasebook(conditions)
    files = {f"opcodes/{name}.txt": opcode_file(rows, generations, phrasebook) for name, rows in by_format.items()}
    files["aliases.txt"] = alias_file(aliases, phrasebook)
    if missing := [
        f"targets.txt needs a feature for {' '.join(sorted(having))}: {' '.join(sorted(mnemonics)[:8])}"
        for having, mnemonics in phrasebook.unnamed.items()
    ]:
        raise SystemExit("\n".join(missing))
    return files


def differences(files: dict[str, str], spec: Path) -> list[str]:
    """How the spec differs from what was measured, as the lines of a unified diff."""
    committed = {path.relative_to(spec).as_posix(): path.read_text() for path in _measured_paths(spec)}
    return [
        line
        for name in sorted(committed.keys() | files.keys())
        for line in difflib.unified_diff(
            committed.get(name, "").splitlines(), files.get(name, "").splitlines(), name, "measured", n=0, lineterm=""
        )
    ]


def _measured_paths(spec: Path) -> list[Path]:
    return [*spec.glob("opcodes/*.txt"), *spec.glob("aliases.txt")]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.probe", description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if the spec differs")
    check, files = parser.parse_args().check, measured_files()
    if check:
        found = differences(files, SPEC)
        print("\n".join(found) or f"The probe reproduces all {len(files)} measured files.")
        return int(bool(found))
    for path in _measured_paths(SPEC):
        path.unlink()
    for name, text in files.items():
        (SPEC / name).write_text(text)
    return 0


if __name__ == "__main__":
    sys.exit(main())
