"""Starts servers on loopback, for tests and measurements. GFXLENS_COMMAND names an installed `gfxlens` to use."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).parent.parent


class Server(NamedTuple):
    port: int
    process: subprocess.Popen[bytes]

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def connect(self) -> contextlib.closing[HTTPConnection]:
        return contextlib.closing(HTTPConnection("127.0.0.1", self.port, timeout=400))


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_for_port(port: int, process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.01)
    raise RuntimeError(f"{process.args!r} did not start")


@contextlib.contextmanager
def listening(
    command: Sequence[str], port: int, folder: str | Path = CHECKOUT, log: Path | None = None
) -> Iterator[Server]:
    with contextlib.ExitStack() as stack:
        output = stack.enter_context(log.open("ab")) if log else None
        process = stack.enter_context(subprocess.Popen(command, cwd=folder, stdout=output, stderr=output))
        stack.callback(process.terminate)
        wait_for_port(port, process)
        yield Server(port, process)


def running_server(
    *options: str, under: Sequence[str] = (), log: Path | None = None
) -> contextlib.AbstractContextManager[Server]:
    """`under` is a command that sets limits and then becomes the server."""
    installed = os.environ.get("GFXLENS_COMMAND")
    command, port = [installed] if installed else [sys.executable, "-m", "app"], free_port()
    folder = tempfile.gettempdir() if installed else CHECKOUT
    return listening([*under, *command, "serve", "--port", str(port), *options], port, folder, log)


def get(connection: HTTPConnection, path: str) -> bytes:
    connection.request("GET", path)
    response = connection.getresponse()
    body = response.read()
    if response.status != 200:
        raise RuntimeError(f"GET {path} gave {response.status}: {body[:200]!r}")
    return body


def megabytes(pid: int, kind: str = "VmRSS") -> float:
    """A Linux process's resident memory; its peak with VmHWM."""
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{kind}:")[2].split()[0]) * 1024 / 1e6
