"""One case's tools: decides which calls reach the environment, records each, and makes recorded ones again."""

import json
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from typing import Any, Literal, Self

from jsonschema import Draft202012Validator
from pydantic import ValidationError
from referencing import Registry

from ..core.messages import Call, as_text, decoded, parse_arguments
from ..sandbox.client import EnvironmentFailure, Sandbox
from ..sandbox.worker.world import as_received, failure
from .backends import NO_RESULT, Instance, ListedTools, converting, open_instance
from .cases import Case, Suite, SuppliedResult
from .trajectory import AnsweredCall, Step

# What a call that is made again has to match. A transcript may have reformatted a result, and has no changes of state.
Match = Literal["record", "transcript", "nothing"]
MAX_FINDING_LENGTH = 200


class ReplayFailure(Exception):
    """Recorded calls cannot bring an environment back to where it was."""


class Divergence(ReplayFailure):
    """A recorded call was made again, and came out differently."""

    def __init__(self, step: int, tool: str, recorded: str, replayed: str) -> None:
        super().__init__(f"at step {step}, {tool} gave {replayed:.200} where the record has {recorded:.200}")
        self.step, self.tool, self.recorded, self.replayed = step, tool, recorded, replayed


class Toolbox:
    """The tools of one episode. A case without any has no instance, and every call is refused."""

    def __init__(
        self, instance: Instance | None, strict: bool, results: Mapping[str, Sequence[SuppliedResult]] = {}
    ) -> None:
        self._instance, self._strict, self._results = instance, strict, results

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
        if not (environment := suite.environment_of(case)):
            return cls(None, strict)
        assert sandbox
        schemas = {tool.name: tool.parameters for tool in (environment.tools if all_tools else suite.tools_of(case))}
        seed = case.branch.seed if case.branch else seed  # a branch's samples all have its episode's world
        return cls(await open_instance(sandbox, environment, case.state, schemas, seed), strict, case.results)

    @property
    def instance(self) -> Instance:
        assert self._instance
        return self._instance

    async def call(self, call: Call) -> AnsweredCall:
        try:
            arguments = parse_arguments(call.arguments)
        except ValueError as error:
            return _refuse(call, "malformed_arguments", f"Arguments for tool '{call.name}' are not valid: {error}")
        if not self._instance or call.name not in self._instance.tools:
            return _refuse(call, "unknown_tool", f"Invalid tool name: {call.name}")
        findings = findings_of(self._instance.tools[call.name], arguments)
        received, faults = arguments, findings if self._strict else ()
        is_listed = isinstance(self._instance, ListedTools)
        if is_listed or call.name in self._results:  # no code is there to turn down what the real tool would
            schema = self._instance.tools[call.name]
            received = as_received({call.name: converting(schema)}, call.name, arguments)
            faults = faults or findings_of(schema, received)
        if faults:
            message = f"Arguments for tool '{call.name}' break its schema: {'; '.join(faults)}"
            return _refuse(call, "invalid_arguments", message, findings)
        answer = _supplied(self._results.get(call.name, ()), received)
        if not answer and call.name in self._results and not is_listed:  # its author has said that it is not to run
            raise EnvironmentFailure(NO_RESULT)
        answer = answer or await self._instance.call(call.name, arguments)
        try:
            return AnsweredCall.model_validate(answer | dict(call) | {"findings": findings})
        except ValidationError:
            raise EnvironmentFailure("wrote to the sandbox's channel") from None

    async def replay(
        self, steps: Sequence[Step], match: Match = "record", unchecked: Collection[str] = ()
    ) -> AsyncIterator[Step]:
        """Makes the steps' calls again, and yields each step with what they gave this time. Raises ReplayFailure.

        A call that matches keeps its recorded result. Calls of `unchecked` tools that do not are left as they were.
        """
        for number, step in enumerate(steps, start=1):
            calls = []
            for recorded in step.calls:
                try:
                    calls.append(await self._call_again(number, recorded, match))
                except Divergence:
                    if recorded.name not in unchecked:
                        raise
                    calls.append(recorded)
            yield step.model_copy(update={"calls": tuple(calls)})

    async def _call_again(self, step: int, recorded: AnsweredCall, match: Match) -> AnsweredCall:
        if recorded.refusal and match == "transcript":  # under rules that may not be this toolbox's
            return recorded
        if self._instance and not self._instance.can_replay:
            raise ReplayFailure(f"the back end {self._instance.environment.backend} cannot make calls again")
        if recorded.harness_tool:  # what it did to the environment follows as calls of their own
            return recorded
        try:
            again = await self.call(Call(id=recorded.id, name=recorded.name, arguments=recorded.arguments))
        except EnvironmentFailure as error:
            if match != "record":
                raise
            raise Divergence(step, recorded.name, recorded.result, f"the environment failed: {error}") from None
        if match == "nothing":
            return again
        if difference := _difference(recorded, again, match):
            raise Divergence(step, recorded.name, *difference)
        return again.model_copy(update={"result": recorded.result, "real_result": recorded.real_result})

    def close(self) -> None:
        if self._instance:
            self._instance.close()


def _supplied(results: Sequence[SuppliedResult], arguments: dict[str, Any]) -> dict[str, Any] | None:
    for each in results:
        if all(name in arguments and arguments[name] == value for name, value in each.when.items()):
            return {"result": as_text(each.result if each.error is None else failure(each.error))}
    return None


def _difference(recorded: AnsweredCall, again: AnsweredCall, match: Match) -> tuple[str, str] | None:
    """What the record has and what came instead, unless they are the same."""
    if again.result != recorded.returned and (match == "record" or decoded(again.result) != decoded(recorded.returned)):
        return recorded.returned, again.result
    # A record may lack the changes between 0 and False, or 1 and True, and nothing can put them back on reading.
    unequal = tuple(each for each in again.changes if each.get("before", ...) != each.get("after", ...))
    if match == "record" and recorded.changes not in (again.changes, unequal):
        return f"state changes {json.dumps(recorded.changes)}", f"state changes {json.dumps(again.changes)}"
    return None


def _refuse(call: Call, refusal: str, message: str, findings: tuple[str, ...] = ()) -> AnsweredCall:
    result = as_text(failure(message))
    return AnsweredCall.model_validate(dict(call) | {"result": result, "refusal": refusal, "findings": findings})


def findings_of(schema: dict[str, Any], arguments: dict[str, Any]) -> tuple[str, ...]:
    # With an empty registry, a remote $ref is an error rather than a download.
    validator = Draft202012Validator(schema, registry=Registry())
    try:
        errors = [f"{error.json_path}: {error.message}" for error in validator.iter_errors(arguments)]
    except Exception as error:  # a faulty schema can raise anything
        errors = [f"the schema could not be applied: {type(error).__name__}"]
    return tuple(error[:MAX_FINDING_LENGTH] for error in errors)
