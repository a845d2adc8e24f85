"""The explorer page, and what it loads."""

from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.explorer.actions import MOST_TARGETS
from app.explorer.jobs import Picture, Strip, read_page
from app.web import jobs
from isa_db import DEFAULT_TARGETS, suggestions
from isa_db.targets import ranges

MOST_SUGGESTIONS = 10

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "POST"])
@router.api_route("/listing", methods=["GET", "POST"])
@router.api_route("/listing/port", methods=["GET", "POST"])
async def show(request: Request) -> Response:
    """The form is posted, because its text may be too long for a URL. The answer leads on to the permalink."""
    return await jobs.respond(request, read_page)


@router.api_route("/explorer/strip", methods=["GET", "POST"])
async def strip(request: Request) -> Response:
    return await jobs.respond(request, Strip)


@router.get("/explorer/mnemonics.json")
async def complete(
    typed: Annotated[str, Query(max_length=80)],
    target: Annotated[list[str] | None, Query(max_length=MOST_TARGETS)] = None,
) -> list[dict[str, str]]:
    found = islice(suggestions(typed, target or DEFAULT_TARGETS), MOST_SUGGESTIONS)
    return [{"mnemonic": it.mnemonic, "operands": it.operands, "only": ranges(it.only)} for it in found]


@router.get("/diagram.svg")
async def diagram(request: Request) -> Response:
    return await jobs.respond(request, Picture)
