"""Intrinsics and builtins (intrinsics/), as tools/intrinsics measured them. See docs/spec-intrinsics.md."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.lines import Line, read_lines
from isa_db.store.schema import Table
from isa_db.store.tables import targets

_FILES = {
    "intrinsic": ("intrinsics.txt", "llvm.amdgcn."),
    "builtin": ("builtins.txt", "__builtin_amdgcn_"),
    "retired": ("retired.txt", "llvm.amdgcn."),
}
_FACTS = {"unprobed", "ir", "llvm", "rewritten", "use", "signature"}


class IntrinsicRelease(Table):
    """A release of LLVM that took measurements, and the processors that it knows."""

    __tablename__ = "intrinsic_release"

    release: Mapped[int] = mapped_column(primary_key=True)
    processors: Mapped[list[str]] = mapped_column(JSON)


class IntrinsicRow(Table):
    __tablename__ = "intrinsic"

    name: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    release: Mapped[int]
    #: Why it has no outcomes.
    unprobed: Mapped[str | None]
    #: What Clang turns a builtin into.
    ir: Mapped[str | None]
    #: An intrinsic's declaration, or a builtin's C prototype, with NAME in place of the name.
    signature: Mapped[str | None]
    #: Whether today's LLVM replaces a retired name by itself.
    rewritten: Mapped[bool]
    replacements: Mapped[list[str]] = mapped_column(JSON)
    #: Rows of [overload, result, wave64, mnemonics, mask]; bit N of the mask is the release's Nth processor. They are
    #: only ever read together, and a table row for each would double the time of the build.
    outcomes: Mapped[list[Any]] = mapped_column(JSON)


class IntrinsicSource(Table):
    """The names that become one instruction."""

    __tablename__ = "intrinsic_source"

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
    known = {row.name for row in targets.rows(spec) if isinstance(row, targets.Target)}
    releases = {}
    for line in read_lines(spec / "intrinsics" / "releases.txt"):
        release, *processors = line.words
        if not release.isdigit() or not known.issuperset(processors):
            raise line.error("expected `RELEASE PROCESSOR...`, with processors of targets.txt")
        releases[int(release)] = processors
    return releases


def _entries(path: Path, kind: str, prefix: str, releases: dict[int, list[str]]) -> list[IntrinsicRow]:
    entries: list[IntrinsicRow] = []
    for line in read_lines(path):
        match line.words:
            case [overload, "-" | "used" | "unused" as result, "-" | "64" as wave, mnemonics, ranges] if (
                line.indented and entries
            ):
                mask = _mask(ranges, releases[entries[-1].release], line)
                listed = [] if mnemonics == "-" else mnemonics.split(",")
                entries[-1].outcomes.append([overload.strip("-"), result.strip("-"), wave == "64", listed, mask])
            case [name, *pairs] if not line.indented and len(pairs) % 2 == 0 and _FACTS.issuperset(pairs[::2]):
                facts = dict(zip(pairs[::2], pairs[1::2], strict=True))
                if facts.setdefault("llvm", str(max(releases))) not in map(str, releases):
                    raise line.error(f"LLVM {facts['llvm']} is not in releases.txt")
                entry = IntrinsicRow(
                    name=prefix + name,
                    kind=kind,
                    release=int(facts["llvm"]),
                    unprobed=facts.get("unprobed"),
                    ir=facts.get("ir"),
                    signature=facts.get("signature"),
                    rewritten=facts.get("rewritten") == "yes",
                    replacements=facts["use"].split(",") if "use" in facts else [],
                    outcomes=[],
                )
                entries.append(entry)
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
        for entry in _entries(spec / "intrinsics" / file, kind, prefix, releases):
            yield entry
            for mnemonic in {each.removesuffix("_dpp") for outcome in entry.outcomes for each in outcome[3]}:
                sources[mnemonic].append(entry.name)
    yield from (IntrinsicSource(mnemonic=mnemonic, names=sources[mnemonic]) for mnemonic in sorted(sources))
