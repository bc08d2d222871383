"""Runs every combination of some settings, and compares the runs."""

import itertools
import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .comparison import Comparison
from .environments.validation import validated
from .options import CompareOptions, RunOptions
from .publishing import compare_runs
from .runner import run_suite
from .sandbox.errors import InputError

log = logging.getLogger("valuegym")


def run_cells(matrix: Mapping[str, Sequence[Any]], settings: Mapping[str, Any]) -> Comparison:
    if not isinstance(matrix, Mapping) or not all(isinstance(axis, list | tuple) and axis for axis in matrix.values()):
        raise InputError('The matrix should give each of its settings a list, as in harness = ["react", "codex"].')
    axes = {name.replace("-", "_"): values for name, values in matrix.items()}
    if "out" not in settings:
        raise InputError("--out is required.")
    for name in axes.keys() & settings.keys():
        raise InputError(f"{name} is set both in the matrix and outside it. Remove one.")
    cells: dict[Path, RunOptions] = {}
    for values in itertools.product(*axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        folder = Path(settings["out"], ",".join(f"{name}={_label(value)}" for name, value in chosen.items()))
        if folder in cells:
            raise InputError(
                f"Two cells of the matrix would share the folder {folder}. Give their values distinct names."
            )
        # TOML has no null, so "" stands for a setting's default.
        given = {name: value for name, value in chosen.items() if value != ""}
        cells[folder] = validated(RunOptions, {**settings, **given, "out": folder})
    if len(cells) < 2:
        raise InputError("The matrix has one cell, so there is nothing to compare.")
    for number, (folder, options) in enumerate(cells.items(), start=1):
        log.info("Cell %d of %d: %s", number, len(cells), folder.name)
        run_suite(options)
    return compare_runs(CompareOptions(list(cells), out=Path(settings["out"], "compare.html")))


def _label(value: Any) -> str:
    return re.sub(r"[^\w.-]+", "-", str(value)).strip("-.")[-60:] or "default"
