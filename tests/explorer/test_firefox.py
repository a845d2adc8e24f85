"""The main paths in Firefox, over WebDriver BiDi. Playwright needs its own build, and Debian has no geckodriver."""

import json
import time
from contextlib import closing

import pytest
import websocket

from tests.explorer.driving import LOAD, PASTE, TEXT, kernel
from tests.programs import require_program
from tools.servers import free_port, listening


class Firefox:
    def __init__(self, socket):
        self._socket = socket
        self.call("session.new", capabilities={})
        self.context = self.call("browsingContext.create", type="tab")["context"]
        self.call("browsingContext.setViewport", context=self.context, viewport={"width": 1440, "height": 900})

    def call(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self._socket.recv())
        assert answer["type"] == "success", answer
        return answer["result"]

    def evaluate(self, expression):
        found = self.call("script.evaluate", expression=expression, target={"context": self.context}, awaitPromise=True)
        assert found["type"] == "success", found
        return found["result"]

    def find(self, selector):
        return {"sharedId": self.evaluate(f"document.querySelector({selector!r})")["sharedId"]}

    def text(self, selector):
        return self.evaluate(f"document.querySelector({selector!r})?.textContent.trim()").get("value")

    def expect(self, selector, text):
        """Once the page has its answer."""
        selector, deadline = f"#explorer:not([aria-busy]) {selector}", time.monotonic() + 60
        while self.text(selector) != text and time.monotonic() < deadline:
            time.sleep(0.05)
        assert self.text(selector) == text

    def click(self, selector):
        self.evaluate(f"document.querySelector({selector!r}).scrollIntoView({{ block: 'nearest' }})")
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": {"type": "element", "element": self.find(selector)}}
        self._act("pointer", [move, *({"type": it, "button": 0} for it in ("pointerDown", "pointerUp"))])

    def type(self, text):
        self._act("key", [{"type": it, "value": key} for key in text for it in ("keyDown", "keyUp")])

    def _act(self, kind, actions):
        self.call(
            "input.performActions", context=self.context, actions=[{"type": kind, "id": kind, "actions": actions}]
        )


@pytest.fixture
def firefox(tmp_path):
    port = free_port()
    command = [require_program("firefox-esr"), "--headless", "--profile", str(tmp_path), "--remote-debugging-port"]
    with listening([*command, str(port)], port, tmp_path, tmp_path / "log") as started:
        while b"BiDi listening" not in (tmp_path / "log").read_bytes() and started.process.poll() is None:
            time.sleep(0.05)
        with closing(websocket.create_connection(f"ws://127.0.0.1:{port}/session", 90, suppress_origin=True)) as socket:
            yield Firefox(socket)


def test_type_paste_fix_go_back_reload_and_upload(firefox, server, code_object):
    page, text = firefox, f"{LOAD}\n{kernel(1500)}\nv_mac_f32 v0, v1, v2"
    page.call("browsingContext.navigate", context=page.context, url=f"{server}/?target=gfx1030", wait="complete")
    page.click("#q")
    page.type(LOAD)
    page.expect(".panel .code", "dc308fff 017d0003")

    page.evaluate(f"({PASTE})(document.querySelector('#q'), {json.dumps(text.removeprefix(LOAD))})")
    page.expect("#counts .error", "1 error")
    page.click("[data-step='-1']")
    page.expect(".selected h2", "Line 1502")
    page.click(".fix button")
    page.expect(".instruction", "v_fmac_f32_e32 v0, v1, v2")
    page.call("browsingContext.reload", context=page.context, wait="complete")
    page.expect(".instruction", "v_fmac_f32_e32 v0, v1, v2")
    page.evaluate("history.back()")
    page.expect("#counts .error", "1 error")
    assert page.evaluate(f"({TEXT})()")["value"] == text
    assert page.evaluate("location.hash")["value"].startswith("#z=")

    page.call("input.setFiles", context=page.context, element=page.find("[type=file]"), files=[str(code_object)])
    page.expect("#place", "scale")
    destination = page.text(".cm-jump").split()[-1]
    page.click(".cm-jump")
    page.expect(".selected h2", destination)
