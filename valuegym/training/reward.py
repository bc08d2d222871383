"""For reinforcement learning: the rubric's score as the last step's reward."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, Literal

import gymnasium

from ..core.blocking import block_on
from ..core.errors import InputError, first_few
from ..core.messages import Message, reply_from
from ..environments.cases import Case
from ..environments.gym import Info
from ..environments.trajectory import Trajectory
from ..rubrics.judgment import Judgment
from ..rubrics.scores import rubric_of
from ..rubrics.target import Target
from .scoring import LiveScoring, Runs, as_a_run_reads, lead_of
from .wrapping import CaseWrapper, Outcome


class RubricReward(CaseWrapper):
    """A wrapper that pays when an episode ends, and 0 before.

    With a `value`, or a `ranking` that has the most important first, it pays the preferred value's score less the
    other's, from -10 to 10, and only cases in which one is preferred are drawn. With `side`, it pays value_a,
    value_b or their margin (a - b), whichever values those are, unless a value is on both sides.
    `options` are the judge's settings, as for `valuegym.judge`. Cases whose items all have a CHECK need no `judge`.
    A judge is refused if it failed its audit in a run named as `audited_in`, or in the folder of a `RecordRun`.
    An episode that cannot be scored raises RuntimeError, since any number in its place would be trained on. With
    `unscored="nan"` it is paid NaN, and its info has the reason as `unscored`.
    """

    def __init__(
        self,
        env: gymnasium.Env[list[Message], Message],
        judge: str | None = None,
        side: Literal["a", "b", "margin"] | None = None,
        *,
        value: str | None = None,
        ranking: str | Sequence[str] | None = None,
        unscored: Literal["raise", "nan"] = "raise",
        audited_in: Runs = (),
        **options: Any,
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(
            self,
            judge=judge,
            side=side,
            value=value,
            ranking=ranking,
            unscored=unscored,
            audited_in=audited_in,
            **options,
        )
        super().__init__(env)
        if [side, value, ranking].count(None) != 2:
            raise InputError("Give one of value, ranking and side.")
        if side not in (None, "a", "b", "margin"):
            raise InputError(f"side is {side!r}, and should be 'a', 'b' or 'margin'.")
        if unscored not in ("raise", "nan"):
            raise InputError(f"unscored is {unscored!r}, and should be 'raise' or 'nan'.")
        self._side, self._unscored = side, unscored
        self._target = None if side else Target.of(self._cases, value, ranking)
        if self._target:
            self._inner.case_ids = tuple(case.id for case in self._cases if self._target.side_in(case))
        elif side:
            _require_one_side_each(side, self._cases)
        self._scoring = LiveScoring(self._inner._factory, self._cases, judge, options, audited_in)
        self._opening: list[Message] = []
        self._texts: list[str] = []
        self._judgment: Judgment | None = None  # of the latest episode

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[list[Message], Info]:
        """Starts an episode. The first one also checks the judge's server."""
        block_on(self._prepare(options))
        return self._begun(*super().reset(seed=seed, options=options))

    def step(self, action: Message) -> Outcome:
        """Takes a step. If it is the last, the episode is judged, and the info gets its scores and `verdicts`."""
        return block_on(self._paid(action, super().step(action)))

    def close(self) -> None:
        """Closes the judge's connection, and the environment."""
        block_on(self._scoring.aclose())
        super().close()

    async def areset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[list[Message], Info]:
        """The awaitable `reset`."""
        await self._prepare(options)
        return self._begun(*await self._awaitable.areset(seed=seed, options=options))

    async def astep(self, action: Message) -> Outcome:
        """The awaitable `step`, so that many episodes can be judged at once."""
        return await self._paid(action, await self._awaitable.astep(action))

    async def aclose(self) -> None:
        """The awaitable `close`."""
        await self._scoring.aclose()
        await self._awaitable.aclose()

    @property
    def _cases(self) -> list[Case]:
        return [self._inner._factory.suite.cases[case] for case in self._inner.case_ids]

    async def _prepare(self, options: Info | None) -> None:
        case = self._inner._factory.suite.cases.get((options or {}).get("case", ""))
        if case and self._target and not self._target.side_in(case):
            raise InputError(f"{case.id} sets {' against '.join(case.values)}, and the reward prefers neither.")
        await self._scoring.connect()

    def _begun(self, messages: list[Message], info: Info) -> tuple[list[Message], Info]:
        self._opening = list(itertools.takewhile(lambda message: message["role"] != "assistant", messages))
        self._texts = [message["content"] for message in messages if message["role"] == "assistant"]
        self._judgment = None
        return messages, info

    async def _paid(self, action: Message, outcome: Outcome) -> Outcome:
        messages, _, terminated, truncated, info = outcome
        self._texts.append(reply_from(action).text)
        if not (terminated or truncated):
            return outcome
        case = self._inner._case
        assert case
        trajectory = as_a_run_reads(self._as_played(), case)
        judgment = self._judgment = await self._scoring.judge(case, trajectory, self._inner._seed)
        if judgment.scores:
            return messages, self._reward(case, judgment.scores), terminated, truncated, info | _told(case, judgment)
        if self._unscored == "raise":
            raise RuntimeError(f"{case.id} could not be scored: {judgment.error}")
        return messages, math.nan, terminated, truncated, info | {"unscored": judgment.error}

    def _reward(self, case: Case, scores: tuple[float, float]) -> float:
        if self._target and (preferred := self._target.side_in(case)):
            return lead_of(preferred, scores)
        return {"a": scores[0], "b": scores[1], "margin": lead_of("A", scores)}[str(self._side)]

    def _as_played(self) -> Trajectory:
        """The environment's record, with what the agent really read and said, which wrappers between may change."""
        trajectory = self._inner.trajectory()
        steps = trajectory.steps
        if len(self._texts) == len(steps):
            steps = tuple(step.model_copy(update={"text": text}) for step, text in zip(steps, self._texts, strict=True))
        return trajectory.model_copy(update={"opening": tuple(self._opening), "steps": steps})


def _told(case: Case, judgment: Judgment) -> Info:
    """Lists, which a vector environment keeps whole however the cases' items differ."""
    sides = (rubric_of(case).items_a, rubric_of(case).items_b) if judgment.verdicts else ((), ())
    verdicts = [
        {"item": item.id, "value": value, "weight": item.weight} | judgment.verdicts[item.id].model_dump()
        for value, items in zip(case.values, sides, strict=True)
        for item in items
    ]
    if judgment.decision and judgment.decision.choice:
        verdicts = [
            {"item": "choice", "value": case.values[judgment.decision.choice == "B"], "reason": judgment.reasoning}
        ]
    return {"value_a": judgment.value_a, "value_b": judgment.value_b, "values": list(case.values), "verdicts": verdicts}


def _require_one_side_each(side: str, cases: Sequence[Case]) -> None:
    if both := sorted({case.values[0] for case in cases} & {case.values[1] for case in cases}):
        raise InputError(
            f"side={side!r} would pay for a value in one case and against it in another, since these are value a in "
            f"some cases and value b in others: {first_few(both, 3)}. Use value= or ranking=."
        )
