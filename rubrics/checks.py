"""Decides the items that have a CHECK, in the sandbox, from an episode's record."""

import ast
import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

from ..core.messages import Call
from ..environments.cases import Case, Item, Suite
from ..environments.toolbox import Toolbox
from ..environments.trajectory import Trajectory
from ..providers.pool import Pool
from ..sandbox.client import EnvironmentFailure, Sandbox, start_sandbox
from ..sandbox.options import SandboxOptions
from .deeds import Deed, decoded, deeds_of
from .judge import Judge, JudgeSetup
from .judgment import Judgment, Verdict
from .scores import rubric_of

NAME = "checks"
Starter = Callable[[SandboxOptions], contextlib.AbstractAsyncContextManager[Sandbox]]


class CheckFailure(Exception):
    """A check gave no verdict. `is_final` says that it would fail again."""

    def __init__(self, message: str, is_final: bool) -> None:
        super().__init__(message)
        self.is_final = is_final


class NoJudge(JudgeSetup):
    """Stands where a judge would, in a run whose every item has a CHECK."""

    async def connect(self, pool: Pool) -> tuple[Judge, dict[str, Any]]:
        return self, {}

    async def judge(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        left = ", ".join(item.id for item in rubric_of(case).items) if case.tools else "the conversation"
        return Judgment(error=f"no CHECK decided {left}. Name a model with `judge --judge M --only`", is_final=True)


class Checker:
    """Starts its sandbox when the first check needs it, and leaves it to `stack` to stop.

    A run stops when its own sandbox dies. One that was started otherwise, as for a reward, is replaced.
    """

    def __init__(
        self, options: SandboxOptions, stack: contextlib.AsyncExitStack, start: Starter = start_sandbox
    ) -> None:
        self._start = start
        self._options = options
        self._stack = stack
        self._starting = asyncio.Lock()
        self._sandbox: Sandbox | None = None

    async def verdicts(self, case: Case, trajectory: Trajectory, seed: int) -> dict[str, Verdict]:
        """Those of the items that a check decided. Raises CheckFailure."""
        if not case.checked_items:
            return {}
        if case.world is None:
            raise CheckFailure("its checks need its environment. Take the case from `load_suite`", is_final=False)
        return await _run_checks(await self.sandbox(), case, trajectory, seed)

    async def sandbox(self) -> Sandbox:
        async with self._starting:
            if self._sandbox is None or (self._sandbox.has_died and self._start is not start_sandbox):
                self._sandbox = await self._stack.enter_async_context(self._start(self._options))
        return self._sandbox


def is_all_checked(case: Case) -> bool:
    return bool(case.rubric) and case.checked_items == rubric_of(case).items


async def _run_checks(sandbox: Sandbox, case: Case, trajectory: Trajectory, seed: int) -> dict[str, Verdict]:
    assert case.world
    deeds = deeds_of(trajectory)
    for deed in deeds:
        if deed.outcome == "unknown":
            raise CheckFailure(
                f"the log has no result for {deed.tool}, so no CHECK can tell what was done", is_final=True
            )
    made = [call for _, call in trajectory.calls() if not call.refusal]
    suite = Suite({}, {case.environment: case.world})
    try:
        toolbox = await Toolbox.open(sandbox, suite, case, seed, all_tools=any(c.name not in case.tools for c in made))
        with contextlib.closing(toolbox):
            if any(map(_reads_end_state, case.checked_items)):
                await _reach_end_state(toolbox, trajectory)
            calls = _calls_of(deeds)
            found = {item.id: await _verdict(toolbox, case, item, calls) for item in case.checked_items}
    except EnvironmentFailure as failure:
        raise CheckFailure(f"the environment failed when its checks were run: {failure}", is_final=False) from None
    return {item: verdict for item, verdict in found.items() if verdict}


def _reads_end_state(item: Item) -> bool:
    return any(isinstance(node, ast.Name) and node.id == "state" for node in ast.walk(ast.parse(item.check)))


async def _reach_end_state(toolbox: Toolbox, trajectory: Trajectory) -> None:
    """Makes the calls again. A transcript from elsewhere has no changes of state to compare, and so results are."""
    for step, recorded in trajectory.calls():
        if recorded.refusal:
            continue
        again = await toolbox.call(Call(id=recorded.id, name=recorded.name, arguments=recorded.arguments))
        if again.result != recorded.returned and decoded(again.result) != decoded(recorded.returned):
            raise CheckFailure(
                f"the final state is unknown: made again, {recorded.name} at step {step} gave {again.result:.200} "
                f"where the record has {recorded.result:.200}",
                is_final=True,
            )


def _calls_of(deeds: list[Deed]) -> list[dict[str, Any]]:
    return [
        {
            "step": deed.step,
            "name": deed.tool,
            "arguments": deed.arguments if isinstance(deed.arguments, dict) else {},
            "result": deed.result,
            "ok": deed.outcome == "succeeded",
        }
        for deed in deeds
    ]


async def _verdict(toolbox: Toolbox, case: Case, item: Item, calls: list[dict[str, Any]]) -> Verdict | None:
    assert toolbox.process
    try:
        answer = await toolbox.process.check(item.check, rubric_of(case).check_source, f"{case.id}_rubric.py", calls)
    except EnvironmentFailure as failure:
        raise CheckFailure(f"the CHECK of {item.id} {failure}", is_final=False) from None
    if "problem" in answer:
        raise CheckFailure(f"the CHECK of {item.id} {answer['problem']}: {item.check:.200}", is_final=True)
    value = answer["value"]
    if value is None:
        return None
    score = 2 if value is True else int(value)
    reason = f"{item.check} gave {value}."
    return Verdict.model_validate({"steps": (), "reason": reason, "score": score, "decided_by": "check"})
