"""Starts `gfxlens serve` for a test. GFXLENS_COMMAND names an installed command to use in place of the checkout."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).parent.parent


class Server(NamedTuple):
    url: str
    process: subprocess.Popen


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for_port(port, process):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise RuntimeError(f"{process.args} did not start")


@contextlib.contextmanager
def running_server(*options):
    installed = os.environ.get("GFXLENS_COMMAND")
    command = [installed] if installed else [sys.executable, "-m", "app"]
    folder = tempfile.gettempdir() if installed else CHECKOUT
    port = free_port()
    with subprocess.Popen([*command, "serve", "--port", str(port), *options], cwd=folder) as process:
        try:
            wait_for_port(port, process)
            yield Server(f"http://127.0.0.1:{port}", process)
        finally:
            process.terminate()
