"""The explorer page, and what it loads."""

from fastapi import APIRouter, Request, Response

from app.explorer.jobs import Completion, Picture, Strip, read_page
from app.web import jobs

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
async def complete(request: Request) -> Response:
    return await jobs.respond(request, Completion)


@router.get("/diagram.svg")
async def diagram(request: Request) -> Response:
    return await jobs.respond(request, Picture)
