"""Every refusal has one shape: {"error": {"code", "message"}}, or a page that says the same to a browser."""

from collections.abc import Mapping
from http import HTTPStatus

import orjson
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Match, Mount

from app.web.pages import is_fragment, page
from app.web.status import StatusError
from isa_db import RequestError

#: What a request can cause. Anything else is a fault of ours.
EXPECTED = (RequestError, StatusError, HTTPException, RequestValidationError, ClientDisconnect)


async def handle(request: Request, error: Exception) -> Response:
    headers: Mapping[str, str] | None = None
    match error:
        case RequestError():
            status, code, message = 400, error.code, error.message
        case StatusError():
            status, code, message, headers = error.status, error.code, error.message, error.headers
        case HTTPException():
            status, message, headers = error.status_code, error.detail, error.headers
            code = HTTPStatus(status).phrase.lower().replace(" ", "-")
            if status == 405 and _takes_post(request):  # Starlette names only the methods of the path's first route
                headers = {"Allow": "GET, HEAD, POST"}
        case RequestValidationError():
            problem = error.errors()[0]
            status, code, message = 400, "bad-parameter", f"{problem['loc'][-1]}: {problem['msg']}"
        case ClientDisconnect():
            status, code, message = 400, "disconnected", "the connection closed before the answer was ready"
        case _:
            status, code, message = 500, "internal-error", "gfxlens failed on this request; the server's log has more"
    if _wants_page(request):
        template = "error_message.html" if is_fragment(request) else "error.html"
        return page(request, template, status=status, headers=headers, heading=HTTPStatus(status).phrase, text=message)
    return Response(error_json(code, message), status, headers, "application/json")


def error_json(code: str, message: str) -> bytes:
    return orjson.dumps({"error": {"code": code, "message": message}})


def _takes_post(request: Request) -> bool:
    routes = (route for route in request.app.routes if not isinstance(route, Mount))
    return any(route.matches({**request.scope, "method": "POST"})[0] is Match.FULL for route in routes)


def _wants_page(request: Request) -> bool:
    is_api = request.scope["path"].endswith(("/encode", "/decode", "/check", "/export", ".json"))
    return not is_api and "text/html" in request.headers.get("accept", "")
