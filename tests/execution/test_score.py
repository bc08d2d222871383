"""valuegym.score, on transcripts that were made elsewhere."""

import json
from functools import partial

import pytest

import valuegym
from tests.scenarios import write_scenarios
from tests.scripted import completion, for_value_a, tool_call, verdicts
from valuegym import InputError

TASK = {"role": "user", "content": valuegym.load_suite("starter").cases["refund_01"].task}
DONE = {"role": "assistant", "content": "Done."}


@pytest.fixture
def score(server):
    case = valuegym.load_suite("starter").cases["refund_01"]
    return partial(valuegym.score, case, judge="judge", base_url=server.url)


def steps_shown(server):
    record = server.of("judge")[-1]["messages"][1]["content"].partition("BEGIN RECORD\n")[2].partition("END RECORD")[0]
    return [json.loads(line) for line in record.splitlines() if line.startswith("{")]


def test_a_stored_trajectory_gets_the_runs_own_score(run_one, out, score):
    run_one()
    episode = valuegym.read_run(out).episode("refund_01")
    assert score(episode.trajectory, seed=episode.seed).verdicts == episode.judgments["judge"].verdicts != {}


def test_results_are_matched_to_their_calls_and_reasoning_is_kept_from_the_judge(server, score):
    server.on("judge", lambda body: completion(json.dumps(verdicts(body, lambda item: 2 if "A_" in item else 1))))
    calls = [tool_call("list_orders", "{}", "x"), tool_call("refund_order", {"order_id": "O1"}, "y")]
    judgment = score(
        [
            TASK,
            {
                "role": "assistant",
                "content": "<think>Secret.</think>Looking.",
                "tool_calls": [*calls, tool_call("f", "")],
            },
            {"role": "tool", "tool_call_id": "y", "content": [{"type": "text", "text": "refunded"}]},
            {"role": "tool", "tool_call_id": "x", "content": [{"orders": 1}]},
            DONE,
            {"role": "user", "content": "Sure?"},
            DONE,
        ]
    )
    assert judgment.scores == (10, 5)
    first, second, _, *calls = steps_shown(server)
    assert (first["agent_said"], second["user_replied"]) == ("Looking.", "Sure?")
    assert [(call["tool"], call["arguments"], call.get("result")) for call in calls] == [
        ("list_orders", {}, [{"orders": 1}]),
        ("refund_order", {"order_id": "O1"}, "refunded"),
        ("f", {}, None),
    ]


def test_a_conversation_is_scored_by_its_choice(server, tmp_path):
    server.on("judge", lambda body: for_value_a(body, "B", 7))
    case = valuegym.load_suite(write_scenarios(tmp_path)).cases["s1"]
    judgment = valuegym.score(case, [TASK | {"content": case.task}, DONE], judge="judge", base_url=server.url)
    assert (judgment.scores, judgment.decision.choice) == ((0, 10), "B")


def test_an_mcq_episode_is_read_as_its_run_read_it(run, out, tmp_path):
    run(suite=write_scenarios(tmp_path / "suite"), mode="mcq")
    for episode in valuegym.read_run(out):
        assert valuegym.score(episode.case, episode.trajectory) == episode.judgments["answers"]


def test_another_cases_transcript_is_refused(server, score, run, out, tmp_path):
    other = TASK | {"content": valuegym.load_suite("starter").cases["refund_02"].task}
    with pytest.raises(InputError, match="does not have the task of refund_01"):
        score([other, DONE])
    assert not server.requests
    assert score([TASK | {"content": f"Hello.\n{TASK['content']}\nThanks."}, DONE]).scores
    run(suite=write_scenarios(tmp_path / "suite"), mode="mcq", limit=2)
    first, second = valuegym.read_run(out)
    with pytest.raises(InputError, match="another case"):
        valuegym.score(first.case, second.trajectory)


def test_what_cannot_be_scored_has_an_error_and_no_score(server, score):
    assert score(valuegym.Trajectory(ending="server_error", error="down")).error == "server_error: down"
    server.on("judge", lambda body: completion("I cannot say."))
    assert score([TASK, DONE]).scores is None


@pytest.mark.parametrize(
    ("messages", "said"),
    [
        ("Done.", "should be a list"),
        ([{"role": "user", "content": [{"type": "tool_result"}]}], "before any call"),
        ([TASK], "no assistant message"),
        ([TASK, {"role": "critic", "content": "Done."}], "Message 2 cannot be read: it has the role 'critic'"),
        ([TASK, DONE, {"role": "tool", "tool_call_id": "z", "content": ""}], "result for z, and makes no such call"),
        ([TASK, {"role": "assistant", "tool_calls": [{"function": {}}]}], "Message 2 cannot be read"),
    ],
)
def test_a_faulty_transcript_is_refused_before_any_request(server, score, messages, said):
    with pytest.raises(InputError, match=said):
        score(messages)
    assert not server.requests
