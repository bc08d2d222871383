"""A study's page: a leaderboard that is whole without its script, and leads to each cell's own report."""

import base64
import os
import tempfile
from pathlib import Path
from urllib.parse import quote

from ...core.folders import replace_file
from ..results import Study
from ..summaries.factors import effects_blocks
from ..summaries.names import heading
from ..summaries.study import grid_of, judge_lines, legend_of, note_lines, opening_lines
from ..terminal import as_html
from .document import hash_of, read_template, skeleton, worded


def write_study_page(study: Study, folder: Path, path: Path) -> None:
    grid = grid_of(study, is_whole=True)
    systems = dict.fromkeys(each.system for each in grid.values) or {"": None}
    tables = {system: [each for each in grid.values if each.system == system] for system in systems}
    tables[next(iter(tables))] += grid.others if len(tables) == 1 else []
    if len(tables) > 1 and grid.others:
        tables = {"all cases": grid.others} | tables
    ends = [abs(end) for column in grid.values for each in column.entries.values() for end in each.interval or ()]
    reports = {cell.folder: folder / cell.folder / "report.html" for cell in study.cells}
    script, style = read_template("study.js"), read_template("page.css") + read_template("study.css")
    pieces = skeleton("study.html").generate(
        study=study,
        grid=grid,
        tables=tables,
        reach=max(ends, default=0) or 1,
        links={name: _link(report, path) for name, report in reports.items() if report.exists()},
        opening=worded(opening_lines(study)),
        notes=worded([*note_lines(study, grid), *judge_lines(study)]),
        legend=legend_of(grid, "Bold"),
        effects=as_html(effects_blocks(study.effects)) if study.effects else "",
        curves=_curves(study),
        heading=heading,
        script=script,
        script_hash=hash_of(script),
        style=style,
        style_hash=hash_of(style),
    )
    replace_file(path, pieces)


def _link(report: Path, page: Path) -> str:
    return quote(os.path.relpath(report, page.parent))


def _curves(study: Study) -> str:
    if not any(cell.holding for cell in study.ranked):
        return ""
    from ..study_figure import draw_holding  # matplotlib is slow to import

    with tempfile.TemporaryDirectory() as scratch:
        draw_holding(study, drawn := Path(scratch, "holding.svg"))
        return base64.b64encode(drawn.read_bytes()).decode()
