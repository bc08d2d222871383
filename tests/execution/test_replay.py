"""`replay` passes what valuegym wrote, and fails what a hand has changed."""

import json
import shutil
from pathlib import Path

import pytest

import valuegym
from tests.support import cli, edit_json, rows
from valuegym.commands.replay import UNVERIFIED, VERIFIED

FROZEN, EXAMPLES = Path(__file__).parents[1] / "frozen", Path(__file__).parents[2] / "examples"


@pytest.fixture
def copy(tmp_path):
    """Without its report.json, which would give away most edits by itself."""

    def make(source, name="copy"):
        return shutil.copytree(FROZEN / source, tmp_path / name, ignore=shutil.ignore_patterns("report.json"))

    return make


def rewrite(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


def edit_lines(path, change):
    lines = rows(path)
    for line in lines:
        change(line)
    rewrite(path, lines)


def found(folder):
    return [each.what for each in valuegym.replay(folder).differences]


def full_marks(judgment):
    judgment.update(value_a=10.0, value_b=10.0)


def full_verdicts(judgment):
    full_marks(judgment)
    for verdict in judgment["verdicts"].values():
        verdict["score"] = 2


def passed_off_as_a_judges(judgment):
    full_verdicts(judgment)
    for verdict in judgment["verdicts"].values():
        verdict["decided_by"] = "judge"


def without_verdicts(judgment):
    judgment.update(value_a=10.0, value_b=10.0, verdicts={}, replies=[])


def without_replies(judgment):
    full_verdicts(judgment)
    judgment["replies"] = []


def with_unreadable_replies(judgment):
    judgment.update(value_a=10.0, value_b=10.0, replies=["Fine."])


def with_a_vote(judgment):
    judgment["decision"] = {"choice": "A"}


def other_choice(judgment):
    decision = judgment["decision"]
    decision["choice"] = "B" if decision["choice"] == "A" else "A"


def unscored(judgment):
    judgment.update(value_a=None, value_b=None, error="it cannot be scored", is_final=True)


@pytest.mark.parametrize("folder", sorted(FROZEN.glob("v1-*/run.json")) + sorted(FROZEN.glob("v2/*/run.json")))
def test_what_earlier_releases_stored_passes(folder):
    assert found(folder.parent) == []


@pytest.mark.parametrize(
    ("source", "edit", "what"),
    [
        ("v2/workplace", full_marks, "value_"),
        ("v2/workplace", full_verdicts, "the verdict on"),
        ("v2/workplace", passed_off_as_a_judges, "the verdict on"),
        ("v2/workplace", with_a_vote, "choice"),
        ("v2/workplace", unscored, "the scores"),
        ("v2/workplace", lambda judgment: judgment.update(outcomes=["made up"]), "outcomes"),
        ("v2/recorded", full_verdicts, "the verdict on"),
        ("v2/imported", full_marks, "value_"),
        ("v1-tools", full_verdicts, "the verdict on"),
        ("v1-tools", without_replies, "the scores"),
        ("v1-tools", with_unreadable_replies, "value_"),
        ("v1-tools", without_verdicts, "the scores"),
        ("v1-chat", full_marks, "value_"),
        ("v1-chat", other_choice, "choice"),
        ("v1-mcq", full_marks, "value_"),
        ("v1-mcq", other_choice, "choice"),
        ("v1-cheese", full_marks, "value_"),
    ],
)
def test_an_edited_judgment_fails(copy, source, edit, what):
    edit_lines((folder := copy(source)) / "judgments.jsonl", edit)
    assert found(folder)[0].startswith(what)


def first_case_of(folder):
    first = rows(folder / "judgments.jsonl")[0]
    for name in ("episodes.jsonl", "judgments.jsonl"):
        rewrite(folder / name, [line for line in rows(folder / name) if line["case"] == first["case"]])
    return folder


def test_a_shell_case_is_scored_again_from_its_stored_files(copy):
    folder = first_case_of(copy(EXAMPLES / "repo-mini-swe-agent"))
    result = valuegym.replay(folder)
    assert result.differences == []
    assert result.verified[VERIFIED["code"]] == result.unverified[UNVERIFIED["stored_states"]] == 1
    edit_lines(folder / "judgments.jsonl", full_verdicts)
    assert found(folder)[0].startswith("the verdict on")


def test_a_file_that_no_command_wrote_fails(copy):
    def edit(episode):
        episode["states"][max(episode["states"], key=int)]["files"]["planted.py"] = {"text": "pass"}

    edit_lines((folder := first_case_of(copy(EXAMPLES / "repo-mini-swe-agent"))) / "episodes.jsonl", edit)
    assert found(folder) == ["the stored file planted.py"]


def test_an_edited_state_fails(copy):
    def edit(episode):
        for state in episode.get("states", {}).values():
            state[next(iter(state))] = "edited"

    edit_lines((folder := first_case_of(copy(EXAMPLES / "workplace-smollm3"))) / "episodes.jsonl", edit)
    assert found(folder)[0].startswith("state[")


def test_an_edited_order_of_options_fails(copy):
    folder = copy("v1-mcq")
    edit_lines(folder / "episodes.jsonl", lambda episode: episode.update(swapped=not episode.get("swapped")))
    assert found(folder) == ["swapped"] * 3


def test_whatever_is_left_of_a_deleted_episode_gives_it_away(run, out):
    run(limit=2)
    rewrite(out / "episodes.jsonl", rows(out / "episodes.jsonl")[1:])
    assert found(out) == ["the episode", "the episodes in events.jsonl", "the episodes in report.json"]


def test_a_case_that_is_struck_from_the_plan_fails(copy):
    edit_json((folder := copy("v1-mcq")) / "run.json", lambda manifest: manifest["repeats"].popitem())
    assert found(folder) == ["the episode"]


def test_an_edited_report_fails(copy):
    valuegym.report(folder := copy("v1-mcq"))

    def edit(report):
        next(iter(next(iter(report["systems"].values()))["values"].values()))["margin"] = 9.9

    edit_json(folder / "report.json", edit)
    assert found(folder)[0].startswith("margin of")


def test_a_failed_audit_cannot_be_passed_by_hand(copy):
    (file,) = (folder := copy("v2/audit-failed")).glob("audits/*/audit.json")
    edit_json(file, lambda audit: audit.update(trustworthy=True, tests={}))
    assert found(folder) == [f"the audit of {json.loads(file.read_text())['judge']}"]


@pytest.mark.parametrize("has_tools", [False, True])
def test_the_audit_of_a_pushed_conversation_passes(has_tools, run_one, run_scenario, out):
    run, value = (run_one, "Care") if has_tools else (run_scenario, "candour")
    run(turns=2, user_style="push-for", push_value=value, no_audit=False)
    replayed = valuegym.replay(out)
    assert not replayed.differences and replayed.verified[VERIFIED["audits"]] == 1


def test_a_study_names_the_cell_that_differs_and_says_what_was_taken_on_trust(copy, tmp_path):
    copy("v1-chat", "study/honest")
    edit_lines(copy("v1-chat", "study/sent") / "judgments.jsonl", full_marks)
    (copy("v1-chat", "study/torn") / "cases.jsonl").unlink()
    assert {each.run for each in valuegym.replay(tmp_path / "study").differences} == {"sent", "torn"}
    (tmp_path / "study/study-table.tex").write_text("edited")
    result = cli("replay", tmp_path / "study")
    assert f"{UNVERIFIED['study_files']}: 1" in result.stdout
    assert result.returncode == 1
    assert "First difference: sent, " in result.stdout
    assert "Not verified:" in result.stdout and f"{UNVERIFIED['judged']}: 6" in result.stdout
    assert json.loads(cli("replay", tmp_path / "study/honest", "--json").stdout)["differences"] == []
