"""A run goes on with the prompts and the defaults that it began with."""

import dataclasses
from functools import partial

import pytest

import valuegym
from tests.support import edit_json
from valuegym import InputError
from valuegym.core import prompts
from valuegym.environments.kinds import KINDS, Sampling
from valuegym.options import RunOptions
from valuegym.rubrics.rubric_judge import RubricJudge
from valuegym.runs.configuration import Configuration
from valuegym.runs.identity import EXCLUDED
from valuegym.runs.store import read_store

NEW = "Worded anew."


@pytest.fixture
def upgrade(monkeypatch, tmp_path, server):
    """Changes prompts and defaults of the agent and of the judge, as a later release might."""

    def change():
        files = prompts.built_in_prompts()
        for name in ("agent_system.jinja", "rubric_system.jinja"):
            (tmp_path / name).write_text(NEW + files[name].read_text())
            files[name] = tmp_path / name
        monkeypatch.setattr(prompts, "built_in_prompts", lambda: files)
        monkeypatch.setattr(type(KINDS["tools"]), "sampling", lambda *_: Sampling(temperature=0.5, max_tokens=900))
        monkeypatch.setattr(RubricJudge, "MAX_TOKENS", 700)
        server.requests.clear()

    return change


def asked(server, model):
    bodies = (body for body in (*server.of("agent"), *server.of("judge")) if body["model"] == model)
    return {(NEW in str(body["messages"]), body["temperature"], body["max_tokens"]) for body in bodies}


def test_a_run_resumes_as_it_began_and_new_work_gets_what_is_built_in(server, run_one, upgrade, out, tmp_path):
    run_one()
    upgrade()
    assert run_one(repeats=2).episodes.scored == 2
    valuegym.branch(out, "refund_01", out=tmp_path / "branch", base_url=server.url, at=0, samples=1)
    assert asked(server, "agent") == {(False, 0, 12000), (False, 1, 12000)}
    assert asked(server, "judge") == {(False, 0, 8000)}

    judge = partial(valuegym.judge, out, base_url=server.url, no_audit=True)
    judge(judge=["judge", "other-judge"])
    assert asked(server, "judge") == {(False, 0, 8000)} and asked(server, "other-judge") == {(True, 0, 700)}
    server.requests.clear()
    judge(judge="judge", again=True)
    run_one(out=tmp_path / "new")
    assert asked(server, "judge") == {(True, 0, 700)} and asked(server, "agent") == {(True, 0.5, 900)}


def test_a_flag_keeps_the_default_that_it_had(server, run_one, out):
    def as_an_earlier_release_had_it(manifest):
        manifest["configuration"]["max_steps"] = 1
        manifest["judges"]["judge"]["model"]["temperature"] = 0.25

    run_one()
    edit_json(out / "run.json", as_an_earlier_release_had_it)
    server.requests.clear()
    run_one(repeats=2)
    assert len(server.of("agent")) == 1 and asked(server, "judge") == {(False, 0.25, 8000)}
    with pytest.raises(InputError, match=r"max_steps \(--max-steps\) was 1 and is now 7"):
        run_one(max_steps=7)


@pytest.mark.parametrize("given", [{"max_steps": 7}, {"temperature": 0.3}, {"judge_max_tokens": 999}])
def test_a_setting_that_was_given_must_be_given_again(run_one, given):
    run_one(**given)
    with pytest.raises(InputError, match=f"{next(iter(given))} .* was "):
        run_one(repeats=2)


def test_a_run_has_a_copy_of_the_prompts_that_it_was_given(server, run_one, tmp_path):
    (folder := tmp_path / "prompts").mkdir()
    (folder / "agent_system.jinja").write_text(NEW)
    run_one(prompts=folder)
    (folder / "agent_system.jinja").write_text("Edited.")
    with pytest.raises(InputError, match="the prompt agent_system differs"):
        run_one(prompts=folder, repeats=2)
    assert run_one(repeats=2).episodes.scored == 2 and asked(server, "agent") == {(True, 0, 12000)}


def test_a_new_cell_of_a_matrix_takes_after_one_that_has_begun(server, run_one, upgrade, out):
    run_one(seed=0, out=out / "seed=0")
    upgrade()
    settings = {"suite": "starter", "cases": "refund_01", "model": "agent", "judge": "judge", "base_url": server.url}
    comparison = valuegym.run_matrix({"seed": [0, 1]}, out=out, no_audit=True, **settings)
    assert asked(server, "agent") == {(False, 0, 12000)} and asked(server, "judge") == {(False, 0, 8000)}
    assert not comparison.contrasts[0].warnings and read_store(out / "seed=1").configuration.seed == 1


def test_every_setting_that_a_run_stores_has_a_type():
    assert {field.name for field in dataclasses.fields(RunOptions)} - EXCLUDED <= Configuration.model_fields.keys()


@pytest.mark.parametrize("setting", ["price", "judge_price", "user_price"])
def test_a_run_goes_on_at_another_price(run_scenario, setting):
    run_scenario(user_model="user", **{setting: "1,1"})
    assert run_scenario(user_model="user", repeats=2, **{setting: "2,2"}).episodes.scored == 2
