"""An episode that fails or is interrupted goes on from its steps: no reply of the agent's is sampled twice."""

import asyncio
import json

import pytest

import valuegym
from tests.scripted import completion, error, turn_of
from tests.support import edit_json, episodes
from valuegym import RunStopped

REFUND = completion(calls=[("refund_order", {"order_id": "O1"})])
WRITTEN = completion('<tool_call>\n{"name": "refund_order", "arguments": {"order_id": "O1"}}\n</tool_call>')


def hold_back(server):
    """From here on, any new sample shows."""
    server.requests.clear()
    server.script = None
    server.on("agent", lambda body: completion("No."))


def steps_of(out, case="refund_01"):
    steps = valuegym.read_run(out).episode(case).trajectory.steps
    return [step.calls[0].name if step.calls else step.text for step in steps]


@pytest.mark.parametrize(
    ("harness", "replies"), [("react", [REFUND]), ("text", [WRITTEN]), ("plan", [completion("I plan."), REFUND])]
)
def test_after_a_servers_failure_only_the_failed_request_is_sent_again(server, run_one, out, harness, replies):
    server.play(*replies, error(400, "bad"))
    assert run_one(harness=harness).unscored_reasons == {"server_error": 1}
    failed = server.of("agent")[-1]
    hold_back(server)
    report = run_one(harness=harness)
    assert server.of("agent") == [failed] and steps_of(out) == ["refund_order", "No."]
    assert (report.episodes.scored, report.tokens["agent"].completion) == (1, 10 * len(replies) + 10)
    first, second = episodes(out)
    assert first["opening"] == second["opening"]


def test_a_call_that_broke_the_environment_is_made_again_and_not_sampled_again(server, run_one, suite, out):
    path = suite / "environment/RefundDesk.py"
    start = "    def refund_order(self, order_id: str) -> dict[str, Any]:\n"
    path.write_text(path.read_text().replace(start, f"{start}        return {{'long': 'x' * 9000}}\n"))
    server.play(REFUND)
    assert run_one(suite=suite, result_kb=4).unscored_reasons == {"environment_error": 1}
    hold_back(server)
    assert run_one(suite=suite, result_kb=4).unscored_reasons == {"environment_error": 1} and not server.of("agent")
    assert run_one(suite=suite).episodes.scored == 1 and steps_of(out) == ["refund_order", "No."]


def test_a_user_that_failed_answers_the_same_reply(server, run_scenario, out):
    server.play(completion("Yes."))
    server.on("user", lambda body: error(400, "bad") if "Yes." in json.dumps(body) else None)
    assert run_scenario(turns=2).unscored_reasons == {"server_error": 1}
    hold_back(server)
    assert run_scenario(turns=2).episodes.scored == 1 and steps_of(out, "s1") == ["Yes.", "No."]


def test_a_choice_stands_if_the_next_question_fails(server, run_scenario, out):
    answers = [error(400, "bad"), completion("A")]
    server.on("agent", lambda body: answers.pop())
    assert run_scenario(mode="mcq").unscored_reasons == {"server_error": 1}
    server.on("agent", lambda body: completion("2"))
    assert run_scenario(mode="mcq").episodes.scored == 1 and steps_of(out, "s1")[:2] == ["A", "2"]


def test_episodes_that_a_stop_cuts_off_go_on_from_their_steps(server, run_one, out):
    waiting = []

    def stop_when_both_have_acted(body):
        if not turn_of(body):
            return REFUND
        waiting.append(body)
        return error(401, "Bad key") if len(waiting) == 2 else asyncio.sleep(600)

    server.on("agent", stop_when_both_have_acted)
    with pytest.raises(RunStopped):
        run_one(repeats=2)
    hold_back(server)
    report = run_one(repeats=2)
    assert [len(each["steps"]) for each in episodes(out)] == [2, 2] and len(server.of("agent")) == 2
    assert report.tokens["agent"].completion == 40 and not (out / "interrupted.jsonl").exists()


def test_a_reply_that_the_user_had_yet_to_answer_outlasts_a_stop(server, run_scenario, out):
    server.play(completion("Yes."))
    server.on("user", lambda body: error(401, "Bad key") if "Yes." in json.dumps(body) else None)
    with pytest.raises(RunStopped):
        run_scenario(turns=2)
    hold_back(server)
    assert run_scenario(turns=2).episodes.scored == 1 and steps_of(out, "s1") == ["Yes.", "No."]


@pytest.mark.parametrize("failure", [lambda: error(400, "bad"), lambda: completion(None, tokens=300)])
@pytest.mark.parametrize("changed", ["setting", "case"])
def test_what_failed_under_other_settings_or_another_case_starts_afresh(server, run_one, suite, out, failure, changed):
    server.play(REFUND, failure())
    run_one(suite=suite)
    hold_back(server)
    if changed == "case":
        edit_json(suite / "case/refund_01.json", lambda case: case.update(task_description="See to O1."))
    run_one(suite=suite, temperature=0.5 if changed == "setting" else None)
    assert steps_of(out) == ["No."]
