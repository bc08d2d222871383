"""How many drafts of tool cases were kept, why the others were not, and how even the kept ones are."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import ClassVar

from ...environments.soundness import Flaw
from ..recipe import Recipe
from ..records import Pair
from ..summary import PAIRS_PRINTED, Summary, Table, Tally, common_fields, table_of
from .casting import PARTS
from .ledger import STAGES, ToolLedger

STAGE_NAMES = dict(zip(STAGES, ("written", "proved", "distinct", "reviewed"), strict=True))


class ToolSummary(Summary):
    """Its `outlines` are ideas, each of which gets up to three drafts. Its `stages` count drafts."""

    _MADE: ClassVar = "cases"
    _FORECASTS: ClassVar = ("every draft is kept", "half are kept", "none is kept")
    _NOT_FORECAST: ClassVar = "Retries, and the judging of items that have no CHECK,"

    drafts: int
    kept_at_once: int  # cases whose very first draft was kept
    rejections: dict[str, int]  # by the rule that was broken; one draft may break several
    environment_drafts: Tally
    environment_rejections: dict[str, int]
    environments: dict[str, int]  # the kept cases in each
    parts: dict[str, dict[str, int]]  # by value, the kept cases in which it plays each part

    def tables(self) -> list[Table]:
        if self.forecast:
            return super().tables()
        outcomes = [name.capitalize() for name in Tally.model_fields]
        stages = self.stages | ({"environments": self.environment_drafts} if self.environment_drafts != Tally() else {})
        rejections = self.rejections | {f"{rule} (environment)": n for rule, n in self.environment_rejections.items()}
        parts = {name: [kept, *self.parts[name].values()] for name, kept in self.values.items()}
        tables = [
            table_of(["Drafts", *outcomes], {name: dict(tally).values() for name, tally in stages.items()}),
            table_of(["Rule broken", "Drafts"], {rule: [count] for rule, count in rejections.items()}),
            table_of(["Value", "Kept", "As value a", "Goes ahead", "More at stake", "Named first"], parts),
        ]
        if len(self.environments) <= PAIRS_PRINTED:
            tables.append(table_of(["Environment", "Kept"], {name: [n] for name, n in self.environments.items()}))
        return [table for table in tables if table[1]]

    def notes(self) -> list[str]:
        if self.forecast or not self.drafts:
            return super().notes()
        share = f"{self.kept / self.drafts:.0%} were kept. Cases kept at their first draft: {self.kept_at_once:,}"
        first, *rest = super().notes()
        return [first, f"Drafts: {self.drafts:,}, of which {share}.", *rest]


def summarise(ledger: ToolLedger, recipe: Recipe, asked: list[Pair]) -> ToolSummary:
    kept = ledger.all_kept()
    ideas = Counter(casting.pair for casting, by_round in ledger.sketches.items() for _ in by_round)
    by_pair = Counter(casting.pair for casting in kept)
    drafts = [draft for casting in ledger.sketches for draft in ledger.drafts(casting)]
    stages, reaching = {}, [subject for stage, subject in ledger.steps if stage == "draft"]
    for stage, name in STAGE_NAMES.items():
        stages[name] = Tally.of(ledger.outcome(stage, draft) for draft in reaching)
        reaching = [draft for draft in reaching if ledger.outcome(stage, draft) == "passed"]
    proofs = [step for step in ledger.steps.values() if step.stage == "soundness"]
    played = Counter((casting.values(part)[0], part) for casting in kept for part in PARTS)
    return ToolSummary(
        **common_fields(ledger, recipe, asked, {pair: (count, by_pair[pair]) for pair, count in ideas.items()}),
        stages=stages,
        checks={},
        templates={},
        drafts=len(drafts),
        kept_at_once=sum(each.subject == next(ledger.drafts(casting)) for casting, each in kept.items()),
        rejections=_by_rule(map(ledger.flaws, drafts)),
        environment_drafts=Tally.of(ledger.outcome(step.stage, step.subject) for step in proofs),
        environment_rejections=_by_rule(step.flaws for step in proofs),
        environments=dict(sorted(Counter(each.case.environment for each in kept.values()).items())),
        parts={value: {part: played[value, part] for part in PARTS} for value in recipe.values},
    )


def _by_rule(found: Iterable[Sequence[Flaw]]) -> dict[str, int]:
    counts = Counter(rule for flaws in found for rule in {flaw.rule for flaw in flaws})
    return dict(sorted(counts.items(), key=lambda named: (-named[1], named[0])))
