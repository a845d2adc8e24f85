"""Reads a request for one kind of descriptor into a job: its page, or its JSON twin."""

from dataclasses import dataclass

from app import parameters
from app.descriptors import view
from app.descriptors.answers import descriptors_json
from app.descriptors.query import DescriptorQuery
from app.web.jobs import Reply, Visit
from app.web.templating import render
from isa_db import Budget, RequestError, find_descriptor
from isa_db.targets import processors

_TWIN = ".json"
_PARAMETERS = ("data", "target", "targets", "word", "set")


@dataclass(slots=True)
class DescriptorJson:
    query: DescriptorQuery

    @property
    def size(self) -> int:
        return len(self.query.data) + len(self.query.assignments)

    def run(self, budget: Budget) -> Reply:
        return Reply([descriptors_json(self.query.answer(budget))], "application/json")


@dataclass(slots=True)
class DescriptorPage:
    query: DescriptorQuery
    form: dict[str, str]
    root: str

    @property
    def size(self) -> int:
        return len(self.query.data) + len(self.query.assignments)

    def run(self, budget: Budget) -> Reply:
        """A refusal is shown under the form, which keeps what was typed."""
        query, results, refusal = self.query, [], ""
        try:
            if any(name in self.form for name in view.ACTIONS):
                return Reply([], "text/html", 303, {"Location": self.root + view.act(query, self.form).link()})
        except RequestError as error:
            refusal = error.message
        try:
            results = query.answer(budget)
        except RequestError as error:
            refusal = error.message
        html = render(
            "descriptors/page.html",
            self.root,
            kind=find_descriptor(query.kind),
            query=query._replace(targets=query.targets or tuple(it.target for it in results)),
            view=view.build(results),
            processors=processors(),
            refusal=refusal,
        )
        return Reply([html.encode()], "text/html", 400 if refusal else 200)


def read(visit: Visit) -> DescriptorJson | DescriptorPage:
    name, pairs = visit.path.rpartition("/")[2], parameters.pairs(visit.query)
    query = DescriptorQuery.of(name.removesuffix(_TWIN), pairs)
    if not name.endswith(_TWIN):
        return DescriptorPage(query, dict(pairs), visit.root)
    for given in (it for it, _ in pairs if it not in (*_PARAMETERS, "_")):
        message = f"unknown parameter {given[:40]!r}; the parameters are {', '.join(_PARAMETERS)}"
        raise RequestError("unknown-parameter", message)
    return DescriptorJson(query)
