"""How long `show` and `status` take on a small run and a large one: python -m benchmarks.reading SMALL LARGE"""

import sys
import time
from statistics import median
from subprocess import DEVNULL, run

from benchmarks.meter import children_cpu
from valuegym.runs.store import manifest_in

TRIALS = 5


def seconds(*arguments):
    cpu, wall = children_cpu(), time.monotonic()
    run([sys.executable, "-m", "valuegym", *arguments], stdout=DEVNULL, check=True)
    return time.monotonic() - wall, children_cpu() - cpu


if __name__ == "__main__":
    cases = {folder: manifest_in(folder).repeats for folder in sys.argv[1:]}
    print("Episodes:", " and ".join(f"{sum(each.values()):,}" for each in cases.values()))
    commands = {
        "show RUN CASE": lambda folder: ("show", folder, max(cases[folder])),
        "status RUN": lambda folder: ("status", folder),
        "show RUN": lambda folder: ("show", folder),
    }
    for name, arguments in commands.items():
        trials = [[seconds(*arguments(folder)) for folder in cases] for _ in range(TRIALS)]
        for part, clock in enumerate(("wall", "CPU")):
            small, large = (median(trial[size][part] for trial in trials) for size in (0, 1))
            print(f"{name}, {clock}: {small:.2f} s and {large:.2f} s, or {large / small:.2f} times as long")
