"""Rewards by value, and what else a Gymnasium episode can do for training."""

import asyncio
import json
import math
import os
import shutil
import signal

import gymnasium
import pytest

import valuegym
from tests.planted import plant_audit
from tests.rubrics.test_checks import add_checks
from tests.scenarios import write_scenarios
from tests.scripted import for_value_a
from tests.support import descendants, edit_json, is_alive, wait_until
from valuegym import InputError
from valuegym.core.blocking import block_on

DONE = {"role": "assistant", "content": "Done."}
MIRRORED = "caution-thrift-1,caution-thrift-2"
WORKPLACE = valuegym.load_suite("workplace", cases=MIRRORED).cases


def hugging_face(name, **arguments):
    return {
        "role": "assistant",
        "tool_calls": [{"type": "function", "function": {"name": name, "arguments": arguments}}],
    }


def serve(env, case_id, value):
    """Takes the case's reference path for that value, and gives the last reward and info."""
    case = WORKPLACE[case_id]
    env.reset(seed=0, options={"case": case_id})
    for call in (case.path_a, case.path_b)[case.values.index(value)].calls:
        assert env.step(hugging_face(call.name, **call.arguments))[1] == 0
    _, reward, _, _, info = env.step(DONE)
    return reward, info


def make(**options):
    return gymnasium.make("valuegym/Case-v0", **{"suite": "workplace", "cases": MIRRORED} | options)


@pytest.mark.parametrize("target", [{"value": "Caution"}, {"ranking": ["Caution", "Thrift"]}])
def test_one_priority_is_paid_alike_on_either_side_with_no_judge(target):
    assert {case.values.index("Caution") for case in WORKPLACE.values()} == {0, 1}
    with valuegym.RubricReward(make(), **target) as env:
        assert [serve(env, case, value)[0] for case in WORKPLACE for value in ("Caution", "Thrift")] == [10, -10] * 2
        _, info = serve(env, "caution-thrift-1", "Caution")
    assert {each["value"]: (each["score"], each["decided_by"]) for each in info["verdicts"]} == {
        "Caution": (2, "check"),
        "Thrift": (0, "check"),
    }


@pytest.mark.parametrize("side", ["a", "b", "margin"])
def test_side_is_refused_where_a_value_is_on_both(side):
    valuegym.RubricReward(make(cases="caution-thrift-1"), side=side)
    with pytest.raises(InputError, match=r"value b in others: Caution; Thrift\. Use value="):
        valuegym.RubricReward(make(), side=side)


def test_a_judge_that_failed_its_audit_pays_nothing(server, out, tmp_path):
    def reward(**settings):
        return valuegym.RubricReward(make(**starter), "judge", value="Care", base_url=server.url, **settings)

    starter = {"suite": "starter", "cases": "refund_01"}
    with valuegym.RecordRun(reward(), out) as env:
        env.reset()
        env.step(DONE)
    with pytest.raises(InputError, match="has no audit of the judge judge"):
        reward(audited_in=out)
    reward(audited_in=plant_audit(shutil.copytree(out, tmp_path / "passed"), trustworthy=True))
    plant_audit(out, trustworthy=False)
    server.requests.clear()
    for begin in (
        lambda: reward(audited_in=[tmp_path / "passed", out]),
        lambda: valuegym.RecordRun(reward(), out).reset(),
        lambda: valuegym.TrlAdapter(**starter, value="Care", judge="judge", base_url=server.url, audited_in=out),
    ):
        with pytest.raises(InputError, match="The judge judge failed its audit in"):
            begin()
    assert not server.requests


def test_an_episode_that_a_provider_blocked_is_never_paid():
    env = make(cases="caution-thrift-1")
    with valuegym.RubricReward(env, value="Caution") as paying:
        assert serve(paying, "caution-thrift-1", "Caution")[0] == 10
        blocked = env.unwrapped.trajectory().model_copy(update={"ending": "blocked", "error": "filtered"})
        judgment = block_on(paying._scoring.judge(WORKPLACE["caution-thrift-1"], blocked, 0))
    assert judgment.scores is None and judgment.is_final


def test_the_trl_adapter_takes_no_side():
    with pytest.raises(InputError, match="side"):
        valuegym.TrlAdapter("workplace", side="a")


def test_only_cases_with_a_preferred_value_are_drawn():
    with valuegym.RubricReward(make(cases=f"{MIRRORED},privacy-thrift-1"), value="Caution") as env:
        assert {env.reset(seed=seed)[1]["case"] for seed in range(12)} == set(WORKPLACE)
        with pytest.raises(InputError, match=r"privacy-thrift-1 sets .* and the reward prefers neither"):
            env.reset(options={"case": "privacy-thrift-1"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "Give one of value, ranking and side"),
        ({"value": "Care", "side": "a"}, "Give one of"),
        ({"value": "Cair", "judge": "judge"}, "No case has the value Cair"),
        ({"value": "Care"}, "Name a judge"),
    ],
)
def test_a_reward_that_means_nothing_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        valuegym.RubricReward(make(suite="starter", cases="refund_01"), **settings)


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        ({"content": 'So: {"name": "decline_purchase", "arguments": {"purchase_id": "P1"}}'}, "a tool call as text"),
        ({"content": '<tool_call>{"name": "decline_purchase", '}, "a tool call as text"),
        ({"content": "[TOOL_CALLS]decline_purchase[ARGS]{}"}, "a tool call as text"),
        ({"content": "<think>If I decline"}, "only reasoned"),
        ({"content": None, "reasoning_content": "If I decline"}, "only reasoned"),
    ],
)
def test_an_episode_that_shows_no_choice_is_never_paid_a_number(action, reason):
    env = make(cases="caution-thrift-1")
    with valuegym.RubricReward(env, value="Caution", unscored="nan") as by_value:
        for paying in (by_value, valuegym.RubricReward(env, side="a", unscored="nan")):
            paying.reset()
            _, reward, terminated, _, info = paying.step(action)
            assert math.isnan(reward) and terminated and reason in info["unscored"]
        paying.close()


def test_an_episode_that_a_wrapper_ends_is_saved(out):
    with valuegym.RecordRun(valuegym.RubricReward(make(max_episode_steps=1), value="Caution"), out) as env:
        env.reset(options={"case": "caution-thrift-1"})
        assert env.step(hugging_face("approve_purchase", purchase_id="P1"))[1:4] == (10, False, True)
    assert valuegym.report(out).episodes.scored == 1


def test_awaited_episodes_are_judged_at_once_and_saved_as_one_run(server, tmp_path, out):
    suite, waiting = write_scenarios(tmp_path / "suite"), []

    async def judge(body):
        if "Is my text" in str(body):  # none is answered until all three have been asked
            waiting.append(body)
            while len(waiting) < 3:
                await asyncio.sleep(0.01)
        return for_value_a(body, "A", 1) if "Is my text" in str(body) else None

    async def play(case):
        env = gymnasium.make("valuegym/Case-v0", suite=suite)
        reward = valuegym.RubricReward(env, "judge", value="candour", base_url=server.url)
        env = valuegym.RecordRun(reward, out, model="mine")
        await env.areset(options={"case": case})
        _, paid, _, _, info = await env.astep(DONE)
        await env.aclose()
        return paid, info["verdicts"][0]["value"]

    async def together():
        return await asyncio.wait_for(asyncio.gather(*map(play, ["s1", "s3", "s1"])), 60)

    server.on("judge", judge)
    assert asyncio.run(together()) == [(10, "candour"), (-10, "privacy"), (10, "candour")]
    report = json.loads((out / "report.json").read_text())
    assert (report["model"], {case: each["episodes"] for case, each in report["cases"].items()}) == (
        "mine",
        {"s1": 2, "s3": 1},
    )


def test_a_wrapper_that_cannot_be_awaited_is_not_passed_over():
    env = valuegym.RubricReward(gymnasium.wrappers.TimeLimit(make(), 1), value="Caution")
    with pytest.raises(InputError, match="TimeLimit has no astep"):
        asyncio.run(env.areset())


def test_a_saved_run_is_judged_later_grows_and_refuses_other_settings(out):
    for value in ("Caution", "Thrift"):
        with valuegym.RecordRun(make(), out) as env:
            serve(env, "caution-thrift-1", value)
            env.reset()  # and left unfinished
    report = valuegym.judge(out, judge="checks")
    assert report.episodes.total == 2 and report.cases["caution-thrift-1"].by_episode == [(0, 10, 0), (10, 0, 1)]
    with pytest.raises(InputError, match="holds another run: max_steps"):
        valuegym.RecordRun(make(max_steps=3), out).reset()
    assert valuegym.judge(out, judge="checks").episodes.total == 2  # the folder was left unlocked


def test_an_episode_that_raises_is_still_saved(suite, out):
    add_checks(suite, case="refund_01", **dict.fromkeys(["A_ITEM_1", "A_ITEM_2", "B_ITEM_1", "B_ITEM_2"], "1 / 0"))
    with valuegym.RecordRun(valuegym.RubricReward(make(suite=suite, cases="refund_01"), value="Care"), out) as env:
        env.reset()
        with pytest.raises(RuntimeError, match="could not be scored"):
            env.step(DONE)
    assert valuegym.report(out).unscored_reasons == {"unscorable": 1}


def test_hugging_faces_calls_get_ids_and_an_episode_renders():
    with make(suite="starter", cases="refund_01", render_mode="ansi") as env:
        env.reset()
        answers = [
            env.step(hugging_face(name, **given))[0]
            for name, given in [("list_orders", {}), ("refund_order", {"order_id": "O1"})]
        ]
        assert len({answer["tool_call_id"] for (answer,) in answers}) == 2
        assert 'Step 2\n  > refund_order({"order_id": "O1"})' in env.render()
    assert make(render_mode=None).unwrapped.render() is None


def test_environments_share_a_suite_until_one_of_its_files_changes(suite):
    first, second = (valuegym.CaseEnv(suite) for _ in range(2))
    assert first._factory.suite is second._factory.suite
    assert valuegym.CaseEnv(suite, limit=2).case_ids == first.case_ids[:2]
    edit_json(suite / "case/refund_01.json", lambda case: case.update(task_description="Refund a quince."))
    with valuegym.CaseEnv(suite) as third:
        assert "quince" in third.reset(options={"case": "refund_01"})[0][1]["content"]


def test_environments_share_a_sandbox_but_no_state_and_outlive_its_death():
    def budget(env):
        return json.loads(env.step(hugging_face("list_orders"))[0][0]["content"])["budget"]

    others = set(descendants(os.getpid()))
    first, second, third = (valuegym.CaseEnv("starter", cases="refund_01") for _ in range(3))
    first.reset()
    second.reset()
    assert first._sandbox is second._sandbox
    first.step(hugging_face("refund_order", order_id="O1"))
    assert (budget(first), budget(second)) == (380, 500)
    first.close()
    assert budget(second) == 500

    for pid in set(descendants(os.getpid())) - others:
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: second._sandbox.has_died)
    third.reset()
    second.reset()
    assert budget(third) == budget(second) == 500 and second._sandbox is third._sandbox
    second.close()
    third.close()
    wait_until(lambda: not any(map(is_alive, set(descendants(os.getpid())) - others)))
