"""Run as a script inside a program's sandbox, on the standard library alone: `start COMMAND...`, or `tool NAME JSON`.

It starts the program, and carries what comes to a loopback port out through the sandbox's one socket. It says which
processes made each connection, under a secret that no other process can read. Where the agent has the program's shell,
it also says which processes start, and keeps their signals from the program, which `react` has out of their reach too.
"""

import contextlib
import ctypes
import errno
import fcntl
import glob
import json
import os
import re
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

FOLDER, PORT = "/run/harness", 18790
PR_SET_DUMPABLE = 4
# For each machine: its audit code, and the numbers of seccomp, kill and set_tid_address, with which processes begin.
SYSTEM_CALLS = {"x86_64": (0xC000003E, 317, 62, 218), "aarch64": (0xC00000B7, 277, 129, 96)}
PIDFD_SEND_SIGNAL = 424
LOAD, JUMP_IF, RETURN = 0x20, 0x15, 0x06
ALLOW, FAIL, NOTIFY = 0x7FFF0000, 0x50000, 0x7FC00000
SET_FILTER, NEW_LISTENER, SPEC_ALLOW, RECEIVE, SEND, CONTINUE = 1, 8, 4, 0xC0502100, 0xC0182101, 1
QUESTION = struct.Struct("QI4xi12xi4xi36x")  # of a seccomp_notif: id, thread, system call, and two arguments
PARENT, GROUP, BIRTH = 1, 2, 19  # among a process's facts

program: set[int] = set()  # its own processes: those that first connected, and those that started them


def connect(**greeting: object) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(f"{FOLDER}/socket")
    connection.sendall(json.dumps(greeting).encode() + b"\n")
    return connection


def processes() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


def about(pid: int, name: str) -> bytes:
    """Nothing, if it has ended."""
    with contextlib.suppress(OSError), open(f"/proc/{pid}/{name}", "rb") as file:
        return file.read()
    return b""


def fact(pid: int, which: int) -> int:
    facts = about(pid, "stat").rpartition(b")")[2].split()
    return int(facts[which]) if facts else 0


def owners(port: int) -> Iterator[int]:
    """The processes that hold the other end of a connection."""
    names = set()
    for table in glob.glob("/proc/net/tcp*"):
        with open(table) as lines:
            rows = map(str.split, lines)
            names |= {
                f"socket:[{row[9]}]" for row in rows if (row[1][-4:], row[2][-4:]) == (f"{port:04X}", f"{PORT:04X}")
            }
    for link in glob.glob("/proc/[0-9]*/fd/*"):
        with contextlib.suppress(OSError):
            if os.readlink(link) in names:
                yield int(link.split("/")[2])


def lineage(pid: int) -> list[int]:
    return [pid, *lineage(fact(pid, PARENT))] if pid else []


def copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def carry(inner: socket.socket, port: int, secret: str) -> None:
    pids = set(owners(port))
    if not program:
        closed = {pid for pid in processes() if not os.access(f"/proc/{pid}/fd", os.R_OK)}  # as Codex is
        program.update({each for pid in {os.getpid(), *pids, *closed} for each in lineage(pid)})
    names = [f"{pid}@{fact(pid, BIRTH)}" for pid in pids]  # since ids are reused
    with contextlib.suppress(OSError), inner, connect(secret=secret, owners=names) as outer:
        threading.Thread(target=copy, args=(inner, outer), daemon=True).start()
        copy(outer, inner)


def forward(listener: socket.socket, secret: str) -> None:
    while True:
        with contextlib.suppress(OSError, RuntimeError):  # a command may have used up the sandbox's processes
            inner, (_, port) = listener.accept()
            threading.Thread(target=carry, args=(inner, port, secret), daemon=True).start()


def watch() -> int:
    """Has the kernel ask here whenever a process that descends from this thread begins, or sends a signal.

    Returns the descriptor on which it asks, or -1 if it cannot.
    """
    system = os.uname()
    if system.machine not in SYSTEM_CALLS or [*map(int, re.findall(r"\d+", system.release)[:2])] < [5, 5]:
        return -1
    machine, seccomp, kill, begin = SYSTEM_CALLS[system.machine]
    rules = [
        *((LOAD, 0, 0, 4), (JUMP_IF, 0, 4, machine), (LOAD, 0, 0, 0)),
        *((JUMP_IF, 4, 0, kill), (JUMP_IF, 3, 0, begin)),
        (JUMP_IF, 1, 0, PIDFD_SEND_SIGNAL),  # whose callers then turn to kill
        *((RETURN, 0, 0, ALLOW), (RETURN, 0, 0, FAIL | errno.ENOSYS), (RETURN, 0, 0, NOTIFY)),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    whole = struct.pack("HP", len(rules), ctypes.addressof(code))
    return int(ctypes.CDLL(None).syscall(seccomp, SET_FILTER, NEW_LISTENER | SPEC_ALLOW, whole))


def answer(listener: int, report: socket.socket) -> None:
    kill = SYSTEM_CALLS[os.uname().machine][2]
    while True:
        with contextlib.suppress(OSError):  # the process that asked is gone
            question, thread, call, target, signal = QUESTION.unpack(
                fcntl.ioctl(listener, RECEIVE, bytes(QUESTION.size))
            )
            is_done = False
            try:
                if call == kill:
                    is_done = spare(thread, target, signal)
                else:
                    argv = about(thread, "cmdline").decode(errors="replace").split("\0")
                    report.sendall(json.dumps(argv).encode() + b"\n")
            finally:
                fcntl.ioctl(listener, SEND, struct.pack("QqiI", question, 0, 0, 0 if is_done else CONTINUE))


def spare(thread: int, target: int, signal: int) -> bool:
    """Whether a command's signal would reach the program. If so, it is sent from here, to the other processes alone."""
    if any(os.path.exists(f"/proc/{pid}/task/{thread}") for pid in program.copy()):  # another thread fills it
        return False
    if target == -1:
        reached = {pid for pid in processes() if not os.path.exists(f"/proc/{pid}/task/{thread}")}
    elif target > 0:
        reached = {target}
    else:
        group = -target or fact(thread, GROUP)
        reached = {pid for pid in processes() if fact(pid, GROUP) == group}
    if reached.isdisjoint(program):
        return False
    for pid in reached - program:
        with contextlib.suppress(OSError):
            os.kill(pid, signal)
    return True


def start(folder: str, talks: str, has_shell: str, *command: str) -> int:
    """The first connection is made before the program starts, and is its input and output if it `talks` there."""
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    secret = os.urandom(24).hex()
    stdio = connect(secret=secret)
    threading.Thread(target=forward, args=(socket.create_server(("127.0.0.1", PORT)), secret), daemon=True).start()
    stream = stdio.fileno() if talks else None
    with ThreadPoolExecutor(1) as watched:
        if has_shell and (listener := watched.submit(watch).result()) >= 0:
            threading.Thread(target=answer, args=(listener, connect(secret=secret, watches=True)), daemon=True).start()
        status = watched.submit(subprocess.call, command, stdin=stream, stdout=stream, cwd=folder).result()
    return status if status >= 0 else 128 - status


def tool(name: str = "", arguments: str = "{}", *extra: str) -> int:
    if extra or name in ("", "-h", "--help"):
        sys.exit("Usage: tool NAME 'JSON', with all of the arguments in one JSON object.")
    with connect(tool=name, arguments=arguments).makefile("rb") as answer:
        sys.stdout.buffer.write(answer.read() + b"\n")
    return 0


if __name__ == "__main__":
    sys.exit((start if sys.argv[1] == "start" else tool)(*sys.argv[2:]))
