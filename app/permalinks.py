"""The explorer's whole state, to and from a URL's query.

People store these links, so every later release must read them: add parameters, and never change one.
"""

import base64
import zlib
from dataclasses import dataclass
from urllib.parse import urlencode

from app import parameters
from isa_db import DEFAULT_TARGETS, RequestError

#: Proxies commonly refuse a request line or a header past 8 KB.
LONGEST_QUERY = 7500
LONGEST_PACKED_TEXT = 1 << 20
_LONGEST_READABLE_QUERY = 1000


@dataclass(frozen=True, slots=True)
class State:
    text: str = ""
    targets: tuple[str, ...] = DEFAULT_TARGETS
    wave: int | None = None
    true16: bool | None = None
    #: "auto", "assembly", or a format that isa_db.decode takes.
    format: str = "auto"
    #: The selected instruction: by line in assembly, by offset in machine code.
    line: int | None = None
    offset: int | None = None


def read_state(pairs: parameters.Pairs) -> State:
    """Unknown parameters are ignored, since mail and chat programs add their own."""
    given = dict(pairs)
    text = unpack_text(given["z"]) if "z" in given else given.get("q", "")
    targets = dict.fromkeys(value.strip() for name, value in pairs if name == "target" and value.strip())
    return State(
        text=as_typed(text),
        targets=tuple(targets) or DEFAULT_TARGETS,
        wave=parameters.wave(given.get("wave", "")),
        true16=parameters.switch("true16", given.get("true16", "")),
        format=given.get("format") or "auto",
        line=parameters.whole_number("line", given.get("line", "")),
        offset=parameters.whole_number("offset", given.get("offset", "")),
    )


def as_typed(text: str) -> str:
    """With the line ends that a text box has."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def link_query(state: State) -> str | None:
    """What follows the "?" of the state's permalink; None if the text is too long for a link."""
    text = state.text.encode()
    if len(text) > LONGEST_PACKED_TEXT:
        return None
    # The targets are always written, so that a link outlives a change of the defaults.
    options = [("target", target) for target in state.targets] + [
        (name, str(value).lower())
        for name in ("wave", "true16", "format", "line", "offset")
        if (value := getattr(state, name)) not in (None, "auto")
    ]
    if len(text) <= _LONGEST_READABLE_QUERY:
        query = urlencode([("q", state.text), *options], safe=",:")
        if len(query) <= _LONGEST_READABLE_QUERY:
            return query
    query = urlencode([("z", pack(text)), *options])
    return query if len(query) <= LONGEST_QUERY else None


def pack(data: bytes | memoryview) -> str:
    return base64.urlsafe_b64encode(zlib.compress(data)).decode().rstrip("=")


def unpack(packed: str, limit: int = LONGEST_PACKED_TEXT) -> bytes:
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(base64.urlsafe_b64decode(packed + "=="), limit + 1)
    except (ValueError, zlib.error):
        raise _damaged() from None
    if len(data) > limit:
        raise RequestError("link-too-large", f"the link unpacks to more than {limit >> 20} MiB")
    if not inflater.eof:
        raise _damaged()
    return data


def unpack_text(packed: str, limit: int = LONGEST_PACKED_TEXT) -> str:
    try:
        return unpack(packed, limit).decode()
    except UnicodeDecodeError:
        raise _damaged() from None


def _damaged() -> RequestError:
    return RequestError("damaged-link", "the link is cut short or damaged: check that all of it was copied")
