"""`trend`: puts runs in order, by their labels or as told, and follows their estimates."""

import re
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from ..analysis.trend import build_trend
from ..core.errors import InputError, first_few
from ..core.files import read_numbers
from ..core.text import words_and_numbers
from ..options import TrendOptions
from ..views.pages.contents import trend_page
from ..views.results import Trend, files_named
from .compare import read_runs, write_files


def trend_of_runs(options: TrendOptions) -> Trend:
    files = files_named(options.out)
    parent = _parent_of_runs(options.runs)
    runs = read_runs(sorted(file.parent for file in parent.glob("*/run.json")) if parent else options.runs, options)
    if priced := next((run for run in runs if run.report.prices), None):
        raise InputError(f"{priced.name} is a search for prices, which has no margins to follow. Use `compare`.")
    labels = [run.report.label for run in runs]
    if parent and (options.at is not None or not _positions_in(labels)):
        raise InputError(
            f"The runs in {parent} have no order unless their labels differ in just one number, as `step 500` does. "
            "Otherwise name them one by one, with --at."
        )
    axis, at = positions_of(labels, [run.store.folder.resolve().name for run in runs], options.at)
    trend = Trend.of(build_trend(dict(zip(runs, at, strict=True)), axis, options.system))
    if not trend.series:
        raise InputError(f"--system: no case of {options.system} is scored in every run of its suite.")
    folder = parent or runs[-1].store.folder
    by_default = [folder / "trend.html", folder / "trend.svg", folder / "trend.csv"]
    write_files(trend, files, by_default, lambda path: trend_page(runs, trend).write(path, options.page_mb))
    return trend


def positions_of(
    labels: Sequence[str], folders: Sequence[str], at: str | Sequence[float] | None = None
) -> tuple[str, list[float]]:
    """The name of the axis, and where each run is on it."""
    if at is not None:
        return "position", _positions(at, len(labels))
    if found := _positions_in(labels):
        return found
    _require_plain_order(labels, folders)
    return "order", list(range(1, len(labels) + 1))


def _parent_of_runs(given: Sequence[str | Path]) -> Path | None:
    """Such as the folder of a matrix."""
    if len(given) != 1:
        return None
    folder = Path(given[0])
    return folder if not (folder / "run.json").exists() and any(folder.glob("*/run.json")) else None


def _positions_in(labels: Sequence[str]) -> tuple[str, list[float]] | None:
    """The axis and the positions, if the labels differ in just one number."""
    wordings, numbers = zip(*map(words_and_numbers, labels), strict=True)
    if len(set(wordings)) > 1:
        return None
    differing = [(place, column) for place, column in enumerate(zip(*numbers, strict=True)) if len(set(column)) > 1]
    if len(differing) != 1:
        return None
    ((place, column),) = differing
    before, after = (re.findall(r"[^\W_]+", text) for text in wordings[0][place : place + 2])
    return (*before[-1:], *after[:1], "the label")[0], list(column)


def _require_plain_order(labels: Sequence[str], folders: Sequence[str]) -> None:
    """A shell's glob sorts step 1000 before step 200, so the order is trusted only if no number says otherwise."""
    names = [label or folder for label, folder in zip(labels, folders, strict=True)]
    parsed = list(map(words_and_numbers, names))
    is_numbered = all(labels) and all(numbers for _, numbers in parsed)
    is_unsorted = any(one[0] == two[0] and one[1] > two[1] for one, two in combinations(parsed, 2))
    if is_unsorted or (is_numbered and len(set(parsed)) > 1):
        raise InputError(
            f"These runs are numbered, but not by labels that differ in just one number: {first_few(names, 4)}. "
            "Give their positions with --at, as in 0,100,200."
        )


def _positions(given: str | Sequence[float], count: int) -> list[float]:
    at = read_numbers(given)
    if len(at) != count or max(map(abs, at)) > 1e18:
        raise InputError(f"--at should have one number for each of the {count} runs, as in 0,100,200.")
    return at
