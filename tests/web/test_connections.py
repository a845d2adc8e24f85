"""What a real server does with clients that offer an upgrade, do not read, or wait while it is stopped."""

import json
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse, parse_headers
from pathlib import Path
from unittest import mock

import anyio
import httpx2
import pytest
import uvicorn
from starlette.responses import Response
from uvicorn.server import ServerState

from app.web import bodies
from app.web.protocol import LONGEST_PATH, MOST_HEADERS, MOST_PIPELINED, SLOWEST_HEAD, BoundedProtocol
from tools.servers import free_port, listening

#: The server, with limits that a test can reach quickly.
SERVE = """
import sys
from app.cli import main, serve
from app.web import protocol
protocol.LONGEST_STALL, serve.SHUTDOWN_SECONDS = 0.2, 1
protocol.SLOWEST_HEAD = float(sys.argv[2])
main(["serve", "--port", sys.argv[1]])
"""
#: Takes far longer than the shutdown allows.
SLOW_JOB = "".join(f"s_mov_b32 s0, {n}\n" for n in range(900_000))
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def impatient_server(log=None, slowest_head=SLOWEST_HEAD):
    port = free_port()
    return listening([sys.executable, "-c", SERVE, str(port), str(slowest_head)], port, log=log)


@pytest.fixture(scope="module")
def impatient():
    with impatient_server() as started:
        yield started


def job_processes(server, count):
    children = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children")
    while True:
        pids = children.read_text().split()
        if len(found := [pid for pid in pids if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]) >= count:
            return found
        time.sleep(0.01)


def wait_until_gone(pids):
    deadline = time.monotonic() + 30
    while left := [pid for pid in pids if Path(f"/proc/{pid}/cwd").exists()]:
        assert time.monotonic() < deadline, left
        time.sleep(0.05)


@pytest.mark.parametrize("body", [b"s_nop 0", iter([b"s_no", b"p 0"])], ids=["with a length", "chunked"])
def test_an_offer_of_http_2_does_not_lose_the_body(impatient, body):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABkAAQCAAAAAAIAAAAA"}
    with impatient.connect() as connection:
        for sent in (body, b"s_nop 0"):
            connection.request("POST", "/encode?target=gfx900", sent, offer)
            assert json.load(connection.getresponse())["results"][0]["instructions"][0]["bytes"] == "000080bf"


@pytest.mark.parametrize(
    ("accepted", "coding"),
    [
        ("gzip;q=0", None),
        ("br, gzip; q=0.0", None),
        ("x-gzipped", None),
        ("br;q=0, gzip;q=0.5", "gzip"),
        ("gzip", "gzip"),
    ],
)
def test_gzip_is_used_only_where_it_is_accepted(client, accepted, coding):
    assert client.get("/", headers={"Accept-Encoding": accepted}).headers.get("content-encoding") == coding


def test_a_client_that_does_not_read_is_dropped(impatient):
    body = b"v_fma_f32 v0, v1, v2, v3\n" * 10_000  # its answer is more than the system's buffers hold
    with socket.create_connection(("127.0.0.1", impatient.port), timeout=60) as connection:
        connection.sendall(b"POST /encode HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        connection.recv(1, socket.MSG_PEEK)
        deadline = time.monotonic() + 30
        with pytest.raises(ConnectionError):
            while time.monotonic() < deadline:
                connection.sendall(b"\r\n")
                time.sleep(0.05)


@pytest.fixture(scope="module")
def impatient_for_heads():
    with impatient_server(slowest_head=0.5) as started:
        yield started


@pytest.mark.parametrize(
    ("start", "more"),
    [
        (b"", b"\r\n"),
        (b"GET /healthz HTTP/1.1\r\nname: ", b"a"),
        (b"GET /healthz HTTP/1.1\r\n\r\nGET /", b"a"),
        (b"POST /nope HTTP/1.1\r\nContent-Length: 100000\r\n\r\n", b"a"),
    ],
    ids=["no request", "an unfinished head", "one after an answer", "a body that is thrown away"],
)
def test_a_client_that_brings_no_further_request_is_dropped(impatient_for_heads, start, more):
    with socket.create_connection(("127.0.0.1", impatient_for_heads.port), timeout=60) as connection:
        connection.sendall(start)
        deadline = time.monotonic() + 30
        with pytest.raises(ConnectionError):
            while time.monotonic() < deadline:
                connection.sendall(more)
                time.sleep(0.05)


def test_a_request_may_outlast_the_wait_for_a_head(impatient_for_heads):
    def slow_body():
        time.sleep(1.2)
        yield b"s_nop 0"

    with impatient_for_heads.connect() as connection:
        connection.request("POST", "/encode?target=gfx900", slow_body())
        assert json.load(connection.getresponse())["results"][0]["instructions"][0]["bytes"] == "000080bf"


def pipelined(server, requests):
    """The bodies of the answers, until the server closes the connection."""
    with (
        socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection,
        ThreadPoolExecutor() as threads,
    ):
        threads.submit(connection.sendall, b"".join(requests))
        answers = []
        with connection.makefile("rb") as stream:
            while stream.readline():
                answers.append(json.loads(stream.read(int(parse_headers(stream)["content-length"]))))
        return answers


def encoding(number, padding=0, headers=b""):
    body = b"s_nop %d\n" % number + b"; ten more\n" * (padding // 10)
    return b"POST /encode?target=gfx900 HTTP/1.1\r\n%sContent-Length: %d\r\n\r\n%s" % (headers, len(body), body)


@pytest.mark.parametrize("padding", [0, 10_000])
def test_pipelined_requests_are_answered_in_order(impatient, padding):
    requests = [*(encoding(n, padding) for n in range(5)), encoding(5, headers=b"Connection: close\r\n")]
    texts = [it["results"][0]["instructions"][0]["text"] for it in pipelined(impatient, requests)]
    assert texts == [f"s_nop {n}" for n in range(6)]


def test_a_length_may_have_any_number_of_leading_zeros(impatient):
    request = encoding(1, headers=b"Connection: close\r\n").replace(b"Length: ", b"Length: " + b"0" * 5000)
    [answer] = pipelined(impatient, [request])
    assert answer["results"][0]["instructions"][0]["text"] == "s_nop 1"


def test_a_body_that_is_thrown_away_leaves_the_connection_usable(impatient):
    unwanted = b"POST /nope HTTP/1.1\r\nContent-Length: 2000000\r\n\r\n" + bytes(2_000_000)
    refusal, answer = pipelined(impatient, [unwanted, encoding(1, headers=b"Connection: close\r\n")])
    assert (refusal["error"]["code"], answer["results"][0]["instructions"][0]["text"]) == ("not-found", "s_nop 1")


@pytest.mark.parametrize(("count", "status"), [(MOST_HEADERS, b"200"), (MOST_HEADERS + 1, b"431")])
def test_the_number_of_headers_is_limited(impatient, count, status):
    with socket.create_connection(("127.0.0.1", impatient.port), timeout=60) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\n" + b"a:b\r\n" * count + b"\r\n")
        assert connection.recv(100).split()[1] == status


@pytest.mark.parametrize("query", ["", "?" + "a" * 5000], ids=["alone", "with a query"])
@pytest.mark.parametrize(("length", "status"), [(LONGEST_PATH, 404), (LONGEST_PATH + 1, 414)])
def test_the_length_of_a_path_is_limited(impatient, length, status, query):
    with impatient.connect() as connection:
        connection.request("GET", ("/static/" + "a/" * length)[:length] + query)
        assert connection.getresponse().status == status


def test_a_body_in_chunks_of_one_byte_arrives_whole(impatient):
    source = b"".join(b"s_nop %d\n" % (n % 8) for n in range(1000))
    head = b"POST /encode?target=gfx900 HTTP/1.1\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n"
    with httpx2.Client() as client:
        whole = client.post(f"{impatient.url}/encode?target=gfx900", content=source).content
    with socket.create_connection(("127.0.0.1", impatient.port), timeout=60) as connection:
        connection.sendall(head + b"".join(b"1\r\n%c\r\n" % byte for byte in source) + b"0\r\n\r\n")
        answer = HTTPResponse(connection)
        answer.begin()
        assert (answer.status, answer.read()) == (200, whole)


async def never_answer(scope, receive, send):
    await anyio.sleep_forever()


@pytest.mark.parametrize(
    ("app", "chunks"), [(Response(status_code=404), 10), (never_answer, 5000)], ids=["thrown away", "in tiny chunks"]
)
def test_a_body_that_uvicorn_would_not_pause_is_read_once_in_each_turn_of_the_loop(app, chunks):
    async def read_the_body():
        transport = mock.Mock(get_extra_info=lambda _: None, is_closing=lambda: False)
        protocol = BoundedProtocol(uvicorn.Config(app, interface="asgi3"), ServerState(), {})
        protocol.connection_made(transport)
        protocol.data_received(b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n")
        await anyio.wait_all_tasks_blocked()
        protocol.data_received(b"1\r\n \r\n" * chunks)
        assert (transport.pause_reading.call_count, transport.resume_reading.call_count) == (1, 0)
        await anyio.wait_all_tasks_blocked()
        assert transport.resume_reading.call_count == 1

    anyio.run(read_the_body)


def test_a_connection_closes_after_a_full_pipeline(impatient):
    assert len(pipelined(impatient, [encoding(1)] * 200)) == 1 + MOST_PIPELINED


def test_a_connection_closes_before_a_long_request_that_would_have_to_wait(impatient):
    [answer] = pipelined(impatient, [encoding(1, 300_000), encoding(2, 2_000_000)])
    assert answer["results"][0]["instructions"][0]["text"] == "s_nop 1"


@linux_only
@pytest.mark.parametrize("padding", [0, 2_000_000])
def test_a_client_that_leaves_a_pipeline_ends_its_job_and_logs_no_traceback(tmp_path, padding):
    with impatient_server(tmp_path / "log") as server:
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            connection.sendall(b"POST /encode HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % len(SLOW_JOB))
            connection.sendall(SLOW_JOB.encode() + encoding(1, padding))
            _, large = job_processes(server, 2)
        wait_until_gone([large])
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_a_long_answer_stops_when_its_client_has_left():
    sent = []

    async def send(message):
        sent.append(message)

    async def receive():
        while len(sent) < 3:
            await anyio.sleep(0)
        return {"type": "http.disconnect"}

    anyio.run(bodies.HeldResponse(bodies.Reply([b"x"] * 1000, "text/plain")), {}, receive, send)
    assert 3 <= len(sent) < 10
    assert bodies.Reservation.held == 0


def test_a_waiting_body_and_an_unread_answer_count_against_one_limit(client, monkeypatch):
    monkeypatch.setattr(bodies, "MOST_HELD", 1 << 20)
    assert client.post("/encode", content="s_nop 0\n" * 3000).status_code == 503  # by its answer
    with bodies.Reservation() as waiting:
        waiting.add(bodies.MOST_HELD)
        assert [client.post("/encode", content=" " * size).status_code for size in (100_000, 100)] == [503, 200]
    assert bodies.Reservation.held == 0


@linux_only
def test_a_shutdown_answers_those_who_wait_and_logs_no_traceback(tmp_path):
    with impatient_server(tmp_path / "log") as server, ThreadPoolExecutor() as threads:
        job = threads.submit(httpx2.post, f"{server.url}/encode", content=SLOW_JOB, timeout=60)
        started = job_processes(server, 1)
        server.process.terminate()
        answer = job.result()
        server.process.wait(30)
    assert (answer.status_code, answer.json()["error"]["code"]) == (503, "shutting-down")
    assert "Traceback" not in (tmp_path / "log").read_text()
    wait_until_gone(started)


@linux_only
def test_jobs_do_not_outlive_a_killed_server():
    with impatient_server() as server, ThreadPoolExecutor() as threads:
        threads.submit(httpx2.post, f"{server.url}/encode", content=SLOW_JOB, timeout=60)
        started = job_processes(server, 2)
        server.process.kill()
    wait_until_gone(started)
