"""/descriptors. The limits on a descriptor's text and targets keep every answer small, so none is a job."""

from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Path, Request, Response
from starlette.responses import RedirectResponse

from app import parameters
from app.api.schema import Error
from app.descriptors import view
from app.descriptors.answers import descriptors_json
from app.descriptors.query import DescriptorQuery
from app.descriptors.schema import DescriptorAnswer, DescriptorList
from app.web.pages import page, root_of
from app.web.status import StatusError
from isa_db import DescriptorKind, RequestError, descriptor_list, find_descriptor
from isa_db.targets import processors, ranges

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
    _find(kind)
    query = DescriptorQuery.of(kind, parameters.pairs(request.scope["query_string"]))
    return Response(descriptors_json(query.answer()), media_type="application/json")


@router.get("/descriptors", include_in_schema=False)
async def show_kinds(request: Request) -> Response:
    return page(request, "descriptors/list.html", kinds=descriptor_list(), examples=view.EXAMPLES, ranges=ranges)


@router.get("/descriptors/{kind}", include_in_schema=False)
async def show_descriptor(request: Request, kind: str) -> Response:
    found, pairs = _find(kind), parameters.pairs(request.scope["query_string"])
    query, form = DescriptorQuery.of(kind, pairs), dict(pairs)
    results, refusal = [], ""
    try:
        if any(name in form for name in view.ACTIONS):
            return RedirectResponse(root_of(request) + view.act(query, form).link(), 303)
    except RequestError as error:
        refusal = error.message
    try:
        results = query.answer()
    except RequestError as error:
        refusal = error.message
    query = query._replace(targets=query.targets or tuple(it.target for it in results))
    context: dict[str, Any] = {"kind": found, "query": query, "view": view.build(results), "processors": processors()}
    return page(request, "descriptors/page.html", status=400 if refusal else 200, refusal=refusal, **context)


def _find(kind: str) -> DescriptorKind:
    try:
        return find_descriptor(kind)
    except RequestError as error:
        raise StatusError(404, error.code, error.message) from None
