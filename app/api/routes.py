"""/encode, /decode, /check and /export. They read their own parameters, for speed, so OpenAPI is told of them here."""

from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from app.api import check_request, export_request, requests
from app.api.schema import Answer, CheckAnswer, CheckRequest, DecodeRequest, EncodeRequest, Error, ExportRequest
from app.web import jobs

router = APIRouter(
    tags=["Encode and decode"],
    responses={
        200: {"model": Answer, "description": "One result for each target. Mistakes in the input are diagnostics."},
        400: {"model": Error, "description": "The request is wrong or past a limit."},
        413: {"model": Error, "description": "The body or the job is too large."},
        503: {"model": Error, "description": "Too many large jobs are running. See Retry-After."},
    },
)


def _in_query(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema()
    schema["properties"].pop("files", None)  # only a JSON body has room for them
    if "symbols" in schema["properties"]:
        schema["properties"]["symbols"]["anyOf"] = [{"type": "string"}]
    parameters = [
        {
            "name": "target" if name == "targets" else name,
            "in": "query",
            "required": name in schema.get("required", ()),
            "description": shape["description"],
            "allowEmptyValue": name
            not in ("target", "targets", "format"),  # as a form sends a choice that is left open
            "schema": shape.get("anyOf", [shape])[0],  # a URL cannot say null
        }
        | ({"example": example} if (example := shape.get("examples", [None])[0]) is not None else {})
        for name, shape in schema["properties"].items()
    ]
    return {"parameters": sorted(parameters, key=lambda parameter: not parameter["required"])}


def _in_body(model: type[BaseModel], *plain_types: str) -> dict[str, Any]:
    content = {"application/json": {"schema": model.model_json_schema()}}
    content |= {media_type: {"schema": {"type": "string"}} for media_type in plain_types}
    if "text/plain" in plain_types:
        fields = model.model_fields
        [content["text/plain"]["example"]] = (fields.get("source") or fields["data"]).examples or [""]
    description = "With a body that is not JSON, the options go in the URL, as for GET."
    return {"requestBody": {"required": True, "description": description, "content": content}}


@router.post("/encode", summary="Assembly to machine code", openapi_extra=_in_body(EncodeRequest, "text/plain"))
@router.get("/encode", summary="Assembly to machine code", openapi_extra=_in_query(EncodeRequest))
async def encode(request: Request) -> Response:
    return await jobs.respond(request, requests.read)


@router.post(
    "/decode",
    summary="Machine code to assembly",
    openapi_extra=_in_body(DecodeRequest, "text/plain", "application/octet-stream"),
)
@router.get("/decode", summary="Machine code to assembly", openapi_extra=_in_query(DecodeRequest))
async def decode(request: Request) -> Response:
    return await jobs.respond(request, requests.read)


_CHECK: dict[str, Any] = {
    "summary": "Missing waits, hazards and resources",
    "responses": {200: {"model": CheckAnswer, "description": "One result for each target. Findings are diagnostics."}},
}


@router.post("/check", openapi_extra=_in_body(CheckRequest, "text/plain", "application/octet-stream"), **_CHECK)
@router.get("/check", openapi_extra=_in_query(CheckRequest), **_CHECK)
async def check(request: Request) -> Response:
    may_unpack = "octet-stream" in request.headers.get("content-type", "").lower()
    return await jobs.respond(request, check_request.read, inline=not may_unpack)


@router.get(
    "/export",
    summary="A target's whole instruction set",
    responses={200: {"model": dict[str, Any], "description": "Formats, opcodes and operations: see docs/export.md."}},
    openapi_extra=_in_query(ExportRequest),
)
async def export(request: Request) -> Response:
    return await jobs.respond(request, export_request.read, inline=False)
