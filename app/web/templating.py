"""The Jinja environment. It imports no web framework, so that job processes start quickly."""

import functools
from collections.abc import Callable, MutableMapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from app import exports, permalinks
from app.lanes import view as lanes_view
from app.lanes.examples import illustrations
from app.web import diagram
from isa_db import (
    DEFAULT_TARGETS,
    bit_range,
    data_movement,
    demangled,
    likely_descriptor,
    raw_value,
    register_access,
    words_text,
)
from isa_db.inputs.pastes import FORMATS
from isa_db.targets import Processor, processors

#: (label, path) of each area in the top bar.
NAVIGATION = [
    ("Explorer", "/"),
    ("Instructions", "/instructions"),
    ("Formats", "/formats"),
    ("Descriptors", "/descriptors"),
    ("Targets", "/targets"),
    ("Compare", "/compare"),
    ("Intrinsics", "/intrinsics"),
    ("API", "/docs"),
]

_PACKAGE = Path(__file__).parents[1]
# The wheel holds these folders inside the package; a checkout has them at its top.
_HOME = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
STATIC = _HOME / "static"


@functools.lru_cache(maxsize=4096)
def remembered(macro: Callable[..., Markup], *arguments: object) -> Markup:
    """Most fields and rows look the same on many pages, and drawing them is most of a page's time."""
    return macro(*arguments)


def product_name(processor: Processor, asked: Sequence[str]) -> str:
    """The product that was asked for by name, or else the processor's first."""
    return next((name for name in processor.products if name.lower() in map(str.lower, asked)), processor.products[0])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class _Environment(jinja2.Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Jinja's own is a ChainMap, which it copies key by key for each template that a page extends or imports."""
        return {**self.globals, **(d or {})}


environment = _Environment(
    loader=jinja2.FileSystemLoader(_HOME / "templates"),
    autoescape=True,
    auto_reload=False,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
environment.filters.update(grouped="{:,}".format, counted=counted, flipping=diagram.flipping)
environment.globals.update(
    DEFAULT_TARGETS=DEFAULT_TARGETS,
    navigation=NAVIGATION,
    input_formats=list(dict.fromkeys(["auto", "assembly", *FORMATS, "raw"])),
    diagram_rows=diagram.rows,
    bit_marks=diagram.bit_marks,
    breakable=diagram.breakable,
    text_pieces=diagram.pieces,
    copy_forms=exports.copy_forms,
    pasteable=exports.pasteable,
    state_query=permalinks.state_query,
    longest_query=permalinks.LONGEST_QUERY,
    remembered=remembered,
    product_name=product_name,
    demangled=demangled,
    processor_named={it.name: it for it in processors()}.get,
    bit_range=bit_range,
    raw_value=raw_value,
    data_movement=data_movement,
    illustrations=illustrations,
    lanes_view=lanes_view,
    likely_descriptor=likely_descriptor,
    register_access=register_access,
    words_text=words_text,
)


def render(template: str, root: str, **context: Any) -> str:
    """`root` is the prefix that the service is published under; every link in a template starts with it."""
    return environment.get_template(template).render(context, root=root)
