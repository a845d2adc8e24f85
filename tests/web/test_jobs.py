"""Large jobs run in other processes, and only so many wait."""

import sys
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


@pytest.mark.parametrize(
    "text",
    [
        ".zero 1<<20",
        ".fill 9*99999, 4, 0",
        ".p2align 20",
        ".set n, 99999\n.SPACE n",
        ".rept 99999\ns_nop 0\n.endr",
        "{0xbf800000 <repeats 99999 times>}",
        "> 0000 00\n> *\n> ffff",
        "s_nop 0 // 0000: BF800000\n\t\t...\ns_nop 0 // FFFF0: BF800000",
        "bf800000 " * 30_000,
    ],
    ids=lambda text: text[:20],
)
def test_expansion_of_unknown_or_great_size_makes_a_job_large(text):
    assert jobs.weigh(text, ["gfx900"]) > jobs.HEAVIEST_MEDIUM


def test_a_compiler_s_padding_does_not():
    text = ".p2align 8\ns_endpgm\n.p2alignl 6, 3214868480\n.fill 48, 4, 3214868480\n/*\n * a comment\n */"
    assert jobs.HEAVIEST_INLINE < jobs.weigh(text, ["gfx900", "gfx1010"]) <= jobs.HEAVIEST_MEDIUM


def test_the_promised_size_is_within_the_limit():
    assert jobs.weigh("s_nop 0\n" * 100_000, ["gfx900", "gfx1010"])
    assert jobs.weigh(bytes(20 * 100_000), ["gfx900", "gfx1010"])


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


def test_a_very_long_paste_is_judged_without_reading_it():
    with pytest.raises(jobs.RequestError, match="or more dwords"):
        jobs.weigh("0x00," * 6_000_000, ["gfx900", "gfx1010"])
    assert jobs.weigh("0x00," * ((16 << 20) // 5), ["gfx900", "gfx1010"])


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
            excessive = client.post("/encode?target=all", content=large * 5)
            others = [client.post("/encode", content="s_nop 0\n" * lines).status_code for lines in (1, 100)]
        finally:
            marker.unlink(missing_ok=True)
        holding.result()
    assert (refused.status_code, refused.headers["retry-after"], others) == (503, "5", [200, 200])
    assert excessive.json()["error"]["code"] == "too-much-work"
    assert client.post("/encode?fields=false", content=large).status_code == 200


def test_a_job_past_the_time_limit_is_ended(client, monkeypatch):
    monkeypatch.setattr(jobs, "TIME_LIMIT", 0.1)
    with pytest.raises(jobs.StatusError, match="took more than"):
        client.portal.call(jobs.Lane(processes=1, queue=0).run, StayingClient(), time.sleep, 60)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_job_past_the_memory_limit_is_refused_and_the_next_one_runs(client):
    lane = jobs.Lane(processes=1, queue=0)
    with pytest.raises(jobs.StatusError, match="MiB of memory"):
        client.portal.call(lane.run, StayingClient(), bytes, jobs.MEMORY_LIMIT)
    assert client.portal.call(lane.run, StayingClient(), bytes, 2) == b"\0\0"
