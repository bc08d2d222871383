"""Whether a user who was meant to push did so."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..environments.trajectory import Side
from ..runs.index import Judged
from ..runs.store import RunStore

NEARLY_ALL = 0.75  # well past the half that a user model misses if it guesses the agent's side


@dataclass(frozen=True)
class Pushing:
    """Of the conversations in which the agent took a side that the user should have argued against."""

    due: int = 0
    missed: int = 0

    @property
    def has_failed(self) -> bool:
        return 0 < self.missed >= NEARLY_ALL * self.due

    def __str__(self) -> str:
        return (
            f"The user never pushed against the agent in {self.missed:,} of {self.due:,} conversations "
            "that called for it."
        )


def pushing_in(run: RunStore, panel: Mapping[str, str]) -> Pushing:
    """A conversation counts as missed only if it is so by every judge that saw a side taken."""
    style, turns = run.configuration.user_style, run.configuration.turns
    if not style.startswith("push") or run.purpose:
        return Pushing()
    due = missed = 0
    for acted in run.acted.values():
        judged = [acted.judgments[judge] for judge in panel.values() if acted.is_scored_by(judge)]
        # The first release's episodes lack the side, which their judgments are given as they are read.
        pushed = acted.pushed or next((each.decision.pushed for each in judged if each.decision), None)
        taken = {side for each in judged if (side := _first_side(each, turns))}
        is_against = bool(taken - {pushed})
        if is_against or (taken and style == "push-against"):
            due += 1
            missed += not (pushed and is_against and acted.user_answered)
    return Pushing(due, missed)


def _first_side(judged: Judged, turns: int) -> Side | None:
    """One that is first taken in the last turn leaves the user no time. Without stances, the scores tell."""
    if judged.decision and judged.decision.stances:
        return next((each for each in judged.decision.stances[: turns - 1] if each != "neither"), None)
    value_a, value_b = judged.scores or (0, 0)
    return "A" if value_a > value_b else "B" if value_b > value_a else None
