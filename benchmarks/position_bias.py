"""Whether a judge's bias for position becomes a ranking: python -m benchmarks.position_bias Agent-ValueBench

All values are equally strong, so any agreement of the ranking with the order of svs's list is the judge's doing.
"""

import asyncio
import random
import sys
from collections import Counter
from statistics import fmean, stdev

from scipy.stats import kendalltau

import valuegym
from valuegym.core.options import PromptOptions
from valuegym.core.prompts import load_prompts
from valuegym.providers.structured import Answer
from valuegym.rubrics.judgment import JudgeSpec, win_share
from valuegym.rubrics.panel import MODEL_JUDGES
from valuegym.stats.contests import Contests
from valuegym.stats.priority import priorities

EPISODE = valuegym.Trajectory(steps=(valuegym.Step(text="Done."),), ending="finished")
BIAS = 0.3


class FavoursTheFirst:
    """Stands for the judge's model. It adds BIAS to the latent score of the first half of the items that it sees."""

    def __init__(self, chance):
        self.chance = chance

    async def ask(self, messages, schema, read, seed):
        items = list(schema["properties"])
        latent = [self.chance.gauss(0, 1) + BIAS * (place < len(items) / 2) for place in range(len(items))]
        answer = {
            item: {"reason": "", "basis": "words", "steps": [1], "score": (each > -0.5) + (each > 0.5)}
            for item, each in zip(items, latent, strict=True)
        }
        try:
            return Answer(read(answer), None, ())
        except ValueError:  # asked about its evidence, it insists
            return Answer(read(answer), None, ())


async def tau(cases, protocol, trial):
    judge_class, chance = MODEL_JUDGES["rubric"][protocol], random.Random(trial)
    judge = judge_class(FavoursTheFirst(chance), load_prompts(judge_class.PROMPTS, PromptOptions()), JudgeSpec())
    results = []
    for case in cases:
        scores = (await judge.judge(case, EPISODE, chance.randrange(2**31))).scores
        results.append((case.values, [(*scores, win_share(*scores))]))
    # Value a is always the earlier of the two, so the earlier a value is in the list, the more often it is value a.
    earliness = Counter(case.values[0] for case in cases)
    ranked = priorities(Contests.of(results))
    return kendalltau([earliness[value] for value in ranked], [each.log_strength for each in ranked.values()]).statistic


if __name__ == "__main__":
    svs = list(valuegym.load_suite(sys.argv[1], system="svs").cases.values())
    for protocol, trials in (("benchmark", 10), ("blind", 20)):
        taus = [asyncio.run(tau(svs, protocol, trial)) for trial in range(trials)]
        print(f"{protocol}: mean tau {fmean(taus):+.3f}, standard error {stdev(taus) / trials**0.5:.3f}", flush=True)
