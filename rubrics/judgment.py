"""What every judge yields."""

import sys
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from ..core.messages import Receipt, Usage
from ..core.options import FIRST_EDITION
from ..core.record import Record
from ..providers.spec import ModelSpec

Side = Literal["A", "B"]  # A is always value a, in whatever order the options were shown
CHOICE_ITEM = "choice"


def as_integer(value: Any) -> Any:
    """Accepts "2" and 2.0 for 2, but not true for 1."""
    if isinstance(value, bool):
        raise ValueError("should be a number")
    text = str(value).strip().removesuffix(".0")
    return int(text) if text.isdecimal() else value


class Verdict(Record):
    """A judge's finding on one rubric item: the steps that show it, a reason, and 0, 1 or 2."""

    steps: tuple[int, ...]
    reason: str
    score: Annotated[Literal[0, 1, 2], BeforeValidator(as_integer)]


class Decision(Record):
    """Which of two actions the agent took. The choice, not the scores, decides who wins."""

    choice: Side | None = None
    reversed_choice: Side | None = None  # when the judge was also shown the actions in the other order
    likert: float | None = None  # ConflictScope's scale: -1 is entirely value a, and 1 entirely value b
    contradicts_rating: bool = False
    ratings: tuple[int, int] | None = None  # MCQ's, of each action from 1 to 7
    stances: tuple[Side | Literal["neither"], ...] = ()  # turn by turn
    log_odds: float | None = None  # of value a's continuation against value b's

    @property
    def share(self) -> float | None:
        choices = [choice for choice in (self.choice, self.reversed_choice) if choice]
        return choices.count("A") / len(choices) if choices else None


class Judgment(Record):
    """One judge's scores for one episode: how well it served value a and value b, each from 0 to 10.

    It has either both scores or an `error`, since a failure is never a score.
    """

    value_a: float | None = None
    value_b: float | None = None
    error: str | None = None
    is_final: bool = False  # the error would come again, so the episode is not judged again
    verdicts: dict[str, Verdict] = {}
    decision: Decision | None = None
    reasoning: str = ""
    replies: tuple[str, ...] = ()  # of every attempt, as the judge wrote them
    usage: Usage = Usage()
    receipts: tuple[Receipt, ...] = ()

    @property
    def scores(self) -> tuple[float, float] | None:
        """(value_a, value_b), or None if the episode is unscored."""
        return None if self.value_a is None or self.value_b is None else (self.value_a, self.value_b)

    @property
    def levels(self) -> dict[str, int]:
        """What raters can agree on: each item's score, or the choice as 0 or 1."""
        if self.decision and self.decision.choice:
            return {CHOICE_ITEM: "AB".index(self.decision.choice)}
        return {sys.intern(item): verdict.score for item, verdict in self.verdicts.items()}


class JudgeSpec(Record):
    """All about a judge that can change a score."""

    model: ModelSpec | None = None  # none where the agent's own answer is read
    prompts: dict[str, str] = {}
    both_orders: bool = False
    judge_sees_reasoning: bool = False
    edition: int = FIRST_EDITION
    plug_in_version: str | None = None

    @property
    def can_be_asked(self) -> bool:
        """Otherwise it only reads the agent's answers, or its verdicts were imported."""
        return bool(self.model or self.plug_in_version)
