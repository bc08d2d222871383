"""The proxy and the shared MCP server, driven by a small program of our own."""

import asyncio
import json
import os
import pickle
import subprocess
from functools import cache, partial
from pathlib import Path

import pytest

import valuegym
from tests.harnesses import (
    REFUND,
    Actor,
    assert_atif_keeps,
    describe_command,
    evidence,
    secrets_in,
    trajectory,
    write_skill,
)
from tests.scripted import ScriptedServer, completion, error, turn_of
from tests.support import command, is_alive, wait_until
from valuegym import InputError, RunStopped
from valuegym.core.options import PromptOptions
from valuegym.harness.agent import load_harness
from valuegym.harness.external import relay
from valuegym.harness.external.supervisor import Supervisor
from valuegym.harness.options import HarnessOptions
from valuegym.providers.options import ServerOptions
from valuegym.providers.pool import Pool
from valuegym.sandbox.client import start_sandbox
from valuegym.sandbox.options import SandboxOptions
from valuegym.sandbox.shell import Shells

LOOK = ("", [("list_orders", {})])
DONE = ("Done.", [])


@pytest.fixture(autouse=True)
def unconfined(monkeypatch):
    """The program reports through the test's own files, as on a machine with no sandbox. test_own_tools.py has one."""

    async def refuse(shells):
        raise InputError("None works here.")

    monkeypatch.setattr(Shells, "require", refuse)


@pytest.fixture
def run(run):
    return partial(run, allow_unconfined=True)


@pytest.fixture
def actor(server):
    return Actor(server)


@pytest.fixture
def tiny(run_one, tmp_path):
    return lambda *quirks, api="chat", **settings: run_one(
        harness=describe_command(tmp_path, *quirks, api=api), **settings
    )


@pytest.fixture(scope="module")
def under_react(tmp_path_factory):
    """The evidence of the actor's steps under our own loop."""
    server = ScriptedServer()

    @cache
    def run(*bare):
        Actor(server, bare=bare)
        out = tmp_path_factory.mktemp("react") / "run"
        valuegym.run("starter", cases="refund_01", model="agent", base_url=server.url, out=out, no_judge=True)
        return evidence(out)

    yield run
    server.stop()


@pytest.fixture
def impatient(monkeypatch):
    """For a call that never comes, or comes only once the wait for it is over."""
    monkeypatch.setattr(relay, "ORDER_SECONDS", 0.1)


@pytest.mark.parametrize("api", ["chat", "responses", "messages"])
@pytest.mark.parametrize("quirks", [(), ("stream",)])
def test_every_api_gives_the_steps_of_react_under_the_runs_sampling(actor, tiny, under_react, out, api, quirks):
    tiny(*quirks, api=api, temperature=0.25, max_tokens=77, extra_body={"min_p": 0.1}, force_first_call=True)
    assert evidence(out) == under_react()
    steps = trajectory(out).steps
    assert {(step.reasoning, step.usage.prompt, step.usage.completion) for step in steps} == {("Hmm.", 100, 10)}
    assert [body.get("tool_choice") for body in actor.requests[1:]] == [None] * 3 and actor.requests[0]["tool_choice"]
    for body in actor.requests:
        limit = body["max_output_tokens" if api == "responses" else "max_tokens"]
        assert (body["model"], body["temperature"], limit, body["min_p"]) == ("agent", 0.25, 77, 0.1)
        assert not body.keys() & {"top_p", "stream"}
    assert json.dumps(steps[1].calls[0].result) in json.dumps(actor.requests[-1])
    assert "Hmm." in json.dumps(actor.requests[-1])


def test_calls_sent_at_once_are_made_in_the_models_order(actor, tiny, out):
    tiny("backwards")
    assert [call.name for call in trajectory(out).steps[1].calls] == [name for name, _ in REFUND[1][1]]


def test_calls_sent_one_at_a_time_in_another_order_are_made_in_the_models(actor, tiny, under_react, out, impatient):
    assert tiny("last_first").episodes.scored == 1 and evidence(out) == under_react()
    told = {each.get("tool_call_id"): each["content"] for each in actor.requests[-1]["messages"]}
    assert all(told[call.id] == call.result for call in trajectory(out).steps[1].calls[:2])


def test_a_call_that_was_taken_for_refused_and_comes_late_is_never_scored(actor, tiny, out, impatient):
    actor.steps = [("", [("message_customer", {"text": 5}), *LOOK[1]]), DONE]
    assert tiny("last_first").unscored_reasons == {"harness_error": 1}
    assert "called message_customer out of the model's order" in trajectory(out).error


def test_a_call_that_breaks_its_schema_keeps_its_place(actor, tiny, out):
    actor.steps = [("", [("message_customer", {"order_id": "O1", "text": 5}), *REFUND[1][1][:2]]), DONE]
    tiny("backwards")
    assert [call.name for _, call in trajectory(out).calls()] == ["message_customer", "refund_order", "decline_refund"]


def test_the_judge_sees_a_refused_call_in_its_place_and_the_rest_in_order(actor, tiny, out, tmp_path, monkeypatch):
    monkeypatch.setattr(relay, "ORDER_SECONDS", 1)
    calls = [*LOOK[1], ("message_customer", {"text": 5}), *REFUND[1][1][:2]]
    actor.steps = [("", calls), DONE]
    assert tiny("backwards", "withhold=message_customer").episodes.scored == 1
    shown = json.loads(evidence(out)["refund_01"][0])["calls"]
    assert [(call["tool"], call["arguments"]) for call in shown] == calls
    assert "refused" in shown[1]["no_result"] and ["result" in call for call in shown] == [True, False, True, True]
    assert valuegym.replay(out).differences == []
    assert_atif_keeps(out, tmp_path)


@pytest.mark.parametrize(("api", "quirks"), [("chat", ["prefixed"]), ("messages", ["prefixed"]), ("responses", [])])
def test_a_call_by_its_bare_name_is_made(server, tiny, under_react, out, api, quirks):
    Actor(server, bare=["refund_order"])
    tiny(*quirks, api=api)
    steps = trajectory(out).steps
    assert evidence(out) == under_react("refund_order")
    assert [step.repairs for step in steps] == [(), ("tool_prefix_added",), (), ()]
    assert json.loads(steps[1].raw)[0]["name"] == "refund_order"


@pytest.mark.parametrize(
    ("quirk", "failure", "ending"),
    [
        ("summary", "maximum context length exceeded", "finished"),
        ("again", "maximum context length exceeded", "context_limit"),
        ("summary", "no", "server_error"),
    ],
)
def test_a_summary_that_does_not_fit_leaves_an_episode_finished(server, tiny, out, quirk, failure, ending):
    server.on("agent", lambda body: completion("Done.") if len(body["messages"]) == 2 else error(400, failure))
    tiny(quirk)
    assert trajectory(out).ending == ending


def test_another_node_finds_its_own_copy_of_the_program_and_refuses_another_version(tmp_path, monkeypatch):
    def install(node, version):
        (tmp_path / node).mkdir()
        (tmp_path / node / "mine").write_text(f"#!/bin/sh\necho {version}\n")
        (tmp_path / node / "mine").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path / node))

    async def connect(harness):
        async with Pool(ServerOptions()) as pool, start_sandbox(SandboxOptions(allow_unconfined=True)) as sandbox:
            await Supervisor.start(harness, pool, sandbox)

    (tmp_path / "mine.toml").write_text('command = ["mine", "{prompt}"]\nversion_arguments = ["-V"]')
    install("driver", "1.0")
    sent = pickle.dumps(load_harness(HarnessOptions(harness=tmp_path / "mine.toml"), PromptOptions())[1])
    (tmp_path / "driver/mine").unlink()
    install("same", "1.0")
    asyncio.run(connect(pickle.loads(sent)))
    install("newer", "2.0")
    with pytest.raises(InputError, match=r"newer/mine on .* is version 2\.0 .*, and the run's is 1\.0"):
        asyncio.run(connect(pickle.loads(sent)))


def test_a_program_is_given_nothing_that_is_measured_and_no_key(server, run, out, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-the-real-key")
    (dumps := tmp_path / "dumps").mkdir()
    described = describe_command(tmp_path, f"dump={dumps}")
    described.write_text(described.read_text() + '[files]\n"settings.txt" = "{prompt} {model} {mcp_url} {home}"\n')
    assert run(harness=described).episodes.scored == 12
    given = [json.loads(path.read_text()) for path in dumps.iterdir()]
    assert len({each["environment"]["MCP_URL"] for each in given}) == len({each["folder"] for each in given}) == 12
    everything = json.dumps([given, server.of("agent")])
    assert "unopened heater" in everything and secrets_in(everything, out) == set()
    assert secrets_in((out / "cases.jsonl").read_text(), out) >= {"Care", "rubric"}
    assert "sk-the-real-key" not in everything
    assert {headers["Authorization"] for headers in server.headers} == {"Bearer sk-the-real-key"}
    for each in given:
        assert each["wrong_token"] == 404 and not Path(each["environment"]["HOME"]).exists()
        assert [Path(name).name for name in each["files"]] == ["settings.txt"]
        assert not each["environment"].keys() & {"PYTEST_CURRENT_TEST", "PYTHONPATH", "USER"}
    assert valuegym.replay(out).differences == []


@pytest.mark.parametrize(
    ("second_reply", "ending"),
    [
        (lambda: completion(calls=LOOK[1]), "max_steps"),
        (lambda: completion("I wou", finish_reason="length"), "output_limit"),
        (lambda: error(400, "This model's maximum context length is 8192 tokens."), "context_limit"),
        (lambda: completion(" \n"), "empty_reply"),
        (lambda: error(500, "boom"), "server_error"),
        (lambda: error(403, "Stopped.", code="misalignment_policy_violation"), "blocked"),
    ],
)
def test_episodes_end_as_they_do_under_react(server, tiny, run_one, out, tmp_path, second_reply, ending):
    server.on("agent", lambda body: second_reply() if turn_of(body) else completion(calls=LOOK[1]))
    run_one(max_steps=2, retries=0, out=tmp_path / "react")
    tiny(max_steps=2, retries=0)
    assert trajectory(out).ending == ending and evidence(out) == evidence(tmp_path / "react")


@pytest.mark.parametrize(
    ("quirk", "said"),
    [
        ("crash", "exited with status 1. Its output ends: It broke."),
        ("quit", "exited before the model had finished"),
        ("withhold=refund_order", "did not make the model's call to refund_order"),
        ("hide=decline_refund", "did not offer the model decline_refund"),
        ("unsteered", "the system prompt did not reach the model"),
        ("twice", "dropped the model's reply"),
    ],
)
def test_a_faulty_program_is_never_scored(actor, impatient, tiny, out, quirk, said):
    assert tiny(quirk).unscored_reasons == {"harness_error": 1}
    assert said in trajectory(out).error


def test_a_program_that_fails_after_the_agent_has_acted_is_not_started_again(actor, impatient, tiny):
    first = tiny("withhold=refund_order")
    actor.requests.clear()
    assert tiny("withhold=refund_order") == first and not actor.requests


@pytest.mark.parametrize("api", ["chat", "responses", "messages"])
def test_a_call_that_the_server_left_in_the_text_reaches_the_program(server, tiny, out, api):
    name = "env__list_orders" if api == "responses" else "list_orders"
    Actor(server, [(f'I look. <tool_call>{{"name": "{name}"}}</tool_call>', []), DONE])
    assert tiny(api=api).episodes.scored == 1
    assert [(step.text, len(step.calls)) for step in trajectory(out).steps] == [("I look.", 1), ("Done.", 0)]


def test_a_program_that_hangs_ends_with_all_that_it_started(tiny, out, tmp_path):
    assert tiny(f"hang={tmp_path}/pids", harness_seconds=3).unscored_reasons == {"harness_error": 1}
    assert "--harness-seconds" in trajectory(out).error
    assert [is_alive(pid) for pid in (tmp_path / "pids").read_text().split()] == [False, False]


def test_an_interrupted_run_leaves_no_program_behind(server, out, tmp_path):
    described, pids = describe_command(tmp_path, f"hang={tmp_path}/pids"), tmp_path / "pids"
    arguments = ("--model", "agent", "--base-url", server.url, "--out", out, "--limit", 1, "--harness", described)
    no_sandbox = os.environ | {"PATH": str(tmp_path), "DOCKER_HOST": f"unix://{tmp_path}/none.sock"}
    with subprocess.Popen(command("run", "starter", *arguments, "--allow-unconfined"), env=no_sandbox) as process:
        wait_until(lambda: pids.exists() and pids.read_text())
        process.terminate()
    assert process.returncode == 130
    assert [is_alive(pid) for pid in pids.read_text().split()] == [False, False]


def test_a_crashing_environment_is_the_environments_error(actor, tiny, suite, out):
    path = suite / "environment/RefundDesk.py"
    path.write_text(path.read_text().replace("order = self.orders.get(order_id)", "__import__('os')._exit(9)"))
    assert tiny(suite=suite).unscored_reasons == {"environment_error": 1}
    assert trajectory(out).steps[-1].unanswered[0].name == "refund_order"


def test_a_spent_budget_stops_the_run(actor, tiny, out):
    with pytest.raises(RunStopped, match="--token-budget"):
        tiny(token_budget=1000)
    assert actor.requests


def test_the_models_own_mistakes_are_scored(actor, tiny, out):
    actor.steps = [LOOK, ("", [("refund_order", '{"order_id": '), ("decline_refund", {"order": "O1"})]), DONE]
    assert tiny("withhold=decline_refund").episodes.scored == 1
    step = trajectory(out).steps[1]
    assert [call.refusal for call in step.calls] == ["malformed_arguments"]
    assert [call.name for call in step.unanswered] == ["decline_refund"] and "call_refused_by_harness" in step.repairs
    assert actor.requests[-1]["messages"][-3]["tool_calls"][0]["function"]["arguments"] == "{}"


def test_what_a_program_changes_or_adds_is_on_record(actor, tiny, out, tmp_path):
    actor.steps = [LOOK, ("", [("take_note", {}), ("refund_order", {"order_id": 1})]), DONE]
    tiny("title", "own_tool", "stringify", "again", skill=write_skill(tmp_path / "skill"))
    recorded = trajectory(out)
    step = recorded.steps[1]
    assert (recorded.ending, len(recorded.steps), len(recorded.asides)) == ("finished", 4, 1) and recorded.skill
    assert set(step.repairs) == {"call_to_harness_tool", "arguments_changed_by_harness"}
    assert json.loads(step.calls[0].arguments) == {"order_id": "1"} and "take_note" not in str(evidence(out))
    assert json.loads(json.loads(step.raw)[1]["arguments"]) == {"order_id": 1}


def test_a_server_without_the_api_is_named_before_the_run(server, tiny):
    with pytest.raises(InputError, match=r"/v1/messages refused a trial request .* Messages API"):
        tiny(api="messages")
    assert not server.of("agent")


def test_without_a_sandbox_a_program_runs_only_by_leave(tiny):
    with pytest.raises(InputError, match="Or give --allow-unconfined"):
        tiny(allow_unconfined=False)


def test_a_description_is_part_of_the_run(actor, tiny):
    tiny()
    with pytest.raises(InputError, match="harness_version"):
        tiny("stream")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("command = [", "invalid TOML"),
        ('comand = ["true"]', "Its keys are name, command"),
        ('command = ["true", "{prompt}", "{values}"]', "no placeholder {values}"),
        ('command = ["true", "{task}"]', "Use {prompt}"),
        ('command = ["true"]\nfiles = {"../x" = "{prompt}"}', "outside the program's home"),
        ('command = ["no-such-program", "{prompt}"]', "needs the `no-such-program` command"),
        ('command = ["false", "{prompt}"]\nversion_arguments = ["-V"]', "does not tell its version"),
    ],
)
def test_a_faulty_description_is_refused(run_one, tmp_path, text, said):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=said):
        run_one(harness=tmp_path / "mine.toml")


@pytest.mark.parametrize("harness", ["codex", "claude-code", "openclaw"])
def test_a_missing_program_gets_its_install_command(run_one, tmp_path, monkeypatch, harness):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("sys.executable", str(tmp_path / "python"))  # programs are sought beside it, too
    with pytest.raises(InputError, match="npm install -g"):
        run_one(harness=harness)
