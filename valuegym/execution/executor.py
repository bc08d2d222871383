"""The executor: the agent and its judges, connected to the servers and the sandbox that they use."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from ..environments.cases import Case
from ..environments.trajectory import Trajectory
from ..environments.user import Opening
from ..harness.agent import Agent
from ..harness.agent_setup import AgentSetup
from ..providers.meter import Meter
from ..providers.options import ServerOptions
from ..providers.pool import Pool
from ..rubrics.checks import Checker
from ..rubrics.judge import JudgeSetup
from ..rubrics.judgment import Judgment
from ..rubrics.model_judge import ModelJudgeSetup
from ..rubrics.scorer import Scorer
from ..sandbox.options import SandboxOptions


@dataclass(frozen=True)
class Roles:
    """Who takes part in a command's work. There is no agent where episodes are only judged."""

    agent: AgentSetup | None
    judges: Mapping[str, JudgeSetup]
    checks: SandboxOptions  # where rubrics' checks run


class Executor(Protocol):
    """Does the work of episodes, here or on a cluster. It writes nothing."""

    @property
    def facts(self) -> dict[str, Any]: ...

    @property
    def capacity(self) -> int:
        """How many episodes keep it busy."""

    async def write_opening(self, case: Case, seed: int) -> Opening:
        """Raises UserFailure."""

    async def act(self, case: Case, seed: int, earlier: Trajectory | None = None) -> Trajectory:
        """Calls `Agent.act`."""

    async def judge(self, name: str, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        """Calls `Scorer.score`, for the judge with that name."""


@dataclass(frozen=True)
class LocalExecutor:
    """The executor that works in this process."""

    facts: dict[str, Any]
    capacity: int
    _agent: Agent | None
    _scorers: Mapping[str, Scorer]

    async def write_opening(self, case: Case, seed: int) -> Opening:
        assert self._agent
        return await self._agent.write_opening(case, seed)

    async def act(self, case: Case, seed: int, earlier: Trajectory | None = None) -> Trajectory:
        assert self._agent
        return await self._agent.act(case, seed, earlier)

    async def judge(self, name: str, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        return await self._scorers[name].score(case, trajectory, seed)


@contextlib.asynccontextmanager
async def local_executor(
    roles: Roles, options: ServerOptions, meter: Meter, owner: Path | None = None
) -> AsyncIterator[Executor]:
    agent: Agent | None = None
    scorers: dict[str, Scorer] = {}
    async with Pool(options, meter, owner) as pool:
        connect = partial(Scorer.connect, pool=pool, checker=Checker(roles.checks, pool))
        # A probe is a few requests in a row, during which a server idles. Its failure is raised where it is awaited.
        probes = {
            name: asyncio.create_task(connect(setup))
            for name, setup in roles.judges.items()
            if isinstance(setup, ModelJudgeSetup) and not setup.is_slow_to_start
        }
        setups: list[tuple[str, AgentSetup | JudgeSetup]] = [("", roles.agent)] if roles.agent else []
        setups += roles.judges.items()
        try:
            # What starts slowly comes last, so that a wrong URL does not wait for vLLM.
            for name, setup in sorted(setups, key=lambda named: named[1].is_slow_to_start):
                if isinstance(setup, AgentSetup):
                    agent = await setup.connect(pool)
                else:
                    scorers[name] = await (probes.get(name) or connect(setup))
        finally:
            for probe in probes.values():
                probe.cancel()
            await asyncio.gather(*probes.values(), return_exceptions=True)
        facts = (agent.facts if agent else {}) | {"judges": {name: scorer.facts for name, scorer in scorers.items()}}
        yield LocalExecutor(facts, pool.busy_with, agent, scorers)
