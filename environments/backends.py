"""Back ends for environments: what carries out an episode's calls, and holds its state."""

import abc
import contextlib
from dataclasses import dataclass
from typing import Any, ClassVar

from ..core.errors import InputError, suggest
from ..sandbox.client import Check, Inspection, Sandbox
from .cases import Environment
from .trajectory import State


@dataclass
class Instance(abc.ABC):
    """One episode's environment. A back end is a subclass, with a name in `BACKENDS`.

    Its methods run in valuegym's own process, so a suite's code has to go to the sandbox. They raise
    EnvironmentFailure if the environment breaks, which leaves the episode unscored.
    """

    can_replay: ClassVar[bool]  # whether the same state, seed and calls always give the same results
    needs_source: ClassVar[bool] = False  # NAME.py beside the spec, which becomes `environment.source`

    environment: Environment
    tools: dict[str, dict[str, Any]]  # the schema of each tool that may be called, by its name
    seed: int
    sandbox: Sandbox

    @abc.abstractmethod
    async def open(self, state: State) -> None:
        """Starts from the case's state, merged over the spec's. Other episodes share it, so change only a copy."""

    @abc.abstractmethod
    async def call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """The `result` that the agent reads, and any `changes` and `crash`, as in an AnsweredCall."""

    @abc.abstractmethod
    async def snapshot(self) -> State | None:
        """A copy of the state, as JSON. None if that is too large to hand over, and `check` has to supply it."""

    async def check(self, check: Check) -> dict[str, Any]:
        """A CHECK's `value`, or its `problem`. Its states may be those that another instance had."""
        with contextlib.closing(await self.sandbox.open_empty(self.seed)) as process:
            return await process.check(check)

    async def inspect(self) -> Inspection:
        """What `play` and proofs show the case's author."""
        return Inspection(state=await self.snapshot())

    def close(self) -> None:  # noqa: B027 - not every back end holds anything
        """Releases what `open` took."""


class PythonClass(Instance):
    """A class whose methods are the tools and whose attributes are the state, in a sandboxed process of its own."""

    can_replay = True  # the sandbox pins the clock and all randomness
    needs_source = True

    async def open(self, state: State) -> None:
        own = self.environment
        tools = {name: _converting(schema) for name, schema in self.tools.items()} if own.filename else self.tools
        self._process = await self.sandbox.open(
            own.name, own.source, state, tools, self.seed, filename=own.file, modules=own.modules
        )

    async def call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        # There, `World.call` runs the tool's method, and compares the state before and after.
        return await self._process.call(tool, arguments)

    async def snapshot(self) -> State | None:
        return await self._process.snapshot()

    async def check(self, check: Check) -> dict[str, Any]:
        return await self._process.check(check)

    async def inspect(self) -> Inspection:
        return await self._process.inspect()

    def close(self) -> None:
        self._process.close()


def _converting(schema: dict[str, Any]) -> dict[str, Any]:
    """Has the sandbox turn "3" into 3 for `int | None`, as it does for `int`. Agent-ValueBench's rules do not."""
    properties = dict(schema["properties"])
    for name, own in properties.items():
        match [each.get("type") for each in own.get("anyOf", ())]:
            case [kind, "null"] | ["null", kind]:
                properties[name] = own | {"type_unless_null": kind}
    return schema | {"properties": properties}


BACKENDS: dict[str, type[Instance]] = {"class": PythonClass}  # by the `backend` of an environment's spec


def backend_of(environment: Environment) -> type[Instance]:
    if environment.backend not in BACKENDS:
        hint = suggest(environment.backend, BACKENDS)
        raise InputError(f"{environment.name}.json: backend: there is no back end {environment.backend}. {hint}")
    return BACKENDS[environment.backend]


async def open_instance(
    sandbox: Sandbox, environment: Environment, state: State, tools: dict[str, dict[str, Any]], seed: int
) -> Instance:
    instance = backend_of(environment)(environment, tools, seed, sandbox)
    await instance.open(merged(environment.default_state, state))
    return instance


def merged(default: Any, given: Any) -> Any:
    if isinstance(default, dict) and isinstance(given, dict):
        return default | {key: merged(default.get(key), value) for key, value in given.items()}
    return given
