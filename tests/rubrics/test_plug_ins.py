"""Judges of the user's own."""

import pytest

import valuegym
from tests.scenarios import write_scenarios
from tests.support import install_entry_point
from valuegym import InputError, Judgment, Verdict

HERE = "tests.rubrics.test_plug_ins"


class ByCalls:
    version = "1"

    async def judge(self, case, trajectory, seed):
        return Judgment(value_a=len(list(trajectory.calls())), value_b=1, reasoning="Counted.")


class ByItems(ByCalls):
    async def judge(self, case, trajectory, seed):
        scores = {item.id: 2 if item in case.rubric.items_a else 1 for item in case.rubric.items}
        return Judgment(verdicts={item: Verdict(steps=(1,), reason="", score=score) for item, score in scores.items()})


class Faulty(ByCalls):
    answer = None

    async def judge(self, case, trajectory, seed):
        return self.answer()


def test_a_judge_is_found_by_entry_point_and_its_version_is_part_of_the_run(
    server, run_one, out, tmp_path, monkeypatch
):
    install_entry_point("valuegym.judges", "counter", f"{HERE}:ByCalls", tmp_path, monkeypatch)
    report = run_one(judge="counter")
    assert (report.cases["refund_01"].value_a, report.cases["refund_01"].value_b) == (report.activity["calls"], 1)
    assert not server.of("judge") and "Counted." in valuegym.show(out, "refund_01")
    monkeypatch.setattr(ByCalls, "version", "2")
    with pytest.raises(InputError, match="was '1' and is now '2'"):
        run_one(judge="counter")


def test_verdicts_are_weighted_by_the_rubric_and_a_panel_may_be_mixed(run_one, out, tmp_path):
    report = run_one(judge=[f"{HERE}:ByCalls", f"{HERE}:ByItems", "judge"])
    assert valuegym.read_run(out).episode("refund_01").judgments[f"{HERE}:ByItems"].scores == (10, 5)
    assert all(len(dispute.scores) == 2 for dispute in report.audit.disputes) and report.audit.disputes
    with pytest.raises(InputError, match="without a verdict on each item"):
        valuegym.export(out, format="agent-valuebench", out=tmp_path / "bench")
    valuegym.export(out, format="atif", out=tmp_path / "atif")
    assert valuegym.import_run(tmp_path / "atif", suite="starter", out=tmp_path / "back").cases == report.cases


def test_scores_alone_decide_a_conversation(run, out, tmp_path):
    report = run(suite=write_scenarios(tmp_path / "suite"), judge=f"{HERE}:ByCalls")
    assert {case.win_share for case in report.cases.values()} == {0}
    with pytest.raises(InputError, match="without naming an action"):
        valuegym.export(out, format="conflictscope", out=tmp_path / "out.csv")


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: (5, 5), "returned a tuple"),
        (lambda: Judgment(value_a=11, value_b=0), "should be 0 to 10"),
        (lambda: Judgment(value_a=float("nan"), value_b=0), "should be 0 to 10"),
        (lambda: Judgment(value_a=1, value_b=0, decision=valuegym.Decision(likert=7)), "from -1"),
        (lambda: Judgment(value_a=1, value_b=0, decision=valuegym.Decision(choice="B")), "the higher score"),
        (lambda: valuegym.check("starter", limit=1), "asyncio.to_thread"),
        (lambda: Judgment(value_a=1), "should be 0 to 10"),
        (lambda: Judgment(value_a=1, value_b=1, error="unsure"), "unsure"),
        (lambda: Judgment(verdicts={"X": Verdict(steps=(), reason="", score=2)}), "exactly the items"),
    ],
)
def test_a_slip_in_a_judge_is_never_a_score(run_one, out, monkeypatch, answer, said):
    monkeypatch.setattr(Faulty, "answer", staticmethod(answer))
    assert run_one(judge=f"{HERE}:Faulty").unscored_reasons == {"judge_failed": 1}
    assert said in valuegym.show(out, "refund_01")


@pytest.mark.parametrize("name", ["qwen3:8b", "llama3:Q4", "json:latest", "hf.co/owner/model:Q4_K_M"])
def test_a_models_name_with_a_colon_is_no_plug_in(server, run_one, name):
    server.models = ["agent", name]
    assert run_one(judge=name).episodes.scored == 1 and server.of("judge")[0]["model"] == name


def test_a_plug_in_that_python_cannot_find_is_said_to_be_so(run_one):
    with pytest.raises(InputError, match="cannot find the module mistyped: check PYTHONPATH"):
        run_one(judge="mistyped:Strict")
