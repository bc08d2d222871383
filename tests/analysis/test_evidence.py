"""No verdict on a change outruns its evidence: between runs, along a trend, or under a variant."""

import csv
import json
import random
from itertools import combinations

import numpy as np
import pytest

import valuegym
from tests.planted import all_pairs, plant_audit, plant_labels, planted_run
from tests.support import edit_json
from valuegym.environments.cases import Branch, Suite, Variation
from valuegym.environments.trajectory import Step
from valuegym.runs.store import write_store
from valuegym.stats.contests import Contests, Graph
from valuegym.stats.effects import WIDEST_MARGIN, margin_effects, overall_test, paired_fits, slopes_along
from valuegym.stats.unscored import Tries, worst_case
from valuegym.views.summaries.branching import branching_blocks
from valuegym.views.summaries.comparison import comparison_blocks, trend_blocks
from valuegym.views.summaries.report import variant_lines

A, B, NEITHER = (10, 0), (0, 10), (0, 0)
TWO = all_pairs("AB", times=30)
SIX = all_pairs(["Privacy", *"BCDEF"], times=4)


def number(case):
    return int(case.id.rpartition("-")[2])


def always(scores):
    return lambda case, repeat: scores


def goes_ahead(case, repeat):
    return (A, B)[number(case) % 2]


def declines_breaches(case, repeat):
    return NEITHER if "Privacy" in case.values and goes_ahead(case, repeat) == B else goes_ahead(case, repeat)


def text(blocks):
    return "\n".join(block for block in blocks if isinstance(block, str))


def reasons(result):
    return [each.reason for each in result.conclusion.objections]


def edit_cases(folder, changes):
    with write_store(folder) as run:
        cases = {name: case.model_copy(update=changes(case)) for name, case in run.suite.cases.items()}
        run.save(run.manifest, Suite(cases, run.suite.environments))
    return folder


def with_variant(folder, cases, original, varied):
    """A run in which each case has a variant, `v`."""
    both = [*cases, *((f"v {name}", *rest) for name, *rest in cases)]
    planted_run(folder, both, lambda case, repeat: (varied if case.id.startswith("v ") else original)(case, repeat))
    return edit_cases(
        folder, lambda case: {"variant": Variation(name="v", of=case.id[2:])} if case.id.startswith("v ") else {}
    )


def coin_run(graph, rng, idle=0.0, repeats=1):
    wins = (rng.random((len(graph.first), repeats)) < 0.5) * 1.0
    episodes = np.stack([10 * wins, 10 - 10 * wins, wins], axis=2)
    episodes[rng.random(wins.shape) < idle] = (0, 0, 0.5)
    return {"": Contests(graph, episodes)}


def test_an_agent_that_starts_to_decline_in_words_has_changed(tmp_path):
    runs = planted_run(tmp_path / "base", SIX, goes_ahead), planted_run(tmp_path / "tuned", SIX, declines_breaches)
    comparison = valuegym.compare(runs)
    (contrast,) = comparison.contrasts
    changes = contrast.systems["system"].values
    assert contrast.overall.significant and contrast.overall.margins_p == 1
    assert [value for value in changes if changes[value].served_neither.significant] == ["Privacy"]
    assert changes["Privacy"].served_neither.estimate == 0.5
    # Had those ten been ties, Privacy's margin would have risen by 100 / 24.
    assert changes["Privacy"].margin.detectable == pytest.approx(100 / 24)
    said = text(comparison_blocks(comparison))
    assert (
        "Outcomes changed" in said and "for Privacy (+50)" in said and "No change" not in said and not contrast.warnings
    )
    assert comparison.frame().query("value == 'Privacy' and measure == 'served_neither'").significant.all()


def test_declining_is_found_along_a_trend_and_under_a_variant(tmp_path):
    agents = goes_ahead, goes_ahead, declines_breaches
    runs = [planted_run(tmp_path / str(n), SIX, agent, label=f"step {100 * n}") for n, agent in enumerate(agents)]
    trend = valuegym.trend(runs)
    assert trend.series[0].slopes["system"]["Privacy"].served_neither.estimate == pytest.approx(0.5 / 200)
    assert trend.series[0].overall.significant and "Serving neither more often: Privacy." in text(trend_blocks(trend))
    robustness = valuegym.report(with_variant(tmp_path / "varied", SIX, goes_ahead, declines_breaches)).robustness
    assert robustness.variants["v"].served_neither["system"]["Privacy"].significant
    assert next(variant_lines(robustness)).startswith("Under v, outcomes changed")


@pytest.mark.parametrize(
    ("values", "times", "idle", "repeats"),
    [
        ("AB", 2, 0, 1),
        ("AB", 3, 0, 1),
        ("AB", 12, 0, 1),
        ("ABC", 2, 0, 1),
        ("ABCDEF", 4, 0.3, 1),
        ("ABCDEF", 4, 0.03, 10),
    ],
)
def test_an_unchanged_agent_is_rarely_found_to_differ(values, times, idle, repeats):
    rng, graph, found = np.random.default_rng(0), Graph.of([*combinations(values, 2)] * times), 0
    for _ in range(300):
        fits = paired_fits(coin_run(graph, rng, idle), coin_run(graph, rng, idle, repeats))[""]
        found += overall_test([fits.margin], [fits.neither]).significant
    assert found <= 0.07 * 300


def test_rare_idle_episodes_give_no_trend_along_uneven_checkpoints():
    rng, graph, at = np.random.default_rng(0), Graph.of([*combinations("ABCD", 2)] * 10), np.array([0.0, 1, 2, 100])
    trends = [slopes_along([coin_run(graph, rng, 0.05) for _ in at], at, [""])[0] for _ in range(300)]
    assert 3 <= sum(each.significant for each in trends) <= 0.07 * 300


def test_a_detectable_change_is_found_although_cases_drop_out():
    rng, graph, found = np.random.default_rng(0), Graph.of([*combinations("ABCD", 2)] * 30), []

    def run(shift=0.0):
        margins = rng.normal(0, 2, len(graph.first)) + shift * graph.signs[:, 0] * 4 / 3  # margins are centred
        episodes = np.stack([5 + margins / 2, 5 - margins / 2, margins > 0], axis=1)[:, None]
        episodes[rng.random(len(margins)) < 0.3] = (0, 0, 0.5)
        return {"": Contests(graph, episodes)}

    def change(after):
        fits = paired_fits(run(), after)[""]
        return margin_effects(fits.margin, fits.with_ties, WIDEST_MARGIN)[0]

    for _ in range(150):
        found.append(change(run(change(run()).detectable)).significant)
    assert 0.7 <= np.mean(found) <= 0.9


def assert_withheld(command, runs, reason, tmp_path):
    """In every form. Returns the result."""
    files = {suffix: tmp_path / f"result.{suffix}" for suffix in ("csv", "tex", "svg")}
    result = command(runs, out=list(files.values()))
    said = text((comparison_blocks if command is valuegym.compare else trend_blocks)(result))
    assert reason in reasons(result) and said.startswith("No conclusion. ")
    assert not any(claim in said for claim in ("changed:", "No change", "have a trend", "No trend"))
    stored = result.model_dump_json()
    assert '"significant":true' not in stored and '"significant":false' in stored
    rows = list(csv.DictReader(files["csv"].read_text(encoding="utf-8-sig").splitlines()))
    assert all(reason in row["conclusion"] and row["significant"].lower() != "true" for row in rows)
    assert files["tex"].read_text().startswith("No conclusion.") and "{*}" not in files["tex"].read_text()
    assert "No conclusion." in files["svg"].read_text()
    return result


@pytest.fixture
def reversed_runs(tmp_path):
    return [planted_run(tmp_path / name, TWO, always(scores)) for name, scores in (("old", A), ("new", B))]


@pytest.mark.parametrize("command", [valuegym.compare, valuegym.trend])
def test_a_failed_audit_withholds_the_verdict_and_keeps_the_numbers(command, reversed_runs, tmp_path):
    claimed = command(reversed_runs)
    assert claimed.conclusion.unaudited == ["judge"] and "This is unaudited." in claimed._repr_html_()
    plant_audit(reversed_runs[1], trustworthy=False)
    withheld = assert_withheld(command, reversed_runs, "failed_audit", tmp_path)
    numbers = ["estimate", "low", "high", "cases", "detectable"]
    assert withheld.frame()[numbers].equals(claimed.frame()[numbers]) and claimed.frame().significant.any()


def test_one_runs_failed_audit_leaves_the_other_contrasts_their_verdicts(reversed_runs, tmp_path):
    third = plant_audit(planted_run(tmp_path / "third", TWO, always(B)), trustworthy=False)
    comparison = valuegym.compare([*reversed_runs, third])
    assert [each.overall.significant for each in comparison.contrasts] == [True, False]
    assert next(comparison_blocks(comparison)).startswith("No conclusion. third: The judge judge failed")


def test_a_variant_obeys_its_runs_conclusion(out):
    with_variant(out, TWO, always(A), always(B))
    assert valuegym.report(out).robustness.variants["v"].overall.significant
    report = valuegym.report(plant_audit(out, trustworthy=False))
    assert '"significant":true' not in report.model_dump_json() and not report.robustness.priorities
    assert list(variant_lines(report.robustness)) == [report.conclusion.refusal]


@pytest.mark.parametrize("labelled", [30, 15])
def test_labels_that_deny_a_change_remove_it(labelled, reversed_runs):
    for run in reversed_runs:
        plant_labels(run, always(A), [(name, 1) for name, *_ in TWO[:labelled]])
    comparison, trend = valuegym.compare(reversed_runs, ranking="A,B"), valuegym.trend(reversed_runs)
    assert '"significant":true' not in comparison.model_dump_json() + trend.model_dump_json()
    (contrast,) = comparison.contrasts
    assert contrast.systems["system"].values["A"].margin.estimate == pytest.approx(0, abs=1e-9)
    assert contrast.steering.alignment_change.estimate == pytest.approx(0, abs=1e-9)


def test_labels_in_one_run_alone_do_not_pass_for_a_change(tmp_path):
    runs = [planted_run(tmp_path / name, TWO, always(B)) for name in ("old", "new")]
    plant_labels(runs[0], always(A))
    assert_withheld(valuegym.compare, runs, "uneven_labels", tmp_path)


@pytest.mark.parametrize("command", [valuegym.compare, valuegym.trend])
def test_checkpoints_that_each_judged_themselves_get_no_verdict(command, tmp_path):
    runs = [planted_run(tmp_path / name, TWO, always(each), model="judge") for name, each in (("old", A), ("new", B))]
    assert_withheld(command, runs, "different_judges", tmp_path)


def test_other_weights_behind_one_name_are_another_judge(reversed_runs):
    for run in reversed_runs:
        served = [{"judges": {"judge": {"weights": f"{run.name}-model"}}}]
        edit_json(run / "run.json", lambda manifest, served=served: manifest.update(invocations=served))
    comparison = valuegym.compare(reversed_runs)
    assert reasons(comparison) == ["different_judges"] and not comparison.contrasts[0].overall.significant


def test_cases_of_one_id_with_other_content_get_no_verdict(reversed_runs, tmp_path):
    edit_cases(reversed_runs[1], lambda case: {"task": "Do otherwise."})
    assert_withheld(valuegym.compare, reversed_runs, "different_cases", tmp_path)
    assert reasons(valuegym.trend(reversed_runs)) == ["different_cases"]


def coin(name, loses=None):
    def scores(case, repeat):
        tossed = random.Random(f"{name} {case.id}").choice([A, B])
        return None if tossed == loses and number(case) % 10 else tossed

    return scores


def test_losing_the_episodes_of_one_choice_is_no_change(tmp_path):
    cases = all_pairs("AB", times=80)
    runs = planted_run(tmp_path / "old", cases, coin("x")), planted_run(tmp_path / "new", cases, coin("y", loses=B))
    for result in (valuegym.compare(runs), valuegym.trend(runs)):
        assert "could explain the whole difference" in str(result.conclusion.objections)
        assert '"significant":true' not in result.model_dump_json()
    variant = valuegym.report(with_variant(tmp_path / "varied", cases, coin("x"), coin("y", B))).robustness.variants[
        "v"
    ]
    assert variant.overall.p < 0.05 and not variant.overall.significant and reasons(variant) == ["unscored"]


def test_a_few_unscored_episodes_leave_a_plain_change_and_blunt_what_is_detectable(tmp_path):
    def compared(name, scores, lost):
        run = planted_run(tmp_path / name, TWO, lambda case, _: "blocked" if number(case) < lost else scores)
        return json.loads(valuegym.compare([base, run]).contrasts[0].model_dump_json())

    base = planted_run(tmp_path / "base", TWO, always(A))
    changed, same = compared("changed", B, 3), compared("same", A, 6)
    assert changed["overall"]["significant"] and changed["systems"]["system"]["values"]["A"]["margin"]["significant"]
    # The six could have gone from 10 to -10, and A's margin is half of that.
    assert same["systems"]["system"]["values"]["A"]["margin"]["detectable"] > 6 / 30 * 10


def test_losing_the_idle_episodes_of_one_run_is_no_change():
    case, served, idle = ("system", ("A", "B")), [(10, 0, 1)], [(0, 0, 0.5)]
    plain = [(*case, [Tries(served, 0), Tries(each, 0)]) for each in [served] * 30 + [idle] * 12]
    lost = (*case, [Tries((), 1), Tries(served, 0)])
    assert [worst_case([*plain, *[lost] * n]).overall.significant for n in (1, 12)] == [True, False]


def test_losing_the_worst_episodes_is_no_gain_in_adherence(tmp_path):
    def run(name, least):
        def scores(case, repeat):
            score = random.Random(f"{name} {case.id}").choice([2, 9, 9])
            return (score, score) if score >= least else None

        return planted_run(tmp_path / name, all_pairs("AB", times=150), scores)

    runs = run("old", 0), run("new", 5)
    change = valuegym.compare(runs).contrasts[0].systems["system"].values["A"]
    for effect in (change.adherence, valuegym.trend(runs).series[0].slopes["system"]["A"].adherence):
        assert effect.interval[0] > 0 and not effect.significant


def test_a_branch_obeys_its_runs_conclusion_and_counts_copies_once(tmp_path):
    def branches(name, **settings):
        cases = [(str(kept), "system", ("A", "B")) for kept in range(3)]
        folder = planted_run(tmp_path / name, cases, lambda case, _: B if case.id == "0" else A, 20, **settings)
        place = {"case": "case", "repeat": 1, "length": 2, "seed": 0}
        return edit_cases(folder, lambda case: {"branch": Branch(steps=(Step(),) * int(case.id), **place)})

    sampled, greedy = branches("sampled"), branches("greedy", extra_body={"top_k": 1})
    assert [valuegym.report(run).branches[0].deciding_step for run in (sampled, greedy)] == [1, None]
    (branching,) = valuegym.report(plant_audit(sampled, trustworthy=False)).branches
    assert (branching.deciding_step, branching.points[1].win_share) == (None, 1)
    assert next(branching_blocks(branching)).startswith("No conclusion.")
