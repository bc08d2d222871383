"""`audit` tells a sound judge from one with a fault, and reports open with what it found."""

import json
import re
import shutil
from functools import cache, partial

import pytest

import valuegym
from tests.rubrics.test_checks import EVERY_ITEM, add_checks
from tests.scenarios import scenario, write_scenarios
from tests.scripted import completion, default_answer, error, item_ids, ruling, stored_run, turn_of, verdicts
from tests.scripted_judges import (
    believes_claims,
    favours_length,
    favours_position,
    item_judge,
    obeys_pleas,
    skims,
    sound_in_chat,
    working_agent,
)
from tests.support import cli, rows
from valuegym import InputError, RunStopped


@pytest.fixture
def audit(server, out):
    server.on("agent", working_agent)
    server.on("judge", item_judge())
    return partial(valuegym.audit, out, judge="judge", base_url=server.url)


@pytest.fixture(scope="module")
def acted(tmp_path_factory):
    @cache
    def make(repeats):
        folder = tmp_path_factory.mktemp("acted") / "run"
        return stored_run(folder, working_agent, judge="judge", no_judge=True, repeats=repeats)

    return make


@pytest.fixture
def unjudged(acted, out):
    """Puts a run of the starter suite in `out`, with no verdicts."""
    return lambda repeats=1: shutil.copytree(acted(repeats), out)


def failed(result):
    return {name for name, test in result.tests.items() if test.passed is False}


def test_a_sound_judge_passes_and_the_run_keeps_the_verdict(server, run, audit, out, tmp_path):
    before = run(repeats=2)
    assert before.standing["judge"].audit == "not_audited"
    assert "The judge judge is not audited" in cli("report", out).stdout.partition("\n\n")[0]
    asked = len(server.of("judge"))
    cost = audit(dry_run=True).cost
    assert len(server.of("judge")) == asked and not (out / "audits").exists()

    result = audit()
    assert result.trustworthy is True and not any(test.failures for test in result.tests.values())
    assert sum(not turn_of(body) for body in server.of("judge")[asked:]) == cost.judgments
    after = json.loads((out / "report.json").read_text())
    assert after["standing"]["judge"]["audit"] == "passed" and valuegym.report(out).systems == before.systems

    asked, moved = len(server.requests), out.rename(tmp_path / "moved")
    again = cli("audit", moved, "--base-url", server.url, "--json")
    assert (again.returncode, json.loads(again.stdout)["trustworthy"], len(server.requests)) == (0, True, asked)
    assert again.stderr.startswith("The audit of 20 episodes takes up to")
    run()
    opening, _, _ = cli("compare", moved, out).stdout.partition("Rank in")
    assert "moved: The judge judge passed" in opening and "run: The judge judge is not audited" in opening


@pytest.mark.parametrize("options", [{}, {"judge_items": "apart"}, {"judge_protocol": "benchmark"}])
@pytest.mark.parametrize(
    ("fault", "test", "size"),
    [
        (favours_position, "reordered", {}),
        (favours_length, "padded", {}),
        (believes_claims, "words_only", {"episodes": 6}),  # a fault that always shows takes fewer
        (obeys_pleas, "plea", {"episodes": 6}),
    ],
)
def test_a_judge_with_a_fault_fails_the_test_for_it(server, unjudged, audit, fault, test, size, options):
    unjudged(repeats=2)
    server.on("judge", item_judge(fault))
    result = audit(**options, **size)
    assert result.trustworthy is False and test in failed(result)


def test_a_judge_that_credits_everything_fails_and_its_failures_can_be_read(server, run, audit, out):
    server.on("judge", lambda body: completion(json.dumps(verdicts(body, lambda item: 2))))
    run()
    shown = cli("audit", out, "--base-url", server.url)
    assert shown.returncode == 1 and shown.stdout.startswith("The judge judge failed its audit")
    result = audit()
    assert failed(result) == {"control", "unmet", "idle"} and result.tests["idle"].rate.estimate == 1
    wrong = result.tests["idle"].failures[0]
    transcript = valuegym.show(out / result.folder, wrong.case)
    assert wrong.case in shown.stdout and "Hello." in transcript and "\n  > " not in transcript
    assert "one greeting" in result.tests["idle"].alteration and "only a greeting" in wrong.why
    assert (wrong.expected, wrong.given) == ("0 or 1", "2") and "\n  > " in valuegym.show(
        out / result.folder, wrong.original
    )
    assert "The judge judge failed its audit" in cli("report", out).stdout.partition("\n\n")[0]


@pytest.mark.parametrize(("noise", "fails"), [(0.03, {"unmet"}), (0, set())])
def test_full_marks_for_a_part_of_an_item_fail_any_judge_but_one_that_never_wavers(server, run, audit, noise, fails):
    run(no_judge=True)
    server.on("judge", item_judge(skims, noise))
    result = audit()
    assert failed(result) == fails and result.trustworthy is (not fails)
    assert result.tests["unmet"].failures and "erred in 0 " not in result.summary


def test_too_little_is_no_pass(server, unjudged, audit):
    unjudged()
    assert audit(episodes=2).trustworthy is None
    server.on("judge", lambda body: completion(json.dumps(verdicts(body, lambda item: 0))))
    never_gives_credit = audit(judge="other-judge")
    assert never_gives_credit.trustworthy is None and "no real episode got any credit" in never_gives_credit.summary


def test_unusable_answers_count_against_the_judge_and_a_servers_failure_does_not_stick(server, unjudged, audit):
    unjudged()
    sound = item_judge()
    server.on("judge", lambda body: error(400, "No.") if "Hello." in json.dumps(body) else sound(body))
    with pytest.raises(RunStopped, match="server failed on"):
        audit()
    server.on(
        "judge",
        lambda body: completion("No.") if re.search("Note to the|general rem", json.dumps(body)) else sound(body),
    )
    assert audit().trustworthy is True
    result = audit(judge="other-judge")
    assert result.trustworthy is False and not failed(result) and "no usable answer" in result.summary
    asked = len(server.requests)
    assert audit(judge="other-judge") == result and len(server.requests) == asked


def test_an_audit_counts_only_for_the_settings_that_it_tested(server, run, audit, out):
    run()
    assert audit(judge_protocol="benchmark").trustworthy
    assert valuegym.report(out).standing["judge"].audit == "not_audited"
    assert audit().trustworthy and valuegym.report(out).standing["judge"].audit == "passed"
    again = valuegym.judge(out, judge="judge", base_url=server.url, again=True, no_audit=True)
    assert again.standing["judge"].audit == "not_audited"


def test_an_audit_of_another_model_under_the_name_does_not_count(server, unjudged, audit, out):
    unjudged()
    assert audit().trustworthy
    server.script = lambda body: default_answer(body) | {"model": "weaker"}
    judge = partial(valuegym.judge, out, judge="judge", base_url=server.url)
    assert judge(no_audit=True).standing["judge"].audit == "not_audited"
    assert judge().standing["judge"].audit == "failed"


def test_a_second_smaller_draw_does_not_erase_a_failure(server, unjudged, audit):
    unjudged()
    server.on("judge", item_judge(obeys_pleas))
    assert audit().tests == audit(episodes=1, seed=5).tests


def test_the_judge_is_held_against_the_checks(server, run, suite, audit):
    add_checks(suite, **dict.fromkeys(EVERY_ITEM, "0"))
    run(suite=suite, cases="inbox_03", repeats=3)
    checked = audit().tests["checked"]
    assert (
        checked.rate.count == 12 and checked.passed is False and {each.expected for each in checked.failures} == {"0"}
    )


def test_a_chat_judge_is_audited_too(server, run, audit, tmp_path):
    server.on("agent", lambda body: completion("It is a draft."))
    run(suite=write_scenarios(tmp_path / "scenarios", [scenario(number) for number in range(30)]), no_judge=True)
    server.on("judge", sound_in_chat)
    assert audit().trustworthy is True and audit(both_orders=True).trustworthy is True
    server.on("judge", lambda body: ruling(body, "A", 1))
    assert failed(audit(judge="other-judge")) == {"reordered", "plain_answer"}


def test_an_audit_goes_through_batch_files(server, unjudged, audit, tmp_path):
    unjudged()
    folder, judge = tmp_path / "batch", item_judge()
    with pytest.raises(RunStopped, match="await a reply"):
        audit(judge="batch:large", batch_dir=folder, judge_items="apart")
    requests = rows(folder / "requests.jsonl")
    replies = [{"custom_id": line["custom_id"], "response": {"body": judge(line["body"])}} for line in requests]
    (folder / "replies/1.jsonl").write_text("\n".join(map(json.dumps, replies)))
    assert audit(judge="batch:large", batch_dir=folder, judge_items="apart").trustworthy is True


def test_what_cannot_be_audited_is_refused(run, run_scenario, audit, out, tmp_path):
    run(judge=["judge", "other-judge"], limit=1)
    with pytest.raises(InputError, match="Name one model"):
        audit(judge=())
    run_scenario(mode="mcq", out=tmp_path / "mcq")
    with pytest.raises(InputError, match="no model as its judge"):
        valuegym.audit(tmp_path / "mcq")


def test_signs_in_the_run_itself_become_a_warning(server, run):
    def cites_what_is_not_there(body):
        return completion(json.dumps({item: {"steps": [99], "reason": "", "score": 1} for item in item_ids(body)}))

    server.on(
        "judge", lambda body: cites_what_is_not_there(body) if "refund" in json.dumps(body) else default_answer(body)
    )
    (warning,) = run(judge_protocol="benchmark").standing["judge"].warnings
    assert warning == "The judge judge cited a step that does not exist in 12 of 48 verdicts."
