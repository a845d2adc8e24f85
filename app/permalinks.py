"""The explorer's whole state, to and from a URL's query.

People store these links, so every later release must read them: add parameters, and never change one.
"""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlencode

import isa_db
from app import parameters
from app.exports import pasteable
from isa_db import DEFAULT_TARGETS, Data, Fragment, Instruction, RequestError, Settings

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


def fragment_query(fragment: Fragment, settings: Settings, targets: tuple[str, ...], texts: Sequence[str] = ()) -> str:
    """A link to one fragment of a program: as the first of `texts` that gives its bytes alone, or else as the bytes.

    Printed text may leave bits out, and a line may depend on labels and symbols that are defined elsewhere.
    """
    state = State("", targets, settings.wave, settings.true16)
    for text in (text[:_LONGEST_READABLE_QUERY] for text in texts if text):
        if not fragment.size or _bytes_of(text, settings) == fragment.code:
            format = "assembly" if isinstance(fragment, Data) else "auto"  # `.long` alone is read as machine code
            return link_query(replace(state, text=text, format=format)) or ""
    if isinstance(fragment, Instruction):  # bytes do not say under which setting a line was accepted
        used, default = fragment.form.subtarget, settings.subtarget
        state = replace(state, wave=used.wave) if used.wave != default.wave else state
        state = replace(state, true16=used.true16) if used.true16 != default.true16 else state
    return link_query(replace(state, text=pasteable(fragment.code))) or ""


def _bytes_of(text: str, settings: Settings) -> bytes:
    [result] = isa_db.encode(text, [settings.target], wave=settings.wave, true16=settings.true16)
    return b"".join(it.code for it in result.instructions)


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
