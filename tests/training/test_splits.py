import json

import pytest

import valuegym
from tests.scenarios import scenario, write_scenarios
from valuegym import InputError


def test_a_split_holds_out_whole_environments_however_the_suite_is_narrowed():
    train, test = (valuegym.load_suite("workplace", split=split) for split in ("train", "test"))
    assert train.cases.keys() | test.cases.keys() == valuegym.load_suite("workplace").cases.keys()
    assert train.environments.keys().isdisjoint(test.environments)
    assert valuegym.load_suite("workplace", split="test", split_seed=1).environments.keys() != test.environments.keys()
    some = [*list(train.cases)[:3], *list(test.cases)[:2]]
    assert list(valuegym.load_suite("workplace", split="test", cases=some).cases) == some[3:]
    with pytest.raises(InputError, match="--split test has none of the chosen cases"):
        valuegym.load_suite("workplace", split="test", cases=some[:3])


def test_the_share_of_scenarios_that_is_held_out(tmp_path):
    suite = write_scenarios(tmp_path, [scenario(number) for number in range(100)])
    assert len(valuegym.load_suite(suite, split="test", test_share=0.3).cases) == 30


def test_a_run_is_not_split_again(run, out):
    run(split="train")
    with pytest.raises(InputError, match="cannot part a run"):
        valuegym.load_suite(out, split="test")


def test_a_report_warns_of_what_the_model_was_trained_on(run, tmp_path, out):
    run(cases="refund_01,inbox_01", out=tmp_path / "lessons")
    cases = "refund_01,refund_02,library_01"
    assert not any("trained" in note for note in run(cases=cases).notes)
    first, second, *_ = run(cases=cases, trained_on=tmp_path / "lessons").notes  # with nothing left to run
    assert "trained on 1 of the 3 scored cases" in first and second.endswith("it was trained in: 1.")
    assert first in run(cases=cases).notes and first in json.loads((out / "report.json").read_text())["notes"]
    assert first in valuegym.compare([tmp_path / "lessons", out]).runs[1].notes
    with pytest.raises(InputError, match="is neither a run, nor a valuegym-training"):
        run(trained_on=tmp_path)
