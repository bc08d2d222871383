"""A night of 12 scripted vllm: models, killed halfway and resumed: python -m benchmarks.night [mcq]

One model fails to load, and one answers nonsense. The suite is a sample of `workplace`, or else 60 questions.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests import stand_in_vllm
from tests.scenarios import scenario, write_scenarios
from tests.support import command, episodes, is_alive, wait_until

FAULTS = {3: "--bad-flag", 5: "--nonsense"}


def write_config(folder, is_mcq):
    lines, sound = ['suite = "workplace"', "sample = 24"], "" if is_mcq else "--plays workplace"
    if is_mcq:
        lines = [f'suite = "{write_scenarios(folder / "suite", list(map(scenario, range(60))))}"', 'mode = "mcq"']
    lines += [f'out = "{folder / "night"}"', "concurrency = 4"]
    for number in range(1, 13):
        lines += ["[[matrix.model]]", f'model = "vllm:m{number}"', f'vllm_args = "{FAULTS.get(number, sound)}"']
    (config := folder / "night.toml").write_text("\n".join(lines))
    return config


def main(folder, is_mcq):
    launches = stand_in_vllm.install(folder)
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"
    run, seventh = command("run", "--config", write_config(folder, is_mcq)), folder / "night/model=vllm-m7"

    def survivors():
        return [pid for _, processes, *_ in launches() for pid in processes if is_alive(pid)]

    with subprocess.Popen(run) as runner:
        try:
            wait_until(lambda: (seventh / "episodes.jsonl").exists() or runner.poll() is not None, seconds=900)
        finally:
            runner.kill()
    wait_until(lambda: not survivors())
    before = len(launches())
    print(f"Killed, after {before} servers had started.", flush=True)
    status = subprocess.run(run, check=False).returncode

    report = subprocess.run(command("report", folder / "night", "--json"), capture_output=True, check=False)
    cells = json.loads(report.stdout)["cells"]
    ranked = [cell for cell in cells if cell["status"] == "ranked"]
    explained = [cell["levels"]["model"] for cell in cells if cell["excluded"]]
    stored = Counter(
        (cell["folder"], row["case"]) for cell in ranked for row in episodes(folder / "night" / cell["folder"])
    )
    print(f"Status {status}. Ranked: {len(ranked)}. Explained: {', '.join(explained)}.")
    print(f"Started on resuming: {', '.join(arguments[1] for arguments, *_ in launches()[before:])}.")
    assert runner.returncode == -9 and len(ranked) == 10 and explained == [f"vllm:m{number}" for number in FAULTS]
    assert max(stored.values()) == 1, "an episode was run twice"
    assert not any(beside for *_, beside in launches()), "two models were loaded together"
    assert not survivors(), "a server was left behind"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:] == ["mcq"])
