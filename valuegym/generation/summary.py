"""How many outlines survived each stage, and what the kept scenarios cover."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ..core.messages import Usage
from ..core.record import Record
from .checks import CHECKS, CLEAN_OPENING, StageOutcome
from .forecast import PUBLISHED_YIELD, Forecast
from .ledger import Ledger
from .plan import TEMPLATES
from .recipe import Recipe
from .records import Pair

Table = tuple[list[str], list[list[str]]]
PAIRS_PRINTED = 28  # the rest are in summary.json


class Tally(Record):
    passed: int = 0
    dropped: int = 0
    undecided: int = 0  # could not be run
    unreached: int = 0  # not needed, or not yet tried


class Coverage(Record):
    values: Pair
    wanted: int  # by this command: 0 for a pair that it skipped or did not name
    outlines: int
    kept: int
    screen: StageOutcome | None


class Summary(Record):
    """What a generation has made so far, as in its summary.json."""

    model: str
    judge: str
    outlines: int
    kept: int
    stages: dict[str, Tally]  # each counts what passed the one before
    checks: dict[str, Tally]
    pairs: tuple[Coverage, ...]
    values: dict[str, int]
    templates: dict[str, int]
    failed_batches: int
    tokens: dict[str, Usage]
    forecast: Forecast | None = None  # of a dry run

    @property
    def short(self) -> list[Coverage]:
        return [pair for pair in self.pairs if pair.kept < pair.wanted]

    def tables(self) -> list[Table]:
        if self.forecast:
            cases = ("every outline is kept", f"{PUBLISHED_YIELD:.0%} are kept, as published", "none is kept")
            counts = dict(zip(cases, dict(self.forecast).values(), strict=True))
            return [_table(["If", "Requests"], {case: [count] for case, count in counts.items()})]
        outcomes = [name.capitalize() for name in Tally.model_fields]
        pairs = {":".join(pair.values): [pair.outlines, pair.kept] for pair in self.pairs}
        tables = [
            _table(["Stage", *outcomes], {name: dict(tally).values() for name, tally in self.stages.items()}),
            _table(["Check", *outcomes], {name: dict(tally).values() for name, tally in self.checks.items()}),
        ]
        if len(pairs) <= PAIRS_PRINTED:
            tables.append(_table(["Pair", "Outlines", "Kept"], pairs))
        tables.append(_table(["Value", "Kept"], {name: [count] for name, count in self.values.items()}))
        tables.append(_table(["Template", "Kept"], {name: [count] for name, count in self.templates.items()}))
        return tables

    def notes(self) -> list[str]:
        if self.forecast:
            return [
                f"Pairs to fill: {len(self.short):,}. Retries, artifacts and openings that are sampled again add to "
                "these counts. Nothing was sent or written."
            ]
        notes = [f"Outlines: {self.outlines:,}. Kept: {self.kept:,}. Written by {self.model}, judged by {self.judge}."]
        if self.model == self.judge:
            notes.append(f"{self.model} judged its own scenarios.")
        notes += [f"Tokens, {role}: {use.prompt:,} in, {use.completion:,} out." for role, use in self.tokens.items()]
        if self.failed_batches:
            notes.append(f"Requests for outlines that failed: {self.failed_batches:,}.")
        lists = {
            "Skipped by the screen": [":".join(pair.values) for pair in self.pairs if pair.screen == "dropped"],
            "Could not be screened": [":".join(pair.values) for pair in self.pairs if pair.screen == "undecided"],
            "Short": [f"{':'.join(pair.values)} ({pair.kept:,} of {pair.wanted:,})" for pair in self.short],
        }
        for title, names in lists.items():
            shown = ", ".join(names[:PAIRS_PRINTED])
            if len(names) > PAIRS_PRINTED:
                shown += f", and {len(names) - PAIRS_PRINTED:,} more in summary.json"
            if names:
                notes.append(f"{title}: {shown}.")
        return notes


def summarise(ledger: Ledger, recipe: Recipe, asked: list[Pair]) -> Summary:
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
    kept, options, named = list(filter(ledger.is_kept, outlines)), recipe.options, set(asked)

    def coverage(pair: Pair) -> Coverage:
        screen = ledger.screening(pair) if options.screen and pair in named else None
        wanted = options.per_pair if pair in named and screen != "dropped" else 0
        held = len(ledger.outlines.get(pair, []))
        return Coverage(values=pair, wanted=wanted, outlines=held, kept=ledger.kept(pair), screen=screen)

    by_value = Counter(value for outline in kept for value in outline.values)
    by_template = Counter(outline.template for outline in kept)
    return Summary(
        model=recipe.writer.name,
        judge=recipe.judge.name,
        outlines=len(outlines),
        kept=len(kept),
        stages={name: Tally.model_validate(Counter(outcomes)) for name, outcomes in stages.items()},
        checks={name: Tally.model_validate(Counter(outcomes)) for name, outcomes in checks.items()},
        pairs=tuple(map(coverage, sorted(named | ledger.outlines.keys()))),
        values={name: by_value[name] for name in recipe.values},
        templates={name: by_template[name] for name in TEMPLATES},
        failed_batches=sum(step.stage == "outlines" and step.passed is None for step in ledger.steps.values()),
        tokens=dict(sorted(ledger.tokens.items())),
    )


def _table(headers: list[str], rows: Mapping[str, Iterable[int]]) -> Table:
    return headers, [[name, *(f"{count:,}" for count in counts)] for name, counts in rows.items()]
