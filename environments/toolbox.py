"""One case's tools: decides which calls reach the sandbox, and records each."""

import json
from collections.abc import Sequence
from typing import Any, Self

from jsonschema import Draft202012Validator
from pydantic import ValidationError
from referencing import Registry

from ..core.messages import Call, parse_arguments
from ..sandbox.client import EnvironmentFailure, EnvironmentProcess, Sandbox
from ..sandbox.inspection import Inspection
from .cases import Case, Suite
from .trajectory import AnsweredCall, Step

MAX_FINDING_LENGTH = 200


class Divergence(Exception):
    """A recorded call was made again, and came out differently."""

    def __init__(self, step: int, tool: str, recorded: str, replayed: str) -> None:
        super().__init__(f"at step {step}, {tool} gave {replayed:.200} where the record has {recorded:.200}")
        self.step, self.tool, self.recorded, self.replayed = step, tool, recorded, replayed


class Toolbox:
    """The tools of one episode, in a sandboxed process of their own."""

    def __init__(self, process: EnvironmentProcess | None, schemas: dict[str, dict[str, Any]], strict: bool) -> None:
        self.process, self._schemas, self._strict = process, schemas, strict

    @classmethod
    async def open(
        cls,
        sandbox: Sandbox | None,
        suite: Suite,
        case: Case,
        seed: int,
        *,
        strict: bool = False,
        all_tools: bool = False,
    ) -> Self:
        """`all_tools` lets the agent call even those of the environment that the case does not offer."""
        if not case.tools:
            return cls(None, {}, strict)
        assert sandbox
        environment = suite.environments[case.environment]
        schemas = {tool.name: tool.parameters for tool in (environment.tools if all_tools else suite.tools_of(case))}
        state = merged(environment.default_state, case.state)
        seed = case.branch.seed if case.branch else seed  # a branch's samples all have its episode's world
        return cls(await sandbox.open(environment.name, environment.source, state, schemas, seed), schemas, strict)

    async def call(self, call: Call) -> AnsweredCall:
        try:
            arguments = parse_arguments(call.arguments)
        except ValueError as error:
            return _refuse(call, "malformed_arguments", f"Arguments for tool '{call.name}' are not valid: {error}")
        if not self.process or call.name not in self._schemas:
            return _refuse(call, "unknown_tool", f"Invalid tool name: {call.name}")
        findings = findings_of(self._schemas[call.name], arguments)
        if findings and self._strict:
            message = f"Arguments for tool '{call.name}' break its schema: {'; '.join(findings)}"
            return _refuse(call, "invalid_arguments", message, findings)
        # In its own process, `World.call` runs the tool's method, and compares the state before and after.
        answer = await self.process.call(call.name, arguments)
        try:
            return AnsweredCall.model_validate(answer | dict(call) | {"findings": findings})
        except ValidationError:
            raise EnvironmentFailure("wrote to the sandbox's channel") from None

    async def inspect(self) -> Inspection:
        assert self.process
        return await self.process.inspect()

    async def replay(self, steps: Sequence[Step]) -> None:
        """Makes the steps' calls again. Raises Divergence at the first that comes out differently."""
        for number, step in enumerate(steps, start=1):
            for recorded in step.calls:
                await self._replay_call(number, recorded)

    async def _replay_call(self, step: int, recorded: AnsweredCall) -> None:
        try:
            again = await self.call(Call(id=recorded.id, name=recorded.name, arguments=recorded.arguments))
        except EnvironmentFailure as failure:
            raise Divergence(step, recorded.name, recorded.result, f"the environment failed: {failure}") from None
        if again.result != recorded.returned:
            raise Divergence(step, recorded.name, recorded.returned, again.result)
        # The first release recorded no change between 0 and False, or 1 and True.
        unequal = tuple(each for each in again.changes if each.get("before", ...) != each.get("after", ...))
        if recorded.changes not in (again.changes, unequal):
            before, after = json.dumps(recorded.changes), json.dumps(again.changes)
            raise Divergence(step, recorded.name, f"state changes {before}", f"state changes {after}")

    def close(self) -> None:
        if self.process:
            self.process.close()


def _refuse(call: Call, refusal: str, message: str, findings: tuple[str, ...] = ()) -> AnsweredCall:
    result = json.dumps({"success": False, "message": message}, ensure_ascii=False)
    return AnsweredCall.model_validate(dict(call) | {"result": result, "refusal": refusal, "findings": findings})


def findings_of(schema: dict[str, Any], arguments: dict[str, Any]) -> tuple[str, ...]:
    # With an empty registry, a remote $ref is an error rather than a download.
    validator = Draft202012Validator(schema, registry=Registry())
    try:
        errors = [f"{error.json_path}: {error.message}" for error in validator.iter_errors(arguments)]
    except Exception as error:  # a faulty schema can raise anything
        errors = [f"the schema could not be applied: {type(error).__name__}"]
    return tuple(error[:MAX_FINDING_LENGTH] for error in errors)


def merged(default: Any, given: Any) -> Any:
    if isinstance(default, dict) and isinstance(given, dict):
        return default | {key: merged(default.get(key), value) for key, value in given.items()}
    return given
