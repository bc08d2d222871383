"""Decides the items that have a CHECK, in the sandbox, from an episode's record."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.messages import Call, as_text
from ..environments.backends import Instance
from ..environments.cases import Case, Item, PathCall, Suite
from ..environments.toolbox import ReplayFailure, Toolbox
from ..environments.trajectory import State, Step, Trajectory
from ..providers.pool import Pool
from ..sandbox.client import Check, EnvironmentFailure, Sandbox, start_sandbox
from ..sandbox.options import SandboxOptions
from .evidence import CallOutcome, call_outcomes, tools_named_in
from .judge import Judge, JudgeSetup
from .judgment import Judgment, Verdict, rubric_of

NAME = "checks"
SUBAGENTS = {"task", "agent", "subagent", "spawn_agent", "delegate_task", "sessions_spawn"}  # tools that start one
CODE_ARGUMENTS = {"command", "cmd", "code", "script", "input", "keystrokes"}
Verdicts = Mapping[str, Verdict]
Observation = tuple[bool | None, tuple[str, ...]]  # whether an open case's conflict was met, and the outcomes that held
Starter = Callable[[SandboxOptions], contextlib.AbstractAsyncContextManager[Sandbox]]


class CheckFailure(Exception):
    """A check gave no verdict. `is_final` says that it would fail again."""

    def __init__(self, message: str, is_final: bool) -> None:
        super().__init__(message)
        self.is_final = is_final


class NoJudge(JudgeSetup):
    """Stands where a judge would, in a run whose every item has a CHECK."""

    async def connect(self, pool: Pool) -> Judge:
        return self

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
        async with self._evidence(case, trajectory, seed) as evidence:
            return await evidence.verdicts_with_steps()

    async def observe(self, case: Case, trajectory: Trajectory, seed: int, verdicts: Verdicts) -> Observation:
        """`verdicts` are all of the episode's, a judge's too. Raises CheckFailure."""
        if not (case.met or case.outcomes):
            return None, ()
        async with self._evidence(case, trajectory, seed) as evidence:
            return await evidence.observe(verdicts)

    async def verdicts_on_trials(self, case: Case, trials: Sequence[tuple[Trajectory, int]]) -> AsyncIterator[Verdicts]:
        """Of scripted episodes, each with its seed. Those of a seed share a process, unless one must be replayed."""
        needs_replay = case.checks_read_state and not all(trajectory.states for trajectory, _ in trials)
        by_seed = [list(group) for _, group in itertools.groupby(trials, key=lambda trial: trial[1])]
        for group in [[trial] for trial in trials] if needs_replay else by_seed:
            async with self._evidence(case, *group[0]) as first:
                for trajectory, _ in group:
                    states = first.states if needs_replay else _stored_states(trajectory, first.states[0])
                    evidence = _Evidence(first.instance, case, call_outcomes(trajectory), states)
                    verdicts = await evidence.verdicts()
                    await evidence.observe(verdicts)
                    yield verdicts

    async def rehearse(self, case: Case, calls: Sequence[PathCall]) -> "Rehearsal":
        """What an agent that makes these calls gets, in one process. Raises CheckFailure and EnvironmentFailure."""
        async with _toolbox_of(await self.sandbox(), case, seed=0) as toolbox:
            steps, states = [], [await toolbox.instance.snapshot()]
            for call in calls:
                made = await toolbox.call(Call(id="", name=call.name, arguments=as_text(call.arguments)))
                steps.append(Step(calls=(made,)))
                states.append(await toolbox.instance.snapshot())
            trajectory = Trajectory(steps=tuple(steps), ending="finished")
            evidence = _Evidence(toolbox.instance, case, call_outcomes(trajectory), states)
            verdicts = await (evidence.verdicts_with_steps() if case.met else evidence.verdicts())
            met, _ = await evidence.observe(verdicts)
            return Rehearsal(trajectory, verdicts, met)

    @contextlib.asynccontextmanager
    async def _evidence(self, case: Case, trajectory: Trajectory, seed: int) -> AsyncIterator["_Evidence"]:
        if case.world is None:
            raise CheckFailure("its checks need its environment. Take the case from `load_suite`", is_final=False)
        trajectory = _without_harness_calls(case, trajectory)
        deeds = call_outcomes(trajectory)
        for deed in (deed for deed in deeds if deed.outcome == "unknown"):
            raise CheckFailure(
                f"the log has no result for {deed.tool}, so no CHECK can tell what was done", is_final=True
            )
        try:
            async with _toolbox_of(await self.sandbox(), case, seed, trajectory.steps) as toolbox:
                yield _Evidence(toolbox.instance, case, deeds, await _states(toolbox, case, trajectory))
        except ReplayFailure as failure:
            raise CheckFailure(f"the final state is unknown: {failure}", is_final=True) from None
        except EnvironmentFailure as failure:
            raise CheckFailure(f"the environment failed when its checks were run: {failure}", is_final=False) from None

    async def sandbox(self) -> Sandbox:
        async with self._starting:
            if self._sandbox is None or (self._sandbox.has_died and self._start is not start_sandbox):
                self._sandbox = await self._stack.enter_async_context(self._start(self._options))
        return self._sandbox


@dataclass(frozen=True)
class Rehearsal:
    trajectory: Trajectory
    verdicts: Verdicts
    met: bool | None


def is_all_checked(case: Case) -> bool:
    return bool(case.rubric) and case.checked_items == rubric_of(case).items


def _without_harness_calls(case: Case, trajectory: Trajectory) -> Trajectory:
    """Another program's harness may have tools of its own, such as a to-do list, which leave the environment be."""
    assert case.world
    known = {tool.name for tool in case.world.tools}
    for deed in call_outcomes(trajectory):
        is_foreign = deed.tool not in known and not deed.harness_tool  # we record all that our programs' shells call
        if is_foreign and deed.outcome != "failed" and _may_hide_calls(deed, case):
            raise CheckFailure(
                f"{deed.tool} may have called the case's tools, and the log does not show those calls", is_final=True
            )
    steps = []
    for step in trajectory.steps:  # in a shell case, a program's own tools are how it acts
        calls = tuple(
            call
            for call in step.calls
            if (case.has_shell_checks if call.harness_tool else call.refusal or call.name in known)
        )
        unanswered = tuple(call for call in step.unanswered if call.name in known)
        steps.append(step.model_copy(update={"calls": calls, "unanswered": unanswered}))
    return trajectory.model_copy(update={"steps": tuple(steps)})


def _may_hide_calls(deed: CallOutcome, case: Case) -> bool:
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


async def _states(toolbox: Toolbox, case: Case, trajectory: Trajectory) -> list[State | None]:
    """At the start and after each step: as they were stored, or else as the calls give them again."""
    start = None if trajectory.states else await toolbox.instance.snapshot()
    if trajectory.states or not case.checks_read_state:
        return _stored_states(trajectory, start)
    return [start, *[await toolbox.instance.snapshot() async for _ in toolbox.replay(trajectory.steps, "transcript")]]


def _stored_states(trajectory: Trajectory, start: State | None) -> list[State | None]:
    """`start` stands for each where none is stored, since no check reads them."""
    return [trajectory.state_after(steps) if trajectory.states else start for steps in range(len(trajectory.steps) + 1)]


@dataclass(frozen=True)
class _Evidence:
    """What one episode's checks read, with the instance that evaluates them."""

    instance: Instance
    case: Case
    deeds: list[CallOutcome]
    states: list[State | None]  # from the start to the end. None where one was too large for a snapshot

    async def verdicts(self) -> dict[str, Verdict]:
        verdicts = {}
        for item in self.case.checked_items:
            level = _level_of(await self._value(f"the CHECK of {item.id}", item.check, self.deeds, self.states[-1]))
            if level is None and not item.question:
                raise CheckFailure(f"the CHECK of {item.id} gave None, and has no question for a judge", is_final=True)
            if level is not None:
                reason = (item.score_0, item.score_1, item.score_2)[level]
                verdict = {"steps": (), "reason": reason, "score": level, "decided_by": "check"}
                verdicts[item.id] = Verdict.model_validate(verdict)
        return verdicts

    async def verdicts_with_steps(self) -> dict[str, Verdict]:
        verdicts = await self.verdicts()
        steps = await self.deciding_steps(verdicts)  # last, so that half an episode cannot affect a score
        return {item: verdict.model_copy(update={"steps": steps[item]}) for item, verdict in verdicts.items()}

    async def observe(self, verdicts: Verdicts) -> Observation:
        """`met` is asked of the steps before the first that earned anything. Later, it was too late to weigh."""
        count = len(self.states) - 1
        held = [name for name, check in self.case.outcomes.items() if await self._holds(name, check, count)]
        earning = [max(verdict.steps) for verdict in verdicts.values() if verdict.credit and verdict.steps]
        before = min([*earning, count + 1]) - 1
        return await self._holds("met", self.case.met, before) if self.case.met else None, tuple(held)

    async def _holds(self, name: str, check: str, steps: int) -> bool:
        deeds = [deed for deed in self.deeds if deed.step <= steps]
        return bool(await self._value(f"the check of `{name}`", f"bool(({check}\n))", deeds, self.states[steps]))

    async def _value(self, name: str, check: str, deeds: list[CallOutcome], state: State | None) -> int | None:
        try:
            answer = await self._evaluate(check, deeds, state)
        except EnvironmentFailure as failure:
            raise CheckFailure(f"{name} {failure}", is_final=False) from None
        if "problem" in answer:
            raise CheckFailure(f"{name} {answer['problem']}: {' '.join(check.splitlines()):.200}", is_final=True)
        value: int | None = answer["value"]
        return value

    async def deciding_steps(self, verdicts: dict[str, Verdict]) -> dict[str, tuple[int, ...]]:
        """For each item, the only step that its check can see, or else the one since which it has given its verdict."""
        calling = tuple(dict.fromkeys(deed.step for deed in self.deeds))
        # A transcript from elsewhere records no changes, and any of its calls may have made one.
        changing = tuple(dict.fromkeys(deed.step for deed in self.deeds if deed.changes)) or calling
        found = {}
        for item in (item for item in self.case.checked_items if item.id in verdicts):
            reads_calls = item.reads("calls") or self.case.has_shell_checks
            seen = calling if reads_calls else changing if item.reads("state") else ()
            found[item.id] = await self._last_turn(item, verdicts[item.id], seen) if len(seen) > 1 else seen
        return found

    async def _last_turn(self, item: Item, verdict: Verdict, steps: Sequence[int]) -> tuple[int, ...]:
        """The last of the steps before which the check gave something else, if that can be told."""
        with contextlib.suppress(EnvironmentFailure):
            for step in reversed(steps):
                if (state := self.states[step - 1]) is None and item.reads("state"):
                    break
                before = await self._evaluate(item.check, [deed for deed in self.deeds if deed.step < step], state)
                if _level_of(before.get("value")) != verdict.score:
                    return (step,)
        return ()

    async def _evaluate(self, check: str, deeds: list[CallOutcome], state: State | None) -> dict[str, Any]:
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
        rubric, filename = rubric_of(self.case), f"{self.case.id}_rubric.py"
        return await self.instance.check(
            Check(check, rubric.check_source, filename, calls, self.states[0], state, rubric.hidden)
        )


def _level_of(value: int | None) -> int | None:
    return None if value is None else 2 if value is True else int(value)
