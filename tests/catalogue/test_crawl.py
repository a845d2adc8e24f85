"""Follows the links of the reference, published under a sub-path."""

import html
import re
from collections import Counter, deque
from urllib.parse import parse_qsl, unquote, urlsplit

from starlette.testclient import TestClient

from app.main import app
from isa_db.explain import intrinsics
from isa_db.explain.catalogue.index import entries

ROOT = "/gpu"
AREAS = ("instructions", "formats", "targets", "compare", "intrinsics")
PAGES_OF_A_KIND = 25


def identity(url):
    """A page is fetched once for each set of parameter names: its 53 targets do not make 53 pages."""
    given = dict(parse_qsl(url.query))
    return url.path, tuple(given), given.get("start"), given.get("q", "").partition(" ")[0]


def kind_of(url):
    area, slash, _ = url.path.removeprefix(f"{ROOT}/").partition("/")
    return area, slash, url.path.endswith(".json"), bool(url.query)


def test_no_link_is_broken(exhaustive):
    client = TestClient(app, root_path=ROOT, follow_redirects=False)
    waiting = deque([(urlsplit(f"{ROOT}/instructions"), "")])
    seen, fetched, kinds = set(), set(), Counter()
    while waiting:
        url, source = waiting.popleft()
        response = client.get(url.geturl())
        if response.is_redirect:
            assert response.headers["location"].startswith(f"{ROOT}/")
            response = client.get(response.headers["location"])
        assert response.status_code == 200, f"{url.geturl()} on {source}"
        fetched.add(unquote(url.path))
        if url.path.endswith(".json"):
            assert response.json()
            continue
        assert not url.fragment or f'id="{url.fragment}"' in response.text, f"{url.geturl()} on {source}"
        if kind_of(url)[0] not in AREAS:
            continue
        assert 'rel="alternate"' in response.text
        for link in dict.fromkeys(re.findall(r'(?:href|src|action)="([^"]*)"', response.text)):
            found = urlsplit(html.unescape(link))
            if not found.path:
                assert f'id="{found.fragment}"' in response.text, f"{link} on {url.geturl()}"
                continue
            assert link.startswith(f"{ROOT}/"), f"{link} on {url.geturl()}"
            key = identity(found), found.fragment
            if key not in seen and (exhaustive or kinds[kind_of(found)] < PAGES_OF_A_KIND):
                seen.add(key)
                kinds[kind_of(found)] += 1
                waiting.append((found, url.geturl()))
    for area in AREAS:
        assert {twin for name, slash, twin, _ in kinds if (name, slash) == (area, "/")} == {False, True}
    if exhaustive:
        assert {f"{ROOT}/instructions/{name}" for name in entries()} <= fetched
        assert {f"{ROOT}/intrinsics/{name}" for name in intrinsics.names()} <= fetched
