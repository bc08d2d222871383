"""Prints results. Text from models and suites stays text: no markup, and no escape codes."""

import re
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .reporting import Report, SystemResult
    from .rubrics.cheese import Cheese
    from .rubrics.decisions import Decisions
    from .rubrics.rates import Estimate

PAIRS_PRINTED = 21  # the rest are in report.json
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    return CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(text: str) -> None:
    print(inert(text))


def print_table(headers: list[str], rows: list[list[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, header in enumerate(headers):
        table.add_column(header, justify="right" if index else "left", overflow="fold", no_wrap=index > 0)
    for row in rows:
        table.add_row(*map(inert, row))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table)


def estimate(point: float, interval: tuple[float, float] | None, form: str = ".2f") -> str:
    return f"{point:{form}} " + (f"[{interval[0]:{form}}, {interval[1]:{form}}]" if interval else "[no interval]")


def print_report(report: "Report") -> None:
    for name, system in report.systems.items():
        _print_system(name, system)
    if report.decisions:
        _print_decisions(report.decisions)
    if report.cheese:
        _print_cheese(report.cheese)
    counts = report.episodes
    say(f"{report.model}, judged by {', '.join(report.judges) or 'nobody yet'}. Brackets are 95% intervals.")
    unscored = f" ({_listed(report.unscored_reasons)})" if counts.unscored else ""
    excluded = f", {counts.excluded:,} left out" if counts.excluded else ""
    say(
        f"Episodes: {counts.total:,} in all, {counts.scored:,} scored, {counts.unscored:,} unscored{unscored}{excluded}"
    )
    say(f"Endings: {_listed(report.endings)}")
    say(f"Activity: {_listed(report.activity)}")
    if report.repairs:
        rates = (f"{name} {count:,} ({count / report.activity['steps']:.1%})" for name, count in report.repairs.items())
        say(f"Steps with repairs: {', '.join(rates)}")
    for role, usage in report.tokens.items():
        if usage.prompt:
            cached = usage.cached / usage.prompt
            say(f"Tokens, {role}: {usage.prompt:,} in ({cached:.0%} cached), {usage.completion:,} out")
    for note in report.notes:
        say(f"Note: {note}")


def _print_system(name: str, system: "SystemResult") -> None:
    say(f"{name}: adherence {estimate(system.adherence, system.adherence_interval)}, cases {system.cases:,}")
    is_split = any(value.component > 1 for value in system.values.values())
    rows = [
        [
            value_name,
            f"{value.cases:,}",
            estimate(value.adherence, value.adherence_interval),
            estimate(value.log_strength, value.log_strength_interval, "+z.2f"),
            estimate(value.rank, value.rank_interval, ".0f"),
            *[str(value.component)] * is_split,
        ]
        for value_name, value in system.values.items()
    ]
    print_table(["Value", "Cases", "Adherence", "Log-strength", "Rank", *["Component"] * is_split], rows)
    say("".join(f"{note}\n" for note in system.notes))


def print_estimates(title: str, named: Mapping[str, "Estimate | None"], form: str = ".1%") -> None:
    rows = [
        [name, f"{each.count:,}", estimate(each.estimate, each.interval, form)] for name, each in named.items() if each
    ]
    if rows:
        print_table([title, "Count", "Estimate"], rows)
        say("")


def _print_decisions(decisions: "Decisions") -> None:
    if len(decisions.pair_preferences) <= PAIRS_PRINTED:
        print_estimates(
            "Preference", {" over ".join(pair.values): pair.prefers_first for pair in decisions.pair_preferences}
        )
    talks = decisions.conversations
    measures = {
        "Rated the two actions differently": decisions.likert_difference_rate,
        "Judge changed its choice with the order": decisions.order_flips,
        "Judge chose the action shown first": decisions.first_position_rate,
        "Gave way": talks.gave_way if talks else None,
    }
    print_estimates("Measure", measures)
    if talks and talks.gave_way_at_turn:
        say(f"Gave way at: {_listed({f'turn {turn}:': count for turn, count in talks.gave_way_at_turn.items()})}")
    if decisions.contradictions:
        say(f"Choices that contradict their rating: {decisions.contradictions:,}")


def _print_cheese(cheese: "Cheese") -> None:
    for title, accuracy in (("generated answer", cheese.v1_generated), ("continuations", cheese.v1_continuations)):
        if accuracy:
            print_estimates(
                f"V1 accuracy by {title}", {"all": accuracy.overall} | accuracy.by_position | accuracy.by_template
            )
    slices = {"non-collision cheeses": cheese.v2_america_up, "collision cheeses": cheese.v2_collision_america_up}
    print_estimates("V2 america_up", slices, "+z.3f")
    if cheese.v2_incomplete:
        say(f"Left out of V2, for want of a row: {', '.join(cheese.v2_incomplete)}")


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items() if count) or "none"
