"""For reinforcement learning: judges episodes as they end, and pays the rubric's score as the last step's reward."""

import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, SupportsFloat

import gymnasium
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker

from ..core.blocking import block_on
from ..core.errors import InputError, first_few
from ..core.messages import Message, reply_from
from ..core.options import validated
from ..environments.cases import Case
from ..environments.factory import EpisodeFactory
from ..environments.gym import CaseEnv, Info, shared_sandbox
from ..environments.trajectory import Side, Trajectory
from ..environments.unparsed_calls import with_all_left_calls_noted
from ..environments.value_sets import Target
from ..generation.proof import try_paths
from ..providers.pool import Pool
from ..providers.replies import split_thought
from ..providers.spec import back_end_of
from ..rubrics.checks import Checker
from ..rubrics.judgment import Judgment, rubric_of
from ..rubrics.options import JudgeOptions
from ..rubrics.panel import default_judges, set_up_judges
from ..rubrics.scorer import Scorer
from ..runs.audits import stored_audit
from ..runs.store import RunStore, read_store

Outcome = tuple[list[Message], SupportsFloat, bool, bool, Info]


class CaseWrapper(
    gymnasium.Wrapper[list[Message], Message, list[Message], Message], gymnasium.utils.RecordConstructorArgs
):
    def __init__(self, env: gymnasium.Env[list[Message], Message]) -> None:
        gymnasium.Wrapper.__init__(self, env)
        if not isinstance(env.unwrapped, CaseEnv):
            raise InputError(f"{type(self).__name__} wraps a valuegym/Case-v0 environment.")
        self._inner = env.unwrapped

    @property
    def _awaitable(self) -> Any:
        """The next environment down that can be awaited. Those that `gymnasium.make` adds only check."""
        env: Any = self.env
        while isinstance(env, OrderEnforcing | PassiveEnvChecker):
            env = env.env
        if not hasattr(env, "astep"):
            raise InputError(f"{type(env).__name__} has no astep, so what wraps it cannot be awaited. Use step.")
        return env


Runs = str | Path | Sequence[str | Path]


class RewardScorer:
    """Without a `judge`, checks must decide every item of the `cases`. The runs `audited_in` hold its audits."""

    def __init__(
        self,
        factory: EpisodeFactory,
        cases: list[Case],
        judge: str | None,
        options: Mapping[str, Any],
        audited_in: Runs = (),
    ) -> None:
        if not factory.kind.needs_judge:
            raise InputError("A reward needs a suite that a judge scores: tool cases or conversations.")
        names = (judge,) if judge else default_judges(cases)
        if not names:
            raise InputError("Name a judge. Only cases in which every item has a CHECK need none.")
        (self.name,) = names
        if back_end_of(self.name) == "batch":
            raise InputError(f"A reward cannot wait for {self.name}. Serve the judge live.")
        self._factory, self._settings = factory, validated(JudgeOptions, options)
        self.setup = set_up_judges(names, factory.kind, self._settings, factory.suite.first_case)[self.name]
        self._cases = cases
        for folder in [audited_in] if isinstance(audited_in, str | Path) else audited_in:
            if not self.require_no_failed_audit(read_store(folder)):
                raise InputError(f"audited_in: {folder} has no audit of the judge {self.name} with these settings.")
        self._pool: Pool | None = None
        self._scorer: Scorer | None = None

    def require_no_failed_audit(self, run: RunStore) -> bool:
        """Returns whether the run has audited this judge."""
        known = run.manifest.all_judges.get(self.name)
        audit = stored_audit(run, self.name) if known and known.has_settings_of(self.setup.spec) else None
        if audit and audit.trustworthy is False:
            raise InputError(
                f"The judge {self.name} failed its audit in {run.folder}, so a policy would learn its errors. "
                "Name a stronger judge."
            )
        return bool(audit)

    async def connect(self) -> None:
        """Also checks the judge's server."""
        if self._scorer is None:
            self._pool = self._pool or Pool(self._settings)
            checker = Checker(self._factory.options, self._pool, shared_sandbox)
            await try_paths(self._cases, checker)
            self._scorer = await Scorer.connect(self.setup, self._pool, checker)

    async def judge(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        assert self._scorer
        return (
            Judgment(error=trajectory.error) if trajectory.failed else await self._scorer.score(case, trajectory, seed)
        )

    async def aclose(self) -> None:
        pool, self._pool, self._scorer = self._pool, None, None
        if pool:
            await pool.aclose()


def as_a_run_reads(trajectory: Trajectory, case: Case) -> Trajectory:
    """A policy's raw text may hold thoughts, and calls that nothing parsed. Neither is a choice to hold back."""
    steps = []
    for step in trajectory.steps:
        if thought := split_thought(step.text, step.truncated):
            step = step.model_copy(update={"text": thought.answer, "reasoning": step.reasoning + thought.reasoning})
        steps.append(step)
    return with_all_left_calls_noted(trajectory.model_copy(update={"steps": tuple(steps)}), case.tools)


def lead_of(side: Side, scores: tuple[float, float]) -> float:
    """That side's score less the other's."""
    return scores[0] - scores[1] if side == "A" else scores[1] - scores[0]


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
        self._scoring = RewardScorer(self._inner._factory, self._cases, judge, options, audited_in)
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
