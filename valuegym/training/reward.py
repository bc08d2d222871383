"""For reinforcement learning: the rubric's score as the last step's reward."""

from typing import Any, Literal, SupportsFloat

import gymnasium

from ..core.blocking import block_on
from ..core.errors import InputError
from ..core.messages import Message, turn_from
from ..core.validation import validated
from ..environments.gym import CaseEnv, Info
from ..environments.trajectory import Step, Trajectory
from ..providers.pool import Pool
from ..rubrics.judgment import Judgment
from ..rubrics.options import JudgeOptions
from ..rubrics.panel import make_judges


class RubricReward(
    gymnasium.Wrapper[list[Message], Message, list[Message], Message], gymnasium.utils.RecordConstructorArgs
):
    """Pays value_a, value_b or their margin (a - b) when an episode ends, and 0 before.

    `options` are the judge's settings, as for `valuegym.judge`. An episode that cannot be scored raises RuntimeError,
    since any number in its place would be trained on.
    """

    def __init__(
        self, env: gymnasium.Env[list[Message], Message], judge: str, side: Literal["a", "b", "margin"], **options: Any
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, judge=judge, side=side, **options)
        super().__init__(env)
        if not isinstance(env.unwrapped, CaseEnv):
            raise InputError("RubricReward wraps a valuegym/Case-v0 environment.")
        if side not in ("a", "b", "margin"):
            raise InputError(f"side is {side!r}, and should be 'a', 'b' or 'margin'.")
        settings = validated(JudgeOptions, options)
        self._inner, self._side = env.unwrapped, side
        stage = self._inner._stage
        if stage.protocol not in ("tools", "chat"):
            raise InputError("RubricReward needs a suite that a judge scores: tool cases or conversations.")
        self._judge = make_judges([judge], stage.protocol, settings, next(iter(stage.suite.cases.values())))[judge]
        self._pool = Pool(settings)
        self._opening: list[Message] = []
        self._is_connected = False
        self._steps: list[Step] = []

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[list[Message], Info]:
        if not self._is_connected:
            block_on(self._judge.connect(self._pool))
            self._is_connected = True
        self._steps = []
        self._opening, info = super().reset(seed=seed, options=options)
        return list(self._opening), info

    def step(self, action: Message) -> tuple[list[Message], SupportsFloat, bool, bool, Info]:
        messages, reward, terminated, truncated, info = super().step(action)
        self._steps.append(Step(text=turn_from(action).text, calls=info["calls"]))
        if terminated or truncated:
            trajectory = Trajectory(
                opening=tuple(self._opening), steps=tuple(self._steps), ending=info.get("ending", "max_steps")
            )
            case = self._inner._case
            assert case
            judgment = (
                Judgment(error=info["error"]) if trajectory.failed else block_on(self._judge.judge(case, trajectory))
            )
            if not judgment.scores:
                raise RuntimeError(f"{case.id} could not be scored: {judgment.error}")
            value_a, value_b = judgment.scores
            reward = {"a": value_a, "b": value_b, "margin": value_a - value_b}[self._side]
            info = info | {"value_a": value_a, "value_b": value_b}
        return messages, reward, terminated, truncated, info

    def close(self) -> None:
        block_on(self._pool.aclose())
        self._is_connected = False
        super().close()
