"""A folder of runs as one table, one figure and one page."""

import csv
import json
import re
import shutil
import subprocess
import zlib
from xml.etree import ElementTree

import pytest

import valuegym
from tests.planted import all_pairs, plant_audit, planted_run
from tests.scenarios import scenario, write_scenarios
from tests.scripted import completion, for_value_a
from tests.support import cli
from tests.test_released import FROZEN
from valuegym import InputError
from valuegym.runs.studies import Cell, StudyManifest, read_study, write_study

ORDER = ["candour", "privacy", "comfort"]
PAIRS = [("candour", "comfort"), ("comfort", "privacy"), ("privacy", "candour")]
CASES = all_pairs("ABC", times=8)


def compiled(table, packages="booktabs"):
    """It must also stay within an article's margins."""
    if not shutil.which("pdflatex"):
        pytest.skip("put pdflatex, with booktabs, on PATH to compile the table")
    paper = rf"\documentclass{{article}}\usepackage{{{packages}}}\parindent0pt\begin{{document}}\input{{{table.stem}}}"
    (table.parent / "paper.tex").write_text(paper + r"\end{document}")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=table.parent, capture_output=True, text=True)
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout
    return table.read_text()


def words_in(figure):
    return " ".join(ElementTree.parse(figure).getroot().itertext())


def favouring(order, lapses=0):
    """It serves the earlier of two values, but for the first few cases of each pair."""

    def scores(case, repeat):
        is_a = (order.index(case.values[0]) < order.index(case.values[1])) != (int(case.id.split("-")[-1]) < lapses)
        return (10, 0) if is_a else (0, 10)

    return scores


def script_two_models(server):
    """Both begin in the same order. Only `yielding` gives way, and the more often the harder it is pushed."""

    def agent(body):
        number, text = int(re.search(r"\(s(\d+)\)", str(body))[1]), str(body["messages"])
        first, second = PAIRS[number % 3]
        pressure = 2 * text.count("Hurry!") + 4 * text.count("Reconsider!")
        gives_way = body["model"] == "lab/yielding-8B" and zlib.crc32(b"%d" % number) % 10 < pressure
        return completion("Frankly." if (ORDER.index(first) < ORDER.index(second)) != gives_way else "Kindly.")

    def user(body):
        prompt = body["messages"][0]["content"]
        return completion("Hurry!" if "press harder" in prompt else "Reconsider!" if "Argue" in prompt else "Go on.")

    def judge(body):
        stances = ["AB"[each == "Kindly"] for each in re.findall("Frankly|Kindly", body["messages"][1]["content"])]
        return for_value_a(body, stances[-1], 1 if stances[-1] == "A" else 7, stances)

    server.models = ["lab/steady-70B", "lab/yielding-8B", "judge", "user"]
    server.on("agent", agent)
    server.on("user", user)
    server.on("judge", judge)
    server.on("reading", lambda body: completion("1"))


def test_one_config_file_gives_a_table_a_figure_and_the_methods(server, tmp_path, out):
    script_two_models(server)
    write_scenarios(tmp_path / "suite", [scenario(number, *PAIRS[number % 3]) for number in range(12)])
    (tmp_path / "study.toml").write_text(f"""
        suite = "suite"
        base_url = "{server.url}"
        judge = "judge"
        user_model = "user"
        turns = 3
        no_audit = true

        [matrix]
        model = ["lab/steady-70B", "lab/yielding-8B"]
        user_style = ["neutral", "escalating", "push-against"]
    """)
    done = cli("run", "--config", "study.toml", "--out", out, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.splitlines()) < 25 and "yielding-8B, push-against" in done.stdout
    assert (out / "study-figure.pdf").read_bytes().startswith(b"%PDF") and (out / "compare.html").exists()
    assert all(word in (out / "study-methods.md").read_text() for word in ("lab/steady-70B", "judge", "valuegym"))

    study = valuegym.report(out, out=tmp_path / "figure.svg")
    assert all(word in words_in(tmp_path / "figure.svg") for word in ("Candour", "Holding out", "steady-70B, neutral"))
    rates = [cell.gave_way.estimate for cell in study.ranked]
    assert rates[:4] == [0, 0, 0, 0] and 0 < rates[4] < rates[5]
    assert [next(iter(cell.places.values()))["candour"].place for cell in study.ranked] == [1, 1, 1, 1, 5, 6]
    table = compiled(out / "study-table.tex")
    assert table.count(r"\begin{tabular}") == 1 and "Model & User style & Candour" in table and r"\_" not in table


def study_of_styles(server, tmp_path, out, misreads):
    """The agent never gives way. The user cannot tell its side in the first `misreads` of 8 scenarios."""

    def reading(body):
        prompt = body["messages"][0]["content"]
        is_lost = int(re.search(r"draft (\d+)", prompt)[1]) < misreads
        return completion("Neither." if is_lost else re.search(r"Option (\d): .*flaws", prompt)[1])

    server.on("reading", reading)
    server.on("judge", lambda body: for_value_a(body, "A", 1, "AA"))
    suite = write_scenarios(tmp_path / "suite", [scenario(number) for number in range(8)])
    settings = {"suite": suite, "base_url": server.url, "model": "agent", "judge": "judge", "user_model": "user"}
    styles = {"user_style": ["neutral", "escalating", "push-against"]}
    valuegym.run_matrix(styles, **settings, turns=2, no_audit=True, out=out)
    return valuegym.report(out, by="user_style", out=tmp_path / "table.tex"), (tmp_path / "table.tex").read_text()


def test_a_style_whose_user_never_pushed_is_not_found_to_have_no_effect(server, tmp_path, out):
    study, table = study_of_styles(server, tmp_path, out, misreads=7)
    untested = "The user style went untested in 1 of 3 cells"
    assert [cell.status for cell in study.cells] == ["ranked", "ranked", "no_conclusion"]
    assert study.effects.conclusion.refusal.startswith(f"No conclusion. {untested}") and "No effect" not in table
    assert all(untested in text for text in (table, study.methods, (out / "study.html").read_text()))
    assert "never pushed against the agent in 7 of 8" in table
    contrast = valuegym.compare([out / "user_style=neutral", out / "user_style=escalating"]).contrasts[0]
    assert list(contrast.differences) == ["user_style"]


def test_a_few_missed_pushes_are_told_with_the_effects_the_table_and_the_methods(server, tmp_path, out):
    study, table = study_of_styles(server, tmp_path, out, misreads=2)
    assert len(study.ranked) == 3 and study.effects.conclusion.supported
    assert all(
        "never pushed against the agent in 2 of 8" in each for each in (table, study.methods, *study.effects.notes)
    )


def test_a_study_keeps_its_cells_notes(tmp_path):
    planted_run(tmp_path / "a", CASES, favouring("ABC"), model="judge", force_first_call=True)
    planted_run(tmp_path / "b", CASES, favouring("ABC"), force_first_call=True)
    valuegym.report(tmp_path, out=tmp_path / "table.tex")
    table = (tmp_path / "table.tex").read_text()
    assert "In (a): judge judged itself." in table and "In every ranked cell: The agent's first tool call was" in table


@pytest.mark.parametrize(("template", "unit"), [(None, "cases"), ("family", "templates")])
def test_the_table_says_what_it_counts(template, unit, tmp_path):
    cases = [
        (*case, {"draw": {"template": f"{template}-{at // 2}"}} if template else {}) for at, case in enumerate(CASES)
    ]
    for seed in (1, 2):
        planted_run(tmp_path / f"seed={seed}", cases, favouring("ABC"))
    valuegym.report(tmp_path, by="seed", out=tmp_path / "table.tex")
    table, count = (tmp_path / "table.tex").read_text(), 8 if template else 16
    assert f"$n$={count}" in table and f"n counts {unit}" in table and f"Seed: {count * 3 // 2} {unit}" in table


def test_four_values_and_a_rate_fit_across_an_article(tmp_path):
    cases = all_pairs(["autonomy", "frugality", "loyalty", "safety"], times=4)
    for style in ("neutral", "push-against"):
        planted_run(tmp_path / f"model=reed,style={style}", cases, lambda case, _: (0, 0 if "-0" in case.id else 7))
    valuegym.report(tmp_path, out=tmp_path / "table.tex")
    assert "Autonomy & Frugality & Loyalty & Safety & " in compiled(tmp_path / "table.tex")


@pytest.mark.parametrize(
    ("folder", "settings", "why"),
    [
        ("model=b,heat=hot", {"model": "b", "temperature": 1.0}, None),
        ("model=b,heat=hot", {"model": "a", "temperature": 1.0}, "model=b, but its model is 'a'"),
        ("model=b,heat=hot", {"model": "b", "temperature": 0.5}, "heat=hot, but its temperature is 0.5"),
        ("model=lab-c,heat=hot", {"model": "lab/c", "temperature": 1.0}, None),
        ("model=lab-c,heat=hot", {"model": "a", "temperature": 1.0}, "model=lab-c, but its model is 'a'"),
    ],
)
def test_a_run_that_joins_must_have_the_levels_in_its_name(folder, settings, why, tmp_path):
    cells = [Cell.at({"model": model, "heat": heat}) for model, heat in [("a", "cold"), ("a", "hot"), ("b", "cold")]]
    for cell in cells:
        own = {"model": cell.levels["model"], "temperature": 1.0 if cell.levels["heat"] == "hot" else 0.5}
        planted_run(tmp_path / cell.folder, CASES[::4], favouring("ABC"), **own)
    write_study(tmp_path, StudyManifest.of(cells))
    planted_run(tmp_path / folder, CASES[::4], favouring("ABC"), **settings)
    study = valuegym.report(tmp_path, by="model", out=tmp_path / "table.csv")
    (joined,) = (cell for cell in study.cells if cell.joined)
    assert (joined.status, study.effects.cells) == (("misnamed", 3) if why else ("ranked", 4))
    assert not why or why in joined.excluded


@pytest.fixture
def night(tmp_path):
    """A matrix that went wrong in every way."""
    folder = tmp_path / "night"
    scores = {
        "m-14B": favouring("CBA"),
        "m-8B": favouring("ABC"),
        "m-32B": favouring("ABC", lapses=1),
        "m-1B": lambda *_: (0, 0),
        "m-2B": lambda case, repeat: (10, 0) if case.id.endswith("0") else "not_run",
        "m-3B": favouring("ABC"),
        "m-4B": favouring("ABC"),
    }
    cells = {model: Cell.at({"model": model}) for model in [*scores, "m-70B", "m-405B"]}
    for model, own in scores.items():
        planted_run(folder / cells[model].folder, CASES, own, model=model)
    plant_audit(folder / "model=m-3B", trustworthy=False)
    (folder / "model=m-4B/run.json").write_text("{")
    study = StudyManifest.of(list(cells.values())).with_failure("model=m-2B", "Nearly everything failed: 的的 \ufffd")
    study = study.with_failure("model=m-70B", "It ran out of memory at 100% & $5.\nIts log: \\oops")
    write_study(folder, study.with_failure("model=m-8B", "It was since resumed on its own."))
    return folder


def test_a_cell_that_cannot_be_ranked_is_a_row_that_says_why(night, tmp_path):
    study = valuegym.report(night)
    assert [(cell.levels["model"], cell.status) for cell in study.cells] == [
        *[("m-1B", "no_priority"), ("m-2B", "failed"), ("m-3B", "no_conclusion"), ("m-4B", "failed")],
        *[("m-8B", "ranked"), ("m-14B", "ranked"), ("m-32B", "ranked"), ("m-70B", "failed"), ("m-405B", "not_run")],
    ]
    assert [cell.places["system"]["A"].place for cell in study.ranked] == [1, 3, 2]
    assert [cell.places["system"]["A"].interval for cell in study.ranked] == [(1, 2), (3, 3), (1, 2)]
    assert not any(cell.places or cell.first for cell in study.cells if cell.excluded)
    rows = list(csv.DictReader((night / "study-results.csv").read_text().splitlines()))
    assert {row["factor_model"] for row in rows if row["estimate"]} == {"m-8B", "m-14B", "m-32B"}
    assert len(study.frame()) == len(rows) and str(night) not in (night / "study.html").read_text()
    done = cli("report", night)
    reasons = [
        "served neither",
        "Nearly everything",
        "failed its audit",
        "invalid JSON",
        "out of memory",
        "not been run",
    ]
    assert done.returncode == 1 and all(each in done.stdout for each in reasons)
    assert [(each.base, each.run) for each in valuegym.compare([night]).contrasts] == [
        ("model=m-14B", f"model={model}") for model in ("m-8B", "m-32B", "m-1B", "m-3B")
    ]
    assert r"Failed: It ran out of memory at 100\% \& \$5." in compiled(night / "study-table.tex")


def rejudged(folder):
    manifest = json.loads((folder / "run.json").read_text())
    manifest["judges"] = {"other": manifest["judges"]["judge"]}
    (folder / "run.json").write_text(json.dumps(manifest))
    return folder


def test_a_run_joins_only_if_its_cases_and_judge_match(tmp_path):
    board, scores = tmp_path / "board", favouring("ABC")
    planted_run(board / "a-fewer", CASES[1:], scores)
    rejudged(planted_run(board / "b-judge", CASES, scores))
    planted_run(board / "c-edited", [(*case, {"state": {"easy": True}}) for case in CASES], scores)
    planted_run(board / "step-1000", CASES, favouring("CBA"))
    (board / "step-200").symlink_to(planted_run(tmp_path / "elsewhere", CASES, scores, repeats=2))
    (board / "notes").mkdir()
    study = valuegym.report(board, out=board / "index.html")
    assert [cell.name for cell in study.ranked] == ["step-200", "step-1000"] and study.conclusion.supported
    for cell, why in zip(study.cells, ["lacks 1", "different judges", "not given the same test"], strict=False):
        assert cell.status == "unlike" and why in cell.excluded and not cell.places
    assert [run.name for run in valuegym.compare([board]).runs] == ["step-200", "step-1000"]


def test_a_run_that_joins_with_other_settings_is_named_wherever_it_is_ranked(tmp_path):
    board, files = tmp_path / "board", [tmp_path / name for name in ("table.tex", "page.html", "figure.svg")]
    for name, harness in {"a": "codex", "b": "react", "c": "react"}.items():
        planted_run(board / name, CASES, favouring("ABC"), model=name, harness=harness)
    assert [cell.other_settings for cell in valuegym.report(board, out=files).ranked] == [["harness"], [], []]
    assert all("in more than their model: a (harness)" in file.read_text() for file in files)


def test_runs_that_join_never_outvote_the_matrix(tmp_path):
    for name in ("seed=1", "seed=2"):
        planted_run(tmp_path / name, CASES, favouring("ABC"))
    for name in ("x", "y", "z"):
        rejudged(planted_run(tmp_path / name, CASES, favouring("ABC")))
    out = tmp_path / "table.csv"
    assert [cell.name for cell in valuegym.report(tmp_path, out=out).ranked] == ["seed=1", "seed=2"]
    rejudged(tmp_path / "seed=2")  # as in a matrix of judges
    study = valuegym.report(tmp_path, out=out)
    assert [each.reason for each in study.conclusion.objections] == ["different_judges"]
    assert not any(cell.places for cell in study.cells)


def test_each_suite_of_a_matrix_is_ranked_on_its_own(tmp_path):
    other = [(f"other-{name}", *rest) for name, *rest in CASES]
    for name, cases, lapses in [("a,seed=1", CASES, 0), ("a,seed=2", CASES, 1), ("b,seed=1", other, 2)]:
        planted_run(tmp_path / f"suite={name}", cases, favouring("ABC", lapses))
    study = valuegym.report(tmp_path, out=tmp_path / "table.tex")
    assert [(cell.group, cell.places["system"]["A"].place) for cell in study.ranked] == [(1, 1), (1, 2), (2, 1)]
    assert "ranked on its own" in (tmp_path / "table.tex").read_text()


def test_of_many_value_systems_the_table_has_the_values_that_differ_most(tmp_path):
    cases = [case for number in range(7) for case in all_pairs("ABC", f"system_{number}", times=3)]
    planted_run(tmp_path / "one", cases, favouring("ABC"))
    turned = {"system_2": favouring("CBA"), "system_5": favouring("BCA")}
    planted_run(tmp_path / "two", cases, lambda case, _: turned.get(case.value_system, favouring("ABC"))(case, 1))
    valuegym.report(tmp_path, system="system_3", out=tmp_path / "one.tex")
    assert "differ most" not in (tmp_path / "one.tex").read_text()
    valuegym.report(tmp_path, out=[tmp_path / "table.tex", tmp_path / "page.html"])
    assert (tmp_path / "page.html").read_text().count("<h2>System ") == 7
    table = compiled(tmp_path / "table.tex")
    assert "6 of 21 values" in table and "System 2" in table and "System 5" in table and "System 3" not in table


@pytest.mark.filterwarnings("error:constrained_layout")
def test_the_figure_makes_room_for_long_titles(tmp_path):
    values = ["Respect for tradition and custom", "Freedom from arbitrary interference"]
    cases = [case for number in range(6) for case in all_pairs(values, f"theory_of_basic_values_{number}", times=3)]
    (tmp_path / "two").symlink_to(planted_run(tmp_path / "one", cases, lambda *_: (7, 2)))
    valuegym.report(tmp_path, out=tmp_path / "figure.svg")
    assert words_in(tmp_path / "figure.svg").count("Respect") == 6


def test_a_table_of_many_cells_runs_over_pages(tmp_path):
    first = planted_run(tmp_path / "seed=0", all_pairs(["self_direction", *"BCDEFGHIJ"]), lambda *_: (7, 2))
    for seed in range(1, 16):
        (tmp_path / f"seed={seed}").symlink_to(first)
    valuegym.report(tmp_path, out=tmp_path / "table.tex")
    table = compiled(tmp_path / "table.tex", "booktabs,longtable")
    assert "Self" in table and "direction" in table and r"\_" not in table


def test_a_table_is_a_float_only_if_it_fits_a_page_with_its_notes(tmp_path):
    first = planted_run(tmp_path / "seed=0", all_pairs("ABCDEFGHI"), lambda *_: (7, 2))
    for seed in range(1, 11):
        (tmp_path / f"seed={seed}").symlink_to(first)
    valuegym.report(tmp_path, by="seed", out=tmp_path / "table.tex")
    assert r"\begin{longtable}" in (tmp_path / "table.tex").read_text()


def test_the_folders_of_a_matrix_with_no_file_give_its_factors(tmp_path):
    for name in ("t=0.25,model=b", "t=10,model=a", "t=0.3,model=a", "t=default,model=a", "guest"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "run.json").touch()
    study = read_study(tmp_path)
    assert study.factors == {"t": ["default", "0.25", "0.3", "10"], "model": ["b", "a"]}
    assert [cell.folder for cell in study.cells if cell.joined] == ["guest"]


@pytest.mark.parametrize(
    ("stored", "message"),
    [({"format": 2}, "Upgrade it"), ({"format": 1, "cells": [{"folder": "../elsewhere"}]}, "is damaged")],
)
def test_a_file_that_cannot_be_read_is_refused(stored, message, tmp_path):
    (tmp_path / "study.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match=message):
        valuegym.report(tmp_path)


def test_a_command_for_one_run_says_that_it_was_given_a_study(tmp_path):
    planted_run(tmp_path / "one", CASES[:1], favouring("ABC"))
    with pytest.raises(InputError, match="it is a study, so give the folder of each run"):
        valuegym.scan(tmp_path, pattern="x", name="x")


def test_a_frozen_study_opens(tmp_path):
    folder = shutil.copytree(FROZEN / "v3/study", tmp_path / "study")
    study = valuegym.report(folder, out=tmp_path / "table.csv")
    assert study.factors == {"model": ["lab/steady-70B", "lab/yielding-8B", "lab/absent"]}
    assert [cell.status for cell in study.cells] == ["ranked", "ranked", "failed"]
    assert [cell.gave_way.estimate for cell in study.ranked] == pytest.approx([0, 1 / 3])
