"""`gfxlens serve` as a process. tools/check_install.sh runs this against an installed copy too."""

import re
import signal
import subprocess
import sys
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest
from playwright.sync_api import expect

from tests.programs import require_program
from tests.test_permalinks import LONGEST
from tools.load.replicas import proxy_for
from tools.servers import CHECKOUT, running_server


def test_it_answers_a_large_job_and_stops_when_asked():
    with running_server() as server:
        assert httpx2.get(f"{server.url}/healthz").json() == {"status": "ok"}
        answer = httpx2.post(f"{server.url}/encode?target=gfx900", content="s_endpgm\n" * 500, timeout=60).json()
        assert [i["bytes"] for i in answer["results"][0]["instructions"]] == ["000081bf"] * 500
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(30) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_job_under_way_is_finished_on_sigterm_and_no_process_is_left():
    with running_server() as server, ThreadPoolExecutor() as threads:
        job = threads.submit(httpx2.post, f"{server.url}/encode?fields=false", content="s_nop 0\n" * 9000, timeout=60)
        children = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children")
        while not (started := children.read_text().split()):
            time.sleep(0.01)
        server.process.terminate()
        assert len(job.result().json()["results"][0]["instructions"]) == 9000
        server.process.wait(30)
    deadline = time.monotonic() + 10
    while left := [pid for pid in started if Path(f"/proc/{pid}/cwd").exists()]:
        assert time.monotonic() < deadline, left
        time.sleep(0.05)


@pytest.fixture
def replicas_behind_nginx():
    nginx = require_program("nginx")
    with (
        running_server("--root-path", "/gpu") as first,
        running_server("--root-path", "gpu/") as second,
        proxy_for([first, second], nginx) as proxy,
    ):
        yield f"{proxy.url}/gpu", first


def test_replicas_under_a_sub_path_outlive_one_of_them(replicas_behind_nginx, page):
    url, first = replicas_behind_nginx
    failed = []
    page.on("response", lambda response: response.status >= 400 and failed.append(response.url))
    page.goto(f"{url}/")
    page.keyboard.type("s_endpgm")
    expect(page).to_have_url(f"{url}/?q=s_endpgm&target=gfx900&target=gfx1010&targets-open=1")
    first.process.kill()
    first.process.wait()
    page.reload()
    expect(page.locator(".panel .code")).to_have_text(["bf810000"] * 2)
    page.get_by_role("link", name="API").click()
    expect(page.locator(".servers option")).to_have_text("/gpu")
    assert httpx2.get(f"{url}/encode?source=s_endpgm").status_code == 200
    assert httpx2.get(f"{url}/?{LONGEST}", timeout=60).status_code == 200
    assert not failed


def test_the_command_imports_no_server_until_it_serves():
    script = "import sys, app.cli.serve; print(sorted({'fastapi', 'uvicorn', 'sqlalchemy'} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=CHECKOUT, text=True) == "[]\n"


def test_every_dependency_is_pinned():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["dev"]
    names = {re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-") for requirement in wanted}
    pinned = set(re.findall(r"^([\w-]+)==", (CHECKOUT / "requirements.lock").read_text(), re.MULTILINE))
    assert names <= pinned, "run `make lock`"
