"""Rendering a template as the answer to a request."""

from collections.abc import Mapping
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse

from app.web.templating import render

#: For a URL that answers htmx with a fragment and a browser with a whole page.
VARY_BY_FRAGMENT = {"Vary": "HX-Request-Type"}


def root_of(request: Request) -> str:
    return str(request.scope.get("root_path", ""))


def is_fragment(request: Request) -> bool:
    return (b"hx-request-type", b"partial") in request.scope["headers"]


def page(
    request: Request, template: str, *, status: int = 200, headers: Mapping[str, str] | None = None, **context: Any
) -> HTMLResponse:
    html = render(template, root_of(request), **context)
    return HTMLResponse(html, status, {**VARY_BY_FRAGMENT, **(headers or {})})
