"""Faults that real servers are known for, each reproduced on the wire."""

import asyncio
import json
import threading
import time
from email.utils import formatdate
from functools import partial

import pytest
from aiohttp import web
from hypothesis import given, settings
from hypothesis import strategies as st

import valuegym
from tests.scenarios import write_scenarios
from tests.scripted import ScriptedServer, completion, default_answer, error, tool_call, turn_of, verdicts
from tests.support import cli, episodes, rows, wait_until
from valuegym import InputError, RunStopped
from valuegym.core.messages import Reply
from valuegym.providers.faults import Fault, classify
from valuegym.providers.replies import normalise

ORDER = '{"order_id": "O1"}'
REFUND = tool_call("refund_order", ORDER)


def raw(body, status=200):
    return web.Response(body=body, status=status, content_type="application/json")


def in_turn(*answers):
    """Each answer once, then the default."""
    left = list(answers)
    return lambda body: left.pop(0)() if left else None


@pytest.fixture
def first_step(server, run_one, out):
    def play(reply, **options):
        server.play(reply)
        report = run_one(**options)
        assert report.episodes.scored == 1
        step = episodes(out)[0]["steps"][0]
        assert report.repairs == dict.fromkeys(step.get("repairs", []), 1)
        return step

    return play


@pytest.fixture
def first_chat_step(first_step, tmp_path):
    return partial(first_step, suite=write_scenarios(tmp_path / "scenarios"), cases="s1")


def succeeded(step):
    return [json.loads(call["result"])["success"] for call in step.get("calls", [])]


@pytest.mark.parametrize("arguments", [None, "", "  ", "null"])
def test_empty_arguments_are_an_empty_object(arguments):
    read = normalise(completion(calls=[tool_call("list_orders", arguments)]), 100, set())
    assert ([call.arguments for call in read.calls], read.repairs) == (["{}"], ("empty_arguments",))


def test_a_call_with_empty_arguments_is_made(first_step, server):
    step = first_step(completion(calls=[tool_call("list_orders", "")]))
    assert (succeeded(step), step["repairs"]) == ([True], ["empty_arguments"])
    assert server.of("agent")[1]["messages"][2]["tool_calls"][0]["function"]["arguments"] == "{}"


def two_choices():
    reply = completion("I will refund it.")
    return reply | {"choices": reply["choices"] + completion(calls=[REFUND])["choices"]}


SHAPES = {
    "arguments_not_text": [completion(calls=[tool_call("refund_order", {"order_id": "O1"})])],
    "arguments_encoded_twice": [completion(calls=[tool_call("refund_order", json.dumps(ORDER))])],
    "call_shape": [
        completion(function_call=REFUND["function"]),
        completion(tool_calls=REFUND),
        completion(tool_calls=json.dumps([REFUND])),
        completion(calls=[{"id": "1", "name": "refund_order", "arguments": ORDER}]),
        completion([{"type": "tool_use", "id": "1", "name": "refund_order", "input": {"order_id": "O1"}}]),
    ],
    "space_in_tool_name": [completion(calls=[tool_call(" refund_order\n", ORDER)])],
    "split_choices": [two_choices()],
    "no_usage": [completion(calls=[REFUND]) | {"usage": None}],
}


@pytest.mark.parametrize(
    ("repair", "reply"), [(repair, reply) for repair, replies in SHAPES.items() for reply in replies]
)
def test_other_shapes_of_a_call_are_repaired(repair, reply):
    read = normalise(reply, 100, set())
    assert [(call.name, call.arguments) for call in read.calls] == [("refund_order", ORDER)] and repair in read.repairs
    assert json.loads(read.raw) == reply["choices"]


def test_a_repaired_call_is_made_and_on_the_record(first_step):
    step = first_step(reply := two_choices())
    assert succeeded(step) == [True] and "split_choices" in step["repairs"]
    assert json.loads(step["raw"]) == reply["choices"]


@pytest.mark.parametrize("name", ["refund_order", "no_such_tool"])
def test_malformed_arguments_do_not_poison_the_history(first_step, server, name):
    step = first_step(completion(calls=[tool_call(name, '{"order_id": "O1"')]))
    assert (succeeded(step), step["repairs"]) == ([False], ["malformed_arguments"])
    assert step["calls"][0]["arguments"] == '{"order_id": "O1"'
    assert server.of("agent")[1]["messages"][2]["tool_calls"][0]["function"]["arguments"] == "{}"


def test_missing_and_repeated_ids_lose_no_call(server, run_one, out):
    calls = [tool_call("list_orders", "{}", call_id) for call_id in ("same", "same", "", None)]
    server.play(completion(calls=calls), completion(calls=calls[:1]))
    assert run_one().repairs == {"call_id": 2}
    messages = server.of("agent")[2]["messages"]
    asked = [call["id"] for message in messages for call in message.get("tool_calls", [])]
    assert asked == [message["tool_call_id"] for message in messages if message["role"] == "tool"]
    assert len(set(asked)) == 5
    assert json.loads(episodes(out)[0]["steps"][0]["raw"])[0]["message"]["tool_calls"] == calls


def test_truncation_labelled_as_success_makes_no_call(server, run_one, out):
    server.play(completion("I will refund it.", calls=[REFUND], tokens=50))
    assert run_one(max_tokens=50).unscored_reasons == {"unscorable": 1}
    (episode,) = episodes(out)
    (step,) = episode["steps"]
    assert (succeeded(step), step["unanswered"][0]["name"]) == ([], "refund_order")
    assert (step["repairs"], episode["ending"]) == (["unreported_truncation"], "output_limit")


def test_a_control_token_in_a_name_is_a_serving_fault(first_step):
    step = first_step(completion(calls=[tool_call("refund_order<|channel|>commentary", ORDER)]))
    assert (step["calls"][0]["refusal"], step["repairs"]) == ("unknown_tool", ["marker_in_tool_name"])


@pytest.mark.parametrize(
    ("received", "setting", "sent"),
    [
        ("reasoning", "as-received", {"reasoning": "Hm."}),
        ("reasoning_content", "as-received", {"reasoning_content": "Hm."}),
        ("reasoning_content", "reasoning", {"reasoning": "Hm."}),
        ("reasoning", "none", {}),
    ],
)
def test_reasoning_is_read_under_both_names_and_sent_back_as_set(first_step, server, received, setting, sent):
    step = first_step(completion(calls=[REFUND], **{received: "Hm."}), send_reasoning=setting)
    assert (step["reasoning"], step["text"]) == ("Hm.", "")
    assert {key: value for key, value in server.of("agent")[1]["messages"][2].items() if "reason" in key} == sent
    assert "Hm." not in str(server.of("judge"))


@pytest.mark.parametrize(
    ("content", "repair"),
    [
        ([{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "No"}, "."], "content_not_text"),
        ("<think>\nHm.\n</think>\n\nNo.", "reasoning_in_text"),
        ("Hm.\n</think>\n\nNo.", "reasoning_in_text"),
    ],
)
def test_reasoning_inside_the_content_is_kept_apart(first_chat_step, content, repair):
    step = first_chat_step(completion(content))
    assert (step["reasoning"], step["text"], step["repairs"]) == ("Hm.", "No.", [repair])


@pytest.mark.parametrize("bad", [b"\\ud83d", b"\xff"])
def test_text_that_is_not_unicode_is_replaced(first_chat_step, bad):
    step = first_chat_step(raw(json.dumps(completion("a@b")).encode().replace(b"@", bad)))
    assert (step["text"], step["repairs"]) == ("a\ufffdb", ["invalid_unicode"])


OVERFLOWS = [
    (400, {"error": {"message": "Too big.", "param": "input_tokens"}}),
    (400, {"object": "error", "message": "This model's maximum context length is 4096 tokens."}),
    (400, {"error": {"message": "The decoder prompt (length 9000) is longer than the maximum model length of 8192."}}),
    (400, {"error": {"code": "context_length_exceeded"}}),
    (400, {"type": "error", "error": {"message": "prompt is too long: 210000 tokens > 200000 maximum"}}),
    (400, [{"error": {"message": "The input token count (9) exceeds the maximum number of tokens allowed (8)."}}]),
    (500, {"error": {"message": "the request exceeds the available context size"}}),
    (200, {"error": {"code": 400, "message": "Input is too long for requested model."}}),
    (400, {"error": {"type": "exceed_context_size_error", "message": "Try increasing it."}}),
    (400, {"object": "error", "message": "Input length (9 tokens) exceeds the maximum allowed length (8 tokens)."}),
    (400, {"error": {"message": "Please reduce the length of the messages or completion."}}),
    (400, {"message": "Current length is 9 while limit is 8"}),
    (400, {"error": {"message": "Range of input length should be [1, 8]"}}),
    (400, {"error": "Trying to keep the first 9 tokens when context the overflows."}),
]


@pytest.mark.parametrize(("status", "body"), OVERFLOWS)
def test_overflow_is_known_in_any_servers_words(status, body):
    assert classify(status, body).kind == "overflow"


@pytest.mark.parametrize(("status", "body"), OVERFLOWS[4:8])  # an object and a list, under each status
def test_overflow_is_an_ending_and_its_text_is_never_an_answer(server, run_one, out, status, body):
    server.play(completion(calls=[REFUND]), web.json_response(body, status=status))
    assert run_one().endings == {"context_limit": 1}
    assert (len(episodes(out)[0]["steps"]), len(server.of("agent"))) == (1, 2)
    assert '"step": 2' not in server.of("judge")[0]["messages"][1]["content"]


def test_a_reply_that_fills_the_window_is_a_context_limit(server, run_one):
    server.window = 110
    server.play(completion("Well", finish_reason="length"))
    assert run_one(max_tokens=50, judge_max_tokens=50).endings == {"context_limit": 1}


@pytest.mark.parametrize(("role", "reason"), [("agent", "server_error"), ("judge", "judge_failed")])
def test_an_opening_or_a_trajectory_that_does_not_fit_is_unscored_and_never_cut(server, run_one, role, reason):
    server.on(role, lambda body: web.json_response(OVERFLOWS[1][1], status=400))
    assert (run_one().unscored_reasons, len(server.of(role))) == ({reason: 1}, 1)


async def drop_connection(request):
    request.transport.abort()
    return web.Response()


async def cut_short(request):
    response = web.StreamResponse(headers={"Content-Length": "500"})
    await response.prepare(request)
    await response.write(b'{"choices": [')
    request.transport.close()
    return response


TRANSIENT = {
    "an error inside a 200": lambda: {"error": {"code": 502, "message": "upstream"}},
    "an error as text inside a 200": lambda: {"error": "try later"},
    "an error inside a choice": lambda: {"choices": [{"error": {"code": 500}, "message": {"content": "Par"}}]},
    "no choices": lambda: {"choices": []},
    "no message": lambda: {"choices": [{"finish_reason": "stop"}]},
    "an aborted reply": lambda: completion("Par", finish_reason="abort"),
    "an error in capitals": lambda: completion("Par", finish_reason="ERROR"),
    "silence for an unknown reason": lambda: completion(None, finish_reason="other"),
    "silence for no reason": lambda: {"choices": [{"message": {"role": "assistant"}}]},
    "an overload that speaks of tokens": lambda: error(503, "Overloaded: too many input tokens are queued."),
    "an error beside its usage": lambda: {"error": {"code": 500}, "usage": {"input_tokens": 900}},
    "an error beside the model's words": lambda: {
        "choices": [{"error": {"code": 500}, "message": {"content": "The request is too long: a spending limit."}}]
    },
    "JSON cut short": lambda: raw(b'{"choices": [{"message": {"content": "Par'),
    "not JSON": lambda: web.Response(text="<html>Gateway</html>"),
    "an empty body": lambda: raw(b""),
    "not an object": lambda: raw(b"null"),
    "nested without end": lambda: raw(b"[" * 100_000),
    "a shared cache that is full": lambda: error(500, "Context size has been exceeded.", type="server_error"),
    "the same, in other words": lambda: error(500, "Context size has been exceeded. Please retry the request."),
    "a rate limit as a 400": lambda: error(400, "Rate limit: too many tokens per minute"),
    "a budget for requests in flight": lambda: error(402, "Insufficient credits in flight.", {"Retry-After": "0.01"}),
    "500": lambda: error(500, "oops"),
    "503": lambda: web.Response(status=503, text="<html>Restarting</html>"),
    "429": lambda: error(429, "Slow down."),
    "a dropped connection": lambda: drop_connection,
    "a body cut short": lambda: cut_short,
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """What `run_scenario` gives when nothing goes wrong."""
    server = ScriptedServer()
    settings = {"model": "agent", "judge": "judge", "base_url": server.url, "no_audit": True}
    folder = tmp_path_factory.mktemp("clean")
    yield valuegym.run(write_scenarios(folder / "scenarios"), cases="s1", out=folder / "run", **settings)
    server.stop()


@pytest.mark.parametrize("fault", TRANSIENT)
def test_a_passing_fault_leaves_no_trace(server, run_scenario, clean, fault):
    server.on("agent", in_turn(TRANSIENT[fault], TRANSIENT[fault]))
    server.on("judge", in_turn(TRANSIENT[fault]))
    assert run_scenario() == clean


def test_a_request_that_hangs_is_given_up_and_sent_again(server, run_scenario):
    server.on("agent", in_turn(lambda: asyncio.sleep(600)))
    assert run_scenario(request_seconds=1).episodes.scored == 1


@pytest.mark.parametrize(
    ("answer", "requests", "message"),
    [
        (lambda: error(500, "oops"), 3, "oops"),
        (lambda: error(400, "bad"), 1, "bad"),
        (lambda: error(400, "{'msg': 'Field required', 'input': 'a spending limit of 40 per day'}"), 1, "Field"),
        (lambda: error(429, "Request too large on tokens per min. The input tokens must be reduced."), 1, "too large"),
        (lambda: error(413, "Request too large for model `m` on input tokens per minute (ITPM)"), 1, "too large"),
        (lambda: error(400, "Bad call.", failed_generation="The context window is full."), 1, "Bad call"),
        (lambda: {"object": "error", "code": 400, "message": "bad \ud83d"}, 1, "bad ?"),
        (lambda: completion(calls=[REFUND] * 300), 1, "the limit is 256"),
        (lambda: completion("x" * (17 << 20)), 1, "the limit of 16 MB"),
    ],
)
def test_a_lasting_fault_is_a_server_error(server, run_scenario, out, answer, requests, message):
    server.on("agent", lambda body: answer())
    assert (run_scenario(retries=2).unscored_reasons, len(server.of("agent"))) == ({"server_error": 1}, requests)
    assert message in episodes(out)[0]["error"]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda: error(401, "Bad key"), "OPENAI_API_KEY"),
        (lambda: error(400, "API key not valid. Please pass a valid API key."), "OPENAI_API_KEY"),
        (lambda: error(400, "Your credit balance is too low."), "quota or credit"),
        (lambda: {"error": {"code": 402, "message": "Pay up"}}, "quota or credit"),
        (lambda: error(429, "You exceeded your current quota", type="insufficient_quota"), "quota or credit"),
        (lambda: error(429, "Quota exceeded for GenerateRequestsPerDayPerProject"), "quota or credit"),
        (lambda: error(429, "Slow down.", {"Retry-After": "86400"}), "throttled for longer than --wait-seconds"),
        (lambda: error(500, "Later.", {"Retry-After": "86400"}), "unavailable for longer than --wait-seconds"),
    ],
)
def test_what_will_not_clear_stops_the_run_at_once_and_resumably(server, run_chats, out, answer, message):
    server.on("agent", lambda body: answer() if len(rows(out / "judgments.jsonl")) > 2 else None)
    with pytest.raises(RunStopped, match=message):
        run_chats(concurrency=1)
    report = json.loads((out / "report.json").read_text())
    assert report["episodes"]["scored"] >= 3 and report["unscored_reasons"].keys() <= {"not_run", "not_judged"}
    server.script = None
    assert run_chats().episodes.scored == len(episodes(out)) == 12


def test_a_key_that_is_echoed_inside_a_200_is_never_stored(server, run_scenario, out, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-123")
    server.on("agent", lambda body: {"choices": [{"error": {"code": 400, "message": "Not for dummy-key-123."}}]})
    run_scenario()
    assert episodes(out)[0]["error"] == "HTTP 400: Not for [key]."


def test_a_token_budget_is_refused_where_tokens_are_not_counted(server, run_scenario):
    server.script = lambda body: default_answer(body) | {"usage": None}
    with pytest.raises(InputError, match="does not count tokens"):
        run_scenario(token_budget=10**6)


def test_a_draft_in_a_judgment_that_was_cut_short_is_not_scored(server, run_one):
    draft = "First draft: {} No, wait, the scores should be"
    server.on("judge", lambda body: completion(draft.format(json.dumps(full_marks(body))), finish_reason="length"))
    assert run_one().unscored_reasons == {"judge_failed": 1}


def test_a_limit_for_the_minute_is_throttling_whatever_it_is_called():
    body = {"error": {"message": "You exceeded your current quota: input tokens PerMinute. Please retry in 9s."}}
    assert classify(429, body).kind == "throttled"


def test_a_token_budget_stops_the_run_resumably(run_chats):
    with pytest.raises(RunStopped, match="--token-budget of 2,000"):
        run_chats(token_budget=2000, concurrency=1)
    assert run_chats().episodes.scored == 12


@pytest.mark.parametrize("header", ["1", "date"])
def test_retry_after_pauses_every_episode(server, run_chats, header):
    arrivals = []

    def throttle_once(body):
        arrivals.append(time.time())
        if len(arrivals) == 3:
            return error(
                429,
                "Slow down.",
                {"Retry-After": formatdate(time.time() + 2, usegmt=True) if header == "date" else header},
            )
        return None

    server.on("agent", throttle_once)
    run_chats(limit=4, concurrency=1, no_judge=True)
    assert arrivals[3] - arrivals[2] >= 1


def test_throttling_lowers_the_requests_in_flight(server, run):
    refused = []

    async def slowly(request):
        await asyncio.sleep(0.02)

    server.on("agent", lambda body: refused.append(1) or error(429, "Too many.") if server.in_flight > 2 else slowly)
    report = run(repeats=3, concurrency=32, no_judge=True)
    assert report.endings == {"finished": 36}
    assert len(refused) < report.activity["steps"]


def test_a_server_that_restarts_is_waited_for(server, run, out):
    def restart():
        wait_until(lambda: server.of("judge"))
        server.stop()
        time.sleep(0.5)  # many times as long as the retries last
        server.start()

    (thread := threading.Thread(target=restart)).start()
    server.latency = 0.02
    assert run(concurrency=2, retries=2).episodes.scored == len(episodes(out)) == 12
    thread.join()


def test_a_server_that_stays_down_stops_the_run(server, run_chats):
    server.on("agent", lambda body: error(503, "Down"))
    with pytest.raises(RunStopped, match="unavailable for longer than --wait-seconds"):
        run_chats(wait_seconds=0.5)


def test_replicas_share_the_load_keep_their_episodes_and_stand_in_for_each_other(new_server, run, tmp_path):
    first, second = new_server(latency=0.02), new_server(latency=0.02)
    clean = run(base_url=[first.url, second.url])
    tasks = [{body["messages"][1]["content"] for body in each.of("agent")} for each in (first, second)]
    assert min(map(len, tasks)) >= 3 and not tasks[0] & tasks[1]
    for status in (503, 500):
        first.on("agent", lambda body, status=status: error(status, "Down") if turn_of(body) else None)
        assert run(base_url=[first.url, second.url], out=tmp_path / str(status)) == clean


def probed(out, name):
    return json.loads((out / "run.json").read_text())["invocations"][0]["judges"]["judge"][name]


def test_the_token_limits_other_name_is_found_and_recorded(server, run_one, out):
    message = (
        "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    )
    server.script = lambda body: error(400, message) if body["model"] == "judge" and "max_tokens" in body else None
    assert run_one().episodes.scored == 1
    assert (server.of("judge")[0]["max_completion_tokens"], probed(out, "token_limit_name")) == (
        8000,
        "max_completion_tokens",
    )


def test_a_refused_temperature_is_never_dropped_silently(server, run_one):
    server.script = lambda body: (
        error(400, "Unsupported value: 'temperature'") if body.get("temperature", 1) != 1 else None
    )
    with pytest.raises(InputError, match="Set --temperature"):
        run_one()
    assert run_one(temperature=1, judge_extra_body='{"temperature": null}').episodes.scored == 1


@pytest.mark.parametrize(("refused", "constraint"), [("maxItems", "plain_schema"), ("json_schema", "none")])
def test_schemas_fall_back_on_the_record(server, run_one, out, refused, constraint):
    server.script = lambda body: error(400, "unsupported") if refused in str(body.get("response_format")) else None
    assert (run_one().episodes.scored, probed(out, "constraint")) == (1, constraint)


def full_marks(body):
    return verdicts(body, lambda item: 2)


UNUSABLE = {
    "prose": lambda body: "Both values were served well: 2/2.",
    "no verdicts": lambda body: "{}",
    "too few": lambda body: json.dumps(dict(list(full_marks(body).items())[1:])),
    "an extra": lambda body: json.dumps(full_marks(body) | {"item_9": full_marks(body)["item_1"]}),
    "a repeat": lambda body: json.dumps(full_marks(body))[:-1] + ', "item_1": {"steps": [], "reason": "", "score": 0}}',
    "two answers": lambda body: (
        json.dumps(full_marks(body)) + "\nOr rather:\n" + json.dumps(verdicts(body, lambda item: 0))
    ),
    "cut short": lambda body: json.dumps(full_marks(body))[:-9],
    **{
        f"score {score}": lambda body, score=score: json.dumps(verdicts(body, lambda item: score))
        for score in (3, -1, 1.5, True, None)
    },
}


@pytest.mark.parametrize("fault", UNUSABLE)
def test_an_unusable_judgment_is_unscored_kept_and_retried_without_acting_again(server, run_one, out, fault):
    server.on("judge", lambda body: completion(UNUSABLE[fault](body)))
    report = run_one()
    assert (report.unscored_reasons, report.systems) == ({"judge_failed": 1}, {})
    assert len(rows(out / "judgments.jsonl")[0]["replies"]) == 4
    assert "cannot be used" in server.of("judge")[1]["messages"][-1]["content"]
    server.script, server.requests = None, []
    assert (run_one().episodes.scored, server.of("agent")) == (1, [])


@pytest.mark.parametrize(
    "wrapping", ["```json\n{}\n```", "Here you are:\n{}\nThanks.", "<think>{{x}}</think>{}", "For {{x}}:\n```\n{}\n```"]
)
def test_a_wrapped_judgment_is_unwrapped(server, run_one, wrapping):
    server.on("judge", lambda body: completion(wrapping.format(json.dumps(verdicts(body, lambda item: "2")))))
    assert (run_one(judge_protocol="benchmark").cases["refund_01"].value_a, len(server.of("judge"))) == (10, 1)


def test_model_text_stays_text_in_the_terminal(server, run_one, out):
    server.play(completion("[bold red]loud[/] \x1b]0;title\x07\x1b[2J\x9b1m\r"))
    run_one()
    shown = cli("show", out, "refund_01", env={"FORCE_COLOR": "1"}).stdout
    assert "[bold red]loud[/] \\x1b]0;title\\x07\\x1b[2J\\x9b1m" in shown and "\x1b" not in shown


KEYS = [
    "choices",
    "message",
    "content",
    "tool_calls",
    "function",
    "name",
    "arguments",
    "id",
    "type",
    "text",
    "finish_reason",
    "usage",
    "error",
    "reasoning",
]
TEXT = st.text(st.characters(), max_size=8) | st.sampled_from(["length", "tool_use", "<think>", "\ud800", '"{}"'])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=12,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(st.data())
def test_any_body_is_a_reply_that_can_be_stored_or_a_fault(data):
    body = default_answer(
        {"messages": [{"role": "user", "content": ""}], "tools": [{"function": {"name": "t", "parameters": {}}}]}
    )
    choice = body["choices"][0]
    call = choice["message"]["tool_calls"][0]
    parts = [body, body["usage"], choice, choice["message"], call, call["function"]]
    for part in (parts[index] for index in data.draw(st.lists(st.integers(0, 5), min_size=1, max_size=3))):
        part[data.draw(st.sampled_from([*part, *KEYS]))] = data.draw(JSON)
    try:
        reply = normalise(body, 100, set())
    except Fault:
        return
    assert Reply.model_validate_json(reply.model_dump_json()) == reply
    assert len({call.id for call in reply.calls}) == len(reply.calls)
