"""One request, and what came of it."""

import time
from http.client import HTTPException
from typing import NamedTuple
from urllib.parse import urlencode

import orjson

from tools.servers import Server


class Call(NamedTuple):
    path: str
    #: With one, it is a POST.
    body: bytes | None = None
    media_type: str = "text/plain"
    accepts: str = "identity"


class Outcome(NamedTuple):
    #: 0 if the connection failed.
    status: int
    body: bytes
    seconds: float
    retry_after: str | None = None

    @property
    def is_deliberate_refusal(self) -> bool:
        return self.status == 503 and b'"busy"' in self.body and bool(self.retry_after)


def query(path: str, **parameters: object) -> Call:
    return Call(f"{path}?{urlencode(parameters, doseq=True)}")


def text(path: str, body: str) -> Call:
    return Call(path, body.encode())


def raw(path: str, body: bytes) -> Call:
    return Call(path, body, "application/octet-stream")


def json(path: str, **body: object) -> Call:
    return Call(path, orjson.dumps(body), "application/json")


def form(path: str, **parameters: object) -> Call:
    """As the explorer's script sends what stands after a long link's "#"."""
    return Call(path, urlencode(parameters, doseq=True).encode(), "application/x-www-form-urlencoded")


def send(server: Server, call: Call, prefix: str = "") -> Outcome:
    """On a connection of its own, with no second try."""
    start = time.perf_counter()
    try:
        with server.connect() as connection:
            method = "GET" if call.body is None else "POST"
            headers = {"Content-Type": call.media_type, "Accept-Encoding": call.accepts}
            connection.request(method, prefix + call.path, call.body, headers)
            response = connection.getresponse()
            body = response.read()
            return Outcome(response.status, body, time.perf_counter() - start, response.getheader("Retry-After"))
    except (OSError, HTTPException) as error:
        return Outcome(0, repr(error).encode(), time.perf_counter() - start)


def percentile(outcomes: list[Outcome], share: float) -> float:
    """In milliseconds."""
    return 1000 * sorted(outcome.seconds for outcome in outcomes)[int(share * (len(outcomes) - 1))]
