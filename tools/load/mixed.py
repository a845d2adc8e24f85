"""Mixed requests at a steady rate, whether or not the earlier ones have been answered."""

import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from tools.load.calls import Call, Outcome, percentile, send
from tools.load.traffic import Traffic
from tools.servers import megabytes, running_server

_RATE = 30


def run(seconds: int = 600) -> Iterator[tuple[str, bool]]:
    with running_server() as server, ThreadPoolExecutor(64) as threads:

        def ask(call: Call) -> tuple[str, Outcome]:
            outcome = send(server, call)
            return call.path, outcome._replace(body=outcome.body[:200])

        start, asked = time.monotonic(), []
        for number, call in enumerate(islice(Traffic().mixed(), seconds * _RATE)):
            time.sleep(max(0, start + number / _RATE - time.monotonic()))
            asked.append(threads.submit(ask, call))
        answered = [future.result() for future in asked]
        peak = megabytes(server.process.pid, "VmHWM")
    for path, outcome in answered:
        if not (0 < outcome.status < 500 or outcome.is_deliberate_refusal):
            yield f"{path[:300]}: {outcome.status} {outcome.body!r}", False
    outcomes = [outcome for _, outcome in answered]
    statuses = dict(sorted(Counter(outcome.status for outcome in outcomes).items()))
    yield f"{len(outcomes):,} requests in {seconds} s; statuses {statuses}", True
    yield f"median {percentile(outcomes, 0.5):.0f} ms, p99 {percentile(outcomes, 0.99):.0f} ms", True
    yield f"the worker's memory peaked at {peak:.0f} MB", peak < 300
