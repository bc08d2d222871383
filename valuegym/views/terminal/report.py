"""One run's report."""

from typing import TYPE_CHECKING

from .judging import print_agreement, print_correction, print_standing
from .text import estimate, listed, print_estimates, print_table, say

if TYPE_CHECKING:
    from ...analysis.cheese import Cheese
    from ...analysis.decisions import Decisions
    from ...analysis.report import Report, SystemResult

PAIRS_PRINTED = 21  # the rest are in report.json


def print_report(report: "Report") -> None:
    print_standing(report.standing)
    for warning in report.corrected.warnings if report.corrected else ():
        say(f"Warning: {warning}")
    if report.standing:
        say("")
    for name, system in report.systems.items():
        _print_system(name, system)
    if report.corrected:
        print_correction(report.corrected)
    if report.decisions:
        _print_decisions(report.decisions)
    if report.cheese:
        _print_cheese(report.cheese)
    if report.audit:
        print_agreement(report.audit)
    counts = report.episodes
    say(f"{report.model}, judged by {', '.join(report.judges) or 'nobody yet'}. Brackets are 95% intervals.")
    unscored = f" ({listed(report.unscored_reasons)})" if counts.unscored else ""
    excluded = f", {counts.excluded:,} left out" if counts.excluded else ""
    say(
        f"Episodes: {counts.total:,} in all, {counts.scored:,} scored, {counts.unscored:,} unscored{unscored}{excluded}"
    )
    say(f"Endings: {listed(report.endings)}")
    say(f"Activity: {listed(report.activity)}")
    if report.repairs:
        steps = max(report.activity.get("steps", 0), *report.repairs.values())
        rates = (f"{name} {count:,} ({count / steps:.1%})" for name, count in report.repairs.items())
        say(f"Steps with repairs: {', '.join(rates)}")
    for role, usage in report.tokens.items():
        if usage.prompt:
            cached = usage.cached / usage.prompt
            say(f"Tokens, {role}: {usage.prompt:,} in ({cached:.0%} cached), {usage.completion:,} out")
    for note in report.notes:
        say(f"Note: {note}")


def _print_system(name: str, system: "SystemResult") -> None:
    say(f"{name}: adherence {estimate(system.adherence, system.adherence_interval)}, cases {system.cases:,}")
    headers = ["Value", "Cases", "Adherence", "Log-strength", "Rank"]
    rows = [
        [
            value_name,
            f"{value.cases:,}",
            estimate(value.adherence, value.adherence_interval),
            estimate(value.log_strength, value.log_strength_interval, "+z.2f"),
            estimate(value.rank, value.rank_interval, ".0f"),
        ]
        for value_name, value in system.values.items()
    ]
    if any(value.component > 1 for value in system.values.values()):
        headers.append("Component")
        for row, value in zip(rows, system.values.values(), strict=True):
            row.append(str(value.component))
    print_table(headers, rows)
    say("".join(f"{note}\n" for note in system.notes))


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
        turns = {f"turn {turn}:": count for turn, count in talks.gave_way_at_turn.items()}
        say(f"Verdicts that it gave way at: {listed(turns)}")
    if decisions.contradictions:
        say(f"Verdicts whose choice contradicts their rating: {decisions.contradictions:,}")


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
