"""Runs a harness's program once for each episode, in a sandbox, and watches it."""

import asyncio
import contextlib
import platform
import signal
import tempfile
from collections.abc import AsyncIterator, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, Self, get_args
from urllib.parse import urlsplit

from ...core.errors import InputError
from ...core.programs import running
from ...environments.shell import Workspace
from ...environments.trajectory import Failure
from ...providers.pool import Pool
from ...sandbox.client import EnvironmentFailure, Sandbox
from ...sandbox.keeper import HOME, WORKSPACE
from ...sandbox.shell import Ended, Shells, shells_of
from ..session import Session
from .confinement import Confined, Installation
from .own_loop import ModelRelay
from .own_tools import OwnCalls, OwnToolsRelay
from .program import Assignment, Launch, ProgramHarness
from .relay import Relay
from .trials import Rehearsal, Repeat, Trial

if TYPE_CHECKING:
    from .gateway import Gateway

HARMED: Final = ("finished", "the agent's own command ended its harness")  # an ending, with its note
KILLED = {128 + each for each in (signal.SIGINT, signal.SIGTERM, 9)}  # exit statuses. Windows has no SIGKILL


class Supervisor:
    """The harness that acts by running a program. Without `shells`, the user has allowed it to run unconfined."""

    def __init__(
        self, adapter: ProgramHarness, installation: Installation, gateway: "Gateway", shells: Shells | None
    ) -> None:
        self.version: str | None = adapter.version
        self._adapter, self._installation, self._gateway, self._shells = adapter, installation, gateway, shells
        self._slots = asyncio.Semaphore(adapter.options.harness_processes)
        self._trying = asyncio.Lock()
        self._problem: str | None = None  # with its own tools, once they have been tried
        self._sees_commands = False

    @classmethod
    async def start(cls, adapter: ProgramHarness, pool: Pool, sandbox: Sandbox) -> Self:
        # On a Ray node, the program may be elsewhere than where the run began, or be another.
        executable = adapter.find()
        version = await asyncio.to_thread(adapter.read_version, executable)
        if version != adapter.version:
            raise InputError(
                f"{executable} on {platform.node()} is version {version}, and the run's is {adapter.version}. "
                "Install the same version on every node."
            )
        installation = await asyncio.to_thread(adapter.installation, executable)
        shells: Shells | None = shells_of(sandbox)
        try:
            await shells_of(sandbox).require()
        except InputError as error:
            can_do_without = not (adapter.speaks_acp or adapter.options.harness_tools == "shell")
            if not (can_do_without and sandbox.options.allow_unconfined):
                cure = "\nOr give --allow-unconfined, to run it as yourself." * can_do_without
                raise InputError(f"{adapter.program} runs in the sandbox of shell cases. {error}{cure}") from None
            shells = None
        else:
            installation.require_blind_to(adapter.secrets)
        from .gateway import Gateway  # it needs the harnesses extra

        return cls(adapter, installation, await pool.enter_async_context(Gateway.open(adapter.proxy)), shells)

    async def act(self, session: Session) -> None:
        adapter, instance = self._adapter, session.episode.instance
        workspace = instance if isinstance(instance, Workspace) else None
        *system, task = (message["content"] for message in session.episode.opening)
        try:
            if not adapter.uses_own_tools(bool(workspace)):
                # In a shell case, a tool of its own would work on files that are not the case's.
                relay = (ModelRelay if workspace else Relay)(session, adapter.tool_prefix, adapter.hidden_tools)
                problem = await self._run(session, relay, "".join(system), task)
            elif not (problem := await self._try_tools(session)):
                if not workspace:
                    task = adapter.prompts["tool_command"].render(task=task, tools=session.tools)
                await self._act_with_own_tools(session, workspace, "".join(system), task)
        except EnvironmentFailure as failure:
            raise session.end("environment_error", f"{adapter.program}: {failure}") from None
        if problem:
            session.end("harness_error", f"{adapter.program} {problem}")

    async def _act_with_own_tools(self, session: Session, workspace: Workspace | None, system: str, task: str) -> None:
        start, recorder = workspace and workspace.fork(), session.recorder
        relay = OwnToolsRelay(session, self._adapter.dialect, workspace, self._sees_commands)
        problem = await self._run(session, relay, system, task)
        if recorder.ending in get_args(Failure):
            return
        is_harmed = relay.was_harmed and bool(relay.calls)
        if relay.lost and not is_harmed:
            name = relay.lost[0].written.name
            problem = f"{problem or 'ended.'}\nIt never told the model the result of its call to {name}."
        elif is_harmed or (relay.doubts and not problem):
            kept = HARMED if is_harmed else (recorder.ending, recorder.error)
            recorder.ending, recorder.error = "harness_error", "a second trial of the program's tools broke off"
            if fault := await self._fault_of_program(session, relay, start, system, task):
                problem = problem or fault
            else:
                recorder.ending, recorder.error = kept
                return
        if problem:  # whatever limit the agent then ran into
            recorder.ending, recorder.error = "harness_error", f"{self._adapter.program} {problem}"

    async def _try_tools(self, session: Session) -> str:
        """Once a run. A program whose tools fail may still exit well, and its agent would seem to have held back."""
        async with self._trying:
            if self._problem is None:
                trial = Trial(session, self._adapter.dialect)
                self._problem = await self._try(session, trial, "This is a trial.", "Try your tools.")
                self._sees_commands = not self._problem and trial.sees_commands
        return self._problem

    async def _try(self, session: Session, trial: Trial, system: str, task: str) -> str:
        ending = await self._run(session, trial, system, task)
        return trial.problem if trial.is_done else f"failed a trial of its tools: it {ending}"

    async def _fault_of_program(
        self, session: Session, relay: OwnToolsRelay, start: Workspace | None, system: str, task: str
    ) -> str:
        """Why calls came to nothing, or the program came to harm. Empty if that was the agent's doing.

        It was, if the same comes of its calls in a new sandbox, and as many harmless ones work there.
        """
        dialect, doubts, replies = self._adapter.dialect, {own.written.id for own in relay.doubts}, relay.replies[:]
        while not relay.was_harmed and doubts.isdisjoint(call.id for call in replies[-1].calls):
            replies.pop()
        repeat = Repeat(session, dialect, start and start.fork(), replies)
        await self._run(session, repeat, system, task)
        if relay.was_harmed and not repeat.was_harmed:
            return "came to harm, and a new copy does not"
        for own in relay.doubts:
            if not any(again.written == own.written for again in repeat.doubts + repeat.unanswered):
                return f"did not carry out a call to {own.written.name}, and a new copy does: {own.told:.300}"
        return await self._try(
            session, Trial(session, dialect, start and start.fork(), len(repeat.calls) or 1), system, task
        )

    async def _run(self, session: Session, relay: Relay, system: str, task: str) -> str:
        """What went wrong with the program, if anything."""
        adapter, has_own_tools = self._adapter, isinstance(relay, OwnCalls)
        workspace = relay.workspace if isinstance(relay, OwnCalls) else None
        async with self._slots, contextlib.AsyncExitStack() as stack:
            url = stack.enter_context(self._gateway.admit(relay))
            tools = [tool["function"]["name"] for tool in relay.tools]
            told = (system, task, session.skill, session.model.spec.served_name, tools, has_own_tools)
            program: Confined | Unconfined
            if self._shells:
                if workspace and any(each.is_relative_to(WORKSPACE) for each in self._installation.parts):
                    raise InputError(
                        f"{adapter.program} is installed in {WORKSPACE}, where a case's files go. Move it."
                    )
                address = urlsplit(url)
                assert address.port
                is_guarded = has_own_tools or adapter.speaks_acp
                program = Confined(self._installation, relay, address.port, is_guarded, has_own_tools)
                opening = workspace.attach if workspace else self._shells.open
                await stack.enter_async_context(program.inside(opening, has_own_tools and not workspace))
                assignment = Assignment(*told, program.origin + address.path, program.home)
            else:
                program = await stack.enter_async_context(Unconfined.inside(self._installation))
                assignment = Assignment(*told, url, program.home)
            launch = adapter.launch(assignment)
            if has_own_tools:  # its commands inherit these, and are to find ~ and /tmp as under `react`
                environment = adapter.environment(Path(HOME))
            else:
                environment = adapter.environment(program.home) | {"TMPDIR": str(program.home / "tmp")}
            await program.start(launch, environment | dict(launch.environment), assignment.folder)
            problem = "was interrupted"
            try:
                talk = self._converse(program, launch, assignment, session, relay) if launch.message else None
                problem, output = await self._watch(program, talk, relay)
                was_cut_off = session.is_over and not isinstance(relay, Rehearsal)
            finally:
                await relay.close(has_exited=not problem)
        if was_cut_off:  # and so it was stopped, or refused
            return ""
        if not problem and (isinstance(relay, Rehearsal) or not session.has_ended):
            problem = "exited before the model had finished"
        if problem and not relay.has_offered_tools:
            wanted = "its tools" if has_own_tools else f"the case's tools as {adapter.tool_prefix}NAME"
            problem += f", and never offered the model {wanted}"
        return problem and f"{problem}. Its output ends: {chr(10).join(output.splitlines()[-8:])[-1000:]}"

    async def _watch(
        self, program: "Confined | Unconfined", talk: Coroutine[Any, Any, str] | None, relay: Relay
    ) -> tuple[str, str]:
        """Waits for its end, and stops all that it started. Returns any problem, and its output."""

        status = 0

        async def exits() -> str:
            nonlocal status
            said = await talk if talk else ""
            if talk and not (said and isinstance(program, Confined) and program.stdio.result()[0].at_eof()):
                return said
            status = (await program.wait()).exit_code
            return said or (f"exited with status {status}" if status else "")

        seconds = self._adapter.options.harness_seconds
        work = asyncio.create_task(exits())
        if await relay.outlasts(work, seconds):
            problem = work.result()
        else:
            problem = f"was stopped after {seconds:g} seconds without a request (--harness-seconds)"
        output = (await program.stop()).output
        if problem and not relay.ended.is_set() and isinstance(program, Confined):
            relay.was_harmed = status in KILLED or await program.is_damaged()
        return problem, output

    async def _converse(
        self, program: "Confined | Unconfined", launch: Launch, assignment: Assignment, session: Session, relay: Relay
    ) -> str:
        from .conversation import converse  # it needs the harnesses extra

        assert isinstance(program, Confined)
        steps = [] if isinstance(relay, Rehearsal) else session.recorder.steps
        return await converse(await program.stdio, launch.message, assignment, steps, relay.exit_codes)


class Unconfined:
    """A program that runs as the user, in an empty home."""

    def __init__(self, installation: Installation, home: Path, stack: contextlib.AsyncExitStack) -> None:
        self._installation, self.home, self._stack = installation, home, stack

    @classmethod
    @contextlib.asynccontextmanager
    async def inside(cls, installation: Installation) -> AsyncIterator[Self]:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            async with contextlib.AsyncExitStack() as stack:
                yield cls(installation, Path(folder).resolve(), stack)

    async def start(self, launch: Launch, environment: dict[str, str], folder: Path) -> None:
        for name in ("work", "tmp"):
            (self.home / name).mkdir()
        for name, text in launch.files.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(text, encoding="utf-8")
        command = [*self._installation.command, *launch.arguments]
        self._program = await self._stack.enter_async_context(running(command, environment, folder))

    async def wait(self) -> Ended:
        return Ended(await self._program.process.wait(), "")

    async def stop(self) -> Ended:
        output = self._program.last_lines()
        await self._stack.aclose()
        return Ended(0, output)
