"""Bounds the search for fixes in one request, whatever the number of its targets and mistakes."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

#: Distinct refused lines in one request for which fixes and other targets are searched.
MAX_SEARCHED = 100

_searched: ContextVar[set[str] | None] = ContextVar("searched", default=None)


@contextmanager
def limited_search() -> Iterator[None]:
    """Within it, lines past the first MAX_SEARCHED get their cause alone. Nested, it shares the outer count."""
    outer = _searched.get()
    token = _searched.set(set() if outer is None else outer)
    try:
        yield
    finally:
        _searched.reset(token)


def was_refused(line: str) -> bool:
    """Whether a target has had the line searched in this request."""
    return line in (_searched.get() or ())


def may_search(line: str) -> bool:
    searched = _searched.get()
    if searched is not None and len(searched) < MAX_SEARCHED:
        searched.add(line)
    return searched is None or line in searched
