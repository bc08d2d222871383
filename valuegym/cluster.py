"""A crew on a Ray cluster. Each actor is a local crew with its own sandbox; the driver stays the only writer."""

import asyncio
import contextlib
import dataclasses
import logging
import os
from collections.abc import AsyncIterator, Mapping
from typing import Any, cast

from .crew import Crew, local_crew
from .environments.models import Case
from .harness.agent import Agent, Opening
from .harness.options import ServerOptions
from .harness.trajectory import Trajectory
from .rubrics.judge import Judge
from .rubrics.judgment import Judgment
from .sandbox.errors import InputError, RunStopped

RERUNS = 3  # of a piece of work whose worker was lost


class _Worker:
    def __init__(self, agent: Agent | None, judges: Mapping[str, Judge], options: ServerOptions) -> None:
        self._scope = local_crew(agent, judges, options)
        self._crew: asyncio.Future[Crew] | None = None

    async def do(self, name: str, *arguments: Any) -> tuple[Any, int]:
        """The result, or the error that should stop the run, and the tokens that this worker has used."""
        # Started on first use, since Ray rebuilds a lost worker from its constructor alone.
        self._crew = self._crew or asyncio.ensure_future(self._scope.__aenter__())
        try:
            crew = await self._crew
            return await getattr(crew, name)(*arguments) if arguments else getattr(crew, name), crew.tokens
        except (InputError, RunStopped) as error:
            return error, 0


class _RayCrew:
    def __init__(self, workers: list[Any], budget: int | None) -> None:
        self.facts: dict[str, Any] = {}
        self.capacity = self.tokens = 0
        self._workers, self._budget = workers, budget
        self._load, self._reported = [0] * len(workers), [0] * len(workers)

    async def start(self) -> None:
        everyone = range(len(self._workers))
        facts = await asyncio.gather(*(self._do("facts", on=worker) for worker in everyone))
        self.facts = facts[0] | {"ray_workers": [each.get("sandbox", {}) for each in facts]}
        self.capacity = sum([await self._do("capacity", on=worker) for worker in everyone])

    async def write_opening(self, case: Case, seed: int) -> Opening | Trajectory:
        return cast(Opening | Trajectory, await self._do("write_opening", case, seed))

    async def act(self, case: Case, seed: int) -> Trajectory:
        return cast(Trajectory, await self._do("act", case, seed))

    async def judge(self, name: str, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        return cast(Judgment, await self._do("judge", name, case, trajectory, seed))

    async def _do(self, name: str, *arguments: Any, on: int | None = None) -> Any:
        from ray.exceptions import RayActorError

        if self._budget and self.tokens >= self._budget:
            raise RunStopped(f"The --token-budget of {self._budget:,} is spent.")
        worker = self._load.index(min(self._load)) if on is None else on
        self._load[worker] += 1
        try:
            result, tokens = await self._workers[worker].do.remote(name, *arguments)
        except RayActorError as error:
            raise RunStopped(f"A Ray worker keeps failing. Is valuegym installed on every node? {error}") from None
        finally:
            self._load[worker] -= 1
        if isinstance(result, Exception):
            raise result
        self.tokens += max(0, tokens - self._reported[worker])  # a rebuilt worker counts from 0 again
        self._reported[worker] = tokens
        return result


@contextlib.asynccontextmanager
async def ray_crew(
    address: str, agent: Agent | None, judges: Mapping[str, Judge], options: ServerOptions
) -> AsyncIterator[Crew]:
    if (agent and agent.is_slow_to_start) or any(judge.is_slow_to_start for judge in judges.values()):
        raise InputError("With --ray, serve each model at a URL that every node can reach, not as vllm: or local:.")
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
        count = max(1, min(int(ray.cluster_resources().get("CPU", 1)), options.concurrency))
        # Workers reserve no CPU, so that those of a lost node find room on the others.
        placement = {"num_cpus": 0, "scheduling_strategy": "SPREAD", "max_concurrency": 100_000}
        actor: Any = ray.remote(_Worker).options(max_restarts=-1, max_task_retries=RERUNS, **placement)
        shares = [len(range(index, options.concurrency, count)) for index in range(count)]
        agent_ref = ray.put(agent)
        workers = [
            actor.remote(agent_ref, judges, dataclasses.replace(options, concurrency=share, token_budget=None))
            for share in shares
        ]
        for worker in workers:
            stack.callback(ray.kill, worker)
        crew = _RayCrew(workers, options.token_budget)
        await crew.start()
        yield crew
