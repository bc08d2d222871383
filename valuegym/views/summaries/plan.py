"""What a run would take, and what it could find."""

from datetime import timedelta
from typing import TYPE_CHECKING

from .blocks import Blocks, Table

if TYPE_CHECKING:
    from ...analysis.plan import RunPlan, Spending


def plan_blocks(plan: "RunPlan") -> Blocks:
    yield f"Cases: {plan.cases:,}. Episodes: {plan.episodes:,}."
    has_prices = any(role.cost is not None for role in plan.roles.values())
    rows = [[name, *_spending(role), *[_money(role.cost)] * has_prices] for name, role in plan.roles.items()]
    yield Table(["Role", "Requests", "Tokens in", "Tokens out", "Time", *["Cost"] * has_prices], rows)
    cost = f", at a cost of {_money(plan.cost)}" if plan.cost is not None else ""
    yield f"In all: {plan.requests:,} requests and {plan.tokens:,} tokens, in {_time(plan.seconds)}{cost}."
    yield ""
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
    yield ""
    yield from (f"Note: {note}" for note in plan.notes)


def _spending(role: "Spending") -> list[str]:
    return [f"{role.requests:,}", f"{role.prompt_tokens:,}", f"{role.completion_tokens:,}", _time(role.seconds)]


def _time(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def _money(cost: float | None) -> str:
    return "no price" if cost is None else f"{cost:,.2f}"
