"""The time of one request, on a connection that stays open, against one launch of llvm-mc."""

import json
import random
import time
from collections.abc import Iterable, Iterator
from itertools import count, cycle
from statistics import median
from urllib.parse import quote_plus, urlencode

from app.permalinks import pack
from tools import vectors
from tools.bench import inputs
from tools.bench.api import LOG
from tools.bench.measure import Row, interleaved, launch_ms, seconds
from tools.servers import get, running_server

_ROUNDS = 15
_KERNEL_LINES = 15_000


def _row(work: str, paths: Iterable[str], goal: float, each_round: int = 20) -> Row:
    """The server warms up on a third as many paths."""
    coming = iter(paths)
    with running_server(log=LOG) as server, server.connect() as connection:

        def ours(_round: int) -> float:
            return 1000 * median(seconds(lambda: get(connection, next(coming))) for _ in range(each_round))

        for number in range(_ROUNDS // 3):
            ours(number)
        our_time, their_time = interleaved(ours, launch_ms, _ROUNDS)
    return Row(work, "ms", our_time, "llvm-mc launch", their_time, goal)


def vector_lines() -> list[str]:
    """A line of every form of every generation, shuffled."""
    lines = sorted({vector.text for generation in vectors.generations() for vector in vectors.read(generation)})
    random.Random(0).shuffle(lines)
    return lines


def _mnemonics() -> list[str]:
    names = (line.split()[0] for line in vector_lines())
    return [name for name in dict.fromkeys(names) if not name.endswith(("_e32", "_e64", "_dpp", "_sdwa"))]


def explorer() -> Iterator[Row]:
    lines = inputs.distinct("gfx900", "gfx1010")[:1000]
    paths = [f"/?q={quote_plus(text)}&target=gfx900&target=gfx1010" for text, _ in lines]
    yield _row("Explorer page, two diagrams", paths, 0.2)


def keystroke() -> Iterator[Row]:
    """What the page's script posts. Each time, the line in the middle has another number."""
    lines = inputs.program().assembly.read_text().splitlines()[:_KERNEL_LINES]
    middle, numbers = len(lines) // 2, count()
    headers = {"Content-Type": "application/x-www-form-urlencoded", "HX-Request-Type": "partial"}
    with running_server(log=LOG) as server, server.connect() as connection:

        def ours(_round: int) -> float:
            lines[middle] = f"s_mov_b32 s0, {next(numbers)}"
            body = urlencode({"z": pack("\n".join(lines).encode()), "target": "gfx1030", "line": middle + 1})
            start = time.perf_counter()
            connection.request("POST", "/", body, headers)
            answer = connection.getresponse().read()
            elapsed = time.perf_counter() - start
            assert len(json.loads(answer)["rows"]["lines"]) == len(lines)
            return 1000 * elapsed

        for number in range(_ROUNDS // 3):
            ours(number)
        our_time, their_time = interleaved(ours, launch_ms, _ROUNDS)
    yield Row(f"A keystroke in {len(lines):,} lines, with findings", "ms", our_time, "llvm-mc launch", their_time, 5)


def search() -> Iterator[Row]:
    """In turn: a whole name, its start, its words, and the name with a letter missing."""
    queries = [
        (name, name[:-3], " ".join(name.split("_")[1:]), name[:4] + name[5:])[index % 4]
        for index, name in enumerate(_mnemonics())
    ]
    yield _row("Search page", [f"/instructions?q={quote_plus(query)}" for query in dict.fromkeys(queries)], 0.2)


def instruction() -> Iterator[Row]:
    yield _row("Instruction page", [f"/instructions/{name}" for name in _mnemonics()], 0.2)


def comparison() -> Iterator[Row]:
    pairs = ("gfx900/gfx1010", "gfx90a/gfx942", "gfx1030/gfx1100", "gfx1100/gfx1200")
    yield _row("Comparison page, seen before", cycle(f"/compare/{pair}" for pair in pairs), 1)


def matrix() -> Iterator[Row]:
    products = ("v_mfma_f32_32x32x8_f16 a[0:15], {}, a[0:15]", "v_mfma_f32_16x16x16_f16 a[0:3], {}, a[0:3]")
    sources = [f"v[{a}:{a + 1}], v[{b}:{b + 1}]" for a in range(0, 40, 2) for b in range(40, 80, 2)]
    lines = (product.format(source) for source in sources for product in products)
    yield _row("Explorer page with matrices", (f"/?q={quote_plus(line)}&target=gfx942" for line in lines), 1)


def descriptor() -> Iterator[Row]:
    chance = random.Random(0)
    kinds = [("buffer", 4), ("image", 8), ("sampler", 4), ("kernel", 16)] * 100
    data = ((kind, "+".join(f"{chance.getrandbits(32):#010x}" for _ in range(dwords))) for kind, dwords in kinds)
    paths = (f"/descriptors/{kind}?data={words}&target=gfx900&target=gfx1010" for kind, words in data)
    yield _row("Descriptor page, two targets", paths, 1)


def all_targets() -> Iterator[Row]:
    for kind, lines in (("real", [text for text, _ in inputs.distinct()[:1000]]), ("any", vector_lines())):
        paths = [f"/encode?source={quote_plus(line)}&target=all" for line in lines]
        yield _row(f"One line on all processors: {kind} instructions", paths, 1, each_round=8)
