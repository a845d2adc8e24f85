"""The JSON twins of the explorer's listing and porting report."""

from fastapi import APIRouter, Request, Response

from app.listing.jobs import Twin
from app.web import jobs

router = APIRouter(include_in_schema=False)


@router.api_route("/listing.json", methods=["GET", "POST"])
@router.api_route("/listing/port.json", methods=["GET", "POST"])
async def show(request: Request) -> Response:
    return await jobs.respond(request, Twin, inline=False)
