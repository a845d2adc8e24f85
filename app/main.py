"""Puts the service together. `app` is the ASGI application."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from importlib.metadata import version

import anyio
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from app.api import routes as api
from app.catalogue import routes as catalogue
from app.descriptors import routes as descriptors
from app.explorer import routes as explorer
from app.explorer.examples import EXAMPLES
from app.explorer.view import View
from app.lanes import routes as lanes
from app.listing import routes as listing
from app.web import errors, jobs, service
from app.web.middleware import Compression, DirectRoutes, LateErrors, Policy
from app.web.templating import STATIC, environment
from app.web.warming import WarmUp
from isa_db import Budget
from isa_db.explain import catalogue as reference

ROUTERS = [
    explorer.router,
    listing.router,
    catalogue.router,
    api.router,
    lanes.router,
    descriptors.router,
    service.router,
]

_YOUNG_COLLECTIONS_BETWEEN_FULL = 2000


def _prepare() -> None:
    """Runs beside the first requests, so it must leave the codec's caches alone."""
    reference.formats()
    for name in environment.list_templates():
        environment.get_template(name)
    site.openapi()
    import_module("yaml")  # for metadata
    gc.freeze()  # full collections need not scan what the process has started with


@asynccontextmanager
async def _lifespan(_: FastAPI) -> AsyncIterator[None]:
    """Loads what the first visitor would wait for. A missing or broken database stops the start."""
    for example in EXAMPLES[:2]:  # one that is taken, and one that is refused
        View(example.state, Budget())
    reference.search("add flots")  # misspelt, which loads more
    # A full collection scans the codec's caches, which hold no cycles, and stops the server meanwhile. So it is rare.
    gc.set_threshold(*gc.get_threshold()[:2], _YOUNG_COLLECTIONS_BETWEEN_FULL)
    _warm_up.start(_prepare)
    yield
    await _warm_up.finish()
    for pool in jobs.POOLS:
        pool.close()
    await anyio.sleep(0.1)  # lets the requests that the shutdown has cancelled send their answers


site = FastAPI(
    title="gfxlens",
    version=version("gfxlens"),
    description="Encode and decode AMD GPU instructions, with their bit fields, on several targets at once.",
    docs_url=None,
    redoc_url=None,
    lifespan=_lifespan,
)
for router in ROUTERS:
    site.include_router(router)
for kind in (*errors.EXPECTED, Exception):
    site.add_exception_handler(kind, errors.handle)
site.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
site.mount("/static", StaticFiles(directory=STATIC))

_BUSIEST = {
    "/encode": api.encode,
    "/decode": api.decode,
    "/check": api.check,
    "/": explorer.show,
    "/instructions": catalogue.search,
}
_warm_up = WarmUp(DirectRoutes(site, _BUSIEST), exempt={"/encode", "/decode", "/check", "/healthz"})
app = Compression(Policy(LateErrors(_warm_up)))
