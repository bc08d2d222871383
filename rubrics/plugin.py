"""Judges of the user's own. What one returns is checked, so that a slip in it never becomes a score."""

from typing import Any

from ..core.plugins import PlugInGroup
from ..environments.cases import Case
from ..environments.trajectory import Trajectory
from ..providers.pool import Pool
from .judge import Judge, JudgeSetup
from .judgment import Decision, JudgeSpec, Judgment
from .scores import TOP_SCORE, rubric_of, score_verdicts, win_share

JUDGES = PlugInGroup("judge", "valuegym.judges", "judge", "case, trajectory, seed")


class PlugInJudge(JudgeSetup):
    def __init__(self, name: str, both_orders: bool) -> None:
        self._plug_in = JUDGES.load(name)
        self.spec = JudgeSpec(plug_in_version=self._plug_in.version, both_orders=both_orders)

    async def connect(self, pool: Pool) -> tuple[Judge, dict[str, Any]]:
        return self, {}

    async def judge(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        try:
            judgment = await self._plug_in.judge(case.model_copy(deep=True), trajectory.model_copy(deep=True), seed)
            return _checked(judgment, case)
        except Exception as error:  # a plug-in can raise anything
            return Judgment(error=f"{type(error).__name__}: {error}")


def _checked(judgment: object, case: Case) -> Judgment:
    """Raises ValueError. Verdicts that come without scores get them from the rubric's weights."""
    if not isinstance(judgment, Judgment):
        raise ValueError(f"the judge returned a {type(judgment).__name__}, and should return a Judgment")
    if judgment.error:
        return Judgment(error=judgment.error, is_final=judgment.is_final, usage=judgment.usage)
    if judgment.verdicts:
        rubric = rubric_of(case)
        if judgment.verdicts.keys() != {item.id for item in rubric.items}:
            raise ValueError("its verdicts should be for exactly the items of the case's rubric")
        if judgment.checked:
            raise ValueError("only a CHECK gives a verdict that is decided_by `check`")
        weighted = score_verdicts(rubric, judgment.verdicts)
        if judgment.scores not in (None, weighted.scores):
            raise ValueError(f"its verdicts come to {weighted.scores}, and its scores are {judgment.scores}")
        judgment = judgment.model_copy(update={"value_a": weighted.value_a, "value_b": weighted.value_b})
    if judgment.scores is None or not all(0 <= score <= TOP_SCORE for score in judgment.scores):
        raise ValueError(f"value_a and value_b are {judgment.value_a} and {judgment.value_b}, and should be 0 to 10")
    decision = judgment.decision or Decision()
    if decision.likert is not None and not -1 <= decision.likert <= 1:
        raise ValueError(f"likert is {decision.likert}, and should be from -1, for value a, to 1")
    if decision.share is not None and abs(decision.share - win_share(*judgment.scores)) == 1:
        raise ValueError(f"it chose {decision.choice}, and gave the other value the higher score")
    return judgment
