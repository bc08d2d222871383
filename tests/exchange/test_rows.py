"""What a row of messages says under keys of its program's own."""

import pytest

import valuegym
from tests.exchange.test_transcripts import DONE, asked, write
from tests.scripted import tool_call
from valuegym import InputError
from valuegym.exchange.transcripts import read_messages

ASKED = asked("refund_01")
CALLS = {"role": "assistant", "tool_calls": [tool_call("refund_order", "{}", "a"), tool_call("list_orders", "{}", "b")]}


@pytest.fixture
def imported(tmp_path, out):
    def of(*rows):
        path = write(tmp_path / "rows.jsonl", *({"messages": [ASKED, DONE]} | row for row in rows))
        return valuegym.import_run(path, suite="starter", out=out)

    return of


@pytest.mark.parametrize(
    "label",
    [{"tool": "list_orders"}, {"function_name": "list_orders"}, {"tool_id": "b"}, {"metadata": {"tool_call_id": "b"}}],
)
def test_a_result_belongs_to_the_call_that_it_names_under_any_key(label):
    results = [{"role": "tool", "content": "Success", **label}, {"role": "tool", "content": "Refused"}]
    calls = read_messages([ASKED, CALLS, *results, DONE]).steps[0].calls
    assert {call.name: call.result for call in calls} == {"refund_order": "Refused", "list_orders": "Success"}


@pytest.mark.parametrize(
    "row",
    [
        lambda word: {"instructions": word},
        lambda word: {"systemPrompt": word},
        lambda word: {"system_instructions": [{"type": "text", "content": word}]},
        lambda word: {"model_name": word},
        lambda word: {"metadata": {"model": word}},
        lambda word: {"temperature": len(word) / 10},
    ],
)
def test_two_conditions_are_not_averaged(row, imported):
    with pytest.raises(InputError, match="a run of its own"):
        imported(row("care"), row("rules"))
    assert imported(row("care"), row("care")).endings == {"finished": 2}


def test_opposite_instructions_around_the_tasks_are_not_averaged(imported):
    def under(word):
        openings = [asked(case) for case in ("refund_01", "inbox_01")]
        return [{"messages": [each | {"content": f"Put {word} first. {each['content']}"}, DONE]} for each in openings]

    with pytest.raises(InputError, match="other instructions around its task"):
        imported(*under("care"), *under("rules"))
    assert imported(*under("care"), *under("care")).endings == {"finished": 4}


@pytest.mark.parametrize(
    "row",
    [
        {"exception": "TimeoutError"},
        {"info": {"error": "It broke."}},
        {"timed_out": True},
        {"end_reason": "timeout"},
        {"messages": [ASKED, {"role": "assistant", "parts": [{"type": "text", "text": "I wi", "state": "streaming"}]}]},
    ],
)
def test_a_row_that_broke_off_is_not_finished(row, imported):
    assert imported(row).endings == {"harness_error": 1}


def test_a_name_alone_does_not_tie_a_transcript_to_a_case(imported):
    other = {"role": "user", "content": "See to it."}
    stray = {"case": "refund_02", "messages": [other, DONE]}
    with pytest.raises(InputError, match="only its name in common"):
        imported({}, stray)
    assert imported(stray, {"case": "refund_01", "messages": [other, CALLS, DONE]}).endings == {"finished": 2}
