"""The listing page, the porting report, and their JSON twins. A form is posted when it is too long for a URL."""

from fastapi import APIRouter, Request, Response

from app.listing.jobs import read_listing
from app.web import jobs

router = APIRouter(include_in_schema=False)


@router.api_route("/listing", methods=["GET", "POST"])
@router.api_route("/listing.json", methods=["GET", "POST"])
@router.api_route("/listing/port", methods=["GET", "POST"])
@router.api_route("/listing/port.json", methods=["GET", "POST"])
async def show(request: Request) -> Response:
    return await jobs.respond(
        request, read_listing, inline=request.method == "GET" and not request.scope["query_string"]
    )
