"""Run as a script inside a program's sandbox, on the standard library alone: `start COMMAND...`, or `tool NAME JSON`.

It starts the program, and carries what comes to a loopback port out through the sandbox's one socket. It says which
processes made each connection, under a secret that no other process can read.
"""

import contextlib
import ctypes
import glob
import json
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator

FOLDER, PORT = "/run/harness", 18790
PR_SET_DUMPABLE = 4


def connect(**greeting: object) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(f"{FOLDER}/socket")
    connection.sendall(json.dumps(greeting).encode() + b"\n")
    return connection


def owners(port: int) -> Iterator[str]:
    """The processes that hold the other end of a connection, each with its time of birth, since ids are reused."""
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
                pid = link.split("/")[2]
                with open(f"/proc/{pid}/stat", "rb") as stat:
                    yield f"{pid}@{int(stat.read().rpartition(b')')[2].split()[19])}"


def copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def carry(inner: socket.socket, port: int, secret: str) -> None:
    with contextlib.suppress(OSError), inner, connect(secret=secret, owners=sorted(owners(port))) as outer:
        threading.Thread(target=copy, args=(inner, outer), daemon=True).start()
        copy(outer, inner)


def forward(listener: socket.socket, secret: str) -> None:
    while True:
        with contextlib.suppress(OSError, RuntimeError):  # a command may have used up the sandbox's processes
            inner, (_, port) = listener.accept()
            threading.Thread(target=carry, args=(inner, port, secret), daemon=True).start()


def start(folder: str, talks: str, *command: str) -> int:
    """The first connection is made before the program starts, and is its input and output if it `talks` there."""
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    secret = os.urandom(24).hex()
    stdio = connect(secret=secret)
    threading.Thread(target=forward, args=(socket.create_server(("127.0.0.1", PORT)), secret), daemon=True).start()
    stream = stdio.fileno() if talks else None
    status = subprocess.call(command, stdin=stream, stdout=stream, cwd=folder)
    return status if status >= 0 else 128 - status


def tool(name: str = "", arguments: str = "{}", *extra: str) -> int:
    if extra or name in ("", "-h", "--help"):
        sys.exit("Usage: tool NAME 'JSON', with all of the arguments in one JSON object.")
    with connect(tool=name, arguments=arguments).makefile("rb") as answer:
        sys.stdout.buffer.write(answer.read() + b"\n")
    return 0


if __name__ == "__main__":
    sys.exit((start if sys.argv[1] == "start" else tool)(*sys.argv[2:]))
