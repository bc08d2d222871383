"""A program in a sandbox: what it is shown of this machine, and the one socket by which it reaches out."""

import asyncio
import contextlib
import json
import os
import subprocess
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ...core.errors import InputError
from ...core.programs import find_program
from ...environments.projects import Imports
from ...sandbox.keeper import HOME, PROGRAM_HOME
from ...sandbox.shell import Ended, Files, Shell
from . import launcher
from .relay import Relay

if TYPE_CHECKING:
    from .program import Launch

PACKAGE = Path(os.path.abspath(__file__)).parents[2]
SYSTEM = (Path("/usr"), Path("/usr/local"))  # the sandbox has its own Python there
WHERE_PYTHON_IS = "import sys; print(sys.executable, sys.prefix, sys.base_prefix, sep='\\n')"
TOOL = f'#!/bin/sh\nexec python3 -I -S {launcher.FOLDER}/launcher.py tool "$@"\n'
REFUSAL = (
    b"HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\nThis port is for the harness, and not for its commands.\n"
)
LINE_LIMIT = 64 << 20
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Installation:
    """A program, and all that it needs to read. Each part has the same path in the sandbox as here."""

    command: Sequence[str]
    parts: Sequence[Path]
    masked: Sequence[Path]  # copies of valuegym among them, which hold its suites' rubrics
    path: Sequence[str]  # further folders of commands

    @classmethod
    def of(cls, executable: str, helpers: Sequence[str], files: Iterable[Path]) -> Self:
        """`helpers` are other commands that it runs. A Python file comes with those that it imports."""
        command, parts = _program(executable)
        path = [os.path.dirname(command[0])]
        for helper in helpers:
            (*_, started), more = _program(helper)
            parts += more
            path.append(os.path.dirname(started))
        for file in files:
            parts += [file, *_imported_by(file)]
        outermost = [each for each in dict.fromkeys(parts) if not any(other in each.parents for other in parts)]
        return cls(command, outermost, list(_copies_of_valuegym(outermost)), path)

    def require_blind_to(self, secrets: Iterable[Path]) -> None:
        for secret in filter(Path.exists, secrets):
            for part in self.parts:
                if secret.is_relative_to(part.resolve()) and not secret.is_relative_to(PACKAGE.resolve()):
                    raise InputError(
                        f"The harness's program needs {part}, where its agent could read {secret}. "
                        "Move one of them, or list less under `mounts`."
                    )


def _program(executable: str) -> tuple[list[str], list[Path]]:
    """The command that starts it without a search of PATH, and what that reads."""
    if Path(executable).name.startswith("python"):
        found = subprocess.run([executable, "-I", "-c", WHERE_PYTHON_IS], capture_output=True, text=True, check=False)
        if found.returncode:
            raise InputError(f"{executable} does not run: {found.stderr.strip()[-300:]}")
        python, *prefixes = found.stdout.splitlines()
        folders = (
            Path(prefix, name)
            for prefix in (*prefixes, *map(os.path.realpath, prefixes))
            for name in ("bin", "lib", "lib64", "pyvenv.cfg")
            if Path(prefix) not in SYSTEM
        )
        return [python], [each for each in folders if each.exists()]
    file = Path(executable).resolve()
    parts = [next((each for each in reversed(file.parents) if each.name == "node_modules"), file)]
    if (file.parent.parent / "conda-meta").is_dir():
        parts.append(file.parent.parent / "lib")
    with file.open("rb") as opened:
        words = os.fsdecode(opened.readline(256)).split() if opened.read(2) == b"#!" else []
    if not words:
        return [str(file)], parts
    name, *flags = [word for word in words[1:] if word != "-S"] if Path(words[0]).name == "env" else words
    if not (interpreter := find_program(name)):
        raise InputError(f"{executable} is run by `{name}`, which is not installed.")
    command, more = _program(interpreter)
    return [*command, *flags, str(file)], more + parts


def _imported_by(file: Path) -> list[Path]:
    if file.suffix == ".py":
        with contextlib.suppress(InputError):  # as for a script whose name no module can have
            return list(Imports(file).sources)
    return []


def _copies_of_valuegym(parts: Iterable[Path]) -> Iterator[Path]:
    for part in parts:
        for pattern in ("python*/*-packages/valuegym", "lib*/python*/*-packages/valuegym"):
            yield from (each for each in part.glob(pattern) if not each.is_symlink())
        if PACKAGE.resolve().is_relative_to(part.resolve()):  # in a checkout, its folders are links
            for folder in (PACKAGE.resolve(), (PACKAGE / "environments").resolve()):
                if folder.is_relative_to(part.resolve()):
                    yield part / folder.relative_to(part.resolve())


class Confined:
    """One episode's program. The agent's commands share its sandbox, so they can reach its port too.

    With `is_guarded`, only the processes that connected before the model's first reply get through.
    With `has_shell`, it shares ~ and /tmp with its commands, and `home` has only the files of which it is told.
    """

    origin = f"http://127.0.0.1:{launcher.PORT}"
    home = Path(PROGRAM_HOME)

    def __init__(self, installation: Installation, relay: Relay, port: int, is_guarded: bool, has_shell: bool) -> None:
        self._installation, self._relay, self._port, self._is_guarded = installation, relay, port, is_guarded
        self._has_shell = has_shell
        self._secret: str | None = None
        self._trusted: set[str] = set()
        self._writers: set[asyncio.StreamWriter] = set()
        self.stdio: asyncio.Future[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = asyncio.Future()

    @contextlib.asynccontextmanager
    async def inside(
        self, open_shell: Callable[[Mapping[str, Path]], Awaitable[Shell]], has_tool_command: bool
    ) -> AsyncIterator[None]:
        texts = {"launcher.py": Path(launcher.__file__).read_text("utf-8")} | (
            {"tool": TOOL} if has_tool_command else {}
        )
        with contextlib.ExitStack() as stack:
            stack.callback(self._hang_up)
            with tempfile.TemporaryDirectory() as name:  # what is bound outlasts it, so a killed run leaves nothing
                folder = Path(name)
                (folder / "empty").mkdir()
                for file, text in texts.items():
                    (folder / file).write_text(text, "utf-8")
                stack.callback(
                    (await asyncio.start_unix_server(self._serve, folder / "socket", limit=LINE_LIMIT)).close
                )
                for each in folder.iterdir():
                    each.chmod(0o777)  # the sandbox may have another user
                binds = {str(part): part for part in self._installation.parts}
                binds |= {str(copy): folder / "empty" for copy in self._installation.masked}
                binds |= {f"{launcher.FOLDER}/{file}": folder / file for file in (*texts, "socket")}
                self._shell = stack.enter_context(contextlib.closing(await open_shell(binds)))
            yield

    async def start(self, launch: "Launch", environment: Mapping[str, str], folder: Path) -> None:
        files: Files = {str(self.home / name): {"text": text} for name, text in launch.files.items()}
        folders: Files = {str(self.home / name): {"folder": True} for name in ("tmp", "work")}
        if self._has_shell:  # a file of which it is not told, it looks for in ~
            untold = {name: text for name, text in launch.files.items() if str(self.home / name) not in repr(launch)}
            files |= {f"{HOME}/{name}": {"text": text} for name, text in untold.items()}
        await self._shell.write(folders | files)
        if environment["PATH"] == os.environ.get("PATH", os.defpath):  # unless its description sets another
            path = dict.fromkeys(["/usr/local/bin", "/usr/bin", "/bin", launcher.FOLDER, *self._installation.path])
            environment = {**environment, "PATH": ":".join(path)}
        script = ["python3", "-I", "-S", f"{launcher.FOLDER}/launcher.py", "start"]
        script += [str(folder), "stdio" * bool(launch.message), "shell" * self._has_shell]
        command = [*script, *self._installation.command, *launch.arguments]
        await self._shell.start(command, environment)

    async def wait(self) -> Ended:
        while not (ended := await asyncio.shield(self._shell.status())):  # a cancelled question closes the sandbox
            await asyncio.sleep(POLL_SECONDS)
        return ended

    async def stop(self) -> Ended:
        await self._shell.stop()
        return await self.wait()

    async def is_damaged(self) -> bool:
        return await self._shell.is_damaged()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writers.add(writer)
        with contextlib.suppress(OSError, ValueError, RecursionError):
            match json.loads(await reader.readline()):
                case {"secret": str(secret)} if not self._secret:
                    self._secret = secret
                    if not self.stdio.done():
                        self.stdio.set_result((reader, writer))
                    return
                case {"secret": self._secret, "owners": list(owners)} if self._admits(owners):
                    await self._forward(reader, writer)
                case {"secret": self._secret, "watches": True}:
                    async for line in reader:
                        self._relay.notice(json.loads(line))
                case {"tool": str(name), "arguments": str(arguments)}:
                    writer.write((await self._relay.command(name, arguments)).encode(errors="replace"))
                case _:
                    await reader.read(LINE_LIMIT)
                    writer.write(REFUSAL)
        self._writers.discard(writer)
        writer.close()

    def _hang_up(self) -> None:
        for writer in self._writers:
            writer.close()

    def _admits(self, owners: list[Any]) -> bool:
        if not (self._is_guarded and self._relay.has_offered_tools):
            self._trusted.update(owners)
            return True
        # A program that keeps its descriptors from view has no name.
        return not self._trusted.isdisjoint(owners) if self._trusted else not owners

    async def _forward(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        gateway_reader, gateway_writer = await asyncio.open_connection("127.0.0.1", self._port)
        await asyncio.gather(_copy(reader, gateway_writer), _copy(gateway_reader, writer))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.suppress(OSError), contextlib.closing(writer):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
