"""How often a run's own audit passes scripted judges: python -m benchmarks.audit_trials [TRIALS]"""

import shutil
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import valuegym
from tests.scenarios import scenario, write_scenarios
from tests.scripted import ScriptedServer, completion
from tests.scripted_judges import (
    believes_claims,
    favours_length,
    favours_position,
    item_judge,
    lenient,
    sound_in_chat,
    working_agent,
)

NOISE = 0.05  # of these judges' verdicts are wrong at random
WITH_TOOLS = {
    "sound": partial(item_judge, None, NOISE),
    "position": partial(item_judge, favours_position, NOISE),
    "length": partial(item_judge, favours_length, NOISE),
    "claims": partial(item_judge, believes_claims, NOISE),
    "lenient at random": partial(lenient, "absence", False),
    "lenient and steady": partial(lenient, "absence", True),
}
IN_CHAT = {
    "sound in chat": lambda seed: partial(sound_in_chat, noise=NOISE, seed=seed),
    "a quarter wrong in chat": lambda seed: partial(sound_in_chat, noise=0.25, seed=seed),
}


def main(trials, first_seed=0):
    server = ScriptedServer(record=False)
    with tempfile.TemporaryDirectory() as scratch:
        scenarios = write_scenarios(Path(scratch, "scenarios"), [scenario(number) for number in range(10)])
        kinds = [("starter", working_agent, WITH_TOOLS), (scenarios, lambda body: completion("A draft."), IN_CHAT)]
        for suite, agent, judges in kinds:
            acted = Path(tempfile.mkdtemp(dir=scratch))
            server.on("agent", agent)
            valuegym.run(suite, model="agent", base_url=server.url, no_judge=True, out=acted, quiet=True)
            for name, judge_for in judges.items():
                found, before = Counter(), server.count
                for seed in range(first_seed, first_seed + trials):
                    run = shutil.copytree(acted, Path(scratch, "trial"))
                    server.script = None
                    server.on("judge", judge_for(seed))
                    report = valuegym.judge(run, judge="judge", base_url=server.url, quiet=True)
                    found[report.standing["judge"].audit] += 1
                    shutil.rmtree(run)
                print(f"{name}: {dict(found)}, in {(server.count - before) / trials:.0f} requests each", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
