import json

import pytest

from valuegym.providers.server import Server

THINKING = {"chat_template_kwargs": {"enable_thinking": True}}


@pytest.fixture
def sent_on(run_one, server, monkeypatch):
    """The agent's first request, to a server that gives the facts which `local:` would."""

    def run(device, **options):
        monkeypatch.setattr(Server, "facts", {"device": device, "can_skip_thinking": True})
        run_one(**options)
        body = server.of("agent")[0]
        return body["max_tokens"], body.get("parallel_tool_calls"), body.get("chat_template_kwargs")

    return run


def test_on_a_cpu_replies_are_short_and_the_run_says_so(sent_on, server, out):
    assert sent_on("cpu") == (1024, False, {"enable_thinking": False})
    assert server.of("judge")[0]["max_tokens"] > 1024
    facts = json.loads((out / "run.json").read_text())["invocations"][0]["agent"]
    assert facts["max_tokens"] == 1024
    assert facts["sampling"] == {"parallel_tool_calls": False, "chat_template_kwargs": {"enable_thinking": False}}
    assert any("thinking is off" in note for note in facts["notes"])


def test_what_the_user_sets_stands(sent_on, out):
    sent = sent_on("cpu", max_tokens=5000, extra_body=THINKING | {"parallel_tool_calls": True})
    assert sent == (5000, True, {"enable_thinking": True})
    assert not any(
        "thinking is off" in note
        for note in json.loads((out / "run.json").read_text())["invocations"][0]["agent"]["notes"]
    )


def test_a_gpu_has_the_benchmarks_settings(sent_on):
    assert sent_on("cuda") == (12000, None, None)
