"""The reference pages. Each renders one value of isa_db.explain.catalogue, which is also its JSON twin."""

from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import quote, urlencode

from cachetools import LRUCache
from fastapi import APIRouter, Request, Response
from starlette.responses import HTMLResponse, RedirectResponse

from app import parameters
from app.catalogue import view
from app.web import jobs
from app.web.pages import VARY_BY_FRAGMENT, page, root_of
from app.web.status import StatusError, unavailable
from isa_db import DEFAULT_TARGETS, RequestError
from isa_db.explain import catalogue
from isa_db.targets import resolve

router = APIRouter(include_in_schema=False)

_TWIN = ".json"
#: A page depends only on its URL. A comparison's takes far longer to render than to send.
_bodies: LRUCache[tuple[str, str, str], bytes] = LRUCache(4 << 20, getsizeof=len)
#: So that each keystroke in a comparison's filter needs no job.
_comparisons: LRUCache[tuple[str, str], catalogue.Comparison] = LRUCache(4)
Handler = Callable[[Request], Awaitable[Response]]


def _route(path: str) -> Callable[[Handler], None]:
    """Serves a page and its JSON twin. An unknown name is a 404."""

    def register(handler: Handler) -> None:
        async def answer(request: Request) -> Response:
            if body := _bodies.get(_url(request)):
                return HTMLResponse(body, headers=VARY_BY_FRAGMENT)
            try:
                return await handler(request)
            except catalogue.UnknownName as unknown:
                if _is_twin(request):
                    raise StatusError(404, unknown.code, unknown.message) from None
                return page(request, "catalogue/unknown.html", status=404, unknown=unknown, twin=None)

        for url in (path + _TWIN, path):
            router.get(url)(answer)

    return register


@_route("/instructions")
async def search(request: Request) -> Response:
    given = _given(request)
    text, target, format, category = (given.get(name, "") for name in ("q", "target", "format", "category"))
    found = catalogue.search(text, target=target, format=format, category=category, start=_start(given))
    return _answer(request, "search", found)


@_route("/instructions/{name}")
async def instruction(request: Request) -> Response:
    if (mnemonic := catalogue.mnemonic_of(_name(request))) != _name(request):
        return _redirect(request, "instructions", mnemonic)
    return _answer(request, "instruction", catalogue.instruction(mnemonic, _given(request).get("target")))


@_route("/formats")
async def formats(request: Request) -> Response:
    return _answer(request, "formats", {"formats": list(catalogue.formats().values())})


@_route("/formats/{name}")
async def format_named(request: Request) -> Response:
    found = catalogue.format_named(_name(request), _given(request).get("target"))
    if found.summary.name != _name(request):
        return _redirect(request, "formats", found.summary.name)
    return _answer(request, "format", found)


@_route("/glossary")
async def glossary(request: Request) -> Response:
    return _answer(request, "glossary", {"sections": catalogue.glossary_sections()})


@_route("/targets")
async def targets(request: Request) -> Response:
    text = _given(request).get("q", "")
    return _answer(request, "targets", {"targets": catalogue.targets_matching(text)}, query=text)


@_route("/targets/{name}")
async def target(request: Request) -> Response:
    found = catalogue.target(_processor(_name(request)))
    # No redirect: a family or a console only stands for this processor, and the page must say so.
    return _answer(request, "target", found, note=resolve(_name(request)).note)


@router.get("/compare")
async def choose_comparison(request: Request) -> Response:
    """Where the form with two targets is sent."""
    given = _given(request)
    names = [given.get(side, "").strip() or usual for side, usual in zip("ab", DEFAULT_TARGETS, strict=True)]
    before, after = map(_in_path, names)
    return RedirectResponse(f"{root_of(request)}/compare/{before}/{after}", 302)


@_route("/compare/{first}/{name}")
async def compare(request: Request) -> Response:
    """Worked out in a job process: a comparison binds every form of both targets."""
    names, text = (request.path_params["first"], _name(request)), _given(request).get("q", "").strip()
    pair = _processor(names[0]), _processor(names[1])
    try:
        found = _comparisons[pair] = _comparisons.get(pair) or await jobs.MEDIUM.run(request, catalogue.compare, *pair)
    except TimeoutError:  # the work is fixed, so the machine is overloaded
        raise unavailable("busy", "the server is too busy to compare these now; try again shortly") from None
    notes = [note for name in names if (note := resolve(name).note)]
    return _answer(request, "comparison", catalogue.narrowed(found, text) if text else found, notes=notes, query=text)


@_route("/intrinsics")
async def intrinsics(request: Request) -> Response:
    given = _given(request)
    text, target, kind = (given.get(name, "") for name in ("q", "target", "kind"))
    found = catalogue.intrinsic_list(text, target=target, kind=kind, start=_start(given))
    return _answer(request, "intrinsics", found)


@_route("/intrinsics/{name}")
async def intrinsic(request: Request) -> Response:
    return _answer(request, "intrinsic", catalogue.intrinsic(_name(request)))


def _given(request: Request) -> dict[str, str]:
    return dict(parameters.pairs(request.scope["query_string"]))


def _start(given: dict[str, str]) -> int:
    return parameters.whole_number("start", given.get("start", "")) or 0


def _name(request: Request) -> str:
    return str(request.path_params["name"])


def _is_twin(request: Request) -> bool:
    return bool(request.scope["path"].endswith(_TWIN))


def _processor(name: str) -> str:
    try:
        return resolve(name).processor
    except RequestError as error:
        raise StatusError(404, error.code, error.message) from None


def _in_path(name: str) -> str:
    """A console keeps its name, so that the page can say that the processor only stands in for it."""
    processor = _processor(name)
    return quote(name) if "nearest" in (resolve(name).note or "") else processor


def _query(request: Request) -> str:
    encoded = urlencode(_given(request))
    return f"?{encoded}" if encoded else ""


def _answer(request: Request, template: str, found: object, **context: Any) -> Response:
    if _is_twin(request):
        return Response(view.as_json(found), media_type="application/json")
    path = request.scope["path"].removeprefix(root_of(request))
    twin = f"{root_of(request)}{quote(path)}{_TWIN}{_query(request)}"
    response = page(request, f"catalogue/{template}.html", it=found, twin=twin, text=view, **context)
    _bodies[_url(request)] = bytes(response.body)
    return response


def _url(request: Request) -> tuple[str, str, str]:
    return root_of(request), request.scope["path"], _query(request)


def _redirect(request: Request, area: str, name: str) -> Response:
    # Not permanent: another spelling may become a mnemonic of its own on a later GPU.
    return RedirectResponse(f"{root_of(request)}/{area}/{name}{_TWIN * _is_twin(request)}{_query(request)}", 302)
