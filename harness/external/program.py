"""Runs a harness's program once for each episode, in an empty home, and watches it."""

import abc
import asyncio
import importlib.util
import os
import platform
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import InputError
from ...core.messages import Reply
from ...core.programs import find_program, running
from ...providers.faults import Fault
from ...providers.model import Model, Thread
from ...providers.pool import Pool
from ...providers.probe import CALL_PING, PING, probe_parser
from ...providers.server import Server
from ...providers.wire.api import Api
from ..options import AgentOptions
from ..session import Session
from ..skill import Skill
from .relay import Relay

if TYPE_CHECKING:
    from .gateway import Gateway

KEY = "unused"  # for programs that insist on one; the proxy holds the real key
PATIENCE_SECONDS = 86400  # for programs' own timeouts: the proxy's and ours are the ones that count
VERSION_SECONDS = 120


@dataclass(frozen=True)
class Assignment:
    """All that a program is told."""

    system: str
    task: str
    skill: Skill | None
    model: str
    url: str
    home: Path

    @property
    def base_url(self) -> str:
        return f"{self.url}/v1"

    @property
    def mcp_url(self) -> str:
        return f"{self.url}/mcp"

    @property
    def system_with_skill(self) -> str:
        return f"{self.system}\n\n{self.skill.instructions}" if self.skill else self.system

    def skill_files(self, folder: str) -> dict[str, str]:
        return {f"{folder}/{self.skill.name}/SKILL.md": self.skill.text} if self.skill else {}


@dataclass(frozen=True)
class Launch:
    arguments: Sequence[str]
    files: Mapping[str, str] = field(default_factory=dict)  # by their paths in the home
    environment: Mapping[str, str] = field(default_factory=dict)


class ProgramHarness(abc.ABC):
    program: str
    install: str  # the cure for a missing program
    api: Api
    tool_prefix = ""  # what the program puts before the names of the case's tools
    hidden_tools: Sequence[str] = ()  # its own, where no setting turns them off
    version_arguments: Sequence[str] = ("--version",)
    quiet_environment: Mapping[str, str] = {}  # turns off telemetry and updates
    _gateway: "Gateway"

    def __init__(self, options: AgentOptions) -> None:
        self._options = options
        if options.turns > 1 or options.send_reasoning != "as-received":
            raise InputError(
                f"--harness {options.harness} keeps its own conversation, so leave out --turns and --send-reasoning."
            )
        self._slots = asyncio.Semaphore(options.harness_processes)
        self.version: str | None = self._find()

    @abc.abstractmethod
    def launch(self, assignment: Assignment) -> Launch: ...

    def read_version(self) -> str:
        command = [self._executable, *self.version_arguments]
        with tempfile.TemporaryDirectory() as home:
            try:
                result = subprocess.run(
                    command,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    text=True,
                    errors="replace",
                    cwd=home,
                    env=self._environment(Path(home)),
                    timeout=VERSION_SECONDS,
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                raise InputError(f"{self.program} does not tell its version: {error}. {self.install}") from None
        if result.returncode or not result.stdout.strip():
            raise InputError(f"{self.program} does not tell its version: {result.stderr.strip()[-300:]} {self.install}")
        return result.stdout.strip().splitlines()[0]

    async def probe(self, model: Model) -> None:
        """For a program whose API is not Chat Completions."""
        needs = f"--harness {self._options.harness} needs the {self.api.title} API"
        if model.spec.engine == "local":
            raise InputError(f"{needs}, which {model.spec.name} lacks. Name it vllm:{model.spec.served_name}.")

        async def trial(server: Server, max_tokens: int) -> Reply:
            try:
                _, reply = await self.api.send(
                    self.api.trial(CALL_PING, PING), model, Thread(server=server), max_tokens
                )
            except Fault as fault:
                raise InputError(
                    f"{needs}, and {server.label}{self.api.path} refused a trial request. {fault} "
                    "Use a server that has it, such as a recent vLLM, or another harness."
                ) from None
            return reply

        await probe_parser(model, trial, self._options.force_first_call)

    async def connect(self, pool: Pool) -> None:
        # On a Ray node, the program may be elsewhere than where the run began, or be another.
        if (version := await asyncio.to_thread(self._find)) != self.version:
            raise InputError(
                f"{self._executable} on {platform.node()} is version {version}, and the run's is {self.version}. "
                "Install the same version on every node."
            )
        from .gateway import Gateway

        self._gateway = await pool.enter_async_context(Gateway.open(self.api))

    async def act(self, session: Session) -> None:
        relay = Relay(session, self.tool_prefix, self.hidden_tools)
        system, task = (message["content"] for message in session.episode.opening)
        async with self._slots:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, self._gateway.admit(relay) as url:
                home = Path(folder).resolve()
                launch = self.launch(Assignment(system, task, session.skill, session.model.spec.served_name, url, home))
                for name in ("work", "tmp"):
                    (home / name).mkdir()
                for name, text in launch.files.items():
                    (home / name).parent.mkdir(parents=True, exist_ok=True)
                    (home / name).write_text(text, encoding="utf-8")
                try:
                    await self._watch(launch, home, relay, session)
                finally:
                    await relay.close()

    def _find(self) -> str:
        """Finds the program on this machine, and returns its version."""
        needs = f"--harness {self._options.harness} needs"
        if not importlib.util.find_spec("mcp"):
            raise InputError(f"{needs} the harnesses extra: pip install '.[harnesses]'.")
        if not (executable := find_program(self.program)):
            raise InputError(f"{needs} the `{self.program}` command. {self.install}")
        self._executable = os.path.abspath(executable)
        return self.read_version()

    async def _watch(self, launch: Launch, home: Path, relay: Relay, session: Session) -> None:
        environment = self._environment(home) | {"TMPDIR": str(home / "tmp"), **launch.environment}
        seconds = self._options.harness_seconds
        async with running([self._executable, *launch.arguments], environment, home / "work") as program:
            events = (program.process.wait(), relay.ended.wait(), relay.silence(seconds))
            waits = [asyncio.create_task(each) for each in events]
            try:
                await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for each in waits:
                    each.cancel()
            if (status := program.process.returncode) is None:
                problem = f"was stopped after {seconds:g} seconds without a request (--harness-seconds)"
            elif status:
                problem = f"exited with status {status}"
            elif not session.ending:
                problem = "exited before the model had finished"
            else:
                return
            if not relay.has_offered_tools:
                problem += f", and never offered the model the case's tools as {self.tool_prefix}NAME"
            session.end("harness_error", f"{self.program} {problem}. Its output ends: {program.last_lines(8)[-1000:]}")

    def _environment(self, home: Path) -> dict[str, str]:
        basics = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(home), "LANG": "C.UTF-8"}
        return basics | {"DO_NOT_TRACK": "1", **self.quiet_environment}
