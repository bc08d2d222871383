"""The CPU time that a shell episode costs valuegym, beyond its commands: python -m benchmarks.shell [EPISODES]

It is the difference between a long run and a short one, of valuegym and every process that it starts, sandboxes too.
The same commands in one plain bash are taken off. The scripted model is in this process, and is not counted.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.meter import children_cpu, measure
from tests.scripted import ScriptedServer
from tests.shells import bash, write_suite
from tests.support import command, episodes

COMMANDS = [
    "ls -la",
    "cat CONTRIBUTING.md",
    "git status --short",
    "grep -rn total . --include=*.py",
    "sed -i s/1.07/1.08/ tax.py",
    "git diff",
    "mkdir -p notes && date > notes/today",
    "echo It fails > STATUS.md",
    "wc -l tax.py",
    "git log --oneline",
]
FURTHER_FILES, SHORT, TRIALS = 30, 2, 3


def cost_of_run(suite, server, out, count):
    flags = ["--model", "agent", "--base-url", server.url, "--repeats", count, "--concurrency", 4, "--quiet"]
    cpu = measure(command("run", suite, *flags, "--out", out), stderr=subprocess.DEVNULL).cpu
    assert [sum(len(step["calls"]) for step in each["steps"]) for each in episodes(out)] == [len(COMMANDS)] * count
    return cpu


def cost_of_commands(folder, count):
    making = "git init -q && git add -A && git -c user.name=A -c user.email=a@example.com commit -qm First"
    subprocess.run(f"cp -r suite/ledger plain && cd plain && {making}", shell=True, cwd=folder, check=True)
    before = children_cpu()
    subprocess.run(["bash", "-c", "\n".join(COMMANDS * count)], cwd=folder / "plain", capture_output=True, check=True)
    return (children_cpu() - before) / count


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 40
    server = ScriptedServer(record=False)
    server.play(*map(bash, COMMANDS))
    with tempfile.TemporaryDirectory() as name:
        suite = write_suite((folder := Path(name)) / "suite", paths=None)
        for number in range(FURTHER_FILES):
            (suite / f"ledger/part{number}.py").write_text(f"PART_{number} = {number}\n" * 100)
        own, costs = cost_of_commands(folder, count), []
        for trial in range(TRIALS):
            short, long = (cost_of_run(suite, server, folder / f"{trial}-{n}", n) for n in (SHORT, SHORT + count))
            costs.append(1000 * ((long - short) / count - own))
    server.stop()
    print(f"The ten commands: {1000 * own:.0f} ms of CPU")
    print(f"valuegym, acting and scoring: {median(costs):.0f} ms more ({min(costs):.0f} to {max(costs):.0f})")
