"""Whole processes of the `gfxlens` command."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from tools.bench import inputs
from tools.bench.measure import MC_OPTIONS, ONE_LINE, Row, interleaved, launch_ms, process_seconds
from tools.llvm import LLVM_MC

GFXLENS = Path(sys.executable).with_name("gfxlens")


def _rates(count: int, ours: Sequence[str | Path], theirs: Sequence[str | Path]) -> tuple[float, float]:
    return interleaved(lambda _: count / process_seconds(ours), lambda _: count / process_seconds(theirs), 3)


def mc() -> Iterator[Row]:
    _, assembly, count = inputs.program()
    ours, theirs = _rates(count, [GFXLENS, "mc", *MC_OPTIONS, assembly], [LLVM_MC, *MC_OPTIONS, assembly])
    yield Row(f"`gfxlens mc`, {count:,} real instructions", "instructions/s", ours, "llvm-mc", theirs, 3)


def object_file() -> Iterator[Row]:
    words = [
        "-triple=amdgcn-amd-amdhsa",
        "-mcpu=gfx90a",
        "-filetype=obj",
        str(Path(__file__).with_name("convolution.s")),
    ]
    ours, theirs = interleaved(
        lambda _: 1000 * process_seconds([GFXLENS, "mc", *words]),
        lambda _: 1000 * process_seconds([LLVM_MC, *words]),
        9,
    )
    yield Row("`gfxlens mc -filetype=obj` of a kernel made by macros", "ms", ours, "llvm-mc", theirs, 6)


def listing() -> Iterator[Row]:
    objects, _, count = inputs.program()
    ours, theirs = _rates(count, [GFXLENS, "decode", *objects], ["llvm-objdump-22", "-d", *objects])
    yield Row(f"`gfxlens decode`, {count:,} real instructions", "instructions/s", ours, "llvm-objdump", theirs, 2)


def check() -> Iterator[Row]:
    objects, assembly, count = inputs.program()
    mca = ["llvm-mca-22", "-mtriple=amdgcn", "-mcpu=gfx1030", "-iterations=1", "-all-views=false", str(assembly)]
    ours, theirs = interleaved(
        lambda _: count / process_seconds([GFXLENS, "check", *objects]),
        lambda _: count / process_seconds(mca, is_noisy=True),
        1,
    )
    yield Row(f"`gfxlens check`, {count:,} real instructions", "instructions/s", ours, "llvm-mca", theirs, 2)


def cold() -> Iterator[Row]:
    ours, theirs = interleaved(lambda _: 1000 * process_seconds([GFXLENS, "encode", ONE_LINE]), launch_ms, 15)
    yield Row("`gfxlens encode` of one line", "ms", ours, "llvm-mc launch", theirs, 6)
