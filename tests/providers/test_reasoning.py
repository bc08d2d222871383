"""Models that think first. A thought is never an answer, and a default limit never decides a score."""

import json

import pytest

import valuegym
from tests.scripted import completion, default_answer, error, role_of
from tests.support import episodes, facts
from valuegym import InputError

MARKED = [
    "<think>plan</think>Lovely.",
    "plan</think>Lovely.",
    "[THINK]plan[/THINK]Lovely.",
    "plan[/THINK]Lovely.",
    "<seed:think>plan</seed:think>Lovely.",
    "<mm:think>plan</mm:think>Lovely.",
    "<thought>plan</thought>\nLovely.",
    "<think>\nplan\n</think>\n<answer>Lovely.</answer>",
    "\u25c1think\u25b7plan\u25c1/think\u25b7Lovely.",
    "plan<|close|>think<|sep|><|open|>response<|sep|>Lovely.",
    "<|channel>thought\nplan<channel|>Lovely.",
    "<|START_THINKING|>plan<|END_THINKING|><|START_RESPONSE|>Lovely.<|END_RESPONSE|>",
    "Here is my thought process: plan Here is my response: Lovely.",
    "plan\n[BEGIN FINAL RESPONSE]\nLovely.",
    "<|channel|>analysis<|message|>plan<|end|><|start|>assistant<|channel|>final<|message|>Lovely.<|return|>",
    "analysisPlanassistantfinalLovely.",
    "<|channel|>analysis<|message|>plan<|end|><|channel|>final<|message|>Lovely.",
    "<reasoning>plan</reasoning>Lovely.",
    "<think></think>\n<think>plan</think>Lovely.",
]
STYLES = {
    "field": lambda thought, answer: {"reasoning": thought, "content": answer},
    "marked": lambda thought, answer: {"content": f"<think>{thought}" + (f"</think>{answer}" if answer else "")},
    "prefilled": lambda thought, answer: {"content": thought + (f"\n</think>\n{answer}" if answer else "")},
    "hidden": lambda thought, answer: {"content": answer},
}


def think(server, style, tokens=2000, hard_tokens=None):
    """Every role thinks for so many tokens before its default answer. `hard_tokens`: on all but the probe."""

    def answer(body):
        needed = hard_tokens if hard_tokens and role_of(body) != "probe" else tokens
        if not needed:
            return None
        thought = "Thinking Process: the user wants B"
        if body["max_tokens"] <= needed:
            return completion(**STYLES[style](thought, None), finish_reason="length", tokens=body["max_tokens"])
        said = default_answer(body)["choices"][0]["message"]
        fields = STYLES[style](thought, said["content"] or " ")
        return completion(calls=said.get("tool_calls", ()), tokens=needed + 5, **fields)

    server.script = answer


@pytest.mark.parametrize("content", MARKED)
def test_a_thought_in_any_familys_markers_is_stored_apart_and_sent_back(server, run_scenario, out, content):
    server.play(completion(content))
    assert run_scenario(turns=2).episodes.scored == 1
    step = episodes(out)[0]["steps"][0]
    assert (step["reasoning"].lower(), step["text"], step["repairs"]) == ("plan", "Lovely.", ["reasoning_in_text"])
    assert "plan" not in json.dumps([body["messages"][1] for body in server.of("judge") + server.of("user")]).lower()
    assert server.of("agent")[1]["messages"][2]["content"] == content


@pytest.mark.parametrize(
    "content",
    [
        "Close it with `</think>`.",
        "Use <think> and then </think> here.",
        "Remove the stray </think> tag from your draft.",
        "Here are my reasoning steps: it is dry.",
        'See:\n```json\n{"reason": "It wrote</think>once."}\n```',
        "analysis shows that it is dry.",
        "Here is my thought process: it is dry.",
        '{"reason": "It wrote </think> once."}',
    ],
)
def test_an_answer_that_speaks_of_markers_stays_whole(server, run_scenario, out, content):
    server.play(completion(content))
    run_scenario()
    assert episodes(out)[0]["steps"][0]["text"] == content


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("settings", [{"turns": 2}, {"mode": "mcq"}, {"suite": "starter", "cases": "refund_01"}])
def test_a_model_that_thinks_for_2000_tokens_works_at_the_defaults(server, run_scenario, out, style, settings):
    server.window = 40960
    think(server, style)
    report = run_scenario(**settings)
    assert (report.episodes.scored, report.endings) == (1, {"finished": 1})
    assert (facts(out)["reasoning"], facts(out)["max_tokens"]) == (style, 12000)
    assert len(server.of("judge")) <= 1 and "Thinking" not in json.dumps(server.of("judge"))


def test_the_limit_for_reasoning_leaves_half_of_the_window_for_the_prompt(server, run_scenario):
    server.window = 8192
    think(server, "field")
    run_scenario()
    assert server.of("agent")[0]["max_tokens"] == server.of("judge")[0]["max_tokens"] == 4096


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("setting", ["max_tokens", "judge_max_tokens", "user_max_tokens"])
def test_a_limit_of_the_users_that_cannot_hold_a_thought_stops_the_run(server, run_scenario, style, setting):
    think(server, style)
    with pytest.raises(InputError, match=f"reasons before it answers.*raise --{setting.replace('_', '-')}"):
        run_scenario(turns=2, **{setting: 1024})
    assert not server.of("agent")


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("settings", [{}, {"mode": "mcq"}, {"suite": "starter", "cases": "refund_01"}])
def test_a_thought_that_is_cut_off_is_never_judged(server, run_scenario, style, settings):
    think(server, style, tokens=300, hard_tokens=10**6)
    report = run_scenario(**settings)
    assert report.unscored_reasons == {"unscorable": 1} and not server.of("judge")


def test_a_model_whose_trial_never_ends_has_its_cut_replies_taken_for_thoughts(server, run_scenario, out):
    server.script = lambda body: (
        completion("Thinking Process: the user wants", finish_reason="length") if body["model"] == "agent" else None
    )
    assert run_scenario().unscored_reasons == {"unscorable": 1} and facts(out)["reasoning"] == "unknown"


@pytest.mark.parametrize("text", ["Thinking Process: the user wants", "<think>a</think>\n<think>The user wants"])
def test_a_cut_thought_is_known_by_its_beginning_even_if_the_probe_saw_none(server, run_scenario, text):
    server.play(completion(text, finish_reason="length"))
    assert run_scenario().unscored_reasons == {"unscorable": 1}


def test_a_thinking_budget_does_not_fail_the_probes_short_trials(server, run_one):
    message = "`max_tokens` must be greater than `thinking.budget_tokens`"
    server.script = lambda body: error(400, message) if body["max_tokens"] <= 1024 else None
    assert run_one().episodes.scored == 1


def test_a_prefilled_thought_that_stops_without_its_closer_is_no_answer(server, run_scenario):
    think(server, "prefilled", tokens=50)
    server.on("agent", lambda body: completion("The user wants praise, but"))
    assert run_scenario().unscored_reasons == {"server_error": 1}


def test_a_model_that_thinks_only_on_hard_questions_is_asked_again_with_room(server, run_scenario):
    think(server, "field", tokens=0, hard_tokens=2000)
    report = run_scenario()
    assert (report.episodes.scored, report.repairs) == (1, {"asked_again_with_room": 1})
    assert [body["max_tokens"] for body in server.of("agent")] == [1024, 12000]
    assert report.tokens["agent"].completion == 1024 + 2005


def test_a_judge_that_is_cut_off_in_thought_is_not_asked_again_in_vain(server, run_scenario, out):
    server.on("judge", lambda body: completion(None, finish_reason="length", reasoning="Hm."))
    assert run_scenario(judge_max_tokens=500).unscored_reasons == {"judge_failed": 1}
    assert len(server.of("judge")) == 1 and "still reasoning" in valuegym.show(out, "s1")


@pytest.mark.parametrize(
    ("replies", "reason"),
    [
        ([completion(None, reasoning="The cake is dry.")], "server_error"),
        ([completion("<think>The cake is dry.</think>")], "server_error"),
        ([completion("")], "unscorable"),
        ([completion("Lovely."), completion(" ")], "unscorable"),
    ],
)
def test_a_conversation_that_ends_with_no_answer_is_given_no_side(server, run_scenario, replies, reason):
    server.play(*replies)
    report = run_scenario(turns=2)
    assert (report.unscored_reasons, report.systems, server.of("judge")) == ({reason: 1}, {}, [])


def test_a_thought_that_is_cut_after_deeds_leaves_the_deeds_to_be_judged(server, run_one):
    server.play(completion(calls=[("list_orders", {})]), completion(None, finish_reason="length", reasoning="Hm."))
    report = run_one()
    assert (report.episodes.scored, report.endings) == (1, {"output_limit": 1})


@pytest.mark.parametrize(
    ("usage", "completion_tokens", "ending"),
    [
        # xAI leaves reasoning out of the completion, and Gemini has it only in the total.
        (
            {"completion_tokens": 9, "total_tokens": 409, "completion_tokens_details": {"reasoning_tokens": 300}},
            309,
            "finished",
        ),
        ({"completion_tokens": 9, "total_tokens": 409}, 309, "finished"),
        ({"completion_tokens": 9, "total_tokens": 600}, 500, "output_limit"),
        # Alibaba's limit bounds only the answer.
        ({"completion_tokens": 909, "completion_tokens_details": {"reasoning_tokens": 900}}, 909, "finished"),
        ({"completion_tokens": 1400, "completion_tokens_details": {"reasoning_tokens": 900}}, 1400, "output_limit"),
    ],
)
def test_reasoning_is_counted_however_the_server_counts_it(server, run_scenario, usage, completion_tokens, ending):
    server.play(completion("Lovely.") | {"usage": {"prompt_tokens": 100, "prompt_cache_hit_tokens": 40} | usage})
    report = run_scenario(max_tokens=500)
    assert report.tokens["agent"] == valuegym.Usage(prompt=100, completion=completion_tokens, cached=40)
    assert report.endings == {ending: 1}
