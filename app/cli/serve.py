"""`gfxlens serve`."""

import argparse

#: What requests under way get after SIGTERM. Those that are left are answered with 503.
SHUTDOWN_SECONDS = 8


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=port, default=8000, help="port to listen on (default: %(default)s)")
    parser.add_argument("--workers", type=count, default=1, help="server processes (default: %(default)s)")
    parser.add_argument("--root-path", default="", metavar="PATH", help="prefix that a proxy strips, such as /gfxlens")
    parser.add_argument("--access-log", action="store_true", help="log each request, with the code in its URL")


def port(text: str) -> int:
    if not 0 <= int(text) <= 65535:
        raise argparse.ArgumentTypeError("a port is 0 to 65535")
    return int(text)


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def run(arguments: argparse.Namespace) -> int:
    import uvicorn

    uvicorn.run(
        "app.main:app",
        host=arguments.host,
        port=arguments.port,
        workers=arguments.workers,
        root_path=f"/{arguments.root_path.strip('/')}".rstrip("/"),
        access_log=arguments.access_log,
        server_header=False,
        # Every link is relative to the host and nothing depends on the client's address.
        proxy_headers=False,
        http="app.web.protocol:BoundedProtocol",
        ws="none",
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    return 0
