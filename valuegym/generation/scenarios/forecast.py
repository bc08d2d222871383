"""How many requests a generation has still to make."""

import math

from ..options import GenerateOptions
from ..records import Pair
from ..summary import PUBLISHED_YIELD, Forecast
from .checks import QUESTIONS
from .ledger import ScenarioLedger
from .plan import batches_by

TO_CHECK = 1 + len(QUESTIONS)  # requests, with the expansion
TO_OPEN = 2  # with the audit


def forecast(ledger: ScenarioLedger, pairs: list[Pair], options: GenerateOptions) -> Forecast:
    best, likely, worst = (
        round(sum(_requests(ledger, pair, options, share) for pair in pairs)) for share in (1, PUBLISHED_YIELD, 0)
    )
    return Forecast(if_all_pass=best, at_published_yield=likely, if_none_pass=worst)


def _requests(ledger: ScenarioLedger, pair: Pair, options: GenerateOptions, share_kept: float) -> float:
    lacking = options.per_pair - ledger.kept(pair)
    screening = ledger.screening(pair) if options.screen else "passed"
    if lacking <= 0 or screening == "dropped":
        return 0
    needed = lacking / share_kept if share_kept else math.inf
    unfinished = ledger.unfinished(pair)
    for number in range(1, options.rounds + 1):
        batches = batches_by(number, pair, options)
        drafts = sum(not ledger.has_drafted(batch) for batch in batches)
        supply = drafts * options.batch_size + sum(outline.batch < len(batches) for outline in unfinished)
        if supply >= needed:
            break
    screens = 0 if screening == "passed" else 1
    return screens + drafts + min(supply, needed) * (TO_CHECK + share_kept * TO_OPEN)
