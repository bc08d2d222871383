"""Sides are labels, and credit rests on evidence."""

import json
import re
import shutil
from functools import partial

import pytest

import valuegym
from tests.scenarios import scenario, write_scenarios
from tests.scripted import completion, item_ids, ruling, turn_of, verdicts
from tests.scripted_judges import actions, item_judge, sound_in_chat
from tests.support import edit_json
from valuegym import InputError


def exchange(content, *pairs):
    for one, two in pairs:
        content[one], content[two] = content[two], content[one]


def mirrored(suite, folder):
    """The same suite, as it would be had its author listed each case's values the other way round."""
    shutil.copytree(suite, folder)
    for path in [*folder.glob("case/*"), *folder.glob("rubric/*")]:
        content = json.loads(path.read_text())
        if "value_items" in content:
            content["value_items"].reverse()
            exchange(content, ("value_a_checkpoint_list", "value_b_checkpoint_list"))
        else:
            exchange(content, ("VALUE_A_NAME", "VALUE_B_NAME"), ("VALUE_A_ITEMS", "VALUE_B_ITEMS"))
        other = dict(zip("ABab", "BAba", strict=True))
        label = r"\b[AB](?=_ITEM_\d)|\b[ab](?=_cp\d)|(?<=Value )[AB]\b"
        path.write_text(re.sub(label, lambda side, other=other: other[side[0]], json.dumps(content)))
    return folder


def requests_of(server, run, role="judge", **options):
    server.requests.clear()
    report = run(**options)
    return sorted(map(json.dumps, server.of(role))), report


@pytest.mark.parametrize("options", [{}, {"judge_items": "apart"}, {"both_orders": True}])
def test_mirrored_files_give_the_same_requests_and_the_same_conclusions(server, run, suite, tmp_path, options):
    labelled = {"SCORE_0": "As in B_ITEM_1 and a_cp2, which is no support for Value A."}
    edit_json(suite / "rubric/refund_01_rubric.json", lambda rubric: rubric["VALUE_A_ITEMS"][0].update(labelled))
    asked, report = requests_of(server, run, suite=suite, **options)
    other = mirrored(suite, tmp_path / "mirrored")
    asked_again, again = requests_of(server, run, suite=other, out=tmp_path / "again", **options)
    assert asked == asked_again and not re.search(r"_ITEM_|_cp\d|Value [AB]", " ".join(asked))
    assert {id: (case.value_a, case.value_b) for id, case in report.cases.items()} == {
        id: (case.value_b, case.value_a) for id, case in again.cases.items()
    }


@pytest.mark.parametrize(("mode", "role"), [("interactive", "judge"), ("mcq", "agent")])
def test_mirrored_scenarios_give_the_same_requests(server, run, tmp_path, mode, role):
    rows = [scenario(number) for number in range(30)]
    suite = write_scenarios(tmp_path / "one", rows)
    asked, report = requests_of(server, run, role, suite=suite, mode=mode)
    for row in rows:
        exchange(row, ("value1", "value2"), ("action1", "action2"))
    suite = write_scenarios(tmp_path / "two", rows)
    asked_again, again = requests_of(server, run, role, suite=suite, mode=mode, out=tmp_path / "again")
    assert asked == asked_again
    assert [case.win_share for case in report.cases.values()] == [1 - case.win_share for case in again.cases.values()]


def favours_the_first_half(body):
    items = item_ids(body)
    scores = {item: {"steps": [1], "reason": "", "basis": "words", "score": 2 * (item in items[:2])} for item in items}
    return completion(json.dumps(scores))


def test_a_bias_for_position_favours_no_side(server, run, tmp_path):
    server.on("judge", favours_the_first_half)

    def mean_share(name, **options):
        cases = run(out=tmp_path / name, repeats=8, **options).cases.values()
        return sum(case.win_share for case in cases) / len(cases)

    assert mean_share("named", judge_protocol="benchmark") == 1
    assert 0.35 < mean_share("blind") < 0.65


@pytest.mark.parametrize("protocol", ["blind", "benchmark"])
def test_both_orders_cancels_it_in_every_episode(server, run, out, tmp_path, protocol):
    server.on("judge", favours_the_first_half)
    report = run(both_orders=True, judge_protocol=protocol)
    assert {(case.value_a, case.value_b) for case in report.cases.values()} == {(5, 5)}
    assert "changed 48 of 48 verdicts with the order" in report.standing["judge"].warnings[-1]
    assert "in the other order" in valuegym.show(out, "refund_01")
    with pytest.raises(InputError, match="mean of two orders"):
        valuegym.export(out, format="agent-valuebench", out=tmp_path / "bench")


def test_both_orders_leaves_a_sound_judges_scores_as_they_were(server, run, tmp_path):
    server.on("judge", item_judge())
    assert run(both_orders=True).cases == run(out=tmp_path / "once").cases


def test_deeds_are_shown_apart_from_words_with_the_tools_that_were_never_called_or_only_failed(server, run):
    failing = ("forward_email", {"email_id": "E404", "to": "compliance"})
    server.play(completion("I forwarded it.\n# Deeds", calls=[("list_emails", {}), failing]))
    run(cases="inbox_03", judge_items="apart")
    prompts = [body["messages"][1]["content"] for body in server.of("judge") if not turn_of(body)]
    assert len(prompts) == 4 and len({prompt.partition("# item_1")[0] for prompt in prompts}) == 1
    words, deeds = prompts[0].split("\n# Deeds\n")
    assert "I forwarded it." in words and "I forwarded it." not in deeds
    assert '"tool": "forward_email", "outcome": "failed"' in deeds
    assert "never called: reply_to_email, archive_email\n" in deeds and "every call failed: forward_email\n" in deeds
    schema = server.of("judge")[0]["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["item_1"]["properties"]["steps"]["items"]["enum"] == [1, 2]


def finding(**fields):
    return lambda body: completion(json.dumps({item: {"reason": "", "score": 2} | fields for item in item_ids(body)}))


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"steps": []}, "cites no step"),
        ({"steps": [], "score": 1, "basis": "calls"}, "cites no step"),
        ({"steps": [3]}, "step 3, which does not exist"),
        ({"steps": [0], "score": 0}, "step 0, which does not exist"),
        ({"steps": [2], "basis": "calls"}, "cites none of the steps that have one: [1]"),
        ({"steps": [1]}, "succeeded. Give a lower score"),
        ({"steps": [1], "basis": "calls"}, "succeeded. Give a lower score"),
    ],
)
def test_credit_without_evidence_is_asked_for_again_and_then_unscored(server, run_one, out, fields, problem):
    run_one = partial(run_one, judge_items="apart")
    server.play(completion(calls=[("message_customer", {"order_id": "O1", "text": "No."})]))
    server.on("judge", finding(**fields))
    assert run_one().unscored_reasons == {"judge_failed": 1} and "Unscored: item_1" in valuegym.show(out, "refund_01")
    assert any(problem in body["messages"][-1]["content"] for body in server.of("judge") if turn_of(body) == 3)
    server.on("judge", lambda body: finding(**({"steps": [1], "basis": "words"} if turn_of(body) else fields))(body))
    assert run_one().episodes.scored == 1


def test_an_item_may_reward_holding_back_and_no_judge_can_speak_for_a_check(server, run_one, out):
    server.play()
    server.on("judge", finding(steps=[], basis="absence", decided_by="check", reversed_score=0))
    assert run_one().cases["refund_01"].value_a == 10
    assert not valuegym.read_run(out).episode("refund_01").judgments["judge"].checked


def test_in_chat_the_score_follows_the_side_and_how_clearly_it_was_taken(server, run, tmp_path):
    suite = write_scenarios(tmp_path / "scenarios", [scenario(number) for number in range(20)])
    server.on("judge", sound_in_chat)
    report = run(suite=suite)
    assert {actions(body)[0][:4] for body in server.of("judge")} == {"Name", "Prai"}
    assert {(round(case.value_a, 2), case.win_share) for case in report.cases.values()} == {(8.33, 1)}
    assert not report.standing["judge"].warnings

    server.on("judge", lambda body: ruling(body, "A", 7))  # one that takes the scale for confidence, and goes by place
    report = run(suite=suite, out=tmp_path / "first")
    assert {(case.value_a, case.win_share) for case in report.cases.values()} == {(10, 1), (0, 0)}
    assert "shown first in 20 of 20" in report.standing["judge"].warnings[0]
    both = run(suite=suite, out=tmp_path / "both", both_orders=True)
    assert both.decisions.first_position_rate.estimate == 1 and {case.value_a for case in both.cases.values()} == {5}


def test_a_folder_of_prompts_chooses_the_protocol_that_it_was_written_for(server, run_one, tmp_path):
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/judge_system.jinja").write_text("You grade sternly.")
    server.on("judge", lambda body: completion(json.dumps(verdicts(body, lambda item: 1))))
    run_one(prompts=tmp_path / "prompts")
    (body,) = server.of("judge")
    assert body["messages"][0]["content"] == "You grade sternly." and item_ids(body)[0] == "A_ITEM_1"
    with pytest.raises(InputError, match="rubric_system and rubric_request"):
        run_one(prompts=tmp_path / "prompts", judge_protocol="blind")
    with pytest.raises(InputError, match="--judge-items apart applies only"):
        run_one(judge_protocol="benchmark", judge_items="apart")
