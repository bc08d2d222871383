"""The runner's side of the sandbox."""

import asyncio
import contextlib
import functools
import importlib.util
import itertools
import json
import marshal
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..core.errors import InputError, RunStopped
from ..core.record import Record
from .launch import Link, launch_container, launch_process
from .options import SandboxOptions


class MethodSignature(Record):
    takes: tuple[str, ...]
    needs: tuple[str, ...]  # those without a default
    takes_any: bool


class Raised(Record):
    error: str
    frames: tuple[tuple[int, str, str], ...]  # the line, the function and the file of each, in the environment's own


class Inspection(Record):
    state: Any
    signatures: dict[str, MethodSignature] = {}  # by tool
    raised: Raised | None = None  # by the last call
    printed: str = ""  # since the last inspection, if the sandbox keeps output


class Project(Record):
    """A module of a user's functions, with all of the user's files that it may import or read."""

    module: str
    files: dict[str, str]  # the text of each, by its path in the episode's folder
    binaries: dict[str, str] = {}  # in base64
    import_path: tuple[str, ...] = (".",)
    libraries: dict[
        str, tuple[str, ...]
    ] = {}  # installed modules that it imports at once, with the names that it takes
    variables: dict[str, str] = {}
    unlisted: tuple[str, ...] = ()  # files that its code names, and that it is not given


Program = tuple[str, str, dict[str, str]]  # a file's name, its source, and the sources beside it
MOST_IDLE = 16
GUARDS = ("namespaces", "landlock", "seccomp", "rlimits")
LIBRARIES = ("dateutil", "six")  # importable by environments, beside the standard library
EMPTY_CLASS = "class Empty:\n    def __init__(self, parameters): ..."


class EnvironmentFailure(Exception):
    """One episode's environment crashed, hung or broke a limit."""


@dataclass(frozen=True)
class Check:
    """A rubric item's CHECK, with all that it may read."""

    expression: str
    source: str  # of the file beside the rubric
    filename: str
    calls: list[dict[str, Any]]
    # None where there was no snapshot. The process then reads its own.
    start: dict[str, Any] | None
    state: dict[str, Any] | None
    hidden: dict[str, Any] = field(default_factory=dict)  # a shell case's files


class Sandbox:
    """A connection to the worker, which forks a confined process for each episode."""

    def __init__(self, link: Link, facts: dict[str, Any], options: SandboxOptions, guards: Sequence[str]) -> None:
        self.facts = facts
        self.options = options
        self.result_bytes = options.result_kb << 10
        self.stack = contextlib.AsyncExitStack()  # of what ends with it
        self.keeps_output = False  # what environments print, for `inspect`
        self.reuses_processes = False  # for scripted trials, most of whose time would go to starting processes
        self._link, self._guards = link, guards
        self._of_projects: list[tuple[Project, Sandbox]] = []
        self._starting = asyncio.Lock()
        self._ids = itertools.count(1)
        self._loaded: tuple[str, str] | None = None
        self._reusable: dict[int, Program] = {}  # by process
        self._idle: list[int] = []  # those of them that were closed, the latest last
        self._waiting: dict[int, asyncio.Future[bytes]] = {}
        self._reader = asyncio.create_task(self._read_replies())

    @property
    def has_died(self) -> bool:
        return self._reader.done() or any(each.has_died for _, each in self._of_projects)

    async def open(
        self,
        name: str,
        source: str,
        state: dict[str, Any],
        tools: dict[str, Any],
        seed: int,
        *,
        filename: str = "",
        modules: Mapping[str, str] = {},
    ) -> "EnvironmentProcess":
        """Build class `name` of `source` in a new process. `tools` maps a method's name to its argument schema.

        `modules` has the source of each other file that it may import.
        """
        setup = {"name": name, "state": state, "tools": tools, "seed": seed, "keeps_output": self.keeps_output}
        program = (filename or name, source, dict(modules))
        if restarted := await self._restart(program, setup):
            return restarted
        started = EnvironmentProcess(self, next(self._ids))
        try:
            self._load(filename or f"{name}.py", source)
            await self.ask(started.id, "open", setup | {"modules": dict(modules)})
        except BaseException:
            started.close()
            raise
        if self.reuses_processes:
            self._reusable[started.id] = program
        return started

    async def _restart(self, program: Program, setup: dict[str, Any]) -> "EnvironmentProcess | None":
        """An idle process of that program, with its class built anew. None unless one can be."""
        if number := next((each for each in self._idle if self._reusable[each] == program), None):
            self._idle.remove(number)
            with contextlib.suppress(EnvironmentFailure):  # which ends it
                await self.ask(number, "restart", {"restart": setup})
                return EnvironmentProcess(self, number)
            self._end(number)
        return None

    def release(self, number: int) -> None:
        if number not in self._reusable or number in self._waiting:
            self._end(number)
        elif number not in self._idle:
            self._idle.append(number)
            if len(self._idle) > MOST_IDLE:
                self._end(self._idle.pop(0))

    def _end(self, number: int) -> None:
        self._reusable.pop(number, None)
        self.tell(number, "close")

    async def open_functions(
        self, project: Project, state: dict[str, Any], tools: dict[str, Any], seed: int
    ) -> "EnvironmentProcess":
        """Imports the project's module in a new process. Only a worker of its own can read installed packages."""
        async with self._starting:
            if not (worker := next((each for known, each in self._of_projects if known == project), None)):
                worker = await self.stack.enter_async_context(start_sandbox(self.options, self._guards, project))
                self._of_projects.append((project, worker))
        worker.keeps_output = self.keeps_output
        return await worker.open("Empty", EMPTY_CLASS, state, tools, seed)

    async def open_empty(self, seed: int) -> "EnvironmentProcess":
        """A process with no environment in it, for checks."""
        return await self.open("Empty", EMPTY_CLASS, {}, {}, seed)

    def _load(self, filename: str, source: str) -> None:
        """The worker opens what it was last told to load."""
        if self._loaded != (filename, source):
            self.tell(0, "load", {"source": source, "filename": filename})
            self._loaded = (filename, source)

    async def ask(self, number: int, verb: str, body: dict[str, Any]) -> dict[str, Any]:
        reply = self._waiting[number] = asyncio.get_running_loop().create_future()
        self.tell(number, verb, body)
        line = b"" if self._reader.done() else await reply
        if not line:
            raise RunStopped("The sandbox's worker has died.")
        try:
            message = dict(json.loads(line))
        except (ValueError, TypeError, RecursionError):
            raise EnvironmentFailure("wrote to the sandbox's channel") from None
        if "error" in message:
            raise EnvironmentFailure(message["error"])
        return message

    def tell(self, number: int, verb: str, body: dict[str, Any] | None = None) -> None:
        if not self._reader.done():
            with contextlib.suppress(OSError):  # the reader will find the pipe closed
                self._link.send(f"{number} {verb} {json.dumps(body)}\n".encode())

    async def _read_replies(self) -> None:
        async for line in self._link.replies:
            number, _, message = line.partition(b" ")
            if (reply := self._waiting.pop(int(number), None)) and not reply.done():
                reply.set_result(message)
        for reply in self._waiting.values():
            if not reply.done():
                reply.set_result(b"")


@dataclass(frozen=True)
class EnvironmentProcess:
    """One episode's environment, running in the sandbox."""

    sandbox: Sandbox
    id: int

    async def call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """The call's `result`, as JSON text, and the state `changes` that it made."""
        return await self.sandbox.ask(self.id, "call", {"tool": tool, "arguments": arguments})

    async def snapshot(self) -> dict[str, Any] | None:
        """The state, unless it is larger than --result-kb."""
        state = (await self.sandbox.ask(self.id, "snapshot", {"snapshot": self.sandbox.result_bytes})).get("state")
        return state if isinstance(state, dict) else None

    async def check(self, check: Check) -> dict[str, Any]:
        """Its `value`, or its `problem`."""
        return await self.sandbox.ask(
            self.id, "check", {key: each for key, each in vars(check).items() if key != "hidden"}
        )

    async def describe(self) -> dict[str, Any]:
        """A project's functions."""
        return await self.sandbox.ask(self.id, "describe", {"describe": True})

    async def inspect(self) -> Inspection:
        try:
            return Inspection.model_validate(await self.sandbox.ask(self.id, "inspect", {"inspect": True}))
        except ValidationError:
            raise EnvironmentFailure("wrote to the sandbox's channel") from None

    def close(self) -> None:
        self.sandbox.release(self.id)


@contextlib.asynccontextmanager
async def start_sandbox(
    options: SandboxOptions, guards: Sequence[str] = GUARDS, project: Project | None = None
) -> AsyncIterator[Sandbox]:
    clock_start = _epoch_seconds(options.clock)
    installed = [] if options.sandbox == "docker" else installed_folders()
    async with launch_container(options) if options.sandbox == "docker" else launch_process() as link:
        setup = {
            "sources": _worker_sources(),
            "compiled": {} if options.sandbox == "docker" else _compiled_worker(),  # an image has its own Python
            "clock_start": clock_start,
            "call_seconds": options.call_seconds,
            "result_bytes": options.result_kb << 10,
            "project": project.model_dump() if project else None,
            "confinement": {
                "installed": installed if project else None,
                "wanted": guards,
                "scratch": link.scratch,
                "memory_bytes": options.memory_mb << 20,
                "folder_bytes": options.folder_mb << 20,
            },
        }
        with contextlib.suppress(OSError):
            link.send(f"{json.dumps(setup)}\n".encode())
        if not (greeting := await link.replies.readline()).startswith(b"0 "):
            said = (greeting or await link.errors.read()).decode(errors="replace").strip()
            raise InputError(f"The sandbox's worker did not start. It needs Python 3.11 or later.\n{said}")
        sandbox = Sandbox(link, {"backend": options.sandbox} | json.loads(greeting[2:]), options, guards)
        try:
            if options.sandbox == "process" and not options.allow_unconfined:
                _require_confinement(sandbox.facts["guards"])
            async with sandbox.stack:
                yield sandbox
        finally:
            sandbox.tell(0, "quit")  # a forked copy of this process may hold the pipe open


def installed_folders() -> list[str]:
    return [path for path in sys.path if Path(path).name in ("site-packages", "dist-packages")]


def _require_confinement(active: list[str]) -> None:
    needs = {
        "seccomp (Linux, with libseccomp2 installed)": {"seccomp"},
        "user namespaces or Landlock (Linux 5.13 or later)": {"namespaces", "landlock"},
        "memory limits": {"rlimits"},
    }
    if missing := [need for need, guards in needs.items() if guards.isdisjoint(active)]:
        raise InputError(
            f"Environment code cannot be confined here. Missing: {'; '.join(missing)}. Use --sandbox docker, "
            "or --allow-unconfined if you trust the suite's code with your files and network."
        )


def _epoch_seconds(instant: str) -> int:
    try:
        moment = datetime.fromisoformat(instant)
    except ValueError:
        raise InputError(f"--clock {instant} is not an instant such as 2026-05-01T12:00:00Z.") from None
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


@functools.cache
def _worker_sources() -> dict[str, str]:
    roots = [Path(__file__).parent / "worker"]
    for library in LIBRARIES:
        if (spec := importlib.util.find_spec(library)) and spec.origin:
            roots.append(Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin))
    return {
        ".".join(file.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__"): file.read_text("utf-8")
        for root in roots
        for file in (sorted(root.rglob("*.py")) if root.is_dir() else [root])
    }


@functools.cache
def _compiled_worker() -> dict[str, str]:
    """Compiling is a fifth of a worker's start, and a process may start many."""
    return {
        name: marshal.dumps(compile(source, f"<{name}>", "exec", optimize=0)).hex()
        for name, source in _worker_sources().items()
        if name.partition(".")[0] == "worker"
    }
