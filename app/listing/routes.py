"""The listing page, the porting report, and their JSON twins. A form is posted when it is too long for a URL."""

from functools import partial

from fastapi import APIRouter, Request, Response

from app.listing.jobs import Call, read_call
from app.web import jobs
from app.web.bodies import read_body
from app.web.pages import is_fragment, root_of

router = APIRouter(include_in_schema=False)


@router.api_route("/listing", methods=["GET", "POST"])
@router.api_route("/listing.json", methods=["GET", "POST"])
@router.api_route("/listing/port", methods=["GET", "POST"])
@router.api_route("/listing/port.json", methods=["GET", "POST"])
async def show(request: Request) -> Response:
    query, body = request.scope["query_string"], await read_body(request)
    call = Call(
        root=root_of(request),
        path=request.scope["route"].path,
        query=query,
        content_type=request.headers.get("content-type", ""),
        body=body,
        fragment=is_fragment(request),
    )
    return await jobs.respond(request, partial(read_call, call), len(query) + len(body), unpacks=bool(query or body))
