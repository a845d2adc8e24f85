"""Divides a long listing between two processes. Each renders every other block, and writes it when the other is done.

Both walk the same blocks, so only a count passes between them. A pool would copy all the text through a pipe.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING

from isa_db import RequestError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

    from isa_db import Block

#: A second process is started when there prove to be this many bytes of code.
_WORTH_DIVIDING = 256 << 10


def write_all(blocks: Iterator[Block], advance: Callable[[int], object]) -> int:
    """To standard output, in order. Returns the number of errors."""
    errors = done = 0
    sys.stdout.flush()
    for block in blocks:
        if done + block.size >= _WORTH_DIVIDING and hasattr(os, "fork") and (os.cpu_count() or 1) > 1:
            return errors + _write_in_two_processes(chain([block], blocks), advance)
        text = block.render()
        _write(text.chunks)
        errors, done = errors + text.errors, done + block.size
        advance(block.size)
    return errors


def _write(chunks: Iterable[bytes | memoryview]) -> None:
    sys.stdout.buffer.writelines(chunks)
    sys.stdout.buffer.flush()


def _write_in_two_processes(blocks: Iterator[Block], advance: Callable[[int], object]) -> int:
    import multiprocessing

    def second_process() -> None:
        ours.close()
        with suppress(BaseException):  # the first process meets the same faults, and reports them
            _write_every_other(blocks, theirs, lambda _: None, first=False)

    # A forked process starts with the blocks, and with all that the first has decoded so far.
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    theirs.send(0)
    process = context.Process(target=second_process)
    process.start()
    theirs.close()
    try:
        return _write_every_other(blocks, ours, advance, first=True)
    except (EOFError, ConnectionError):
        _write([b"\n"])  # if the output is what failed, this raises its error
        raise RequestError("job-ended", "the second process ended early, so the output is not complete") from None
    finally:
        ours.close()
        process.join()


def _write_every_other(
    blocks: Iterator[Block], other: Connection, advance: Callable[[int], object], *, first: bool
) -> int:
    """A process may write when it has received the number of errors so far. Returns the number at the end."""
    errors, is_ours = 0, first
    for block in blocks:
        if is_ours:
            text = block.render()
            errors = other.recv() + text.errors
            _write(text.chunks)
            with suppress(ConnectionError):  # if the other process is still needed, the next `recv` fails
                other.send(errors)
        is_ours = not is_ours
        advance(block.size)
    return other.recv() if is_ours else errors
