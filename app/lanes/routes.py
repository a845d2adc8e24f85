"""/matrix.csv and /matrix.svg."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

import isa_db
from app import parameters
from app.lanes.export import Colouring, MatrixFile, matrix_file

router = APIRouter(tags=["Matrix layouts"])

#: No instruction is longer than 128 bits, so these requests are always small.
Code = Annotated[
    str,
    Query(
        pattern="^([0-9a-fA-F]{8}){1,4}$",
        description="One instruction in hex, in memory order, as in the `bytes` of /encode.",
        examples=["0000cdd300050204"],
    ),
]
Target = Annotated[str, Query(max_length=100, description="One processor.", examples=["gfx942"])]


def _file(code: str, target: str, wave: str, matrix: str) -> MatrixFile:
    return matrix_file(isa_db.decode(bytes.fromhex(code), [target], wave=parameters.wave(wave)), matrix)


def _download(text: str, name: str, media_type: str) -> Response:
    return Response(text, media_type=media_type, headers={"Content-Disposition": f'attachment; filename="{name}"'})


@router.get("/matrix.csv", summary="Where each element of a matrix lies", response_class=Response)
async def matrix_csv(
    bytes: Code, target: Target, matrix: isa_db.MatrixName, wave: Literal["32", "64", ""] = ""
) -> Response:
    file = _file(bytes, target, wave, matrix)
    return _download(file.csv(), f"{file.stem}.csv", "text/csv")


@router.get("/matrix.svg", summary="A picture of a matrix's layout", response_class=Response)
async def matrix_svg(
    bytes: Code,
    target: Target,
    matrix: isa_db.MatrixName,
    wave: Literal["32", "64", ""] = "",
    colour: Colouring = "lane",
) -> Response:
    file = _file(bytes, target, wave, matrix)
    return _download(file.svg(colour), f"{file.stem}.svg", "image/svg+xml")
