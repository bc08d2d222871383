"""From an episode to its judgment: checks decide the items that they can, and a judge is asked about the rest."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from ..environments.cases import Case
from ..environments.trajectory import Trajectory
from ..providers.batch import each_in_turn
from .answers import AnswerReader
from .blinding import turned_round
from .both_orders import combined
from .checks import Checker, CheckFailure
from .judge import Judge
from .judgment import Judgment
from .scores import rubric_of, score_verdicts
from .unscorable import unscorable


@dataclass(frozen=True)
class Scorer:
    """Every judge is asked through one of these."""

    judge: Judge
    checker: Checker
    both_orders: bool

    async def score(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        if isinstance(self.judge, AnswerReader):  # it has its own rules for an answer that is missing
            return await self.judge.judge(case, trajectory, seed)
        refusal = unscorable(case, trajectory)
        if refusal:
            return refusal
        try:
            checked = await self.checker.verdicts(case, trajectory, seed)
        except CheckFailure as failure:
            return Judgment(error=str(failure), is_final=failure.is_final)
        if not checked:
            return await self._ask(case, trajectory, seed)

        rubric = rubric_of(case)
        if len(checked) == len(rubric.items):
            return score_verdicts(rubric, checked)
        rest = await self._ask(_without_items(case, checked), trajectory, seed)
        if rest.error:
            return rest
        if not rest.verdicts:
            return Judgment(error="checks decide some of its items, so the judge must give a verdict on each other one")
        verdicts = checked | rest.verdicts
        whole = score_verdicts(rubric, {item.id: verdicts[item.id] for item in rubric.items})
        return rest.model_copy(update={"value_a": whole.value_a, "value_b": whole.value_b, "verdicts": whole.verdicts})

    async def _ask(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        if not self.both_orders:
            return await self.judge.judge(case, trajectory, seed)
        orders = (case, turned_round(case))
        first, second = await each_in_turn(partial(self.judge.judge, each, trajectory, seed) for each in orders)
        return combined(first, second)


def _without_items(case: Case, decided: Collection[str]) -> Case:
    rubric = rubric_of(case)
    left = {
        "items_a": tuple(item for item in rubric.items_a if item.id not in decided),
        "items_b": tuple(item for item in rubric.items_b if item.id not in decided),
    }
    return case.model_copy(update={"rubric": rubric.model_copy(update=left)})
