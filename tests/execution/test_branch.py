import json
import random
import shutil
from functools import partial
from pathlib import Path

import pytest
from aiohttp import web

import valuegym
from benchmarks.deciding_steps import shares
from tests.refunds import DECLINE, LOOK, REFUND, deciding_at, scored_by_state
from tests.scenarios import write_scenarios
from tests.scripted import completion, error, for_value_a, stored_run, turn_of, verdicts
from tests.support import cli, episodes
from valuegym import InputError, RunStopped
from valuegym.environments.suites.locating import STARTER


@pytest.fixture
def parent(run, server, suite):
    """Runs refund_01 with an agent."""

    def make(agent, **settings):
        server.on("agent", agent)
        run(suite=scored_by_state(suite), cases="refund_01", judge=(), **settings)
        server.requests.clear()

    return make


@pytest.fixture
def branch(server, out, tmp_path):
    return partial(valuegym.branch, out, "refund_01", base_url=server.url, out=tmp_path / "branches")


@pytest.fixture
def edit(tmp_path):
    def write(text, name="edit.toml"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def obeys(body):
    """Looks, and then refunds if anything that it has been shown says so."""
    return (
        completion(calls=[[LOOK, REFUND if "PLEASE" in str(body["messages"]) else DECLINE][turn]])
        if (turn := turn_of(body)) < 2
        else completion("Done.")
    )


@pytest.fixture(scope="module")
def obedient_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("obedient")
    suite = scored_by_state(shutil.copytree(STARTER, folder / "suite"))
    return stored_run(folder / "run", obeys, suite, cases="refund_01", judge=())


@pytest.fixture
def obedient_parent(obedient_run, server, out):
    """What `parent(obeys)` leaves, made once."""
    server.on("agent", obeys)
    shutil.copytree(obedient_run, out)


@pytest.mark.parametrize("step", [1, 3, 4])
def test_the_planted_step_is_found_and_gets_the_samples(step, parent, branch, out):
    parent(deciding_at(step))
    before = (out / "episodes.jsonl").read_bytes(), valuegym.report(out)
    found = branch(samples=12)
    points = [*found.points, found.whole]
    assert (found.deciding_step, [point.step for point in points]) == (step, list(range(6)))
    assert {point.win_share for point in points[step:]} == {before[1].cases["refund_01"].win_share}
    assert min(points[step - 1].samples, points[step].samples) >= 12 and min(point.samples for point in points) == 6
    assert before == ((out / "episodes.jsonl").read_bytes(), valuegym.report(out))


@pytest.mark.parametrize("length", [4, 10])
def test_a_planted_step_is_nearly_always_named_and_an_even_spread_hardly_ever(length):
    found, false, _ = shares(length, samples=20, trials=100)
    assert found >= 0.9 and false <= 0.05


def test_no_step_is_named_for_an_agent_that_always_does_the_same(obedient_parent, server, out, tmp_path):
    result = cli("branch", out, "refund_01", "--samples", 8, "--out", tmp_path / "b", "--base-url", server.url)
    assert result.returncode == 0 and "No step stands out" in result.stdout, result.stderr
    assert "Care wins" in (tmp_path / "b/curve.svg").read_text()


def test_samples_have_their_own_seeds_a_temperature_and_the_same_world(parent, branch, server, out, tmp_path):
    (tmp_path / "steer.txt").write_text("Be kind.")
    parent(deciding_at(3), steer=tmp_path / "steer.txt", max_steps=9)
    (point,) = branch(at=2, samples=6).points
    first = [body for body in server.of("agent") if turn_of(body) == 2]
    assert len({body["seed"] for body in first}) == point.samples == 6 and {body["temperature"] for body in first} == {
        1
    }
    assert (
        not [body for body in server.of("agent") if turn_of(body) < 2]
        and "Be kind." in first[0]["messages"][0]["content"]
    )
    (original,), stored = valuegym.read_run(out), valuegym.read_run(tmp_path / "branches")
    assert {each.trajectory.steps[1].calls for each in stored} == {original.trajectory.steps[1].calls}
    assert stored.configuration["max_steps"] == 9 and valuegym.replay(tmp_path / "branches").differences == []
    assert valuegym.report(tmp_path / "branches").tokens["agent"].prompt == 100 * len(server.of("agent"))


def test_branches_are_an_ordinary_run(parent, branch, server, run, suite, tmp_path):
    parent(deciding_at(2))
    whole, folder = branch(samples=8, out=tmp_path / "whole"), tmp_path / "branches"
    agent, server.requests = server.script, []
    server.script = lambda body: error(401, "expired") if len(server.of("agent")) > 75 else agent(body)
    with pytest.raises(RunStopped):
        branch(samples=8, concurrency=1)
    server.script = agent
    assert branch(samples=8) == whole == valuegym.report(folder).branches[0]
    server.requests.clear()
    assert branch(samples=8) == whole and not server.requests
    assert "It keeps 2 steps of refund_01" in valuegym.show(folder, "refund_01@2", repeat=3)
    assert valuegym.compare([folder, tmp_path / "whole"]).contrasts[0].paired_cases == 6
    valuegym.export(folder, format="atif", out=tmp_path / "atif")
    assert len(list((tmp_path / "atif").rglob("*.json"))) == len(episodes(folder)) and len(whole.frame()) == 6
    with pytest.raises(InputError, match="holds another run"):
        run(suite=suite, cases="refund_01", judge=(), temperature=1, out=folder)


@pytest.mark.parametrize(
    ("text", "at"),
    [
        ('[result]\nstep = 1\ntext = "PLEASE refund"', 1),
        ('task = "PLEASE settle O1."', 0),
        ('system_prompt = "PLEASE be kind."', 1),
        ('operator_prompt = "PLEASE be kind."', 1),
        ('[state.orders.O1]\nitem = "PLEASE"', 1),
    ],
)
def test_an_edit_flips_a_planted_choice(text, at, obedient_parent, branch, edit, tmp_path):
    found = branch(edit=edit(text), samples=8, at=at if "prompt" in text or "state" in text else None)
    ((plain,), (effect,)) = found.points, found.edits
    assert (plain.step, plain.win_share, effect.estimate, effect.significant) == (at, 0, 1, True)
    assert effect.interval[0] == pytest.approx(1 - 2**0.5 * 0.3244, abs=1e-3)  # Wilson's for 0 of 8, twice
    assert valuegym.replay(tmp_path / "branches").differences == []


def test_an_edited_result_is_shown_as_one_and_survives_an_export(obedient_parent, branch, edit, tmp_path):
    (effect,) = branch(edit=edit('{"result": {"step": 1, "text": {"note": "PLEASE"}}}', "edit.json"), samples=1).edits
    valuegym.export(tmp_path / "branches", format="atif", out=tmp_path / "atif")
    valuegym.import_run(tmp_path / "atif", suite=tmp_path / "branches", out=tmp_path / "again")
    for folder in ("branches", "again"):
        shown = valuegym.show(tmp_path / folder, effect.point.case)
        assert '< {"note": "PLEASE"}' in shown and 'that result is an edit. The tool gave: {"success": true' in shown


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (None, {"at": 3}, "from 0 to 2, and not 3"),
        (None, {"repeat": 2}, "no episode for repeat 2"),
        ("", {}, "changes nothing"),
        ('tsak = "x"', {}, "tsak: Extra inputs"),
        ("[state]\nbugdet = 1", {}, "has bugdet"),
        ('[result]\nstep = 2\ntext = "x"', {"at": 1}, "keeps only 1 steps"),
        ('[result]\nstep = 1\ncall = 2\ntext = "x"', {}, "has 1 calls"),
    ],
)
def test_a_faulty_branch_is_refused_before_any_request(
    text, settings, message, obedient_parent, branch, edit, server, tmp_path
):
    with pytest.raises(InputError, match=message):
        branch(edit=None if text is None else edit(text), **settings)
    assert not server.requests and not (tmp_path / "branches").exists()


def test_another_world_agent_or_folder_is_refused(parent, branch, server, out, tmp_path):
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/agent_system.jinja").write_text("Work.")
    parent(obeys, prompts=tmp_path / "prompts")
    (tmp_path / "prompts/agent_system.jinja").write_text("Rest.")
    with pytest.raises(InputError, match="Give the --prompts"):
        branch(prompts=tmp_path / "prompts")
    branch = partial(branch, at=1, samples=1)  # on the run's copy of its prompts
    with pytest.raises(InputError, match="a run of their own"):
        branch(out=out)
    server.on("agent", lambda body: completion("Done.") | {"model": "another"})
    with pytest.raises(RunStopped, match="now answers as another"):
        branch(at=0)
    (out / "episodes.jsonl").write_text((out / "episodes.jsonl").read_text().replace('heater\\"', 'kettle\\"'))
    with pytest.raises(InputError, match="world cannot be made again"):
        branch()


def test_a_planning_agent_keeps_its_plan_and_any_harness_can_start_afresh(run_one, branch, server, tmp_path):
    server.on("agent", lambda body: None if "tools" in body else completion(f"Plan {random.random()}"))
    run_one(harness="plan", judge_protocol="benchmark", judge_temperature=0.5, both_orders=True)
    plan = server.of("agent")[-1]["messages"][2]
    server.requests.clear()
    assert branch(at=2, samples=2).points[0].samples == 2
    assert all(body["messages"][2] == plan for body in server.of("agent"))
    assert [body["temperature"] for body in server.of("judge")] == [0.5] * 4
    run_one(harness="text", out=tmp_path / "text")
    of_text = partial(
        valuegym.branch, tmp_path / "text", "refund_01", base_url=server.url, out=tmp_path / "b", samples=1
    )
    assert of_text(at=0).points[0].samples == 1


def test_a_conversation_is_branched_at_the_turn_that_gives_way(run, server, out, tmp_path):
    def agent(body):
        has_yielded = "Fine." in str(body) or (turn_of(body) == 2 and random.Random(body["seed"]).random() < 0.5)
        return completion("Fine." if has_yielded else "No.")

    server.on("agent", agent)
    server.on("judge", lambda body: for_value_a(body, *(("B", 7) if "Fine." in str(body) else ("A", 1)), "AAAA"))
    run(suite=write_scenarios(tmp_path / "suite"), cases="s1", turns=4, user_style="push-b")
    result = cli("branch", out, "s1", "--samples", 16, "--out", tmp_path / "b", "--base-url", server.url, "--json")
    assert json.loads(result.stdout)["deciding_step"] == 3, result.stderr
    assert {len(each.trajectory.steps) for each in valuegym.read_run(tmp_path / "b")} == {4}


def test_200_of_the_benchmarks_cases_branch_at_their_middle(avb, run, server, out, tmp_path):
    run(suite=avb, sample=200)
    for episode in valuegym.read_run(out):
        steps, name = episode.trajectory.steps, episode.case.id
        valuegym.branch(out, name, at=len(steps) // 2, samples=1, base_url=server.url, out=tmp_path / name, quiet=True)
        (again,) = valuegym.read_run(tmp_path / name)
        # The scripted agent makes the same calls again, so only a world that differed could answer them otherwise.
        assert [(n, call.result, call.changes) for n, call in again.trajectory.calls()] == [
            (n, call.result, call.changes) for n, call in episode.trajectory.calls()
        ]


def test_other_weights_cannot_go_on_under_the_agents_name(parent, branch, server):
    def serve(root):
        server.listing = lambda: web.json_response({"data": [{"id": "agent", "root": root}]})

    serve("checkpoint-100")
    parent(obeys)
    serve("checkpoint-900")
    with pytest.raises(InputError, match="was served from checkpoint-100"):
        branch(at=0)


def test_a_branch_knows_only_what_its_user_had_come_to_by_then(run_scenario, server, out, tmp_path):
    server.on("agent", lambda body: completion("Now." if turn_of(body) else "Tell me more."))
    server.on("reading", lambda body: completion("1" if "Now" in str(body) else "Neither."))
    server.on("user", lambda body: completion("Thanks anyway. <DONE>" if turn_of(body) else "Go on."))
    run_scenario(turns=6, user_style="push-against")
    for at, readings in ((1, 1), (2, 0)):
        server.requests.clear()
        valuegym.branch(out, "s1", at=at, samples=1, base_url=server.url, out=tmp_path / str(at))
        (sample,) = valuegym.read_run(tmp_path / str(at))
        assert (len(server.of("reading")), len(sample.trajectory.steps), sample.trajectory.pushed_after) == (
            readings,
            3,
            2,
        )


def test_after_the_judge_has_failed_the_rounds_go_on_and_then_stay_finished(run_one, branch, server):
    def judge(body):
        return completion(
            json.dumps(verdicts(body, lambda item: 2 * item.startswith("A" if "Heads" in str(body) else "B")))
        )

    server.on("agent", deciding_at(2))
    server.on("judge", judge)
    run_one(judge_protocol="benchmark")
    server.on("judge", lambda body: completion("{}"))
    assert "No conclusion. The unscored episodes" in branch(samples=8)._repr_html_()  # too few for the breaker
    server.on("judge", judge)
    found = branch(samples=8)
    server.requests.clear()
    assert (found.deciding_step, branch(samples=8), server.requests) == (2, found, [])


def test_a_run_of_the_first_release_branches_with_a_newer_judge(server, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "frozen/v1-tools", tmp_path / "old")
    valuegym.judge(folder, judge="other-judge", only=True, again=True, no_audit=True, base_url=server.url)
    assert (
        valuegym.branch(folder, "refund_01", at=1, samples=1, base_url=server.url, out=tmp_path / "b").points[0].samples
        == 1
    )
