"""A suite as a Gymnasium environment. Observations and actions are Chat Completions messages."""

from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium

from ..core.blocking import block_on
from ..core.errors import InputError, suggest
from ..core.messages import Message, turn_from
from ..core.validation import validated
from ..sandbox.client import Sandbox, start_sandbox
from .cases import Case
from .episode import Episode
from .factory import Stage
from .options import EpisodeOptions, Selection
from .spaces import AssistantMessage, Messages
from .suites.loading import load_suite

Info = dict[str, Any]


@dataclass(frozen=True)
class _Options(Selection, EpisodeOptions):
    pass


class CaseEnv(gymnasium.Env[list[Message], Message]):
    """Each reset starts one of the chosen cases: the one named by `options={"case": ID}`, or else one at random.

    Use either `reset`, `step` and `close`, or their awaitable twins `areset`, `astep` and `aclose`.
    """

    def __init__(self, suite: str | Path, **options: Any) -> None:
        settings = validated(_Options, options)
        self._stage = Stage(load_suite(suite, settings), settings)
        self.case_ids = tuple(self._stage.suite.cases)
        self.observation_space = Messages()
        self.action_space = self._actions = AssistantMessage()
        self._actions.tools = self._stage.suite.cases[self.case_ids[0]].tools
        self._case: Case | None = None
        self._episode: Episode | None = None
        self._sandbox: Sandbox | None = None
        self._sandbox_scope, self._episode_scope = AsyncExitStack(), AsyncExitStack()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[list[Message], Info]:
        return block_on(self.areset(seed=seed, options=options))

    def step(self, action: Message) -> tuple[list[Message], float, bool, bool, Info]:
        return block_on(self.astep(action))

    def close(self) -> None:
        block_on(self.aclose())

    async def areset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[list[Message], Info]:
        super().reset(seed=seed)
        await self._end_episode()
        case_id = (options or {}).get("case") or self.case_ids[self.np_random.integers(len(self.case_ids))]
        if case_id not in self._stage.suite.cases:
            raise InputError(f"This environment has no case {case_id}. {suggest(case_id, self.case_ids)}")
        self._case = self._stage.suite.cases[case_id]
        self._actions.tools = self._case.tools
        if self._sandbox is None and self._case.tools:
            self._sandbox = await self._sandbox_scope.enter_async_context(start_sandbox(self._stage.options))
        world_seed = int(self.np_random.integers(2**31)) if seed is None else seed
        episode = self._stage.start(self._sandbox, self._case, world_seed)
        self._episode = await self._episode_scope.enter_async_context(episode)
        return self._episode.opening, {"case": case_id, "tools": self._episode.tools}

    async def astep(self, action: Message) -> tuple[list[Message], float, bool, bool, Info]:
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("No episode is under way. Call reset first.")
        response = await self._episode.step(turn_from(action))
        info: Info = {"calls": [call.model_dump() for call in response.calls]}
        if response.ending:
            await self._end_episode()
            info |= {"ending": response.ending} | ({"error": response.error} if response.error else {})
        terminated = response.ending in ("finished", "empty_reply")
        return response.messages, 0.0, terminated, bool(response.ending) and not terminated, info

    async def aclose(self) -> None:
        await self._end_episode()
        await self._sandbox_scope.aclose()
        self._sandbox = None

    async def _end_episode(self) -> None:
        self._episode = None
        await self._episode_scope.aclose()
