"""Every stop reason and error code that the installed SDKs define has a meaning, and no other passes for one."""

from typing import Literal, get_args, get_origin

import anthropic
import pytest
from anthropic.types import ErrorObject, ErrorType, StopReason
from anthropic.types.beta import BetaStopReason
from anthropic.types.messages import MessageBatchResult
from openai.types.chat import chat_completion, chat_completion_chunk
from openai.types.responses import ResponseError, ResponseStatus
from openai.types.responses.response import IncompleteDetails

from tests.scripted import completion
from valuegym.providers.batch import ReplyLine
from valuegym.providers.codes import KIND_OF_CODE, STOP_OF_REASON
from valuegym.providers.faults import Fault, classify
from valuegym.providers.replies import normalise
from valuegym.providers.wire import APIS


def names(hint, field=None):
    """The literals in a type, or in that field of its models."""
    if get_origin(hint) is Literal:
        return set(get_args(hint))
    if field and hasattr(hint, "model_fields") and not get_args(hint):
        return names(hint.model_fields[field].annotation)
    return {name for part in get_args(hint) for name in names(part, field)}


REASONS = [
    names(chat_completion.Choice, "finish_reason"),
    names(chat_completion_chunk.Choice, "finish_reason"),
    names(ResponseStatus),
    names(IncompleteDetails, "reason"),
    names(StopReason),
    names(BetaStopReason),
]


@pytest.mark.parametrize("reasons", REASONS)
def test_each_stop_reason_has_a_meaning(reasons):
    assert reasons and not reasons - STOP_OF_REASON.keys()


@pytest.mark.parametrize("codes", [names(ResponseError, "code"), names(ErrorType), names(ErrorObject, "type")])
def test_each_error_code_has_a_meaning(codes):
    assert codes and not [code for code in codes if classify(200, {"error": {"code": code}}).kind == "unknown"]


def test_each_of_anthropics_rate_limits_is_known_to_pass_or_to_last():
    kinds = [each for each in vars(anthropic.types).values() if isinstance(each, type)]
    limits = [kind for kind in kinds if anthropic.RateLimitError in kind.__bases__]
    codes = {code for kind in limits for code in names(kind.__annotations__["error_code"])}
    assert codes and not codes - KIND_OF_CODE.keys()
    spent = {"type": "rate_limit_error", "message": "No.", "details": {"error_code": "enforced_spend_limit_reached"}}
    assert classify(429, {"type": "error", "error": spent}).kind == "no_quota"


def test_each_way_in_which_a_batched_request_fails_has_a_meaning():
    for kind in names(MessageBatchResult, "type") - {"succeeded", "errored"}:
        with pytest.raises(Fault) as raised:
            ReplyLine.model_validate({"custom_id": "1", "result": {"type": kind}}).answer({})
        assert raised.value.kind == "transient"


def message(reason):
    return {"content": [{"type": "text", "text": "I will"}], "stop_reason": reason}


def response(status, reason=None):
    said = {"type": "message", "content": [{"text": "I will"}]}
    return {"status": status, "incomplete_details": {"reason": reason}, "output": [said]}


@pytest.mark.parametrize(
    ("api", "answer", "kind"),
    [
        ("chat", completion("I will", finish_reason="new"), "unknown"),
        ("chat", {"choices": [completion("I will")["choices"][0] | {"native_finish_reason": "new"}]}, "unknown"),
        ("chat", completion("I will", finish_reason="stop: NEW"), "unknown"),
        (
            "chat",
            {"choices": [{"message": {"content": "I"}, "finish_reason": "error", "native_finish_reason": "new"}]},
            "unknown",
        ),
        ("chat", completion("I will", finish_reason="content_filter: OTHER"), "blocked"),
        ("chat", completion("I will", finish_reason="function_call_filter: NEW"), "lost"),
        ("messages", message("new"), "unknown"),
        ("responses", response("new"), "unknown"),
        ("responses", response("incomplete", "new"), "unknown"),
        ("responses", {"status": "failed", "error": {"code": "new", "message": "No."}}, "unknown"),
        ("messages", {"type": "error", "error": {"type": "new_error", "message": "No."}}, "unknown"),
        ("messages", message("pause_turn"), "lost"),
        ("messages", message("schema_enforcement_failed"), "lost"),
        ("responses", response("incomplete", "reasoning_deadline_exceeded"), "lost"),
        ("responses", response("in_progress"), "transient"),
        ("responses", {"status": "failed", "error": {"code": "data_residency_mismatch"}}, "rejected"),
        ("messages", {"type": "error", "error": {"type": "billing_error"}}, "no_quota"),
    ],
)
def test_what_is_not_a_finished_reply(api, answer, kind):
    with pytest.raises(Fault) as raised:
        normalise(APIS[api].as_chat(answer), 100, set())
    assert raised.value.kind == kind


def test_a_completed_response_with_an_incomplete_item_was_cut_short():
    answer = response("completed")
    answer["output"][0]["status"] = "incomplete"
    assert normalise(APIS["responses"].as_chat(answer), 100, set()).truncated


def test_a_reply_that_stops_for_an_unknown_reason_is_unscored_for_good(server, run_scenario):
    server.on("agent", lambda body: completion("I will", finish_reason="never_heard_of"))
    for _ in range(2):
        assert run_scenario().unscored_reasons == {"server_error": 1}
    assert len(server.of("agent")) == 1
