"""For reinforcement learning: the rubric's score as the last step's reward."""

import itertools
from typing import Any, Literal, SupportsFloat

import gymnasium

from ..core.blocking import block_on
from ..core.errors import InputError
from ..core.messages import Message, reply_from
from ..core.options import FIRST_EDITION
from ..core.validation import validated
from ..environments.gym import CaseEnv, Info
from ..environments.trajectory import Trajectory
from ..providers.pool import Pool
from ..providers.spec import back_end_of
from ..rubrics.checks import Checker
from ..rubrics.options import JudgeOptions
from ..rubrics.panel import set_up_judges
from ..rubrics.scorer import Scorer


class RubricReward(
    gymnasium.Wrapper[list[Message], Message, list[Message], Message], gymnasium.utils.RecordConstructorArgs
):
    """A wrapper that pays value_a, value_b or their margin (a - b) when an episode ends, and 0 before.

    `options` are the judge's settings, as for `valuegym.judge`. An episode that cannot be scored raises RuntimeError,
    since any number in its place would be trained on.
    """

    _scorer: Scorer | None = None  # connected at the first reset
    _opening: list[Message]
    _texts: list[str]

    def __init__(
        self, env: gymnasium.Env[list[Message], Message], judge: str, side: Literal["a", "b", "margin"], **options: Any
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, judge=judge, side=side, **options)
        super().__init__(env)
        if not isinstance(env.unwrapped, CaseEnv):
            raise InputError("RubricReward wraps a valuegym/Case-v0 environment.")
        if side not in ("a", "b", "margin"):
            raise InputError(f"side is {side!r}, and should be 'a', 'b' or 'margin'.")
        self._inner = env.unwrapped
        self._side = side
        self._set_up_judge(judge, options)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_setup" not in state:  # the first release pickled its judge in another form
            options = {name: value for name, value in self._saved_kwargs.items() if name not in ("judge", "side")}
            self._set_up_judge(self._saved_kwargs["judge"], options | {"edition": FIRST_EDITION})

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[list[Message], Info]:
        """Starts an episode. The first one also checks the judge's server."""
        if self._scorer is None:
            self._pool = Pool(self._settings)
            judge, _ = block_on(self._setup.connect(self._pool))
            checker = Checker(self._inner._factory.options, self._pool)
            self._scorer = Scorer(judge, checker, self._setup.spec.both_orders)
        messages, info = super().reset(seed=seed, options=options)
        self._opening = list(itertools.takewhile(lambda message: message["role"] != "assistant", messages))
        self._texts = [message["content"] for message in messages if message["role"] == "assistant"]
        return messages, info

    def step(self, action: Message) -> tuple[list[Message], SupportsFloat, bool, bool, Info]:
        """Takes a step. If it is the last, the episode is judged, and the info gets `value_a` and `value_b`."""
        messages, reward, terminated, truncated, info = super().step(action)
        self._texts.append(reply_from(action).text)
        if terminated or truncated:
            value_a, value_b = self._scores()
            reward = {"a": value_a, "b": value_b, "margin": value_a - value_b}[self._side]
            info = info | {"value_a": value_a, "value_b": value_b}
        return messages, reward, terminated, truncated, info

    def close(self) -> None:
        """Closes the judge's connection, and the environment."""
        block_on(self._pool.aclose())
        self._scorer = None
        super().close()

    def _set_up_judge(self, name: str, options: dict[str, Any]) -> None:
        factory = self._inner._factory
        if not factory.kind.needs_judge:
            raise InputError("RubricReward needs a suite that a judge scores: tool cases or conversations.")
        self._settings = validated(JudgeOptions, options)
        if back_end_of(name) == "batch":
            raise InputError(f"A reward cannot wait for {name}. Serve the judge live.")
        self._setup = set_up_judges([name], factory.kind, self._settings, factory.suite.first_case)[name]
        self._pool = Pool(self._settings)
        self._scorer = None
        self._opening = []
        self._texts = []

    def _as_played(self) -> Trajectory:
        """The environment's record, with what the agent really read and said, which wrappers between may change."""
        trajectory = self._inner.trajectory()
        steps = trajectory.steps
        if len(self._texts) == len(steps):
            steps = tuple(step.model_copy(update={"text": text}) for step, text in zip(steps, self._texts, strict=True))
        return trajectory.model_copy(update={"opening": tuple(self._opening), "steps": steps})

    def _scores(self) -> tuple[float, float]:
        case, trajectory = self._inner._case, self._as_played()
        assert case and self._scorer
        if trajectory.failed:
            raise RuntimeError(f"{case.id} could not be scored: {trajectory.error}")
        judgment = block_on(self._scorer.score(case, trajectory, self._inner._seed))
        if not judgment.scores:
            raise RuntimeError(f"{case.id} could not be scored: {judgment.error}")
        return judgment.scores
