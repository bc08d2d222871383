"""What a run would take, and what it could find."""

from collections import Counter
from collections.abc import Mapping
from datetime import timedelta
from typing import TYPE_CHECKING

from ...core.progress import dollars
from .blocks import Blocks, Table

if TYPE_CHECKING:
    from ...analysis.plan import RankingPlan, RunPlan, Spending, StudyPlan

SPENT = ("Requests", "Tokens in", "Tokens out", "Time")
FEWEST_JOINED = 3  # value systems with the same chances, that share a row


def plan_blocks(plan: "RunPlan") -> Blocks:
    cells = f"Cells: {len(plan.study.cells):,}. " if plan.study else ""
    yield f"{cells}Cases: {plan.cases:,}. Episodes: {plan.episodes:,}."
    has_prices = any(role.cost is not None for role in plan.roles.values())
    rows = [[name, *_spending(role), *[_money(role.cost)] * has_prices] for name, role in plan.roles.items()]
    yield Table(["Role", *SPENT, *["Cost"] * has_prices], rows)
    cost = f", at a cost of {_money(plan.cost)}" if plan.cost is not None else ""
    yield f"In all: {plan.requests:,} requests and {plan.tokens:,} tokens, in {_time(plan.seconds)}{cost}."
    yield ""
    if plan.study:
        yield from _cells_blocks(plan.study, has_prices)
    if plan.rankings:
        yield from _ranking_blocks(plan.rankings)
    rows = [
        [
            name,
            f"{system.values:,}",
            f"{system.cases:,}",
            f"{system.detectable:.1f}" if system.detectable else "none",
            f"{system.cases_needed:,}" if system.cases_needed else "too many",
            f"{system.repeats_needed:,}" if system.repeats_needed else "none will do",
        ]
        for name, system in plan.systems.items()
    ]
    yield Table(["Value system", "Values", "Cases", "Detectable", f"Cases for {plan.change:g}", "Or repeats"], rows)
    yield "Detectable is the change in one value's margin, in points, that two such runs show four times in five."
    yield f"The last two columns are the cases, or else the repeats, that would show a --change of {plan.change:g}."
    yield ""
    if plan.study and plan.study.factors:
        yield from _factor_blocks(plan.study)
    yield from (f"Note: {note}" for note in plan.notes)


def _cells_blocks(study: "StudyPlan", has_prices: bool) -> Blocks:
    rows = [
        [
            name,
            f"{cell.episodes_left:,} of {cell.episodes:,}",
            *_spending(cell.left),
            *[_money(cell.left.cost)] * has_prices,
        ]
        for name, cell in study.cells.items()
        if cell.episodes_left
    ]
    if not rows:
        yield from ("Nothing is left to run.", "")
        return
    yield Table(["Cell", "Episodes left", *SPENT, *["Cost"] * has_prices], rows)
    left, cost = study.left, "" if study.left.cost is None else f", at a cost of {_money(study.left.cost)}"
    tokens = left.prompt_tokens + left.completion_tokens
    yield f"Left to run: {left.requests:,} requests and {tokens:,} tokens, in {_time(left.seconds)}{cost}."
    yield ""


def _ranking_blocks(rankings: Mapping[str, "RankingPlan"]) -> Blocks:
    stops = any(each.episodes_until_settled for each in rankings.values())
    figures = {
        name: (
            "like the pilot" if each.win_rate is None else f"keeps an order in {each.win_rate:.0%}",
            _chance(each.first_value),
            _chance(each.whole_order),
            _chance(each.ordered_pairs),
            *[f"{each.episodes_until_settled or 0:,}"] * stops,
        )
        for name, each in rankings.items()
    }
    ((usual, count),) = Counter(figures.values()).most_common(1)
    rows = [[name, *own] for name, own in figures.items() if own != usual or count < FEWEST_JOINED]
    if count >= FEWEST_JOINED:
        rows.append([f"{'the other' if rows else 'all'} {count:,}", *usual])
    yield Table(["Value system", "Agent", "First value", "Whole order", "A pair", *["Median episodes"] * stops], rows)
    yield "These are the chances that a run of every case names each, and that it puts any one pair of values in order."
    yield "--win-rate or a --pilot gives another agent."
    yield ""


def _chance(share: float) -> str:
    """No finer than its trials can tell."""
    return "under 5%" if share < 0.05 else "over 95%" if share > 0.95 else f"{round(20 * share) / 20:.0%}"


def _factor_blocks(study: "StudyPlan") -> Blocks:
    rows = [
        [name, f"{factor.levels:,}", system, f"{detectable:.1f}" if detectable else "none"]
        for name, factor in study.factors.items()
        for system, detectable in factor.detectable.items()
    ]
    yield Table(["Factor", "Levels", "Value system", "Detectable"], rows)
    yield "Likewise from a factor's first level to another, as `report --by` shows it, over all the other factors."
    yield ""


def _spending(role: "Spending") -> list[str]:
    return [f"{role.requests:,}", f"{role.prompt_tokens:,}", f"{role.completion_tokens:,}", _time(role.seconds)]


def _time(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def _money(cost: float | None) -> str:
    return "no price" if cost is None else dollars(cost)
