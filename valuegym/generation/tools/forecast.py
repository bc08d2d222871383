"""How many requests a generation of tool cases has still to make."""

import math

from ..options import GenerateOptions
from ..records import Pair
from ..summary import Forecast
from .casting import Casting
from .ledger import DRAFTS, ToolLedger, drafts_of
from .venues import count_to_propose

FOR_A_DRAFT = 2  # requests, with its review


def forecast(ledger: ToolLedger, pairs: list[Pair], options: GenerateOptions) -> Forecast:
    best, likely, worst = (_requests(ledger, pairs, options, drafts) for drafts in (1, 2, DRAFTS * options.rounds))
    return Forecast(if_all_pass=best, at_published_yield=likely, if_none_pass=worst)


def _requests(ledger: ToolLedger, pairs: list[Pair], options: GenerateOptions, drafts: int) -> int:
    """If each case takes so many more drafts."""
    total = cases = 0
    for pair in pairs:
        screening = ledger.screening(pair) if options.screen else "passed"
        lacking = [] if screening == "dropped" else ledger.lacking(pair, options.per_pair)
        total += bool(lacking) and screening != "passed"
        ideas = [0] * options.rounds
        for casting in lacking:
            used = _rejected(ledger, casting)
            last = min(used + drafts, DRAFTS * options.rounds)
            total += FOR_A_DRAFT * max(0, last - used)
            for number in range(len(ledger.sketches.get(casting, {})), math.ceil(last / DRAFTS)):
                ideas[number] += 1
        total += sum(math.ceil(count / options.batch_size) for count in ideas)
        cases += ideas[0]
    if cases and (count := count_to_propose(options)):
        begun = sum(("environment", drafts_of(premise.name)[0]) in ledger.steps for premise in ledger.premises)
        total += (not ledger.premises) + max(0, min(count, cases) - begun) * min(drafts, DRAFTS)
    return total


def _rejected(ledger: ToolLedger, casting: Casting) -> int:
    return sum(ledger.standing(draft) == "dropped" for draft in ledger.drafts(casting))
