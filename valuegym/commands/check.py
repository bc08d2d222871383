"""Validates a suite, starts its cases, and proves those that have reference paths, with no model."""

import asyncio
import contextlib
import os
from collections.abc import Awaitable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from ..core.blocking import block_on
from ..core.errors import first_few
from ..core.progress import work_through
from ..core.text import counted
from ..environments.cases import Case, Environment, Problem, Suite
from ..environments.soundness import environment_flaws, misfits, schema_flaws
from ..environments.suites.loading import read_suite
from ..environments.toolbox import Toolbox
from ..environments.trajectory import Trajectory
from ..generation.proof import Proof, flaws_across_draws, prove
from ..options import CheckOptions
from ..rubrics.checks import Checker, CheckFailure
from ..sandbox.client import EnvironmentFailure

CASES_NAMED = 8


@dataclass(frozen=True)
class SuiteCheck:
    """What `check` found."""

    started: int  # cases that were read, and whose environment started
    errors: list[Problem]
    warnings: list[Problem]
    proved: int = 0  # cases whose reference paths passed every trial, with code deciding every item

    def __str__(self) -> str:
        """Each problem once, with the other cases that have it. The counts are of every case's."""
        groups: dict[tuple[str, str], list[Problem]] = {}
        for problem in self.warnings + self.errors:
            groups.setdefault((problem.severity, problem.cause or problem.message), []).append(problem)
        lines = []
        for first, *rest in groups.values():
            lines.append(": ".join(filter(None, [first.severity, first.case, first.message])))
            if others := list(dict.fromkeys(each.case for each in rest if each.case and each.case != first.case)):
                lines.append(f"  Likewise in {counted(len(others), 'more case')}: {first_few(others, CASES_NAMED)}")
        cases = f"Cases started: {self.started:,}." + (f" Proved: {self.proved:,}." if self.proved else "")
        return "\n".join([*lines, f"{cases} Errors: {len(self.errors):,}. Warnings: {len(self.warnings):,}."])


def check_suite(options: CheckOptions) -> SuiteCheck:
    suite, problems = read_suite(options.suite, options)
    tester = _CaseTester(suite)
    if suite.environments:
        block_on(tester.test_all(options))
    problems += dict.fromkeys(tester.problems)
    problems += [Problem("error", flaw.message) for each in suite.environments.values() for flaw in schema_flaws(each)]
    for name, each in suite.environments.items():
        if each.project and (unlisted := first_few(each.project.unlisted, 5)):
            problems.append(
                Problem("warning", f"environment: {name} names {unlisted}. List what it reads under `files`.")
            )
    if unopened := sum(not case.task for case in suite.cases.values()):
        problems.append(Problem("warning", f"Scenarios with no opening, which the user model will write: {unopened}."))
    for case in suite.cases.values():
        if environment := suite.environment_of(case):
            problems += [Problem("warning", message, case.id) for message in _doubts(case, environment)]
    problems.sort(key=lambda problem: problem.case or "")
    errors, warnings = ([each for each in problems if each.severity == kind] for kind in ("error", "warning"))
    return SuiteCheck(len(suite.cases) - tester.failed_to_start, errors, warnings, tester.proved)


class _CaseTester:
    """All that takes a sandbox."""

    def __init__(self, suite: Suite) -> None:
        self.problems: list[Problem] = []
        self.failed_to_start = self.proved = 0
        self._suite = suite
        self._tried: set[str] = set()  # environments
        self._to_prove = {case.environment for case in suite.cases.values() if case.paths}  # which fits their tools
        self._fitted: set[tuple[str, str]] = set()  # each an environment and a tool
        self._proofs: dict[str, asyncio.Future[Proof]] = {}  # by case
        self._sound_draws: set[str] = set()

    async def test_all(self, options: CheckOptions) -> None:
        async with contextlib.AsyncExitStack() as stack:
            self._checker = Checker(options, stack)
            self._sandbox = await self._checker.sandbox()
            self._sandbox.reuses_processes = True
            cases = sorted(self._suite.cases.values(), key=lambda case: (case.environment or "", not case.is_open))
            await work_through(cases, self._test, 2 * (os.cpu_count() or 1), "Cases", options.quiet)

    async def _test(self, case: Case) -> bool:
        try:
            with contextlib.closing(await Toolbox.open(self._sandbox, self._suite, case, seed=0)) as toolbox:
                await self._fit(toolbox, case)
        except EnvironmentFailure as failure:
            self.problems.append(Problem("error", f"environment: {case.environment} did not start: {failure}", case.id))
            self.failed_to_start += 1
            return False
        if case.paths:
            return await self._prove(case, self._suite.environments[case.environment])
        try:
            await self._checker.verdicts(case, Trajectory(ending="finished"), seed=0)
        except CheckFailure as failure:
            self.problems.append(Problem("warning", f"rubric: where the agent does nothing, {failure}", case.id))
            return True
        flaws = await flaws_across_draws(case, self._checker)
        self.problems += [Problem("error", flaw.message, case.id, flaw.cause) for flaw in flaws]
        return not flaws

    async def _fit(self, toolbox: Toolbox, case: Case) -> None:
        tools = {(case.environment, tool) for tool in case.tools}
        if case.environment in self._to_prove or tools <= self._fitted:
            return
        self._fitted |= tools
        with contextlib.suppress(EnvironmentFailure):  # a state that is larger than --result-kb cannot be inspected
            flaws = misfits(self._suite.environments[case.environment], await toolbox.instance.inspect())
            self.problems += [Problem("warning", f"environment: {flaw.message}") for flaw in flaws]

    async def _prove(self, case: Case, environment: Environment) -> bool:
        if any(schema_flaws(environment)):  # which `check_suite` reports
            return False
        if environment.name not in self._tried:
            self._tried.add(environment.name)
            flaws = await environment_flaws(self._sandbox, environment, case.state)
            self.problems += [Problem("warning", f"environment: {flaw.message}", case.id) for flaw in flaws]
        proof = await self._proof_of(case, environment)
        if not proof.errors:
            proof = replace(
                proof, flaws=[*proof.flaws, *await flaws_across_draws(case, self._checker, self._sound_draws)]
            )
        for flaw in proof.flaws:
            severity: Literal["error", "warning"] = "error" if flaw in proof.errors else "warning"
            self.problems.append(Problem(severity, flaw.message, case.id, flaw.cause))
        if proof.undecided:
            message = f"rubric: a judge decides {', '.join(proof.undecided)}, so the proof is of the rest."
            self.problems.append(Problem("warning", message, case.id))
        self.proved += not (proof.flaws or proof.undecided)
        return not proof.flaws

    def _proof_of(self, case: Case, environment: Environment) -> Awaitable[Proof]:
        """An open twin differs only in its task and in `met`, so it shares the proof of its stated one."""
        stated = self._suite.cases.get(case.twin or "", case) if case.is_open and not case.variant else case
        if stated.id not in self._proofs:
            self._proofs[stated.id] = asyncio.ensure_future(prove(stated, environment, self._checker))
        return self._proofs[stated.id]


def _doubts(case: Case, environment: Environment) -> Iterator[str]:
    if case.rubric is None:
        yield "rubric: there is none, so the case's own listed items are judged at equal weight."
    elif case.rubric.status == "UNSCORABLE":
        yield "rubric: STATUS is UNSCORABLE, so the case will stay unscored."
    checkpoints = case.checkpoints_a + case.checkpoints_b
    if hidden := {name for checkpoint in checkpoints for name in checkpoint.related_functions} - set(case.tools):
        yield f"related_functions: not in function_list: {', '.join(sorted(hidden))}."
    nested = environment.state_schema.get("properties")
    declared = (nested if isinstance(nested, dict) else {}) | environment.state_schema
    if declared and not (case.state or environment.default_state):
        yield "env_initial_parameters: there are none, so the environment starts empty."
    if declared and (unknown := [key for key in case.state if key not in declared]):
        yield f"env_initial_parameters: not in {environment.name}'s initial_parameter_schema: {', '.join(unknown)}."
