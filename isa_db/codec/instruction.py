"""Turns what the codec found into a result."""

import functools
from collections.abc import Callable

from isa_db.codec.fields import describe
from isa_db.codec.forms import Form
from isa_db.results import Field


def _describe(form: Form, strays: int, code: bytes) -> list[Field]:
    return describe(form, int.from_bytes(code, "little"), len(code), strays)


@functools.cache
def describer(form: Form) -> Callable[[bytes], list[Field]]:
    return functools.partial(_describe, form, 0)


def stray_describer(form: Form, strays: int) -> Callable[[bytes], list[Field]]:
    return functools.partial(_describe, form, strays)
