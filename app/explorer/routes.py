"""The explorer page, and what it loads."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.explorer.actions import MOST_TARGETS
from app.explorer.completion import Suggestion, suggestions
from app.explorer.jobs import Visit, read_page, read_picture, read_strip
from app.web import jobs
from app.web.bodies import read_body
from app.web.pages import is_fragment, root_of
from isa_db import DEFAULT_TARGETS

router = APIRouter(include_in_schema=False)


@router.get("/")
async def show(request: Request) -> Response:
    return await _run(request, read_page, request.scope["query_string"])


@router.post("/")
async def submit(request: Request) -> Response:
    """The form is posted, because its text may be too long for a URL. The answer leads on to the permalink."""
    return await _run(request, read_page, await read_body(request))


@router.get("/explorer/strip")
async def strip(request: Request) -> Response:
    return await _run(request, read_strip, request.scope["query_string"])


async def _run(request: Request, read: Callable[[Visit], jobs.Job], form: bytes) -> Response:
    visit = Visit(root_of(request), form, request.method == "POST", is_fragment(request))
    return await jobs.respond(request, partial(read, visit), len(form))


@router.get("/explorer/mnemonics.json")
async def complete(
    typed: Annotated[str, Query(max_length=80)],
    target: Annotated[list[str] | None, Query(max_length=MOST_TARGETS)] = None,
) -> list[Suggestion]:
    return suggestions(typed, [name for name in target or () if name.lower() != "all"] or DEFAULT_TARGETS)


@router.get("/diagram.svg")
async def diagram(request: Request) -> Response:
    return await _run(request, read_picture, request.scope["query_string"])
