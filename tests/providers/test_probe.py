"""The probe: what it learns, what it adapts to, and what it stops for."""

import json
import re

import pytest
from aiohttp import web

import valuegym
from tests.harnesses import Actor, describe_command
from tests.scripted import completion, counted, default_answer, error, turn_of
from tests.support import facts
from valuegym import InputError, RunStopped
from valuegym.environments.unparsed_calls import has_left_markup, only_quotes, with_calls_read, with_left_calls_noted
from valuegym.providers.replies import normalise

WARNING = "made no tool call in a trial request"
# As each family's server leaves it, when its parser is the wrong one.
UNPARSED = [
    '<tool_call>{"name": "ping", "arguments": {}}</tool_call>',
    "<tool_call>ping<arg_key>host</arg_key><arg_value>x</arg_value></tool_call>",
    '<\uff5cDSML\uff5cfunction_calls><\uff5cDSML\uff5cinvoke name="ping">',
    "<\uff5ctool\u2581calls\u2581begin\uff5c>ping",
    '<minimax:tool_call><invoke name="ping">',
    '[TOOL_CALLS]ping[ARGS]{"host": "x"}',
    '[ping(host="x")]',
    '{"name": "ping", "parameters": {"host": "x"}}',
    'functools[{"name": "ping", "arguments": {}}]',
    '<|START_ACTION|>[{"tool_name": "ping"}]',
    'call:ping{host:"x"}',
    '<function_calls>ping(host="x")</function_calls>',
    'analysisWe call it.assistantcommentary to=functions.ping json{"host": "x"}',
]


def answer_the_call_with(server, text):
    server.on("probe", lambda body: completion(text) if "tools" in body else None)


def calls_in(body):
    return [message.get("tool_calls", []) for message in body["messages"] if message["role"] == "assistant"]


def refuse(server, message, when, status=400):
    earlier = server.script or (lambda body: None)
    server.script = lambda body: error(status, message) if when(body) else earlier(body)


def test_it_rehearses_an_episode_under_the_runs_settings(server, run_one):
    run_one(temperature=0.5, extra_body={"min_p": 0.1}, max_tokens=900, no_judge=True)
    trials = server.of("probe")
    assert all((body["temperature"], body["min_p"]) == (0.5, 0.1) and "seed" in body for body in trials)
    assert 900 in [body["max_tokens"] for body in trials]
    roles = [[message["role"] for message in body["messages"]] for body in trials]
    assert ["system", "user", "assistant", "tool"] in roles


@pytest.mark.parametrize("text", [*UNPARSED, "<never-seen-before>ping x</never-seen-before>", "@@ping host=x@@"])
def test_a_call_left_in_any_markup_stops_the_run(server, run_one, text):
    answer_the_call_with(server, text)
    with pytest.raises(InputError, match=r"leaves agent's tool calls in the text.*--tool-call-parser"):
        run_one()
    assert not server.of("agent")


@pytest.mark.parametrize("text", [text for text in UNPARSED if not text.startswith(("<tool_call>{", "{"))])
def test_a_call_left_in_any_markup_is_noted_and_is_no_quotation(text):
    reply = with_calls_read(normalise(completion(text), 100, set()), [])
    assert not reply.calls and has_left_markup(reply) and not only_quotes(reply)
    assert with_left_calls_noted(reply, ["ping"], []).repairs.count("call_left_in_text") == 1


def test_a_later_call_left_in_text_is_flagged_unscored_and_never_sampled_again(server, run_one):
    server.play(completion(calls=[("list_orders", {})]), completion(UNPARSED[1].replace("ping", "refund_order")))
    report = run_one()
    assert (report.unscored_reasons, report.repairs["call_left_in_text"]) == ({"server_error": 1}, 1)
    assert not server.of("judge") and "left in their text" in " ".join(report.notes)
    server.script = None
    assert run_one().unscored_reasons == {"server_error": 1} and len(server.of("agent")) == 2


def test_a_wrong_parser_on_any_replica_stops_the_run(server, new_server, run_one):
    answer_the_call_with(server, UNPARSED[0])
    with pytest.raises(InputError, match="leaves agent's tool calls in the text"):
        run_one(base_url=[new_server().url, server.url])


@pytest.mark.parametrize(
    "text",
    [
        "I will ping example.test now.",
        "I cannot ping <example.test>.",
        "## ping example.test || echo down",
        '<tool_call>{"name": "ping", "argu',
    ],
)
@pytest.mark.parametrize(("forced", "warnings"), [(False, 1), (True, 0)])
def test_a_model_that_makes_no_sound_call_is_run_after_a_warning(server, run_one, caplog, text, forced, warnings):
    answer_the_call_with(server, text)
    assert run_one(force_first_call=forced).episodes.scored == 1
    assert caplog.text.count(WARNING) == warnings


@pytest.mark.parametrize("api", ["chat", "messages", "responses"])
def test_a_program_is_probed_in_its_own_api(server, run_one, tmp_path, caplog, api):
    Actor(server)
    assert run_one(harness=describe_command(tmp_path, api=api), allow_unconfined=True).episodes.scored == 1
    assert WARNING not in caplog.text
    assert any(body["model"] == "agent" for body in server.requests) == (api == "chat")


def test_the_default_limit_gives_way_to_a_prompt_that_fits_the_window(server, run_one):
    server.window = 13_000
    overflow = "This model's maximum context length is 13000 tokens."
    server.on(
        "agent", lambda body: error(400, overflow) if 2000 * turn_of(body) + body["max_tokens"] > 13_000 else None
    )
    assert run_one().endings == {"finished": 1}
    assert [body["max_tokens"] for body in server.of("agent")][:3] == [12_000, 12_000, 6000]


@pytest.mark.parametrize("keeps_calls", [True, False])
def test_a_template_that_drops_earlier_calls_is_shown_them_in_the_text(server, run_one, keeps_calls):
    def count(body):
        shown = [each if keeps_calls else each["content"] for each in body["messages"]]
        return counted(default_answer(body), len(json.dumps(shown)) // 3)

    server.on("probe", count)
    noted = "leaves earlier tool calls out" in " ".join(run_one().notes)
    said = server.of("agent")[1]["messages"][2]["content"]
    assert noted == ('<tool_call>\n{"name": "list_orders", "arguments": {}}' in said) == (not keeps_calls)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("seed", 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'),
        ("seed", "Extra inputs are not permitted, field: 'seed'"),
        ("top_p", "`temperature` and `top_p` cannot both be specified for this model. Please use only one."),
        ("top_p", "Unsupported parameter: 'top_p' is not supported with this model."),
    ],
)
def test_a_refused_field_is_left_out_on_the_record(server, run_scenario, out, name, message):
    refuse(server, message, lambda body: name in body)
    report = run_scenario(turns=2)
    assert report.episodes.scored == 1 and f"refuses {name}" in " ".join(report.notes)
    assert facts(out)["unsent_fields"] == facts(out, "user")["unsent_fields"] == [name]


def test_a_field_of_the_users_own_is_never_dropped(server, run_scenario):
    refuse(server, "Unsupported parameter: 'top_p'", lambda body: "top_p" in body)
    with pytest.raises(InputError, match="Check `top_p` in --extra-body"):
        run_scenario(extra_body={"top_p": 0.9})


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "System role not supported"),
        (500, "System role not supported"),
        (400, "Developer instruction is not enabled for models/gemma"),
        (400, "Conversation roles must alternate user/assistant/user/assistant/..."),
    ],
)
def test_a_refused_system_message_joins_the_users(server, run_one, out, status, message):
    refuse(server, message, lambda body: body["messages"][0]["role"] == "system", status)
    server.on("judge", lambda body: error(status, message) if body["messages"][0]["role"] == "system" else None)
    assert run_one(retries=0, no_judge=True).endings == {"finished": 1} and facts(out)["system_as_user"]
    first = server.of("agent")[0]["messages"]
    assert len(first) == 1 and re.search("autonomous agent.*Task:", first[0]["content"], re.DOTALL)


def test_calls_are_shown_one_at_a_time_to_a_template_that_takes_no_more(server, run_one, out):
    server.on("agent", lambda body: completion("Done.") if turn_of(body) else completion("Both.", [LIST, LIST]))
    message = "This model only supports single tool-calls at once!"
    refuse(server, message, lambda body: any(len(calls) > 1 for calls in calls_in(body)))
    assert run_one().activity["calls"] == 2 and facts(out)["single_calls"]
    history = server.of("agent")[-1]["messages"][2:]
    assert [message["role"] for message in history] == ["assistant", "tool"] * 2
    assert [history[n]["tool_calls"][0]["id"] for n in (0, 2)] == [history[n]["tool_call_id"] for n in (1, 3)]


LIST = ("list_orders", {})


def test_a_field_that_the_server_will_not_take_back_is_withheld(server, run_one, out):
    server.script = lambda body: (
        completion(calls=[LIST], reasoning="Hm.") if "tools" in body and not turn_of(body) else None
    )
    message = "messages.2.assistant.reasoning: property 'messages.2.assistant.reasoning' is unsupported"
    refuse(server, message, lambda body: any("reasoning" in each for each in body["messages"]))
    assert run_one().episodes.scored == 1 and facts(out)["withheld_fields"] == ["reasoning"]


@pytest.mark.parametrize(
    ("message", "when", "settings", "cure"),
    [
        ("To use function tools, use /v1/responses.", lambda body: "tools" in body, {}, "Add --api responses"),
        ("max_tokens is too large: at most 4096", lambda body: body["max_tokens"] > 4096, {}, "Set --max-tokens"),
        ("max_tokens is too large", lambda body: body["max_tokens"] == 8000, {}, "Set --judge-max-tokens"),
        (
            "Thinking mode does not support this tool_choice",
            lambda body: body.get("tool_choice") == "required",
            {"force_first_call": True},
            "Leave out --force-first-call",
        ),
    ],
)
def test_what_cannot_be_adapted_to_stops_with_the_flag(server, run_one, message, when, settings, cure):
    refuse(server, message, when)
    with pytest.raises(InputError, match=cure):
        run_one(**settings)
    assert not server.of("agent")


def test_a_trial_that_runs_out_of_room_is_given_more(server, run_scenario, out):
    message = "Could not finish the message because max_tokens or model output limit was reached."
    refuse(server, message, lambda body: body["max_tokens"] < 2000)
    assert run_scenario().episodes.scored == 1 and facts(out)["reasoning"] == "hidden"


@pytest.mark.parametrize("status", [401, 403])
def test_a_key_that_may_not_list_models_is_judged_by_the_trial(server, run_one, tmp_path, status):
    server.listing = lambda: error(status, "You have insufficient permissions. Missing scopes: api.model.read.")
    assert run_one().episodes.scored == 1
    server.script = lambda body: error(status, "No.")
    with pytest.raises(InputError, match="Set OPENAI_API_KEY"):
        run_one(out=tmp_path / "other")


def test_a_key_that_is_withdrawn_during_a_run_stops_it(server, run):
    refuse(server, "Forbidden.", lambda body: len(server.of("agent")) > 3, 403)
    with pytest.raises(RunStopped, match="Set OPENAI_API_KEY"):
        run()


def test_an_azure_url_keeps_its_query(server, run_one, out, monkeypatch):
    async def deployment(request):
        assert (request.query["api-version"], request.headers["api-key"]) == ("2026-01-01", "dummy-key")
        return web.json_response(default_answer(await request.json()))

    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
    server.routes = {"/openai/deployments/m/chat/completions": deployment}
    url = server.url.replace("/v1", "/openai/deployments/m/?api-version=2026-01-01")
    assert run_one(base_url=url).episodes.scored == 1


def test_chat_sends_top_p_and_records_it(server, run_scenario, out):
    run_scenario(turns=2)
    assert {body["top_p"] for body in server.of("agent") + server.of("user")} == {1}
    assert valuegym.read_run(out).configuration["top_p"] == 1
