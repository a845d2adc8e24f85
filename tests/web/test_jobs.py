"""Large jobs run in other processes, and only so many wait."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anyio
import orjson
import pytest
from starlette.requests import ClientDisconnect

import isa_db
from app.api import requests
from app.web import jobs, pool
from app.web.pool import Pool

LARGE_PROGRAM = "s_nop 0\n" * 30_000


@pytest.mark.parametrize("lines", [100, 9000])
def test_a_job_in_another_process_gives_the_whole_answer(client, lines):
    answer = client.post("/encode?target=gfx900", content="".join(f"s_nop {n}\n" for n in range(lines)))
    instructions = answer.json()["results"][0]["instructions"]
    assert [i["bytes"] for i in instructions] == [(0xBF800000 + n).to_bytes(4, "little").hex() for n in range(lines)]


def test_its_refusals_come_back(client):
    answer = client.post("/encode?target=gfx9000", content="s_nop 0\n" * 9000)
    assert (answer.status_code, answer.json()["error"]["code"]) == (400, "unknown-target")


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/encode?target=all", "s_nop 0\n" * 40_000),
        ("/decode", "bf800000 " * 1_050_000),
        ("/encode", ".fill 1040000, 4, 0"),
        ("/decode", "s_nop 0 ; bf800000\n(then repeated 3000000 times)"),
    ],
    ids=["lines", "one line of hex", "fill", "repeats"],
)
def test_too_much_work_is_refused(client, path, body):
    answer = client.post(path, content=body)
    assert (answer.status_code, answer.json()["error"]["code"]) == (400, "too-much-work")


@pytest.mark.parametrize("work", [isa_db.encode, isa_db.check, isa_db.open_programs])
@pytest.mark.parametrize("source", [".fill 600, 4, 0", ".fill 300, 4, 0\n.zero 1200", ".rept 40\ns_nop 0\n.endr"])
def test_what_the_targets_together_cannot_afford_is_refused_before_the_first_is_done(work, source, monkeypatch):
    source, alone = f"s_nop 0\n{source}", isa_db.Budget()
    work(source, ["gfx900"], budget=alone)
    work(source, ["gfx900", "gfx906"], budget=isa_db.Budget(2 * alone.spent))
    monkeypatch.setattr("isa_db.asm.emitter.Emitter.finish", None)
    with pytest.raises(isa_db.RequestError, match="passes the limit"):
        work(source, ["gfx900", "gfx906"], budget=isa_db.Budget(alone.spent * 3 // 2))


def test_the_explorer_names_the_work_that_passed_the_limit(client):
    answer = client.get("/", params={"q": "{0xbf800000 <repeats 3000000 times>}", "target": "gfx900"})
    assert answer.json()["error"]["message"].startswith("with 3,000,000 dwords, the work passes")


#: Each of its 3,000 instructions repeats the section's name, so its answer has over 12 MB.
LONG_ANSWER = f'.section .text.{"a" * 4000},"ax"\n' + "s_nop 0\n" * 3000


def test_a_long_answer_comes_back_compressed_from_any_job_process(client, monkeypatch):
    monkeypatch.setattr("app.web.bodies.MOST_HELD", 1 << 20)
    monkeypatch.setattr(jobs, "LARGE", None)
    [result] = client.post("/encode?target=gfx900", content=LONG_ANSWER).json()["results"]
    assert [it["bytes"] for it in result["instructions"]] == ["000080bf"] * 3000


def write_long_json(*_):
    return orjson.dumps("x" * (300 << 20))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a job's memory")
def test_running_out_of_memory_while_writing_json_is_named(client, monkeypatch):
    monkeypatch.setattr(jobs, "_run_medium", write_long_json)
    monkeypatch.setattr(jobs, "_run_large", write_long_json)
    monkeypatch.setattr(jobs, "LARGE", Pool(processes=1, queue=0, seconds=60, memory=512 << 20))
    answer = client.post("/encode", content=LARGE_PROGRAM)
    assert (answer.status_code, answer.json()["error"]["code"]) == (413, "memory-limit")


def test_the_explorer_does_not_repeat_a_long_format(client):
    assert "x" * 2000 not in client.post("/", data={"q": "s_nop 0", "format": "x" * 100_000}).text


def test_an_answer_that_the_server_could_never_hold_is_not_called_busy(monkeypatch):
    monkeypatch.setattr(jobs, "MOST_HELD", 1000)
    visit = jobs.Visit("/encode", b"target=gfx900", LONG_ANSWER.encode(), posted=True)
    with pytest.raises(isa_db.RequestError, match="the answer passes the limit"):
        jobs._run_large(requests.read, visit, jobs.MOST_WORK)


def hold_until_removed(marker):
    Path(marker).touch()
    while Path(marker).exists():
        time.sleep(0.01)


@pytest.mark.parametrize(
    "text",
    [
        ".fill 99999, 4, 0",
        ".zero 1<<20",
        ".set n, 99999\n.SPACE n",
        ".rept 9999\ns_nop 0\n.endr",
        ".macro m\nm\n.endm\n.rept 9999\nm\n.endr",
        'asm("image_sample ' + ",".join(f"%{n}" for n in range(70)) + '");',
        "s_nop 0 ; bf800000\n(then repeated 99999 times)",
        "{0xbf800000 <repeats 99999 times>}",
    ],
    ids=lambda text: text[:20],
)
def test_short_input_that_is_much_work_overruns_the_event_loop_s_allowance(text):
    work, _ = jobs.INLINE_ALLOWANCE
    with pytest.raises(jobs.Overrun):
        isa_db.open_program(text, "gfx1030", budget=jobs.Allowance((work, 3600), jobs.MOST_WORK))


def test_a_symbol_that_has_no_value_is_looked_up_once():
    budget = isa_db.Budget()
    [result] = isa_db.encode("a=" + "+".join("a" * 100) + "\n.long " + ",".join("a" * 99), ["gfx900"], budget=budget)
    assert {it.code for it in result.diagnostics} == {"symbol-cycle"} and budget.spent < 1000


def test_a_job_that_is_late_overruns_however_little_it_was_charged():
    with pytest.raises(jobs.Overrun):
        isa_db.encode("s_nop 0", budget=jobs.Allowance((jobs.MOST_WORK, -1), jobs.MOST_WORK))


def test_one_line_stays_on_the_event_loop(client, monkeypatch):
    monkeypatch.setattr(jobs, "MEDIUM", None)
    monkeypatch.setattr(jobs, "INLINE_ALLOWANCE", (jobs.INLINE_ALLOWANCE[0], 3600))
    assert client.get("/encode?source=v_mac_f32+v0,v1,v2&target=gfx1030").status_code == 200


class Client:
    """Stays until its marker file exists, if it has one."""

    def __init__(self, marker=None):
        self.marker = marker

    async def receive(self):
        while not (self.marker and self.marker.exists()):
            await anyio.sleep(0.01)
        return {"type": "http.disconnect"}


@pytest.fixture
def small_pool():
    made = Pool(processes=1, queue=0, seconds=60, memory=512 << 20)
    yield made
    made.close()


def test_a_full_pool_refuses_large_jobs_and_no_others(client, monkeypatch, tmp_path, small_pool):
    monkeypatch.setattr(jobs, "LARGE", small_pool)
    marker = tmp_path / "running"
    with ThreadPoolExecutor() as threads:
        holding = threads.submit(client.portal.call, small_pool.run, Client(), hold_until_removed, str(marker))
        while not marker.exists() and not holding.done():
            time.sleep(0.01)
        try:
            refused = client.post("/encode", content=LARGE_PROGRAM)
            excessive = client.post("/encode?target=all", content=LARGE_PROGRAM * 2)
            others = [client.post("/encode", content="s_nop 0\n" * lines).status_code for lines in (1, 100)]
        finally:
            marker.unlink(missing_ok=True)
        holding.result()
    assert (refused.status_code, refused.headers["retry-after"], others) == (503, "5", [200, 200])
    assert excessive.json()["error"]["code"] == "too-much-work"
    answer = client.post("/encode?fields=false", content=LARGE_PROGRAM).json()
    assert [len(result["instructions"]) for result in answer["results"]] == [30_000] * 2


def test_a_running_job_ends_when_its_client_leaves(client, monkeypatch, tmp_path, small_pool):
    monkeypatch.setattr(pool, "GRACE", 0.01)
    first, marker = client.portal.call(small_pool.run, Client(), os.getpid), tmp_path / "running"
    with pytest.raises(ClientDisconnect):
        client.portal.call(small_pool.run, Client(marker), hold_until_removed, str(marker))
    assert client.portal.call(small_pool.run, Client(), os.getpid) != first


def leave_in_a_cycle(size):
    cycle = [bytes(size)]
    cycle.append(cycle)
    start = time.process_time()
    while time.process_time() - start < 1.1:
        pass


def test_what_a_job_leaves_behind_does_not_count_against_the_next(client, small_pool):
    size = small_pool.memory // 2
    assert [client.portal.call(small_pool.run, Client(), leave_in_a_cycle, size) for _ in range(2)] == [None, None]


def test_a_job_past_the_time_limit_is_ended(client, monkeypatch, small_pool):
    small_pool.seconds = 0.01
    monkeypatch.setattr(jobs, "LARGE", small_pool)
    answer = client.post("/encode", content=LARGE_PROGRAM)
    assert (answer.status_code, answer.json()["error"]["code"]) == (413, "time-limit")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_job_past_the_memory_limit_is_refused_and_the_next_one_runs(client, small_pool):
    with pytest.raises(MemoryError):
        client.portal.call(small_pool.run, Client(), bytes, small_pool.memory)
    assert client.portal.call(small_pool.run, Client(), bytes, 2) == b"\0\0"
