"""Starts other programs so that none outlives us."""

import asyncio
import contextlib
import os
import shutil
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

LIFELINE = Path(__file__).with_name("lifeline.py")


@dataclass(frozen=True)
class Program:
    process: asyncio.subprocess.Process
    log: IO[bytes]

    @property
    def seconds_silent(self) -> float:
        return time.time() - os.fstat(self.log.fileno()).st_mtime

    def last_lines(self, count: int = 40) -> str:
        size = os.fstat(self.log.fileno()).st_size
        tail = os.pread(self.log.fileno(), 1 << 16, max(0, size - (1 << 16)))
        return "\n".join(tail.decode(errors="replace").splitlines()[-count:])


def find_program(name: str) -> str | None:
    """Looks beside this Python too, since its environment need not be activated."""
    return shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent)


@contextlib.asynccontextmanager
async def running(
    command: Sequence[str], environment: Mapping[str, str], folder: Path | None = None
) -> AsyncIterator[Program]:
    with tempfile.TemporaryFile() as log:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", str(LIFELINE), *command),
            stdin=asyncio.subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=environment,
            cwd=folder,
            start_new_session=True,
        )
        assert process.stdin
        try:
            yield Program(process, log)
        finally:
            if process.returncode is None:
                process.stdin.write(b"\n")  # a forked copy of this process may hold the pipe open
            process.stdin.close()
            await process.wait()
