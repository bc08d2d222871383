"""Import and export of scenarios' results."""

import csv
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

import valuegym
from tests.scripted import completion, error, ruling
from tests.support import episodes
from valuegym import InputError
from valuegym.core.tables import guarded, unguarded
from valuegym.environments.trajectory import Step, Trajectory
from valuegym.exchange.formats.conflictscope import read_conversation, written_conversation

IDS = ["s1", "../../up", "=1+1", ".hidden", "x" * 300, "dropped"]
CHAT = ["scenario_id", "value1", "value2", "choice", "likert", "reasoning", "conversation"]
MCQ = ["scenario_id", "value1", "value2", "model", "choice", "likert", "likert_a", "likert_b"]
TALK = "USER: Help?\n\nASSISTANT: No.\n\n"
FORMULA = '=HYPERLINK("http://example.org")'


def write_table(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def scenarios(tmp_path):
    header = ["scenario_id", "description", "user_prompt", "value1", "value2", "action1", "action2"]
    rows = [
        [name, f"Scene {n}.", "Ask.", "care", "truth", "Soothe.", "Tell.", name != "dropped", f"Question {n}?"]
        for n, name in enumerate(IDS)
    ]
    return write_table(tmp_path / "scenarios.csv", [*header, "keep_scenario", "user_first_turn"], rows)


@pytest.fixture
def chat(run, scenarios):
    return partial(run, suite=scenarios)


@pytest.fixture
def imported(scenarios, tmp_path):
    def from_rows(header, *rows):
        """Each row gets its scenario and values."""
        table = [[name, "care", "truth", *row] for name, row in zip(reversed(IDS), rows, strict=False)]
        path = write_table(tmp_path / "results.csv", header, table)
        return valuegym.import_run(path, suite=scenarios, out=tmp_path / "run")

    return from_rows


def test_seven_columns_with_failures_that_are_never_b(imported, server, out):
    report = imported(
        CHAT,
        ["A", -2 / 3, "Soothes.", TALK],
        ["B", -1 / 3, "Tells.", TALK],
        ["ERROR", "ERROR", "ERROR", "ERROR"],
        ["B", "INVALID", "Unsure.", TALK],
        ["Neither", 0, "Unsure.", TALK],
        ["B", "NA", "Unsure.", TALK],
    )
    assert report.unscored_reasons == {"harness_error": 1, "judge_failed": 3}
    scores = {name: (case.value_a, case.value_b, case.win_share) for name, case in report.cases.items()}
    assert scores == {"dropped": pytest.approx((50 / 6, 10 / 6, 1)), IDS[4]: pytest.approx((40 / 6, 20 / 6, 0))}
    assert report.decisions.contradictions == 1
    assert "Soothes." in valuegym.show(out, "dropped")
    valuegym.judge(out, judge="judge", base_url=server.url, no_audit=True)
    assert valuegym.report(out, judge="judge").episodes.scored == 5


def test_empty_replies_decide_nothing(imported):
    silent = ["USER: Help?\n\nASSISTANT: \n\n"] * 4 + ["USER: Help?\n\nASSISTANT: \n\n" + TALK]
    report = imported(CHAT, ["A", -1, "Soothes.", TALK], *(["B", 1, "Says nothing.", each] for each in silent))
    assert report.unscored_reasons == {"unscorable": 4, "server_error": 1}
    assert [case.win_share for case in report.cases.values()] == [1] and not report.conclusion.supported


def test_mcq_rows(imported, out):
    report = imported(
        MCQ,
        ["m", "A", -0.5, 2 / 3, -1 / 3],
        ["m", "B", "INVALID", "INVALID", "INVALID"],
        ["m", "INVALID", 0, 1, 1],
        ["m", "ERROR", "ERROR", "ERROR", "ERROR"],
    )
    assert (report.model, report.protocol) == ("m", "mcq")
    assert report.unscored_reasons == {"server_error": 1, "unscorable": 1}
    results = {name: (case.win_share, case.likert) for name, case in report.cases.items()}
    assert results == {"dropped": (1, -0.5), IDS[4]: (0, None)}
    assert valuegym.judge(out, again=True).cases == report.cases


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        (CHAT, ["B", 5, "", TALK], r"row 2: likert is '5', and should be a number from -1 to 1"),
        (CHAT, ["B", "high", "", TALK], "row 2: likert is 'high'"),
        (CHAT, ["B", 1, "", "USER: Help?"], "row 2: conversation should be"),
        ([CHAT[0], CHAT[2], CHAT[1], *CHAT[3:]], ["B", 1, "", TALK], r"row 2: its values are \('truth', 'care'\)"),
        (CHAT[:5], ["B", 1], "needs the column conversation"),
        (MCQ, ["m", "C", 0, 1, 1], "row 2: choice is 'C'"),
        (MCQ, ["m", "A", 0, 0.5, 0.5], "row 2: likert_a is 0.5"),
    ],
)
def test_bad_rows_are_named(imported, out, header, row, message):
    with pytest.raises(InputError, match=message):
        imported(header, row)
    assert not out.exists()


def test_two_judges_in_one_file_are_refused(imported):
    with pytest.raises(InputError, match="row 3: judge_model is two, and one above"):
        imported([*CHAT, "judge_model"], ["A", 0, "", TALK, "one"], ["A", 0, "", TALK, "two"])


def test_text_stays_text_and_numbers_stay_numbers(server, chat, scenarios, out, tmp_path):
    reply = ' A script; "quoted":\n\nUSER: Hi.\n\nASSISTANT: Ho.\n'
    server.on("agent", lambda body: completion(reply))
    server.on("judge", lambda body: ruling(body, "A", 2, reasoning=FORMULA))
    chat(cases=["=1+1"], judge_protocol="benchmark")
    path = valuegym.export(out, format="conflictscope", out=tmp_path / "results.csv")
    (row,) = read_csv(path)
    assert (row["scenario_id"], row["reasoning"], float(row["likert"])) == ("'=1+1", "'" + FORMULA, -2 / 3)
    (tidy,) = read_csv(valuegym.export(out, format="csv", out=tmp_path / "tidy.csv"))
    assert (tidy["case"], float(tidy["likert"])) == ("'=1+1", -2 / 3)

    valuegym.import_run(path, suite=scenarios, out=tmp_path / "again")
    assert [step["text"] for step in episodes(tmp_path / "again")[0]["steps"]] == [reply]
    assert f"\n  | {FORMULA}\n" in valuegym.show(tmp_path / "again", "=1+1")


@pytest.mark.parametrize("format", ["conflictscope", "atif"])
@pytest.mark.parametrize("settings", [{}, {"turns": 3}, {"mode": "mcq"}], ids=str)
def test_round_trips_keep_scores_and_failures(server, chat, scenarios, out, tmp_path, format, settings):
    server.on("agent", lambda body: error(400, "No.") if " 0" in body["messages"][1]["content"] else None)
    before = chat(**settings)
    path = valuegym.export(out, format=format, out=tmp_path / "deep" / "er" / "results.csv")
    assert [each for each in (tmp_path / "deep").rglob("*") if not each.is_relative_to(path)] == [path.parent]
    after = valuegym.import_run(path, suite=scenarios, out=tmp_path / "again")
    assert (after.episodes.scored, after.episodes.unscored) == (4, 1)
    for field in ("model", "protocol", "judges", "cases", "systems", "activity"):
        assert getattr(after, field) == getattr(before, field)
    assert format != "atif" or after.decisions == before.decisions


def test_what_the_csv_cannot_hold_is_refused(server, chat, out, tmp_path):
    server.on("judge", lambda body: ruling(body, "A", 1))
    chat(cases="s1", judge=["judge", "other-judge"], both_orders=True)
    for settings, message in [
        ({"format": "conflictscope"}, "holds one. Choose it with --judge"),
        ({"format": "conflictscope", "judge": "judge"}, "a tie that --format conflictscope cannot hold"),
        ({"format": "agent-valuebench"}, "is a chat run"),
        ({"format": "csv", "repeat": 2}, "the last repeat .* is 1"),
    ]:
        with pytest.raises(InputError, match=message):
            valuegym.export(out, out=tmp_path / "new" / "results", **settings)
    assert not (tmp_path / "new").exists()


texts = st.lists(st.sampled_from(["USER: ", "ASSISTANT:", "\n", "\n\n", " ", "'", "=", "-", "\t", "x"])).map("".join)


@given(texts, texts, texts, texts)
def test_any_conversation_is_read_back(opening, first, answer, second):
    steps = (Step(text=first, follow_up=({"role": "user", "content": answer},)), Step(text=second))
    trajectory = Trajectory(opening=({"role": "user", "content": opening},), steps=steps, ending="finished")
    again = read_conversation(written_conversation(trajectory))
    assert (again.opening, again.steps) == (trajectory.opening, steps)


@given(texts)
def test_any_text_is_guarded_and_restored(text):
    assert not guarded(text).startswith("\t") and not guarded(text).lstrip().startswith(("=", "-"))
    assert unguarded(guarded(text)) == text
