"""A writer holds its own files, leaves no others behind, and keeps what it has paid for."""

import asyncio
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import valuegym
from tests.scripted import completion, counted, default_answer
from tests.support import rows
from valuegym import RunStopped
from valuegym.core.folders import atomic_path, replace_file

KILLED_WHILE_WRITING = """
import os, pathlib, sys
from valuegym.core.folders import replace_file
replace_file(pathlib.Path(sys.argv[1]), (os.kill(os.getpid(), 9) for _ in "x"))
"""


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("role", "is_kept"), [("probe", True), ("agent", True), ("judge", True), ("agent", False)])
def test_a_run_whose_folder_is_taken_away_never_touches_the_next(run_scenario, new_server, out, role, is_kept):
    slow, asked, released = new_server(), threading.Event(), threading.Event()

    async def held_back():
        asked.set()
        await asyncio.to_thread(released.wait, 60)

    slow.on(role, lambda body: held_back())
    moved = out.with_name("moved")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(run_scenario, base_url=slow.url)
        assert asked.wait(60)
        out.rename(moved) if is_kept else shutil.rmtree(out)
        run_scenario(model="user")
        second = contents(out)
        released.set()
        with pytest.raises(RunStopped, match=r"was moved or removed.*name the folder where it is now\.$"):
            first.result()
    assert contents(out) == second
    assert run_scenario(out=moved).episodes.scored == 1


def test_a_journal_that_is_cut_under_its_writer_stops_the_run(server, run_scenario, out):
    run_scenario()
    server.on("agent", lambda body: (out / "episodes.jsonl").unlink())
    with pytest.raises(RunStopped, match=r"episodes\.jsonl was cut or removed"):
        run_scenario(repeats=2)


def test_the_draft_of_a_killed_writer_goes_and_that_of_a_live_one_stays(run_scenario, out):
    run_scenario()
    whole = contents(out)
    for next_command in (run_scenario, lambda: valuegym.report(out)):
        subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, out / "report.html"], check=False)
        assert whole.items() < contents(out).items()
        next_command()
        assert contents(out).keys() == whole.keys()
    with atomic_path(out / "slow") as draft:
        draft.write_text("Under way.")
        replace_file(out / "quick", ["Done."])
    assert (out / "slow").read_text() == "Under way."


def test_a_spent_budget_keeps_what_was_in_flight_and_says_what_was_used(server, run_scenario, out, caplog):
    run_scenario(repeats=12, no_judge=True)

    def cheap_and_then_dear(body):  # the first goes alone, and what it costs decides how many follow
        earlier = len(server.of("judge")) - 1
        return asyncio.sleep(earlier / 20, counted(default_answer(body), 1990 if earlier else 10))

    server.on("judge", cheap_and_then_dear)
    server.requests.clear()
    with pytest.raises(RunStopped, match="--token-budget of 2,000 is spent") as stopped:
        valuegym.judge(out, judge="judge", base_url=server.url, no_audit=True, token_budget=2000, concurrency=4)
    asked, probing = len(server.of("judge")), 110 * len(server.of("probe"))
    assert 5 <= asked == len(rows(out / "judgments.jsonl")) < 12
    assert f"it used {20 + 2000 * (asked - 1) + probing:,}" in str(stopped.value)

    server.requests.clear()
    assert (
        valuegym.judge(out, judge="judge", base_url=server.url, no_audit=True, token_budget=2000).episodes.scored == 12
    )
    assert f"it used {20 + 2000 * (11 - asked) + probing:,}" in caplog.text


def test_replies_that_are_thrown_away_count_against_the_budget(server, run_one):
    server.on("judge", lambda body: completion("", tokens=5000))
    with pytest.raises(RunStopped, match="--token-budget of 4,000 is spent"):
        run_one(token_budget=4000)
    assert len(server.of("judge")) == 1
