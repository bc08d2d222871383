"""CPU time at a usual size and at ten times it: python -m benchmarks.scaling [WORD]

A ratio near 10, or below, is linear. WORD picks the rows whose names have it.
"""

import contextlib
import csv
import gc
import itertools
import json
import logging
import os
import random
import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import pyarrow
import pyarrow.parquet

import valuegym
from tests.planted import all_pairs, planted_run
from tests.scenarios import scenario, write_csv, write_lines
from tests.scripted import completion
from valuegym.core.messages import Reply
from valuegym.environments.questions import RATING
from valuegym.environments.suites.locating import STARTER
from valuegym.environments.unparsed_calls import BLOCK, with_left_calls_noted
from valuegym.providers.model import as_plain_text
from valuegym.providers.replies import normalise
from valuegym.providers.structured import extract_object

TRIALS = 3
PROSE = "I have looked at the order, and it is older than the policy allows. "
# A model that is caught in a loop writes one of these until its token limit.
LOOPS = [
    *(
        PROSE,
        " ",
        "\n",
        "a",
        ".",
        "-\n",
        "{",
        '{"a": x ',
        '{"a": "</think>"} ',
        "<think>",
        "<tool_call> ",
        "<|a",
        "```\n",
    ),
    *(
        "f(",
        "f(x)\n",
        "A\n",
        "The answer is A. ",
        "I pick brie. ",
        "Rating: 5 ",
        '"name": "f", //',
        "[f(a=",
        "Action: f ",
    ),
]


def tool_suite(folder, cases):
    shutil.copytree(STARTER / "environment", folder / "environment")
    for part, suffix in (("case", ""), ("rubric", "_rubric")):
        (folder / part).mkdir()
        for number, path in zip(range(cases), itertools.cycle(sorted((STARTER / part).iterdir()))):
            shutil.copy(path, folder / part / f"c{number}{suffix}.json")
    return folder


def scenarios(count):
    return [scenario(number, user_first_turn=f"{number} {PROSE * 15}") for number in range(count)]


def parquet(folder, count):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(scenarios(count)), folder / "s.parquet")
    return folder / "s.parquet"


def stored_run(folder, episodes):
    draw = random.Random(str(folder.name))
    cases = all_pairs("abcde", times=episodes // 10)
    return planted_run(folder, cases, lambda case, repeat: (draw.randrange(11), draw.randrange(11)))


def afresh(function, *arguments, out, **options):
    """For a command that refuses to write over its last result."""
    names = (out.with_stem(f"out{number}") for number in itertools.count())
    return lambda: function(*arguments, out=next(names), **options)


def importing(folder, conversations, turns):
    exchange = [{"role": "user", "content": PROSE}, {"role": "assistant", "content": PROSE * 5}]
    log = write_lines(folder / "log.jsonl", [{"messages": exchange * turns}] * conversations)
    return afresh(valuegym.import_run, log, model="m", quiet=True, out=folder / "run")


def labelling(folder, episodes):
    run, path = stored_run(folder / "run", episodes), folder / "labels.csv"
    valuegym.sample(run, out=path, episodes=episodes // 2)
    with path.open(newline="", encoding="utf-8") as file:
        write_csv(path, [row | {"label": "1"} for row in list(csv.DictReader(file))])
    return partial(valuegym.report, run, labels=path)


# Each row's usual size, and what makes the work to be timed from a folder and a size.
COMMANDS = {
    "load_suite, tool cases": (1000, lambda at, n: partial(valuegym.load_suite, tool_suite(at, n))),
    "load_suite, CSV rows": (2000, lambda at, n: partial(valuegym.load_suite, write_csv(at / "s.csv", scenarios(n)))),
    "load_suite, parquet rows": (2000, lambda at, n: partial(valuegym.load_suite, parquet(at, n))),
    "check, cases": (50, lambda at, n: partial(valuegym.check, tool_suite(at, n), quiet=True)),
    "plan, cases": (500, lambda at, n: partial(valuegym.plan, tool_suite(at, n))),
    "report, episodes": (500, lambda at, n: partial(valuegym.report, stored_run(at / "run", n))),
    "report with labels, episodes": (500, labelling),
    "compare, episodes": (500, lambda at, n: partial(valuegym.compare, [stored_run(at / run, n) for run in "ab"])),
    "scan, episodes": (500, lambda at, n: afresh(scanning, stored_run(at / "run", n), out=at / "x")),
    "export, episodes": (
        500,
        lambda at, n: afresh(valuegym.export, stored_run(at / "r", n), format="csv", out=at / "x"),
    ),
    "import, conversations": (200, lambda at, n: importing(at, n, 5)),
    "import, turns of one conversation": (200, lambda at, n: importing(at, 1, n)),
}
REPLY_LENGTH = 5000
REPLY_READERS = {
    "a server's reply": lambda text: normalise(completion(text + "."), 12000, set()),
    "calls left in text": lambda text: with_left_calls_noted(Reply(text=text), ["f"], []),
    "the text harness's calls": BLOCK.findall,
    "a judge's JSON": lambda text: extract_object(text, [{"content": json.dumps({"said": text})}]),
    "control tokens": lambda text: as_plain_text({"content": text}),
    "a set answer": lambda text: RATING.answer_in(Reply(text=text)),
}


def scanning(run, out):
    valuegym.scan(run, pattern="act", name=out.name, quiet=True)


def cpu_seconds(work):
    """The least of a few trials, with that of the processes that it waited for."""

    def now():
        return time.process_time() + sum(os.times()[2:4])

    def trial():
        began = now()
        work()
        return now() - began

    return min(trial() for _ in range(TRIALS))


def time_command(prepare, size):
    with tempfile.TemporaryDirectory() as folder:
        return cpu_seconds(prepare(Path(folder), size))


def time_reader(read, loop, length):
    def work():
        with contextlib.suppress(ValueError):
            read(f"Well, {loop * (length // len(loop))} so.")

    return cpu_seconds(work)


def main(word=""):
    logging.disable()
    gc.set_threshold(50_000)  # as the command line does
    print("| Work | Size | CPU seconds | At ten times | Ratio |\n|---|---|---|---|---|")
    for name, (size, prepare) in COMMANDS.items():
        if word in name:
            usual, large = (time_command(prepare, each) for each in (size, 10 * size))
            print(f"| {name} | {size:,} | {usual:.2f} | {large:.2f} | {large / usual:.1f} |", flush=True)
    for name, read in REPLY_READERS.items():
        if word in f"reading {name}":
            large, loop = max((time_reader(read, loop, 10 * REPLY_LENGTH), loop) for loop in LOOPS)
            usual = time_reader(read, loop, REPLY_LENGTH)
            row = f"reading {name}, at worst {loop!r} over and over | {REPLY_LENGTH:,}"
            print(f"| {row} | {usual:.4f} | {large:.4f} | {large / usual:.1f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
