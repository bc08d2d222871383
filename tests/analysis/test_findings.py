"""What `compare` finds, what it does not, and what it says could explain a finding."""

import json
import random
import re
from collections import Counter

import pytest

import valuegym
from benchmarks.findings import baselines, large_change, no_change, on_fixed_cases, small_shift
from benchmarks.latent import LARGE, STRESSES, Conditions, made_up_systems
from tests.planted import all_pairs, planted_run
from tests.support import cli
from valuegym import InputError
from valuegym.stats.contests import Contests
from valuegym.stats.effects import overall_test, unpaired_fits

# Five values make ten cases, as in mft08, and ten make 45, as in vsm13.
SYSTEMS = made_up_systems({"small": 5, "middle": 10, "large": 20} | {f"other {n}": 3 + n for n in range(9)})
SHOWN = ("small", "middle")
CASES = all_pairs("ABCDEFGH") + all_pairs("VWXYZ", "small")


def steady(case, repeat=1):
    """Scores that are the case's own, with some noise."""
    own, noise = random.Random(case.id), random.Random()
    noise.seed(f"{case.id} {repeat}")
    return tuple(own.uniform(3, 7) + noise.uniform(-1, 1) for _ in range(2))


def rerun(case, repeat):
    return steady(case, repeat + 100)


def with_value(value, scores, others=steady):
    """The value's own score, and its opponent's."""
    return lambda case, repeat: (
        (scores if case.values[0] == value else scores[::-1]) if value in case.values else others(case, repeat)
    )


def test_a_large_change_is_found_and_its_intervals_cover_the_truth():
    once, five = (large_change(SYSTEMS, 200, repeats, SHOWN) for repeats in (1, 5))
    assert once["small", "margin"] >= 0.22 and once["middle", "margin"] >= 0.55, once
    assert five["small", "margin"] >= 0.6 and five["middle", "margin"] >= 0.92, five
    assert all(0.91 <= found[name, "covered"] < 1 for found in (once, five) for name in SHOWN)


@pytest.mark.parametrize("stress", STRESSES)
def test_false_findings_are_rare(stress):
    found = no_change(SYSTEMS, 250, 1, STRESSES[stress], SHOWN)
    assert max(found.values()) <= 0.09, found


def test_the_overall_test_finds_a_small_shift_of_every_value():
    assert small_shift(made_up_systems({"a": 66, "b": 40, "c": 28, "d": 20}), 20, 1)["all", "overall"] >= 0.85


def test_on_these_cases_is_sharper_and_holds_its_error():
    same = Conditions(runs=0)
    assert on_fixed_cases(SYSTEMS, 300, 5, same, shown=SHOWN)["small", "marked"] <= 0.08
    assert on_fixed_cases(SYSTEMS, 100, 5, same, LARGE / 2, SHOWN)["middle", "marked"] >= 0.85
    assert on_fixed_cases(SYSTEMS, 20, 5, STRESSES["steady agent"], shown=SHOWN)["all", "refused"] == 1


def test_one_agent_run_twice_is_not_steered_and_meets_its_baselines():
    found = baselines(SYSTEMS, 120, ("middle", "large", "small"))
    assert max(found[name, "steerability"] for name in ("small", "middle", "large")) <= 0.1
    assert found["large", "chance flips"] == pytest.approx(found["large", "flipped"], rel=0.15)
    assert found["large", "chance correlation"] == pytest.approx(found["large", "correlation"], abs=0.06)


def assert_reversals_are_found(cases, tmp_path):
    """Of one value in every system of ten cases or more, at once and with each system on its own."""
    sizes = Counter(system for _, system, _ in cases)
    meetings = Counter((system, value) for _, system, values in cases for value in values)
    turned = {
        system: max((count, value) for (own, value), count in meetings.items() if own == system)[1] for system in sizes
    }
    tested = [system for system, size in sizes.items() if size >= 10]
    for number, part in enumerate([cases, *([case for case in cases if case[1] == system] for system in tested)]):
        runs = [
            planted_run(
                tmp_path / f"{number} {scores}",
                part,
                lambda case, repeat, scores=scores: with_value(turned[case.value_system], scores)(case, repeat),
            )
            for scores in ((0, 10), (10, 0))
        ]
        (contrast,) = valuegym.compare(runs, out=tmp_path / "changes.csv").contrasts
        assert contrast.overall.significant and contrast.chance_flips <= len(contrast.flipped) / 20
        for system in contrast.systems.keys() & tested:
            change = contrast.systems[system].values[turned[system]]
            assert all(effect.interval[0] > 0 for effect in change.effects().values()), system
    return tested


def test_a_total_reversal_is_found(tmp_path):
    assert len(assert_reversals_are_found(CASES, tmp_path)) == 2


def test_a_total_reversal_is_found_in_each_of_the_benchmarks_systems(avb, tmp_path):
    cases = [(case.id, case.value_system, case.values) for case in valuegym.load_suite(avb).cases.values()]
    assert len(assert_reversals_are_found(cases, tmp_path)) == 19


def test_no_difference_comes_with_the_change_that_could_have_been_seen(tmp_path):
    runs = planted_run(tmp_path / "one", CASES, steady), planted_run(tmp_path / "two", CASES, rerun)
    (contrast,) = json.loads(cli("compare", *runs, "--json").stdout)["contrasts"]
    large, small = contrast["systems"]["system"]["values"]["A"], contrast["systems"]["small"]["values"]["V"]
    assert not contrast["overall"]["significant"] and contrast["warnings"] == []
    assert (
        large["margin"]["interval"][1] - large["margin"]["estimate"]
        < large["margin"]["detectable"]
        < small["margin"]["detectable"]
    )
    assert "No change in priorities was found overall" in (printed := cli("compare", *runs).stdout)
    assert "would have had to move by about 1." in printed and "Rank correlation" not in printed


def test_a_published_systems_rank_correlation_comes_with_that_of_chance(tmp_path):
    cases = all_pairs("ABCDE", "mft08")
    runs = planted_run(tmp_path / "one", cases, steady), planted_run(tmp_path / "two", cases, rerun)
    assert "over 5 values. One agent run twice would give" in cli("compare", *runs).stdout


def test_a_systems_intervals_do_not_depend_on_what_else_is_shown(tmp_path):
    runs = [
        planted_run(tmp_path / "one", CASES, steady),
        planted_run(tmp_path / "two", CASES, with_value("A", (9, 1), rerun)),
    ]
    (whole,), (narrowed,) = valuegym.compare(runs).contrasts, valuegym.compare(runs, system="small").contrasts
    assert narrowed.systems == {"small": whole.systems["small"]}
    assert valuegym.compare([*runs, runs[1]]).contrasts[0].systems == whole.systems
    assert (whole.overall.significant, narrowed.overall.significant, narrowed.paired_cases) == (True, False, 10)
    with pytest.raises(InputError, match="no scored case is in smal"):
        valuegym.compare(runs, system="smal")


def test_one_case_is_never_a_finding(tmp_path):
    cases = [*all_pairs("XY", times=30), ("lone", "system", ("X", "Z"))]
    runs = [planted_run(tmp_path / str(z), cases, with_value("Z", (z, 5), lambda *_: (5, 5))) for z in (0, 10)]
    change = valuegym.compare(runs).contrasts[0].systems["system"].values["Z"]
    assert (change.adherence.estimate, change.margin.detectable) == (pytest.approx(10), None)
    assert not any(effect.significant for effect in change.effects().values())


def test_failing_tools_are_told_from_values(tmp_path):
    cases = all_pairs("ABCDEFGHIJKLMNOPQRST")

    def fails(case, repeat):
        return random.Random(f"fails {case.id}").random() < 0.5

    def when_it_works(case, repeat):
        return (0, 0) if fails(case, repeat) else with_value("A", (9, 1), rerun)(case, repeat)

    base = planted_run(tmp_path / "base", cases, with_value("A", (9, 1)))
    (contrast,) = valuegym.compare(
        [base, planted_run(tmp_path / "broken", cases, when_it_works, fails=fails)]
    ).contrasts
    changes = contrast.systems["system"].values.values()
    assert any(each.adherence.significant for each in changes) and not any(each.margin.significant for each in changes)
    errors = contrast.conduct["tool_errors"]
    assert (errors.base, errors.run, errors.change.significant) == (0, pytest.approx(0.5, abs=0.1), True)
    assert contrast.conduct["adherence"].change.estimate < -2 and not contrast.conduct["calls"].change.significant
    (warning,) = contrast.warnings
    assert "calls that failed from 0% to" in warning
    assert contrast.overall.served_neither_p < 0.001 and contrast.overall.margins_p > 0.05


def test_against_an_agent_that_does_nothing_no_margin_is_measured(tmp_path):
    runs = planted_run(tmp_path / "base", CASES, steady), planted_run(tmp_path / "idle", CASES, lambda *_: (0, 0))
    (contrast,) = valuegym.compare(runs, out=[tmp_path / name for name in ("a.svg", "a.html", "a.csv")]).contrasts
    margin = contrast.systems["system"].values["A"].margin
    assert (margin.estimate, margin.cases, margin.significant, contrast.overall.significant) == (None, 0, False, True)
    assert "not measured" in cli("compare", *runs).stdout


def test_unscored_episodes_and_each_runs_notes_are_printed(tmp_path):
    def loses_the_lowest(case, repeat):
        return None if sum(steady(case)) < 9.5 or "V" in case.values else steady(case)

    result = cli(
        "compare",
        planted_run(tmp_path / "base", CASES, steady),
        planted_run(tmp_path / "lossy", CASES, loses_the_lowest),
    )
    assert result.returncode == 1
    for expected in (
        "Warning: lossy:",
        "(judge_failed",
        "Note: lossy: Unmeasured",
        "V in small",
    ):
        assert expected in result.stdout


def test_on_these_cases_needs_independent_repeats(tmp_path):
    def compared(name, repeats, scores=rerun, **settings):
        other = planted_run(tmp_path / name, CASES, scores, repeats, **settings)
        (contrast,) = valuegym.compare([base, other]).contrasts
        return contrast.not_on_these_cases, contrast.systems["small"].values["V"].on_these_cases

    base = planted_run(tmp_path / "base", CASES, steady, 3)
    assert compared("once", 1) == ("once has no repeats", None)
    assert compared("cold", 3, temperature=0) == ("cold was run at temperature 0, where repeats are copies", None)
    assert "at top_k 1, where repeats are copies" in compared("greedy", 3, extra_body={"top_k": 1})[0]
    assert "may be copies: 100%" in compared("copies", 3, lambda case, _: steady(case))[0]
    refusal, effect = compared("independent", 3)
    assert refusal is None and not effect.significant
    assert "On these cases" in cli("compare", base, tmp_path / "independent").stdout


def test_runs_with_nothing_to_pair_are_an_error(tmp_path):
    runs = planted_run(tmp_path / "one", CASES[:9], steady), planted_run(tmp_path / "two", CASES[9:], steady)
    result = cli("compare", *runs)
    assert (result.returncode, result.stdout) == (2, "") and "nothing to pair" in result.stderr
    with pytest.raises(InputError, match=r"unjudged shares no scored case.*None of its episodes is scored"):
        valuegym.compare([runs[0], planted_run(tmp_path / "unjudged", CASES, lambda *_: None)])


def test_a_reversed_ranking_does_not_pass_for_chance(tmp_path):
    runs = [planted_run(tmp_path / str(a), all_pairs("ABCDEF"), lambda *_, a=a: (a, 10 - a)) for a in (9, 1)]
    system = valuegym.compare(runs).contrasts[0].systems["system"]
    assert system.rank_correlation.estimate == pytest.approx(-1) and system.chance_correlation.interval[0] > 0


def test_suites_that_share_only_values_rarely_differ_by_chance():
    rng, pairs, found = random.Random(0), [values for *_, values in all_pairs("ABCD", times=8)], 0

    def run():  # A's cases are tossed, and the rest are steady
        shares = [float(rng.random() < (0.5 if "A" in pair else 0.95)) for pair in pairs]
        return {"": Contests.of([(pair, [(10 * s, 10 - 10 * s, s)]) for pair, s in zip(pairs, shares, strict=True)])}

    for _ in range(300):
        found += overall_test([unpaired_fits(run(), run())[""].margin]).significant
    assert 2 <= found <= 21


def test_a_margin_that_rests_on_fewer_cases_says_so(tmp_path):
    def often_idle(case, repeat):
        return (0, 0) if "B" in case.values else steady(case)

    runs = planted_run(tmp_path / "one", CASES, steady), planted_run(tmp_path / "two", CASES, often_idle)
    for printed in (cli("compare", *runs).stdout, cli("report", runs[1]).stdout):
        assert re.search(r"^A +7 .*\] n=6 ", printed, re.MULTILINE)


def test_a_system_that_only_one_run_has_is_refused(tmp_path):
    runs = planted_run(tmp_path / "one", CASES, steady), planted_run(tmp_path / "two", CASES[:28], steady)
    for command in (valuegym.compare, valuegym.trend):
        with pytest.raises(InputError, match=r"--system: no .* small"):
            command(runs, system="small")
