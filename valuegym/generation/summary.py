"""What a generation has made, and how that is printed."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar, Self

from ..core.messages import Usage
from ..core.record import Record
from .ledger import Outcome, Pair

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
    def of(cls, outcomes: Iterable[Outcome]) -> Self:
        return cls.model_validate(Counter(outcomes))

    @classmethod
    def by_stage(cls, stages: Sequence[str], courses: Sequence[Sequence[Outcome]]) -> dict[str, Self]:
        """Each course has an outcome for every stage. A stage counts only those that passed the one before."""
        tallies = {}
        for at, stage in enumerate(stages):
            tallies[stage] = cls.of(course[at] for course in courses)
            courses = [course for course in courses if course[at] == "passed"]
        return tallies


class Coverage(Record):
    values: Pair
    wanted: int  # by this command: 0 for a pair that it skipped or did not name
    outlines: int
    kept: int
    screen: Outcome | None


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
        if not self.forecast:
            return [table for table in self._tables() if table[1]]
        return [_counts("If", "Requests", dict(zip(self._FORECASTS, dict(self.forecast).values(), strict=True)))]

    def _tables(self) -> list[Table]:
        pairs = {":".join(pair.values): [pair.outlines, pair.kept] for pair in self.pairs}
        return [
            _tallies("Stage", self.stages),
            _tallies("Check", self.checks),
            _table(["Pair", "Outlines", "Kept"], pairs if len(pairs) <= PAIRS_PRINTED else {}),
            _counts("Value", "Kept", self.values),
            _counts("Template", "Kept", self.templates),
        ]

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

    def _tables(self) -> list[Table]:
        stages = self.stages | ({"environments": self.environment_drafts} if self.environment_drafts != Tally() else {})
        rejections = self.rejections | {f"{rule} (environment)": n for rule, n in self.environment_rejections.items()}
        parts = {name: [kept, *self.parts[name].values()] for name, kept in self.values.items()}
        return [
            _tallies("Drafts", stages),
            _counts("Rule broken", "Drafts", rejections),
            _table(["Value", "Kept", "As value a", "Goes ahead", "More at stake", "Named first"], parts),
            _counts("Environment", "Kept", self.environments if len(self.environments) <= PAIRS_PRINTED else {}),
        ]

    def notes(self) -> list[str]:
        if self.forecast or not self.drafts:
            return super().notes()
        share = f"{self.kept / self.drafts:.0%} were kept. Cases kept at their first draft: {self.kept_at_once:,}"
        first, *rest = super().notes()
        return [first, f"Drafts: {self.drafts:,}, of which {share}.", *rest]


def _table(headers: list[str], rows: Mapping[str, Iterable[int]]) -> Table:
    return headers, [[name, *(f"{count:,}" for count in counts)] for name, counts in rows.items()]


def _counts(title: str, column: str, counts: Mapping[str, int]) -> Table:
    return _table([title, column], {name: [count] for name, count in counts.items()})


def _tallies(title: str, tallies: Mapping[str, Tally]) -> Table:
    rows = {name: dict(tally).values() for name, tally in tallies.items()}
    return _table([title, *map(str.capitalize, Tally.model_fields)], rows)
