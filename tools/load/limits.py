"""Each stated limit, and a request just past it."""

import struct
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from app.permalinks import pack
from tools.load.calls import Call, form, json, query, raw, send, text
from tools.servers import running_server

MIB = 1 << 20
#: For the server, and for each of its job processes.
CAPPED = ("prlimit", f"--data={1 << 30}", "--cpu=300")
_NOP, _INCLUDE = bytes.fromhex("000080bf"), '.include "a"\n'


class Limit(NamedTuple):
    what: str
    limit: str
    past: Callable[[], Call]
    status: int
    #: The code of the error or of the diagnostic.
    code: str
    #: Where the code has other causes too, the part of the message that names this limit.
    names: str = ""

    def is_told_by(self, body: bytes) -> bool:
        return self.code.encode() in body and self.names.encode() in body


def bundle(stated: int, actual: int) -> Call:
    header = b"CCOB" + struct.pack("<HHI8x", 1, 0, stated)
    return raw("/listing.json", header + zlib.compress(bytes(actual), 1))


def _entries(count: int) -> Call:
    return raw("/listing.json", b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", count) + bytes(24 * count))


def _encode(source: str) -> Call:
    return text("/encode?target=gfx900", source)


def _repeats(count: int) -> Call:
    return text("/decode?target=gfx900", f"{{0xbf800000 <repeats {count} times>}}")


def _including(source: str, contents: str) -> Call:
    return json("/encode", source=source, files={"a": contents})


def _block(name: str, lines: str) -> Call:
    return text("/encode", f"k:\n.{name}\n{lines}.end_{name.split()[0]}")


def _work(what: str, past: Callable[[], Call]) -> Limit:
    return Limit(what, "2,000,000", past, 400, "too-much-work")


LIMITS = [
    Limit("Body", "32 MiB", lambda: _encode(" " * (32 * MIB + 1)), 413, "body-too-large"),
    Limit("Upload", "32 MiB", lambda: raw("/listing.json", bytes(32 * MIB + 1)), 413, "body-too-large"),
    Limit("URL", "64 KiB", lambda: query("/encode", source=" " * (64 << 10)), 414, "url-too-long"),
    Limit("Parameters", "200", lambda: query("/encode", source="", target=["gfx900"] * 200), 400, "bad-parameter"),
    Limit("Line of assembly", "4,096 characters", lambda: _encode("s_nop " + "0+" * 2045 + "0"), 200, "too-long"),
    Limit("Expression depth", "64", lambda: _encode("s_nop " + "(" * 64 + "0" + ")" * 64), 200, "too-deep"),
    Limit("Nesting of macros", "20", lambda: _encode(".macro m\nm\nm\n.endm\nm"), 200, "too-deep"),
    Limit("Nesting of included files", "40", lambda: _including(_INCLUDE, _INCLUDE * 2), 200, "too-deep", "40"),
    Limit("Nesting of metadata", "32", lambda: _block("amdgpu_metadata", "[" * 33 + "]" * 33 + "\n"), 200, "too-deep"),
    Limit("One line's expansion", "10,000,000 steps", lambda: _encode(".rept 300000\n.endr"), 400, "too-much-work"),
    _work("Work of expansions times targets", lambda: text("/encode?target=all", ".rept 20000\ns_nop 0\n.endr")),
    _work("Included lines times targets", lambda: _including(_INCLUDE, "s_nop 0\n" * 1_000_001)),
    Limit(
        "Files to include",
        "1,000",
        lambda: json("/encode", source="", files={f"{n}.inc": "" for n in range(1001)}),
        400,
        "bad-parameter",
        "at most 1000",
    ),
    _work("Work of kernel descriptors", lambda: _block("amdhsa_kernel k", ".amdhsa_ieee_mode 1\n" * 100_000)),
    _work("Work of metadata", lambda: _block("amdgpu_metadata", "- 1\n" * 100_000)),
    _work("Lines times targets", lambda: text("/encode?target=all", "s_nop 0\n" * 37_736)),
    _work("Lines times targets, in `/check`", lambda: text("/check?target=all", "s_nop 0\n" * 37_736)),
    _work("Dwords times targets, as bytes", lambda: raw("/decode", bytes(4_000_004))),
    _work("Dwords times targets, as hex", lambda: text("/decode", "bf800000 " * 1_000_001)),
    _work("Dwords times targets, by `.fill`", lambda: text("/encode", ".fill 1000001, 4, 0")),
    _work("Dwords times targets, by a repeat mark", lambda: _repeats(2_000_001)),
    _work("Dwords times targets, in `/check`", lambda: raw("/check?target=gfx900,gfx906", _NOP * 1_000_001)),
    _work("Dwords in a long link", lambda: form("/listing.json", code=pack(_NOP * 2_000_001), target="gfx900")),
    Limit("Bytes from `.incbin`", "4 MiB", lambda: _including('.incbin "a"', "x" * (4 * MIB + 1)), 200, "data-limit"),
    Limit("Bytes from directives", "4 MiB", lambda: _encode(f".zero {4 * MIB + 1}"), 200, "data-limit"),
    Limit("Alignment", "64 KiB", lambda: _encode("s_nop 0\n.p2align 17"), 200, "value-range", "0 to 16"),
    Limit("Bytes from repeat marks", "16 MiB", lambda: _repeats(4 * MIB + 2), 400, "repeat-limit"),
    Limit(
        "Faulty lines in a paste",
        "10,000",
        lambda: text("/decode", "bf800000\nbf8zz\n" * 10_001),
        400,
        "unreadable-paste",
        "10,000",
    ),
    Limit("Source with inline assembly", "1 MiB", lambda: _encode('asm("s_nop 0");' + " " * MIB), 400, "inline-limit"),
    Limit(
        "Link, unpacked",
        "32 MiB",
        lambda: query("/listing.json", code=pack(bytes(32 * MIB + 1))),
        400,
        "link-too-large",
    ),
    Limit("Long link, unpacked", "32 MiB", lambda: form("/", z=pack(b" " * (32 * MIB + 1))), 400, "link-too-large"),
    Limit(
        "Findings in a function",
        "1,000",
        lambda: text("/check?target=gfx900", "s_load_dword s2, s[0:1], 0\ns_mov_b32 s3, s2\n" * 1001),
        200,
        "more-findings",
    ),
    Limit(
        "A descriptor's words",
        "8,000 characters",
        lambda: query("/descriptors/buffer.json", data="0" * 8001),
        400,
        "bad-parameter",
        "8000",
    ),
    Limit(
        "Fields to set in a descriptor",
        "100",
        lambda: query("/descriptors/buffer.json", set="STRIDE=1 " * 101),
        400,
        "bad-parameter",
        "100 fields",
    ),
    Limit("Bundle, unpacked", "512 MiB", lambda: bundle(512 * MIB + 1, MIB), 400, "unpacked-size-limit"),
    Limit("Bundle, unpacked", "the size in its header", lambda: bundle(MIB, 64 * MIB), 400, "corrupt-file"),
    Limit("Bundle entries", "100,000", lambda: _entries(100_001), 400, "entry-limit"),
]


def run() -> Iterator[tuple[str, bool]]:
    yield "| What | Limit | Just past it | Seconds |\n|---|---|---|--:|", True
    with running_server(under=CAPPED) as server:
        for limit in LIMITS:
            outcome = send(server, limit.past())
            is_clear = outcome.status == limit.status and limit.is_told_by(outcome.body)
            answer = f"{outcome.status} `{limit.code if is_clear else outcome.body[:300]!s}`"
            yield (
                f"| {limit.what} | {limit.limit} | {answer} | {outcome.seconds:.2f} |",
                is_clear and outcome.seconds < 1,
            )
