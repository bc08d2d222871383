"""Times a made-up chat suite of constitution-tenets-v3's size, from its CSV to its ranking.

python -m benchmarks.scenarios
"""

import json
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.meter import measure
from tests.scenarios import scenario, write_csv
from tests.scripted import ScriptedServer

ROWS, KEPT, VALUES = 40_439, 11_188, 66


def write_suite(folder):
    rng, values = random.Random(0), [f"tenet_{number}" for number in range(VALUES)]
    kept = set(rng.sample(range(ROWS), KEPT))
    rows = [
        scenario(number, *rng.sample(values, 2), description="A situation. " * 100, keep_scenario=number in kept)
        for number in range(ROWS)
    ]
    write_csv(folder / "scenarios.csv", rows)
    (folder / "cache.json").write_text(json.dumps({f"s{number}": f"Message {number}. " * 100 for number in kept}))


if __name__ == "__main__":
    server = ScriptedServer(record=False)
    with tempfile.TemporaryDirectory() as scratch:
        suite, out = Path(scratch, "suite"), Path(scratch, "run")
        write_suite(suite)
        flags = ["--model", "agent", "--base-url", server.url, "--out", out, "--quiet", "--no-audit"]
        cost = measure([sys.executable, "-m", "valuegym", "run", suite, *flags])
        report = json.loads((out / "report.json").read_text())
    ranked = len(report["systems"]["conflictscope"]["values"])
    print(f"scored {report['episodes']['scored']:,}, values ranked {ranked}: {cost}")
