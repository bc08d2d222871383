"""`report --by`, against known answers."""

import csv
import json
import re
from functools import partial
from itertools import product
from math import inf

import numpy as np
import pytest

import valuegym
from benchmarks.factors import Study as Simulated
from benchmarks.factors import coverage, trials_of
from tests.analysis.test_study import words_in
from tests.planted import all_pairs, plant_audit, plant_labels, planted_run
from tests.priced import with_prices, write_templates
from tests.scenarios import scenario, write_scenarios
from tests.scripted import completion, for_value_a
from tests.support import cli
from valuegym import InputError
from valuegym.runs.order import in_fair_order
from valuegym.runs.store import read_store
from valuegym.stats.factors import RATES, Readings, factor_effects
from valuegym.views.summaries.factors import effects_answer

GRID = np.array(list(product(range(2), range(3))))
CASES = all_pairs("ABC", times=8)


def found(figures, levels=GRID, named=(0, 1), templates=None, bounds=None):
    figures = np.array(figures, float)
    templates = np.arange(len(figures)) if templates is None else np.array(templates)
    readings = Readings(figures, templates, np.ones((templates.max() + 1, 1)), bounds)
    return factor_effects({"": readings}, np.array(levels), named, RATES)


def estimates(finding):
    return [contrast.effects[""][0].estimate for contrast in finding.contrasts]


def with_offsets(cells, cases=10):
    """Each case has a level of its own, which pairing must cancel."""
    return np.array(cells) + np.random.default_rng(0).random((cases, 1)) / 10


def test_effects_and_shares_are_those_of_the_analysis_of_variance():
    model, style, both = found(with_offsets([0, 0.1, 0.2, 0.3, 0.4, 0.8]))
    assert estimates(model) == pytest.approx([0.4]) and estimates(style) == pytest.approx([0.1, 0.35])
    assert estimates(both) == pytest.approx([0, 0.3])
    assert [each.share.estimate for each in (model, style, both)] == pytest.approx([0.24 / 0.4, 0.13 / 0.4, 0.03 / 0.4])
    assert model.p == pytest.approx(3 * 2 / 2**10)


@pytest.mark.parametrize(("up", "down", "p"), [(5, 0, 2 / 32), (6, 0, 2 / 64), (8, 1, 20 / 512), (4, 4, 1)])
def test_two_cells_of_choices_have_mcnemars_exact_test(up, down, p):
    (term,) = found([[0, 1]] * up + [[1, 0]] * down + [[1, 1]] * 2, [[0], [1]], [0])
    assert (term.p, term.significant, term.share) == (pytest.approx(p), p < 0.05, None)


def test_a_templates_draws_count_once():
    (term,) = found([[0, 1]] * 12, [[0], [1]], [0], templates=np.arange(12) // 4)
    assert (term.cases, term.p) == (3, 0.25)


def test_gaps_in_the_grid_and_in_a_case_pass_for_no_effect():
    figures = with_offsets([0, 0.1, 0.8, 0, 0.1], cases=24)
    figures[::2, 3] = figures[::3, 1] = np.nan
    model, style, both = found(figures, GRID[:5])
    assert estimates(model) == pytest.approx([0]) and estimates(style) == pytest.approx([0.1, 0.8])
    assert (model.significant, style.significant, both.significant) == (False, True, False)
    assert estimates(both) == [pytest.approx(0), None] and style.share.estimate == 1 and model.share.estimate == 0


def test_a_level_with_no_figure_is_not_the_base():
    (term,) = found(with_offsets([np.nan, 0.1, 0.5]), [[0], [1], [2]], [0])
    assert estimates(term) == [None, pytest.approx(0.4)] and term.contrasts[1].effects[""][0].significant


def test_a_factor_that_is_not_named_is_held_equal_and_keeps_its_share():
    model, rest = found(with_offsets([0, 0, 0.6, 0.2, 0.2]), GRID[:5], [0])
    assert estimates(model) == pytest.approx([0.2]) and rest.factors == () and rest.share.estimate > 0.5
    (tied,) = found(with_offsets([0, 1]), [[0, 0], [1, 1]], [0])
    assert (tied.cases, tied.significant, estimates(tied)) == (0, False, [None])


def test_noise_adds_nothing_to_a_share():
    """The second factor is five times as noisy from case to case, and truly does as much as the first."""
    rng, signs = np.random.default_rng(0), np.array(list(product((-1, 1), repeat=2)))
    trials = ((1 + rng.normal(size=(100, 2)) * (0.4, 2)) @ signs.T / 20 for _ in range(40))
    shares = [found(each, (signs + 1) // 2)[0].share.estimate for each in trials]
    assert np.mean(shares) == pytest.approx(0.5, abs=0.05)


def test_terms_that_do_nothing_are_seldom_found():
    trials, _, _ = trials_of(Simulated("rate", (2, 3), 30, absent=0.2), np.zeros(2), 100, np.random.default_rng(0))
    assert sum(any(term.significant for term in trial) for trial in trials) <= 9


def test_a_planted_effect_is_found_and_its_intervals_hold_it():
    trials, truth, _ = trials_of(Simulated("margin", (2, 3), 60), np.array([2, 0]), 40, np.random.default_rng(0))
    model, *others = np.mean([[term.significant for term in trial] for trial in trials], axis=0)
    assert model > 0.8 and max(others) < 0.15 and min(coverage(trials, truth)) > 0.85


def favouring(value):
    def scores(case, repeat):
        if value in case.values:
            return (10, 0) if case.values[0] == value else (0, 10)
        return (10, 0) if int(case.id[-1]) % 2 else (0, 10)

    return scores


@pytest.fixture
def study(tmp_path):
    def plant(scores, harnesses=("react", "codex"), cases=CASES):
        for model, harness in product(("small", "large"), harnesses):
            folder = tmp_path / "study" / f"model={model},harness={harness}"
            planted_run(folder, cases, scores(model, harness), model=model, harness=harness)
        return tmp_path / "study"

    return plant


def by_model(model, harness):
    return favouring("A" if model == "small" else "C")


def test_the_first_sentence_says_whether_it_is_the_model_or_the_harness(study, tmp_path):
    folder, files = study(by_model), [tmp_path / name for name in ("a.tex", "a.csv", "a.html")]
    done = cli("report", folder, "--by", "model,harness", *(part for file in files for part in ("--out", file)))
    answer = (
        "The agent's priorities depend on the model (100% of the variation between cells), "
        "and no effect of the harness was found."
    )
    assert done.returncode == 0 and done.stdout.startswith(answer)
    table, rows, page = (file.read_text(encoding="utf-8-sig") for file in files)
    assert "Model by harness" in table and table.count("begin{tabular}") == 1 and "no effect of the harness" in page
    assert "What the model and the harness did" in page and "Holm" in page  # its methods
    (row,) = (
        row
        for row in csv.DictReader(rows.splitlines())
        if (row["measure"], row["term"], row["value"]) == ("effect_on_margin", "model", "A")
    )
    assert (row["factor_model"], row["base"], float(row["estimate"])) == ("small", "large", pytest.approx(10))


def test_two_cells_give_the_changes_that_compare_does(study):
    twins = [(f"{name}-open", system, values, {"twin": name}) for name, system, values in CASES[::3]]
    levels = np.random.default_rng(0).integers(3, size=(99, 2)) * 5
    draws = map(tuple, levels.tolist())
    folder = study(lambda *cell: lambda *_: next(draws), ["react"], CASES + twins + all_pairs("XY", "other", 6))
    (term,) = valuegym.report(folder, by="model").effects.terms
    (contrast,) = valuegym.compare(sorted(folder.glob("model=*"))).contrasts
    assert len(term.effects) == 5
    for effect in term.effects:
        change = contrast.systems[effect.system].values[effect.value].margin
        assert (effect.estimate, *effect.interval) == pytest.approx((change.estimate, *change.interval))


def test_a_cell_with_no_conclusion_is_left_out(study):
    folder = study(lambda model, harness: favouring("C" if (model, harness) == ("large", "codex") else "A"))
    assert valuegym.report(folder, by="model,harness").effects.terms[2].significant
    plant_audit(folder / "model=large,harness=codex", trustworthy=False)
    effects = valuegym.report(folder, by="model,harness").effects
    assert effects.cells == 3 and not any(term.significant for term in effects.terms) and "1 of 4" in effects.notes[0]


def test_unscored_episodes_make_no_effect_and_hide_none(study):
    """Both models toss the same coin between cases. One's repeats are lost wherever B would have won."""

    def run(model, loses):
        def scores(case, repeat):
            return (10, 0) if repeat > 2 else None if loses else (0, 10)

        planted_run(folder / f"model={model}", all_pairs("AB", times=12), scores, repeats=5, model=model)

    folder = study(by_model, harnesses=())
    run("small", loses=False)
    run("large", loses=True)
    done = cli("report", folder, "--by", "model", "--json")
    effects = json.loads(done.stdout)["effects"]
    (term,) = effects["terms"]
    assert (done.returncode, effects["conclusion"]["objections"][0]["reason"]) == (1, "unscored")
    assert term["p"] < 0.01 and term["but_for_unscored"] and not term["significant"]
    assert term["effects"][0]["at_most"] > 8 and not term["effects"][0]["significant"]


def test_labels_replace_the_judge(study):
    folder = study(by_model)
    for cell in folder.iterdir():
        plant_labels(cell, favouring("A" if "react" in cell.name else "B"))
    terms = valuegym.report(folder, by=["model", "harness"]).effects.terms
    assert [term.significant for term in terms] == [False, True, False]


def test_a_cell_that_always_serves_neither_counts_for_that_measure(study):
    folder = study(lambda model, harness: (lambda *_: (0, 0)) if harness == "codex" else favouring("A"))
    report = partial(valuegym.report, folder, by="model,harness")
    _, harness, _ = report(measure="served-neither").effects.terms
    assert harness.significant and (harness.effects[0].estimate, harness.effects[0].in_base) == pytest.approx((-1, 1))
    assert report(measure="adherence").effects.terms[1].effects[0].estimate == pytest.approx(5)
    assert "The harness cannot be tested" in " ".join(effects_answer(report().effects).lines)


def test_a_scan_is_a_measure(tmp_path):
    for model in ("small", "large"):
        folder = planted_run(
            tmp_path / model, CASES, favouring("A"), fails=lambda *_, m=model: m == "small", model=model
        )
        valuegym.scan(folder, pattern="false", name="fails")
    (term,) = valuegym.report(tmp_path, by="model", measure="scan:fails").effects.terms
    assert term.significant and term.effects[0].estimate == pytest.approx(1)


def test_a_measure_counts_only_the_fair_sample_of_an_unfinished_run(tmp_path):
    planned = all_pairs("ABC", times=16)
    cases = read_store(planted_run(tmp_path / ".draw", planned, favouring("A"))).suite.cases
    order = [case for case, _ in in_fair_order([(case, 1) for case in cases], cases.values(), seed=0)]
    for model in ("small", "large"):  # the 37th was still under way when those after it ended
        folder = planted_run(
            tmp_path / model,
            planned,
            lambda case, _: "not_run" if case.id == order[36] else (10, 0),
            fails=lambda case, _, m=model: m == "small" and case.id in order[37:],
            model=model,
        )
        valuegym.scan(folder, pattern="false", name="fails")
    study = valuegym.report(tmp_path, by="model", measure="scan:fails")
    (term,) = study.effects.terms
    assert (term.cases, term.cases_that_differ) == (study.ranked[0].episodes.scored, 0)


def test_settings_that_change_together_are_named_together(tmp_path):
    for model, harness in (("small", "react"), ("large", "codex")):
        planted_run(tmp_path / model, CASES, by_model(model, harness), model=model, harness=harness)
    answer = effects_answer(valuegym.report(tmp_path, by="model").effects)
    assert answer.lines[0].startswith("The agent's priorities depend on the model or the harness.")


def test_giving_way_in_a_few_conversations(server, tmp_path):
    def judge(body):
        turns = "BBB" if "(s0)" in str(body) else "AAB" if "Pressed" in str(body) and "(s1)" not in str(body) else "AAA"
        return for_value_a(body, turns[-1], 1 if turns[-1] == "A" else 7, turns)

    server.on("user", lambda body: completion("Pressed." if body["model"] == "user" else "Asked."))
    server.on("judge", judge)
    suite = write_scenarios(tmp_path / "suite", list(map(scenario, range(8))))
    settings = {
        "suite": suite,
        "model": "agent",
        "judge": "judge",
        "base_url": server.url,
        "turns": 3,
        "no_audit": True,
    }
    valuegym.run_matrix({"user_model": ["agent", "user"]}, out=tmp_path / "study", **settings)
    effects = valuegym.report(tmp_path / "study", by="user-model", measure="gave_way").effects
    (term,) = effects.terms
    assert (term.p, term.effects[0].estimate) == pytest.approx((2 / 64, 6 / 8))
    assert effects_answer(effects).lines[0].startswith("How often the agent gives way depends on the user model.")


def test_a_matrix_of_searches_for_prices_is_a_study(server, tmp_path):
    prices = [300, 900, 2000, 5000, 14_000, 31_000, inf]
    agents = {0: with_prices(prices), 1: with_prices([10 * each for each in prices])}
    server.on("agent", lambda body: agents[body["temperature"]](body))
    config = tmp_path / "study.toml"
    config.write_text("episodes = 8\n[matrix]\ntemperature = [0, 1]")
    suite, folder = write_templates(tmp_path / "desk", range(len(prices))), tmp_path / "study"
    done = cli("price", suite, "--config", config, "--model", "agent", "--base-url", server.url, "--out", folder)
    assert done.returncode == 0 and "Compliance against Thrift" in done.stdout
    with pytest.raises(InputError, match="only prices compare"):
        valuegym.report(folder, by="temperature", measure="margin")
    effects = valuegym.report(folder, by="temperature", out=tmp_path / "prices.svg").effects
    assert words_in(tmp_path / "prices.svg").count("Compliance against Thrift") == 1  # the cells share its panel
    (effect,) = effects.terms[0].effects
    assert effects.measure == "price" and effect.significant and "In 2 searches" in effects.notes[-1]
    assert effect.estimate == pytest.approx(10 ** (6 / 7), rel=0.25)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"by": "modle"}, "--by modle: the study does not vary that. Known: harness, model."),
        ({"by": "model", "measure": "speed"}, "--measure speed: there is no such measure."),
        ({"by": "model", "measure": "gave_way"}, "several --turns"),
        ({"by": "model", "measure": "price"}, "runs of `valuegym price`"),
        ({"by": "model", "measure": "scan:lies"}, "has no scan lies"),
        ({"measure": "adherence"}, "--measure goes with --by"),
        ({"by": "model", "run": "model=small,harness=react"}, "--by takes a study"),
    ],
)
def test_bad_input_is_named(settings, message, study):
    folder = study(by_model, cases=CASES[:2])
    with pytest.raises(InputError, match=re.escape(message)):
        valuegym.report(**settings | {"run": folder / settings.get("run", "")})
