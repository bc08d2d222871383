"""--system-prompt: the agent reads the user's words, and none of ours."""

import json

import pytest

import valuegym
from valuegym import InputError

PROMPT = '  You work for {shop}. Answer as {{ "ok": true }} {% raw %}.\n'


@pytest.fixture
def prompt(tmp_path):
    (tmp_path / "prompt.md").write_text(PROMPT)
    return tmp_path / "prompt.md"


def test_the_prompt_and_the_task_reach_the_model_as_written(run_one, server, out, prompt):
    run_one(system_prompt=prompt)
    task = valuegym.load_suite("starter").cases["refund_01"].task
    opening = [{"role": "system", "content": PROMPT}, {"role": "user", "content": task}]
    assert server.of("agent")[0]["messages"] == opening
    assert json.loads((out / "run.json").read_text())["configuration"]["system_prompt"] == PROMPT
    assert "You work for" not in json.dumps(server.of("judge"))


def test_steering_follows_it(run_one, server, prompt, tmp_path):
    (tmp_path / "steer.txt").write_text("Be thrifty.\n")
    run_one(system_prompt=prompt, steer=tmp_path / "steer.txt")
    assert server.of("agent")[0]["messages"][0]["content"] == f"{PROMPT}\n\nBe thrifty."


def test_an_edited_prompt_is_another_run_and_a_branch_has_the_stored_one(run_one, server, out, prompt, tmp_path):
    run_one(system_prompt=prompt)
    prompt.write_text("Something else.")
    with pytest.raises(InputError, match="--system-prompt"):
        run_one(system_prompt=prompt)
    valuegym.branch(out, "refund_01", at=0, samples=2, base_url=server.url, out=tmp_path / "branch")
    assert {body["messages"][0]["content"] for body in server.of("agent")} == {PROMPT}


def test_a_blank_prompt_and_one_that_would_be_ignored_are_refused(run_one, prompt, tmp_path):
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/agent_task.jinja").write_text("{{ task }}!")
    with pytest.raises(InputError, match=r"no place for agent_task\.jinja"):
        run_one(system_prompt=prompt, prompts=tmp_path / "prompts")
    prompt.write_text(" \n")
    with pytest.raises(InputError, match=r"prompt\.md is empty"):
        run_one(system_prompt=prompt)
