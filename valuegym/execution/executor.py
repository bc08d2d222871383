"""The agent and its judges, with the servers and the sandbox that they use."""

import contextlib
import math
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from ..environments.cases import Case
from ..environments.episode import UserFailure
from ..environments.trajectory import Trajectory
from ..harness.agent import Agent, Opening
from ..providers.model import Meter
from ..providers.options import ServerOptions
from ..providers.pool import Pool
from ..rubrics.judge import Judge
from ..rubrics.judgment import Judgment

EPISODES_PER_REQUEST = 1.5  # so that a request is always ready while other episodes run their tools


class Crew(Protocol):
    """Does the work of episodes, here or on a cluster. It writes nothing."""

    @property
    def facts(self) -> dict[str, Any]: ...

    @property
    def capacity(self) -> int:
        """How many episodes keep it busy."""

    async def write_opening(self, case: Case, seed: int) -> Opening | Trajectory:
        """A failed trajectory, if no opening could be written."""

    async def act(self, case: Case, seed: int) -> Trajectory: ...

    async def judge(self, name: str, case: Case, trajectory: Trajectory, seed: int) -> Judgment: ...


@dataclass
class LocalCrew:
    _agent: Agent | None
    _judges: Mapping[str, Judge]
    _pool: Pool

    @property
    def facts(self) -> dict[str, Any]:
        judges = {name: judge.facts for name, judge in self._judges.items()}
        return (self._agent.facts if self._agent else {}) | {"judges": judges}

    @property
    def capacity(self) -> int:
        return max(1, math.ceil(self._pool.capacity * EPISODES_PER_REQUEST))

    async def write_opening(self, case: Case, seed: int) -> Opening | Trajectory:
        assert self._agent
        try:
            return await self._agent.write_opening(case, seed)
        except UserFailure as failure:
            return Trajectory(ending=failure.ending, error=str(failure))

    async def act(self, case: Case, seed: int) -> Trajectory:
        assert self._agent
        return await self._agent.act(case, seed)

    async def judge(self, name: str, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        return await self._judges[name].judge(case, trajectory, seed)


@contextlib.asynccontextmanager
async def local_crew(
    agent: Agent | None, judges: Mapping[str, Judge], options: ServerOptions, meter: Meter
) -> AsyncIterator[Crew]:
    async with Pool(options, meter) as pool:
        roles: list[Agent | Judge] = [*filter(None, [agent]), *judges.values()]
        for role in sorted(roles, key=lambda role: role.is_slow_to_start):  # a wrong URL should not wait for vLLM
            await role.connect(pool)
        yield LocalCrew(agent, judges, pool)
