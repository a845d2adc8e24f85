"""Processes that run jobs, with limits on their time, their memory and the queue before them.

A thread would not do: the codec is Python, and would hold the interpreter's lock against the event loop.
"""

import contextlib
import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar, cast

import anyio
import anyio.to_thread
from starlette.requests import ClientDisconnect, Request

from app.web.bodies import until_client_leaves
from app.web.status import unavailable

#: Seconds that a job may go on after its client has left. Someone who types leaves many short jobs behind, and
#: finishing one costs less than starting a new process.
GRACE = 4.0
#: Seconds. A full collection takes about a tenth of one.
_WORK_BETWEEN_COLLECTIONS = 1.0

T = TypeVar("T")
_log = logging.getLogger("uvicorn.error")


class _JobProcess:
    def __init__(self, memory: int) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy the event loop's sockets and threads
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, memory), daemon=True)
        self._process.start()
        theirs.close()

    def call(self, function: Callable[..., Any], arguments: tuple[object, ...]) -> tuple[Any, Exception | None]:
        """Blocks. Gives the function's result or what it raised. Raises EOFError or OSError if the process ends."""
        self._connection.send((function, arguments))
        try:
            return cast(tuple[Any, Exception | None], self._connection.recv())
        except EOFError:
            self._process.join()
            if self._process.exitcode != -signal.SIGSEGV:
                raise
            # orjson crashes where it should raise this. The log keeps any other crash from passing unseen.
            _log.warning("A job's process ended with SIGSEGV, which is taken for a lack of memory")
            return None, MemoryError()

    def is_alive(self) -> bool:
        return self._process.is_alive()

    def kill(self) -> None:
        self._process.kill()


def _serve(connection: Connection, memory: int) -> None:
    """The whole life of a job process."""
    for number in (signal.SIGINT, signal.SIGTERM):  # sent to a whole group; the server decides when its jobs end
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_exit_with_server, daemon=True).start()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # NumPy would set memory aside for a thread on each core
    gc.set_threshold(200_000)  # a job makes many objects that last until its end
    if sys.platform == "linux":
        import resource

        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (memory if ceiling < 0 else min(memory, ceiling), ceiling))
    collected_at = time.process_time()
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            _answer(connection)
            if time.process_time() - collected_at > _WORK_BETWEEN_COLLECTIONS:
                gc.collect()  # or what earlier jobs left in cycles would count against the next one's memory
                collected_at = time.process_time()


def _answer(connection: Connection) -> None:
    function, arguments = connection.recv()
    try:
        connection.send((function(*arguments), None))
    except Exception as error:
        connection.send((None, _portable(error)))


def _portable(error: Exception) -> Exception:
    """A traceback does not pickle, so the server's log gets it as a note."""
    if not isinstance(error, MemoryError):
        import traceback

        error.add_note("".join(traceback.format_tb(error.__traceback__)))
    return error.with_traceback(None)


def _exit_with_server() -> None:
    """Even if the server is killed, and so cannot end its jobs."""
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)


class Pool:
    """Its processes start when they are first needed. Each may take `memory` bytes, and `seconds` for one job."""

    def __init__(self, processes: int, queue: int, seconds: float, memory: int) -> None:
        self.seconds = seconds
        self.memory = memory
        self._slots = anyio.CapacityLimiter(processes)
        self._room = processes + queue
        self._idle: list[_JobProcess] = []

    async def run(self, request: Request, function: Callable[..., T], *arguments: object) -> T:
        """Raises TimeoutError or MemoryError past a limit. `function`, its arguments and its result must pickle."""
        if self._room == 0:
            raise unavailable("busy", "too many large jobs are running; try again shortly")
        self._room -= 1
        result, error = None, cast(Exception | None, ClientDisconnect())
        try:
            async with anyio.create_task_group() as tasks:
                running = anyio.Event()
                tasks.start_soon(_cancel_when_abandoned, request, tasks.cancel_scope, running)
                async with self._slots:
                    running.set()
                    result, error = await self._call(function, arguments)
                tasks.cancel_scope.cancel()
        finally:
            self._room += 1
        try:
            if error:
                raise error
            return cast(T, result)
        finally:
            del error  # through its traceback it is in a cycle with this frame, which holds a body of megabytes

    async def _call(self, function: Callable[..., T], arguments: tuple[object, ...]) -> tuple[Any, Exception | None]:
        self._idle = [process for process in self._idle if process.is_alive()]
        process, is_sound = self._idle.pop() if self._idle else _JobProcess(self.memory), False
        try:
            with anyio.fail_after(self.seconds):
                result, error = await anyio.to_thread.run_sync(
                    process.call, function, arguments, abandon_on_cancel=True
                )
            is_sound = not isinstance(error, MemoryError)
            return result, error
        except TimeoutError:
            return None, TimeoutError()
        except (EOFError, OSError):  # as when the system runs out of memory first
            return None, unavailable("job-ended", "the job's process was ended; try again")
        finally:
            if is_sound:
                self._idle.append(process)
            else:
                process.kill()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().kill()


async def _cancel_when_abandoned(request: Request, scope: anyio.CancelScope, running: anyio.Event) -> None:
    await until_client_leaves(request.receive)
    scope.deadline = anyio.current_time() + GRACE * running.is_set()
