"""Compiles environments in a process of its own.

In the parent it would scatter garbage over the heap, and every episode would then copy more of the parent's pages.
"""

import functools
import json
import marshal
import os
import signal
import socket
from dataclasses import dataclass
from typing import NoReturn

PROGRAMS_KEPT = 512  # cases run in a shuffled order, and Agent-ValueBench has about 400 environments


@dataclass(frozen=True)
class Compiled:
    code: bytes = b""  # marshalled
    error: str = ""


class Compiler:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        self._pid = os.fork()
        if self._pid == 0:
            ours.close()  # so that it ends when the parent does
            _serve(theirs)
        theirs.close()
        self._channel = ours.makefile("rwb")

    def compile(self, request: bytes) -> Compiled:
        """`request` is one line of JSON, with a `source` and its `filename`."""
        self._channel.write(request + b"\n")
        self._channel.flush()
        size, error = json.loads(self._channel.readline())
        return Compiled(self._channel.read(size), error)

    def close(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)


def _serve(connection: socket.socket) -> NoReturn:
    try:
        with connection.makefile("rwb") as channel:
            for request in channel:
                program = _compiled(request)
                channel.write(b"%b\n%b" % (json.dumps([len(program.code), program.error]).encode(), program.code))
                channel.flush()
    finally:
        os._exit(0)


@functools.lru_cache(PROGRAMS_KEPT)
def _compiled(request: bytes) -> Compiled:
    asked = json.loads(request)
    try:
        return Compiled(marshal.dumps(compile(asked["source"], asked["filename"], "exec")))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return Compiled(error=f"{type(error).__name__}: {error}")
