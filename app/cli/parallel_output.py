"""Shares a long output between two processes. Each makes every other part, and writes it when its turn comes.

Both walk the same jobs, so only the turn passes between them. A pool would copy all the text through a pipe.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from isa_db.results import RequestError

#: A second process is started once jobs of this size in all are done.
WORTH_SHARING = 256 << 10


class Job(NamedTuple):
    size: int
    #: Gives the output, and how many errors are in it.
    make: Callable[[], tuple[list[bytes], int]]


def write_all(jobs: Iterator[Job], advance: Callable[[int], object]) -> int:
    """To standard output, in order. Returns the number of errors."""
    errors = done = 0
    sys.stdout.flush()
    for job in jobs:
        if done >= WORTH_SHARING and hasattr(os, "fork") and (os.cpu_count() or 1) > 1:
            return _share(chain([job], jobs), errors, advance)
        output, count = job.make()
        _write(output)
        errors, done = errors + count, done + job.size
        advance(job.size)
    return errors


def _write(output: list[bytes]) -> None:
    sys.stdout.buffer.writelines(output)
    sys.stdout.buffer.flush()


def _share(jobs: Iterator[Job], errors: int, advance: Callable[[int], object]) -> int:
    (first_in, second_out), (second_in, first_out) = os.pipe(), os.pipe()
    os.write(second_out, errors.to_bytes(8))
    if not (second := os.fork()):
        try:  # the first process meets the same faults, and reports them
            os.close(first_out)
            _take_turns(jobs, 1, second_in, second_out, lambda _: None)
        finally:
            os._exit(0)
    os.close(second_out)
    try:
        count, errors = _take_turns(jobs, 0, first_in, first_out, advance)
        return errors if count % 2 else _await_turn(first_in)
    finally:
        os.close(first_out)
        with suppress(ChildProcessError):
            os.waitpid(second, 0)
        os.close(first_in)
        os.close(second_in)


def _take_turns(
    jobs: Iterator[Job], own: int, incoming: int, outgoing: int, advance: Callable[[int], object]
) -> tuple[int, int]:
    """The turn carries the number of errors so far. Returns the number of jobs, and the errors at its last turn."""
    count = errors = 0
    for count, job in enumerate(jobs, 1):
        if count % 2 != own:
            output, found = job.make()
            errors = _await_turn(incoming) + found
            _write(output)
            os.write(outgoing, errors.to_bytes(8))
        advance(job.size)
    return count, errors


def _await_turn(incoming: int) -> int:
    if not (turn := os.read(incoming, 8)):
        sys.stdout.buffer.write(b"\n")  # if the output is what failed, this raises its error
        sys.stdout.buffer.flush()
        raise RequestError("job-ended", "the second process ended early, so the output is not complete")
    return int.from_bytes(turn)
