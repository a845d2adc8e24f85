"""uvicorn's fast HTTP parser, with the limit that it lacks: it would keep a request's head of any length."""

from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from app.web.errors import error_json

#: The parser's own.
LONGEST_URL = (64 << 10) - 1
#: Checked after each read from the socket, so a head that ends within that read may be longer.
LONGEST_HEAD = 128 << 10


class BoundedHeads(HttpToolsProtocol):
    url = b""
    #: Bytes since the end of the last head or piece of body. Trailers count too.
    _pending = 0

    def data_received(self, data: bytes) -> None:
        self._pending += len(data)
        super().data_received(data)
        if self._pending > LONGEST_HEAD and not self.transport.is_closing():
            self.send_400_response("")

    def on_headers_complete(self) -> None:
        self._pending = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._pending = 0
        super().on_body(body)

    def send_400_response(self, msg: str) -> None:
        if len(self.url) > LONGEST_URL:
            self._refuse(414, "url-too-long", "the URL is longer than the limit of 64 KiB; send the input by POST")
        elif msg:
            self._refuse(400, "bad-request", "the request is not valid HTTP; a URL's spaces and non-ASCII need escapes")
        else:
            self._refuse(431, "headers-too-large", f"the headers are larger than the limit of {LONGEST_HEAD >> 10} KiB")

    def _refuse(self, status: int, code: str, message: str) -> None:
        body = error_json(code, message)
        head = (
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\ncontent-type: application/json\r\n"
            f"content-length: {len(body)}\r\naccess-control-allow-origin: *\r\nconnection: close\r\n\r\n"
        )
        self.transport.write(head.encode() + body)
        self.transport.close()
