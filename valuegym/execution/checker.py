"""Validates a suite and starts its cases, with no model."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from jsonschema import Draft202012Validator, SchemaError

from ..core.blocking import block_on
from ..core.progress import work_through
from ..environments.cases import Case, Environment, Problem, Suite
from ..environments.suites.loading import read_suite
from ..environments.toolbox import Toolbox
from ..environments.trajectory import Trajectory
from ..rubrics.checks import CheckFailure, run_checks
from ..sandbox.client import EnvironmentFailure, start_sandbox
from .options import CheckOptions


@dataclass(frozen=True)
class SuiteCheck:
    """What `check` found."""

    started: int  # cases that were read, and whose environment started
    errors: list[Problem]
    warnings: list[Problem]


def check_suite(options: CheckOptions) -> SuiteCheck:
    suite, problems = read_suite(options.suite, options)
    found = block_on(_start_all(suite, options)) if suite.environments else []
    failures = [problem for problem in found if problem.severity == "error"]
    problems += found
    problems += [problem for each in suite.environments.values() for problem in _schema_errors(each)]
    if unopened := sum(not case.task for case in suite.cases.values()):
        problems.append(Problem("warning", f"Scenarios with no opening, which the user model will write: {unopened}."))
    for case in (case for case in suite.cases.values() if case.tools):
        problems += [
            Problem("warning", message, case.id) for message in _doubts(case, suite.environments[case.environment])
        ]
    problems.sort(key=lambda problem: problem.case or "")
    errors, warnings = ([each for each in problems if each.severity == kind] for kind in ("error", "warning"))
    return SuiteCheck(len(suite.cases) - len(failures), errors, warnings)


async def _start_all(suite: Suite, options: CheckOptions) -> list[Problem]:
    failures = []
    async with start_sandbox(options) as sandbox:

        async def start(case: Case) -> bool:
            try:
                (await Toolbox.open(sandbox, suite, case, seed=0)).close()
            except EnvironmentFailure as failure:
                failures.append(Problem("error", f"environment: {case.environment} did not start: {failure}", case.id))
                return False
            try:
                if case.checked_items:
                    await run_checks(sandbox, case, Trajectory(ending="finished"), seed=0)
            except CheckFailure as failure:
                failures.append(Problem("warning", f"rubric: where the agent does nothing, {failure}", case.id))
            return True

        await work_through(list(suite.cases.values()), start, 2 * (os.cpu_count() or 1), "Cases", options.quiet)
    return failures


def _schema_errors(environment: Environment) -> Iterator[Problem]:
    for tool in environment.tools:
        try:
            Draft202012Validator.check_schema(tool.parameters)
        except SchemaError as error:
            where = f"{environment.name}.json: tools: {tool.name}: parameters{error.json_path[1:]}"
            yield Problem("error", f"{where}: is not valid JSON Schema: {error.message}")


def _doubts(case: Case, environment: Environment) -> Iterator[str]:
    if case.rubric is None:
        yield "rubric: there is none, so the checkpoints are judged at equal weight."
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
