"""Whole processes of the `gfxlens` command."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from struct import iter_unpack

from tools.bench import inputs
from tools.bench.inputs import LLVM_OBJDUMP
from tools.bench.measure import ONE_LINE, Row, interleaved, launch_ms, mc_options, process_seconds
from tools.llvm import LLVM_MC

GFXLENS = Path(sys.executable).with_name("gfxlens")
_PROCESSORS = ("gfx1030", "gfx906")
_LONG_LINES = 25_000
_CONVOLUTION = Path(__file__).with_name("convolution.s")
Command = Sequence[str | Path]


def _rates(count: int, ours: Command, theirs: Command) -> tuple[float, float]:
    return interleaved(lambda _: count / process_seconds(ours), lambda _: count / process_seconds(theirs), 3)


def _mc_times(work: str, words: Command, goal: float) -> Row:
    ours, theirs = interleaved(
        lambda _: 1000 * process_seconds([GFXLENS, "mc", *words]),
        lambda _: 1000 * process_seconds([LLVM_MC, *words]),
        9,
    )
    return Row(work, "ms", ours, "llvm-mc", theirs, goal)


def _cold_start(work: str, words: Command, goal: float) -> Row:
    ours, theirs = interleaved(lambda _: 1000 * process_seconds([GFXLENS, *words]), launch_ms, 15)
    return Row(work, "ms", ours, "llvm-mc launch", theirs, goal)


def mc() -> Iterator[Row]:
    for processor in _PROCESSORS:
        _, assembly, count = inputs.program(processor)
        words: Command = [*mc_options(processor), assembly]
        ours, theirs = _rates(count, [GFXLENS, "mc", *words], [LLVM_MC, *words])
        yield Row(f"`gfxlens mc`, {count:,} {processor} instructions", "instructions/s", ours, "llvm-mc", theirs, 5)


def long_lines() -> Iterator[Row]:
    """Generated kernels are often shipped so."""
    code = b"".join(code for _, code in inputs.distinct()[:_LONG_LINES])
    path = inputs.FOLDER / "long.s"
    path.write_text("".join(f".long {dword:#010x}\n" for (dword,) in iter_unpack("<I", code[: 4 * _LONG_LINES])))
    yield _mc_times(f"`gfxlens mc`, {_LONG_LINES:,} `.long` lines", [*mc_options(), path], 5)


def object_file() -> Iterator[Row]:
    words: Command = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-filetype=obj", _CONVOLUTION]
    yield _mc_times("`gfxlens mc -filetype=obj` of a kernel made by macros", words, 6)


def listing() -> Iterator[Row]:
    for processor in _PROCESSORS:
        objects, _, count = inputs.program(processor)
        ours, theirs = _rates(count, [GFXLENS, "decode", *objects], [LLVM_OBJDUMP, "-d", *objects])
        work = f"`gfxlens decode`, {count:,} {processor} instructions"
        yield Row(work, "instructions/s", ours, "llvm-objdump", theirs, 3)


def check() -> Iterator[Row]:
    objects, assembly, count = inputs.program()
    mca = ["llvm-mca-22", "-mtriple=amdgcn", "-mcpu=gfx1030", "-iterations=1", "-all-views=false", str(assembly)]
    ours, theirs = interleaved(
        lambda _: count / process_seconds([GFXLENS, "check", *objects]),
        lambda _: count / process_seconds(mca, is_noisy=True),
        1,
    )
    yield Row(f"`gfxlens check`, {count:,} gfx1030 instructions", "instructions/s", ours, "llvm-mca", theirs, 2)


def port() -> Iterator[Row]:
    objects, assembly, count = inputs.rocrand()

    def theirs(_round: int) -> float:
        listed = process_seconds([LLVM_OBJDUMP, "-d", *objects])
        return listed + process_seconds([LLVM_MC, *mc_options("gfx942"), assembly], may_refuse=True)

    command: Command = [GFXLENS, "port", "--target=gfx942", *objects]
    our_time, their_time = interleaved(lambda _: process_seconds(command, may_refuse=True), theirs, 3)
    work = f"`gfxlens port`, {count:,} gfx90a instructions to gfx942"
    yield Row(work, "s", our_time, "llvm-objdump and llvm-mc", their_time, 2)


def cold() -> Iterator[Row]:
    yield _cold_start("`gfxlens encode` of one line", ["encode", ONE_LINE], 4)


def lookup() -> Iterator[Row]:
    yield _cold_start("`gfxlens lookup` of one mnemonic", ["lookup", ONE_LINE.split()[0]], 6)
