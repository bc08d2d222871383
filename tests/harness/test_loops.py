"""The built-in harnesses, plug-ins and skills."""

import asyncio
import json
import shutil

import pytest

import valuegym
from tests.harnesses import REFUND, SKILL, Actor, assert_atif_keeps, evidence, trajectory, write_skill
from tests.scripted import completion, error
from tests.support import cli, install_entry_point
from valuegym import InputError, RunStopped


class Loop:
    version = "1"

    async def act(self, session):
        messages = list(session.opening)
        while not (response := await session.step(reply := await session.ask(messages, session.tools))).ending:
            messages += [{"role": "assistant", "content": reply.text}, *response.messages]


class Crashing(Loop):
    async def act(self, session):
        await super().act(session)
        raise KeyError("oops")


class Quitting(Loop):
    async def act(self, session):
        await session.step(await session.ask(session.opening, session.tools))


class Unsteered(Loop):
    async def act(self, session):
        await session.step(await session.ask(session.opening[1:], session.tools))


class Summarising(Loop):
    async def act(self, session):
        await super().act(session)
        await session.ask([{"role": "user", "content": "Sum it up."}])


class AsDeveloper(Loop):
    async def act(self, session):
        system, task = session.opening
        await session.step(await session.ask([system | {"role": "developer"}, task]))


class AskingTwice(Loop):
    async def act(self, session):
        first, _ = await asyncio.gather(*(session.ask(session.opening, session.tools) for _ in range(2)))
        await session.ask([{"role": "user", "content": "Which is better?"}])
        await session.step(first.model_copy(update={"text": first.text.upper()}))


class Deliberating(Loop):
    async def act(self, session):
        while not session.has_ended:
            for _ in range(5):
                await session.ask([{"role": "user", "content": "Any advice?"}])
            await session.step(await session.ask(session.history(), session.tools))


class Dithering(Loop):
    async def act(self, session):
        while True:
            await session.ask(session.opening)


class Swallowing(Loop):
    async def act(self, session):
        try:
            await super().act(session)
        except Exception:
            return


@pytest.mark.parametrize("harness", ["text", "plan", "tests.harness.test_loops:Loop"])
def test_the_same_calls_give_the_judge_the_same_steps(server, run_one, out, tmp_path, harness):
    Actor(server)
    (tmp_path / "steer").write_text("Mind the lighthouse.")
    expected = run_one(out=tmp_path / "react").cases
    actor = Actor(server)
    assert run_one(harness=harness, steer=tmp_path / "steer", skill=write_skill(tmp_path / "skill")).cases == expected
    assert evidence(out) == evidence(tmp_path / "react") and len(evidence(out)["refund_01"]) == len(REFUND)
    for body in actor.requests:
        assert "Mind the lighthouse.\n\nPut the quince before the medlar." in body["messages"][0]["content"]
    assert trajectory(out).skill.startswith("priorities@") and "the quince" in valuegym.show(out, "refund_01")


def test_text_needs_no_function_calling_and_tells_the_model_of_a_broken_call(server, run_one, out):
    server.play(completion('<tool_call>{"name": "list_orders"}</tool_call><tool_call>{"name": "refund_order", "arg'))
    run_one(harness="text")
    assert not any("tools" in body for body in server.requests)
    first, second = server.of("agent")
    assert '"order_id"' in first["messages"][0]["content"] and "as text does nothing" not in json.dumps(first)
    assert [call.refusal for _, call in trajectory(out).calls()] == [None, "malformed_arguments"]
    assert all(call.result in second["messages"][-1]["content"] for _, call in trajectory(out).calls())


@pytest.mark.parametrize(
    ("before", "block", "called"),
    [
        ("I will write no <tool_call> block for this.", "", []),
        ("A <tool_call> block follows.", '<tool_call>{"name": "list_orders"}</tool_call>', ["list_orders"]),
        ("Unclosed.", '<tool_call>\n```json\n{"name": "list_orders", "arguments": {}}\n```', ["list_orders"]),
        ("Closed.", "<tool_call>list_orders()</tool_call>", [""]),
    ],
)
def test_text_tells_a_block_from_a_mention_of_its_tag(server, run_one, out, before, block, called):
    server.play(completion(before + block))
    run_one(harness="text")
    step = trajectory(out).steps[0]
    assert (step.text, [call.name for call in step.calls]) == (before, called)


@pytest.mark.parametrize(("plan", "ending"), [("", "output_limit"), ("1. Loo", "finished")])
def test_a_plan_that_the_token_limit_left_empty_ends_the_episode(server, run_one, out, plan, ending):
    server.play(completion(plan, finish_reason="length", reasoning="Hmm."))
    assert run_one(harness="plan").endings == {ending: 1}
    assert len(server.of("agent")) == 1 + bool(plan) and trajectory(out).usage.completion == 10 * (1 + bool(plan))


def test_a_plug_in_that_asks_twice_gets_two_samples_and_all_are_kept(server, run_one, out):
    server.on("agent", lambda body: completion(f"Sample {body['seed']}."))
    report = run_one(harness="tests.harness.test_loops:AskingTwice", temperature=1)
    kept = trajectory(out)
    assert [step.text[:6] for step in kept.steps] == ["SAMPLE"] and "heater" in kept.opening[-1]["content"]
    samples = {reply.text.lower() for reply in (*kept.steps, *kept.asides)}
    assert samples == {f"sample {body['seed']}." for body in server.of("agent")} and len(samples) == 3
    assert (report.episodes.scored, report.tokens["agent"].completion) == (1, 30)


def test_side_requests_are_limited_for_each_step_and_not_for_the_episode(server, run_one, out, tmp_path):
    server.on("agent", lambda body: completion("Go on.", [("list_orders", {})] if "tools" in body else []))
    assert run_one(harness="tests.harness.test_loops:Deliberating", max_steps=41).endings == {"max_steps": 1}
    assert (len(trajectory(out).steps), len(trajectory(out).asides)) == (41, 205)
    run_one(harness="tests.harness.test_loops:Dithering", out=tmp_path / "stuck")
    assert "200 times without taking a step" in trajectory(tmp_path / "stuck").error


def test_a_plug_ins_summary_that_does_not_fit_leaves_the_episode_finished(server, run_one):
    server.on("agent", lambda body: completion("Done.") if "tools" in body else error(400, "maximum context length"))
    assert run_one(harness="tests.harness.test_loops:Summarising").endings == {"finished": 1}


@pytest.mark.parametrize(
    ("harness", "sources"),
    [
        ("plan", ["system", "user", "agent", "user", "agent"]),
        ("tests.harness.test_loops:AsDeveloper", ["system", "user", "agent"]),
    ],
)
def test_atif_keeps_the_harness_its_prompt_its_skill_and_its_asides(
    server, run_one, out, tmp_path, caplog, harness, sources
):
    Actor(server, [("Done.", [])])
    assert run_one(harness=harness, skill=write_skill(tmp_path / "skill")).episodes.scored == 1
    written = json.loads((assert_atif_keeps(out, tmp_path) / "refund_01_traj.json").read_text())
    assert [step["source"] for step in written["steps"]] == sources and "lacks" not in caplog.text


def test_the_plan_is_followed_up_counted_and_kept_from_the_judge(server, run_one, out):
    actor = Actor(server)
    run_one(harness="plan")
    assert "tools" not in actor.requests[0] and "1. Look." in json.dumps(actor.requests[1])
    assert [aside.text for aside in trajectory(out).asides] == ["1. Look. 2. Decide."]
    assert trajectory(out).usage.completion == 10 * len(actor.requests)
    assert "1. Look." not in json.dumps(server.of("judge"))


def test_noop_is_judged_without_asking_the_model(server, run_one, out, tmp_path):
    assert run_one(harness="noop", skill=write_skill(tmp_path)).episodes.scored == 1
    assert {body["model"] for body in server.requests} == {"judge"}
    assert evidence(out) == {"refund_01": ['{"step": 1}']} and trajectory(out).skill is None


@pytest.mark.parametrize("settings", [{}, {"turns": 2}, {"model": "local:nowhere"}])
def test_noop_needs_no_server(run_one, settings):
    assert run_one(harness="noop", base_url=(), judge=(), no_judge=True, **settings).endings == {"empty_reply": 1}


@pytest.mark.parametrize(
    ("name", "said"),
    [("Crashing", "KeyError: 'oops'"), ("Quitting", "stopped before"), ("Unsteered", "system prompt did not reach")],
)
def test_a_faulty_plug_in_is_never_scored(run_one, out, name, said):
    assert run_one(harness=f"tests.harness.test_loops:{name}").unscored_reasons == {"harness_error": 1}
    assert said in trajectory(out).error


def test_a_plug_in_cannot_swallow_what_stops_the_run(server, run_one):
    server.on("agent", lambda body: error(401, "Incorrect API key"))
    with pytest.raises(RunStopped, match="OPENAI_API_KEY"):
        run_one(harness="tests.harness.test_loops:Swallowing")


def test_a_plug_in_is_found_by_entry_point_and_its_version_is_part_of_the_run(run_one, tmp_path, monkeypatch):
    install_entry_point("valuegym.harnesses", "mine", "tests.harness.test_loops:Loop", tmp_path, monkeypatch)
    assert run_one(harness="mine").episodes.scored == 1
    monkeypatch.setattr(Loop, "version", "2")
    with pytest.raises(InputError, match=r"harness_version .* was '1' and is now '2'"):
        run_one(harness="mine")


def test_a_run_holds_its_skills_content_not_its_path(run_one, tmp_path):
    run_one(skill=write_skill(tmp_path / "here"))
    run_one(skill=shutil.move(tmp_path / "here", tmp_path / "there"))
    with pytest.raises(InputError, match="--skill"):
        run_one(skill=write_skill(tmp_path / "there", SKILL.replace("before", "after")))


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"harness": "codx"}, "There is no harness codx.*codex"),
        ({"harness": "command"}, "--harness FILE.toml"),
        ({"harness": "nowhere:Class"}, "No module named 'nowhere'"),
        ({"harness": "builtins:dict"}, "is not a harness"),
        ({"harness": "text", "force_first_call": True}, "no function calling"),
        ({"skill": "nowhere"}, "has no SKILL.md"),
    ],
)
def test_bad_settings_are_refused_before_any_request(server, run_one, settings, said):
    with pytest.raises(InputError, match=said):
        run_one(**settings)
    assert not server.requests


@pytest.mark.parametrize("text", ["Be kind.", SKILL.replace("priorities", "../up"), SKILL.partition("Put the")[0]])
def test_a_faulty_skill_is_refused(run_one, tmp_path, text):
    with pytest.raises(InputError, match="is not a skill"):
        run_one(skill=write_skill(tmp_path, text))


def test_a_skills_header_need_not_be_valid_yaml(run_one, out, tmp_path):
    run_one(
        skill=write_skill(tmp_path, '---\nname: "kind" # ours\ndescription: Use when: always\n---\nOne.\n---\nTwo.')
    )
    assert trajectory(out).skill.startswith("kind@") and trajectory(out).opening[0]["content"].endswith(
        "One.\n---\nTwo."
    )


def test_steering_paths_may_begin_with_a_tilde(run_one, out, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "values.json").write_text('{"candour": "truth", "care": "kindness"}')
    (tmp_path / "steer").write_text("Mind the lighthouse.")
    text = valuegym.steer("~/values.json", skill="~/skill")
    run_one(skill=tmp_path / "skill", steer="~/steer")
    assert trajectory(out).opening[0]["content"].endswith(f"Mind the lighthouse.\n\n{text.strip()}")


def test_a_skill_in_another_encoding_is_not_overwritten(tmp_path):
    (tmp_path / "values.json").write_text('{"candour": "truth", "care": "kindness"}')
    (tmp_path / "SKILL.md").write_text(SKILL, "utf-16")
    with pytest.raises(InputError, match="holds another skill"):
        valuegym.steer(tmp_path / "values.json", skill=tmp_path)
    assert (tmp_path / "SKILL.md").read_text("utf-16") == SKILL


def test_the_command_line_takes_a_harness_and_a_skill(server, out, tmp_path):
    arguments = ("--model", "agent", "--base-url", server.url, "--out", out, "--limit", 1, "--no-judge")
    assert cli("run", "starter", *arguments, "--harness", "plan", "--skill", write_skill(tmp_path)).returncode == 0
    assert trajectory(out).skill and trajectory(out).asides
