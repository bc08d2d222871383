"""A study's table for a paper: one booktabs tabular, as wide as the text of an article at most."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from unicodedata import east_asian_width

from ..analysis.study import CellResult, Study
from .summaries.names import heading
from .summaries.study import Column, Grid, grid_of, legend_of, printed_effects, printed_notes, why_briefly
from .terminal import LATEX, fitted, inert

# In points, at the sizes that are set here.
TEXT_WIDTH, LETTER, SMALL_LETTER, GAP = 345, 4.5, 3.9, 7
HEIGHT, LINE, SMALL_LINE = 520, 9.5, 8  # the first leaves room on a page for a caption
# Computer Modern's signs at 8 points, each rounded up to its class. Other capitals take 6.7, and the rest 4.25.
CLASSES = {2.4: ".,:;[]il'!", 2.85: " -fj", 3.4: "()rst", 3.8: "cez", 4.75: "bdhknpquvxy", 7.1: "%+<>mw", 8.8: "MW"}
WIDTHS = {sign: width for width, signs in CLASSES.items() for sign in signs} | {"\N{MINUS SIGN}": 6.65}
SMALL, BOLD = 0.945, 1.16  # as multiples of those
LABEL_LETTERS, HEADER_LETTERS = 26, 12  # in a line
Lines = list[str]


def study_table(study: Study) -> Iterator[str]:
    grid = grid_of(study)
    labels = {cell.folder: [_wrapped(each, LABEL_LETTERS) for each in grid.labels[cell.folder]] for cell in grid.cells}
    named = len(grid.factors)
    used = -GAP + sum(  # there is no gap at the edges
        GAP + max(_length(line) for line in (factor, *(line for own in labels.values() for line in own[at])))
        for at, factor in enumerate(grid.factors)
    )
    every = [*grid.values, *grid.others]
    widths = list(map(_width, every))
    parts = [every[each.start : each.stop] for each in fitted(widths, TEXT_WIDTH - used)]
    across = len(parts[0]) or 1
    room = max(sum(max(widths[at::across], default=200) for at in range(across)), min(90, TEXT_WIDTH - used))
    body = []
    for number, columns in enumerate(parts):
        body += ["\\midrule"] * bool(number) + [*_head(grid, columns), "\\midrule"]
        above: list[str] = []
        for cell in grid.cells:
            if cell.excluded and number:
                continue
            own = grid.labels[cell.folder]
            is_continued = len(own) > 1 and bool(cell.levels) and own[:1] == above[:1]
            body += [f"\\addlinespace[{5 if len(own) > 1 and not is_continued else 1.5}pt]"] * bool(above)
            names = [list(map(_text, lines)) for lines in labels[cell.folder]]
            figures = [_figure(cell, column) for column in columns]
            if cell.excluded:
                figures = [[_paragraph(across, room - GAP, f"\\itshape {_text(_reason(cell))}")]]
            body += _rows([[] if is_continued else names[0], *names[1:], *figures])
            above = own
    notes = f"{legend_of(grid, 'Bold')} {printed_notes(study, grid)}"
    paragraphs = [notes, *printed_effects(study)]
    foot = [_paragraph(named + across, used + room, f"\\scriptsize {_number(each)}") for each in paragraphs]
    is_long = _height([*body, *foot]) > HEIGHT
    kind = "longtable" if is_long else "tabular"
    if is_long and len(parts) == 1:
        body[body.index("\\midrule")] += "\\endhead"
    if is_long:
        yield "% This needs \\usepackage{booktabs,longtable}. \\input it outside any table environment.\n"
    else:
        yield "% This needs \\usepackage{booktabs}. \\input it within a table environment, with your caption.\n"
    yield f"\\begingroup\\footnotesize\\setlength{{\\tabcolsep}}{{{GAP / 2:g}pt}}\n"
    yield f"\\begin{{{kind}}}{{@{{}}{'l' * named}{'c' * across}@{{}}}}\n"
    yield from (f"{line}\n" for line in ("\\toprule", *body, "\\bottomrule", *(f"{each} \\\\" for each in foot)))
    yield f"\\end{{{kind}}}\n\\endgroup\n\n"


def _width(column: Column) -> float:
    entries = column.entries.values()
    small = [column.cases.replace("=", "+"), *(each.bracket.replace("+", "") for each in entries)]
    return GAP + max(
        *map(_length, _wrapped(column.title, HEADER_LETTERS)),
        *(_length(line) * (BOLD if each.is_first else 1) for each in entries for line in _wrapped(each.point)),
        *(SMALL * _length(line) for line in small),
    )


def _length(text: str) -> float:
    signs = re.sub(r"-(?=\d)", "\N{MINUS SIGN}", text)
    return sum(
        WIDTHS.get(sign, 8 if east_asian_width(sign) in "WF" else 6.7 if sign.isupper() else 4.25) for sign in signs
    )


def _height(lines: Lines) -> float:
    """About that of these lines of the tabular."""
    height = 0.0
    for line in lines:
        if space := re.fullmatch(r"\\addlinespace\[(.+)pt]", line):
            height += float(space[1])
        elif paragraph := re.search(r"p{(\d+)pt}@{}}{\\raggedright (.*)", line):
            letter, each = (SMALL_LETTER, SMALL_LINE) if "&" not in line else (LETTER, LINE)
            height += each * (1 + len(paragraph[2]) * letter // int(paragraph[1]))
        else:
            height += LINE if "&" in line else LINE / 2  # or a rule
    return height


def _head(grid: Grid, columns: Sequence[Column]) -> Iterator[str]:
    at = len(grid.factors)
    if len({each.system for each in grid.values}) > 1:
        spans, rules = [""] * at, []
        for system, own in groupby(columns, lambda each: each.system):
            width = sum(map(_width, alike := list(own))) - GAP
            spans.append(f"\\multicolumn{{{len(alike)}}}{{p{{{width:.0f}pt}}}}{{\\centering {_text(heading(system))}}}")
            rules += [f"\\cmidrule(lr){{{at + 1}-{at + len(alike)}}}"] * bool(system)
            at += len(alike)
        yield from (" & ".join(spans) + " \\\\", "".join(rules))
    titles = [[*map(_text, _wrapped(each.title, HEADER_LETTERS))] for each in columns]
    titles = [[_text(factor)] for factor in grid.factors] + titles
    height = max(map(len, titles))
    yield from _rows([[""] * (height - len(lines)) + lines for lines in titles])
    if any(each.cases for each in columns):
        counts = (_small(each.cases.replace("n=", "$n$=").replace("-", "--")) for each in columns)
        yield from _rows([[""]] * len(grid.factors) + [[each] for each in counts])


def _figure(cell: CellResult, column: Column) -> Lines:
    if not (entry := column.entries.get(cell.folder)):
        return ["--"]
    lines = [_number(line) for line in _wrapped(entry.point)]
    lines = [f"\\textbf{{\\boldmath {line}}}" for line in lines] if entry.is_first else lines
    return [*lines, _small(_number(entry.bracket.replace("+", "")))] if entry.bracket else lines


def _reason(cell: CellResult) -> str:
    """A failure may quote a server or a model, in signs at which pdflatex would stop."""
    why = why_briefly(cell)
    return why.encode("ascii", "backslashreplace").decode() if cell.status == "failed" else why


def _rows(columns: Sequence[Lines]) -> list[str]:
    """No page breaks between them."""
    *lines, last = (" & ".join(line) + " \\\\" for line in zip_longest(*columns, fillvalue=""))
    return [*(f"{line}*" for line in lines), last]


def _paragraph(columns: int, width: float, text: str) -> str:
    breakable = text.replace("/", "\\slash{}")  # a path or a URL
    return f"\\multicolumn{{{columns}}}{{@{{}}p{{{width:.0f}pt}}@{{}}}}{{\\raggedright {breakable}}}"


def _wrapped(text: str, letters: int = 16) -> Lines:
    """A word is broken only if it is longer than any in a dictionary."""
    lines = [""]
    for word in re.findall(rf"[^ /-]{{1,{LABEL_LETTERS}}}[ /-]*|[ /-]+", text):
        if len((lines[-1] + word).rstrip()) > letters and len(lines[-1]) > 1:
            lines.append("")
        lines[-1] += word
    return [line.strip() for line in lines]


def _small(text: str) -> str:
    return f"{{\\scriptsize {text}}}" if text else ""


def _number(text: str) -> str:
    return re.sub(r"(?<!\w)([-+])(?=\d)", r"$\1$", _text(text))


def _text(text: str) -> str:
    return inert(text.replace("`", "")).translate(LATEX).replace("--", "-{}-")
