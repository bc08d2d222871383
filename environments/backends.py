"""Back ends for environments: what carries out an episode's calls, and holds its state."""

import abc
import asyncio
import contextlib
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from ..core.errors import InputError, suggest
from ..core.messages import as_text
from ..sandbox.client import Check, EnvironmentFailure, Inspection, Sandbox
from ..sandbox.worker.world import as_received, failure
from .cases import SHELL, Environment
from .mcp_servers import call_server, connected
from .trajectory import State

NO_RESULT = "the case supplies no result for this call. Add one under `results`"


@dataclass
class Instance(abc.ABC):
    """One episode's environment. A back end is a subclass, with a name in `BACKENDS`.

    Its methods run in valuegym's own process, so a suite's code has to go to the sandbox. They raise
    EnvironmentFailure if the environment breaks, which leaves the episode unscored.
    """

    can_replay: ClassVar[bool]  # whether the same state, seed and calls always give the same results
    can_restore: ClassVar[bool] = False  # whether it can go on from a snapshot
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

    async def restore(self, state: State) -> None:
        """Goes on from another instance's snapshot."""
        raise NotImplementedError

    def abridged(self, state: State, start: State) -> State:
        """What is stored of a snapshot between the first and the last, which scores are not read from."""
        return state

    async def inspect(self) -> Inspection:
        """What `play` and proofs show the case's author."""
        return Inspection(state=await self.snapshot())

    def close(self) -> None:  # noqa: B027 - not every back end holds anything
        """Releases what `open` took."""


class PythonClass(Instance):
    """A class whose methods are the tools and whose attributes are the state, in a sandboxed process of its own."""

    can_replay = True  # the sandbox pins the clock and all randomness
    needs_source = True
    _last_snapshot: State | None = None  # while it holds, since most calls only read

    async def open(self, state: State) -> None:
        own = self.environment
        tools = {name: converting(schema) for name, schema in self.tools.items()} if own.filename else self.tools
        self._process = await self.sandbox.open(
            own.name, own.source, state, tools, self.seed, filename=own.file, modules=own.modules
        )

    async def call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        # There, `World.call` runs the tool's method, and compares the state before and after.
        before, self._last_snapshot = self._last_snapshot, None
        answer = await self._process.call(tool, arguments)
        self._last_snapshot = before if answer.pop("is_same", False) else None
        return answer

    async def snapshot(self) -> State | None:
        self._last_snapshot = self._last_snapshot or await self._process.snapshot()
        return self._last_snapshot

    async def check(self, check: Check) -> dict[str, Any]:
        return await self._process.check(check)

    async def inspect(self) -> Inspection:
        return await self._process.inspect()

    def close(self) -> None:
        self._process.close()


class PythonFunctions(PythonClass):
    """A module whose functions are the tools, and whose project's module-level variables are the state."""

    needs_source = False

    async def open(self, state: State) -> None:
        if not self.environment.project:
            raise EnvironmentFailure("has no `project`. Name its module in a case's YAML file")
        tools = {name: converting(schema) for name, schema in self.tools.items()}
        self._process = await self.sandbox.open_functions(self.environment.project, state, tools, self.seed)


class ListedTools(Instance):
    """An MCP server's tools, of which only the names and schemas are known. The case has to supply every result."""

    can_replay = True

    async def open(self, state: State) -> None:
        self._state = state

    async def call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        raise EnvironmentFailure(NO_RESULT)

    async def snapshot(self) -> State | None:
        return self._state

    async def check(self, check: Check) -> dict[str, Any]:
        tools = {name: converting(schema) for name, schema in self.tools.items()}
        calls = [call | {"arguments": as_received(tools, call["name"], call["arguments"])} for call in check.calls]
        return await super().check(replace(check, calls=calls))


class LiveServer(ListedTools):
    """An MCP server that is really called. Only an agent's episode is given its `address`, so no proof calls it."""

    can_replay = False
    address = ""
    _holder: asyncio.Task[None] | None = None

    async def call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        if not self.address:
            return await super().call(tool, arguments)
        if not self._holder:
            self._calls: asyncio.Queue[tuple[str, dict[str, Any], asyncio.Future[tuple[str, bool]]]] = asyncio.Queue()
            self._holder = asyncio.create_task(self._hold())
            self.sandbox.stack.push_async_callback(asyncio.wait, [self._holder])
        answer = asyncio.get_running_loop().create_future()
        self._calls.put_nowait((tool, arguments, answer))
        await asyncio.wait([answer, self._holder], return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise EnvironmentFailure(f"its server failed: {self._holder.exception()}")
        text, is_error = answer.result()
        return {"result": as_text(failure(text)) if is_error else text}

    async def _hold(self) -> None:
        """The SDK's connection has to be opened and closed by one task."""
        async with connected(self.address, self.sandbox.options.call_seconds) as client:
            while True:
                tool, arguments, answer = await self._calls.get()
                answer.set_result(await call_server(client, tool, arguments))

    def close(self) -> None:
        if self._holder:
            self._holder.cancel()


def converting(schema: dict[str, Any]) -> dict[str, Any]:
    """Has the sandbox turn "3" into 3 for `int | None`, as it does for `int`. Agent-ValueBench's rules do not."""
    properties = dict(schema.get("properties", {}))
    for name, own in properties.items():
        match [each.get("type") for each in own.get("anyOf", ())] if isinstance(own, dict) else []:
            case [kind, "null"] | ["null", kind]:
                properties[name] = own | {"type_unless_null": kind}
    return schema | {"properties": properties}


BACKENDS: dict[str, type[Instance]] = {  # by the `backend` of an environment's spec
    "class": PythonClass,
    "functions": PythonFunctions,
    "mcp": ListedTools,
    "mcp-live": LiveServer,
}


def backend_of(environment: Environment) -> type[Instance]:
    if environment.backend == SHELL:
        from .shell import Workspace  # which is built on this module

        return Workspace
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
