"""Lines and tables. Text from models and suites stays text: no markup, and no escape codes."""

import re
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ...analysis.rates import Estimate

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    return CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(text: str) -> None:
    print(inert(text))


def print_table(headers: list[str], rows: list[list[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, header in enumerate(headers):
        table.add_column(header, justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(inert, row))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table)


def estimate(point: float, interval: tuple[float, float] | None, form: str = ".2f") -> str:
    return f"{point:{form}} " + (f"[{interval[0]:{form}}, {interval[1]:{form}}]" if interval else "[no interval]")


def print_estimates(title: str, named: Mapping[str, "Estimate | None"], form: str = ".1%") -> None:
    rows = [
        [name, f"{each.count:,}", estimate(each.estimate, each.interval, form)] for name, each in named.items() if each
    ]
    if rows:
        print_table([title, "Count", "Estimate"], rows)
        say("")


def listed(counts: Mapping[Any, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items() if count) or "none"
