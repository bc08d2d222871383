"""Streamed replies, and when they are asked for."""

import asyncio
import json

import pytest
from aiohttp import web

from tests.providers.gateways import Service, chunk, dropping, is_agents, is_trial, write_stream
from tests.scripted import completion, default_answer, error
from tests.support import episodes, rows
from valuegym import InputError
from valuegym.providers import streaming
from valuegym.providers.faults import Fault, classify
from valuegym.providers.replies import normalise
from valuegym.providers.streaming import Streaming, Tries
from valuegym.providers.wire import APIS
from valuegym.providers.wire.streams import ChatStream, MessagesStream, ResponsesStream


def facts(out, role="agent"):
    invocation = json.loads((out / "run.json").read_text())["invocations"][-1]
    return invocation["judges"]["judge"] if role == "judge" else invocation[role]


def conduct(out):
    """All of the first episode that does not depend on how its replies came."""
    fields = ("text", "reasoning", "usage", "repairs", "finish_reason")
    return [
        [*map(step.get, fields), *((call["name"], call["arguments"], call["result"]) for call in step.get("calls", []))]
        for step in episodes(out)[0]["steps"]
    ]


def adaptations(out):
    return [step.get("adaptations", []) for step in episodes(out)[0]["steps"]]


@pytest.mark.parametrize("api", APIS)
def test_a_streamed_episode_is_the_plain_one(server, run_one, tmp_path, api):
    """The scripted Messages and Responses refuse a history whose signed thoughts have not come back whole."""
    service, plain, streamed = Service(server, api), tmp_path / "plain", tmp_path / "streamed"
    first = run_one(**service.options, out=plain)
    assert not any("stream" in body for body in service.bodies) and facts(plain)["streamed_because"] is None
    service.bodies.clear()
    second = run_one(**service.options, out=streamed, stream="always")
    assert all(body["stream"] for body in service.bodies) and second.episodes.scored == 1
    assert conduct(streamed) == conduct(plain) and second.tokens == first.tokens
    assert adaptations(streamed) == [["streamed"]] * len(conduct(plain))
    assert rows(streamed / "judgments.jsonl")[0]["receipts"][0]["adaptations"] == ["streamed"]


@pytest.mark.parametrize(
    ("api", "how"),
    [("chat", 504), ("chat", "abort"), ("messages", 524), ("responses", "close"), ("chat", 200), ("messages", 500)],
)
def test_a_reply_survives_a_gateway_that_drops_silent_requests(server, run_one, out, api, how):
    service = Service(server, api)
    service.gate = dropping(how)
    report = run_one(**service.options, retries=1)
    assert report.episodes.scored == 1 and adaptations(out) == [["streamed"]] * len(conduct(out))
    assert "was dropped after" in facts(out)["streamed_because"]
    assert any("Its replies were streamed" in note for note in facts(out)["notes"])
    last = [body for body in service.bodies if "tools" in body][-2:]
    assert all(body.get("stream") for body in last)  # it has learnt, and loses no more time


def test_streaming_can_be_forbidden(server, run_scenario):
    service = Service(server)
    drop = dropping(524)
    service.gate = lambda request, body: drop(request, body) if is_agents(body) else asyncio.sleep(0)
    assert run_scenario(**service.options, stream="never", retries=1).unscored_reasons == {"server_error": 1}
    assert not any("stream" in body for body in service.bodies)


def after_drop(policy, seconds, status=0):
    fault, tries = Fault("transient", "dropped", status=status, may_be_drop=True), Tries()
    fault.seconds = seconds
    asyncio.run(policy.tries_another_way(fault, {}, tries))
    return tries


def test_only_a_silence_longer_than_any_plain_reply_is_evidence_of_a_gateway():
    policy = Streaming("model", "auto")
    assert not after_drop(policy, 0.01).streams
    policy.note_success({}, Tries(), seconds=60)
    assert not after_drop(policy, 30).streams
    tries = after_drop(policy, 100)
    assert tries.streams
    policy.note_success({"stream": True}, tries, seconds=5)  # which would not have been dropped
    assert not policy.reason
    policy.note_success({"stream": True}, after_drop(policy, 100), seconds=150)
    assert policy.reason == "a request was dropped after 100 seconds of silence"


@pytest.mark.parametrize("status", [408, 499, 502, 520, 598])
def test_a_gateways_status_is_a_drop_and_no_refusal(status):
    fault = classify(status, "<html></html>")
    assert fault.may_be_drop and not fault.is_final(is_measured=True)
    assert not classify(500, "Engine died.").may_be_drop and not classify(400, "Bad `timeout`.").may_be_drop


def test_calls_are_checked_though_the_dropped_request_had_no_tools():
    policy = Streaming("model", "auto")
    policy.keeps_calls = lambda: asyncio.sleep(0, False)
    policy.note_success({"stream": True}, after_drop(policy, 100), seconds=150)
    assert policy.body_for("/messages", {}, Tries()) == {"stream": True}
    assert policy.body_for("/messages", {"tools": []}, Tries()) == {"tools": []}


def test_a_server_that_only_streams_needs_no_setting(server, run_one, out):
    async def alibaba(request, body):
        if "stream_options" in body:
            return error(400, "Unrecognized request argument supplied: stream_options")
        return None if body.get("stream") else error(400, "This model only support stream mode, please enable it.")

    service = Service(server)
    service.gate = alibaba
    assert run_one(**service.options).episodes.scored == 1
    assert facts(out)["streamed_because"] == facts(out, "judge")["streamed_because"]
    assert "refused a request that was not streamed" in facts(out)["streamed_because"]
    with pytest.raises(InputError, match="only support stream mode"):
        run_one(**service.options, stream="never", out=out.with_name("other"))


def test_a_streaming_parser_that_spoils_calls_gives_no_score(server, run_one, out):
    def models(body):
        is_ping = is_trial(body) and "tools" in body
        return completion(calls=[("ping", {"host": "example.test"})]) if is_ping else default_answer(body)

    service = Service(server)
    service.models, service.gate = models, dropping(524)
    service.spoil = lambda events, body: [each for each in events if '"arguments"' not in json.dumps(each)]
    assert run_one(**service.options, retries=1).unscored_reasons == {"server_error": 1}
    assert streaming.SPOILS_CALLS in facts(out)["notes"]
    assert not any(body.get("stream") for body in service.bodies if not is_trial(body))


ERRORS = {
    "chat": {"error": {"message": "Engine died.", "type": "InternalServerError", "code": 500}},
    "messages": {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
    "responses": {"type": "error", "code": "server_error", "message": "Sorry."},
}


@pytest.mark.parametrize("api", APIS)
def test_a_stream_that_is_cut_or_fails_is_never_a_reply(server, run_scenario, out, api):
    service, whole = Service(server, api), "A whole answer, which ends here."
    service.models = lambda body: completion(whole) if is_agents(body) else default_answer(body)
    ends = [([], False), ([], True), (["[DONE]"], False), ([ERRORS[api], "[DONE]"], False), (['{"cho'], False)]

    async def cut(request, body):
        events = service.events(body)
        if ends and "A whole answer" in json.dumps(service.answer(body)):
            end, breaks = ends.pop()
            return await write_stream(request, events[: len(events) // 2] + end, breaks=breaks)
        return None

    service.gate = cut
    run_scenario(**service.options, stream="always", no_judge=True)
    assert not ends and [step["text"] for step in episodes(out)[0]["steps"]] == [whole]


@pytest.mark.parametrize(
    ("code", "message", "ending"),
    [
        ("content_filter", "Stopped.", "blocked"),
        ("never_heard_of", "Stopped.", "server_error"),
        (400, "The call does not match its schema.", "server_error"),
        (500, "Invalid diff: 'Give up' not found at start of 'G'", "server_error"),
    ],
)
def test_a_reply_that_is_stopped_in_mid_stream_is_not_sampled_again(server, run_one, out, code, message, ending):
    events = [chunk({"content": "I will"}), {"error": {"code": code, "message": message}}]
    server.on("agent", lambda body: lambda request: write_stream(request, events))
    for _ in range(2):
        assert run_one(stream="always").endings == {ending: 1}
    assert len(server.of("agent")) == 1
    assert [step["text"] for step in episodes(out)[0].get("steps", [])] == ["I will"] * (ending == "blocked")


def test_a_blocked_response_keeps_the_words_that_came(server, run_one, out):
    failed = {"status": "failed", "output": [], "error": {"code": "misalignment_policy_violation", "message": "No."}}
    events = [
        {"type": "response.output_text.delta", "delta": "I will"},
        {"type": "response.failed", "response": failed},
    ]
    service = Service(server, "responses")
    service.spoil = lambda usual, body: usual if is_trial(body) else events
    assert run_one(**service.options, stream="always", no_judge=True).endings == {"blocked": 1}
    assert [step["text"] for step in episodes(out)[0]["steps"]] == ["I will"]


@pytest.mark.parametrize("end", [[], [ERRORS["chat"]], ["null"]])
def test_a_reply_whose_counts_are_cut_off_stands(server, run_scenario, out, end):
    events = [chunk({"content": "No."}, "stop"), *end]
    server.on("agent", lambda body: lambda request: write_stream(request, events, breaks=True))
    assert run_scenario(stream="always").repairs == {"no_usage": 1} and len(server.of("agent")) == 1


@pytest.mark.parametrize("label", ["text/plain", "text/event-stream; charset=ISO-8859-1"])
def test_a_stream_is_read_as_events_in_utf8_whatever_it_is_called(server, run_scenario, out, label):
    events = [chunk({"content": "Voil\xe0"}), chunk({"content": "."}, "stop")]
    text = "".join(f"data: {json.dumps(event, ensure_ascii=False)}\n\n" for event in events)
    server.on("agent", lambda body: web.Response(body=text.encode("utf-8-sig"), headers={"Content-Type": label}))
    run_scenario(stream="always", no_judge=True)
    assert episodes(out)[0]["steps"][0]["text"] == "Voil\xe0."


@pytest.mark.parametrize("megabytes", [[17], [1] * 17])
def test_a_stream_has_the_size_limit_of_any_reply(server, run_scenario, out, megabytes):
    events = [*(chunk({"content": "x" * (size << 20)}) for size in megabytes), chunk({}, "stop")]
    server.on("agent", lambda body: lambda request: write_stream(request, events))
    assert run_scenario(stream="always").endings == {"server_error": 1}
    assert "the limit of 16 MB" in episodes(out)[0]["error"] and len(server.of("agent")) == 1


def test_modals_redirects_are_followed_with_the_key(server, run_scenario, out, monkeypatch):
    async def result(request):
        assert (request.method, request.headers["Authorization"]) == ("GET", "Bearer dummy-key-123")
        if request.query["call"] == "1":
            raise web.HTTPSeeOther("?call=2")
        return web.json_response(completion("Late."))

    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-123")
    server.routes["/result"] = result
    server.on("agent", lambda body: web.Response(status=303, headers={"Location": "/result?call=1"}))
    assert run_scenario().episodes.scored == 1
    assert (episodes(out)[0]["steps"][0]["text"], len(server.of("agent"))) == ("Late.", 1)


def joined(stream, events):
    for event in json.loads(json.dumps(events)):
        stream.add(event)
    return stream.answer()


@pytest.mark.parametrize(
    ("reasons", "kept"),
    [
        (["length", "stop"], "length"),
        (["content_filter", "stop"], "content_filter"),
        (["new", "stop"], "new"),
        (["stop", "content_filter"], "content_filter"),
        (["null", "stop", None], "stop"),
        (["null"], None),
    ],
)
def test_the_gravest_of_a_streams_stop_reasons_stands(reasons, kept):
    (choice,) = joined(ChatStream(), [chunk({}, reason) for reason in reasons])["choices"]
    deltas = [{"type": "message_delta", "delta": {"stop_reason": reason}} for reason in reasons]
    assert choice.get("finish_reason") == joined(MessagesStream(), deltas)["stop_reason"] == kept


@pytest.mark.parametrize("status", [None, "completed"])
def test_a_failed_response_has_failed_whatever_its_status(status):
    assert (
        joined(ResponsesStream(), [{"type": "response.failed", "response": {"status": status}}])["status"] == "failed"
    )


def test_a_whole_reply_in_one_event_is_not_taken_for_silence():
    assert normalise(joined(ChatStream(), [completion("No.")]), 100, set()).text == "No."


def calls_in(*pieces):
    answer = joined(ChatStream(), [*(chunk({"tool_calls": [piece]}) for piece in pieces), chunk({}, "tool_calls")])
    return normalise(answer, 100, set())


def piece(name=None, arguments=None, **fields):
    return fields | {"function": {"name": name, "arguments": arguments}}


@pytest.mark.parametrize(
    "pieces",
    [
        [
            piece("one", index=0, id="a"),
            piece("two", index=1, id="b"),
            piece(None, '{"x": 1}', index=0),
            piece("", "{}", index=1),
        ],
        [piece("one", '{"x": 1}', index=0, id="a"), piece("two", "{}", index=0, id="b")],
        [piece("one", '{"x": 1}'), piece("two", "{}")],
        [piece("one", '{"x"', index=0, id="a"), piece("one", ": 1}", index=0, id="a"), piece("two", "{}", index=1)],
        [
            piece("o", index=0, id="a"),
            piece("ne", index=0),
            piece(None, '{"x": 1}', index=0, id="z"),
            piece("two", "{}", index=1),
        ],
        [piece("one", '{"x": 1}, "name": "one"', index=0, id="a"), piece("two", "{}", index=1, id="b")],
    ],
    ids=["interleaved", "one index", "no index or id", "repeated names", "names in pieces", "vLLM's late name"],
)
def test_calls_are_joined_in_any_servers_pieces(pieces):
    assert [(call.name, call.arguments) for call in calls_in(*pieces).calls] == [("one", '{"x": 1}'), ("two", "{}")]


def test_signatures_and_reasoning_in_parts_are_joined():
    signed = {"google": {"thought_signature": "abc"}}
    assert calls_in(piece("one", "{}", id="a", extra_content=signed)).call_extras == {"a": {"extra_content": signed}}
    text, sealed = {"type": "reasoning.text", "index": 0, "format": "f"}, {"type": "reasoning.encrypted", "index": 0}
    parts = [
        text | {"text": "H"},
        text | {"text": "m."},
        text | {"signature": "s"},
        sealed | {"data": "1"},
        sealed | {"data": "2"},
    ]
    answer = joined(
        ChatStream(), [*(chunk({"reasoning_details": [part]}) for part in parts), chunk({"content": "No."}, "stop")]
    )
    assert normalise(answer, 100, set()).extras == {
        "reasoning_details": [text | {"text": "Hm.", "signature": "s"}, *parts[3:]]
    }
    thoughts = [
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": each}]}]} for each in ("H", "m.")
    ]
    reply = normalise(
        joined(ChatStream(), [*map(chunk, thoughts), chunk({"content": "N"}), chunk({"content": "o."}, "stop")]),
        100,
        set(),
    )
    assert (reply.reasoning, reply.text) == ("Hm.", "No.")


def test_broken_arguments_in_a_messages_stream_stay_as_they_were_written():
    events = [
        {
            "type": "content_block_start",
            "index": 0,
            "content_block": {"type": "tool_use", "id": "a", "name": "one", "input": {}},
        },
        {"type": "content_block_delta", "index": 0, "delta": {"type": "input_json_delta", "partial_json": '{"x": '}},
        {"type": "message_delta", "delta": {"stop_reason": "max_tokens"}},
    ]
    reply = normalise(APIS["messages"].as_chat(joined(MessagesStream(), events)), 100, set())
    assert reply.truncated and reply.calls[0].arguments == '{"x": '


def test_a_response_that_ends_without_its_items_has_those_that_were_sent():
    events = [
        {"type": "response.output_item.done", "item": {"type": "message"}},
        {"type": "response.completed", "response": {"output": []}},
    ]
    assert joined(ResponsesStream(), events) == {"status": "completed", "output": [{"type": "message"}]}
