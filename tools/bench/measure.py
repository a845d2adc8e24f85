"""A row of the table, and the way that its two figures are taken."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tools.llvm import LLVM_MC


class Row(NamedTuple):
    work: str
    unit: str
    ours: float
    #: With no peer, `theirs` is the stated limit.
    peer: str
    theirs: float
    #: For ours / theirs: the least for a rate, and the most for a time or a size.
    goal: float

    @property
    def is_rate(self) -> bool:
        return self.unit.endswith("/s")

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs

    @property
    def is_met(self) -> bool:
        return self.ratio >= self.goal if self.is_rate else self.ratio <= self.goal


def interleaved(ours: Callable[[int], float], theirs: Callable[[int], float], rounds: int) -> tuple[float, float]:
    """The median of each. They take turns, so that a busy machine slows both. Each is given the round's number."""
    pairs = [(ours(number), theirs(number)) for number in range(rounds)]
    return median(pair[0] for pair in pairs), median(pair[1] for pair in pairs)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process_seconds(
    command: Sequence[str | Path], given: bytes = b"", *, may_refuse: bool = False, is_noisy: bool = False
) -> float:
    """Of a whole process, which must succeed or, if it `may_refuse` code, give status 1.

    Its output is thrown away, and with `is_noisy` its messages too.
    """
    # A user's Python keeps compiled modules and buffers its output.
    unusual = ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")
    environment = {name: value for name, value in os.environ.items() if name not in unusual}
    errors = subprocess.DEVNULL if is_noisy else subprocess.PIPE
    start = time.perf_counter()
    process = subprocess.run(command, input=given, stdout=subprocess.DEVNULL, stderr=errors, env=environment)
    elapsed = time.perf_counter() - start
    # Python's status for a crash is 1 too.
    if process.returncode not in (0, int(may_refuse)) or b"Traceback" in (process.stderr or b""):
        raise RuntimeError(f"{command} gave {process.returncode}: {process.stderr!r:.2000}")
    return elapsed


def mc_options(processor: str = "gfx1030") -> list[str]:
    return ["-triple=amdgcn", f"-mcpu={processor}", "-show-encoding"]


ONE_LINE = "global_load_dword v1, v[3:4], off offset:-1"


def launch_ms(_round: int = 0) -> float:
    """llvm-mc on one line."""
    return 1000 * process_seconds([LLVM_MC, *mc_options()], ONE_LINE.encode())
