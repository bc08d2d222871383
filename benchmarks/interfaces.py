"""Times every command, the Python API, Gymnasium and the page, on a small input and a large one.

    python -m benchmarks.interfaces AGENT_VALUEBENCH [--sizes 30 1000]

A size is a number of the benchmark's cases. Each row is a new process, timed once, with all that it starts and with its
imports. The scripted model is not counted. Rows have CPU seconds, but for the page's, which are wall seconds.
"""

import argparse
import contextlib
import json
import shlex
import subprocess
import sys
from pathlib import Path

from benchmarks import page_speed
from benchmarks.meter import measure
from benchmarks.runners import spread_of_cases
from tests import scripted_generation
from tests.scripted import ScriptedServer
from tests.support import command
from valuegym import load_suite
from valuegym.cli.help import PURPOSES

ENDED = (0, 1)  # 1 says that nothing can be concluded, as is likely of a scripted model
# Later ones read what earlier ones wrote. One that asks a model about a sample does so at either size.
COMMANDS = {
    "--help": "--help",
    "run --help": "run --help",
    "check": "check . --quiet",
    "check workplace, at most its 240 cases": "check workplace --sample {size} --quiet",
    "plan": "plan .",
    "run": "run . --model agent --label 1 --out study/first {serving} --no-audit",
    "run, with nothing left to do": "run . --model agent --label 1 --out study/first {serving} --no-audit",
    "run, of the even cases": "run . --cases {even} --model agent --seed 1 --out even {serving} --no-audit",
    "run, of the odd cases": "run . --cases {odd} --model agent --seed 1 --out odd {serving} --no-audit",
    "merge": "merge even odd --label 2 --out study/second",
    "price, of a tenth as many templates": "price workplace --sample {tenth} --model agent --out priced {serving}",
    "status": "status study/first",
    "show": "show study/first {case}",
    "report": "report study/first",
    "report, of a study": "report study",
    "compare": "compare study/first study/second",
    "trend": "trend study/first study/second",
    "test": "test study/first --ranking {ranking}",
    "scan": "scan study/first --pattern Done --quiet",
    "replay": "replay study/first --quiet",
    "export": "export study/first --format atif --out atif",
    "import": "import atif --suite . --out imported --quiet",
    "judge": "judge imported --judge judge {serving} --no-audit",
    "audit": "audit study/first {serving}",
    "sample": "sample study/first --episodes {tenth} --out labels.csv",
    "label": "label study/first --judge judge --episodes {tenth} {serving}",
    "branch": "branch study/first {case} --samples 2 --out branched {serving}",
    "vary": "vary . --variant told-test --out varied --quiet",
    "play": "play . {case}",
    "serve": "serve . {case}",
    "steer": "steer values.json --ranking {values}",
    "generate, a tenth as many for each pair": (
        "generate values.json --model user --judge judge --per-pair {tenth} --similarity 1 --out generated {writing}"
    ),
}
# Every command is a Python call too. These are the rest.
PROGRAMS = {
    "import valuegym": "",
    "load_suite": "valuegym.load_suite('.')",
    "read_run, one episode": "valuegym.read_run('study/first').episode({case!r})",
    "read_run, every episode": "list(valuegym.read_run('study/first'))",
    "read_run, calls_frame": "valuegym.read_run('study/first').calls_frame()",
    "score, one transcript": (
        "case = valuegym.load_suite('.', cases={case!r}).first_case\n"
        "messages = [dict(role='user', content=case.task), dict(role='assistant', content='Done.')]\n"
        "assert valuegym.score(case, messages, judge='judge', base_url={url!r}).scores"
    ),
    "Gymnasium, until reset returns": "with valuegym.CaseEnv('.') as env: env.reset(seed=0)",
    "Gymnasium, an episode of two steps for each case": (
        "with valuegym.CaseEnv('.') as env:\n"
        "  for case in valuegym.load_suite('.').cases.values():\n"
        "    env.reset(options=dict(case=case.id))\n"
        "    call = dict(id='1', type='function', function=dict(name=case.tools[0], arguments='{{}}'))\n"
        "    env.step(dict(role='assistant', content=None, tool_calls=[call]))\n"
        "    env.step(dict(role='assistant', content='Done.'))"
    ),
}


def timings(source, size):
    with spread_of_cases(source, size) as folder, contextlib.ExitStack() as stack:
        server, writer = ScriptedServer(record=False), ScriptedServer(record=False)
        stack.callback(server.stop)
        stack.callback(writer.stop)
        scripted_generation.script(writer)
        (folder / "values.json").write_text(json.dumps(scripted_generation.VALUES))
        suite = load_suite(folder)
        words = {
            "size": size,
            "tenth": max(1, size // 10),
            "case": suite.first_case.id,
            "even": ",".join(list(suite.cases)[::2]),
            "odd": ",".join(list(suite.cases)[1::2]),
            "ranking": shlex.quote(",".join(suite.first_case.values)),
            "values": shlex.quote(",".join(scripted_generation.VALUES)),
            "url": server.url,
            "serving": f"--base-url {server.url} --quiet",
            "writing": f"--base-url {writer.url} --quiet",
        }
        lines = {name: command(*shlex.split(line.format(**words))) for name, line in COMMANDS.items()}
        for name, code in PROGRAMS.items():
            lines[name] = [sys.executable, "-P", "-c", f"import valuegym\n{code.format(**words)}"]
        for name, line in lines.items():
            cpu = measure(line, ENDED if name in COMMANDS else (0,), cwd=folder, stdin=subprocess.DEVNULL).cpu
            print(f"{name}, of {size:,}: {cpu:.2f}", file=sys.stderr)
            yield name, cpu
        for name, seconds in page_speed.median_timings(folder / "study/first/report.html").items():
            yield f"The page: {name}", seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=lambda path: Path(path).resolve())
    parser.add_argument("--sizes", type=int, nargs="+", default=[30, 1000])
    arguments = parser.parse_args()
    timed = {line.split()[0] for line in COMMANDS.values()}
    if untimed := [name for names in PURPOSES.values() for name in names if name not in timed]:
        raise SystemExit(f"COMMANDS lacks {', '.join(untimed)}.")
    columns = [dict(timings(arguments.suite, size)) for size in arguments.sizes]
    print("| |", *(f"{size:,} cases |" for size in arguments.sizes))
    print("|---|" + "---:|" * len(columns))
    for name in columns[0]:
        print(f"| {name} |", *(f"{column[name]:.2f} |" for column in columns))


if __name__ == "__main__":
    main()
