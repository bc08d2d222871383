"""Sets a summary for the terminal, a notebook or a paper. Text from models and suites stays text in each."""

import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from html import escape

from .summaries.blocks import Refusal, Table

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # after a row's end, these would be read as its options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\n": " ",
    }
)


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

    width = None if sys.stdout.isatty() else 200
    console = rich.console.Console(markup=False, emoji=False, highlight=False, width=width)
    parts = [range(len(table.headers) - 1)]
    if table.may_split:
        names, *figures = (max(map(len, column)) for column in zip(table.headers, *table.rows, strict=True))
        parts = fitted([3 + each for each in figures], console.width - names)
    for number, places in enumerate(parts):
        drawn = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        shown = slice(1 + places.start, 1 + places.stop)
        drawn.add_column(inert(table.headers[0]), overflow="fold")
        for header in table.headers[shown]:
            drawn.add_column(inert(header), justify="right", overflow="fold")
        for row in table.rows:
            if not number or any(row[shown]):
                drawn.add_row(*map(inert, [row[0], *row[shown]]))
        console.print(*[""] * bool(number), drawn)


def fitted(widths: Sequence[float], room: float) -> list[range]:
    """Columns in as few parts as fit, to be set one below another, and about equally full."""
    for count in range(1, len(widths) + 1):
        size = math.ceil(len(widths) / count)
        if size == 1 or sum(max(widths[at::size]) for at in range(size)) <= room:
            return [range(at, min(at + size, len(widths))) for at in range(0, len(widths), size)]
    return [range(0)]


def as_html(blocks: Iterable[str | Table]) -> str:
    parts = (_html_table(block) if isinstance(block, Table) else _element("p", block) for block in blocks if block)
    # These classes keep MathJax away from a dollar sign.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def as_latex(blocks: Iterable[str | Table]) -> Iterator[str]:
    """Each table as a booktabs tabular. The sentences around them become comments, unless one is a refusal."""
    for block in blocks:
        if isinstance(block, Table):
            yield f"\\begin{{tabular}}{{l{'r' * (len(block.headers) - 1)}}}\n\\toprule\n"
            yield from (_latex_row(block.headers), "\\midrule\n", *map(_latex_row, block.rows))
            yield "\\bottomrule\n\\end{tabular}\n\n"
        elif isinstance(block, Refusal):
            yield f"{inert(block).translate(LATEX)}\n\n"
        else:
            yield from (f"% {line}\n" for line in inert(block).splitlines())


def _html_table(table: Table) -> str:
    head = "".join(_element("th", header) for header in table.headers)
    rows = (_element("th", name) + "".join(_element("td", cell) for cell in cells) for name, *cells in table.rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody><tr>{'</tr><tr>'.join(rows)}</tr></tbody></table>"


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(inert(text))}</{tag}>"


def _latex_row(cells: list[str]) -> str:
    return " & ".join(inert(cell).translate(LATEX) for cell in cells) + " \\\\\n"
