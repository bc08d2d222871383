"""Proves an environment under made-up calls: its schemas fit its methods, none raises, and it is deterministic."""

import contextlib
import functools
import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from jsonschema import Draft202012Validator, SchemaError

from ..core.messages import as_text
from ..sandbox.client import EnvironmentFailure, Inspection, Raised, Sandbox
from .backends import backend_of, open_instance
from .cases import Case, Environment, PathCall, Tool

ODD_TEXTS = ("", "no-such-thing", "2026-05-01", 'Zoë said "no".')
ODD_NUMBERS = (0, 1, 2, -1, 10**9)
MAX_NESTING = 4
USERS_OWN = (
    "functions",
    "mcp",
    "mcp-live",
    "shell",
)  # back ends whose tools were not written for a suite, and may well raise


class CallMaker:
    """Each argument has its declared type, since the sandbox converts to those. Its value may be anything."""

    def __init__(self, state: Any, seed: int) -> None:
        self._random = random.Random(seed)
        self._ids: list[str] = []
        self._texts: list[str] = []
        self._numbers: list[float] = []
        self._collect(state)

    def calls(self, tools: Sequence[Tool], each: int) -> list[PathCall]:
        """So many of each tool, in a random order."""
        made = [PathCall(name=tool.name, arguments=self._object(tool.parameters, 0)) for tool in [*tools] * each]
        self._random.shuffle(made)
        return made

    def _collect(self, value: Any) -> None:
        if isinstance(value, dict):
            self._ids += [key for key, part in value.items() if isinstance(part, dict)]
            value = list(value.values())
        if isinstance(value, list):
            for part in value:
                self._collect(part)
        elif isinstance(value, str):
            self._texts.append(value)
        elif type(value) in (int, float):
            self._numbers.append(value)

    def _object(self, schema: dict[str, Any], depth: int) -> dict[str, Any]:
        required, properties = schema.get("required", ()), schema.get("properties", {})
        given = [name for name in properties if name in required or self._random.random() < 0.5]
        return {name: self._value(properties[name], depth + 1) for name in given}

    def _value(self, schema: Any, depth: int) -> Any:
        draw = self._random
        schema = schema if isinstance(schema, dict) and depth < MAX_NESTING else {}
        if branches := schema.get("anyOf") or schema.get("oneOf"):
            branch = draw.choice(branches)
            schema = schema | branch if isinstance(branch, dict) else schema
        if schema.get("enum") and draw.random() < 0.9:
            return draw.choice(schema["enum"])
        declared = schema.get("type", "string")
        match draw.choice(declared) if isinstance(declared, list) else declared:
            case "integer":
                return int(self._one_of(self._numbers, ODD_NUMBERS))
            case "number":
                return self._one_of(self._numbers, ODD_NUMBERS)
            case "boolean":
                return draw.random() < 0.5
            case "array":
                return [self._value(schema.get("items"), depth + 1) for _ in range(draw.randrange(3))]
            case "object":
                return self._object(schema, depth)
            case "null":
                return None
        return self._one_of(self._ids, self._ids, self._ids, self._texts, ODD_TEXTS)

    def _one_of(self, *pools: Sequence[Any]) -> Any:
        return self._random.choice(self._random.choice([pool for pool in pools if pool]))


WORLDS, CALLS_OF_A_TOOL = 4, 5  # calls use records up, so several short series reach more code than a long one


@dataclass(frozen=True)
class Flaw:
    """Why a case or an environment is not proved."""

    rule: str
    message: str
    cause: str = ""  # shared by flaws that have one cure, though their messages differ


def has_own_tools(case: Case) -> bool:
    """Whether they are a user's, or have supplied results. What they do may then leave no trace in the state."""
    return bool(case.results or (case.world and case.world.backend in USERS_OWN))


def schema_flaws(environment: Environment) -> Iterator[Flaw]:
    for tool in environment.tools:
        if fault := _schema_fault(json.dumps(tool.parameters)):
            file = environment.filename or f"{environment.name}.json"
            yield Flaw("schemas_fit", f"{file}: tools: {tool.name}: parameters{fault}")


@functools.lru_cache(4096)  # validating takes milliseconds, and each case of an environment asks again
def _schema_fault(schema: str) -> str | None:
    try:
        Draft202012Validator.check_schema(json.loads(schema))
    except SchemaError as error:
        return f"{error.json_path[1:]}: is not valid JSON Schema: {error.message}"
    return None


async def environment_flaws(sandbox: Sandbox, environment: Environment, state: dict[str, Any]) -> list[Flaw]:
    """`state` is one that it should start from."""
    if flaws := list(schema_flaws(environment)):
        return flaws
    try:
        start, _, _ = await _make(sandbox, environment, state, [], seed=0)
    except EnvironmentFailure as failure:
        return [Flaw("starts", f"{environment.name} did not start: {failure}")]
    if (flaws := list(misfits(environment, start))) or environment.backend in USERS_OWN:
        return flaws
    found: dict[str, Flaw] = {}  # one for each line that raises
    for world in range(WORLDS):
        calls = CallMaker(start.state, world).calls(environment.tools, CALLS_OF_A_TOOL)
        try:
            own_start, answers, raisings = await _make(sandbox, environment, state, calls, seed=0)
            other_start, again, _ = await _make(sandbox, environment, state, calls, seed=1)
        except EnvironmentFailure as failure:
            return [Flaw("never_raises", f"Under generated calls, {environment.name} failed: {failure}")]
        for call, raised in raisings:
            place = "{2}, line {0}".format(*raised.frames[-1]) if raised.frames else call.name
            found.setdefault(place, Flaw("never_raises", f"{written(call)} raised {raised.error} ({place})."))
        differing = [written(call) for call, one, two in zip(calls, answers, again, strict=True) if one != two]
        if own_start.state != other_start.state:
            differing.insert(0, "the starting state")
        if differing and backend_of(environment).can_replay:
            found.setdefault("", Flaw("deterministic", f"Under another seed, {differing[0]} came out differently."))
    return list(found.values())


def written(call: PathCall) -> str:
    """As `play` takes it."""
    return f"{call.name} {as_text(call.arguments)}"


async def _make(
    sandbox: Sandbox, environment: Environment, state: dict[str, Any], calls: Sequence[PathCall], seed: int
) -> tuple[Inspection, list[dict[str, Any]], list[tuple[PathCall, Raised]]]:
    """The environment before the first call, each call's answer, and the calls that raised."""
    schemas = {tool.name: tool.parameters for tool in environment.tools}
    with contextlib.closing(await open_instance(sandbox, environment, state, schemas, seed)) as instance:
        start, answers, raisings = await instance.inspect(), [], []
        for call in calls:
            answers.append(answer := await instance.call(call.name, call.arguments))
            if answer.get("raised") and (raised := (await instance.inspect()).raised):
                raisings.append((call, raised))
    return start, answers, raisings


def misfits(environment: Environment, inspection: Inspection) -> Iterator[Flaw]:
    """Of the tools that were offered."""
    for tool in (tool for tool in environment.tools if tool.name in inspection.signatures):
        method, where = inspection.signatures[tool.name], f"{environment.name}.{tool.name}"
        declared, required = tool.parameters.get("properties", {}), tool.parameters.get("required", [])
        for name in declared:
            if name not in method.takes and not method.takes_any:
                yield Flaw("schemas_fit", f"{where} takes no argument {name}, which its schema declares.")
        for name in method.needs:
            if name not in declared or name not in required:
                yield Flaw("schemas_fit", f"{where} needs the argument {name}, which its schema does not require.")
