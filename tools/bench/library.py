"""The library, warm, on instructions that this process has not seen."""

import ctypes
from collections.abc import Iterator
from statistics import median

import isa_db
from tools import llvm
from tools.bench import inputs
from tools.bench.measure import Row, interleaved, launch_ms, mc_options, process_seconds, seconds

_BATCH, _ROUNDS = 20_000, 5


def _batches() -> list[list[tuple[str, bytes]]]:
    """One for each round, and a last one to warm up with."""
    pool = inputs.distinct()
    return [pool[number * _BATCH : (number + 1) * _BATCH] for number in range(_ROUNDS + 1)]


def _read(results: list[isa_db.Result]) -> None:
    """Takes each text and its bytes, as the peer gives both."""
    if sum(1 for instruction in results[0].instructions if instruction.text and instruction.code) != _BATCH:
        raise RuntimeError(f"instructions are missing: {results[0].diagnostics[:3]}")


def encode() -> Iterator[Row]:
    sources = ["".join(f"{text}\n" for text, _ in batch) for batch in _batches()]
    launch = median(map(launch_ms, range(9))) / 1000

    def ours(number: int) -> float:
        return _BATCH / seconds(lambda: _read(isa_db.encode(sources[number], ["gfx1030"])))

    def theirs(number: int) -> float:
        return _BATCH / (process_seconds([llvm.LLVM_MC, *mc_options()], sources[number].encode()) - launch)

    ours(_ROUNDS)
    our_rate, their_rate = interleaved(ours, theirs, _ROUNDS)
    yield Row("`isa_db.encode`, all distinct", "instructions/s", our_rate, "llvm-mc", their_rate, 0.75)


def decode() -> Iterator[Row]:
    batches = [[code for _, code in batch] for batch in _batches()]
    library, context = llvm.disassembler("gfx1030", "")
    read_one, text = library.LLVMDisasmInstruction, ctypes.create_string_buffer(512)

    def ours(number: int) -> float:
        code = b"".join(batches[number])
        return _BATCH / seconds(lambda: _read(isa_db.decode(code, ["gfx1030"])))

    def theirs(number: int) -> float:
        batch = batches[number]
        return _BATCH / seconds(
            lambda: [read_one(context, c, len(c), 0, text, 512) and text.value.decode() for c in batch]
        )

    ours(_ROUNDS)
    our_rate, their_rate = interleaved(ours, theirs, _ROUNDS)
    yield Row("`isa_db.decode`, all distinct", "instructions/s", our_rate, "libLLVM by ctypes", their_rate, 0.75)
