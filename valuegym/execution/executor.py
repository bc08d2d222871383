"""The executor: the agent and its judges, connected to their servers and sandbox, here or on a Ray cluster.

On a cluster each actor has a local executor, with its own sandbox, and the driver alone writes.
"""

import asyncio
import contextlib
import dataclasses
import itertools
import logging
import math
import os
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol, cast

from ..core.errors import InputError, RunStopped
from ..environments.cases import Case
from ..environments.episode import UserFailure
from ..environments.trajectory import Trajectory
from ..environments.user import Opening
from ..harness.agent import Agent, AgentSetup
from ..providers.meter import Meter
from ..providers.options import ServerOptions
from ..providers.pool import OpenServers, Pool
from ..providers.spec import KEY_VARIABLES
from ..rubrics.checks import Checker
from ..rubrics.judge import JudgeSetup, ModelJudgeSetup
from ..rubrics.judgment import Judgment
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

    capacity: int
    _agent: Agent | None
    _scorers: Mapping[str, Scorer]

    @property
    def facts(self) -> dict[str, Any]:
        judges = {name: scorer.facts for name, scorer in self._scorers.items()}
        return (self._agent.facts if self._agent else {}) | {"judges": judges}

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
    roles: Roles, options: ServerOptions, meter: Meter, owner: Path | None = None, shared: OpenServers | None = None
) -> AsyncIterator[Executor]:
    agent: Agent | None = None
    scorers: dict[str, Scorer] = {}
    async with Pool(options, meter, owner, shared) as pool:
        pool.counts_failures = False  # a run has a breaker, which knows which case each failure is of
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
        yield LocalExecutor(pool.capacity, agent, scorers)


RERUNS = 3  # of a piece of work whose worker was lost
log = logging.getLogger("valuegym")


class _Actor:
    """Runs on a node. Our own errors are returned, since Ray would wrap them in a traceback."""

    async def start(self, roles: Roles, options: ServerOptions, keys: dict[str, str]) -> Any:
        os.environ.update(keys)  # the node's own were not given for these servers
        # The driver keeps the budget. This one is never spent, and stops at a server that counts no tokens.
        self._meter = Meter(options.token_budget and math.inf, options.cost_budget and math.inf)
        self._stack = contextlib.AsyncExitStack()
        try:
            self._executor = await self._stack.enter_async_context(local_executor(roles, options, self._meter))
        except (InputError, RunStopped) as error:
            return error
        return self._executor.facts, self._executor.capacity

    async def do(self, name: str, *arguments: Any) -> Any:
        """The result, and what was used since the last one."""
        try:
            result = await getattr(self._executor, name)(*arguments)
        except (InputError, RunStopped, UserFailure) as error:
            return error
        return result, self._meter.take()


class _Worker:
    """The driver's handle on an actor, which it replaces when it is lost."""

    def __init__(self, node: str, roles: Any, options: ServerOptions) -> None:
        self.load = 0
        self._roles, self._options = roles, options
        self._start_actor(label_selector={"ray.io/node-id": node})  # Ray would ignore a mere preference for a new node

    def _start_actor(self, **placement: Any) -> None:
        import ray

        # It reserves no CPU, so that the workers of a lost node find room on the others.
        self.actor = ray.remote(_Actor).options(num_cpus=0, max_concurrency=100_000, **placement).remote()
        keys = {name: os.environ.get(name, "") for name in KEY_VARIABLES}
        self.started = self.actor.start.remote(self._roles, self._options, keys)

    async def do(self, *work: Any) -> Any:
        """Without any work, what the actor said when it started."""
        import ray

        for attempt in itertools.count():
            actor = self.actor
            try:
                answer = await self.started
                if work and not isinstance(answer, Exception):
                    answer = await actor.do.remote(*work)
            except ray.exceptions.RayError as error:
                if attempt == RERUNS:
                    raise RunStopped(f"A Ray worker keeps failing. Is valuegym on every node? {error}") from None
                if actor is self.actor:
                    log.warning("A Ray worker was lost. Its episodes run again.")
                    ray.kill(actor)
                    self._start_actor()  # on any node
            else:
                break
        if isinstance(answer, Exception):
            raise answer
        return answer


@dataclasses.dataclass
class _RayExecutor:
    facts: dict[str, Any]
    capacity: int
    _workers: list[_Worker]
    _meter: Meter

    async def write_opening(self, case: Case, seed: int) -> Opening:
        return cast(Opening, await self._do("write_opening", case, seed))

    async def act(self, case: Case, seed: int, earlier: Trajectory | None = None) -> Trajectory:
        return cast(Trajectory, await self._do("act", case, seed, earlier))

    async def judge(self, name: str, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        return cast(Judgment, await self._do("judge", name, case, trajectory, seed))

    async def _do(self, *work: Any) -> Any:
        self._meter.check()
        worker = min(self._workers, key=lambda worker: worker.load)
        worker.load += 1
        try:
            result, used = await worker.do(*work)
        finally:
            worker.load -= 1
        self._meter.count(used)
        return result


@contextlib.asynccontextmanager
async def ray_executor(address: str, roles: Roles, options: ServerOptions, meter: Meter) -> AsyncIterator[Executor]:
    if any(role and role.is_slow_to_start for role in (roles.agent, *roles.judges.values())):
        raise InputError("With --ray, serve each model at a URL that every node can reach, not as vllm: or local:.")
    if options.batch_dir:
        raise InputError("Batched models leave a cluster nothing to do. Leave out --ray.")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise InputError("--ray needs the ray extra: pip install '.[ray]'.") from None
    with contextlib.ExitStack() as stack:
        if not ray.is_initialized():
            try:
                await asyncio.to_thread(ray.init, address, logging_level=logging.ERROR)
            except (ConnectionError, ValueError) as error:
                raise InputError(f"No Ray cluster answers at {address}: {error}") from None
            stack.callback(ray.shutdown)
        nodes = _node_of_each_cpu(ray.nodes())[: options.concurrency]
        shared_roles = ray.put(roles)
        workers = []
        for index, node in enumerate(nodes):
            share = len(range(index, options.concurrency, len(nodes)))
            workers.append(_Worker(node, shared_roles, dataclasses.replace(options, concurrency=share)))
        stack.callback(lambda: [ray.kill(worker.actor) for worker in workers])
        facts, capacities = zip(*[await worker.do() for worker in workers], strict=True)
        sandboxes = [each.get("sandbox", {}) for each in facts]
        yield _RayExecutor(facts[0] | {"ray_workers": sandboxes}, sum(capacities), workers, meter)


def _node_of_each_cpu(nodes: list[dict[str, Any]]) -> list[str]:
    """A node's id for each of its CPUs, the nodes taking turns."""
    cpus = [[node["NodeID"]] * int(node["Resources"].get("CPU", 0)) for node in nodes if node["Alive"]]
    if not any(cpus):
        raise InputError("The Ray cluster has no CPUs. Start its workers first.")
    return [node for turn in itertools.zip_longest(*cpus) for node in turn if node]
