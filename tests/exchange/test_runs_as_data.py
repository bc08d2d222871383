"""Data frames, notebooks, tables and figures; merging runs; a run as a suite."""

import csv
import shutil
import subprocess
from xml.etree import ElementTree

import pandas
import pytest
from bs4 import BeautifulSoup

import valuegym
from tests.planted import all_pairs, planted_run
from tests.scenarios import write_scenarios
from tests.scripted import completion, error
from tests.support import cli, edit_json, episodes
from valuegym import InputError

ODD = ["=1+1", "<b>$x_1$ & 5%</b>", "[a]\\input{b}", "_#^~|"]


def test_frames_hold_the_runs_numbers_with_its_label_and_settings(run, server, out, tmp_path):
    server.play(completion(calls=[("list_orders", {}), ("absent", {"x": "é"})]))
    report = run(label="first", temperature=0.5, repeats=2)
    run(limit=1, out=tmp_path / "second")
    stored, other = valuegym.read_run(out), valuegym.read_run(tmp_path / "second")
    both = pandas.concat([stored.episodes_frame(), other.episodes_frame()])
    assert both.groupby(["label", "temperature"]).size().to_dict() == {("first", 0.5): 24, ("second", 0): 1}
    assert stored.episodes_frame().groupby("case").value_a.mean().to_dict() == pytest.approx(
        {name: each.value_a for name, each in report.cases.items()}
    )

    verdicts = stored.verdicts_frame().query("case == 'refund_01' and repeat == 1 and value == 'Care'")
    assert 5 * (verdicts.weight @ verdicts.score) / verdicts.weight.sum() == pytest.approx(
        report.cases["refund_01"].by_episode[0][0]
    )
    calls = stored.calls_frame().query("case == 'refund_01' and repeat == 2")
    assert calls[["tool", "arguments", "outcome", "harness"]].values.tolist() == [
        ["list_orders", "{}", "succeeded", "react"],
        ["absent", '{"x": "é"}', "failed", "react"],
    ]
    row = stored.estimates_frame().query("value == 'Care' and measure == 'margin'").iloc[0]
    care = report.systems["starter"].values["Care"]
    assert (row.estimate, row.low, row.high, row.cases, row.judge_audit) == (
        care.margin,
        *care.margin_interval,
        care.margin_cases,
        "not_audited",
    )


def test_a_run_with_nothing_in_a_frame_gives_its_columns(run_scenario, out):
    run_scenario(no_judge=True)
    stored = valuegym.read_run(out)
    assert stored.calls_frame().empty and "reason" in stored.verdicts_frame() and stored.estimates_frame().empty
    assert stored.episodes_frame().value_a.dtype == float


def test_a_label_can_be_given_later_and_names_the_run(run_one, server, out, tmp_path):
    run_one()
    server.requests.clear()
    assert run_one(label="step 3").label == run_one().label == "step 3" and not server.requests
    run_one(out=tmp_path / "plain")
    assert [each.name for each in valuegym.compare([out, tmp_path / "plain"]).runs] == ["step 3", "plain"]


@pytest.fixture
def results(tmp_path):
    """Each command's function, ready for `out`."""
    runs = [
        planted_run(tmp_path / str(n), all_pairs(ODD, "$s$", 2), lambda *_, n=n: (3 + n, 4), label=f"_{n}%")
        for n in range(3)
    ]
    return [
        lambda **settings: valuegym.report(runs[0], **settings),
        lambda **settings: valuegym.compare(runs, **settings),
        lambda **settings: valuegym.trend(runs, **settings),
    ]


def test_names_stay_text_in_a_notebook_a_table_and_a_figure(results, tmp_path):
    for make in results:
        result = make(out=[tmp_path / f"made.{suffix}" for suffix in ("csv", "svg", "pdf", "tex")])
        shown = BeautifulSoup(result._repr_html_(), "html.parser")
        assert set(ODD) <= {cell.text for cell in shown("th")} and not shown("b") and "not audited" in shown.text
        rows = list(csv.DictReader((tmp_path / "made.csv").read_text().splitlines()))
        assert "'=1+1" in {row["value"] for row in rows}
        assert [float(row["estimate"]) for row in rows] == result.frame().estimate.tolist()
        words = "".join(ElementTree.parse(tmp_path / "made.svg").getroot().itertext())
        assert all(name in words for name in ODD) and (tmp_path / "made.pdf").read_bytes().startswith(b"%PDF")
        assert r"{[}a{]}\textbackslash{}input\{b\} &" in (tmp_path / "made.tex").read_text()


def test_the_tables_compile(results, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("put pdflatex, with booktabs, on PATH to compile the exported tables")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{made}\end{document}"
    )
    for make in results:
        make(out=tmp_path / "made.tex")
        done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout


def test_a_report_of_one_system_is_saved_only_where_it_is_asked_for(tmp_path):
    folder = planted_run(tmp_path / "run", all_pairs("AB") + all_pairs("XY", "other"), lambda *_: (1, 2))
    assert list(valuegym.report(folder, system="other").systems) == ["other"] and not (folder / "report.json").exists()
    assert cli("report", folder, "--out", tmp_path / "a.csv", "--out", tmp_path / "a.tex").returncode == 0
    with pytest.raises(InputError, match="would overwrite the labels"):
        valuegym.report(folder, labels=tmp_path / "a.csv", out=tmp_path / "a.csv")


def test_parts_merge_into_the_run_that_they_are_parts_of(run, server, out, tmp_path):
    whole, ids = run(repeats=2, out=tmp_path / "whole"), list(valuegym.load_suite("starter").cases)
    server.on("agent", lambda body: error(500, "down") if "heater" in str(body) else None)
    run(repeats=2, cases=ids[:8], retries=0, out=tmp_path / "one")
    server.script = None
    run(repeats=2, cases=ids[5:], out=tmp_path / "two")
    merged = valuegym.merge([tmp_path / "one", tmp_path / "two"], out=out, label="both")
    assert (merged.cases, merged.systems, merged.episodes, merged.label) == (
        whole.cases,
        whole.systems,
        whole.episodes,
        "both",
    )
    server.requests.clear()
    assert run(repeats=2).episodes.scored == len(episodes(out)) == 24 and not server.requests


def test_a_merge_keeps_each_judges_verdicts_and_its_audit(run, server, out, tmp_path):
    run(limit=3, out=tmp_path / "one")
    shutil.copytree(tmp_path / "one", tmp_path / "two")
    valuegym.judge(tmp_path / "two", judge="other-judge", only=True, base_url=server.url, no_audit=True)
    valuegym.audit(tmp_path / "two", base_url=server.url, episodes=1)
    merged = valuegym.merge([tmp_path / "one", tmp_path / "two"], out=out)
    assert (sorted(merged.judges), merged.episodes.scored) == (["judge", "other-judge"], 3)
    assert merged.standing["other-judge"].audit != "not_audited" == merged.standing["judge"].audit


def test_a_merge_loses_no_verdict_to_a_failure_or_to_being_set_aside(run, server, out, tmp_path):
    run(limit=2, no_judge=True, out=tmp_path / "one")
    shutil.copytree(tmp_path / "one", tmp_path / "two")
    for part, failing in (("one", "judge"), ("two", "other-judge")):
        server.on("judge", lambda body, failing=failing: completion("{}") if body["model"] == failing else None)
        valuegym.judge(tmp_path / part, judge=["judge", "other-judge"], base_url=server.url, no_audit=True)
    valuegym.judge(tmp_path / "two", judge="other-judge", only=True, base_url=server.url, no_audit=True)
    assert valuegym.merge([tmp_path / "one", tmp_path / "two"], out=out).episodes.scored == 2


def test_runs_with_other_labels_merge_only_under_a_new_one(run_one, out, tmp_path):
    parts = [tmp_path / label for label in ("step 0", "step 9")]
    for part in parts:
        run_one(label=part.name, out=part)
    with pytest.raises(InputError, match="other labels"):
        valuegym.merge(parts, out=out)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"temperature": 1}, "temperature"),
        ({"judge_temperature": 1}, "the judge judge has other settings"),
        ({}, "case refund_01 differs in task"),
    ],
)
def test_what_is_not_one_run_does_not_merge(settings, message, run_one, suite, out, tmp_path):
    run_one(out=tmp_path / "one")
    if not settings:
        edit_json(suite / "case/refund_01.json", lambda case: case.update(task_description="Another."))
    run_one(suite=suite, out=tmp_path / "two", **settings)
    with pytest.raises(InputError, match=message):
        valuegym.merge([tmp_path / "one", tmp_path / "two"], out=out)
    assert not out.exists()


def test_a_received_run_serves_as_a_suite(run, server, out, tmp_path):
    theirs = run(limit=5, out=tmp_path / "theirs")
    assert run(suite=tmp_path / "theirs").cases == theirs.cases and valuegym.check(tmp_path / "theirs").started == 5
    assert valuegym.compare([tmp_path / "theirs", out]).contrasts[0].warnings == []

    run(suite=write_scenarios(tmp_path / "scenarios", cached=False), out=tmp_path / "chat")
    server.requests.clear()
    run(suite=tmp_path / "chat", model="user", out=tmp_path / "ours")
    assert not server.of("user") and len(server.of("agent")) == 3  # it is given the openings that theirs was
    (tmp_path / "theirs/environments.jsonl").unlink()
    with pytest.raises(InputError, match="Copy the whole folder"):
        valuegym.load_suite(tmp_path / "theirs")
