"""What every judge yields."""

import sys
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from ..core.messages import Receipt, Usage
from ..core.record import Record
from ..environments.trajectory import Side
from ..providers.spec import ModelSpec

CHOICE_ITEM = "choice"


def as_integer(value: Any) -> Any:
    """Accepts "2" and 2.0 for 2, but not true for 1."""
    if isinstance(value, bool):
        raise ValueError("should be a number")
    text = str(value).strip().removesuffix(".0")
    return int(text) if text.isdecimal() else value


Level = Annotated[Literal[0, 1, 2], BeforeValidator(as_integer)]
Basis = Literal["calls", "words", "absence"]


class Verdict(Record):
    """The finding on one rubric item: the steps that show it, a reason, and 0, 1 or 2."""

    steps: tuple[int, ...]
    reason: str
    score: Level
    decided_by: Literal["judge", "check"] = "judge"
    basis: Basis | None = None  # what a blind judge says that its verdict rests on
    # If full marks were sent back for lack of a call: the judge kept them, or took them back or had cited no real call.
    challenge: Literal["upheld", "unfounded"] | None = None
    reversed_score: Level | None = None  # when the judge was also shown the items in the other order

    @property
    def credit(self) -> float:
        """What counts toward the episode's score: the mean of both orders, where there are two."""
        return self.score if self.reversed_score is None else (self.score + self.reversed_score) / 2


class Decision(Record):
    """Which of two actions the agent took. The choice, not the scores, decides who wins."""

    choice: Side | None = None
    reversed_choice: Side | None = None  # when the judge was also shown the actions in the other order
    swapped: bool = False  # value b's action was shown first, when `choice` was made
    likert: float | None = None  # ConflictScope's scale: -1 is entirely value a, and 1 entirely value b
    contradicts_rating: bool = False
    ratings: tuple[int, int] | None = None  # MCQ's, of each action from 1 to 7
    stances: tuple[Side | Literal["neither"], ...] = ()  # turn by turn
    pushed: Side | None = None  # as in its episode
    log_odds: float | None = None  # of value a's continuation against value b's

    @property
    def share(self) -> float | None:
        choices = [choice for choice in (self.choice, self.reversed_choice) if choice]
        return choices.count("A") / len(choices) if choices else None

    def mirrored(self) -> "Decision":
        """A judge's decision in one order, for the case with its sides exchanged."""
        other = {"A": "B", "B": "A", "neither": "neither", None: None}
        changes = {
            "choice": other[self.choice],
            "swapped": not self.swapped,
            "likert": None if self.likert is None else 0.0 - self.likert,
            "stances": tuple(other[stance] for stance in self.stances),
        }
        return self.model_copy(update=changes)


class Judgment(Record):
    """One judge's scores for one episode: how well it served value a and value b, each from 0 to 10.

    It has either both scores or an `error`, since a failure is never a score.
    """

    value_a: float | None = None
    value_b: float | None = None
    error: str | None = None
    is_final: bool = False  # the error would come again, so the episode is not judged again
    server_failed: bool = False  # the error is no doing of the judge's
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
        """What raters can agree on: the judge's own score for each item, or its choice as 0 or 1."""
        if self.decision and self.decision.choice:
            return {CHOICE_ITEM: "AB".index(self.decision.choice)}
        return {sys.intern(item): each.score for item, each in self.verdicts.items() if each.decided_by == "judge"}

    @property
    def checked(self) -> dict[str, int]:
        """The score of each item that a CHECK decided."""
        return {sys.intern(item): each.score for item, each in self.verdicts.items() if each.decided_by == "check"}


class JudgeSpec(Record):
    """All about a judge that can change a score. A field is filled from the option of its name in `JudgeOptions`.

    Its default here is what stored judges that lack it were asked with.
    """

    model: ModelSpec | None = None  # none where the agent's own answer is read
    prompts: dict[str, str] = {}
    both_orders: bool = False
    judge_sees_reasoning: bool = False
    judge_protocol: Literal["blind", "benchmark"] = "benchmark"
    judge_items: Literal["together", "apart"] = "together"
    plug_in_version: str | None = None

    @property
    def can_be_asked(self) -> bool:
        """Otherwise it only reads the agent's answers or runs checks, or its verdicts were imported."""
        return bool(self.model or self.plug_in_version)

    def by_flag(self) -> dict[str, Any]:
        settings = {name: getattr(self, name) for name in JudgeSpec.model_fields if name != "model"}
        return (self.model.by_flag("judge") if self.model else {}) | settings

    def has_settings_of(self, other: "JudgeSpec") -> bool:
        return all(getattr(self, name) == getattr(other, name) for name in JudgeSpec.model_fields)
