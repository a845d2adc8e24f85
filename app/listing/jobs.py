"""The listing's work, as jobs that can run in another process."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import orjson

from app.listing import answers, contents, view
from app.listing.requests import Upload, read_request
from app.listing.state import ListingState, Subject, read_state
from app.permalinks import LONGEST_QUERY, as_typed
from app.web.bodies import LARGEST_BODY
from app.web.jobs import Job, Reply, Visit
from app.web.pages import VARY_BY_FRAGMENT
from app.web.templating import render
from isa_db import Budget, PortingReport, RequestError, file_kind, file_text, port
from isa_db.targets import processors


def _wants_json(visit: Visit) -> bool:
    return visit.path.endswith(".json")


def _wants_report(visit: Visit) -> bool:
    return visit.path.startswith("/listing/port")


def _page(
    visit: Visit, template: str, status: int = 200, headers: Mapping[str, str] | None = None, **context: Any
) -> Reply:
    html = render(
        f"listing/{template}",
        visit.root,
        processors=processors(),
        largest_upload=LARGEST_BODY,
        longest_query=LONGEST_QUERY,
        most_shown=view.MOST_SHOWN,
        **context,
    )
    return Reply([html.encode()], "text/html", status, {**VARY_BY_FRAGMENT, **(headers or {})})


def _start_page(visit: Visit, state: ListingState, error: RequestError | None = None) -> Reply:
    """The form, with what was typed still in it."""
    if error and (_wants_json(visit) or visit.fragment):
        raise error
    return _page(visit, "start.html", 400 if error else 200, state=state, notice=error.message if error else "")


def _report(shown: view.ListingView) -> PortingReport:
    if not shown.state.to:
        raise RequestError("missing-parameter", "name the target to port to")
    return port(shown.program, shown.state.to, wave=shown.state.to_wave, name=shown.state.subject.name)


def _json(value: dict[str, Any]) -> Reply:
    return Reply([orjson.dumps(value)], "application/json")


@dataclass(slots=True)
class Show:
    """A listing or its porting report."""

    visit: Visit
    state: ListingState
    editing: bool = False
    #: What to say if there is no input.
    problem: str = "paste a program or choose a file"

    @property
    def size(self) -> int:
        return len(self.state.subject.contents)

    def run(self, budget: Budget) -> Reply:
        visit, given = self.visit, self.state.subject.given
        if isinstance(given, str) and (self.editing or not given.strip()):
            empty = RequestError("missing-parameter", self.problem)
            return _start_page(
                visit, self.state, empty if not self.editing and (visit.body or _wants_json(visit)) else None
            )
        try:
            program = self.state.open(budget)
        except RequestError as error:
            if not isinstance(given, str):
                raise
            return _start_page(visit, self.state, error)
        shown = view.ListingView(replace(self.state, target=self.state.target or program.settings.target), program)
        if _wants_json(visit):
            return _json(answers.report_json(_report(shown)) if _wants_report(visit) else answers.listing_json(shown))
        query = shown.unselected.query() if _wants_report(visit) else shown.query
        link = f"{visit.root}{visit.path}?{query}"
        if visit.body and query and not visit.fragment:
            if program.has_assumed_target:  # so that the page can still say that its target is assumed
                link = f"{visit.root}{visit.path}?{self.state.query()}"
            return Reply([], "text/html", 303, {"Location": link})
        if not _wants_report(visit):
            headers = {"HX-Push-Url": link} if visit.fragment and query else {}
            return _page(visit, "rows.html" if visit.fragment else "page.html", 200, headers, view=shown, notice="")
        try:
            return _page(visit, "report.html", view=shown, report=_report(shown))
        except RequestError as error:
            shown = view.ListingView(replace(shown.state, to=""), program)
            return _page(visit, "page.html", 400, view=shown, notice=error.message)


@dataclass(slots=True)
class Browse:
    """The functions in an uploaded file."""

    visit: Visit
    state: ListingState
    upload: Upload
    containing: str

    @property
    def size(self) -> int:
        return len(self.upload.data)

    def run(self, budget: Budget) -> Reply:
        try:
            if _wants_report(self.visit):
                raise RequestError("bad-body", "send the file to /listing.json, and one function's parameters here")
            builds = contents.list_contents(self.upload.data, self.state.target, self.containing)
        except RequestError as error:
            named = f"{self.upload.name}: {error.message}" if self.upload.name else error.message
            return _start_page(self.visit, self.state, RequestError(error.code, named))
        if _wants_json(self.visit):
            return _json(answers.contents_json(builds))
        return _page(
            self.visit,
            "contents.html",
            state=self.state,
            file_name=self.upload.name or "The file",
            containing=self.containing,
            builds=builds,
            most_functions=contents.MOST_FUNCTIONS,
            most_code=contents.MOST_CODE,
        )


def read_listing(visit: Visit) -> Job:
    pairs, upload = read_request(visit)
    state, form = read_state(pairs), dict(pairs)
    if upload is None:
        return Show(visit, state, editing="edit" in form and not _wants_json(visit))
    try:
        given = _loose_contents(upload.data, state.format)
    except RequestError as error:
        return Show(visit, replace(state, subject=Subject()), problem=f"{upload.name or 'the file'}: {error.message}")
    if given is None:
        return Browse(visit, state, upload, form.get("containing", "").strip())
    if state.format == "raw" and not state.target:
        return Show(visit, state, problem="raw machine code does not say which GPU it is for: name a target")
    format = "auto" if state.format == "raw" else state.format
    return Show(visit, replace(state, subject=Subject(given, upload.name), format=format))


def _loose_contents(data: bytes, format: str) -> str | bytes | None:
    """A file of text, or of raw machine code if that was asked for. None leaves it to the reader of code objects."""
    if format == "raw":
        return data
    if not data or file_kind(data) == "code object":
        return None
    return as_typed(file_text(data, "if it is machine code, choose the format raw and a target"))
