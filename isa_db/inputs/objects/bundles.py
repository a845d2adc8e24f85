"""Clang's offload bundles, plain and compressed, and LLVM's offload binaries: alone, or one after another."""

import re
import struct
import zlib
from collections.abc import Iterator
from typing import Any

from isa_db.inputs.magic import BINARY_MAGIC, BUNDLE_MAGIC, COMPRESSED_MAGIC
from isa_db.inputs.objects.elf import corrupt, part
from isa_db.results import RequestError

#: One compressed bundle is held in memory whole.
MAX_UNPACKED_BUNDLE = 512 << 20
MAX_ENTRIES = 100_000

#: After magic, version and method: the total size (from version 2 on), the unpacked size, and 8 bytes of its MD5.
_COMPRESSED_HEADERS = {1: struct.Struct("<8xI8s"), 2: struct.Struct("<8x4xI8s"), 3: struct.Struct("<8x8xQ8s")}
_ENTRY = struct.Struct("<QQQ")
#: An offload binary's version, size and the offset of its one entry; the entry's offset and number of pairs of
#: strings, and the offset and size of its image.
_BINARY_HEADER, _BINARY_ENTRY = struct.Struct("<4xIQQ8x"), struct.Struct("<8xQQQQ")
_MOST_STRINGS, _LONGEST_STRING = 16, 200
#: Input is fed in pieces so small that none unpacks to more than 32 MiB.
_PIECE = 1024


def _decompressor(method: int) -> tuple[Any, type[Exception]]:
    if method == 0:
        return zlib.decompressobj(), zlib.error
    if method == 1:
        import zstandard

        return zstandard.ZstdDecompressor().decompressobj(), zstandard.ZstdError
    raise RequestError("unsupported-file", f"the bundle is compressed by method {method}; zlib and zstd are known")


class BundleReader:
    """Keeps count of what one file has asked for, however many bundles it is spread over."""

    def __init__(self, max_unpacked: int) -> None:
        self._max_unpacked = max_unpacked
        self._unpacked = 0
        self._entries = 0

    def entries(self, data: memoryview) -> Iterator[tuple[str, memoryview]]:
        """The name and contents of each entry. A compressed bundle is unpacked when its turn comes."""
        position = 0
        while start := re.compile(rb"[^\0]").search(data, position):  # zeros pad each bundle to a page
            bundle = data[start.start() :]
            if bundle[:4] == COMPRESSED_MAGIC:
                unpacked, size = self._unpack(bundle)
                entries, _ = self._read_table(unpacked)
            elif bundle[:4] == BINARY_MAGIC:
                entries, size = self._read_binary(bundle)
            else:
                entries, size = self._read_table(bundle)
            yield from entries
            position = start.start() + size

    def _count(self, entries: int) -> None:
        self._entries += entries
        if self._entries > MAX_ENTRIES:
            raise RequestError("entry-limit", f"the file's bundles have more than {MAX_ENTRIES:,} entries")

    def _read_binary(self, data: memoryview) -> tuple[list[tuple[str, memoryview]], int]:
        """The image in the offload binary that `data` starts with, named as a bundle would; and the binary's size."""
        self._count(1)
        version, size, entry = _BINARY_HEADER.unpack(part(data, 0, _BINARY_HEADER.size, "an offload binary's header"))
        if version != 1:
            raise RequestError("unsupported-file", f"the offload binary has version {version}; only 1 is known")
        binary = part(data, 0, size, "an offload binary")
        pairs, count, *image = _BINARY_ENTRY.unpack(
            part(binary, entry, _BINARY_ENTRY.size, "an offload binary's entry")
        )
        offsets = struct.iter_unpack("<Q", part(binary, pairs, 16 * min(count, _MOST_STRINGS), "a list of strings"))
        strings = [
            bytes(binary[at : at + _LONGEST_STRING]).partition(b"\0")[0].decode(errors="replace") for (at,) in offsets
        ]
        about = dict(zip(strings[::2], strings[1::2], strict=True))
        name = f"offload-{about.get('triple', '')}--{about.get('arch', '')}"
        return [(name, part(binary, image[0], image[1], "an offload binary's image"))], size

    def _read_table(self, bundle: memoryview) -> tuple[list[tuple[str, memoryview]], int]:
        """The entries of the bundle that `bundle` starts with, and its size."""
        if not BUNDLE_MAGIC.startswith(bundle[: len(BUNDLE_MAGIC)]):
            raise corrupt("other bytes stand where an offload bundle should start")
        count = int.from_bytes(part(bundle, len(BUNDLE_MAGIC), 8, "a bundle's header"), "little")
        position = len(BUNDLE_MAGIC) + 8
        part(bundle, position, count * _ENTRY.size, "a bundle's list of entries")
        self._count(max(count, 1))
        entries, end = [], 0
        for _ in range(count):
            offset, size, name_size = _ENTRY.unpack(part(bundle, position, _ENTRY.size, "a bundle's list of entries"))
            position += _ENTRY.size
            name = bytes(part(bundle, position, name_size, "the name of a bundle entry")).decode(errors="replace")
            position += name_size
            entries.append((name, part(bundle, offset, size, f"bundle entry {name[:80]!r}")))
            end = max(end, offset + size if size else 0)
        if sum(len(contents) for _, contents in entries) > end:
            raise corrupt("the entries of a bundle overlap")
        return entries, max(end, position)

    def _unpack(self, bundle: memoryview) -> tuple[memoryview, int]:
        """The contents of the compressed bundle that `bundle` starts with, and its size."""
        from hashlib import md5

        version, method = struct.unpack("<4xHH", part(bundle, 0, 8, "a compressed bundle's header"))
        if (header := _COMPRESSED_HEADERS.get(version)) is None:
            raise RequestError("unsupported-file", f"the compressed bundle has version {version}; 1 to 3 are known")
        size, digest = header.unpack(part(bundle, 0, header.size, "a compressed bundle's header"))
        self._unpacked += size
        for total, limit in ((size, MAX_UNPACKED_BUNDLE), (self._unpacked, self._max_unpacked)):
            if total > limit:
                message = f"the file unpacks to {total:,} bytes or more; the limit is {limit >> 20:,} MiB"
                raise RequestError("unpacked-size-limit", message)
        decompressor, failure = _decompressor(method)
        unpacked, position = bytearray(), header.size
        while not decompressor.eof and len(unpacked) <= size:
            part(bundle, position, 1, "a compressed bundle")
            piece = bundle[position : position + _PIECE]
            try:
                unpacked += decompressor.decompress(piece)
            except failure as error:
                raise corrupt(f"a compressed bundle does not unpack ({error})") from error
            position += len(piece)
        if len(unpacked) != size or md5(unpacked, usedforsecurity=False).digest()[:8] != digest:
            raise corrupt("a compressed bundle does not match the size and hash in its header")
        return memoryview(unpacked).toreadonly(), position - len(decompressor.unused_data)
