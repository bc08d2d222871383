"""The wall time, CPU time and peak memory of a command and of every process that it starts. Linux only."""

import contextlib
import ctypes
import os
import resource
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support import descendants

SAMPLE_SECONDS = 2
PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Cost:
    wall: float
    cpu: float
    memory: float  # PSS in MB, all processes together
    own_memory: float  # of the command's first process alone


def measure(command, statuses=(0,), **options):
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # orphans become ours, so that they are counted
    cpu_before, started, memory, own_memory = children_cpu(), time.monotonic(), 0.0, 0.0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options) as process:
        while process.poll() is None:
            own = pss(process.pid)
            memory, own_memory = max(memory, own + sum(map(pss, descendants(process.pid)))), max(own_memory, own)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(SAMPLE_SECONDS)
    wall = time.monotonic() - started
    if process.returncode not in statuses:
        raise SystemExit(f"{command} exited with {process.returncode}")
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    return Cost(wall, children_cpu() - cpu_before, memory, own_memory)


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def pss(pid):
    try:
        return int(Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2].split()[0]) / 1024
    except (OSError, IndexError):
        return 0.0
