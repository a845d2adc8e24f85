"""Intrinsics and builtins (intrinsics/), as tools/intrinsics measured them. See docs/spec-intrinsics.md."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.conditions import Conditions
from isa_db.store.lines import Line, read_lines
from isa_db.store.queries.intrinsics import Kind, StoredIntrinsic
from isa_db.store.schema import Table

_FILES: dict[Kind, tuple[str, str]] = {
    "intrinsic": ("intrinsics.txt", "llvm.amdgcn."),
    "builtin": ("builtins.txt", "__builtin_amdgcn_"),
    "retired": ("retired.txt", "llvm.amdgcn."),
}
_FACTS = {"unprobed", "ir", "llvm", "rewritten", "use", "signature"}


class IntrinsicRelease(Table, name="intrinsic_release"):
    """A release of LLVM that took measurements, and the processors that it knows."""

    release: Mapped[int] = mapped_column(primary_key=True)
    processors: Mapped[list[str]] = mapped_column(JSON)


class IntrinsicRow(Table, name="intrinsic", record=StoredIntrinsic):
    name: Mapped[str] = mapped_column(primary_key=True)
    replacements: Mapped[list[str]] = mapped_column(JSON)
    outcomes: Mapped[list[Any]] = mapped_column(JSON)


class IntrinsicSource(Table, name="intrinsic_source"):
    """The names that become one instruction."""

    mnemonic: Mapped[str] = mapped_column(primary_key=True)
    names: Mapped[list[str]] = mapped_column(JSON)


def _mask(ranges: str, processors: list[str], line: Line) -> int:
    mask = 0
    for span in ranges.split(","):
        first, _, last = span.partition("..")
        if first not in processors or (last or first) not in processors[processors.index(first) :]:
            raise line.error(f"{span} is not a run of the processors in releases.txt")
        mask |= (2 << processors.index(last or first)) - (1 << processors.index(first))
    return mask


def _releases(spec: Path) -> dict[int, list[str]]:
    known, releases = Conditions(spec).terms["all"], {}
    for line in read_lines(spec / "intrinsics" / "releases.txt"):
        release, *processors = line.words
        if not release.isdigit() or not known.issuperset(processors):
            raise line.error("expected `RELEASE PROCESSOR...`, with processors of targets.txt")
        releases[int(release)] = processors
    return releases


def _entries(path: Path, kind: Kind, releases: dict[int, list[str]]) -> list[tuple[str, StoredIntrinsic]]:
    entries: list[tuple[str, StoredIntrinsic]] = []
    for line in read_lines(path):
        match line.words:
            case [overload, "-" | "used" | "unused" as result, "-" | "64" as wave, mnemonics, ranges] if (
                line.indented and entries
            ):
                entry, listed = entries[-1][1], [] if mnemonics == "-" else mnemonics.split(",")
                mask = _mask(ranges, releases[entry.release], line)
                entry.outcomes.append([overload.strip("-"), result.strip("-"), wave == "64", listed, mask])
            case [name, *pairs] if not line.indented and len(pairs) % 2 == 0 and _FACTS.issuperset(pairs[::2]):
                facts = dict(zip(pairs[::2], pairs[1::2], strict=True))
                if facts.setdefault("llvm", str(max(releases))) not in map(str, releases):
                    raise line.error(f"LLVM {facts['llvm']} is not in releases.txt")
                texts = facts.get("unprobed"), facts.get("ir"), facts.get("signature")
                rewritten, uses = facts.get("rewritten") == "yes", facts["use"].split(",") if "use" in facts else []
                entries.append((name, StoredIntrinsic(kind, int(facts["llvm"]), *texts, rewritten, uses, [])))
            case _:
                raise line.error(
                    "expected `NAME KEY VALUE...` or, indented, `OVERLOAD RESULT WAVE MNEMONICS PROCESSORS`"
                )
    return entries


def rows(spec: Path) -> Iterator[Table]:
    releases = _releases(spec)
    yield from (IntrinsicRelease(release=release, processors=names) for release, names in releases.items())
    sources: dict[str, list[str]] = defaultdict(list)
    for kind, (file, prefix) in _FILES.items():
        for name, entry in _entries(spec / "intrinsics" / file, kind, releases):
            yield IntrinsicRow(entry, name=prefix + name)
            for mnemonic in {each.removesuffix("_dpp") for outcome in entry.outcomes for each in outcome[3]}:
                sources[mnemonic].append(prefix + name)
    yield from (IntrinsicSource(mnemonic=mnemonic, names=sources[mnemonic]) for mnemonic in sorted(sources))
