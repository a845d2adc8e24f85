"""Descriptors as JSON. app/descriptors/schema.py declares the same shape for OpenAPI."""

from collections.abc import Sequence

import orjson

from app.api.serialize import diagnostic_json, fields_json
from isa_db import DescriptorResult


def descriptors_json(results: Sequence[DescriptorResult]) -> bytes:
    entries = [
        {
            "target": result.target,
            "kind": result.kind,
            "word": result.word,
            "words": result.text.split(),
            "bytes": result.code.hex(),
            "fields": fields_json(result.fields),
            "descriptions": {name: it.meaning for name, it in result.definitions.items()},
            "diagnostics": [diagnostic_json(it, with_fields=False) for it in result.diagnostics],
        }
        for result in results
    ]
    return orjson.dumps({"results": entries})
