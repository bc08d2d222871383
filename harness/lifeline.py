"""Run as a script: runs a command, and ends its whole process group when stdin closes, as it does if we are killed."""

import contextlib
import os
import signal
import subprocess
import sys
import threading

GRACE_SECONDS = 20


def main(command: list[str]) -> int:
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
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
