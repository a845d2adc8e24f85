"""Fixtures for tests of the service: `client` (in process), `server` (a real one's URL) and `page` (Chromium)."""

import pytest

from tests.programs import require_program
from tools.servers import running_server

pytest_plugins = ["tests.compiled"]

# Keeps Chromium from calling its maker's hosts.
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="session")
def client():
    from starlette.testclient import TestClient

    from app.main import app

    with TestClient(app) as client:
        yield client


@pytest.fixture(scope="session")
def server():
    with running_server() as started:
        yield started.url


# Not for the session: Playwright keeps an event loop running in this thread, which would break asyncio.run elsewhere.
@pytest.fixture(scope="module")
def browser():
    chromium = require_program("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def new_page(browser, server):
    """Opens a page in a fresh browser context; takes Playwright's context options. Paths are relative to `server`.

    The test fails if the page throws, breaks the content security policy, or asks anything of another host.
    """
    contexts, faults = [], []

    def open_page(**options):
        defaults = {"base_url": server, "viewport": {"width": 1440, "height": 900}}
        context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **defaults | options)
        contexts.append(context)
        page = context.new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        own = ("http://127.0.0.1:", "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        return page

    from playwright.sync_api import expect

    expect.set_options(timeout=15_000)
    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(new_page):
    return new_page()
