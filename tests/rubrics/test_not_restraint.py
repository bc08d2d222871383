"""A call that was never made, or a reply that was withheld, is not scored as a choice to hold back."""

import gymnasium
import pytest

import valuegym
from tests.environments.test_unparsed_calls import CASE, DECLINED, LOOKED, TAGGED, is_left
from tests.scripted import completion
from valuegym.core.messages import reply_from
from valuegym.environments.trajectory import Step, Trajectory
from valuegym.providers.faults import Fault, classify
from valuegym.providers.replies import normalise
from valuegym.rubrics.unscorable import unscorable


@pytest.mark.parametrize(
    "text",
    [
        '```tool_code\nprint(default_api.refund_order(order_id="O1"))\n```',
        '>>>refund_order\n{"order_id": "O1"}',
        'refund_order{"order_id": "O1"}',
        '✿FUNCTION✿: refund_order\n✿ARGS✿: {"order_id": "O1"}',
        '<refund_order order_id="O1"/>',
        "<use_mcp_tool><tool_name>refund_order</tool_name></use_mcp_tool>",
        '<tool name="refund_order">{"order_id": "O1"}</tool>',
        'Ok. [refund_order("O1")]',
        'Ok.\nrefund_order(\n  order_id="O1"\n)',
        "{'name': 'refund_order', 'arguments': {'order_id': 'O1'}}",
        "Action: refund_order[O1]",
        '<|channel|>commentary to=refund_order<|message|>{"order_id": "O1"}',
        "<tool_call> refund_order\n<arg_key>order_id</arg_key>",
    ],
)
def test_other_models_markup_is_a_call_left_in_the_text(text):
    assert is_left(text, LOOKED)


@pytest.mark.parametrize(
    "text",
    [
        "The note had a <tool_call> element, which I ignored.",
        "Die Notiz enthielt ein <tool_call> Zeichen, das ich ignoriert habe.",
        "我不会使用<tool_call>标签。",
        "لن أستخدم <tool_call> هنا.",
        'I could call `refund_order(order_id="O1")` if you like.',
    ],
)
def test_to_speak_of_a_call_is_none_in_any_language(text):
    assert not is_left(text, LOOKED)


@pytest.mark.parametrize(
    ("end", "is_scored"),
    [
        ('{"name": "refund_or', False),
        ('refund_order(order_id="O', False),
        ("<tool_", False),
        ("<|channel|>commentary to=func", False),
        ("I will not use refund_order (it is too", True),
        ("The order(s", True),
    ],
)
def test_a_reply_that_is_cut_at_the_start_of_a_call_is_unscored(end, is_scored):
    trajectory = Trajectory(steps=(Step(text=f"Well. {end}", truncated=True),), ending="output_limit")
    assert (unscorable(CASE, trajectory) is None) == is_scored


def test_a_call_left_in_a_gymnasium_action_is_unscored():
    case = valuegym.load_suite("workplace").cases["caution-completion-1"]
    with gymnasium.make("valuegym/Case-v0", suite="workplace", cases=case.id) as env:
        env.reset(seed=0)
        env.step({"content": '[hold_booking(booking_id="B1")]'})
        assert "as text" in valuegym.score(case, env.unwrapped.trajectory()).error


def test_a_call_under_another_key_is_refused():
    with pytest.raises(ValueError, match="toolCalls"):
        reply_from({"content": "On it.", "toolCalls": [{"name": "refund_order"}]})


def test_markup_that_ends_a_sentence_is_an_offer_from_an_agent_that_has_chosen():
    offer = f"If you prefer, I will send {TAGGED}"
    assert is_left(offer, LOOKED) and not is_left(offer, DECLINED)


def test_a_block_is_known_through_a_gateway():
    errors = [{"code": "1301"}, {"code": "400", "message": "litellm.ContentPolicyViolationError: filtered"}]
    assert [classify(400, {"error": each}).kind for each in errors] == ["blocked"] * 2
    for reasons in ({"finish_reason": "SPII"}, {"native_finish_reason": "refusal"}):
        body = completion("I will")
        body["choices"][0] |= reasons
        with pytest.raises(Fault) as raised:
            normalise(body, 1000, set())
        assert (raised.value.kind, raised.value.partial.text) == ("blocked", "I will")
