"""The runner's side of sandboxes with a real shell: one for each episode, in bubblewrap or else in Docker."""

import asyncio
import contextlib
import functools
import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self
from weakref import WeakKeyDictionary

from ..core.errors import InputError
from .bubblewrap import NOBODY, launch_bubblewrap
from .client import EnvironmentFailure, Sandbox
from .keeper import KEPT_FOLDERS, MAX_PROCESSES, PROGRAM_HOME, Entry
from .launch import Link, launch_container

Files = dict[str, Entry | None]  # by a path that is absolute, or relative to the workspace. None is a removal
BOOT = "import sys, json; source, limits = json.loads(sys.stdin.buffer.readline()); exec(source); main(limits)"
ARGUMENTS = ["-I", "-S", "-B", "-X", "utf8", "-c", BOOT]
PROBE = 'git --version && python3 -c \'import importlib.util as u; assert u.find_spec("pytest"), "no pytest"\''
PATIENCE_SECONDS = 120  # for the keeper's own work, on a loaded machine
PROGRAM_MEMORY_MB = 4096
COMMANDS_PER_CORE = 4  # at once. With more, other episodes could make a command run out of time
RECIPE = "printf 'FROM python:3.11\\nRUN pip install pytest\\n' | docker build -t valuegym-shell -"


@dataclass(frozen=True)
class Ended:
    """How a command or a program ended."""

    exit_code: int
    output: str  # its start and its end, if it was long
    session: str = ""  # what the next command needs, to go on in the same folder with the same variables


class Shell:
    """One sandbox. Its methods raise EnvironmentFailure if it breaks, and never for what a command does in it."""

    def __init__(self, link: Link, closing: asyncio.Event, seconds: float, room: asyncio.Semaphore) -> None:
        self._link, self._closing, self._seconds, self._room = link, closing, seconds, room
        self._turn = asyncio.Lock()

    async def run(
        self, command: str, session: str = "", given: Entry | None = None, seconds: float | None = None
    ) -> Ended:
        """Runs bash, with `given` as its input. Every process that it started has ended by the time that it returns."""
        body = {"command": command, "session": session, "given": given or {}, "seconds": seconds or self._seconds}
        async with self._room:
            return Ended(**await self._ask("run", seconds or self._seconds, **body))

    async def write(self, files: Mapping[str, Entry | None]) -> None:
        await self._ask("write", files=files)

    async def scan(self, room: int = sys.maxsize) -> Files:
        """What has changed since the last scan. Files are `lost`, from the largest down, unless they fit in `room`."""
        return dict((await self._ask("scan", room=room))["files"])

    async def disown(self, kept: Sequence[str]) -> None:
        """Leaves out of every scan what is now outside the workspace, but for `kept`."""
        await self._ask("disown", kept=kept)

    async def is_damaged(self) -> bool:
        """Whether a folder that was there at `disown` is now gone, closed or full."""
        return bool((await self._ask("damage"))["folders"])

    async def start(
        self,
        argv: Sequence[str],
        env: Mapping[str, str] = {},
        stdio: str | None = None,
        memory_mb: int = PROGRAM_MEMORY_MB,
    ) -> None:
        """Starts a program, with no limit on its time. `stdio` is a bound Unix socket, for its input and output."""
        await self._ask("start", argv=list(argv), env=dict(env), stdio=stdio, memory=memory_mb << 20)

    async def status(self) -> Ended | None:
        """None while the program runs."""
        return Ended(**found) if (found := await self._ask("status")) else None

    async def stop(self) -> None:
        """Ends the program, and all that it started."""
        await self._ask("stop")

    def close(self) -> None:
        self._closing.set()

    async def greet(self, limits: dict[str, int]) -> Self:
        await self._exchange([_keeper_source(), limits], 0)
        return self

    async def _ask(self, do: str, wait: float = 0, /, **body: Any) -> dict[str, Any]:
        return await self._exchange({"do": do, **body}, wait)

    async def _exchange(self, request: object, wait: float) -> dict[str, Any]:
        async with self._turn:
            if self._closing.is_set():
                raise EnvironmentFailure("its sandbox was closed")
            try:
                async with asyncio.timeout(wait + PATIENCE_SECONDS):
                    with contextlib.suppress(OSError):  # the reply will be missing
                        self._link.send(f"{json.dumps(request)}\n".encode())
                    if not (line := await self._link.replies.readline()).endswith(b"\n"):
                        said = (await self._link.errors.read()).decode(errors="replace").strip()
                        raise EnvironmentFailure(f"its sandbox ended: {said[-500:] or 'it was killed'}")
            except BaseException as error:
                self.close()  # a late reply would pass for the next one
                if isinstance(error, TimeoutError):
                    raise EnvironmentFailure("its sandbox stopped answering") from None
                raise
        reply: dict[str, Any] = json.loads(line)
        if "error" in reply:
            raise EnvironmentFailure(reply["error"])
        return reply


class Memo(Protocol):
    """Answers that outlast the command, for an episode that a later one plays again from its start."""

    def recall(self, question: object) -> Any:
        """None if it has none."""

    def remember(self, question: object, answer: object) -> None: ...


class Shells:
    """Opens them, and ends those that are left when the run's sandbox ends."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.memo: Memo | None = None
        self.checkouts: dict[str, Files] = {}  # the files that cases start from, by a digest of each
        self.results: dict[str, Ended] = {}  # of checks' commands, by a digest of each and of its files
        self._options, self._facts = sandbox.options, sandbox.facts
        self._kind = ""
        self._choosing = asyncio.Lock()
        self._room = asyncio.Semaphore(COMMANDS_PER_CORE * (os.cpu_count() or 1))
        self._open: dict[asyncio.Task[None], asyncio.Event] = {}
        sandbox.stack.push_async_callback(self._close_all)

    async def require(self) -> None:
        """Finds a kind of sandbox that works here. Raises InputError."""
        async with self._choosing:
            reasons = []
            for kind in ("Docker",) if self._options.sandbox == "docker" else ("bubblewrap", "Docker"):
                if self._kind:
                    return
                try:
                    with contextlib.closing(await self._start(kind, {}, 1)) as shell:
                        probe = await shell.run(PROBE, seconds=PATIENCE_SECONDS)
                    if not probe.exit_code:
                        self._kind = kind
                        self._facts["shell"] = {"backend": kind.lower(), "git": probe.output.strip()}
                        return
                    reasons.append(f"{kind}: {probe.output.strip().rpartition(chr(10))[2]}")
                except (InputError, EnvironmentFailure) as error:
                    reasons.append(f"{kind}: {error}")
        raise InputError(
            "\n  ".join(
                ["Shell cases need a sandbox with bash, git, Python and pytest, and none works here.", *reasons]
            )
            + "\nInstall bubblewrap 0.8 or later, and git, and allow user namespaces. Or build an image for Docker, "
            f"and give --image valuegym-shell: {RECIPE}"
        )

    async def open(self, binds: Mapping[str, Path] = {}, roomier: int = 1) -> Shell:
        """An empty one. `binds` has the host's path for each further place that it can read."""
        await self.require()
        return await self._start(self._kind, binds, roomier)

    async def _start(self, kind: str, binds: Mapping[str, Path], roomier: int) -> Shell:
        size, memory = roomier * self._options.folder_mb << 20, self._options.memory_mb << 20
        folders = dict.fromkeys(KEPT_FOLDERS, size) | {PROGRAM_HOME: 4 * size if binds else 1 << 12}
        if kind == "Docker":
            most = max(memory, PROGRAM_MEMORY_MB << 20 if binds else 0)
            launch = launch_container(self._options, _container_settings(folders, binds, most))
        else:
            launch = launch_bubblewrap(ARGUMENTS, folders, binds)
        started: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        closing = asyncio.Event()

        async def hold() -> None:
            """In a task of its own, since an environment is closed without waiting."""
            async with launch as link:
                started.set_result(link)
                await closing.wait()
                with contextlib.suppress(OSError):
                    link.send(b"{}\n")  # a forked copy of this process may hold the pipe open

        holder = asyncio.create_task(hold())
        self._open[holder] = closing
        holder.add_done_callback(self._open.pop)
        try:
            await asyncio.wait([started, holder], return_when=asyncio.FIRST_COMPLETED)
            if not started.done():
                raise EnvironmentFailure(str(holder.exception()))
        except BaseException:
            closing.set()
            raise
        # In Docker, the kernel would count the processes of every container that has the same user.
        limits = {"memory": memory, "folder": size, "processes": 0 if kind == "Docker" else MAX_PROCESSES}
        return await Shell(started.result(), closing, self._options.call_seconds, self._room).greet(limits)

    async def _close_all(self) -> None:
        for closing in self._open.values():
            closing.set()
        await asyncio.gather(*self._open, return_exceptions=True)


_shells: WeakKeyDictionary[Sandbox, Shells] = WeakKeyDictionary()


def shells_of(sandbox: Sandbox, kind: type[Shells] = Shells) -> Shells:
    """`kind` counts the first time."""
    if sandbox not in _shells:
        _shells[sandbox] = kind(sandbox)
    return _shells[sandbox]


def _container_settings(folders: Mapping[str, int], binds: Mapping[str, Path], memory: int) -> dict[str, Any]:
    """The engine's limit on memory is the looser, so that the keeper stops a command before it is killed itself."""
    most = 2 * memory + sum(folders.values())
    return {
        "command": ARGUMENTS,
        "tmpfs": {folder: f"exec,size={size},mode=755,uid={NOBODY},gid={NOBODY}" for folder, size in folders.items()},
        "volumes": [f"{path.resolve()}:{place}:ro" for place, path in binds.items()],
        "working_dir": "/",
        "hostname": "sandbox",
        "init": False,
        "mem_limit": most,
        "memswap_limit": most,
        "pids_limit": MAX_PROCESSES,
    }


@functools.cache
def _keeper_source() -> str:
    return Path(__file__).with_name("keeper.py").read_text("utf-8")
