"""Reads a request to /encode or /decode, in any of its forms, into a job."""

import functools
import re
from dataclasses import dataclass
from typing import Any, Literal

import orjson
from pydantic import ValidationError

import isa_db
from app import parameters
from app.api.schema import DecodeRequest, EncodeRequest, RequestOptions
from app.api.serialize import results_json
from app.web.jobs import Reply, Visit
from isa_db import Budget, Instruction, RequestError

#: The parameter that holds the input: "source" is encoded and "data" is decoded.
InputName = Literal["source", "data"]

_MODELS: dict[InputName, type[EncodeRequest | DecodeRequest]] = {"source": EncodeRequest, "data": DecodeRequest}
_JSON_OBJECT = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*["}]')  # a C array starts with a brace too
_FORM = re.compile(rb"(?:source|data|targets?|wave|true16|fields|operands|lanes|format|live|symbols)=")
#: An instruction's matrices are as long as the answers to about this many lines.
_MATRIX_WORK = 100


@dataclass(slots=True)
class Translation:
    subject: InputName
    given: Any
    with_fields: bool
    with_operands: bool
    with_lanes: bool
    #: Keyword arguments for the library, which knows their defaults.
    options: dict[str, Any]

    @property
    def size(self) -> int:
        files = self.options.get("files")
        return len(self.given) + (sum(map(len, files.values())) if files else 0)

    def run(self, budget: Budget) -> Reply:
        translate = isa_db.encode if self.subject == "source" else isa_db.decode
        results = translate(self.given, budget=budget, **self.options)
        with_groups = "all" in map(str.lower, map(str.strip, self.options.get("targets", ())))
        for instruction in (it for result in results for it in result.instructions) if self.with_lanes else ():
            is_matrix = isinstance(instruction, Instruction) and instruction.operation.unit == "matrix"
            budget.charge(_MATRIX_WORK if is_matrix else 1, "lines' worth of lanes")
        chunks = results_json(results, self.with_fields, with_groups, self.with_operands, self.with_lanes)
        return Reply(chunks, "application/json")


def read(visit: Visit) -> Translation:
    subject: InputName = "source" if visit.path == "/encode" else "data"
    options = read_options(visit, _MODELS[subject])
    if subject not in options:
        raise RequestError("missing-parameter", f"{subject} is required")
    with_fields, with_operands = options.pop("fields", True) is not False, bool(options.pop("operands", False))
    with_lanes = bool(options.pop("lanes", False))
    return Translation(subject, options.pop(subject), with_fields, with_operands, with_lanes, options)


def read_options(visit: Visit, model: type[RequestOptions]) -> dict[str, Any]:
    """The parameters that were given, in the URL and in the body. `model` says which there are."""
    options = _from_pairs(model, parameters.pairs(visit.query))
    if visit.body:
        sent = _from_body(model, visit.media_type, visit.body)
        if twice := sent.keys() & options.keys():
            raise RequestError("bad-parameter", f"{min(twice)} is given both in the URL and in the body")
        options |= sent
    return options


@functools.cache
def _names(model: type[RequestOptions]) -> tuple[str, ...]:
    return tuple(model.model_fields)


def _from_pairs(model: type[RequestOptions], pairs: parameters.Pairs) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for name, value in pairs:
        if name in ("target", "targets"):
            options.setdefault("targets", []).extend(value.split(","))
        elif name not in _names(model):
            if name != "_":  # the customary cache breaker
                raise _unknown(model, name)
        elif name == "symbols":
            options[name] = options.get(name, {}) | parameters.symbols([it for it in value.split(",") if it])
        elif name == "files":
            raise RequestError("bad-parameter", "files go in a JSON body")
        elif name in options:
            raise RequestError("bad-parameter", f"{name} is given twice")
        elif name in ("source", "data", "format", "kernel"):
            options[name] = value
        elif name == "wave":
            options[name] = parameters.wave(value)
        else:
            options[name] = parameters.switch(name, value)
    return options


def _from_body(model: type[RequestOptions], media_type: str, body: bytes) -> dict[str, Any]:
    if media_type == "application/octet-stream" and "data" in _names(model):
        return {"data": body}
    if media_type.startswith("multipart/"):
        raise RequestError("bad-body", "send the file itself as the body, as curl --data-binary does, not a form")
    # `curl -d` calls everything a form, so the type alone does not tell.
    if media_type.endswith("json") or _JSON_OBJECT.match(body):
        return _from_json(model, body)
    if media_type == "application/x-www-form-urlencoded" and _FORM.match(body):
        return _from_pairs(model, parameters.pairs(body))
    advice = "raw machine code goes to /decode or /check with Content-Type: application/octet-stream"
    try:
        return {"source" if "source" in _names(model) else "data": isa_db.file_text(body, advice)}
    except RequestError as error:
        raise RequestError(error.code, f"the body cannot be read: {error.message}") from None


def _from_json(model: type[RequestOptions], body: bytes) -> dict[str, Any]:
    try:
        request = model.model_validate(orjson.loads(body.removeprefix(b"\xef\xbb\xbf")))
    except orjson.JSONDecodeError as error:
        raise RequestError("bad-json", f"the body is not valid JSON: {error}") from None
    except ValidationError as error:
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        name = ".".join(str(part)[:40] for part in problem["loc"])
        if problem["type"] == "extra_forbidden":
            raise _unknown(model, name) from None
        if problem["type"] == "missing":
            raise RequestError("missing-parameter", f"{name} is required") from None
        message = f"{name}: {problem['msg']}" if name else "the body must be a JSON object"
        raise RequestError("bad-parameter", message) from None
    return request.model_dump(exclude_unset=True, exclude_none=True)


def _unknown(model: type[RequestOptions], name: str) -> RequestError:
    known = ", ".join(_names(model))
    return RequestError("unknown-parameter", f"unknown parameter {name[:40]!r}; the parameters are {known}")
