"""Prints lines and tables. Text from models and suites stays text: no markup, and no escape codes."""

import re
import sys
from collections.abc import Iterable

from .summaries.blocks import Table

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    return CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(text: str) -> None:
    print(inert(text))


def print_blocks(blocks: Iterable[str | Table]) -> None:
    for block in blocks:
        if isinstance(block, Table):
            _print_table(block)
        else:
            say(block)


def _print_table(table: Table) -> None:
    import rich.box
    import rich.console
    import rich.table

    drawn = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, header in enumerate(table.headers):
        drawn.add_column(inert(header), justify="right" if index else "left", overflow="fold")
    for row in table.rows:
        drawn.add_row(*map(inert, row))
    width = None if sys.stdout.isatty() else 200
    rich.console.Console(markup=False, emoji=False, highlight=False, width=width).print(drawn)
