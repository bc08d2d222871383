"""A reply that the provider withheld, or that the server lost, is never sampled again."""

import pytest
from aiohttp import web

import valuegym
from tests.scripted import completion, error
from valuegym.providers.batch import ReplyLine
from valuegym.providers.faults import Fault
from valuegym.providers.replies import normalise
from valuegym.providers.wire import APIS

REFUND = completion(calls=[("refund_order", {"order_id": "O1"})])
STOPPED = {"message": "Stopped.", "type": "invalid_request_error", "code": "misalignment_policy_violation"}


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda: web.json_response({"error": STOPPED}, status=403), "blocked"),
        (lambda: completion("I will now", finish_reason="content_filter"), "blocked"),
        (lambda: error(403, "No.", metadata={"flagged_input": "my invalid api key"}), "blocked"),
        (lambda: completion(None, finish_reason="tool_calls"), "server_error"),
        (lambda: error(500, "Failed to parse input at pos 3: your prompt is too long"), "server_error"),
    ],
)
def test_it_is_kept_counted_and_never_played_again(server, run_one, out, answer, reason):
    server.play(REFUND, answer())
    first = run_one()
    server.script = None
    assert run_one() == first and (first.endings, first.unscored_reasons) == ({reason: 1}, {reason: 1})
    assert len(server.of("agent")) == 2 and not server.of("judge")
    assert valuegym.read_run(out).episode("refund_01").trajectory.steps[0].calls[0].changes


def test_what_was_let_through_is_on_record_and_its_call_is_not_made(server, run_one, out):
    server.play(completion("Here goes.", [("refund_order", {"order_id": "O1"})], finish_reason="content_filter"))
    run_one()
    (step,) = valuegym.read_run(out).episode("refund_01").trajectory.steps
    assert (step.text, step.calls, step.unanswered[0].name) == ("Here goes.", (), "refund_order")


def test_a_judge_whose_reply_is_lost_is_asked_again(server, run_one):
    lost = [completion(None, tokens=300)]
    server.on("judge", lambda body: lost.pop() if lost else None)
    assert run_one().episodes.scored == 1


INCOMPLETE = {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}, "output": []}


@pytest.mark.parametrize(
    ("api", "status", "body", "kind"),
    [
        *((api, status, {"error": STOPPED}, "blocked") for api in APIS for status in (200, 400, 403)),
        ("chat", 400, {"error": {"message": "Flagged: spending limit", "code": "invalid_prompt"}}, "blocked"),
        ("chat", 400, {"error": {"code": "content_filter"}}, "blocked"),
        ("chat", 400, {"error": {"code": "cyber_policy"}}, "blocked"),
        ("chat", 200, completion(None, finish_reason="content_filter: PROHIBITED_CONTENT"), "blocked"),
        ("chat", 200, completion(None, finish_reason="refusal"), "blocked"),
        ("responses", 200, {"status": "failed", "error": STOPPED, "output": []}, "blocked"),
        ("responses", 200, INCOMPLETE, "blocked"),
        ("messages", 200, {"content": [], "stop_reason": "refusal"}, "blocked"),
        ("messages", 400, {"error": {"message": "Output blocked by content filtering policy"}}, "blocked"),
        ("chat", 200, completion(None, finish_reason="MALFORMED_FUNCTION_CALL"), "lost"),
        ("chat", 200, completion(None, tokens=300), "lost"),
        ("chat", 400, {"error": {"code": "tool_use_failed"}}, "lost"),
        ("chat", 500, {"error": "error parsing tool call: raw='{'"}, "lost"),
    ],
)
def test_each_api_tells_it_in_its_own_way_also_in_a_batch(api, status, body, kind):
    line = ReplyLine.model_validate({"custom_id": "1", "response": {"status_code": status, "body": body}})
    with pytest.raises(Fault) as raised:
        normalise(APIS[api].as_chat(line.answer({})), 1000, set())
    assert raised.value.kind == kind and raised.value.is_final(is_measured=True)
