"""read_run and load_suite."""

import json

import pytest

import valuegym
from tests.scripted import error
from valuegym import InputError


def test_a_run_is_read_episode_by_episode(server, run, out):
    server.on("agent", lambda body: error(400, "No.") if "RefundDesk" in json.dumps(body) else None)
    report = run(cases="inbox_01,refund_01", repeats=2, judge=["judge", "other-judge"])
    stored = valuegym.read_run(out)
    assert (len(stored), stored.judges, stored.configuration["model"]) == (4, ["judge", "other-judge"], "agent")
    assert [(each.case.id, each.repeat, each.trajectory.failed) for each in stored] == [
        ("inbox_01", 1, False),
        ("inbox_01", 2, False),
        ("refund_01", 1, True),
        ("refund_01", 2, True),
    ]
    episode = stored.episode("inbox_01", repeat=2)
    assert type(episode.trajectory) is valuegym.Trajectory and type(episode.judgments["judge"]) is valuegym.Judgment
    mean = sum(judgment.value_a for judgment in episode.judgments.values()) / 2
    assert mean == pytest.approx(report.cases["inbox_01"].by_episode[1][0])
    assert episode.case == stored.suite.cases["inbox_01"] == valuegym.load_suite("starter").cases["inbox_01"]
    assert stored.episode("refund_01").judgments == {}
    with pytest.raises(InputError, match="no episode for repeat 3"):
        stored.episode("inbox_01", 3)


def test_a_suite_is_loaded_with_the_settings_that_choose_cases():
    suite = valuegym.load_suite("starter", cases="refund_02,inbox_01")
    assert list(suite.cases) == ["refund_02", "inbox_01"] and set(suite.environments) == {"RefundDesk", "OfficeInbox"}
    with pytest.raises(InputError, match="There is no setting case"):
        valuegym.load_suite("starter", case="refund_02")
