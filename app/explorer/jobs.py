"""The explorer's work, as jobs that can run here or in another process."""

import functools
import zlib
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any
from urllib.parse import urlencode

import orjson
from markupsafe import Markup

from app import parameters, permalinks
from app.explorer import actions, rows, strip
from app.explorer.examples import EXAMPLES
from app.explorer.places import charge_demangling
from app.explorer.sources import SourceView, build_source_view
from app.explorer.view import MOST_SHOWN, View
from app.listing.contents import TargetContents, list_contents
from app.listing.requests import Upload, loose_state, read_request
from app.permalinks import State, input_pairs, link_query, option_pairs, read_state
from app.web.bodies import LARGEST_BODY
from app.web.jobs import Reply, Visit
from app.web.pages import VARY_BY_FRAGMENT
from app.web.templating import environment, render
from isa_db import Budget, RequestError, settings_for, suggestions
from isa_db.targets import processors, ranges

_EXAMPLES = [(example, link_query(example.state)) for example in EXAMPLES]
#: The elements that parts.html fills: those that depend on the selected row, and then the others.
_SELECTED_PARTS = ("targets", "place", "resources", "detail", "counts")
_WHOLE_PARTS = ("labels", "report")
_MOST_SUGGESTIONS = 10
#: Loading a target's mnemonics, in lines' worth.
_NAMES_WORK = 10
_LIMITS = {
    "readable": permalinks.LONGEST_READABLE_QUERY,
    "query": permalinks.LONGEST_QUERY,
    "link": permalinks.LONGEST_LINK,
    "upload": LARGEST_BODY,
    "strip": strip.LONGEST_TEXT,
}


@functools.cache
def _processor_options() -> Markup:
    return Markup(render("explorer/processor_options.html", "", processors=processors()))


def _checksum(state: State) -> str:
    return str(zlib.crc32(state.text.encode()))


@dataclass(slots=True)
class Page:
    """A whole page for a browser or, for the page's script, JSON that holds the parts which may have changed."""

    visit: Visit
    pairs: parameters.Pairs
    state: State
    upload: Upload | None

    @property
    def size(self) -> int:
        """A fix adds to the input. Reading a file is not charged, so any counts as the largest."""
        fixes = sum(len(value) for name, value in self.pairs if name == "fix")
        return LARGEST_BODY if self.upload else self.state.size + fixes

    def run(self, budget: Budget) -> Reply:
        visit, form, status = self.visit, dict(self.pairs), 200
        state, notice = self._after_buttons(form, budget)
        charge_demangling([state.name], budget)
        builds: list[TargetContents] = []
        if self.upload:
            try:
                state, builds = _opened(self.upload, state, form.get("containing", "").strip(), budget)
            except RequestError as error:
                notice, status = f"{self.upload.name or 'The file'}: {error.message}", 400
        view = source = None
        try:
            source = build_source_view(state)
        except RequestError as error:
            notice = error.message
        else:
            if not source and (state.text.strip() or not isinstance(state.given, str)):
                view = View(state, budget, form.get("go-to", "").strip(), form.get("register", ""))
                state, notice = view.state, notice or view.notice
        is_plain = not (notice or builds or form.get("register") or form.get("strip"))
        if visit.posted and not visit.fragment and is_plain and (query := link_query(state)):
            anchor = "#selected" if view and view.is_long else ""
            return Reply([], "text/html", 303, {"Location": f"{visit.root}/?{query}{anchor}"})
        context: dict[str, Any] = {
            "state": state,
            "view": view,
            "source": source,
            "notice": notice,
            "builds": builds,
            "form": form,
        }
        context |= {"root": visit.root, "examples": _EXAMPLES, "most_shown": MOST_SHOWN, "upload": self.upload}
        # The script says when it still has the rows, as it does after a move of the caret.
        is_whole = not (visit.fragment and "has-rows" in form and state.given is self.state.given)
        parts = environment.get_template("explorer/parts.html").make_module(context | {"is_whole": is_whole})
        answer = _answer(state, view, source, is_whole) | {"notice": notice}
        if state.given is not self.state.given or not (visit.fragment or isinstance(state.given, str)):
            answer["input"] = urlencode([("q", state.given)] if isinstance(state.given, str) else input_pairs(state))
        if visit.fragment:
            names = _SELECTED_PARTS + _WHOLE_PARTS * is_whole + ("contents",) * bool(builds)
            answer["parts"] = {name: str(getattr(parts, name)) for name in names}
            return Reply([orjson.dumps(answer)], "application/json", 200, VARY_BY_FRAGMENT)
        html = environment.get_template("explorer/page.html").render(
            context,
            parts=parts,
            answer=answer,
            answer_json=orjson.dumps(answer | {"limits": _LIMITS}).decode(),
            hidden=([] if isinstance(state.given, str) else input_pairs(state)) + option_pairs(state),
            checksum=_checksum(state),
            table=rows.table(view) if view and view.is_long else [],
            processor_options=_processor_options(),
            verdicts=strip.verdicts(state, budget) if answer["strip"] and "strip" in form else None,
        )
        return Reply([html.encode()], "text/html", status, VARY_BY_FRAGMENT)

    def _after_buttons(self, form: dict[str, str], budget: Budget) -> tuple[State, str]:
        if form.get("checksum", now := _checksum(self.state)) != now and not form.keys().isdisjoint(actions.EDITS):
            return self.state, "the text has changed since that was shown, so nothing was done to it"
        return actions.apply(self.state, self.pairs, budget)


def _answer(state: State, view: View | None, source: SourceView | None, is_whole: bool) -> dict[str, Any]:
    """What the page's script needs besides HTML."""
    shown = view or source
    answer: dict[str, Any] = {
        "options": urlencode(option_pairs(state)),
        "title": shown.title if shown else "AMD GPU instruction encodings",
        "gist": shown.description if shown else "",
        "layout": "source" if source else "short" if not (view and view.is_long) else view.key,
        "strip": bool(view and state.text and len(state.text) <= strip.LONGEST_TEXT and not view.standings),
    }
    if view:
        related = {kind: [view.row_of(view.fragments[it]) for it in found] for kind, found in view.related.items()}
        answer |= {"row": view.row, "related": related}
    return answer | ({"rows": rows.columns(view) if view else {}} if is_whole else {})


def _opened(upload: Upload, state: State, containing: str, budget: Budget) -> tuple[State, list[TargetContents]]:
    """A text or raw code becomes the input. A file of code objects gives its functions."""
    if loose := loose_state(upload, state):
        return loose, []
    try:
        return state, list_contents(upload.data, budget, "" if state.targets_open else state.targets[0], containing)
    except RequestError:  # the target that was chosen may be for the last input
        if state.targets_open:
            raise
        return state, list_contents(upload.data, budget, "", containing)


def read_page(visit: Visit) -> Page:
    pairs, upload = read_request(visit)
    if opened := dict(pairs).get("open"):  # a function that is too long for a query
        pairs = parameters.pairs(opened.encode())
    actions.check_count((state := read_state(pairs)).targets)
    return Page(visit, pairs, state, upload)


class Strip:
    def __init__(self, visit: Visit) -> None:
        self.root, self.state = visit.root, read_state(parameters.pairs(visit.body or visit.query))
        self.size = self.state.size
        if self.size > strip.LONGEST_TEXT + permalinks.LONGEST_NAME:
            raise RequestError("input-too-long", f"all processors are tried on up to {strip.LONGEST_TEXT} characters")

    def run(self, budget: Budget) -> Reply:
        html = render("explorer/strip.html", self.root, verdicts=strip.verdicts(self.state, budget))
        return Reply([html.encode()], "text/html")


class Completion:
    size = 0

    def __init__(self, visit: Visit) -> None:
        pairs = parameters.pairs(visit.query)
        self.typed, self.targets = dict(pairs).get("typed", ""), read_state(pairs).targets
        actions.check_count(self.targets)

    def run(self, budget: Budget) -> Reply:
        budget.charge(_NAMES_WORK, "lines", len(settings_for(self.targets, None, None)))
        found = islice(suggestions(self.typed, self.targets), _MOST_SUGGESTIONS)
        return Reply([orjson.dumps([it._asdict() | {"only": ranges(it.only)} for it in found])], "application/json")


class Picture:
    """The selected instruction's diagram on the first target, as a file."""

    def __init__(self, visit: Visit) -> None:
        state = read_state(parameters.pairs(visit.query))
        self.state, self.size = replace(state, targets=state.targets[:1], targets_open=False, to=""), state.size

    def run(self, budget: Budget) -> Reply:
        panel = View(self.state, budget).panels[0]
        if not panel.drawings:
            raise RequestError("nothing-to-draw", f"there is no diagram on {panel.target}: {panel.gist}")
        drawing = panel.drawings[0]
        name = f"{drawing.text.partition(' ')[0] or drawing.code.hex()}-{panel.target}.svg"
        svg = render("diagram.svg", "", panel=panel, drawing=drawing)
        return Reply([svg.encode()], "image/svg+xml", 200, {"Content-Disposition": f'attachment; filename="{name}"'})
