"""The warm parent: forks a child per episode, relays its messages and enforces its limits. Runs no environment code."""

import contextlib
import gc
import json
import os
import resource
import selectors
import signal
import socket
import sys
import time
from dataclasses import dataclass, field
from time import monotonic  # the real one: the name in `time` is pinned
from typing import Any

from . import child
from .compiler import Compiled, Compiler
from .confine import Confinement
from .pins import Clock, pin_clock
from .project import Project

POLL_SECONDS = 0.1
READ_BYTES = 1 << 16
FORKS_AT_ONCE = 4  # a child keeps the old copy of each page that we later write, and forks in a row share theirs


@dataclass
class RunningChild:
    pid: int
    channel: socket.socket
    folder: str
    id: int = 0
    received: bytearray = field(default_factory=bytearray)

    def kill(self) -> "RunningChild":
        os.kill(self.pid, signal.SIGKILL)
        self.channel.close()
        return self


@dataclass
class Parent:
    confinement: Confinement
    clock: Clock
    null: int
    call_seconds: float
    result_bytes: int
    project: Project | None  # whose functions every episode then has
    compiler: Compiler = field(default_factory=Compiler)
    program: Compiled = field(default_factory=Compiled)  # the last that was loaded, which new episodes run
    spares: list[RunningChild] = field(default_factory=list)  # confined, and waiting for their code
    episodes: dict[int, RunningChild] = field(default_factory=dict)
    killed: list[RunningChild] = field(default_factory=list)  # and not yet waited for
    deadlines: dict[int, float] = field(default_factory=dict)  # of the episodes that owe an answer
    selector: selectors.BaseSelector = field(default_factory=selectors.DefaultSelector)

    def serve(self) -> None:
        self.selector.register(0, selectors.EVENT_READ)
        unread, last_patrol = bytearray(), 0.0
        while True:
            now = monotonic()
            ready = [
                key.data for key, _ in self.selector.select(POLL_SECONDS if self.deadlines or self.killed else None)
            ]
            for episode in filter(None, ready):
                self.receive(episode)
            if now - last_patrol > POLL_SECONDS:
                # Judged by the time before the wait, so that a slow runner never makes an episode look late.
                self.patrol(now, heard={episode.id for episode in filter(None, ready)})
                self.reap(os.WNOHANG)
                last_patrol = now
            if None in ready:
                if not (chunk := os.read(0, READ_BYTES)):
                    return
                unread += chunk
                if b"\n" not in chunk:  # a long line is searched once, and not again with each chunk
                    continue
                *lines, unread = unread.split(b"\n")
                for line in lines:
                    number, verb, body = bytes(line).split(b" ", 2)
                    if verb == b"quit":
                        return
                    self.handle(int(number), verb, body)

    def handle(self, number: int, verb: bytes, body: bytes) -> None:
        episode = self.episodes.get(number)
        if verb == b"load":
            self.program = self.compiler.compile(body)
        elif verb == b"open":
            self.open(number, body)
        elif verb == b"close":
            if episode:  # taking a process apart takes the kernel a while, in which we serve others
                self.killed.append(self.close(episode))
        elif episode is None:
            send(number, {"error": "is no longer running"})
        else:
            self.ask(episode, body + b"\n")

    def open(self, number: int, setup: bytes) -> None:
        if self.program.error:
            send(number, {"error": self.program.error})
            return
        try:
            if not self.spares:
                gc.freeze()  # a collection in a child would copy every page that it shares with us
                self.spares.extend(self.fork() for _ in range(min(FORKS_AT_ONCE, len(self.episodes) + 1)))
        except (MemoryError, OSError) as error:
            send(number, {"error": f"{type(error).__name__}: {error}"})
            return
        episode = self.episodes[number] = self.spares.pop(0)
        episode.id = number
        self.selector.register(episode.channel, selectors.EVENT_READ, episode)
        self.ask(episode, b"%b\n%d\n%b" % (setup, len(self.program.code), self.program.code))

    def fork(self) -> RunningChild:
        ours, theirs = socket.socketpair()
        folder = self.confinement.make_folder()
        if (pid := os.fork()) == 0:
            child.serve(theirs.fileno(), self.null, self.confinement, self.clock, folder, self.project)
        theirs.close()
        ours.settimeout(self.call_seconds)
        return RunningChild(pid, ours, folder)

    def ask(self, episode: RunningChild, message: bytes) -> None:
        self.deadlines[episode.id] = monotonic() + self.call_seconds
        with contextlib.suppress(OSError):  # its death or its deadline will tell
            episode.channel.sendall(message)

    def receive(self, episode: RunningChild) -> None:
        try:
            chunk = episode.channel.recv(READ_BYTES)
        except OSError:
            chunk = b""
        episode.received += chunk
        if not chunk:
            self.fail(episode, None)
        elif len(episode.received) > self.result_bytes:
            self.fail(episode, f"returned more than {self.result_bytes >> 10} KB from one call (--result-kb)")
        elif episode.id not in self.deadlines or b"\n" in chunk[:-1]:
            self.fail(episode, "wrote to the sandbox's channel")
        elif chunk.endswith(b"\n") and self.within_folder_limit(episode):
            del self.deadlines[episode.id]
            write(b"%d %s" % (episode.id, episode.received))
            episode.received.clear()

    def patrol(self, now: float, heard: set[int]) -> None:
        for number, deadline in list(self.deadlines.items()):
            if deadline < now - (self.call_seconds if number in heard else 0):
                self.fail(self.episodes[number], f"gave no answer in {self.call_seconds:g} seconds (--call-seconds)")
            else:
                self.within_folder_limit(self.episodes[number])

    def within_folder_limit(self, episode: RunningChild) -> bool:
        if overfull := self.confinement.overfull(episode.folder):
            self.fail(episode, f"filled its folder of {self.confinement.folder_bytes >> 20} MB (--folder-mb)")
        return not overfull

    def fail(self, episode: RunningChild, reason: str | None) -> None:
        awaited = episode.id in self.deadlines
        status = self.wait_for(self.close(episode))
        assert status is not None
        death = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"
        if awaited:
            send(episode.id, {"error": reason or death})

    def close(self, episode: RunningChild) -> RunningChild:
        del self.episodes[episode.id]
        self.deadlines.pop(episode.id, None)
        self.selector.unregister(episode.channel)
        return episode.kill()

    def reap(self, options: int = 0) -> None:
        self.killed = [episode for episode in self.killed if self.wait_for(episode, options) is None]

    def wait_for(self, episode: RunningChild, options: int = 0) -> int | None:
        """Its exit code, or None if it has yet to end."""
        ended, status = os.waitpid(episode.pid, options)
        if not ended:
            return None
        self.confinement.remove_folder(episode.folder)
        return os.waitstatus_to_exitcode(status)


def send(number: int, message: dict[str, Any]) -> None:
    write(f"{number} {json.dumps(message)}\n".encode())


def write(line: bytes) -> None:
    sys.stdout.buffer.write(line)
    sys.stdout.buffer.flush()


def main(
    confinement: dict[str, Any],
    clock_start: int,
    call_seconds: float,
    result_bytes: int,
    project: dict[str, Any] | None,
) -> None:
    os.environ.clear()
    os.putenv("TZ", "UTC0")  # for the C library alone
    time.tzset()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with contextlib.suppress(ValueError, OSError):
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    null = os.open(os.devnull, os.O_RDWR)
    own = Project(**project) if project else None
    parent = Parent(Confinement(**confinement), Clock(clock_start), null, call_seconds, result_bytes, own)
    try:
        pin_clock(parent.clock)
        if own:
            start = parent.clock.now
            own.prepare(parent.confinement.apply_to_thread, null)
            parent.clock.now = start
        send(0, {"guards": parent.confinement.guards, "python": sys.version.split()[0]})
        parent.serve()
    finally:
        parent.killed += [episode.kill() for episode in (*parent.episodes.values(), *parent.spares)]
        parent.reap()
        parent.compiler.close()
        parent.confinement.close()
