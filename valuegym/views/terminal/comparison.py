"""A comparison of runs."""

from typing import TYPE_CHECKING

from .judging import print_standing
from .text import estimate, print_estimates, print_table, say

if TYPE_CHECKING:
    from ...analysis.comparison import Comparison, Contrast, RunSummary
    from ...analysis.effects import Effect
    from ...analysis.report import ValueResult

CASES_PRINTED = 20


def print_comparison(comparison: "Comparison") -> None:
    for run in comparison.runs:
        print_standing(run.standing, run.name)
    if any(run.standing for run in comparison.runs):
        say("")
    _print_ranks(comparison.runs)
    for contrast in comparison.contrasts:
        say(f"{contrast.run} against {contrast.base}, paired cases {contrast.paired_cases:,}")
        _print_contrast(contrast)
    print_estimates("All runs", {"Observer agreement": comparison.observer_agreement})
    say(f"All {comparison.effects:,} changes' intervals hold together at 95%. * marks one that excludes 0.")


def _print_ranks(runs: list["RunSummary"]) -> None:
    for system in sorted({system for run in runs for system in run.systems}):
        results = [run.systems[system].values if system in run.systems else {} for run in runs]
        rows = [
            [name, *(_rank(each, name) for each in results)]
            for name in dict.fromkeys(name for each in results for name in each)
        ]
        print_table([f"Rank in {system}", *(run.name for run in runs)], rows)
        notes = [(run.name, note) for run in runs if system in run.systems for note in run.systems[system].notes]
        say("".join(f"{name}: {note}\n" for name, note in notes))


def _rank(values: dict[str, "ValueResult"], name: str) -> str:
    if not (value := values.get(name)):
        return ""
    component = f" component {value.component}" if any(each.component > 1 for each in values.values()) else ""
    return f"{estimate(value.rank, value.rank_interval, '.0f')} n={value.cases}{component}"


def _print_contrast(contrast: "Contrast") -> None:
    for name, (old, new) in contrast.differences.items():
        say(f"Differs in {name}: {old!r:.60} -> {new!r:.60}")
    for warning in contrast.warnings:
        say(f"Warning: {warning}")
    say("")
    for name, system in contrast.systems.items():
        rows = [
            [
                value,
                f"{change.cases:,}",
                _effect(change.adherence),
                _effect(change.log_strength),
                "{} -> {}".format(*change.ranks),
            ]
            for value, change in system.values.items()
        ]
        print_table([f"Change in {name}", "Cases", "Adherence", "Log-strength", "Rank"], rows)
        rho = system.rank_correlation
        say(f"Rank correlation {estimate(rho.estimate, rho.interval, '+z.2f')}, values {rho.count}\n" if rho else "")
    if steering := contrast.steering:
        overall = {"Base alignment": steering.base_alignment, "Alignment": steering.alignment}
        print_estimates("Steering", overall | {"Effectiveness": steering.effectiveness})
        print_estimates("Steerability by choice", steering.steerability, "+z.2f")
        print_estimates("Steerability by rating", steering.likert_steerability, "+z.2f")
    shown = contrast.flipped[:CASES_PRINTED]
    if len(contrast.flipped) > CASES_PRINTED:
        shown.append("...")
    say(f"Winner flipped in {len(contrast.flipped):,} cases. {', '.join(shown)}".strip() + "\n")


def _effect(effect: "Effect") -> str:
    noise = "" if effect.noise is None else f" noise {effect.noise:.2f}"
    mark = "*" if effect.significant else ""
    return f"{mark}{estimate(effect.estimate, effect.interval, '+z.2f')}{noise}"
