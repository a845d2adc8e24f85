"""Reads a request for a listing, in any of its forms: its parameters, and the file if one was sent."""

import io
import re
from dataclasses import replace
from typing import NamedTuple

from python_multipart import create_form_parser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File

from app import parameters
from app.permalinks import State, as_typed
from app.web.jobs import Visit
from isa_db import RequestError, file_kind, file_text

_MOST_PARTS = 200
_FORM = re.compile(rb"[a-z0-9-]+=")


class Upload(NamedTuple):
    name: str
    data: bytes


def read_request(visit: Visit) -> tuple[parameters.Pairs, Upload | None]:
    pairs, media_type, body = parameters.pairs(visit.query), visit.media_type, visit.body
    if media_type == "multipart/form-data":
        fields, upload = _read_multipart(visit.content_type, body)
        return pairs + fields, upload
    # `curl --data-binary` calls a file a form too.
    if media_type == "application/x-www-form-urlencoded" and _FORM.match(body) and b"\n" not in body:
        return pairs + parameters.pairs(body), None
    return pairs, Upload("", body) if body else None


def loose_state(upload: Upload, state: State) -> State | None:
    """For a file of text, or of raw machine code if that was asked for. None leaves it to the code objects' reader."""
    state = replace(state, name=upload.name, line=None, offset=None, row=None)
    if state.format == "raw":
        if state.targets_open:
            raise RequestError("missing-parameter", "raw machine code does not say which GPU it is for: name a target")
        return replace(state, given=upload.data, format="auto")
    if not upload.data or file_kind(upload.data) == "code object":
        return None
    text = as_typed(file_text(upload.data, "if it is machine code, choose the format raw and a target"))
    return replace(state, given=text, wave=state.wave if isinstance(state.given, str) else None)


def _read_multipart(content_type: str, body: bytes) -> tuple[parameters.Pairs, Upload | None]:
    pairs: parameters.Pairs = []
    uploads: list[Upload] = []
    ended: list[bool] = []

    def on_field(field: Field) -> None:
        pairs.append(((field.field_name or b"").decode(), (field.value or b"").decode()))

    def on_file(file: File) -> None:
        assert isinstance(file.file_object, io.BytesIO)
        if file.file_name or file.size:  # a browser sends an empty part when no file was chosen
            uploads.append(Upload((file.file_name or b"").decode(errors="replace")[:200], file.file_object.getvalue()))

    config = {"MAX_MEMORY_FILE_SIZE": len(body), "MAX_FIELDS": _MOST_PARTS}  # nothing goes to disk
    try:
        parser = create_form_parser({"Content-Type": content_type.encode("latin-1")}, on_field, on_file, config=config)
        parser.on_end = lambda: ended.append(True)
        parser.write(body)
        parser.finalize()
    except UnicodeDecodeError:
        raise RequestError("not-utf-8", "the parameters are not UTF-8") from None
    except (FormParserError, ValueError) as error:
        raise RequestError("bad-body", f"the form cannot be read: {error}") from None
    if not ended:
        raise RequestError("bad-body", "the form is cut short")
    if len(uploads) > 1:
        raise RequestError("bad-body", "send one file at a time")
    return pairs, uploads[0] if uploads else None
