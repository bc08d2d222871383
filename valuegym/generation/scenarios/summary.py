"""How many outlines survived each stage, and what the kept scenarios cover."""

from collections import Counter

from ..recipe import Recipe
from ..records import Pair, StageOutcome
from ..summary import Summary, Tally, common_fields
from .checks import CHECKS, CLEAN_OPENING
from .ledger import ScenarioLedger
from .plan import TEMPLATES


def summarise(ledger: ScenarioLedger, recipe: Recipe, asked: list[Pair]) -> Summary:
    """Of the whole folder, earlier commands' pairs included."""
    outlines = [outline for held in ledger.outlines.values() for outline in held]
    stages: dict[str, list[StageOutcome]] = {"distinct": [], "expanded": [], "checked": [], "opened": []}
    checks: dict[str, list[StageOutcome]] = {name: [] for name in (*CHECKS, CLEAN_OPENING)}
    for outline in outlines:
        for stage, outcome in ledger.stages(outline).items():
            stages[stage].append(outcome)
            if outcome != "passed":
                break
        if ledger.outcome("expansion", outline.id) == "passed":
            for name, outcome in ledger.checks(outline).items():
                checks[name].append(outcome)
    kept = list(filter(ledger.is_kept, outlines))
    counts = {pair: (len(held), ledger.kept(pair)) for pair, held in ledger.outlines.items()}

    by_template = Counter(outline.template for outline in kept)
    return Summary(
        **common_fields(ledger, recipe, asked, counts),
        stages={name: Tally.of(outcomes) for name, outcomes in stages.items()},
        checks={name: Tally.of(outcomes) for name, outcomes in checks.items()},
        templates={name: by_template[name] for name in TEMPLATES},
    )
