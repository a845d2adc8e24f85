"""The JSON twins' work, as jobs that can run in another process."""

import orjson

from app.listing import answers
from app.listing.contents import list_contents
from app.listing.requests import loose_state, read_request
from app.permalinks import State, read_state
from app.web.jobs import Reply, Visit
from isa_db import Budget, RequestError, port


class Twin:
    """A listing, its porting report, or the functions in an uploaded file."""

    def __init__(self, visit: Visit) -> None:
        pairs, self.upload = read_request(visit)
        self.state, self.containing = read_state(pairs), dict(pairs).get("containing", "").strip()
        self.wants_report = visit.path.startswith("/listing/port")
        self.size = len(self.upload.data) if self.upload else self.state.size

    def run(self, budget: Budget) -> Reply:
        try:
            state = loose_state(self.upload, self.state) if self.upload else self.state
            answer = self._listed(state, budget) if state else self._contents(budget)
        except RequestError as error:
            name = self.upload and self.upload.name
            raise RequestError(error.code, f"{name}: {error.message}") if name else error from None
        return Reply([orjson.dumps(answer)], "application/json")

    def _listed(self, state: State, budget: Budget) -> object:
        if isinstance(state.given, str) and not state.given.strip():
            raise RequestError("missing-parameter", "paste a program or choose a file")
        program = state.open(budget)
        if not self.wants_report:
            return answers.listing_json(state, program)
        if not state.to:
            raise RequestError("missing-parameter", "name the target to port to")
        budget.charge(len(program.fragments), "instructions")
        return answers.report_json(port(program, state.to, wave=state.to_wave, name=state.name, budget=budget))

    def _contents(self, budget: Budget) -> object:
        assert self.upload
        if self.wants_report:
            raise RequestError("bad-body", "send the file to /listing.json, and one function's parameters here")
        target = "" if self.state.targets_open else self.state.targets[0]
        return answers.contents_json(list_contents(self.upload.data, budget, target, self.containing))
