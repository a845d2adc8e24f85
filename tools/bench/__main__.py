"""python -m tools.bench [ROW...] prints a Markdown table. The exit status is 1 if a goal is missed."""

import argparse
import sys
from collections.abc import Callable, Iterator

from tools.bench import api, command_line, library, pages, server
from tools.bench.inputs import FOLDER
from tools.bench.measure import Row

ROWS: dict[str, Callable[[], Iterator[Row]]] = {
    "get-encode": api.encode,
    "get-decode": api.decode,
    "get-foreign": api.decode_foreign,
    "explorer": pages.explorer,
    "keystroke": pages.keystroke,
    "search": pages.search,
    "instruction": pages.instruction,
    "compare": pages.comparison,
    "matrix": pages.matrix,
    "descriptor": pages.descriptor,
    "all": pages.all_targets,
    "mc": command_line.mc,
    "long": command_line.long_lines,
    "object": command_line.object_file,
    "listing": command_line.listing,
    "check": command_line.check,
    "port": command_line.port,
    "encode": library.encode,
    "decode": library.decode,
    "cold": command_line.cold,
    "lookup": command_line.lookup,
    "ready": server.ready,
    "memory": server.memory,
}


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: every one)")
    names = parser.parse_args().rows or list(ROWS)
    if unknown := set(names) - ROWS.keys():
        parser.error(f"there is no row {min(unknown)}; the rows are {', '.join(ROWS)}")
    FOLDER.mkdir(parents=True, exist_ok=True)
    print("| Row | Work | gfxlens | Peer | Ratio | Goal | Met |\n|---|---|--:|--:|--:|--:|---|")
    missed = False
    for name in names:
        for row in ROWS[name]():
            ours, theirs = f"{_figure(row.ours)} {row.unit}", f"{row.peer}: {_figure(row.theirs)}"
            goal = f"{'≥' if row.is_rate else '≤'} {row.goal:g}"
            cells = [f"`{name}`", row.work, ours, theirs, f"{row.ratio:.2f}", goal, "yes" if row.is_met else "**no**"]
            print("|", " | ".join(cells), "|", flush=True)
            missed |= not row.is_met
    return missed


if __name__ == "__main__":
    sys.exit(main())
