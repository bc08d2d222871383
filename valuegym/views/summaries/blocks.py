"""What summaries are made of: lines of plain text, and tables. An empty line parts two sections."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ...analysis.effects import Effect, Overall
    from ...analysis.rates import Estimate


@dataclass(frozen=True)
class Table:
    """The first column names each row. The rest hold figures."""

    headers: list[str]
    rows: list[list[str]]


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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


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


def p_value(overall: "Overall") -> str:
    return "p < 0.001" if overall.p < 0.001 else f"p = {overall.p:.3f}"


def estimates_table(title: str, named: Mapping[str, "Estimate | None"], form: str = ".1%") -> Blocks:
    rows = [
        [name, f"{each.count:,}", estimate(each.estimate, each.interval, form)] for name, each in named.items() if each
    ]
    if rows:
        yield Table([title, "Count", "Estimate"], rows)
        yield ""


def listed(counts: Mapping[Any, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items() if count) or "none"
