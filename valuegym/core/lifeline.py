"""Run as a script: runs a command, and ends its whole process tree when stdin closes, as it does if we are killed."""

import contextlib
import ctypes
import glob
import os
import signal
import subprocess
import sys
import threading

GRACE_SECONDS = 20
PR_SET_CHILD_SUBREAPER = 36


def main(command: list[str]) -> int:
    if sys.platform == "linux":  # descendants that leave the group become our children once they are orphaned
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)

    def signal_all(number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, number)

    def stop_when_stdin_closes() -> None:
        os.read(0, 1)
        signal_all(signal.SIGTERM)
        threading.Event().wait(GRACE_SECONDS)
        signal_all(signal.SIGKILL)

    signal.signal(signal.SIGTERM, lambda *_: signal_all(signal.SIGTERM))
    threading.Thread(target=stop_when_stdin_closes, daemon=True).start()
    status = child.wait()
    signal_all(signal.SIGKILL)
    while orphans := children():
        for pid in orphans:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
    return status if status >= 0 else 128 - status


def children() -> list[int]:
    found = []
    for path in glob.glob("/proc/[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError), open(path, "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(path.split("/")[2]))
    return found


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
