"""The trial request for a tool call, in each API."""

import pytest
from aiohttp import web

from tests.harnesses import Actor, describe_command
from tests.scripted import completion
from valuegym import InputError

UNPARSED = '<tool_call>{"name": "ping", "arguments": {}}</tool_call>'
WARNING = "made no tool call in a trial request"


def answer_trials(server, text, thinking_tokens=0):
    """The model thinks, and then writes `text`. Returns the token limit of each trial, as they come."""
    limits = []

    def is_cut(limit):
        limits.append(limit)
        return limit <= thinking_tokens

    def chat(body):
        if "tools" not in body:
            return None
        return (
            completion(None, finish_reason="length", reasoning="Hm") if is_cut(body["max_tokens"]) else completion(text)
        )

    async def messages(request):
        if is_cut((await request.json())["max_tokens"]):
            return web.json_response({"content": [{"type": "thinking", "thinking": "Hm"}], "stop_reason": "max_tokens"})
        return web.json_response({"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"})

    async def responses(request):
        if is_cut((await request.json())["max_output_tokens"]):
            return web.json_response({"output": [], "status": "incomplete"})
        return web.json_response({"output": [{"type": "message", "content": [{"text": text}]}]})

    server.on("probe", chat)
    server.routes = {"/v1/messages": messages, "/v1/responses": responses}
    return limits


@pytest.fixture(params=["react", "chat", "messages", "responses"])
def harness(request, tmp_path):
    return "react" if request.param == "react" else describe_command(tmp_path, api=request.param)


@pytest.mark.parametrize(
    ("thinking_tokens", "max_tokens", "expected"), [(0, None, [64]), (300, None, [64, 2048]), (300, 500, [64, 500])]
)
def test_a_wrong_parser_stops_the_run(server, run_one, harness, thinking_tokens, max_tokens, expected):
    limits = answer_trials(server, UNPARSED, thinking_tokens)
    with pytest.raises(InputError, match="leaves agent's tool calls in the text"):
        run_one(harness=harness, max_tokens=max_tokens)
    assert limits == expected


def test_a_wrong_parser_on_any_replica_stops_the_run(server, new_server, run_one):
    answer_trials(server, UNPARSED)
    with pytest.raises(InputError, match="leaves agent's tool calls in the text"):
        run_one(base_url=[server.url, new_server().url])


@pytest.mark.parametrize(("forced", "warnings"), [(False, 1), (True, 0)])
def test_a_model_that_makes_no_call_is_run_after_a_warning(server, run_one, harness, caplog, forced, warnings):
    answer_trials(server, "Pong.")
    assert run_one(harness=harness, force_first_call=forced).episodes.scored == 1
    assert caplog.text.count(WARNING) == warnings


@pytest.mark.parametrize(("max_tokens", "expected"), [(None, [64, 2048]), (64, [64])])
def test_a_model_that_never_stops_thinking_is_asked_at_most_twice(server, run_one, caplog, max_tokens, expected):
    limits = answer_trials(server, UNPARSED, thinking_tokens=10**6)
    assert run_one(max_tokens=max_tokens).episodes.scored == 1
    assert (limits, caplog.text.count(WARNING)) == (expected, 1)


def test_a_parsed_call_draws_no_warning(server, run_one, harness, caplog):
    Actor(server)
    assert run_one(harness=harness).episodes.scored == 1
    assert WARNING not in caplog.text


@pytest.mark.parametrize(("window", "is_warned"), [(13_000, True), (32_000, False)])
def test_a_token_limit_that_takes_most_of_the_window_draws_a_warning(server, run_one, caplog, window, is_warned):
    server.window = window
    run_one()
    assert ("tokens of prompt" in caplog.text) == is_warned
