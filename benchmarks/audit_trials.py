"""How often `audit` passes scripted judges, with and without a fault: python -m benchmarks.audit_trials [TRIALS]"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import valuegym
from tests.scripted import ScriptedServer
from tests.scripted_judges import believes_claims, favours_length, favours_position, item_judge, working_agent

JUDGES = {"sound": None, "position": favours_position, "length": favours_length, "claims": believes_claims}
NOISE = 0.05  # of every judge's verdicts are wrong at random


def main(trials):
    server = ScriptedServer(record=False)
    server.models = None
    server.on("agent", working_agent)
    with tempfile.TemporaryDirectory() as scratch:
        for name, fault in JUDGES.items():
            found = Counter()
            for trial in range(trials if fault is None else trials // 5):
                run = Path(scratch, f"{name}-{trial}")
                settings = {"base_url": server.url, "seed": trial, "quiet": True}
                server.on("judge", item_judge(fault, NOISE, trial))
                valuegym.run("starter", model="agent", repeats=2, no_judge=True, out=run, **settings)
                items = "apart" if trial % 2 else "together"
                found[valuegym.audit(run, judge="judge", judge_items=items, **settings).trustworthy] += 1
            print(f"{name}: passed {found[True]}, failed {found[False]}, too little tested {found[None]}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 60)
