"""The explorer's work, as jobs that can run here or in another process."""

import functools
from dataclasses import dataclass, replace
from typing import Any

from markupsafe import Markup

from app import parameters
from app.explorer import actions, strip
from app.explorer.examples import EXAMPLES
from app.explorer.sources import build_source_view
from app.explorer.view import build_view, gist
from app.permalinks import State, link_query, read_state
from app.web.jobs import Reply, Visit
from app.web.pages import VARY_BY_FRAGMENT
from app.web.templating import render
from isa_db import DEFAULT_TARGETS, Budget, RequestError
from isa_db.targets import processors

_EXAMPLES = [(example, link_query(example.state)) for example in EXAMPLES]


@functools.cache
def _processor_options() -> Markup:
    return Markup(render("explorer/processor_options.html", "", processors=processors()))


@dataclass(slots=True)
class Page:
    visit: Visit
    form: dict[str, str]
    state: State
    #: Why a button did nothing. The page stays as it was.
    notice: str = ""
    text_changed: bool = False
    #: Nobody chose the targets, so assembly that names its own may.
    targets_open: bool = False

    @property
    def _has_strip(self) -> bool:
        return "strip" in self.form and len(self.state.text) <= strip.LONGEST_TEXT

    @property
    def size(self) -> int:
        return len(self.state.text)

    def run(self, budget: Budget) -> Reply:
        root = self.visit.root
        view = source = None
        try:
            source = build_source_view(self.state)
        except RequestError as error:
            self.notice = error.message
        else:
            view = build_view(self.state, budget, self.targets_open) if self.state.text.strip() and not source else None
        shown = view or source
        query = shown.query if shown else link_query(self.state) or ""
        headers = dict(VARY_BY_FRAGMENT)
        if self.visit.fragment:
            headers["HX-Replace-Url" if self.form.get("history") == "replace" else "HX-Push-Url"] = f"{root}/?{query}"
        elif self.visit.posted and not self.notice and (shown is None or shown.link_is_whole):
            return Reply([], "text/html", 303, {"Location": f"{root}/?{query}"})
        context: dict[str, Any] = {
            "state": view.state if view else self.state,
            "view": view,
            "source": source,
            "shown": shown,
            "targets_open": self.targets_open,
            "query": query,
            "notice": self.notice,
            "text_changed": self.text_changed,
            "examples": _EXAMPLES,
            "processor_options": _processor_options(),
            "offers_strip": len(self.state.text) <= strip.LONGEST_TEXT and not (view and view.standings),
            "verdicts": strip.verdicts(self.state, budget) if view and self._has_strip else None,
        }
        html = render("explorer/update.html" if self.visit.fragment else "explorer/page.html", root, **context)
        return Reply([html.encode()], "text/html", 200, headers)


def read_page(visit: Visit) -> Page:
    pairs = parameters.pairs(visit.body if visit.posted else visit.query)
    form, state = dict(pairs), read_state(pairs)
    actions.check_count(state.targets)
    try:
        changed = actions.apply(state, form)
    except RequestError as error:
        return Page(visit, form, state, notice=error.message)
    # The form always posts the targets that it shows, and so says whether anybody chose them.
    targets_open = ("targets-open" in form or "target" not in form) and not actions.chooses_targets(form)
    if targets_open:
        changed = replace(changed, targets=DEFAULT_TARGETS)
    return Page(visit, form, changed, text_changed=changed.text != state.text, targets_open=targets_open)


class Strip:
    def __init__(self, visit: Visit) -> None:
        self.root, self.state = visit.root, read_state(parameters.pairs(visit.query))
        if len(self.state.text) > strip.LONGEST_TEXT:
            raise RequestError("input-too-long", f"all processors are tried on up to {strip.LONGEST_TEXT} characters")

    @property
    def size(self) -> int:
        return len(self.state.text)

    def run(self, budget: Budget) -> Reply:
        html = render("explorer/strip.html", self.root, state=self.state, verdicts=strip.verdicts(self.state, budget))
        return Reply([html.encode()], "text/html")


class Picture:
    """The selected instruction's diagram on the first target, as a file."""

    def __init__(self, visit: Visit) -> None:
        state = read_state(parameters.pairs(visit.query))
        self.state = replace(state, targets=state.targets[:1])

    @property
    def size(self) -> int:
        return len(self.state.text)

    def run(self, budget: Budget) -> Reply:
        panel = build_view(self.state, budget).panels[0]
        if not panel.drawings:
            raise RequestError("nothing-to-draw", f"there is no diagram on {panel.target}: {gist(panel)}")
        drawing = panel.drawings[0]
        name = f"{drawing.text.partition(' ')[0] or drawing.code.hex()}-{panel.target}.svg"
        svg = render("diagram.svg", "", panel=panel, drawing=drawing)
        return Reply([svg.encode()], "image/svg+xml", 200, {"Content-Disposition": f'attachment; filename="{name}"'})
