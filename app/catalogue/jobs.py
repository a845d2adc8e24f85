"""The reference pages, as jobs. Each renders one value of isa_db.explain.catalogue, which is also its JSON twin."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from app import parameters
from app.catalogue import view
from app.web.jobs import Reply, Visit
from app.web.pages import VARY_BY_FRAGMENT
from app.web.status import StatusError
from app.web.templating import render
from isa_db import Budget, RequestError
from isa_db.explain import catalogue
from isa_db.targets import resolve

TWIN = ".json"
#: The catalogue takes no budget, so its work is charged beforehand, in lines' worth. A word may have to be mended. A
#: number is looked up in the opcodes or the fields of several processors, and a matrix product is drawn for each one.
_WORD_WORK, _NUMBER_WORK, _MATRIX_WORK = 6, 100, 100
_NUMBER = re.compile(r"\b(?:\d+|0[xb][0-9a-f]+|[0-9a-f]{8})\b", re.IGNORECASE)
_MATRIX_PRODUCTS = ("v_mfma", "v_smfmac", "v_wmma", "v_swmmac")


class ReferencePage:
    #: Each page limits its own text.
    size = 0

    def __init__(self, handler: "Handler", names: Mapping[str, str], visit: Visit) -> None:
        """`names` are the variable parts of the path."""
        self._handler, self.names, self._visit = handler, names, visit
        self.given = dict(parameters.pairs(visit.query))
        self._is_twin = visit.path.endswith(TWIN)
        self._query = f"?{urlencode(self.given)}" if self.given else ""

    @property
    def start(self) -> int:
        return parameters.whole_number("start", self.given.get("start", "")) or 0

    def run(self, budget: Budget) -> Reply:
        """An unknown name is a 404."""
        try:
            found = self._handler(self, budget)
        except catalogue.UnknownName as unknown:
            if self._is_twin:
                raise StatusError(404, unknown.code, unknown.message) from None
            return self._page("unknown", 404, unknown=unknown, twin=None)
        budget.check()
        if isinstance(found, _Moved):
            # Not permanent: another spelling may become a mnemonic of its own on a later GPU.
            location = f"{self._visit.root}{quote(found.path)}{TWIN * self._is_twin}{self._query}"
            return Reply([], "text/html", 302, {"Location": location})
        if self._is_twin:
            return Reply([view.as_json(found.value)], "application/json")
        twin = f"{self._visit.root}{quote(self._visit.path)}{TWIN}{self._query}"
        return self._page(found.template, 200, it=found.value, twin=twin, text=view, **found.context)

    def _page(self, template: str, status: int, **context: Any) -> Reply:
        html = render(f"catalogue/{template}.html", self._visit.root, **context)
        return Reply([html.encode()], "text/html", status, VARY_BY_FRAGMENT)


class _Shown(NamedTuple):
    template: str
    value: object
    context: Mapping[str, object] = {}


class _Moved(NamedTuple):
    path: str


Handler = Callable[[ReferencePage, Budget], _Shown | _Moved]


def search(page: ReferencePage, budget: Budget) -> _Shown:
    text, target, format, category = (page.given.get(name, "") for name in ("q", "target", "format", "category"))
    _charge_search(text, budget)
    return _Shown("search", catalogue.search(text, target=target, format=format, category=category, start=page.start))


def _charge_search(text: str, budget: Budget) -> None:
    words = re.findall(r"[^\W_]+", text := text[:1000])
    budget.charge(_WORD_WORK * len(words) + _NUMBER_WORK * bool(_NUMBER.search(text)), "lines' worth of searching")


def instruction(page: ReferencePage, budget: Budget) -> _Shown | _Moved:
    if not catalogue.find_mnemonic(name := page.names["name"]):
        _charge_search(name, budget)  # for the closest names
    if (mnemonic := catalogue.mnemonic_of(name)) != name:
        return _Moved(f"/instructions/{mnemonic}")
    budget.charge(_MATRIX_WORK * mnemonic.startswith(_MATRIX_PRODUCTS), "lines' worth of matrices")
    return _Shown("instruction", catalogue.instruction(mnemonic, page.given.get("target")))


def formats(_page: ReferencePage, _: Budget) -> _Shown:
    return _Shown("formats", {"formats": list(catalogue.formats().values())})


def format_named(page: ReferencePage, _: Budget) -> _Shown | _Moved:
    found = catalogue.format_named(name := page.names["name"], page.given.get("target"))
    return _Shown("format", found) if found.summary.name == name else _Moved(f"/formats/{found.summary.name}")


def glossary(_page: ReferencePage, _: Budget) -> _Shown:
    return _Shown("glossary", {"sections": catalogue.glossary_sections()})


def targets(page: ReferencePage, _: Budget) -> _Shown:
    text = page.given.get("q", "")
    return _Shown("targets", {"targets": catalogue.targets_matching(text)}, {"query": text})


def target(page: ReferencePage, _: Budget) -> _Shown:
    found = catalogue.target(processor_named(name := page.names["name"]))
    # No redirect: a family or a console only stands for this processor, and the page must say so.
    return _Shown("target", found, {"note": resolve(name).note})


def compare(page: ReferencePage, _: Budget) -> _Shown:
    names, text = (page.names["first"], page.names["name"]), page.given.get("q", "").strip()
    found = catalogue.compare(*map(processor_named, names))
    notes = [note for name in names if (note := resolve(name).note)]
    return _Shown("comparison", catalogue.narrowed(found, text) if text else found, {"notes": notes, "query": text})


def intrinsics(page: ReferencePage, budget: Budget) -> _Shown:
    text, target, kind = (page.given.get(name, "") for name in ("q", "target", "kind"))
    _charge_search(text, budget)
    return _Shown("intrinsics", catalogue.intrinsic_list(text, target=target, kind=kind, start=page.start))


def intrinsic(page: ReferencePage, _: Budget) -> _Shown:
    return _Shown("intrinsic", catalogue.intrinsic(page.names["name"]))


def processor_named(name: str) -> str:
    try:
        return resolve(name).processor
    except RequestError as error:
        raise StatusError(404, error.code, error.message) from None
