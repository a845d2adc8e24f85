"""A large body or answer is freed as its request ends. The collector of cycles runs too seldom to be relied on."""

import gc
import time
import tracemalloc

import pytest

from app.web import bodies, jobs, pool
from tools.load.calls import raw, text
from tools.load.in_process import status_of

SIZE = 3 << 20
COMMENTS = (";" * 999 + "\n") * (SIZE // 1000)


def left_after(client, call, **details):
    """Its status, and whether its memory was given back without a collection."""
    gc.disable()
    tracemalloc.start()
    try:
        status = client.portal.call(lambda: status_of(call, **details))
        deadline = time.monotonic() + 5  # for the thread that talked to the job's process
        while (left := tracemalloc.get_traced_memory()[0]) > SIZE // 3 and time.monotonic() < deadline:
            time.sleep(0.01)
        return status, left > SIZE // 3
    finally:
        tracemalloc.stop()
        gc.enable()


@pytest.mark.parametrize(
    ("call", "status"),
    [
        (text("/encode", COMMENTS), 200),
        (text("/encode?target=gfx900&fields=0", COMMENTS + "\n" * 60_000), 200),
        (text("/encode?target=gfx9000", COMMENTS), 400),
        (text("/encode?target=all", COMMENTS + "\n" * 60_000), 400),
        (text("/check?target=gfx9000", COMMENTS), 400),
        (raw("/listing.json", b"\x7fELF" + bytes(SIZE)), 400),
    ],
    ids=["answered", "moved on", "refused", "too much", "check", "listing"],
)
def test_after_a_job(client, call, status):
    client.portal.call(status_of, call)  # imports what it needs
    assert left_after(client, call) == (status, False)


@pytest.mark.parametrize(
    ("owner", "limit", "value", "status"),
    [
        (bodies, "LARGEST_BODY", SIZE, 413),
        (bodies, "MOST_HELD", SIZE, 503),
        (jobs.LARGE, "_room", 0, 503),
        (jobs.LARGE, "seconds", 0.001, 413),
    ],
)
def test_after_a_limit_is_passed(client, monkeypatch, owner, limit, value, status):
    monkeypatch.setattr(owner, limit, value)
    assert left_after(client, text("/encode", COMMENTS + "\n" * 60_000)) == (status, False)


def test_after_an_answer_is_refused_for_its_size(client, monkeypatch):
    monkeypatch.setattr(bodies, "MOST_HELD", 1 << 20)
    assert left_after(client, text("/encode", "s_nop 0\n" * 3000)) == (503, False)


def test_after_the_client_has_left(client, monkeypatch):
    monkeypatch.setattr(pool, "GRACE", 0.01)
    assert left_after(client, text("/encode", COMMENTS + "s_nop 0\n" * 500_000), leaves=True)[1] is False
