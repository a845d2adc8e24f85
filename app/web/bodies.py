"""Reading a request's body within a limit. Starlette's own limit answers in plain text, not in our error shape."""

from starlette.requests import Request

from app.web.status import StatusError

LARGEST_BODY = 32 << 20
#: Of all the bodies that are being received. Bodies up to _SMALL are taken regardless.
MOST_ARRIVING, _SMALL = 128 << 20, 64 << 10
_arriving = 0


async def read_body(request: Request, limit: int = LARGEST_BODY) -> bytes:
    global _arriving
    too_large = StatusError(413, "body-too-large", f"the request body is larger than the limit of {limit >> 20} MiB")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    if request.headers.get("content-encoding", "identity") != "identity":
        raise StatusError(415, "unsupported-media-type", "send the body uncompressed, with no Content-Encoding")
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            _arriving += len(chunk)
            if len(body) > limit:
                raise too_large
            if _arriving > MOST_ARRIVING and len(body) > _SMALL:
                raise StatusError(503, "busy", "too many large requests are arriving; try again", {"Retry-After": "5"})
        return bytes(body)
    finally:
        _arriving -= len(body)
