"""Two replicas behind nginx under a sub-path, on a read-only file system. One is killed under load."""

import contextlib
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.load.calls import Call, Outcome, send
from tools.load.traffic import Traffic
from tools.servers import Server, free_port, listening, running_server

PREFIX = "/gpu"
_CLIENTS = 4
#: In a mount namespace of its own, with each file system that it might write to made read-only.
_READ_ONLY = (
    *("unshare", "--map-root-user", "--mount", "sh", "-ec"),
    """for place in / . /tmp /dev/shm "$HOME"; do
           mount -o remount,bind,ro "$(stat --format %m "$place")"
           test ! -w "$place"
       done
       exec "$@" """,
    "read-only",
)
_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr crit;
events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    upstream gfxlens { %s }
    server { listen 127.0.0.1:%d; location /gpu/ { proxy_pass http://gfxlens/; } }
}
"""


@contextlib.contextmanager
def proxy_for(replicas: Sequence[Server], nginx: str = "nginx") -> Iterator[Server]:
    port, upstream = free_port(), "".join(f"server 127.0.0.1:{replica.port};" for replica in replicas)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "nginx.conf").write_text(_CONFIGURATION % (upstream, port))
        with listening([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port) as proxy:
            yield proxy


def _client(proxy: Server, calls: Iterator[Call], until: float) -> list[Outcome]:
    outcomes = []
    while time.monotonic() < until:
        outcomes.append(send(proxy, next(calls), PREFIX)._replace(body=b""))
    return outcomes


def _gets(seed: int) -> Iterator[Call]:
    traffic = Traffic(seed)
    while True:
        yield traffic.permalink() if traffic.random.random() < 0.2 else traffic.single()


def run(seconds: int = 20) -> Iterator[tuple[str, bool]]:
    traffic = Traffic()
    with (
        running_server("--root-path", PREFIX, under=_READ_ONLY) as first,
        running_server("--root-path", PREFIX, under=_READ_ONLY) as second,
        proxy_for([first, second]) as proxy,
    ):
        links = [traffic.permalink() for _ in range(100)]
        pairs = [(send(first, link), send(second, link)) for link in links]
        alike = sum(one.status == other.status == 200 and one.body == other.body for one, other in pairs)
        yield f"{alike} of {len(links)} permalinks open on both replicas, with the same bytes", alike == len(links)
        with ThreadPoolExecutor(_CLIENTS) as threads:
            until = time.monotonic() + seconds
            clients = [threads.submit(_client, proxy, _gets(seed), until) for seed in range(1, _CLIENTS + 1)]
            time.sleep(seconds / 2)
            first.process.kill()
        outcomes = [outcome for client in clients for outcome in client.result()]
        failed = [outcome.status for outcome in outcomes if outcome.status != 200]
        yield (
            f"{len(failed)} of {len(outcomes):,} GETs failed, with one replica killed halfway {failed or ''}",
            not failed,
        )
        opened = sum(send(proxy, link, PREFIX).status == 200 for link in links)
        yield f"{opened} of {len(links)} permalinks open through the proxy afterwards", opened == len(links)
