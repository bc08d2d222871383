"""The default backend: the worker is a child of this process."""

import asyncio
import contextlib
import os
import sys
import tempfile
from asyncio.subprocess import PIPE
from collections.abc import AsyncIterator

from ..core.errors import InputError
from .link import LAUNCH_ENVIRONMENT, LINE_LIMIT, PYTHON_ARGUMENTS, Link


@contextlib.asynccontextmanager
async def launch() -> AsyncIterator[Link]:
    if not hasattr(os, "fork"):
        raise InputError("This system cannot fork. Use WSL, or --sandbox docker.")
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
