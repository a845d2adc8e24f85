"""python -m tools.probe: measures every generation and rewrites the measured files. Needs llvm-mc-22."""

import functools
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor

from isa_db.store.conditions import Conditions
from isa_db.store.database import SPEC
from isa_db.store.formats import Formats
from isa_db.store.opcodes import rows_in
from tools.probe.aliases import find_aliases
from tools.probe.survey import Finding, seeds, survey
from tools.probe.writer import Phrasebook, alias_file, opcode_file

_WITHOUT_DISASSEMBLER = ("gfx6", "gfx7")
_LENDERS = ("gfx8", "gfx10")


def main() -> int:
    conditions = Conditions(SPEC)
    formats = Formats(SPEC, conditions)
    by_hand = {
        row.mnemonic
        for name, block in formats.formats.items()
        for row in rows_in(block.instructions, name, formats, conditions)
    }
    generations = conditions.generations
    with ProcessPoolExecutor() as pool:
        swept = [generation for generation in reversed(generations) if generation not in _WITHOUT_DISASSEMBLER]
        found = dict(zip(swept, pool.map(functools.partial(survey, by_hand=by_hand, others=[]), swept), strict=True))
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
    for having, mnemonics in phrasebook.unnamed.items():
        print(f"targets.txt needs a feature for {' '.join(sorted(having))}: {' '.join(sorted(mnemonics)[:8])}")
    if phrasebook.unnamed:
        return 1
    for name, text in files.items():
        (SPEC / name).write_text(text)
    return 0


if __name__ == "__main__":
    sys.exit(main())
