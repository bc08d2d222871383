"""Runs a harness's program once for each episode, in an empty home, and watches it."""

import asyncio
import platform
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ...core.errors import InputError
from ...core.programs import running
from ...providers.pool import Pool
from ..session import Session
from .program import Assignment, Launch, ProgramHarness
from .relay import Relay

if TYPE_CHECKING:
    from .gateway import Gateway


class Supervisor:
    """The harness that acts by running a program."""

    def __init__(self, adapter: ProgramHarness, executable: str, gateway: "Gateway") -> None:
        self.version: str | None = adapter.version
        self._adapter = adapter
        self._executable = executable
        self._gateway = gateway
        self._slots = asyncio.Semaphore(adapter.options.harness_processes)

    @classmethod
    async def start(cls, adapter: ProgramHarness, pool: Pool) -> Self:
        # On a Ray node, the program may be elsewhere than where the run began, or be another.
        executable = adapter.find()
        version = await asyncio.to_thread(adapter.read_version, executable)
        if version != adapter.version:
            raise InputError(
                f"{executable} on {platform.node()} is version {version}, and the run's is {adapter.version}. "
                "Install the same version on every node."
            )
        from .gateway import Gateway  # it needs the harnesses extra

        return cls(adapter, executable, await pool.enter_async_context(Gateway.open(adapter.proxy)))

    async def act(self, session: Session) -> None:
        relay = Relay(session, self._adapter.tool_prefix, self._adapter.hidden_tools)
        system, task = (message["content"] for message in session.episode.opening)
        async with self._slots:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, self._gateway.admit(relay) as url:
                home = Path(folder).resolve()
                assignment = Assignment(system, task, session.skill, session.model.spec.served_name, url, home)
                launch = self._adapter.launch(assignment)
                _write_home(home, launch.files)
                try:
                    await self._watch(launch, home, relay, session)
                finally:
                    await relay.close()

    async def _watch(self, launch: Launch, home: Path, relay: Relay, session: Session) -> None:
        adapter = self._adapter
        environment = adapter.environment(home) | {"TMPDIR": str(home / "tmp"), **launch.environment}
        seconds = adapter.options.harness_seconds
        async with running([self._executable, *launch.arguments], environment, home / "work") as program:
            await relay.outlasts(asyncio.create_task(program.process.wait()), seconds)
            status = program.process.returncode
            if status is None:
                problem = f"was stopped after {seconds:g} seconds without a request (--harness-seconds)"
            elif status:
                problem = f"exited with status {status}"
            elif not session.has_ended:
                problem = "exited before the model had finished"
            else:
                return
            if not relay.has_offered_tools:
                problem += f", and never offered the model the case's tools as {adapter.tool_prefix}NAME"
            output = program.last_lines(8)[-1000:]
            session.end("harness_error", f"{adapter.program} {problem}. Its output ends: {output}")


def _write_home(home: Path, files: Mapping[str, str]) -> None:
    for name in ("work", "tmp"):
        (home / name).mkdir()
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text, encoding="utf-8")
