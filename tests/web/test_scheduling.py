"""Many small jobs at once do not hold up a client whose jobs are quick."""

import time
from functools import partial
from unittest import mock

import anyio
import pytest
import uvicorn
from uvicorn.server import ServerState

from app.main import app
from app.web import jobs, scheduling
from app.web.protocol import BoundedProtocol
from app.web.scheduling import Connection

FAST, SLOW = 3600, 0


async def connection_after(job, monkeypatch):
    """`job` is how its last job counted, or None for a new connection."""
    connection = Connection()
    if job is not None:
        monkeypatch.setattr(scheduling, "QUICK_JOB", job)
        await connection.run(time.monotonic)
    return connection


@pytest.mark.parametrize(("crowd", "ours"), [(None, FAST), (SLOW, FAST), (SLOW, None)])
def test_a_job_does_not_wait_for_a_crowd_that_is_slower(monkeypatch, crowd, ours):
    order = []

    async def all_at_once():
        connections = [await connection_after(it, monkeypatch) for it in [crowd] * 20 + [ours]]
        async with anyio.create_task_group() as tasks:
            for number, connection in enumerate(connections):
                tasks.start_soon(connection.run, partial(order.append, number))

    anyio.run(all_at_once)
    assert order.index(20) <= 1
    assert [it for it in order if it != 20] == list(range(20))


def test_the_server_knows_a_connection_from_one_request_to_the_next(monkeypatch):
    served = []

    async def run(connection, job):
        served.append(connection)
        return job()

    async def ask():
        transport = mock.Mock(get_extra_info=lambda _: None, is_closing=lambda: False)
        first, second = (BoundedProtocol(uvicorn.Config(app), ServerState(), {}) for _ in range(2))
        first.connection_made(transport)
        second.connection_made(transport)
        for protocol in (first, second, first):
            protocol.data_received(b"GET /encode?source=s_nop+0&target=gfx900 HTTP/1.1\r\n\r\n")
            await anyio.wait_all_tasks_blocked()

    monkeypatch.setattr(Connection, "run", run)
    monkeypatch.setattr(jobs, "INLINE_ALLOWANCE", (jobs.INLINE_ALLOWANCE[0], 3600))
    anyio.run(ask)
    assert served[0] is served[2] is not served[1]
