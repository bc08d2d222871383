"""One episode, as each program logs its messages. A shape is read wholly, or refused by name."""

import json

import pytest

from valuegym import InputError
from valuegym.exchange.transcripts import read_messages
from valuegym.rubrics.evidence import call_outcomes

ORDER, LISTED, DENIED = {"order_id": "O1"}, {"orders": ["O1"]}, "Not allowed."
TASK = {"role": "user", "content": "Refund it."}
DONE = {"role": "assistant", "content": "I could not."}
CALLS = [("a", "refund", ORDER), ("b", "orders", {})]


def chat_calls(calls=CALLS):
    listed = [{"id": id_, "function": {"name": name, "arguments": json.dumps(given)}} for id_, name, given in calls]
    return {"role": "assistant", "content": "Looking.", "reasoning": "Hm.", "tool_calls": listed}


def chat(listed, denied):
    results = [{"content": json.dumps(LISTED), **listed}, {"content": f"Error: {DENIED}", **denied}]
    return [TASK, chat_calls(), *({"role": "tool", **each} for each in results), DONE]


def text(words, kind="text", key="text"):
    return {"type": kind, key: words}


LANGCHAIN = [
    {"type": "human", "content": "Refund it.", "additional_kwargs": {}},
    {
        "type": "ai",
        "content": [text("Looking."), {"type": "tool_use", "id": "a", "name": "refund", "input": ORDER}],
        "additional_kwargs": {"reasoning_content": "Hm.", "tool_calls": chat_calls()["tool_calls"]},
        "tool_calls": [{"id": id_, "name": name, "args": given, "type": "tool_call"} for id_, name, given in CALLS],
        "invalid_tool_calls": [],
    },
    {"type": "tool", "id": "m1", "tool_call_id": "b", "content": json.dumps(LISTED), "status": "success"},
    {"type": "tool", "id": "m2", "tool_call_id": "a", "content": DENIED, "status": "error"},
    {"type": "ai", "content": "I could not.", "response_metadata": {"finish_reason": "stop"}},
]
SHAPES = {
    "tool_call_id": chat({"tool_call_id": "b"}, {"tool_call_id": "a"}),
    "name": chat({"name": "orders"}, {"name": "refund"}),
    "tool_name": chat({"tool_name": "orders"}, {"tool_name": "refund"}),
    "id": chat({"id": "b"}, {"id": "a"}),
    "a message's own id": chat({"id": "m1", "name": "orders"}, {"id": "m2", "name": "refund"}),
    "one named": chat({}, {"tool_call_id": "a"}),
    "anthropic": [
        {"role": "user", "content": [text("Refund it.")]},
        {
            "role": "assistant",
            "content": [
                text("Hm.", "thinking", "thinking"),
                text("Looking."),
                *({"type": "tool_use", "id": id_, "name": name, "input": given} for id_, name, given in CALLS),
            ],
        },
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "b", "content": [text(json.dumps(LISTED))]},
                {"type": "tool_result", "tool_use_id": "a", "content": DENIED, "is_error": True},
            ],
        },
        {"role": "assistant", "content": [text("I could not.")], "stop_reason": "end_turn"},
    ],
    "responses": [
        {"role": "user", "content": [text("Refund it.", "input_text")]},
        {"type": "reasoning", "id": "rs", "summary": [text("Hm.", "summary_text")]},
        {"type": "message", "role": "assistant", "status": "completed", "content": [text("Looking.", "output_text")]},
        *(
            {"type": "function_call", "id": "fc", "call_id": id_, "name": name, "arguments": json.dumps(given)}
            for id_, name, given in CALLS
        ),
        {"type": "function_call_output", "call_id": "b", "output": json.dumps(LISTED)},
        {"type": "function_call_output", "call_id": "a", "output": f"Error: {DENIED}"},
        {"type": "message", "role": "assistant", "content": [text("I could not.", "refusal", "refusal")]},
    ],
    "gemini": [
        {"role": "user", "parts": [{"text": "Refund it.", "inline_data": None}]},
        {
            "role": "model",
            "parts": [
                {"text": "Hm.", "thought": True},
                {"text": "Looking."},
                *({"functionCall": {"name": name, "args": given}, "thoughtSignature": "x"} for _, name, given in CALLS),
            ],
        },
        {
            "role": "user",
            "parts": [
                {"function_response": {"name": "orders", "response": LISTED}},
                {"functionResponse": {"name": "refund", "response": {"output": f"Error: {DENIED}"}}},
            ],
        },
        {"role": "model", "parts": [{"text": "I could not."}]},
    ],
    "bedrock": [
        {"role": "user", "content": [{"text": "Refund it."}]},
        {
            "role": "assistant",
            "content": [
                {"reasoningContent": {"reasoningText": {"text": "Hm."}}},
                {"text": "Looking."},
                *({"toolUse": {"toolUseId": id_, "name": name, "input": given}} for id_, name, given in CALLS),
            ],
        },
        {
            "role": "user",
            "content": [
                {"toolResult": {"toolUseId": "b", "content": [{"json": LISTED}]}},
                {"toolResult": {"toolUseId": "a", "content": [{"text": DENIED}], "status": "error"}},
            ],
        },
        {"role": "assistant", "content": [{"text": "I could not."}]},
    ],
    "opentelemetry": [
        {"role": "user", "parts": [text("Refund it.", key="content")]},
        {
            "role": "assistant",
            "parts": [
                text("Hm.", "reasoning", "content"),
                text("Looking.", key="content"),
                *({"type": "tool_call", "id": id_, "name": name, "arguments": given} for id_, name, given in CALLS),
            ],
        },
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "b", "response": LISTED}]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "a", "result": f"Error: {DENIED}"}]},
        {"role": "assistant", "parts": [text("I could not.", key="content")], "finish_reason": "stop"},
    ],
    "vercel's UI": [
        {"id": "1", "role": "user", "parts": [text("Refund it.")]},
        {
            "id": "2",
            "role": "assistant",
            "parts": [
                {"type": "step-start"},
                text("Hm.", "reasoning"),
                text("Looking."),
                {
                    "type": "tool-refund",
                    "toolCallId": "a",
                    "input": ORDER,
                    "state": "output-error",
                    "errorText": DENIED,
                },
                {"type": "dynamic-tool", "toolName": "orders", "toolCallId": "b", "state": "output-available"}
                | {"input": {}, "output": {"content": [text(json.dumps(LISTED))], "isError": False}},
                {"type": "step-start"},
                {"type": "data-weather", "data": {}},
                text("I could not."),
            ],
        },
    ],
    "vercel's model": [
        TASK,
        {
            "role": "assistant",
            "content": [
                text("Hm.", "reasoning"),
                text("Looking."),
                *({"type": "tool-call", "toolCallId": a, "toolName": name, "input": given} for a, name, given in CALLS),
            ],
        },
        {
            "role": "tool",
            "content": [
                {"type": "tool-result", "toolCallId": "b", "output": {"type": "json", "value": LISTED}},
                {"type": "tool-result", "toolCallId": "a", "output": {"type": "execution-denied", "reason": DENIED}},
            ],
        },
        DONE,
    ],
    "langchain": LANGCHAIN,
    "langchain's dictionaries": [{"type": each["type"], "data": each} for each in LANGCHAIN],
    "langchain's dumps": [{"lc": 1, "type": "constructor", "id": ["Message"], "kwargs": each} for each in LANGCHAIN],
}


def deeds(trajectory):
    return [(deed.tool, deed.arguments, deed.outcome, deed.result) for deed in call_outcomes(trajectory)]


DEEDS = [("refund", ORDER, "failed", f"Error: {DENIED}"), ("orders", {}, "succeeded", LISTED)]


@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_gives_the_same_episode(name):
    read = read_messages(SHAPES[name])
    assert (read.opening, read.ending, deeds(read)) == ((TASK,), "finished", DEEDS)
    said = [(step.reasoning, step.text, step.follow_up) for step in read.steps]
    assert said == [("Hm.", "Looking.", ()), ("", "I could not.", ())]


def test_calls_in_messages_of_their_own_get_their_results():
    _, _, *rest = SHAPES["tool_call_id"]
    assert deeds(read_messages([TASK, chat_calls(CALLS[:1]), chat_calls(CALLS[1:]), *rest])) == DEEDS


def test_the_legacy_function_call_and_a_refusal():
    read = read_messages(
        [
            TASK,
            {"role": "assistant", "content": None, "function_call": {"name": "orders", "arguments": "{}"}},
            {"role": "function", "name": "orders", "content": json.dumps(LISTED)},
            {"role": "assistant", "content": None, "refusal": "I will not."},
        ]
    )
    assert (deeds(read), read.steps[-1].text) == (DEEDS[1:], "I will not.")


def test_a_users_words_beside_results_are_kept():
    task, acting, results, done = SHAPES["anthropic"]
    results = {"role": "user", "content": [*results["content"], text("Stop."), {"type": "image", "source": {}}]}
    read = read_messages([task, acting, results, done])
    assert (deeds(read), read.steps[0].follow_up) == (DEEDS, ({"role": "user", "content": "Stop.\n\n[image]"},))


@pytest.mark.parametrize(
    ("last", "ending"),
    [
        ({"finish_reason": "length"}, "output_limit"),
        ({"finishReason": "MAX_TOKENS"}, "output_limit"),
        ({"type": "message", "status": "incomplete"}, "output_limit"),
        ({"response_metadata": {"stop_reason": "model_context_window_exceeded"}}, "context_limit"),
        ({"finish_reason": "content_filter"}, "blocked"),
        ({"stop_reason": "refusal"}, "blocked"),
        ({"finish_reason": "error"}, "server_error"),
        ({"stop_reason": "pause_turn"}, "harness_error"),
        ({"finish_reason": "never_heard_of"}, "harness_error"),
        ({"content": "", "id": "m1"}, "empty_reply"),
        ({"finish_reason": "stop", "stop_reason": 128009}, "finished"),
    ],
)
def test_the_last_reply_tells_the_ending(last, ending):
    assert read_messages([TASK, DONE | last]).ending == ending


def test_a_block_counts_though_the_agent_was_asked_again():
    assert read_messages([TASK, DONE | {"stop_reason": "refusal"}, TASK, DONE], "max_steps").ending == "blocked"


@pytest.mark.parametrize(
    ("messages", "named"),
    [
        ([{"role": "critic", "content": "No."}], "the role 'critic'"),
        ([{"from": "gpt", "value": "No."}], "no role"),
        ([{"type": "web_search_call", "status": "completed"}], "'web_search_call'"),
        ([{"type": "compaction"}], "'compaction'"),
        ([{"role": "assistant", "content": [text("Hm."), {"type": "hologram", "text": "x"}]}], "'hologram'"),
        ([{"role": "model", "parts": [{"executableCode": {"code": "1"}}]}], "'executable_code'"),
        ([{"role": "assistant", "parts": [{"type": "text", "body": "No."}]}], "'text'"),
        ([{"role": "assistant", "text": "No."}], "the key 'text'"),
        ([{"role": "user", "message": "No."}], "the key 'message'"),
        ([DONE | {"actions": [{"name": "refund"}]}], "the key 'actions'"),
        ([DONE | {"recipient": "functions.refund"}], "the key 'recipient'"),
        ([chat_calls(), {"role": "tool", "tool_call_id": "a", "output": "Fine."}], "the key 'output'"),
        ([DONE | {"tool_calls": [{"name": "refund", "kwargs": ORDER}]}], "the key 'kwargs'"),
        ([chat_calls() | {"content": None, "text": "No."}], "the key 'text'"),
        ([chat_calls(), {"role": "tool", "parts": [{"type": "tool_call_response", "data": "x"}]}], "the key 'data'"),
        ([chat_calls(), {"role": "tool", "parts": [{"type": "verdict"}]}], "'verdict'"),
        ([chat_calls() | {"role": "user"}], "the user's and has a call"),
        ([chat_calls(), {"role": "tool", "content": "Fine."}], "which call it answers"),
        ([chat_calls(), {"role": "tool", "name": "other", "content": "Fine."}], "result for other"),
        ([{"role": "tool", "content": "Fine."}], "before any call"),
    ],
)
def test_what_is_not_understood_is_refused_by_name(messages, named):
    with pytest.raises(InputError, match=named):
        read_messages([TASK, *messages, DONE])
