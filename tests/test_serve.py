"""`gfxlens serve` as a process. tools/check_install.sh runs this against an installed copy too."""

import re
import signal
import subprocess
import sys
import tomllib

import httpx2
import pytest
from playwright.sync_api import expect

from tests.programs import require_program
from tools.servers import CHECKOUT, free_port, running_server, wait_for_port

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr crit;
events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    upstream gfxlens { server FIRST; server SECOND; }
    server { listen 127.0.0.1:PORT; location /gpu/ { proxy_pass http://gfxlens/; } }
}
"""


def test_it_answers_a_large_job_and_stops_when_asked():
    with running_server() as server:
        assert httpx2.get(f"{server.url}/healthz").json() == {"status": "ok"}
        answer = httpx2.post(f"{server.url}/encode?target=gfx900", content="s_endpgm\n" * 500, timeout=60).json()
        assert [i["bytes"] for i in answer["results"][0]["instructions"]] == ["000081bf"] * 500
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(30) == 0


@pytest.fixture
def replicas_behind_nginx(tmp_path):
    nginx, port = require_program("nginx"), free_port()
    with running_server("--root-path", "/gpu") as first, running_server("--root-path", "gpu/") as second:
        names = {"FIRST": first.url[7:], "SECOND": second.url[7:], "PORT": str(port)}
        (tmp_path / "nginx.conf").write_text(re.sub("|".join(names), lambda name: names[name[0]], NGINX))
        with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
            try:
                wait_for_port(port, proxy)
                yield f"http://127.0.0.1:{port}/gpu", first
            finally:
                proxy.terminate()


def test_replicas_under_a_sub_path_outlive_one_of_them(replicas_behind_nginx, page):
    url, first = replicas_behind_nginx
    failed = []
    page.on("response", lambda response: response.status >= 400 and failed.append(response.url))
    page.goto(f"{url}/")
    page.keyboard.type("s_endpgm")
    expect(page).to_have_url(f"{url}/?q=s_endpgm&target=gfx900&target=gfx1010")
    first.process.kill()
    first.process.wait()
    page.reload()
    expect(page.locator(".panel .code")).to_have_text(["bf810000"] * 2)
    page.get_by_role("link", name="API").click()
    expect(page.locator(".servers option")).to_have_text("/gpu")
    assert httpx2.get(f"{url}/encode?source=s_endpgm").status_code == 200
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
