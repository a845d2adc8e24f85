"""Large jobs run in other processes, and only so many wait."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from app.web import jobs


@pytest.mark.parametrize("lines", [100, 9000])
def test_a_job_in_another_process_gives_the_whole_answer(client, lines):
    answer = client.post("/encode?target=gfx900", content="".join(f"s_nop {n}\n" for n in range(lines)))
    instructions = answer.json()["results"][0]["instructions"]
    assert [i["bytes"] for i in instructions] == [(0xBF800000 + n).to_bytes(4, "little").hex() for n in range(lines)]


def test_its_refusals_come_back(client):
    answer = client.post("/encode?target=gfx9000", content="s_nop 0\n" * 9000)
    assert (answer.status_code, answer.json()["error"]["code"]) == (400, "unknown-target")


@pytest.mark.parametrize("text", [".fill 99999, 4, 0", "bf800000\n(then repeated 99999 times)", "0000 00\n*\nffff"])
def test_short_input_that_expands_does_not_run_inline(text):
    assert jobs.weigh(text, ["gfx900"]) > jobs.HEAVIEST_INLINE


def hold_until_removed(marker):
    Path(marker).touch()
    while Path(marker).exists():
        time.sleep(0.01)


class StayingClient:
    async def is_disconnected(self):
        return False


def test_a_full_lane_refuses_large_jobs_and_no_others(client, monkeypatch, tmp_path):
    monkeypatch.setattr(jobs, "LARGE", lane := jobs.Lane(processes=1, queue=0))
    marker, large = tmp_path / "running", "s_nop 0\n" * 9000
    with ThreadPoolExecutor() as threads:
        holding = threads.submit(client.portal.call, lane.run, StayingClient(), hold_until_removed, str(marker))
        while not marker.exists() and not holding.done():
            time.sleep(0.01)
        try:
            refused = client.post("/encode", content=large)
            others = [client.post("/encode", content="s_nop 0\n" * lines).status_code for lines in (1, 100)]
        finally:
            marker.unlink(missing_ok=True)
        holding.result()
    assert (refused.status_code, refused.headers["retry-after"], others) == (503, "5", [200, 200])
    assert client.post("/encode?fields=false", content=large).status_code == 200


def test_a_job_past_the_time_limit_is_ended(client, monkeypatch):
    monkeypatch.setattr(jobs, "TIME_LIMIT", 0.1)
    with pytest.raises(jobs.Refusal, match="took more than"):
        client.portal.call(jobs.Lane(processes=1, queue=0).run, StayingClient(), time.sleep, 60)
