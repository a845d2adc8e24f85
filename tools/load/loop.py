"""The processor time for which one request holds the event loop, on a server that has only just started."""

import asyncio
import multiprocessing
import time
from collections.abc import Iterator
from urllib.parse import quote_plus

from app.main import site
from app.permalinks import pack
from app.web.jobs import POOLS
from tools.load.calls import Call, query, raw, text
from tools.load.in_process import status_of

_LONGEST_MS = 50
_EIGHT = ["gfx803", "gfx908", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1200", "gfx1250"]
_MFMA = "v_mfma_f32_32x32x1f32 a[0:31], v0, v1, 0"
_BLOCKS = {
    "macro": ".macro m a\nv_add_f32 v0, \\a, v1\n.endm\nm v2",
    "descriptor": "k:\n.amdhsa_kernel k\n.amdhsa_nxt_free_vgpr 1\n.end_amdhsa_kernel",
    "metadata": ".amdgpu_metadata\na: [1]\n.end_amdgpu_metadata",
}
_LINES = [
    "v_add_f32 v0, v1, v2",
    "v_mac_f32 v0, s1, s2",
    "v_fmaak_f3 v0, v1",
    "image_sample v0, v[1:9], s[0:3] dmask:0xff dim:2D glc",
    "v_dual_mov_b32 v0, v0 :: v_dual_add_f32 v2, v0, v4",
    'asm("image_sample %0, %1, %2, %3" : "=v"(a));',
    "global_load_dword v0, v[2:3], off\nv_mov_b32 v1, v0",
    "v_mov_b32_dpp v0, v1 row_shr:1",
    "call float @llvm.amdgcn.rcp.f32(float %x)",
    "$vgpr0 = V_MOV_B32_e32 0, implicit $exec",
    _MFMA,
    *_BLOCKS.values(),
]
_CODE = ["dc308fff 017d0003", "ffffffff d3c00000 04020300 f0000000 12345678", "d3c08000 02020300"]


def _with_twins(*paths: str) -> list[Call]:
    parts = [path.partition("?") for path in paths]
    return [Call(f"{path}{twin}{mark}{rest}") for path, mark, rest in parts for twin in ("", ".json")]


def requests() -> dict[str, list[Call]]:
    """Short enough to be tried on the loop, but costly. A test sees that each route has one."""
    relocations = pack("\0".join(["0 a 0 b"] * 100_000).encode())
    links = [
        query("/", z=pack(b"\r" * 1_400_000)),
        query("/", code=pack(bytes(100_000)), address="0", relocations=relocations),
    ]
    searches = ["", "v", "add floats", "dc308fff 017d0003", "dpp_ctrl 322", "vop3 0x141", "opcode 5", "v_fmaak_f3"]
    searches += ["load stor vectr scalr atomc imag bufer flot integr convrt shif compar", "__builtin_amdgcn_rcpf"]
    mnemonics = ["v_add_f32", "v_mfma_f32_32x32x1f32", "v_wmma_f32_16x16x16_f16", "image_sample", "v_dual_mov_b32"]
    mnemonics += ["v_mov_b32", "v_cmp_eq_f16", "buffer_atomic_add", "v_fmaak_f3"]
    matrix = "bytes=0080c0d300030202&target=gfx908&matrix=D"
    return {
        "`/encode`": [query("/encode", source=it, target=on) for it in _LINES for on in ("gfx1250", _EIGHT)],
        "`/encode` with lanes": [query("/encode", source=it, target="gfx908", lanes=1, operands=1) for it in _LINES],
        "`/decode`": [query("/decode", data=it, target=on, lanes=1) for it in _CODE for on in ("gfx908", _EIGHT)],
        "`/check`": [query("/check", source=it, target=on, live=1) for it in _LINES for on in ("gfx942", _EIGHT)],
        "A body of 32 MiB": [text("/encode", "s_nop 0\n" * (4 << 20)), raw("/listing.json", bytes(32 << 20))],
        "`/export`": [Call("/export?target=gfx1250", accepts="gzip")],
        "The explorer": [
            Call("/"),
            *(query("/", q=it, target=on) for it in _LINES + _CODE for on in ("gfx908", _EIGHT)),
            *(query("/", q=it, target="gfx908", strip=1) for it in _LINES[:2]),
        ],
        "Its links": links,
        "Listings and reports": [
            query(path, q=it, target="gfx908", to="gfx1200")
            for path in ("/listing", "/listing/port", "/listing.json", "/listing/port.json")
            for it in (_LINES[6], _MFMA)
        ],
        "The strip": [query("/explorer/strip", q=it) for it in (_LINES[0], _LINES[1], _CODE[0])],
        "Completion": [query("/explorer/mnemonics.json", typed="v", target=on) for on in ("all", "gfx1250", _EIGHT)],
        "Pictures": [
            *(query("/diagram.svg", q=it, target="gfx908") for it in (_LINES[0], _MFMA)),
            *(Call(f"/matrix.{kind}?{matrix}", accepts="gzip") for kind in ("csv", "svg")),
        ],
        "Searches": _with_twins(*(f"/instructions?q={quote_plus(it)}" for it in searches), "/instructions?format=VOP3"),
        "Instructions": _with_twins(*(f"/instructions/{it}" for it in mnemonics)),
        "Formats": _with_twins("/formats", "/formats/VOP3", "/formats/VOPD?target=gfx1250", "/glossary"),
        "Targets": _with_twins("/targets", "/targets?q=radeon", "/targets/gfx1250"),
        "Comparisons": [Call("/compare?a=MI300X"), *_with_twins("/compare/gfx600/gfx1250?q=v")],
        "Intrinsics": _with_twins(
            "/intrinsics",
            "/intrinsics?q=bufer+lod&target=gfx1250",
            "/intrinsics/llvm.amdgcn.raw.buffer.load",
            "/intrinsics/llvm.amdgcn.lod",
        ),
        "Descriptors": _with_twins(
            "/descriptors",
            "/descriptors/mode?data=0x3f0&target=gfx900,gfx1030,gfx1100,gfx1200",
            "/descriptors/image?target=" + ",".join(_EIGHT[:4]),
            "/descriptors/kernel?target=gfx900,gfx1250",
            "/descriptors/kernel?set=" + "+".join(f"ENABLE_SGPR_DISPATCH_{n}=1" for n in range(60)),
            "/descriptors/buffer?word=3&target=" + ",".join(_EIGHT),
        ),
        "The service's own": [
            Call(path, accepts="gzip")
            for path in ("/healthz", "/docs", "/openapi.json", "/static/swagger/swagger-ui-bundle.js", "/nowhere")
        ],
    }


async def _longest_step(call: Call) -> tuple[float, int]:
    """In milliseconds, with the status. Only this thread's time counts, so a busy machine matters little."""
    request, longest = asyncio.create_task(status_of(call)), 0.0
    while not request.done():
        start = time.thread_time()
        await asyncio.sleep(0.001)
        longest = max(longest, time.thread_time() - start)
    for pool in POOLS:
        pool.close()
    return 1000 * longest, request.result()


def _measure(call: Call, results: "multiprocessing.SimpleQueue[tuple[float, int]]") -> None:
    results.put(asyncio.run(_longest_step(call)))


def cold(call: Call) -> tuple[float, int]:
    """In a fork, so that no request warms the server for the next."""
    context = multiprocessing.get_context("fork")
    process = context.Process(target=_measure, args=(call, results := context.SimpleQueue()))
    process.start()
    process.join()
    return (0, 500) if process.exitcode else results.get()


async def _start() -> None:
    async with site.router.lifespan_context(site):
        pass


def run() -> Iterator[tuple[str, bool]]:
    asyncio.run(_start())
    yield "| Requests | How many | Longest, ms |\n|---|--:|--:|", True
    for what, calls in requests().items():
        found = [(*cold(call), call.path[:100]) for call in calls]
        yield f"| {what} | {len(calls)} | {max(found)[0]:.0f} |", True
        for ms, status, path in found:
            if ms > _LONGEST_MS or status >= 500:
                yield f"{path}: {status} after {ms:.0f} ms", False
