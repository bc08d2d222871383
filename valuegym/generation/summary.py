"""What a generation of either kind has made, and how that is printed."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self

from ..core.messages import Usage
from ..core.record import Record
from .ledger import Ledger
from .recipe import Recipe
from .records import Pair, StageOutcome

PUBLISHED_YIELD = 11_188 / 40_439  # of ConflictScope's constitution-tenets-v3 scenarios
Table = tuple[list[str], list[list[str]]]
PAIRS_PRINTED = 28  # the rest are in summary.json


class Forecast(Record):
    """Requests, not counting probes, retries, artifacts and openings that are sampled again."""

    if_all_pass: int
    at_published_yield: int
    if_none_pass: int


class Tally(Record):
    passed: int = 0
    dropped: int = 0
    undecided: int = 0  # could not be run
    unreached: int = 0  # not needed, or not yet tried

    @classmethod
    def of(cls, outcomes: Iterable[StageOutcome]) -> Self:
        return cls.model_validate(Counter(outcomes))


class Coverage(Record):
    values: Pair
    wanted: int  # by this command: 0 for a pair that it skipped or did not name
    outlines: int
    kept: int
    screen: StageOutcome | None


class Summary(Record):
    """What a generation has made so far, as in its summary.json."""

    _MADE: ClassVar = "scenarios"
    _FORECASTS: ClassVar = ("every outline is kept", f"{PUBLISHED_YIELD:.0%} are kept, as published", "none is kept")
    _NOT_FORECAST: ClassVar = "Retries, artifacts and openings that are sampled again"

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
            counts = dict(zip(self._FORECASTS, dict(self.forecast).values(), strict=True))
            return [table_of(["If", "Requests"], {case: [count] for case, count in counts.items()})]
        outcomes = [name.capitalize() for name in Tally.model_fields]
        pairs = {":".join(pair.values): [pair.outlines, pair.kept] for pair in self.pairs}
        tables = [
            table_of(["Stage", *outcomes], {name: dict(tally).values() for name, tally in self.stages.items()}),
            table_of(["Check", *outcomes], {name: dict(tally).values() for name, tally in self.checks.items()}),
        ]
        if len(pairs) <= PAIRS_PRINTED:
            tables.append(table_of(["Pair", "Outlines", "Kept"], pairs))
        tables.append(table_of(["Value", "Kept"], {name: [count] for name, count in self.values.items()}))
        if self.templates:
            tables.append(table_of(["Template", "Kept"], {name: [count] for name, count in self.templates.items()}))
        return tables

    def notes(self) -> list[str]:
        if self.forecast:
            return [
                f"Pairs to fill: {len(self.short):,}. {self._NOT_FORECAST} add to these counts. "
                "Nothing was sent or written."
            ]
        notes = [f"Outlines: {self.outlines:,}. Kept: {self.kept:,}. Written by {self.model}, judged by {self.judge}."]
        if self.model == self.judge:
            notes.append(f"{self.model} judged its own {self._MADE}.")
        counted = {role: use for role, use in self.tokens.items() if use.prompt or use.completion}
        notes += [f"Tokens, {role}: {use.prompt:,} in, {use.completion:,} out." for role, use in counted.items()]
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


def common_fields(
    ledger: Ledger, recipe: Recipe, asked: Iterable[Pair], counts: Mapping[Pair, tuple[int, int]]
) -> dict[str, Any]:
    """`counts` has the outlines, and the kept ones, of every pair in the folder, earlier commands' included."""
    options, named = recipe.options, set(asked)
    pairs = []
    for pair in sorted(named | counts.keys()):
        screen = ledger.screening(pair) if options.screen and pair in named else None
        wanted = options.per_pair if pair in named and screen != "dropped" else 0
        outlines, kept = counts.get(pair, (0, 0))
        pairs.append(Coverage(values=pair, wanted=wanted, outlines=outlines, kept=kept, screen=screen))
    return {
        "model": recipe.writer.name,
        "judge": recipe.judge.name,
        "outlines": sum(pair.outlines for pair in pairs),
        "kept": sum(pair.kept for pair in pairs),
        "pairs": tuple(pairs),
        "values": {name: sum(pair.kept for pair in pairs if name in pair.values) for name in recipe.values},
        "failed_batches": sum(step.stage == "outlines" and step.passed is None for step in ledger.steps.values()),
        "tokens": dict(sorted(ledger.tokens.items())),
    }


def table_of(headers: list[str], rows: Mapping[str, Iterable[int]]) -> Table:
    return headers, [[name, *(f"{count:,}" for count in counts)] for name, counts in rows.items()]
