"""Pages about the service itself."""

from fastapi import APIRouter, Request, Response

from app.web.pages import page
from isa_db import check_database

router = APIRouter()


@router.get("/healthz", tags=["Service"], summary="Whether this server can answer")
async def health() -> dict[str, str]:
    check_database()
    return {"status": "ok"}


@router.get("/docs", include_in_schema=False)
async def api_documentation(request: Request) -> Response:
    """FastAPI's own page loads from other hosts and has an inline script, which our content policy forbids."""
    return page(request, "api_docs.html")
