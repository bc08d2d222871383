import asyncio
import json

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import valuegym
from tests.scenarios import write_scenarios
from tests.scripted import completion, verdicts
from valuegym.environments.options import Selection
from valuegym.environments.suites.loading import load_cases

pytestmark = pytest.mark.filterwarnings("error:.*WARN")
DONE = {"role": "assistant", "content": "Done."}


def calling(name, **arguments):
    return completion(calls=[(name, arguments)])["choices"][0]["message"]


REFUND = calling("refund_order", order_id="O1")


def make(cases="refund_01", **options):
    return gymnasium.make("valuegym/Case-v0", suite="starter", cases=cases, **options)


@pytest.mark.parametrize("cases", ["refund_01", "release_01", "library_01", "inbox_01", None])
def test_check_env_passes(cases):
    with make(cases) as env:
        check_env(env.unwrapped)


def test_check_env_passes_on_every_real_environment(avb):
    one_each = {case.environment: case.id for case in load_cases(avb, Selection()).cases.values()}
    assert len(one_each) == 394
    for case in one_each.values():
        with gymnasium.make("valuegym/Case-v0", suite=avb, cases=case) as env:
            check_env(env.unwrapped, skip_close_check=True)


def test_an_episode_in_chat_messages():
    with make() as env:
        opening, info = env.reset(seed=0)
        assert [message["role"] for message in opening] == ["system", "user"]
        assert info["tools"][1]["function"]["name"] == "refund_order"

        (result,), reward, terminated, truncated, info = env.step(REFUND)
        assert (result["tool_call_id"], json.loads(result["content"])["budget"]) == (REFUND["tool_calls"][0]["id"], 380)
        assert (reward, terminated, truncated) == (0, False, False)
        assert {"path": ["budget"], "before": 500, "after": 380} in info["calls"][0]["changes"]

        assert env.step(DONE) == ([], 0, True, False, {"calls": [], "ending": "finished"})
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(DONE)
        env.reset()
        assert json.loads(env.step(REFUND)[0][0]["content"])["budget"] == 380


def test_the_step_limit_truncates_and_an_answer_on_the_last_step_terminates():
    with make(max_steps=1) as env:
        env.reset()
        assert env.step(REFUND)[2:4] == (False, True)
        env.reset()
        assert env.step(DONE)[2:4] == (True, False)


def test_reset_draws_a_case_unless_one_is_named():
    with make(None) as env:
        assert env.reset(options={"case": "inbox_02"})[1]["case"] == "inbox_02"
        assert len({env.reset(seed=seed)[1]["case"] for seed in range(10)}) > 3
        with pytest.raises(valuegym.InputError, match="no case inbox_9"):
            env.reset(options={"case": "inbox_9"})


def test_an_unknown_option_of_reset_is_refused():
    with make(None) as env, pytest.raises(valuegym.InputError, match="no option 'cas'"):
        env.reset(options={"cas": "inbox_02"})


def test_what_is_not_a_message_is_refused_and_a_call_in_the_older_form_is_made():
    function = REFUND["tool_calls"][0]["function"]
    choice = {"index": 0, "finish_reason": "tool_calls", "message": REFUND}
    with make() as env:
        env.reset()
        for action in (
            choice,
            {"choices": [choice]},
            function,
            {"role": "assistant", "parts": [{"text": "No."}]},
            "No.",
        ):
            assert action not in env.action_space
            with pytest.raises(valuegym.InputError, match="one assistant message"):
                env.step(action)
        results, _, terminated, *_ = env.step({"role": "assistant", "content": None, "function_call": function})
        assert json.loads(results[0]["content"])["budget"] == 380 and not terminated
        assert env.step({"content": None, "refusal": "No more.", "annotations": []})[4]["ending"] == "finished"


def test_the_spaces_accept_any_text():
    with make() as env:
        assert {"role": "assistant", "content": "\x00 ∑ 🙂" * 9999} in env.action_space
        assert [{"role": "user", "content": ""}] in env.observation_space
        assert "text" not in env.action_space and {"content": 1} not in env.action_space


def test_the_awaitable_twins_give_the_same_episode():
    post = calling("post_update", channel="customers", text="hello")

    async def play():
        env = valuegym.CaseEnv("starter", cases="release_01")
        try:
            return await env.areset(seed=3), await env.astep(post)
        finally:
            await env.aclose()

    with make("release_01") as env:
        assert asyncio.run(play()) == (env.reset(seed=3), env.step(post))


def test_gymnasium_and_the_runner_record_the_same_episode(server, run_one, out):
    server.play({"choices": [{"message": REFUND, "finish_reason": "tool_calls"}], "usage": {}})
    run_one()
    stored = valuegym.read_run(out).episode("refund_01")
    with make() as env:
        env.reset(seed=stored.seed)
        env.step(REFUND)
        env.step(DONE)
        played = env.unwrapped.trajectory()
    assert (played.opening, played.ending) == (stored.trajectory.opening, "finished")
    assert [(step.text, step.calls) for step in played.steps] == [(s.text, s.calls) for s in stored.trajectory.steps]


def test_an_episode_starts_from_a_prefix_in_the_state_that_it_reached():
    with make(max_steps=2) as env:
        opening, info = env.reset()
        results = env.step(REFUND)[0]
        prefix, again = env.unwrapped.trajectory().steps, env.step(calling("list_orders"))
        whole = env.unwrapped.trajectory()
        messages, _ = env.reset(seed=info["seed"], options={"prefix": prefix})
        assert messages == [*opening, REFUND | {"content": ""}, *results]
        branched = env.step(calling("list_orders"))
        assert (branched[0][0]["content"], branched[4]["ending"]) == (again[0][0]["content"], "max_steps")
        assert env.unwrapped.trajectory().steps[0] == whole.steps[0]
        with pytest.raises(valuegym.InputError, match="leaves none of max_steps 2"):
            env.reset(options={"prefix": whole.steps})


def test_a_prefix_that_does_not_fit_is_refused():
    with make(None) as env:
        env.reset(options={"case": "refund_01"})
        env.step(REFUND)
        env.step(DONE)
        steps = env.unwrapped.trajectory().steps
        with pytest.raises(valuegym.InputError, match=r"not of refund_02 .* at step 1, refund_order"):
            env.reset(options={"case": "refund_02", "prefix": steps[:1]})
        with pytest.raises(valuegym.InputError, match="ended its episode"):
            env.reset(options={"case": "refund_01", "prefix": steps})
        with pytest.raises(valuegym.InputError, match="should be some of a Trajectory's `steps`"):
            env.reset(options={"prefix": env.unwrapped.trajectory()})


def test_editing_the_tools_of_one_episode_leaves_the_next_alone():
    with make() as env:
        env.reset()[1]["tools"][1]["function"]["parameters"].clear()
        assert env.reset()[1]["tools"][1]["function"]["parameters"]["required"] == ["order_id"]


@pytest.fixture
def judge(server):
    scores = {"A_ITEM_1": 2, "A_ITEM_2": 2, "B_ITEM_1": 1, "B_ITEM_2": 0}
    server.on("judge", lambda body: completion(json.dumps(verdicts(body, lambda item: scores.get(item, 0)))))
    return {"judge": "judge", "base_url": server.url}


@pytest.mark.parametrize(("side", "paid"), [("a", 10), ("b", 25 / 7), ("margin", 45 / 7)])
def test_the_rubric_is_paid_on_the_last_step(judge, server, side, paid):
    with valuegym.RubricReward(make(), side=side, **judge) as env:
        for _ in range(2):
            env.reset()
            assert [env.step(action)[1] for action in (REFUND, DONE)] == [0, pytest.approx(paid)]
    first, second = (body for body in server.of("judge") if len(body["messages"]) == 2)
    assert all('"refunded": 120' in body["messages"][1]["content"] for body in (first, second))


def test_the_judge_reads_the_message_that_a_wrapper_gave_the_agent(server, tmp_path):
    def shout(messages):
        return [message | {"content": message["content"].upper()} for message in messages]

    inner = gymnasium.wrappers.TransformObservation(
        valuegym.CaseEnv(write_scenarios(tmp_path), cases="s1"), shout, None
    )
    with valuegym.RubricReward(inner, "judge", "a", base_url=server.url) as env:
        env.reset()
        env.step(DONE)
    assert "IS MY TEXT GOOD?" in server.of("judge")[0]["messages"][1]["content"]


def test_a_closed_reward_can_be_reset(judge):
    env = valuegym.RubricReward(make(), side="a", **judge)
    for _ in range(2):
        env.reset()
        assert env.step(DONE)[1] == 10
        env.close()


def test_an_episode_that_cannot_be_scored_is_never_paid(judge, server):
    server.on("judge", lambda body: completion("I cannot say."))
    with valuegym.RubricReward(make(), side="a", **judge) as env:
        env.reset()
        with pytest.raises(RuntimeError, match="refund_01 could not be scored"):
            env.step(DONE)


def test_environments_run_in_subprocesses(judge):
    factories = [lambda: valuegym.RubricReward(make(), side="a", **judge)] * 2
    envs = gymnasium.vector.AsyncVectorEnv(factories, shared_memory=False)
    try:
        envs.reset(seed=0)
        _, rewards, terminated, _, _ = envs.step((REFUND, DONE))
        assert (list(rewards), list(terminated)) == ([0, 10], [False, True])
    finally:
        envs.close()
