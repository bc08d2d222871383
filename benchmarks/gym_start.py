"""How long the first and later Gymnasium environments take to start: python -m benchmarks.gym_start SUITE"""

import contextlib
import os
import sys
import time
from statistics import median

from benchmarks.meter import pss
from tests.support import descendants
from valuegym import CaseEnv


def memory():
    return sum(map(pss, [os.getpid(), *descendants(os.getpid())]))


if __name__ == "__main__":
    costs = []
    with contextlib.ExitStack() as stack:
        for seed in range(10):
            before, began = memory(), time.perf_counter()
            stack.enter_context(CaseEnv(sys.argv[1])).reset(seed=seed)
            costs.append((time.perf_counter() - began, memory() - before))
    later = tuple(map(median, zip(*costs[1:], strict=True)))
    for name, (seconds, megabytes) in {
        "First": costs[0],
        "Second": costs[1],
        "Median of the later nine": later,
    }.items():
        print(f"{name}, until `reset` returns: {seconds:.3f} s, {megabytes:.0f} MB")
