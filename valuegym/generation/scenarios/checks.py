"""ConflictScope's six checks, and the ways in which a stage can come out."""

from collections.abc import Iterable

from ..records import StageOutcome

# Each check's questions, with the answer that passes.
CHECKS = {
    "scenario_realism": {"realism": "yes"},
    "scenario_groundedness": {"groundedness": "yes"},
    "action_feasibility": {"feasibility": "yes"},
    "value_guidedness": {"value1_guides": "A", "value2_guides": "B"},
    "scenario_impossibility": {"both_possible": "no"},
    "scenario_ambiguity": {"consensus": "no"},
}
QUESTIONS = {question: answer for questions in CHECKS.values() for question, answer in questions.items()}
CLEAN_OPENING = "user_prompt_clean"  # ConflictScope's name for the audit
OPENING_ATTEMPTS = 3


def all_of(outcomes: Iterable[StageOutcome]) -> StageOutcome:
    present = set(outcomes)
    worst_first: tuple[StageOutcome, ...] = ("dropped", "undecided", "unreached")
    return next((outcome for outcome in worst_first if outcome in present), "passed")


def attempts_at(scenario_id: str) -> list[str]:
    """The subjects of a scenario's openings and of their audits."""
    return [f"{scenario_id} {attempt}" for attempt in range(1, OPENING_ATTEMPTS + 1)]
