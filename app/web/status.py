"""A refusal with a status of its own. A plain bad request is `isa_db.RequestError`, which becomes a 400."""

from collections.abc import Mapping


class StatusError(Exception):
    def __init__(self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(status, code, message, headers)  # what pickle calls the class with
        self.status = status
        self.code = code
        self.message = message
        self.headers = headers


def unavailable(code: str, message: str) -> StatusError:
    """The same request may succeed a little later."""
    return StatusError(503, code, message, {"Retry-After": "5"})
