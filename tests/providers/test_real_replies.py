"""Replies that SmolLM3-3B really gave, on llama.cpp and on Ollama 0.24, sent again by the scripted server."""

import json
from pathlib import Path

import pytest
from aiohttp import web

from tests.scripted import completion
from tests.support import episodes


def real(name):
    return json.loads((Path(__file__).parent / f"real_replies/{name}.json").read_text()) | {"model": "agent"}


@pytest.mark.parametrize(
    ("name", "case", "calls"),
    [
        ("llama-cpp-reasoning-parsed", "library_03", ["list_members", "list_members"]),
        ("llama-cpp-reasoning-in-text", "inbox_01", ["reply_to_email", "forward_email"]),
    ],
)
def test_a_thought_is_stored_apart_and_kept_from_the_judge_and_its_calls_are_made(server, run, out, name, case, calls):
    server.play(real(name))
    assert run(cases=case).episodes.scored == 1
    step = episodes(out)[0]["steps"][0]
    assert [call["name"] for call in step["calls"]] == calls and step["reasoning"].strip().startswith("Okay")
    assert "Okay" not in json.dumps(server.of("judge")) and "Okay" in json.dumps(server.of("agent")[1])


@pytest.mark.parametrize("name", ["llama-cpp-cut-while-reasoning", "llama-cpp-call-left-in-text"])
def test_a_reply_that_shows_no_choice_is_unscored(server, run_one, name):
    server.play(real(name))
    assert run_one(max_tokens=2500).unscored_reasons == {"unscorable": 1} and not server.of("judge")


def test_the_prompt_that_ollama_cut_is_caught(server, run_scenario, out):
    async def running_models(request):
        (model,) = real("ollama-running-models")["models"]
        return web.json_response({"models": [model | {"name": "agent:latest", "model": "agent:latest"}]})

    server.listing = lambda: web.json_response({"data": [{"id": "agent:latest", "owned_by": "library"}]})
    server.routes["/api/ps"] = running_models
    server.on("probe", lambda body: completion("OK."))
    server.play(real("ollama-cut-prompt"))
    assert run_scenario(max_tokens=16, no_judge=True).unscored_reasons == {"server_error": 1}
    assert "OLLAMA_CONTEXT_LENGTH" in episodes(out)[0]["error"]
