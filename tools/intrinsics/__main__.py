"""`python -m tools.intrinsics` measures every name on every processor and rewrites the spec files."""

import argparse
import itertools
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from isa_db.store.lines import SPEC
from isa_db.store.tables import targets
from tools.intrinsics import entries, selection
from tools.intrinsics.entries import OLDER_RELEASES, RELEASE, Entry
from tools.intrinsics.llc import Llc
from tools.intrinsics.probes import Probe

#: For each name's probe, the processors on which it became each sequence of instructions.
Outcomes = dict[tuple[str, Probe], dict[tuple[str, ...], list[str]]]

_HEADER = "# Written by `python -m tools.intrinsics`; do not edit. docs/spec-intrinsics.md has the grammar.\n"


def _subject(entry: Entry) -> str:
    """The intrinsic that an entry's probes call, without its prefix."""
    return entry.facts.get("ir", entry.name).removeprefix("llvm.amdgcn.")


def _measure(names: list[Entry], llc: Llc, processors: list[str], with_wave64: list[str], verbose: bool) -> Outcomes:
    outcomes: Outcomes = defaultdict(lambda: defaultdict(list))
    for processor in processors:
        print(llc.program, processor, file=sys.stderr)
        asked = [
            (entry, probe)
            for entry in names
            for probe in entry.probes
            if (entry.processors is None or processor in entry.processors)
            and (not probe.wave64 or processor in with_wave64)
        ]
        answers = llc.compile([module for _, probe in asked for module in probe.modules], processor)
        selected = {}
        for entry, probe in asked:
            for module in probe.modules:
                if isinstance(lines := answers[module], list) and not selection.is_miscompiled(entry.name, lines):
                    own = [] if processor in entry.folded_on else selection.own_lines(_subject(entry), module, lines)
                    selected[entry.name, probe] = own
                    break
            if verbose:
                print(processor, entry.name, probe.overload, probe.result, repr(lines))
        for wave64 in (False, True):
            group = {key: lines for key, lines in selected.items() if key[1].wave64 == wave64}
            printed = selection.assembled([*itertools.chain(*group.values())], processor, wave64, RELEASE)
            for key, lines in group.items():
                errors = [printed[line] for line in lines if printed[line].startswith("error:")]
                if not errors:
                    mnemonics = dict.fromkeys(selection.mnemonic(printed[line]) for line in lines)
                    outcomes[key][tuple(mnemonics)].append(processor)
                elif verbose:
                    print(processor, key[0], "does not assemble:", errors[0])
    return outcomes


def _ranges(members: list[str], order: list[str]) -> str:
    runs = [list(run) for inside, run in itertools.groupby(order, members.__contains__) if inside]
    return ",".join(f"{run[0]}..{run[-1]}" if len(run) > 2 else ",".join(run) for run in runs)


def _lines(entry: Entry, outcomes: Outcomes, order: list[str]) -> Iterator[str]:
    rows = [
        (probe, mnemonics, processors)
        for probe in entry.probes
        for mnemonics, processors in outcomes[entry.name, probe].items()
    ]
    facts = entry.facts if rows else {"unprobed": "no probe of it compiles on any processor"} | entry.facts
    words = [f'"{word}"' if re.search(r"\s", word) else word for pair in facts.items() for word in pair]
    yield "  ".join([entry.name, " ".join(words)]).rstrip()
    for probe, mnemonics, processors in rows:
        overload = probe.overload if entry.processors is None else ""  # a builtin has only the one
        form = f"{overload or '-':<12} {probe.result:<6} {'64' if probe.wave64 else '-':<2}"
        yield f"    {form} {','.join(mnemonics) or '-':<32} {_ranges(processors, order)}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.intrinsics", description=__doc__)
    parser.add_argument("--output", type=Path, default=SPEC / "intrinsics", help="the folder to write")
    parser.add_argument("--processor", action="append", help="measure only these; needs --output")
    parser.add_argument("--builtins", metavar="PATTERN", help="measure only the builtins that match; needs --output")
    parser.add_argument("--verbose", action="store_true", help="print what each probe became, or why it failed")
    options = parser.parse_args()
    if (options.processor or options.builtins) and options.output == parser.get_default("output"):
        parser.error("that would leave the spec partial: give --output too")

    chosen = [row for row in targets.rows(SPEC) if isinstance(row, targets.Target)]
    chosen = [row for row in chosen if not options.processor or row.name in options.processor]
    with_wave64 = [row.name for row in chosen if "wave64" in row.features]
    known = {release: Llc(release).processors() for release in (RELEASE, *(() if options.builtins else OLDER_RELEASES))}
    measured = {release: [row.name for row in chosen if row.name in known[release]] for release in known}

    intrinsics, builtins = entries.current(measured[RELEASE], with_wave64, options.builtins or ".*")
    files = {"builtins": builtins}
    if not options.builtins:
        files |= {"intrinsics": intrinsics, "retired": list(entries.retired())}
    texts = {}
    for file, names in files.items():
        outcomes: Outcomes = defaultdict(dict)
        for release, triple in sorted({(entry.release, entry.triple) for entry in names}):
            group = [entry for entry in names if (entry.release, entry.triple) == (release, triple)]
            outcomes |= _measure(group, Llc(release, triple), measured[release], with_wave64, options.verbose)
        ordered = sorted(names, key=lambda entry: entry.name)
        texts[file] = [line for entry in ordered for line in _lines(entry, outcomes, measured[entry.release])]
    used = {entry.release for names in files.values() for entry in names}
    texts["releases"] = [f"{release} {' '.join(measured[release])}" for release in sorted(used)]
    options.output.mkdir(exist_ok=True)
    for file, lines in texts.items():
        (options.output / f"{file}.txt").write_text(_HEADER + "\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
