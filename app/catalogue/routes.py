"""The reference pages and their JSON twins."""

from functools import partial
from urllib.parse import quote

from cachetools import LRUCache
from fastapi import APIRouter, Request, Response
from starlette.responses import RedirectResponse

from app import parameters
from app.catalogue import jobs
from app.web.jobs import Reply, response_of, run_job
from app.web.middleware import Endpoint
from app.web.pages import root_of
from isa_db import DEFAULT_TARGETS
from isa_db.targets import resolve

router = APIRouter(include_in_schema=False)

#: About what an entry takes beside its URL and its body.
_ENTRY_BYTES = 1000
#: A page depends only on its URL. Each reply is kept with its size.
_replies: LRUCache[tuple[str, str, bytes], tuple[Reply, int]] = LRUCache(16 << 20, getsizeof=lambda it: it[1])


def _route(path: str, handler: jobs.Handler, *, inline: bool) -> Endpoint:
    async def answer(request: Request) -> Response:
        url = root_of(request), request.scope["path"], request.scope["query_string"]
        if kept := _replies.get(url):
            return response_of(kept[0])
        reply = await run_job(request, partial(jobs.ReferencePage, handler, request.path_params), inline=inline)
        _replies[url] = reply, _ENTRY_BYTES + sum(map(len, url)) + sum(map(len, reply.chunks))
        return response_of(reply)

    for url in (path + jobs.TWIN, path):
        router.get(url)(answer)
    return answer


search = _route("/instructions", jobs.search, inline=True)
_route("/instructions/{name}", jobs.instruction, inline=True)
_route("/intrinsics", jobs.intrinsics, inline=True)
_route("/intrinsics/{name}", jobs.intrinsic, inline=True)
_route("/formats", jobs.formats, inline=True)
_route("/glossary", jobs.glossary, inline=True)
# These go through all the forms of a format or a processor.
_route("/formats/{name}", jobs.format_named, inline=False)
_route("/targets", jobs.targets, inline=False)
_route("/targets/{name}", jobs.target, inline=False)
_route("/compare/{first}/{name}", jobs.compare, inline=False)


@router.get("/compare")
async def choose_comparison(request: Request) -> Response:
    """Where the form with two targets is sent."""
    given = dict(parameters.pairs(request.scope["query_string"]))
    names = [given.get(side, "").strip() or usual for side, usual in zip("ab", DEFAULT_TARGETS, strict=True)]
    before, after = map(_in_path, names)
    return RedirectResponse(f"{root_of(request)}/compare/{before}/{after}", 302)


def _in_path(name: str) -> str:
    """A console keeps its name, so that the page can say that the processor only stands in for it."""
    processor = jobs.processor_named(name)
    return quote(name) if "nearest" in (resolve(name).note or "") else processor
