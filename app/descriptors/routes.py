"""/descriptors. The endpoints read their own parameters, so OpenAPI is told of them here."""

from typing import Annotated

import orjson
from fastapi import APIRouter, Path, Request, Response

from app.api.schema import Error
from app.descriptors import jobs, view
from app.descriptors.schema import DescriptorAnswer, DescriptorList
from app.web.jobs import respond
from app.web.pages import page
from app.web.status import StatusError
from isa_db import RequestError, descriptor_list, find_descriptor
from isa_db.targets import ranges

router = APIRouter(tags=["Descriptors"])

_TEXT = {"type": "string"}
_PARAMETERS = [
    {"name": name, "in": "query", "description": description, "schema": schema}
    for name, schema, description in (
        ("data", _TEXT | {"examples": ["0x11027000"]}, "The words, as pasted. Left out, they are zeros."),
        ("target", {"type": "array", "items": _TEXT}, "Processors, by any name that people use; `all` is every one."),
        ("word", _TEXT, "The number or name of the dword that `data` starts at, if it is not the whole descriptor."),
        ("set", {"type": "array", "items": _TEXT}, "Fields to set: NAME=VALUE, with a number or a value's name."),
    )
]
_KIND = Path(description="buffer, image, sampler, kernel, or a hardware register's name.", examples=["buffer"])


@router.get("/descriptors.json", summary="The kinds of descriptor", responses={200: {"model": DescriptorList}})
async def list_kinds() -> Response:
    kinds = [
        {"kind": it.name, "title": it.title, "size": it.size, "targets": sorted(it.targets)} for it in descriptor_list()
    ]
    return Response(orjson.dumps({"descriptors": kinds}), media_type="application/json")


@router.get(
    "/descriptors/{kind}.json",
    summary="A descriptor or hardware register, field by field",
    responses={
        200: {"model": DescriptorAnswer, "description": "One result for each target. Mistakes are diagnostics."},
        "4XX": {"model": Error, "description": "The request is wrong (400), or there is no such kind (404)."},
    },
    openapi_extra={"parameters": _PARAMETERS},
)
async def read_descriptor(request: Request, kind: Annotated[str, _KIND]) -> Response:
    return await _respond(request, kind)


@router.get("/descriptors", include_in_schema=False)
async def show_kinds(request: Request) -> Response:
    return page(request, "descriptors/list.html", kinds=descriptor_list(), examples=view.EXAMPLES, ranges=ranges)


@router.get("/descriptors/{kind}", include_in_schema=False)
async def show_descriptor(request: Request, kind: str) -> Response:
    return await _respond(request, kind)


async def _respond(request: Request, kind: str) -> Response:
    try:
        find_descriptor(kind)
    except RequestError as error:
        raise StatusError(404, error.code, error.message) from None
    return await respond(request, jobs.read)
