"""Reads a request to /check into a job."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import isa_db
from app.api.check_json import checks_json
from app.api.requests import read_options
from app.api.schema import CheckRequest
from app.web.jobs import Reply, Visit
from isa_db import Budget, CheckResult, RequestError
from isa_db.inputs.objects import choose_functions, is_code_object, read_code_objects


@dataclass(slots=True)
class CheckJob:
    source: str | None
    data: str | bytes | None
    kernel: str | None
    live: bool
    #: Keyword arguments for the library, which knows their defaults.
    options: dict[str, Any]

    @property
    def size(self) -> int:
        return len(self.source or self.data or "") + sum(map(len, self.options.get("files", {}).values()))

    def run(self, budget: Budget) -> Reply:
        return Reply(checks_json(self._results(budget)), "application/json")

    def _results(self, budget: Budget) -> list[CheckResult]:
        def check(given: Any, **more: Any) -> list[CheckResult]:
            return isa_db.check(given, budget=budget, live=self.live, **self.options, **more)

        if self.kernel:
            if not (isinstance(self.data, bytes) and is_code_object(self.data)):
                raise RequestError("bad-parameter", "kernel is for a code object, and this is none")
            targets = self.options.get("targets")
            named = [it.target for it in isa_db.settings_for(targets, None, None)] if targets else []
            results = check(choose_functions(partial(read_code_objects, self.data), named, [self.kernel]))
            if not any(it.functions for it in results):
                raise RequestError("unknown-kernel", f"no function has {self.kernel[:200]!r} in its name")
            return results
        if isinstance(self.data, str):
            decoded = isa_db.decode(self.data, budget=budget, **self.options)
            return [isa_db.check_program(it.program, budget=budget, live=self.live) for it in decoded]
        return check(self.source or "", format="assembly") if self.data is None else check(self.data)


def read(visit: Visit) -> CheckJob:
    options = read_options(visit, CheckRequest)
    if ("source" in options) == ("data" in options):
        code = "bad-parameter" if "source" in options else "missing-parameter"
        raise RequestError(code, "give either source, for assembly, or data, for machine code")
    subject, foreign = ("source", {"format"}) if "source" in options else ("data", {"symbols", "files"})
    if misplaced := foreign & options.keys():
        raise RequestError("bad-parameter", f"{min(misplaced)} does not go with {subject}")
    own = {
        name: options.pop(name, None) for name in ("source", "data", "kernel", "live", "fields", "operands", "lanes")
    }
    return CheckJob(own["source"], own["data"], own["kernel"], bool(own["live"]), options)
