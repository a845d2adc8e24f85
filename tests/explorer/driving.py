"""What the browser tests do to the explorer, as a user would."""

import random
import re
from urllib.parse import urlencode

from playwright.sync_api import expect

LOAD = "global_load_dword v1, v[3:4], off offset:-1"
TEXT = """async () => {
    const { EditorView } = await import("/static/vendor/codemirror.min.js");
    return EditorView.findFromDOM(document.querySelector(".entry")).state.doc.toString();
}"""
PASTE = """(box, text) => {
    const event = new Event("paste", { bubbles: true, cancelable: true });
    box.dispatchEvent(Object.assign(event, { clipboardData: { getData: () => text } }));
}"""


def link(text, *targets, **options):
    return "/?" + urlencode({"q": text, "target": targets, **options}, doseq=True)


def kernel(lines):
    """It hardly compresses. Line N moves a number to s(N % 90)."""
    rng = random.Random(1)
    return "\n".join(f"s_mov_b32 s{line % 90}, {rng.getrandbits(31):#x}" for line in range(1, lines + 1))


def settled(page):
    expect(page.locator("#explorer:not([aria-busy]) .entry .cm-editor")).to_be_attached()


def text_of(page):
    """All of it, though the editor draws only what is in view."""
    settled(page)
    return page.evaluate(TEXT)


def paste(page, text):
    """In place of all that is there."""
    page.locator("#q").press("Control+a")
    page.locator("#q").evaluate(PASTE, text)


def targets_of(page):
    return page.locator(".panel h2")


def current_row(page):
    return page.locator(".is-current").last if page.locator("#list").is_visible() else page.locator("#q .is-current")


class Network:
    """Holds the page's requests back, or fails them."""

    def __init__(self, page, url=re.compile(r"/$|mnemonics|/instructions\?")):
        self._page, self._url, self._held = page, url, []

    def hold(self):
        self._page.route(self._url, lambda route: self._held.append(route))

    def fail(self):
        self._page.route(self._url, lambda route: route.abort())

    def restore(self):
        """The newest request goes first."""
        self._page.route(self._url, lambda route: route.continue_())
        while self._held:
            self._held.pop().continue_()
