"""The resident memory of a worker and all its child processes, under the worst load that the limits allow."""

import contextlib
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from app.web.bodies import LARGEST_BODY
from app.web.jobs import LARGE, LONGEST_MEDIUM, MEDIUM, MOST_WORK
from app.web.protocol import LONGEST_HEAD
from tools.load.calls import Call, query, raw, send, text
from tools.load.limits import MIB, bundle
from tools.load.traffic import Traffic
from tools.servers import Server, megabytes, running_server

#: What docs/deployment.md promises, in MiB.
_IN_ALL, _FOR_THE_SERVER = 4608, 1024
#: Of each kind of idle client. With the others, they come close to the 1,000 connections that the figure is for.
_IDLE_CLIENTS = 450
_PAUSE = 0.02


def _tree(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [pid, *(it for children in lists for child in children.read_text().split() for it in _tree(int(child)))]


class _Peaks:
    """In MiB. The total is sampled, while the system keeps each process's own peak."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self.total = 0.0
        self.server = 0.0
        #: By the limit on its data.
        self.children: dict[int, float] = {}

    def sample(self) -> None:
        with contextlib.suppress(OSError, IndexError, ValueError):  # a process has just started or ended
            server, *children = tree = _tree(self._pid)
            self.total = max(self.total, sum(map(_mib, tree)))
            self.server = _mib(server, "VmHWM")
            for pid in children:
                limit = Path(f"/proc/{pid}/limits").read_text().partition("Max data size")[2].split()[0]
                if limit.isdigit():
                    self.children[int(limit)] = max(self.children.get(int(limit), 0), _mib(pid, "VmHWM"))


def _mib(pid: int, kind: str = "VmRSS") -> float:
    return megabytes(pid, kind) * 1e6 / MIB


def _keep_sending(server: Server, make: Callable[[], Call], pause: float, stop: threading.Event) -> Counter[int]:
    statuses = Counter[int]()
    while not stop.is_set():
        statuses[send(server, make()).status] += 1
        stop.wait(pause)
    return statuses


def _keep_idling(server: Server, request: bytes, count: int, stop: threading.Event) -> Counter[int]:
    """Sends the request and reads nothing, and starts afresh as the server drops such clients."""
    while not stop.is_set():
        with contextlib.ExitStack() as stack:
            for _ in range(count):
                connection = stack.enter_context(socket.socket())
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
                with contextlib.suppress(OSError):
                    connection.connect(("127.0.0.1", server.port))
                    connection.sendall(request)
            stop.wait(30)
    return Counter()


def _post(path: str, body: bytes, missing: int = 0, padding: int = 0) -> bytes:
    head = f"POST {path} HTTP/1.1\r\nContent-Length: {len(body) + missing}\r\nCookie: {'x' * padding}\r\n\r\n"
    return head.encode() + body


def _clients(server: Server) -> list[Callable[[threading.Event], Counter[int]]]:
    traffic = Traffic()
    lines = "".join(f"s_nop {n % 65536}\n" for n in range(MOST_WORK - 1))
    unpacking = bundle(MEDIUM.memory * 2 // 5, MEDIUM.memory * 2 // 5)  # it is held twice while it is unpacked
    large = [
        text("/encode?target=gfx900&operands=1", lines),
        raw("/listing.json?target=gfx900&format=raw", traffic.random.randbytes(4 * MOST_WORK)),
        text("/encode?target=gfx900", (";" * 63 + "\n") * (LARGEST_BODY // 64)),
    ]
    filling = [unpacking, unpacking, unpacking._replace(body=(unpacking.body or b"") + bytes(LONGEST_MEDIUM))]

    def sending(call: Call, pause: float) -> Callable[[threading.Event], Counter[int]]:
        return partial(_keep_sending, server, lambda: call, pause)

    return [
        *(sending(call, 1) for call in (*large[:2], *filling)),
        *[sending(large[2], 5)] * 24,
        partial(_keep_sending, server, lambda: query("/encode", source=traffic.line("gfx1250"), target="all"), 0.1),
        partial(_keep_sending, server, traffic.single, 0),
        partial(_keep_idling, server, _post("/encode", b"v_fma_f32 v0, v1, v2, v3\n" * 10_000), 20),
        partial(_keep_idling, server, b"GET /compare/gfx600/gfx1250 HTTP/1.1\r\n\r\n" * 20, _IDLE_CLIENTS),
        partial(_keep_idling, server, _post("/encode", bytes(64 << 10), 1, LONGEST_HEAD - 100), _IDLE_CLIENTS),
    ]


def run(seconds: int = 240) -> Iterator[tuple[str, bool]]:
    stop = threading.Event()
    with ThreadPoolExecutor(64) as threads, running_server() as server:
        send(server, Call("/compare/gfx600/gfx1250"))
        peaks, clients = _Peaks(server.process.pid), _clients(server)
        started: list[Future[Counter[int]]] = []
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            if clients and len(started) < (time.monotonic() - end + seconds) * 4:  # the largest jobs get in first
                started.append(threads.submit(clients.pop(0), stop))
            peaks.sample()
            time.sleep(_PAUSE)
        stop.set()
        is_alive = send(server, Call("/healthz")).status == 200
    statuses = sum((it.result() for it in started), Counter[int]())
    yield "| Part | Limit, MiB | Peak resident, MiB |\n|---|--:|--:|", True
    for part, limit, peak in (
        ("All at once", _IN_ALL, peaks.total),
        ("The server process", _FOR_THE_SERVER, peaks.server),
        ("The process for large jobs", LARGE.memory >> 20, peaks.children.get(LARGE.memory, 0)),
        ("Any other job process", MEDIUM.memory >> 20, peaks.children.get(MEDIUM.memory, 0)),
    ):
        yield f"| {part} | {limit:,} | {peak:,.0f} |", 0 < peak <= limit
    yield f"\nStatuses: {dict(statuses)}", is_alive and not statuses[500]
