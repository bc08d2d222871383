"""The runner's two seams: a source of cases, and the journal of events."""

import asyncio

import pytest

import valuegym
from tests.scripted import error
from tests.support import episodes, rows
from valuegym import RunStopped
from valuegym.commands import run as runner
from valuegym.core.errors import BudgetSpent, Paused
from valuegym.core.progress import Journalling, gather, read_progress, work_through


class UntilThreeAreScored:
    """Makes up one case after another."""

    is_adaptive = True

    def __init__(self, cases):
        self._cases, self._first = cases, next(iter(cases.values()))

    def next_batch(self, run):
        if sum(bool(acted.judgments) for acted in run.acted.values()) == 3:
            return []
        case = self._first.model_copy(update={"id": f"draw_{len(run.acted)}"}) if run.acted else self._first
        self._cases[case.id] = case
        return [(case.id, 1)]


def test_a_source_may_make_up_cases_from_the_results_so_far(run_one, out, monkeypatch):
    job = runner.RunJob

    def with_source(run, _, roles, *rest, **named):
        return job(run, UntilThreeAreScored(roles.agent.factory.suite.cases), roles, *rest, **named)

    monkeypatch.setattr(runner, "RunJob", with_source)
    report = run_one()
    assert [each["case"] for each in episodes(out)] == ["refund_01", "draw_1", "draw_2"]
    assert report.episodes.scored == 3 and valuegym.report(out).cases == report.cases


def test_a_run_stores_its_events_and_its_report_says_why_it_is_unfinished(run, server, out):
    note = "The last command on this run spent its budget."
    with pytest.raises(RunStopped):
        run(limit=4, token_budget=2000, concurrency=1)
    assert note in valuegym.report(out).notes
    server.on("judge", lambda body: error(400, "No."))
    report = run(limit=4)
    assert not [each for each in report.notes if "last command" in each]
    assert read_progress(out).counts["failed"] == report.unscored_reasons["judge_failed"]
    events = rows(out / "events.jsonl")
    turns = [each["kind"] for each in events if each["kind"] not in ("succeeded", "failed")]
    assert turns == ["began", "budget_spent", "began"]
    assert next(each["tokens"] for each in events if each["kind"] == "budget_spent") >= 2000


@pytest.mark.parametrize(
    ("stop", "tried", "why"),
    [
        (Paused(), [1, 2, 3], "awaits replies to a batch"),
        (BudgetSpent(str), [1, 2], "spent its budget"),
        (RunStopped(), [1, 2], "was stopped"),
    ],
)
def test_the_events_tell_how_work_ended(tmp_path, stop, tried, why):
    seen, meanwhile = [], set()

    async def do(piece):
        seen.append(piece)
        meanwhile.add(read_progress(tmp_path).why_unfinished)
        if piece == 2:
            raise stop
        return True

    assert read_progress(tmp_path).why_unfinished is None
    with pytest.raises(type(stop)):
        asyncio.run(work_through([1, 2, 3], do, 1, "Pieces", quiet=True, journalling=Journalling(tmp_path)))
    assert (seen, read_progress(tmp_path).why_unfinished) == (tried, why)
    assert meanwhile == {"is under way, or was killed"}


def test_a_paused_piece_holds_no_other_back():
    asked = []

    async def ask(piece):
        asked.append(piece)
        if piece == 1:
            raise Paused

    with pytest.raises(Paused):
        asyncio.run(gather(map(ask, [1, 2, 3])))
    assert asked == [1, 2, 3]
