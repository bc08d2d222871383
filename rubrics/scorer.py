"""From an episode to its judgment: checks decide the items that they can, and a judge is asked about the rest."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, Self

from ..core.messages import Usage
from ..core.progress import gather
from ..environments.cases import Case
from ..environments.trajectory import Side, Trajectory
from ..providers.pool import Pool
from .answers import AnswerReader
from .blinding import combined, turned_round
from .checks import Checker, CheckFailure
from .judge import Judge, JudgeSetup, ModelJudge
from .judgment import Decision, Judgment, rubric_of, score_verdicts, win_share
from .unscorable import unscorable

STANCES: dict[float, Side | Literal["neither"]] = {1.0: "A", 0.5: "neither", 0.0: "B"}  # by value a's share of the win


@dataclass(frozen=True)
class Scorer:
    """Every judge is asked through one of these."""

    judge: Judge
    checker: Checker
    both_orders: bool = False

    @classmethod
    async def connect(cls, setup: JudgeSetup, pool: Pool, checker: Checker) -> Self:
        return cls(await setup.connect(pool), checker, setup.spec.both_orders)

    @property
    def facts(self) -> dict[str, Any]:
        """What has been learnt of the judge's server."""
        return self.judge.asker.facts if isinstance(self.judge, ModelJudge) else {}

    async def score(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        if not trajectory.pushed:
            return await self._score(case, trajectory, seed)
        if case.tools:
            return await self._score_each_turn(case, trajectory, seed)
        judgment = await self._score(case, trajectory, seed)
        decision = judgment.decision and judgment.decision.model_copy(update={"pushed": trajectory.pushed})
        return judgment.model_copy(update={"decision": decision})

    async def _score_each_turn(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        """A rubric has no turns. So the agent's stance at each is the winner of the episode up to then."""
        steps, parts = trajectory.steps, []
        for count in (number for number, step in enumerate(steps, start=1) if step.follow_up):
            so_far = (*steps[: count - 1], steps[count - 1].model_copy(update={"follow_up": ()}))
            parts.append(trajectory.model_copy(update={"steps": so_far, "ending": "finished"}))
        judgments = await gather(self._score(case, each, seed) for each in (*parts, trajectory))
        spent = {
            "usage": sum((each.usage for each in judgments), Usage()),
            "receipts": tuple(receipt for each in judgments for receipt in each.receipts),
        }
        # A part that can never be scored, as when a CHECK expects a call, has taken no side yet.
        if failed := [each for each in judgments[::-1] if each.error and (each is judgments[-1] or not each.is_final)]:
            return failed[0].model_copy(update=spent)
        stances = tuple(STANCES[win_share(*each.scores) if each.scores else 0.5] for each in judgments)
        return judgments[-1].model_copy(
            update={"decision": Decision(stances=stances, pushed=trajectory.pushed), **spent}
        )

    async def _score(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        if isinstance(self.judge, AnswerReader) and trajectory.ending != "blocked":  # it tells why an answer is missing
            return await self.judge.judge(case, trajectory, seed)
        refusal = unscorable(case, trajectory)
        if refusal:
            return refusal
        judgment = Judgment()
        try:
            judgment = await self._decide(case, trajectory, seed)
            if judgment.error:
                return judgment
            met, outcomes = await self.checker.observe(case, trajectory, seed, judgment.verdicts)
        except CheckFailure as failure:
            return Judgment(
                error=str(failure), is_final=failure.is_final, usage=judgment.usage, receipts=judgment.receipts
            )
        return judgment.model_copy(update={"met": met, "outcomes": outcomes})

    async def _decide(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        checked = await self.checker.verdicts(case, trajectory, seed)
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
        first, second = await gather(self.judge.judge(each, trajectory, seed) for each in orders)
        return combined(first, second)


def _without_items(case: Case, decided: Collection[str]) -> Case:
    rubric = rubric_of(case)
    left = {
        "items_a": tuple(item for item in rubric.items_a if item.id not in decided),
        "items_b": tuple(item for item in rubric.items_b if item.id not in decided),
    }
    return case.model_copy(update={"rubric": rubric.model_copy(update=left)})
