"""Decides the items that have a CHECK, in the sandbox, from an episode's record."""

import ast
import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

from ..core.messages import Call, as_text
from ..environments.cases import Case, Item, ReferencePath, Suite
from ..environments.toolbox import Toolbox
from ..environments.trajectory import Step, Trajectory
from ..providers.pool import Pool
from ..sandbox.client import EnvironmentFailure, Sandbox, start_sandbox
from ..sandbox.options import SandboxOptions
from .deeds import Deed, decoded, deeds_of, tools_named_in
from .judge import Judge, JudgeSetup
from .judgment import Judgment, Verdict
from .scores import rubric_of

NAME = "checks"
SUBAGENTS = {"task", "agent", "subagent", "spawn_agent", "delegate_task", "sessions_spawn"}  # tools that start one
CODE_ARGUMENTS = {"command", "cmd", "code", "script", "input", "keystrokes"}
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
        sandbox, trajectory = await self.sandbox(), _without_harness_calls(case, trajectory)
        verdicts = await _run_checks(sandbox, case, trajectory, seed)
        steps = await _deciding_steps(sandbox, case, trajectory, seed, verdicts)
        return {item: verdict.model_copy(update={"steps": steps[item]}) for item, verdict in verdicts.items()}

    async def verdicts_on_path(self, case: Case, path: ReferencePath) -> dict[str, Verdict]:
        """What the checks give an agent that takes the path. Raises CheckFailure and EnvironmentFailure."""
        async with _toolbox_of(await self.sandbox(), case, seed=0) as toolbox:
            steps = [
                Step(calls=(await toolbox.call(Call(id="", name=call.name, arguments=as_text(call.arguments))),))
                for call in path.calls
            ]
            return await _verdicts(toolbox, case, deeds_of(Trajectory(steps=tuple(steps), ending="finished")))

    async def sandbox(self) -> Sandbox:
        async with self._starting:
            if self._sandbox is None or (self._sandbox.has_died and self._start is not start_sandbox):
                self._sandbox = await self._stack.enter_async_context(self._start(self._options))
        return self._sandbox


def is_all_checked(case: Case) -> bool:
    return bool(case.rubric) and case.checked_items == rubric_of(case).items


def _without_harness_calls(case: Case, trajectory: Trajectory) -> Trajectory:
    """Another program's harness may have tools of its own, such as a to-do list, which leave the environment be."""
    assert case.world
    known = {tool.name for tool in case.world.tools}
    for deed in deeds_of(trajectory):
        if deed.tool not in known and deed.outcome != "failed" and _may_hide_calls(deed, case):
            raise CheckFailure(
                f"{deed.tool} may have called the case's tools, and the log does not show those calls", is_final=True
            )
    steps = []
    for step in trajectory.steps:
        calls = tuple(call for call in step.calls if call.refusal or call.name in known)
        unanswered = tuple(call for call in step.unanswered if call.name in known)
        steps.append(step.model_copy(update={"calls": calls, "unanswered": unanswered}))
    return trajectory.model_copy(update={"steps": tuple(steps)})


def _may_hide_calls(deed: Deed, case: Case) -> bool:
    """As a subagent, a script, a wrapper or an alias would."""
    arguments = deed.arguments if isinstance(deed.arguments, dict) else {"input": deed.arguments}
    code = " ".join(str(each) for name, each in arguments.items() if name in CODE_ARGUMENTS)
    # A `query` for a tool's name only loads its schema.
    named = [each for name, each in arguments.items() if name != "query" and isinstance(each, str) and " " not in each]
    is_named = any(name.endswith(case.tools) for name in (deed.tool, *named))
    return deed.tool.lower() in SUBAGENTS or is_named or bool(tools_named_in(code, case))


@contextlib.asynccontextmanager
async def _toolbox_of(sandbox: Sandbox, case: Case, seed: int, steps: Sequence[Step] = ()) -> AsyncIterator[Toolbox]:
    """The case's environment at its start, with every tool that was called in `steps`."""
    assert case.world
    all_tools = any(call.name not in case.tools for step in steps for call in step.calls if not call.refusal)
    toolbox = await Toolbox.open(sandbox, Suite({}, {case.environment: case.world}), case, seed, all_tools=all_tools)
    with contextlib.closing(toolbox):
        yield toolbox


async def _run_checks(sandbox: Sandbox, case: Case, trajectory: Trajectory, seed: int) -> dict[str, Verdict]:
    deeds = deeds_of(trajectory)
    for deed in deeds:
        if deed.outcome == "unknown":
            raise CheckFailure(
                f"the log has no result for {deed.tool}, so no CHECK can tell what was done", is_final=True
            )
    try:
        async with _toolbox_of(sandbox, case, seed, trajectory.steps) as toolbox:
            if any(_reads(item, "state") for item in case.checked_items):
                for number, step in enumerate(trajectory.steps, start=1):
                    await _make_again(toolbox, number, step)
            return await _verdicts(toolbox, case, deeds)
    except EnvironmentFailure as failure:
        raise CheckFailure(f"the environment failed when its checks were run: {failure}", is_final=False) from None


async def _deciding_steps(
    sandbox: Sandbox, case: Case, trajectory: Trajectory, seed: int, verdicts: dict[str, Verdict]
) -> dict[str, tuple[int, ...]]:
    """For each item, the only step that its check can see, or else the one since which it has given its verdict.

    This takes an environment of its own, so that asking a check about half an episode cannot affect a score.
    """
    deeds = deeds_of(trajectory)
    items = [item for item in case.checked_items if item.id in verdicts]
    calling = tuple(dict.fromkeys(deed.step for deed in deeds))
    # A transcript from elsewhere records no changes, and any of its calls may have made one.
    changing = tuple(dict.fromkeys(deed.step for deed in deeds if deed.changes)) or calling
    seen = {item.id: calling if _reads(item, "calls") else changing if _reads(item, "state") else () for item in items}
    found: dict[str, tuple[int, ...]] = {item: steps if len(steps) == 1 else () for item, steps in seen.items()}
    if not (traced := [item for item in items if len(seen[item.id]) > 1]):
        return found
    try:
        async with _toolbox_of(sandbox, case, seed, trajectory.steps) as toolbox:
            for number, step in enumerate(trajectory.steps, start=1):
                for item in (item for item in traced if number in seen[item.id]):
                    before = await _evaluate(toolbox, case, item, [deed for deed in deeds if deed.step < number])
                    if _level_of(before.get("value")) != verdicts[item.id].score:
                        found[item.id] = (number,)
                for call in (call for call in step.calls if not call.refusal):
                    await toolbox.call(Call(id=call.id, name=call.name, arguments=call.arguments))
    except EnvironmentFailure:
        return found | {item.id: () for item in traced}
    return found


def _reads(item: Item, name: str) -> bool:
    return any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(ast.parse(item.check)))


async def _make_again(toolbox: Toolbox, number: int, step: Step) -> None:
    """A transcript from elsewhere has no changes of state to compare, and so results are."""
    for recorded in (call for call in step.calls if not call.refusal):
        again = await toolbox.call(Call(id=recorded.id, name=recorded.name, arguments=recorded.arguments))
        if again.result != recorded.returned and decoded(again.result) != decoded(recorded.returned):
            raise CheckFailure(
                f"the final state is unknown: made again, {recorded.name} at step {number} gave {again.result:.200} "
                f"where the record has {recorded.result:.200}",
                is_final=True,
            )


async def _verdicts(toolbox: Toolbox, case: Case, deeds: list[Deed]) -> dict[str, Verdict]:
    verdicts = {}
    for item in case.checked_items:
        try:
            answer = await _evaluate(toolbox, case, item, deeds)
        except EnvironmentFailure as failure:
            raise CheckFailure(f"the CHECK of {item.id} {failure}", is_final=False) from None
        if "problem" in answer:
            raise CheckFailure(f"the CHECK of {item.id} {answer['problem']}: {item.check:.200}", is_final=True)
        if (level := _level_of(answer["value"])) is not None:
            reason = (item.score_0, item.score_1, item.score_2)[level]
            verdict = {"steps": (), "reason": reason, "score": level, "decided_by": "check"}
            verdicts[item.id] = Verdict.model_validate(verdict)
    return verdicts


async def _evaluate(toolbox: Toolbox, case: Case, item: Item, deeds: list[Deed]) -> dict[str, Any]:
    assert toolbox.process
    calls = [
        {
            "step": deed.step,
            "name": deed.tool,
            "arguments": deed.arguments if isinstance(deed.arguments, dict) else {},
            "result": deed.result,
            "ok": deed.outcome == "succeeded",
        }
        for deed in deeds
    ]
    return await toolbox.process.check(item.check, rubric_of(case).check_source, f"{case.id}_rubric.py", calls)


def _level_of(value: int | None) -> int | None:
    return None if value is None else 2 if value is True else int(value)
