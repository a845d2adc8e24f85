"""What must hold for any input to the readers. The fuzzer and the property tests share these."""

from contextlib import suppress

from isa_db.inputs.objects import read_code_objects
from isa_db.inputs.pastes import FORMATS, looks_like_code, read_code
from isa_db.inputs.source import read_source
from isa_db.results import Diagnostic, RequestError
from isa_db.text import plain


def _check_places(diagnostics: list[Diagnostic], text: str) -> None:
    line_count = plain(text).count("\n") + 1
    for found in diagnostics:
        assert found.line and found.column and found.end_column
        assert found.line <= line_count and found.column <= found.end_column


def check_code(text: str) -> None:
    looks_like_code(text)
    for format in ("auto", FORMATS[len(text) % len(FORMATS)]):
        with suppress(RequestError):
            paste = read_code(text, format)
            assert paste.form in FORMATS
            assert paste.code or paste.diagnostics or not plain(text).strip()
            assert paste.breaks == sorted(set(paste.breaks))
            assert all(0 <= offset < len(paste.code) for offset in paste.breaks + paste.pcs)
            assert paste.other_order is None or sorted(paste.other_order) == sorted(paste.code)
            _check_places(paste.diagnostics, text)


def check_source(text: str) -> None:
    with suppress(RequestError):
        source = read_source(text)
        _check_places(source.diagnostics, text)
        lines = source.text.split("\n")
        for found in source.placeholders:
            assert lines[found.line - 1][found.column - 1 : found.end_column - 1] == found.text
        filled = source.filled({found.operand: "v[0:1]" for found in source.placeholders})
        if source.form != "inline-asm":
            assert filled.text.count("\n") == plain(text).count("\n")


def check_objects(data: bytes) -> None:
    with suppress(RequestError):
        for found in read_code_objects(data, max_unpacked=1 << 24):
            assert found.wave in (None, 32, 64)
            assert all(function.section in found.sections for function in found.functions)
