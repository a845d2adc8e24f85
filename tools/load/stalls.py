"""The latency of single instructions while another client sends costly requests, one after another."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from app.permalinks import pack
from tools.load.calls import Call, Outcome, percentile, query, raw, send, text
from tools.load.traffic import Traffic
from tools.servers import Server, running_server

_SECONDS, _PAUSE = 4, 0.005
_EIGHT_TARGETS = ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1200", "gfx1250"]


def _neighbours(traffic: Traffic) -> dict[str, Callable[[], Call]]:
    noise, large = traffic.random.randbytes, traffic.program("gfx1030", 50_000)

    def foreign(lines: int) -> str:
        return traffic.program("gfx1250", lines)

    return {
        "`/healthz`": lambda: Call("/healthz"),
        "Catalogue pages, cold": lambda: traffic.random.choice(
            [Call(f"/targets/{traffic.target()}"), Call("/formats"), Call("/formats/VOP3"), traffic.page()]
        ),
        "Comparisons": lambda: Call(f"/compare/{traffic.target()}/{traffic.target()}"),
        "One refused line on `all`": lambda: query("/encode", source=foreign(1), target="all"),
        "Its explorer page": lambda: query("/", q=foreign(1), target="all"),
        "4 refused lines on two targets": lambda: text("/encode", foreign(4).strip()),
        "30 refused lines on two targets": lambda: text("/encode", foreign(30)),
        "30 refused lines on `all`": lambda: text("/encode?target=all", foreign(30)),
        "16 random bytes on `all`": lambda: raw("/decode?target=all", noise(16)),
        "256 random bytes on two targets": lambda: raw("/decode", noise(256)),
        "`.fill` of 100,000 dwords": lambda: text("/encode", ".fill 100000, 4, 0xbf800000"),
        "A symbol that names itself 100 times": lambda: text("/encode", "a=a" + "+a" * 99 + "\n.long a" + ",a" * 98),
        "70 placeholders": lambda: text("/encode", "image_sample " + ",".join(f"%{n}" for n in range(70))),
        "A macro called 20,000 times": lambda: text("/check", ".macro m\ns_nop 0\n.endm\n.rept 20000\nm\n.endr"),
        "A matrix on eight targets": lambda: query(
            "/", q=f"v_mfma_f32_32x32x1f32 a[0:31], v{noise(1)[0]}, v1, 0", target=_EIGHT_TARGETS
        ),
        "A link that unpacks to 1 MiB": lambda: query("/", z=pack(b"s_nop 0 ; %s\n" % (b"-" * 1000) * 1000)),
        "A search for 40 misspelt words": lambda: query("/instructions", q=" ".join(noise(3).hex() for _ in range(40))),
        "2,400 lines on two targets, gzipped": lambda: text("/encode", "v_add_f32 v1, v2, v3\n" * 2400)._replace(
            accepts="gzip"
        ),
        "30 MB that is too much work": lambda: text("/encode", "s_nop 0\n" * 3_750_000),
        "50,000 lines, gzipped": lambda: text("/encode?target=gfx1030", large)._replace(accepts="gzip"),
    }


def _keep_sending(server: Server, make: Callable[[], Call], until: float) -> list[Outcome]:
    outcomes = []
    while time.monotonic() < until:
        outcomes.append(send(server, make())._replace(body=b""))
    return outcomes


def _beside(server: Server, make: Callable[[], Call]) -> tuple[list[Outcome], list[Outcome]]:
    """A request that is held up counts once for each request that it kept back, as a steady stream of users would."""
    singles: list[Outcome] = []
    with ThreadPoolExecutor(1) as thread:
        neighbour = thread.submit(_keep_sending, server, make, time.monotonic() + _SECONDS)
        while not neighbour.done():
            outcome = send(server, query("/encode", source=f"v_add_f32 v1, {len(singles)}, v2"))
            missed = range(int(outcome.seconds / _PAUSE) + 1)
            singles += [outcome._replace(seconds=outcome.seconds - nth * _PAUSE) for nth in missed]
            time.sleep(_PAUSE)
    return singles, neighbour.result()


def run() -> Iterator[tuple[str, bool]]:
    traffic = Traffic()
    yield "| The other client sends | Its median, ms | Ours: median | p99 | slowest |\n|---|--:|--:|--:|--:|", True
    with running_server() as server:
        for what, make in _neighbours(traffic).items():
            singles, others = _beside(server, make)
            times = [percentile(others, 0.5), *(percentile(singles, share) for share in (0.5, 0.99, 1))]
            answered = all(it.status == 200 for it in singles) and all(0 < it.status < 500 for it in others)
            yield f"| {what} | {' | '.join(f'{ms:,.0f}' for ms in times)} |", answered and times[2] < 100
        large = text("/encode?target=gfx1030&fields=false", traffic.program("gfx1030", 60_000))
        with ThreadPoolExecutor(16) as threads:
            crowd = list(threads.map(partial(send, server), [large] * 16))
    refused = sum(outcome.is_deliberate_refusal for outcome in crowd)
    statuses = Counter(outcome.status for outcome in crowd)
    line = f"\n16 large jobs at once: {statuses[200]} answered, {refused} refused with 503 and Retry-After"
    yield line, refused > 0 and statuses[200] + refused == 16
