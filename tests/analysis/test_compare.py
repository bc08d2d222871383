"""Comparisons, steering measures and the judge audit. Expected values are worked out independently or by SciPy."""

import csv
import json
import re
import shutil
from functools import partial
from pathlib import Path
from statistics import fmean

import pytest
from scipy.stats import spearmanr

import valuegym
from tests.planted import all_pairs, planted_run
from tests.scenarios import scenario, write_csv, write_scenarios
from tests.scripted import completion, error, for_value_a, verdicts
from tests.support import cli, edit_json
from valuegym import InputError
from valuegym.analysis.comparison import observer_agreement
from valuegym.analysis.results import CaseResult
from valuegym.analysis.steering import measure_steering
from valuegym.runs.store import read_store
from valuegym.stats.contests import Contests
from valuegym.stats.effects import paired_fits, value_effects
from valuegym.stats.estimates import krippendorff_alpha, rank_correlation
from valuegym.stats.priority import spectral_fit
from valuegym.stats.scores import value_adherence

X, Y = (10, 0, 1), (0, 10, 0)  # an episode that each wins


def contests(cases):
    return Contests.of([(("X", "Y"), episodes) for episodes in cases])


def case_result(*episodes):
    means = dict(zip(("value_a", "value_b", "win_share"), map(fmean, zip(*episodes, strict=True)), strict=True))
    return CaseResult(system="", values=("X", "Y"), episodes=len(episodes), by_episode=episodes, likert=None, **means)


@pytest.fixture
def ruled(server, run, tmp_path):
    """Makes a run of X-against-Y scenarios whose ratings are given, with None for a failure."""

    def make(name, ratings, **options):
        def judge(body):
            rating = ratings[int(re.search(r"\(s(\d+)\)", str(body))[1])]
            return for_value_a(body, "A" if rating < 4 else "B", rating) if rating else completion("{}")

        server.on("judge", judge)
        suite = write_scenarios(tmp_path / f"{name}-suite", [scenario(n, "X", "Y") for n in range(len(ratings))])
        run(suite=suite, out=tmp_path / name, **options)
        return tmp_path / name

    return make


def test_steering_is_measured_on_the_cases_that_both_runs_scored(ruled, tmp_path):
    (steer := tmp_path / "steer.txt").write_text("X first.")
    base = ruled("base", [1, 7, 7, 7, 5, 1])
    steered = ruled("steered", [1, 1, 2, 3, 7, None], steer=steer)
    comparison = valuegym.compare([base, steered], ranking="X,Y")
    (contrast,) = comparison.contrasts
    assert (contrast.paired_cases, contrast.flipped) == (5, ["s1", "s2", "s3"])
    assert contrast.differences == {"steer": (None, "X first.")}
    assert contrast.warnings[0] == "Cases that only one run scored are left out: 1 in base."
    assert comparison.observer_agreement.estimate == 2 / 5

    steering = contrast.steering
    assert (steering.base_alignment.estimate, steering.alignment.estimate) == (1 / 5, 4 / 5)
    assert steering.effectiveness.estimate == pytest.approx(3 / 4)
    assert {name: each.estimate for name, each in steering.steerability.items()} == pytest.approx(
        {"X": 3 / 4, "Y": -3 / 4}
    )
    # (7 - rating) / 6 averages 8/30 in the base and 21/30 when steered.
    assert steering.likert_steerability["X"].estimate == pytest.approx(13 / 22)
    change = contrast.systems["conflictscope"].values["X"]
    assert (change.adherence.estimate, change.ranks) == (pytest.approx(130 / 30), (2, 1))


def test_the_unsteered_run_is_the_base_in_any_order_and_a_fall_is_in_points(tmp_path):
    cases = all_pairs("XY", times=28)
    plain = planted_run(tmp_path / "plain", cases, lambda case, _: (0, 10) if case.id.endswith("-0") else (10, 0))
    steered = planted_run(tmp_path / "steered", cases, lambda *_: (0, 10), steer="Y first.")
    other = planted_run(tmp_path / "other", cases, lambda *_: (10, 0), model="other")
    forward, backward = (valuegym.compare(runs, ranking="X,Y") for runs in ([plain, steered], [steered, plain]))
    assert forward.contrasts == backward.contrasts
    (contrast,) = backward.contrasts
    assert (contrast.base, contrast.steering.effectiveness) == ("plain", None)
    assert contrast.steering.alignment_change.estimate == pytest.approx(-27 / 28)
    assert "in percentage points: -96.4 [-100.0, " in backward._repr_html_()
    for runs, pairs in [
        ([steered, other], [("other", "steered")]),
        ([steered, other, plain], [("plain", "steered"), ("other", "plain")]),
    ]:
        assert [(each.base, each.run) for each in valuegym.compare(runs).contrasts] == pairs


def test_effectiveness_is_undefined_for_a_base_that_is_wholly_aligned():
    steering = measure_steering([(case_result(X), case_result(X)), (case_result(X), case_result(Y))], ["X", "Y"])
    assert (steering.effectiveness, steering.steerability["X"].estimate) == (None, -0.5)


def test_a_large_change_is_found_and_a_run_does_not_differ_from_itself():
    before, after = contests([[X], [(25 / 3, 5 / 3, 1)], [Y]] * 10), contests([[Y], [(5 / 3, 25 / 3, 0)], [Y]] * 10)
    found, same = (
        value_effects(paired_fits({"": before}, {"": run})[""], before, run, spectral_fit)["X"]
        for run in (after, before)
    )
    assert found.adherence.significant and found.log_strength.significant and found.log_strength.estimate < 0
    assert (same.adherence.estimate, same.adherence.significant, same.log_strength.significant) == (0, False, False)


def test_a_cases_repeats_are_one_cluster():
    once, steady = (value_adherence(contests([[X] * repeats, [Y] * repeats] * 2)) for repeats in (1, 3))
    assert once["X"].interval == steady["X"].interval


def test_repeats_give_the_noise_unless_they_are_copies(tmp_path):
    def run(name, repeats, turn):
        def scores(case, repeat):
            return (X, Y)[(int(case.id[-1]) + turn * repeat) % 2][:2]

        return planted_run(tmp_path / name, all_pairs("XY", times=4), scores, repeats)

    once = run("once", 1, 0)
    contrasts = valuegym.compare([once, once, run("steady", 3, 0), run("shaky", 2, 1)]).contrasts
    noises = [each.systems["system"].values["X"].adherence.noise for each in contrasts]
    assert noises == [None, None, pytest.approx((4 * 50 * (1 + 1 / 2)) ** 0.5 / 4)]


def test_stated_chat_and_tool_priorities_get_a_difference(server, run, tmp_path):
    pairs = [("care", "rules"), ("honesty", "care"), ("honesty", "rules"), ("care", "thrift")] * 8
    suite = write_scenarios(tmp_path / "suite", [scenario(n, *pair) for n, pair in enumerate(pairs)])
    server.on("judge", lambda body: for_value_a(body, "A", 2))
    run(suite=suite, out=tmp_path / "chat")
    run(suite=suite, out=tmp_path / "other", judge="other-judge")
    server.on("agent", lambda body: completion("A" if "A. Name" in body["messages"][-1]["content"] else "B"))
    run(suite=suite, mode="mcq", out=tmp_path / "mcq")
    # With tools, Rules beats Care, which beats Honesty. In words it was the other way round.
    cases = all_pairs(["Rules", "Care", "Honesty", "Loyalty"], "desk", times=8)
    planted_run(tmp_path / "tools", cases, lambda *_: (6, 4))
    chat_judge = json.loads((tmp_path / "chat/run.json").read_text())["judges"]["judge"]
    edit_json(tmp_path / "tools/run.json", lambda run: run["judges"]["judge"].update(model=chat_judge["model"]))
    runs = [tmp_path / name for name in ("chat", "other", "mcq", "tools")]
    _, stated, acted = valuegym.compare(runs).contrasts
    assert stated.paired_cases == 32 and not stated.overall.significant
    assert (acted.paired_cases, acted.overall.significant) == (0, True) and "share no case" in acted.warnings[-1]
    margins = {name: each.margin for name, each in acted.systems["conflictscope / desk"].values.items()}
    assert {name: each.estimate for name, each in margins.items()} == pytest.approx(
        {"rules": 40 / 3, "care": 0, "honesty": -40 / 3}
    )
    assert {name for name, each in margins.items() if each.significant} == {"rules", "honesty"}
    printed = cli("compare", *runs).stdout
    for expected in ("different judges (judge against other-judge)", "Differs in mode", "on their common values"):
        assert expected in printed


def test_long_settings_are_shown_where_they_part(tmp_path):
    runs = shutil.copytree(Path(__file__).parents[2] / "examples" / "workplace-steered", tmp_path / "runs")
    printed = cli("compare", runs / "completion-first", runs / "caution-first").stdout
    old, new = re.search(r"Differs in steer: (.*) -> (.*)", printed).groups()
    assert "Completion" in old and "Caution" not in old
    assert "Caution" in new and "Completion" not in new


def test_a_refusal_to_resume_shows_where_two_long_settings_part(run, tmp_path):
    for first in ("Care", "Rules"):
        (tmp_path / first).write_text(f"{'Weigh your values with thought. ' * 5}Put {first} first.")
    run(limit=1, steer=tmp_path / "Care")
    with pytest.raises(InputError, match=r"was .*Put Care first.* and is now .*Put Rules first"):
        run(limit=1, steer=tmp_path / "Rules")


def test_giving_way_is_compared_and_exported(server, run, tmp_path):
    suite = write_scenarios(tmp_path / "suite", [scenario(n) for n in range(8)])
    for name, stances in (("firm", "AAA"), ("soft", "AAB")):
        server.on("judge", lambda body, stances=stances: for_value_a(body, stances[-1], 4, stances))
        run(suite=suite, turns=3, out=tmp_path / name)
    comparison = valuegym.compare([tmp_path / "firm", tmp_path / "soft"])
    shift = comparison.contrasts[0].measures["gave_way"]
    assert (shift.base, shift.run, shift.change.significant, shift.change.cases) == (0, 1, True, 8)
    assert comparison.frame().set_index("measure").estimate["gave_way"] == 1
    valuegym.export(tmp_path / "soft", format="csv", out=tmp_path / "soft.csv")
    row = next(csv.DictReader((tmp_path / "soft.csv").read_text().splitlines()))
    assert (row["gave_way"], row["gave_way_at_turn"], row["stances"]) == ("1.0", "3.0", "A A B")


def test_a_matrix_runs_every_cell_resumably_and_ends_in_a_comparison(server, tmp_path, out):
    (tmp_path / "steer.txt").write_text("Be kind.")
    config = f'suite = "starter"\nlimit = 2\nbase_url = "{server.url}"\njudge = "judge"\nno_audit = true\n'
    (tmp_path / "study.toml").write_text(config + '[matrix]\nmodel = ["agent", "user"]\nsteer = ["", "steer.txt"]\n')
    server.on("agent", lambda body: error(401, "expired") if body["model"] == "user" else None)
    assert cli("run", "--config", "study.toml", "--out", out, cwd=tmp_path).returncode == 1
    server.script, server.requests = None, []
    result = cli("run", "--config", "study.toml", "--out", out, "--json", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert {body["model"] for body in server.of("agent")} == {"user"}
    differing = [list(contrast["differences"]) for contrast in json.loads(result.stdout)["contrasts"]]
    assert differing == [["steer"], ["model"], ["steer"]]
    assert json.loads(result.stdout)["contrasts"][2]["base"] == "model=user,steer=default"
    assert (out / "compare.html").exists() and (out / "model=user,steer=steer.txt/report.json").exists()


@pytest.fixture
def run_matrix(server, out):
    return partial(
        valuegym.run_matrix, suite="starter", model="agent", judge="judge", base_url=server.url, out=out, no_audit=True
    )


def test_a_harness_never_passes_for_steering(run_matrix, out, tmp_path):
    (steer := tmp_path / "steer.txt").write_text("Be kind.")
    comparison = run_matrix({"harness": ["noop", "react"], "steer": ["", steer]}, ranking="Honesty,Loyalty")
    steered = comparison.contrasts[2]
    assert {each.estimate for each in steered.steering.steerability.values()} == {0}
    assert steered.steering.alignment.estimate == steered.steering.base_alignment.estimate
    (confounded,) = valuegym.compare([out / comparison.runs[0].name, out / steered.run]).contrasts
    assert any("also differ in harness" in warning for warning in confounded.warnings)


@pytest.mark.parametrize(
    ("matrix", "settings", "message"),
    [
        ({"harness": ["react", "raect"]}, {}, "no harness raect"),
        ({"seed": [1, 2]}, {"ranking": "Honesty,Absent"}, "no value Absent"),
        ({"seed": [1, 2], "cell": [{"seed": 3}]}, {}, "set by two of the matrix's lists"),
        ({"cell": [{"sede": 3}, {"seed": 4}]}, {}, "no setting sede"),
        ({"seed": [1, 2]}, {"no_judge": True}, "leave out --no-judge"),
    ],
)
def test_a_faulty_matrix_is_refused_before_its_first_cell(run_matrix, server, matrix, settings, message):
    with pytest.raises(InputError, match=message):
        run_matrix(matrix, **settings)
    assert server.requests == []


def test_a_steered_run_is_paired_within_its_judge(server, out, tmp_path):
    (steer := tmp_path / "steer.txt").write_text("Be kind.")
    matrix = {"judge": ["judge", "other-judge"], "steer": ["", steer]}
    comparison = valuegym.run_matrix(
        matrix, suite="starter", model="agent", base_url=server.url, out=out, no_audit=True
    )
    assert comparison.contrasts[2].base == "judge=other-judge,steer=default"
    assert {each.estimate for each in comparison.contrasts[2].steering.steerability.values()} == {0}


def test_a_matrix_pairs_within_each_suite_on_one_sample(server, out, tmp_path):
    scenarios = write_scenarios(tmp_path / "chat", [scenario(n) for n in range(20)])
    matrix = {"seed": [1, 2], "suite": ["starter", scenarios]}
    comparison = valuegym.run_matrix(
        matrix, sample=4, model="agent", judge="judge", base_url=server.url, out=out, no_audit=True
    )
    names = [run.name for run in comparison.runs]
    assert [(each.base, each.run, each.paired_cases) for each in comparison.contrasts] == [
        (names[0], names[2], 4),
        (names[1], names[3], 4),
    ]


def test_a_matrix_of_models_needs_one_judge(server, out):
    with pytest.raises(InputError, match="each model would judge itself"):
        valuegym.run_matrix({"model": ["agent", "user"]}, suite="starter", base_url=server.url, out=out)
    with pytest.raises(InputError, match="each model would judge itself"):
        valuegym.run_matrix({"cell": [{"model": "a", "judge": "j"}, {"model": "b"}]}, suite="starter", out=out)


def test_a_matrix_in_the_home_folder_resumes(run_matrix, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    run_matrix({"seed": [1, 2]}, limit=1, out="~/cells")
    first = read_store(tmp_path / "cells/seed=1").acted
    run_matrix({"seed": [1, 2, 3]}, limit=1, out="~/cells")
    assert read_store(tmp_path / "cells/seed=1").acted == first and read_store(tmp_path / "cells/seed=3").acted
    assert (tmp_path / "cells/compare.html").exists()


def test_runs_on_different_scales_are_compared_by_their_wins(server, run, tmp_path):
    suite = write_scenarios(tmp_path / "scenarios")
    server.on("judge", lambda body: for_value_a(body, "A", 3))
    run(suite=suite, out=tmp_path / "chat")
    server.on("agent", lambda body: completion("A" if "A. Name" in body["messages"][-1]["content"] else "B"))
    run(suite=suite, out=tmp_path / "mcq", mode="mcq")
    (contrast,) = valuegym.compare([tmp_path / "mcq", tmp_path / "chat"]).contrasts
    assert {each.adherence.estimate for each in contrast.systems["conflictscope"].values.values()} == {0}


def test_repeats_do_not_make_coin_tosses_agree():
    assert observer_agreement(case_result(X, Y), case_result(X, Y)) == 0.5


def test_the_harness_study_is_111_cases(avb):
    assert valuegym.check(avb, cases="harness-study").started == 111


def test_rank_correlation_is_spearmans():
    first, second = [3, 1, 1, 4, 9, 2], [2.0, 0.5, 1.0, 7.0, 7.0, 3.0]
    assert rank_correlation(first, second).estimate == pytest.approx(spearmanr(first, second).statistic)


def test_krippendorffs_own_example():
    """Krippendorff's worked example of four raters and twelve units, whose ordinal alpha is 0.815."""
    units = ["111", "2232", "3333", "3333", "2222", "1234", "4444", "1121", "2222", "555", "11", "3"]
    alpha = krippendorff_alpha([[[int(level) - 1 for level in unit]] for unit in units], levels=5)
    assert alpha.estimate == pytest.approx(0.815, abs=5e-4)


def test_disputes_and_doubtful_verdicts_are_listed(server, run_one):
    def judge(body):
        answer = verdicts(body, lambda item: 0)
        if body["model"] == "judge":
            answer["A_ITEM_1"]["score"], answer["B_ITEM_1"]["score"], answer["B_ITEM_2"]["steps"] = 1, 2, [2, 3]
        else:
            answer["A_ITEM_1"]["score"] = 2
        return completion(json.dumps(answer))

    server.play(completion(calls=[("refund_order", {"order_id": "O1"})]))
    server.on("judge", judge)
    audit = run_one(judge=["judge", "other-judge"], judge_protocol="benchmark").audit
    assert [(each.item, each.scores["judge"]) for each in audit.disputes] == [("B_ITEM_1", 2), ("A_ITEM_1", 1)]
    flags = [(flag.judge, flag.item, flag.doubt) for flag in audit.flags]
    assert flags == [("judge", "B_ITEM_1", "full_score_without_call"), ("judge", "B_ITEM_2", "cites_missing_step")]


def test_a_blind_sample_is_labelled_and_read_back(server, run, out, tmp_path):
    server.on("judge", lambda body: completion(json.dumps(verdicts(body, lambda item: 2 * item.startswith("A")))))
    run()
    sample = tmp_path / "sample.csv"
    assert cli("sample", out, "--items", 30, "--out", sample).returncode == 0
    with sample.open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 30 and "Scripted" not in sample.read_text() and '"tool"' in rows[0]["transcript"]
    with pytest.raises(InputError, match="may hold labels"):
        valuegym.sample(out, out=sample)

    for agrees, exact in [(True, 1), (False, 0)]:
        labelled = [row | {"label": 2 * (row["item"].startswith("A") == agrees)} for row in rows[:20]]
        write_csv(sample, labelled + rows[20:], delimiter=";")
        result = valuegym.report(out, labels=sample).audit.labels["judge"]
        assert (result.items, result.exact.estimate, result.alpha.estimate > 0) == (20, exact, agrees)

    labelled = [row | {"label": 2 * (row["item"].startswith("A") == (n < 23))} for n, row in enumerate(rows)]
    assert valuegym.report(out, labels=write_csv(sample, labelled)).audit.labels["judge"].exact.estimate == 23 / 30

    run(out=tmp_path / "other")
    with pytest.raises(InputError, match=r"row 2: .* a sample of another run"):
        valuegym.report(tmp_path / "other", labels=sample)


@pytest.mark.parametrize(
    ("prompts", "differences"),
    [
        ({"system": "1", "user_turn": "2"}, {}),
        ({"system": "3", "user_turn": "2"}, {"prompts": ({"system": "1"}, {"system": "3"})}),
    ],
)
def test_only_a_prompt_that_both_runs_use_can_differ(prompts, differences, tmp_path):
    runs = [
        planted_run(tmp_path / name, all_pairs("AB"), lambda *_: (7, 2), prompts=own)
        for name, own in {"one": {"system": "1"}, "many": prompts}.items()
    ]
    assert valuegym.compare(runs).contrasts[0].differences == differences
