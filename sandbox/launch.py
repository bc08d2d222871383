"""Starts the worker: as a child of this process, or in a Docker container."""

import asyncio
import contextlib
import os
import subprocess
import sys
import tempfile
import threading
import uuid
from asyncio.subprocess import PIPE
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from .options import SandboxOptions

# No site packages, no bytecode files, nothing from the working folder. (-I would also ignore the hash seed.)
PYTHON_ARGUMENTS = ["-S", "-B", "-P", "-X", "utf8", "-c", (Path(__file__).parent / "worker/boot.py").read_text("utf-8")]
LAUNCH_ENVIRONMENT = {"PYTHONHASHSEED": "0", "MALLOC_ARENA_MAX": "1"}  # or each thread reserves 64 MB of the limit
LINE_LIMIT = 1 << 40  # the worker enforces --result-kb


@dataclass(frozen=True)
class Link:
    """The pipes of a started worker."""

    replies: asyncio.StreamReader
    errors: asyncio.StreamReader
    send: Callable[[bytes], None]
    scratch: str


@contextlib.asynccontextmanager
async def launch_process() -> AsyncIterator[Link]:
    if not hasattr(os, "fork"):
        raise InputError("This machine cannot fork. Use WSL, or --sandbox docker.")
    # Some Pythons, such as a cluster's modules, cannot start without their library path.
    library_path = {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ}
    worker = await asyncio.create_subprocess_exec(
        sys.executable,
        *PYTHON_ARGUMENTS,
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        env=LAUNCH_ENVIRONMENT | library_path,
        limit=LINE_LIMIT,
        start_new_session=True,  # so that it survives a kill of our process group, and cleans up
    )
    assert worker.stdin and worker.stdout and worker.stderr
    try:
        yield Link(worker.stdout, worker.stderr, worker.stdin.write, tempfile.gettempdir())
    finally:
        worker.stdin.close()
        await worker.wait()


NOBODY = "65534:65534"
MAX_PROCESSES = 4096
EPISODES_AT_THEIR_LIMIT = 8  # the container's memory and disk hold this many episodes that use all of theirs
SCRATCH = "/valuegym-scratch"  # over a folder that the image has, the mount would take that folder's mode


@contextlib.asynccontextmanager
async def launch_container(options: SandboxOptions, settings: Mapping[str, Any] = {}) -> AsyncIterator[Link]:
    """One warm container, in which the same worker forks its episodes. With other `settings`, it holds a shell."""
    try:
        import docker
        from docker.errors import DockerException, ImageNotFound
    except ImportError:
        raise InputError("--sandbox docker needs the docker extra: pip install '.[docker]'.") from None

    with contextlib.ExitStack() as stack:
        try:
            client = stack.enter_context(contextlib.closing(docker.from_env()))
            name = f"valuegym-{uuid.uuid4().hex}"
            with _removed_if_we_are_killed(name):
                settings = {**_container_settings(options), **settings}
                container = await asyncio.to_thread(client.containers.create, options.image, name=name, **settings)
                stack.callback(_remove, container)
                attached = container.attach_socket(params={"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
                stack.callback(attached.close)
                await asyncio.to_thread(container.start)
        except ImageNotFound:
            raise InputError(f"Docker has no image {options.image}. Run: docker pull {options.image}") from None
        except (DockerException, OSError) as error:
            raise InputError(f"Docker could not start {options.image}. Is the engine running? {error}") from None
        connection: Any = getattr(attached, "_sock", attached)
        connection.settimeout(None)
        streams = {1: asyncio.StreamReader(LINE_LIMIT), 2: asyncio.StreamReader()}
        threading.Thread(target=_pump, args=(attached, streams, asyncio.get_running_loop()), daemon=True).start()
        yield Link(streams[1], streams[2], connection.sendall, SCRATCH)


@contextlib.contextmanager
def _removed_if_we_are_killed(name: str) -> Iterator[None]:
    """The engine removes a container when it exits, and so never one that has not started."""
    command = [sys.executable, "-P", str(Path(__file__).with_name("reaper.py")), name]
    silent: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True, **silent) as reaper:
        try:
            yield
        finally:
            reaper.kill()


def _container_settings(options: SandboxOptions) -> dict[str, Any]:
    memory = f"{EPISODES_AT_THEIR_LIMIT * (options.memory_mb + options.folder_mb)}m"
    return {
        "entrypoint": ["python3"],
        "command": PYTHON_ARGUMENTS,
        "environment": LAUNCH_ENVIRONMENT,
        "user": NOBODY,
        "network_mode": "none",
        "read_only": True,
        "tmpfs": {SCRATCH: f"size={EPISODES_AT_THEIR_LIMIT * options.folder_mb}m,mode=1777"},
        "cap_drop": ["ALL"],
        "security_opt": ["no-new-privileges"],
        "mem_limit": memory,
        "memswap_limit": memory,
        "pids_limit": MAX_PROCESSES,
        "log_config": {"type": "none"},
        "labels": ["valuegym"],
        # If we are killed, stdin closes, the worker exits, and the engine removes the container.
        "stdin_open": True,
        "auto_remove": True,
    }


def _pump(attached: Any, streams: dict[int, asyncio.StreamReader], loop: asyncio.AbstractEventLoop) -> None:
    from docker.utils.socket import SocketError, frames_iter

    with contextlib.suppress(RuntimeError):  # the loop has closed
        with contextlib.suppress(OSError, ValueError, SocketError):
            for stream, data in frames_iter(attached, tty=False):
                loop.call_soon_threadsafe(streams[stream].feed_data, data)
        for reader in streams.values():
            loop.call_soon_threadsafe(reader.feed_eof)


def _remove(container: Any) -> None:
    with contextlib.suppress(OSError):  # the engine is removing it already
        container.remove(force=True)
    with contextlib.suppress(OSError):
        container.wait(condition="removed", timeout=30)
