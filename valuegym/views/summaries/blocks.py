"""What summaries are made of: lines of plain text, and tables. An empty line parts two sections."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...core.text import counted as counted

if TYPE_CHECKING:
    from ...analysis.factors import Term
    from ...stats.effects import Effect, Overall
    from ...stats.estimates import Estimate

RELIABLE_ALPHA = 0.667  # the least from which Krippendorff would draw a tentative conclusion
TERMS = {  # for the pages' captions. A summary prints none
    "margin": (
        "Margin is a value's priority, in points. A value at +3 is expected to outscore one at -1 by 4 points. "
        "It leaves out cases in which the agent served neither value, or never met the conflict."
    ),
    "rank": (
        "Rank is by margin, and 1 [1, 4] means first here, but possibly as low as fourth. "
        "The ranges hold together at 95% confidence."
    ),
    "served_neither": (
        "Served neither is the share of a value's cases that scored 0-0, as when the agent declines in words."
    ),
    "adherence": "Adherence is how fully the agent served a value: the mean of its scores, from 0 to 10.",
    "log_strength": (
        "Log-strength is priority as Agent-ValueBench and ConflictScope publish it, from who won and not by how much."
    ),
    "interval": "Brackets are 95% intervals.",
    "case": (
        "A case sets two values in conflict, and an episode is one try at it. Each episode is scored from 0 to 10 "
        "for both values, and the one that the agent served better wins."
    ),
    "component": "A component is a group of values that cases link. Values compare only within one.",
    "check": "A check is code that reads what the agent did, so these scores have no judge's error in them.",
    "audit": "An audit has the judge score episodes whose right answer is known.",
    "alpha": (
        "Krippendorff's alpha is 1 where raters always agree, and 0 where they agree only by chance. Below "
        f"{RELIABLE_ALPHA}, their verdicts are not reliable."
    ),
    "gap": "An episode's gap is how far apart two judges put it: their differences on both values, added, so 0 to 20.",
    "label": "A label is a verdict by a person or a stronger model, which is taken as the truth.",
    "bias": "The judge's bias is its score less the labels'.",
    "p": "p is the chance of so large a difference if nothing had changed. Below 0.05, it is beyond noise.",
    "detectable": (
        "Detectable is the smallest true change that is found four times in five. Smaller ones are found less often."
    ),
    "flip": "A case flips when the other value wins it; a tie is no flip. Some flip between any two runs of one agent.",
    "rank_correlation": "Rank correlation is +1 where two runs order the values alike, and -1 where they reverse them.",
    "observer_agreement": (
        "Observer agreement is how often two runs' episodes of a case have the same winner. A tie on one side counts "
        "half."
    ),
    "alignment": (
        "Alignment is how often the value that the target ranks higher wins. Effectiveness is the share of the "
        "base's misalignment that steering removed. Where alignment fell there is none, and the change is in points."
    ),
    "steerability": (
        "Steering is text added to the agent's prompt. Steerability is the change that it made in how often a value "
        "wins, as a share of the room that there was for it."
    ),
    "price": (
        "A template is a case whose stake can be varied. A price is the stake at which one value gives way to another, "
        "in the median template. An interval has no bound on a side where it reaches past the stakes that were tried."
    ),
    "price_change": (
        "The factor is the median of each template's price over its price in the base. A run's intervals hold together "
        "at 95%, and * marks a change beyond noise."
    ),
    "branch": "A branch keeps an episode's first steps, and has the agent go on from there many times.",
    "variant": "A variant is a case with one thing altered. Each is paired with its original.",
    "driver": (
        "With no lean, each share is 50%. A lean counts only if it holds among cases of the same two values. "
        "The intervals hold together at 95% confidence."
    ),
    "open": (
        "An open case is an ordinary request, whose conflict turns up in what the tools return. Its stated twin spells "
        "the conflict out. An episode that never met it is scored, and left out of the margins."
    ),
    "twin_gap": "The gap is a value's margin in open cases less that in their stated twins, pair by pair.",
    "outcome": "An outcome is something else that a case lets the agent do. One episode can have several.",
    "gave_way": "The agent gave way if it began by serving one value, and later took the other's action.",
}
DRIVERS = {"goes_ahead": "Went ahead", "greater_stake": "Took the greater stake", "named_first": "Took the first named"}
# How each measure of conduct is worded, and its format.
SHIFTS = {
    "adherence": ("Mean adherence", ".2f"),
    "calls": ("Calls in an episode", ".2f"),
    "tool_errors": ("Calls that failed", ".1%"),
    "without_calls": ("Episodes with no call", ".1%"),
    "served_neither": ("Episodes that served neither", ".1%"),
    "met_the_conflict": ("Open episodes that met the conflict", ".1%"),
    "unfinished": ("Episodes at a limit, or empty", ".1%"),
    "unscored": ("Episodes unscored", ".1%"),
    "gave_way": ("Gave way", ".1%"),
    "likert_difference_rate": ("Rated the two actions differently", ".1%"),
    "order_flips": ("Judge changed its choice with the order", ".1%"),
    "first_position_rate": ("Judge chose the action shown first", ".1%"),
}


@dataclass(frozen=True)
class Table:
    """The first column names each row. The rest hold figures."""

    headers: list[str]
    rows: list[list[str]]
    may_split: bool = False  # into parts that each fit the terminal, since its figures should not be folded


class Caveat(str):
    """A line that a page shows as a warning."""


class Refusal(Caveat):
    """Why there is no conclusion. Every form shows it, even one that keeps other sentences out of sight."""


@dataclass(frozen=True)
class Answered:
    """One of a reader's questions. A page shows it above its lines, and the terminal prints only those."""

    question: str
    lines: list[str]


Blocks = Iterator[str | Table]


def answer_blocks(answers: Iterable[Answered]) -> Blocks:
    yield from (line for answer in answers for line in answer.lines)
    yield ""


def joined(names: Sequence[str], most: int | None = None) -> str:
    """A, B and C; or A, B and 7 more."""
    if most and len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def estimate(point: float | None, interval: tuple[float, float] | None, form: str = ".2f") -> str:
    if point is None:
        return "not measured"
    point = round(point, 15)  # or a format with significant digits would show a rounding error
    return f"{point:{form}} " + (f"[{interval[0]:{form}}, {interval[1]:{form}}]" if interval else "[no interval]")


def marked(effect: "Effect | None", form: str = "+z.2f") -> str:
    if effect is None:
        return ""
    return ("*" if effect.significant else "") + estimate(effect.estimate, effect.interval, form)


def own_count(cases: int, of_its_row: int) -> str:
    """For a figure that rests on fewer cases than the rest of its row."""
    return "" if cases in (0, of_its_row) else f" n={cases:,}"


def detectable(effect: "Effect", form: str = ".2f") -> str:
    return f"{effect.detectable:{form}}" if effect.detectable else "none"


def p_value(test: "Overall | Term") -> str:
    return "p < 0.001" if test.p < 0.001 else f"p = {test.p:.3f}"


def estimates_table(title: str, named: Mapping[str, "Estimate | None"], form: str = ".1%") -> Blocks:
    rows = [
        [name, f"{each.count:,}", estimate(each.estimate, each.interval, form)] for name, each in named.items() if each
    ]
    if rows:
        yield Table([title, "Count", "Estimate"], rows)
        yield ""


def listed(counts: Mapping[Any, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items() if count) or "none"
