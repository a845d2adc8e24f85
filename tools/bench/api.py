"""Requests a second to GET /encode and /decode, from wrk, on one worker."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote_plus

from tools.bench import inputs
from tools.bench.measure import Row, interleaved
from tools.servers import Server, free_port, listening, running_server

LOG = inputs.FOLDER / "servers.log"
_CONNECTIONS = 16
#: More than one worker answers in a round.
_MOST_IN_ROUND = 40_000


def _wrk(server: Server, paths: list[str]) -> tuple[int, float]:
    """For one second. How many were answered, and their rate."""
    with tempfile.NamedTemporaryFile("w") as file:
        print(*paths, sep="\n", file=file, flush=True)
        script = str(Path(__file__).with_name("paths.lua"))
        command = ["wrk", "-t1", f"-c{_CONNECTIONS}", "-d1s", "-s", script, server.url, "--", file.name]
        count, microseconds, failed = map(int, subprocess.check_output(command, text=True).splitlines()[-1].split())
    if failed:
        raise RuntimeError(f"{failed} requests failed; see {LOG}")
    return count, count / microseconds * 1e6


def _row(work: str, paths: list[str]) -> Row:
    port = free_port()
    peer = [sys.executable, "-m", "uvicorn", "tools.bench.empty_route:app", f"--port={port}", "--no-access-log"]
    peer += ["--no-server-header", "--no-proxy-headers"]
    with running_server(log=LOG) as server, listening(peer, port, log=LOG) as empty:

        def ours(_round: int) -> float:
            count, rate = _wrk(server, paths[:_MOST_IN_ROUND])
            if count + _CONNECTIONS > min(len(paths), _MOST_IN_ROUND):
                raise RuntimeError("the distinct inputs ran out")
            del paths[: count + _CONNECTIONS + 1]
            return rate

        ours(0)  # warms up
        our_rate, their_rate = interleaved(ours, lambda _: _wrk(empty, ["/"])[1], 5)
    return Row(work, "requests/s", our_rate, "empty FastAPI route", their_rate, 0.4)


def encode() -> Iterator[Row]:
    lines = inputs.distinct("gfx900", "gfx1010")
    paths = [f"/encode?source={quote_plus(text)}&target=gfx900&target=gfx1010" for text, _ in lines]
    yield _row("GET /encode, two targets", paths)


def decode() -> Iterator[Row]:
    paths = [f"/decode?data={code.hex('+')}&target=gfx1010&target=gfx1030" for _, code in inputs.distinct("gfx1010")]
    yield _row("GET /decode, two targets", paths)


def decode_foreign() -> Iterator[Row]:
    paths = [f"/decode?data={code.hex('+')}&target=gfx900&target=gfx1010" for _, code in inputs.distinct("gfx1010")]
    yield _row("GET /decode, two targets, one of another generation", paths)
