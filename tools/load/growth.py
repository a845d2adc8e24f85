"""Below the limits: the time and memory of a request at a usual size, and at ten times that."""

import gc
import hashlib
import struct
import time
import tracemalloc
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from urllib.parse import urlencode

import orjson

from app.api import check_request, requests as api_requests
from app.explorer import jobs as explorer_jobs
from app.listing import jobs as listing_jobs
from app.permalinks import pack
from app.web.jobs import Job, Visit
from isa_db import Budget
from isa_db.results import RequestError
from tools.load.traffic import KERNEL_KEYS, Traffic

#: Ten times the input may cost this many times as much. Quadratic work would cost a hundred.
_MOST_GROWTH = 20
_TARGET = b"target=gfx1030"

Reader = Callable[[], Job]
_serial = count(1)


def _api(subject: api_requests.InputName, body: str | bytes) -> Reader:
    path = "/encode" if subject == "source" else "/decode"
    if isinstance(body, str):
        return partial(api_requests.read, Visit(path, _TARGET, body.encode(), "text/plain"))
    return partial(api_requests.read, Visit(path, _TARGET, body, "application/octet-stream"))


def _check(source: str, options: bytes = _TARGET) -> Reader:
    return partial(check_request.read, Visit("/check", options, source.encode(), "text/plain"))


def _including(number: int) -> Reader:
    files = {f"{name}.inc": _lines(1) for name in range(number)}
    body = {"source": "".join(f'.include "{name}"\n' * 2 for name in files), "files": files}
    return partial(api_requests.read, Visit("/encode", _TARGET, orjson.dumps(body), "application/json"))


def _listing(path: str, query: str, body: bytes = b"") -> Reader:
    return partial(listing_jobs.Twin, Visit(path, query.encode(), body))


def _link(text: str) -> Reader:
    return partial(explorer_jobs.read_page, Visit("/", b"%s&z=%s" % (_TARGET, pack(text.encode()).encode())))


def _function_link(instructions: int) -> Reader:
    """Each has a relocation. It is posted, as what stands after a link's "#" is."""
    relocations = "\0".join(f"{8 * n + 4} R_AMDGPU_REL32_LO 4 symbol{n}" for n in range(instructions))
    link = {"code": pack(_words(instructions)), "address": 0, "relocations": pack(relocations.encode())}
    body = urlencode(link | {"row": instructions}).encode()
    return partial(explorer_jobs.read_page, Visit("/", _TARGET, body, "application/x-www-form-urlencoded", True, True))


def _bundle(size: int) -> Reader:
    contents = b"__CLANG_OFFLOAD_BUNDLE__" + bytes(size)
    header = b"CCOB" + struct.pack("<HHI8s", 1, 0, len(contents), hashlib.md5(contents).digest())
    return _listing("/listing.json", "", header + zlib.compress(contents))


def _lines(number: int, pattern: str = "v_add_f32 v1, {}, v2") -> str:
    """No two are alike, in one request or in several."""
    return "".join(pattern.format(next(_serial)) + "\n" for _ in range(number))


def _words(number: int) -> bytes:
    return b"".join(struct.pack("<II", 0x060204FF, next(_serial)) for _ in range(number))


def _branches(number: int) -> str:
    return _lines(number, "s_cbranch_scc0 .L{0}\n.L{0}:")


_MACRO = ".macro add n\nv_add_f32 v1, \\n, v2\n.endm\n"
_KERNEL = """.text
k{0}: s_endpgm
.rodata
.amdhsa_kernel k{0}
.amdhsa_next_free_vgpr 1
.amdhsa_next_free_sgpr 1
.end_amdhsa_kernel"""
_HAZARD = "v_readfirstlane_b32 s4, v0\nglobal_load_dword v1, v2, s[4:5]\ns_mov_b32 s9, {0}"
_LOOP = ".L{0}: global_load_dword v0, v[2:3], off\ns_cbranch_scc0 .L{0}\nv_mov_b32 v1, v0"


def _metadata(number: int) -> str:
    keys = _lines(number, "key{0}: [{0}, text]")
    return f".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels: []\n{keys}.end_amdgpu_metadata"


def _described_kernels(number: int) -> str:
    """With the descriptors and the metadata that `/check` looks each one up in."""
    names = [next(_serial) for _ in range(number)]
    entries = "".join(f"- {{.name: k{it}, .symbol: k{it}.kd, {KERNEL_KEYS}}}\n" for it in names)
    metadata = f".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels:\n{entries}.end_amdgpu_metadata"
    return "\n".join([*map(_KERNEL.format, names), metadata])


def _nested_loops(depth: int) -> str:
    starts = "".join(f".L{n}: global_load_dword v{4 + n % 200}, v[2:3], off\n" for n in range(depth))
    return starts + "".join(f"v_mov_b32 v1, v{4 + n % 200}\ns_cbranch_scc0 .L{n}\n" for n in reversed(range(depth)))


def _cases() -> dict[str, tuple[int, Callable[[int], Reader]]]:
    noise = Traffic().random.randbytes
    return {
        "Lines of assembly": (2000, lambda n: _api("source", _lines(n))),
        "Refused lines": (500, lambda n: _api("source", _lines(n, "v_add_f32 v1, v2, v3, {}"))),
        "Labels and branches": (1000, lambda n: _api("source", _branches(n))),
        "Terms in each of 100 lines": (100, lambda n: _api("source", _lines(100, "s_mov_b32 s0, " + "1+" * n + "{}"))),
        "Depth in each of 500 lines": (
            6,
            lambda n: _api("source", _lines(500, f"s_mov_b32 s0, {'(' * n}{{}}{')' * n}")),
        ),
        "Calls of a macro": (1000, lambda n: _api("source", _MACRO + _lines(n, "add {}"))),
        "Macros that are defined": (300, lambda n: _api("source", _lines(n, ".macro m{0}\ns_nop 0\n.endm\nm{0}"))),
        "Included files": (100, _including),
        "Kernel descriptors": (100, lambda n: _api("source", _lines(n, _KERNEL))),
        "Keys of metadata": (500, lambda n: _api("source", _metadata(n))),
        "Loops with a missing wait, in `/check`": (300, lambda n: _check(_lines(n, _LOOP))),
        "Nested loops, with live registers": (100, lambda n: _check(_nested_loops(n), _TARGET + b"&live=1")),
        "Hazards, in `/check`": (300, lambda n: _check(_lines(n, _HAZARD), b"target=gfx942")),
        "Kernels with metadata, in `/check`": (100, lambda n: _check(_described_kernels(n))),
        "Dwords from `.fill`": (2000, lambda n: _api("source", f".fill {n}, 4, 0xbf800000")),
        "Instructions, as bytes": (2000, lambda n: _api("data", _words(n))),
        "Instructions, as one line of hex": (2000, lambda n: _api("data", _words(n).hex(" "))),
        "Random bytes": (4000, lambda n: _api("data", noise(n))),
        "Dwords from a repeat mark": (2000, lambda n: _api("data", f"{{0xbf800000 <repeats {n} times>}}")),
        "Lines in an explorer link": (1000, lambda n: _link(_lines(n))),
        "Relocations in a long link": (1000, _function_link),
        "Branches in a listing": (1000, lambda n: _listing("/listing.json", "target=gfx1030", _branches(n).encode())),
        "Lines in a porting report": (1000, lambda n: _listing("/listing/port.json", "to=gfx1100", _lines(n).encode())),
        "Bytes in a compressed bundle": (10_000_000, _bundle),
    }


def _answer(read: Reader) -> None:
    try:
        for _ in read().run(Budget()).chunks:
            pass
    except RequestError as error:
        if error.code != "no-gpu-code":  # the bundle is unpacked whole, and found empty
            raise


def _cost(make: Callable[[], Reader]) -> tuple[float, float]:
    """Processor seconds, and the peak of allocated megabytes. Tracing is slow, so it has a run of its own."""
    timed, traced = make(), make()
    gc.collect()
    gc.freeze()  # as a server does between jobs; otherwise a case pays for scanning what earlier ones left
    start = time.process_time()
    _answer(timed)
    seconds = time.process_time() - start
    tracemalloc.start()
    _answer(traced)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def run() -> Iterator[tuple[str, bool]]:
    yield "| What | Usual size | ms | tenfold | MB | tenfold |\n|---|--:|--:|--:|--:|--:|", True
    for what, (size, make) in _cases().items():
        _answer(make(size))
        (seconds, peak), (more_seconds, more_peak) = (_cost(partial(make, times * size)) for times in (1, 10))
        figures = f"{1000 * seconds:.0f} | {1000 * more_seconds:.0f} | {peak:.1f} | {more_peak:.1f}"
        yield f"| {what} | {size:,} | {figures} |", max(more_seconds / seconds, more_peak / peak) < _MOST_GROWTH
