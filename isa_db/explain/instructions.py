"""Turns what the codec found into a result."""

import functools
from collections.abc import Callable

from isa_db.codec.forms import Form
from isa_db.results import Field


def _describe(form: Form, code: bytes) -> list[Field]:
    from isa_db.codec.fields import describe

    return describe(form, int.from_bytes(code, "little"), len(code))


@functools.cache
def describer(form: Form) -> Callable[[bytes], list[Field]]:
    return functools.partial(_describe, form)
