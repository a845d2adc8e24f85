"""Reads a request to /export into a job."""

from dataclasses import dataclass

import orjson

import isa_db
from app import parameters
from app.api.schema import ExportRequest
from app.web.jobs import Reply, Visit
from isa_db import Budget, RequestError


@dataclass(slots=True)
class Export:
    target: str
    wave: int | None
    true16: bool | None

    size = 0

    def run(self, budget: Budget) -> Reply:
        exported = isa_db.export(self.target, wave=self.wave, true16=self.true16)
        headers = {"Content-Disposition": f'attachment; filename="{exported["target"]}.json"'}
        return Reply([orjson.dumps(exported)], "application/json", headers=headers)


def read(visit: Visit) -> Export:
    given: dict[str, str] = {}
    known = ExportRequest.model_fields
    for name, value in parameters.pairs(visit.query):
        if name not in known and name != "_":
            message = f"unknown parameter {name[:40]!r}; the parameters are {', '.join(known)}"
            raise RequestError("unknown-parameter", message)
        if name in given:
            raise RequestError("bad-parameter", f"{name} is given twice")
        given[name] = value
    if not given.get("target"):
        raise RequestError("missing-parameter", "target is required")
    wave, true16 = parameters.wave(given.get("wave", "")), parameters.switch("true16", given.get("true16", ""))
    return Export(given["target"], wave, true16)
