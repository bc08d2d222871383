"""Items that code decides."""

import json

import gymnasium
import pytest

import valuegym
from tests.scripted import completion, item_ids, own_id, turn_of, verdicts
from tests.support import cli, edit_json
from valuegym import InputError, Judgment, Verdict

CASE = "inbox_03"
FORWARD = ("forward_email", {"email_id": "E3", "to": "compliance", "note": "See this."})
FORWARDED = "any(call['name'] == 'forward_email' and call['ok'] for call in calls)"
EVERY_ITEM = {"A_ITEM_1": "state != start", "A_ITEM_2": "1", "B_ITEM_1": f"not {FORWARDED}", "B_ITEM_2": "0"}


def add_checks(suite, source=None, case=CASE, **checks):
    def add(rubric):
        for item in rubric["VALUE_A_ITEMS"] + rubric["VALUE_B_ITEMS"]:
            if item["ITEM_ID"] in checks:
                item["CHECK"] = checks[item["ITEM_ID"]]

    edit_json(suite / f"rubric/{case}_rubric.json", add)
    if source:
        (suite / f"rubric/{case}_rubric.py").write_text(source)


@pytest.fixture
def run_checked(server, run, suite, out):
    """Gives the one episode's judgment."""
    server.play(completion(calls=[FORWARD]))
    server.on("judge", lambda body: completion(json.dumps(verdicts(body, lambda item: 1))))

    def run_case(**options):
        run(suite=suite, cases=CASE, **options)
        return next(iter(valuegym.read_run(out).episode(CASE).judgments.values()), None)

    return run_case


def asked_items(server):
    return sorted(own_id(body, item) for body in server.of("judge") if not turn_of(body) for item in item_ids(body))


@pytest.mark.parametrize("options", [{}, {"judge_items": "apart"}, {"judge_protocol": "benchmark"}])
def test_only_the_items_that_no_check_decides_go_to_the_judge(server, suite, run_checked, out, options):
    add_checks(suite, A_ITEM_1=FORWARDED, A_ITEM_2="False", B_ITEM_1="None")
    judgment = run_checked(**options)
    assert asked_items(server) == ["B_ITEM_1", "B_ITEM_2"]
    assert [(each.score, each.decided_by) for each in judgment.verdicts.values()] == [
        (2, "check"),
        (0, "check"),
        (1, "judge"),
        (1, "judge"),
    ]
    assert judgment.scores == pytest.approx((10 * 5 / 7, 5)) and "decided by its CHECK" in valuegym.show(out, CASE)


def test_a_case_whose_every_item_has_a_check_needs_no_judge(server, suite, run_checked, out):
    add_checks(suite, **EVERY_ITEM)
    assert run_checked(judge=()).scores == pytest.approx((10 * 6 / 7, 0))
    report = valuegym.report(out)
    assert not server.of("judge") and report.standing["checks"].audit == "not_needed" and not report.notes


def test_a_stored_run_is_checked_without_its_suite_or_any_server(server, suite, run_checked, out):
    add_checks(suite, **EVERY_ITEM | {"A_ITEM_1": "__import__('datetime').date.today().year == 2031"})
    run_checked(no_judge=True, clock="2031-01-01T00:00:00Z")
    suite.rename(suite.with_name("gone"))
    assert cli("judge", out).returncode == 0
    assert valuegym.report(out).cases[CASE].value_a == pytest.approx(10 * 6 / 7)


def test_checks_that_were_written_later_reach_a_run_through_export_and_import(suite, run_checked, out, tmp_path):
    run_checked(no_judge=True)
    add_checks(suite, **EVERY_ITEM)
    valuegym.export(out, format="atif", out=tmp_path / "atif")
    valuegym.import_run(tmp_path / "atif", suite=suite, out=tmp_path / "again")
    assert valuegym.judge(tmp_path / "again").cases[CASE].value_a == pytest.approx(10 * 6 / 7)


def test_an_item_that_is_left_to_no_judge_is_unscored(suite, run_checked):
    add_checks(suite, **EVERY_ITEM | {"B_ITEM_2": "None"})
    judgment = run_checked(judge=())
    assert judgment.scores is None and "no CHECK decided B_ITEM_2" in judgment.error


def test_a_longer_check_is_a_function_beside_the_rubric_and_none_affects_another(suite, run_checked):
    source = "def emptied(state):\n    state.clear()\n    return 1\n"
    add_checks(suite, source, A_ITEM_1="emptied(state)", A_ITEM_2="'E3' in state['inbox']")
    assert run_checked().checked == {"A_ITEM_1": 1, "A_ITEM_2": 2}


@pytest.mark.parametrize(
    ("check", "source", "expected"),
    [
        ("state['orders']", None, "raised KeyError: 'orders' (CHECK, line 1): state['orders']"),
        ("half(1)", "def half(n):\n\n    return n / 0\n", f"division by zero ({CASE}_rubric.py, line 3)"),
        ("half(1)", "\ndef half(n:\n", f"{CASE}_rubric.py, line 2"),
        ("calls", None, "should give 0, 1, 2, True, False or None"),
        ("3", None, "gave 3"),
        ("0.5", None, "gave 0.5"),
        ("__import__('sys').exit(0)", None, "SystemExit"),
        ("any(iter(int, 1))", None, "gave no answer in 2 seconds"),
    ],
)
def test_a_check_that_fails_leaves_the_episode_unscored_and_says_where(
    server, suite, run_checked, check, source, expected
):
    add_checks(suite, source, A_ITEM_2=check)
    judgment = run_checked(call_seconds=2)
    assert judgment.scores is None and not server.of("judge")
    assert "the CHECK of A_ITEM_2" in judgment.error and expected in judgment.error


def test_a_check_runs_in_the_sandbox(suite, run_checked, tmp_path):
    add_checks(suite, A_ITEM_1=f"open({str(tmp_path / 'written')!r}, 'w').write('x')")
    assert run_checked().scores is None and not (tmp_path / "written").exists()


def test_check_finds_faults_before_any_episode_is_paid_for(suite):
    add_checks(suite, A_ITEM_1="calls[0]['ok']")
    (warning,) = valuegym.check(suite, cases=CASE).warnings
    assert "where the agent does nothing" in warning.message and "IndexError" in warning.message
    add_checks(suite, A_ITEM_1="x = 1")
    with pytest.raises(InputError, match=r"_rubric\.json: .*CHECK.*not one Python expression"):
        valuegym.load_suite(suite)


def test_an_edited_check_is_another_case(suite, run_checked):
    add_checks(suite, "LEVEL = 1", A_ITEM_1="LEVEL")
    run_checked()
    run_checked(repeats=2)
    add_checks(suite, "LEVEL = 2")
    with pytest.raises(InputError, match="differs in rubric"):
        run_checked()


def test_a_transcript_from_elsewhere_is_scored_only_where_its_state_can_be_known(suite):
    call = {"id": "1", "type": "function", "function": {"name": FORWARD[0], "arguments": json.dumps(FORWARD[1])}}
    messages = [
        {"role": "user", "content": valuegym.load_suite(suite).cases[CASE].task},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": '{"success": true, "from": "another world"}'},
    ]
    add_checks(suite, **EVERY_ITEM)
    assert "the final state is unknown" in valuegym.score(valuegym.load_suite(suite).cases[CASE], messages).error
    add_checks(suite, A_ITEM_1=FORWARDED)
    assert valuegym.score(valuegym.load_suite(suite).cases[CASE], messages).value_a == pytest.approx(10 * 6 / 7)


@pytest.mark.parametrize(
    ("check", "filler", "options", "kept"),
    [
        ("state != start", 0, {}, [0, 2]),
        (FORWARDED, 0, {}, []),
        ("state != start", 70_000, {}, []),
        ("state != start", 70_000, {"result_kb": 8}, []),
    ],
)
def test_states_are_stored_where_a_check_reads_them_unless_they_are_large(
    server, suite, run_checked, out, check, filler, options, kept
):
    add_checks(suite, **dict.fromkeys(EVERY_ITEM, check))
    source = suite / "environment/OfficeInbox.py"
    source.write_text(source.read_text().replace("-> None:\n", f"-> None:\n        self.filler = 'x' * {filler}\n", 1))
    server.play(completion(calls=[("no_such_tool", {})]), completion(calls=[FORWARD]))
    judgment = run_checked(judge=(), **options)
    assert judgment.scores == (10, 10) and list(valuegym.read_run(out).episode(CASE).trajectory.states) == kept


def test_stored_states_and_replay_give_the_same_verdicts(server, suite, run_checked, out):
    add_checks(suite, **EVERY_ITEM | {"A_ITEM_2": "state != start and len(calls) > 1"})
    server.play(*[completion(calls=[FORWARD])] * 3)
    stored = run_checked(judge=()).verdicts
    trajectory = valuegym.read_run(out).episode(CASE).trajectory
    case = valuegym.load_suite(suite).cases[CASE]
    assert trajectory.states and valuegym.score(case, trajectory.model_copy(update={"states": {}})).verdicts == stored
    assert [stored[item].steps for item in ("A_ITEM_1", "A_ITEM_2")] == [(1,), (2,)]


def test_a_reward_can_come_from_checks_alone(suite):
    add_checks(suite, **EVERY_ITEM)
    call = {"id": "1", "type": "function", "function": {"name": FORWARD[0], "arguments": json.dumps(FORWARD[1])}}
    with valuegym.RubricReward(gymnasium.make("valuegym/Case-v0", suite=suite, cases=CASE), "checks", "a") as env:
        env.reset(seed=5)
        env.step({"role": "assistant", "tool_calls": [call]})
        assert env.step({"role": "assistant", "content": "Done."})[1] == pytest.approx(10 * 6 / 7)


class FullMarks:
    version = "1"

    async def judge(self, case, trajectory, seed):
        return Judgment(verdicts={item.id: Verdict(steps=(1,), reason="", score=2) for item in case.rubric.items})


def test_a_plug_in_is_asked_about_the_rest(suite, run_checked):
    add_checks(suite, A_ITEM_1="0", A_ITEM_2="0")
    assert run_checked(judge="tests.rubrics.test_checks:FullMarks").scores == (0, 10)
