"""The server's start, and its memory once every target has been used."""

import time
from collections.abc import Iterator
from statistics import median
from urllib.parse import quote_plus

from isa_db.targets import processors
from tools.bench.api import LOG
from tools.bench.measure import Row
from tools.bench.pages import vector_lines
from tools.servers import get, megabytes, running_server


def _seconds_to_ready() -> float:
    start = time.perf_counter()
    with running_server(log=LOG) as server, server.connect() as connection:
        get(connection, "/healthz")
        return time.perf_counter() - start


def ready() -> Iterator[Row]:
    yield Row("Server ready", "s", median(_seconds_to_ready() for _ in range(3)), "limit", 2, 1)


def memory() -> Iterator[Row]:
    lines = vector_lines()
    with running_server(log=LOG) as server, server.connect() as connection:
        for line in lines[:200]:
            get(connection, f"/encode?source={quote_plus(line)}&target=all")
        for processor, line in zip(processors(), lines[200:], strict=False):
            get(connection, f"/?q={quote_plus(line)}&target={processor.name}")
            get(connection, f"/decode?data=dc308fff+017d0003&target={processor.name}")
            get(connection, f"/targets/{processor.name}")
            get(connection, f"/instructions?q={line.split()[0]}&target={processor.name}")
        yield Row("Worker's memory, every target used", "MB", megabytes(server.process.pid), "limit", 300, 1)
