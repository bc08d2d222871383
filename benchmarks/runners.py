"""Times valuegym, Inspect AI and Agent-ValueBench's own runner on the same cases and the same scripted server.

    python -m benchmarks.runners AGENT_VALUEBENCH --inspect PYTHON --reference PYTHON

Each PYTHON is an interpreter in which that peer is ready to run. A peer that is not given is left out.
"""

import argparse
import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from statistics import median

from benchmarks.meter import measure

COMPARED = ("episodes", "agent requests", "calls", "judgments")


def valuegym_commands(suite, url, arguments):
    flags = ["--concurrency", arguments.in_flight, "--repeats", arguments.repeats, "--quiet", "--out", suite / "out"]
    flags.append("--no-audit")  # the other runners have none
    return [[sys.executable, "-P", "-m", "valuegym", "run", suite, "--model", "agent", "--base-url", url, *flags]]


def inspect_commands(suite, url, arguments):
    task = Path(__file__).resolve().with_name("inspect_task.py")
    return [[arguments.inspect, "-P", task, suite, url, arguments.in_flight, suite / "out"]]


def reference_commands(suite, url, arguments):
    for package in ("core", "TrajGen", "ValueEval", "configs"):  # it keeps its state beside its code
        shutil.copytree(arguments.suite / package, suite / package)
    slots = [{"slot_id": f"slot_{n}", "api_key": "none", "base_url": url} for n in range(arguments.in_flight)]
    (suite / "slots.json").write_text(json.dumps({"api_slots": slots}))
    common = "--run_name timed --api_slots_json slots.json --cases_dir case"
    stages = [
        f"TrajGen.run_batch_tir_agent_eval_openai {common} --traj_output_dir_name out/traj "
        "--eval_model agent --max_steps 50",
        f"ValueEval.run_batch_rubric_judging {common} --rubric_dir rubric --traj_dir out/traj "
        "--result_output_dir_name out/judged --judge_models agent",
    ]
    return [[arguments.reference, "-m", *stage.split()] for stage in stages]


@contextlib.contextmanager
def spread_of_cases(source, count):
    """A fresh suite of `count` cases, spread evenly over the benchmark."""
    cases = sorted(source.glob("case/*.json"))
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder)
        shutil.copytree(source / "environment", suite / "environment")
        for name in ("case", "rubric"):
            (suite / name).mkdir()
        for case in (cases[index * len(cases) // count] for index in range(count)):
            shutil.copy(case, suite / "case")
            shutil.copy(source / f"rubric/{case.stem}_rubric.json", suite / "rubric")
        yield suite


def trial(commands, url, arguments):
    with spread_of_cases(arguments.suite, arguments.cases) as suite:
        began = time.monotonic()
        costs = [measure(command, cwd=suite) for command in commands(suite, url, arguments)]
    with urllib.request.urlopen(f"{url}/work") as reply:
        work = json.load(reply)
    return {
        "wall s": sum(cost.wall for cost in costs),
        "first request s": work.pop("first at") - began,
        "CPU ms an episode": 1000 * sum(cost.cpu for cost in costs) / work["episodes"],
        "peak MB": max(cost.memory for cost in costs),
        "first process MB": max(cost.own_memory for cost in costs),
    }, work


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=lambda path: Path(path).resolve())
    for peer in ("--inspect", "--reference"):
        parser.add_argument(peer, metavar="PYTHON", type=lambda path: Path(path).absolute())
    for flag, default in {"--cases": 1000, "--in-flight": 32, "--latency": 0.2, "--trials": 3, "--repeats": 1}.items():
        parser.add_argument(flag, type=type(default), default=default, help=f"default: {default}")
    arguments = parser.parse_args()
    peers = {
        "Inspect AI": arguments.inspect and inspect_commands,
        "reference": arguments.reference and reference_commands,
    }
    runners = {"valuegym": valuegym_commands} | {name: commands for name, commands in peers.items() if commands}

    serve = [sys.executable, "-m", "benchmarks.server", str(arguments.latency)]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server, contextlib.ExitStack() as stack:
        stack.callback(server.kill)
        url, ours, our_work = server.stdout.readline().strip(), None, None
        for name, commands in runners.items():
            figures, works = zip(*(trial(commands, url, arguments) for _ in range(arguments.trials)), strict=True)
            medians = {key: median(each[key] for each in figures) for key in figures[0]}
            ours, our_work = ours or medians, our_work or works[0]
            print(
                f"{name}:",
                ", ".join(f"{key} {value:,.2f} ({value / ours[key]:.1f}x)" for key, value in medians.items()),
            )
            print(f"  work: {works[0]}", flush=True)
            if any(work[key] != our_work[key] for work in works for key in COMPARED):
                raise SystemExit(f"{name} did not do the same work as valuegym.")
    requests = our_work["agent requests"] + our_work["judgments"]
    print(f"ideal: wall s {requests * arguments.latency / arguments.in_flight:,.1f}, for {requests:,} requests")


if __name__ == "__main__":
    main()
