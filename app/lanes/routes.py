"""/matrix.csv and /matrix.svg."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

import isa_db
from app import parameters
from app.api.schema import Error
from app.lanes.export import Colouring
from app.lanes.jobs import MatrixDownload
from app.web.jobs import respond

router = APIRouter(
    tags=["Matrix layouts"],
    responses={
        "4XX": {"model": Error, "description": "The request is wrong, or the instruction has no such matrix."},
        503: {"model": Error, "description": "Too many jobs are running. See Retry-After."},
    },
)

#: No instruction is longer than 128 bits.
Code = Annotated[
    str,
    Query(
        pattern="^([0-9a-fA-F]{8}){1,4}$",
        description="One instruction in hex, in memory order, as in the `bytes` of /encode.",
        examples=["0000cdd300050204"],
    ),
]
Target = Annotated[str, Query(max_length=100, description="One processor.", examples=["gfx942"])]


async def _download(
    request: Request, code: str, target: str, wave: str, matrix: str, colouring: Colouring | None = None
) -> Response:
    job = MatrixDownload(bytes.fromhex(code), target, parameters.wave(wave), matrix, colouring)
    return await respond(request, job.read, inline=False)


@router.get("/matrix.csv", summary="Where each element of a matrix lies", response_class=Response)
async def matrix_csv(
    request: Request, bytes: Code, target: Target, matrix: isa_db.MatrixName, wave: Literal["32", "64", ""] = ""
) -> Response:
    return await _download(request, bytes, target, wave, matrix)


@router.get("/matrix.svg", summary="A picture of a matrix's layout", response_class=Response)
async def matrix_svg(
    request: Request,
    bytes: Code,
    target: Target,
    matrix: isa_db.MatrixName,
    wave: Literal["32", "64", ""] = "",
    colour: Colouring = "lane",
) -> Response:
    return await _download(request, bytes, target, wave, matrix, colour)
