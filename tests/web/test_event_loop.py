"""What is slow the first time stays off the event loop. `python -m tools.load loop` measures it."""

import sys
import threading
from urllib.parse import unquote

import anyio
import pytest

from app.explorer.flips import flipped
from app.main import ROUTERS, site
from app.permalinks import State, pack
from app.web import jobs
from app.web.status import StatusError
from app.web.templating import environment
from app.web.warming import WarmUp
from tools.load.loop import requests

MOVED = 418


@pytest.fixture
def no_pools(monkeypatch):
    async def refuse(*_):
        raise StatusError(MOVED, "moved", "")

    monkeypatch.setattr(jobs.MEDIUM, "run", refuse)
    monkeypatch.setattr(jobs, "INLINE_ALLOWANCE", (jobs.INLINE_ALLOWANCE[0], 3600))


def test_the_trial_asks_for_every_route():
    paths = {unquote(call.path.partition("?")[0]) for calls in requests().values() for call in calls}
    routes = [route for router in ROUTERS for route in router.routes]
    assert [route.path for route in routes if not any(map(route.path_regex.match, paths))] == []


@pytest.mark.parametrize(
    "path",
    [
        "/targets?unseen",
        "/targets/gfx1250.json?unseen",
        "/formats/VOP3?unseen",
        "/compare/gfx900/gfx906?q=unseen",
        "/instructions/v_wmma_f32_16x16x16_f16?unseen",
        "/instructions?q=dpp_ctrl+322&unseen",
        "/instructions?q=load+stor+vectr+scalr+atomc+imag",
        "/instructions/load_stor_vectr_scalr_atomc_imag",
        "/explorer/mnemonics.json?typed=v&target=gfx803,gfx900,gfx1030,gfx1100",
        "/matrix.svg?bytes=0080c0d300030202&target=gfx908&matrix=D",
        "/descriptors/mode?set=" + "+".join(f"FP_ROUND_{n}=1" for n in range(60)),
        "/?q=s_nop+0" + "&add=rx5070" * 100,
        "/?name=_Z1kv",
        "/?q=_Z1kv:+s_endpgm",
        "/?fix=:_Z1kv:+s_endpgm",
        "/?fix=:" + "x" * 600,
    ],
    ids=lambda path: path[:40],
)
def test_a_costly_page_goes_to_a_job_process(client, no_pools, path):
    assert client.get(path).status_code == MOVED


@pytest.mark.parametrize(
    "path",
    [
        "/instructions/v_sub_f32?unseen",
        "/instructions?q=add+f32&unseen",
        "/?q=k:+s_endpgm&add=navi31",
    ],
)
def test_an_everyday_page_does_not(client, no_pools, path):
    assert client.get(path).status_code == 200


@pytest.mark.parametrize("path", ["/targets/gfx803", "/formats/SOPK.json"])
def test_a_page_is_worked_out_once(client, request, path):
    first = client.get(path)
    request.getfixturevalue("no_pools")
    again = client.get(path)
    assert (again.status_code, again.content, again.headers) == (200, first.content, first.headers)


def test_a_flip_is_charged_for_the_code_that_a_repeat_mark_stands_for():
    state = State("0000000 0000 0000\n*\n0100000", offset=0)
    with pytest.raises(jobs.Overrun):
        flipped(state, ["00000000:0"], jobs.Allowance((jobs.INLINE_ALLOWANCE[0], 3600), jobs.MOST_WORK))


def test_a_short_link_cannot_stand_for_a_long_list_of_relocations(client):
    relocations = pack("\0".join(["0 a 0 b"] * 100_000).encode())
    answer = client.get("/", params={"code": pack(bytes(100_000)), "address": "0", "relocations": relocations})
    assert answer.json()["error"]["code"] == "damaged-link"


def test_no_request_compiles_a_template(client):
    client.get("/docs")
    assert {name for _, name in environment.cache.keys()} == set(environment.list_templates())  # noqa: SIM118
    assert site.openapi_schema


def test_only_pages_wait_for_the_warm_up():
    answered, may_end = [], threading.Event()

    async def answer(scope, *_):
        answered.append(scope["path"])

    async def ask():
        async with anyio.create_task_group() as tasks:
            for path in ("/", "/encode"):
                tasks.start_soon(warm_up, {"type": "http", "path": path}, None, None)
            await anyio.wait_all_tasks_blocked()
            may_end.set()

    (warm_up := WarmUp(answer, {"/encode"})).start(may_end.wait)
    anyio.run(ask)
    assert answered == ["/encode", "/"]


def test_the_warm_up_hands_the_interpreter_back_sooner_only_while_it_runs():
    usual, seen = sys.getswitchinterval(), []
    (warm_up := WarmUp(None, ())).start(lambda: seen.append(sys.getswitchinterval()))
    anyio.run(warm_up.finish)
    assert seen[0] < usual / 10
    assert sys.getswitchinterval() == usual
