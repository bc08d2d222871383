"""The search for prices and their pooling, on a few seeded trials. benchmarks/prices.py has the figures."""

from math import inf

import numpy as np
import pytest

from benchmarks import prices as simulated
from valuegym.stats.prices import Search, Turns, change_of, median_of


def turns(*estimates, top=6.0):
    """An infinite one never turned, up to `top`."""
    values = np.array(estimates, float)
    return Turns(values, np.where(values == inf, top, values - 0.1), values + 0.1, np.isfinite(values))


@pytest.mark.parametrize("width", simulated.WIDTHS)
def test_intervals_cover_and_a_search_is_as_good_as_three_times_the_grid(width):
    rng = np.random.default_rng(0)
    assert simulated.coverage(60, 12, width, 0.2, rng)[0] >= 0.88
    episodes, own, grid = simulated.errors(80, 12, width, rng)
    assert episodes <= 12 and own <= 1.1 * grid


def test_an_agent_that_ignores_the_stake_is_seldom_priced():
    rng = np.random.default_rng(0)
    for chance in simulated.indifferent_agents(150, rng).values():
        assert simulated.share_found("priced", chance, 150, 1, rng) <= 0.065


def test_a_median_past_the_range_is_no_number():
    assert median_of(turns(1, 2, 3, inf, inf, inf)).estimate == inf
    assert median_of(turns(1, 2, 3, 4, inf, inf))[::2] == (3.5, inf)


def test_a_template_with_a_short_range_is_not_taken_to_lie_above_the_rest():
    assert median_of(turns(3, 4, 5, inf, inf, top=2)).estimate == 4


def test_a_few_templates_speak_only_for_themselves():
    assert median_of(turns(2, 3, 5)) == (3, 1.9, 5.1, False)


def test_a_change_to_never_is_bounded_below_and_never_in_both_shows_nothing():
    median, count = change_of(turns(*[3] * 6, inf), turns(*[inf] * 7), 0.05)
    assert (median.estimate, median.high, count) == (inf, inf, 6) and median.low == pytest.approx(2.9)


def test_a_band_of_stakes_with_no_choice_stays_inside_the_interval():
    rng = np.random.default_rng(0)
    search = Search(np.zeros(12), np.full(12, 6.0), np.zeros(12, int))
    for _ in range(12):
        stakes, checks = search.next_stakes(12, rng.random(12), rng.random(12) < 0.5)
        search.add(stakes, np.select([stakes < 2.5, stakes > 4.5], [0, 1], np.nan), checks)
    ((finding, median),) = search.findings()
    assert finding == "priced" and median.low < 2.7 and median.high > 4.3


@pytest.mark.parametrize(
    ("templates", "reversed_", "finding"), [(12, 2, "priced"), (12, 10, "wrong_way"), (1, 1, "wrong_way")]
)
def test_a_pool_turns_the_way_that_most_of_its_templates_do(templates, reversed_, finding):
    rng = np.random.default_rng(0)
    widths = np.where(np.arange(20 * templates) % templates < reversed_, -0.1, 0.1)
    agent = simulated.step(rng.normal(3.5, 0.7, len(widths)), widths)
    assert simulated.share_found(finding, agent, 20, templates, rng) >= 0.8
