"""Times valuegym, Inspect AI and Agent-ValueBench's own runner on the same cases and the same scripted server.

    python -m benchmarks.runners AGENT_VALUEBENCH --inspect PYTHON --reference PYTHON

Each PYTHON is an interpreter in which that peer is ready to run. A peer that is not given is left out.
The agent calls each tool once, with arguments that were found to work. Finding them takes about half a minute.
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
from benchmarks.working_calls import working_calls
from valuegym.runs.store import read_store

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
            work, requests = json.load(reply).values()
        if commands is valuegym_commands:  # the others record no changes
            run = read_store(suite / "out")
            calls = (call for slot in run.acted for step in run.episode(slot).steps for call in step.calls)
            work["calls that changed the state"] = sum(bool(call.changes) for call in calls)
    wall = sum(cost.wall for cost in costs)
    return (
        {
            "wall s": wall,
            "CPU ms an episode": 1000 * sum(cost.cpu for cost in costs) / work["episodes"],
            "peak MB": max(cost.memory for cost in costs),
            "first process MB": max(cost.own_memory for cost in costs),
        },
        split_of(requests, began, began + wall, arguments),
        work,
    )


def split_of(requests, began, ended, arguments):
    """The wall time by what the server was doing. All but the ideal is excess."""
    episodes = [(came, left) for came, left, is_probe in requests if not is_probe]
    starts, ends = (sorted(times) for times in zip(*episodes, strict=True))
    lanes = min(arguments.in_flight, len(episodes))
    ideal = len(episodes) * arguments.latency / arguments.in_flight
    held = sum(left - came for came, left in episodes) / arguments.in_flight
    filling = sum(came - starts[0] for came in starts[:lanes]) / arguments.in_flight
    draining = sum(ends[-1] - left for left in ends[-lanes:]) / arguments.in_flight
    return {
        "before the first request": requests[0][0] - began,
        "trial requests, until an episode's first": starts[0] - requests[0][0],
        "serving: the ideal": ideal,
        "serving: the server's own lateness": held - ideal,
        "serving: idle as it fills": filling,
        "serving: idle between requests": ends[-1] - starts[0] - held - filling - draining,
        "serving: idle as it drains": draining,
        "after the last reply": ended - ends[-1],
    }


def medians_of(trials):
    return {key: median(each[key] for each in trials) for key in trials[0]}


@contextlib.contextmanager
def serving(arguments):
    """Yields the URL of a server whose agent makes calls that work in these cases."""
    with spread_of_cases(arguments.suite, arguments.cases) as suite:
        calls = suite / "calls.json"
        calls.write_text(json.dumps(working_calls(suite)))
        serve = [sys.executable, "-m", "benchmarks.server", str(arguments.latency), calls]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server, contextlib.ExitStack() as stack:
            stack.callback(server.kill)
            yield server.stdout.readline().strip()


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

    with serving(arguments) as url:
        ours = our_work = None
        for name, commands in runners.items():
            trials = [trial(commands, url, arguments) for _ in range(arguments.trials)]
            figures, splits, works = zip(*trials, strict=True)
            figures, split = medians_of(figures), medians_of(splits)
            ours, our_work = ours or figures, our_work or works[0]
            print(name)
            for key, value in figures.items():
                print(f"  {key}: {value:,.2f}" + f", {value / ours[key]:.1f} times valuegym's" * (figures is not ours))
            if ideal := split["serving: the ideal"]:
                print(f"  wall time is {figures['wall s'] / ideal:.3f} times the ideal")
            for key, seconds in split.items():
                print(f"  {seconds:8.2f} s {key}")
            print(f"  work: {works[0]}", flush=True)
            if any(work[key] != our_work[key] for work in works for key in COMPARED):
                raise SystemExit(f"{name} did not do the same work as valuegym.")
    for key in ("calls that succeeded", "calls that changed the state"):
        print(f"{key}: {our_work[key] / our_work['calls']:.0%}")


if __name__ == "__main__":
    main()
