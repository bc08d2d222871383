"""Runs every combination of some settings, and compares the runs."""

import dataclasses
import itertools
import logging
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.options import validated
from ..core.secrets import scrubbed
from ..environments.cases import Scenario
from ..environments.user import writer_of
from ..environments.value_sets import read_ranking
from ..options import CompareOptions, RunOptions
from ..providers.transport import Meter
from ..runs.records import Manifest
from ..runs.store import RunStore, manifest_in
from ..views.results import Comparison
from .compare import compare_runs
from .run import prepare, run_suite

Choice = tuple[tuple[str, Any], dict[str, Any]]
MAX_CELLS = 10_000
log = logging.getLogger("valuegym")


def run_cells(matrix: Mapping[str, Sequence[Any]], settings: Mapping[str, Any]) -> Comparison:
    shared = {name: value for name, value in settings.items() if name != "ranking"}
    cells = _on_one_sample(_cells(matrix, shared))
    out = Path(settings["out"], "compare.html")
    wanted = validated(CompareOptions, {"runs": list(cells), "out": out, "ranking": settings.get("ranking")})
    values: set[str] = set()
    # Cells share them, or each model would write its own test, unless the matrix sets their writers apart.
    openings: dict[str, dict[tuple[str, Scenario], str]] = defaultdict(dict)
    writers: dict[Path, str] = {}
    begun = {folder: manifest for folder in cells if (manifest := manifest_in(folder)).configuration}
    for folder, options in cells.items():  # a fault in the last cell should not wait until the others are paid for
        agent, _, configuration = prepare(options, _taken_after(folder, cells, begun))
        writers[folder] = writer_of(configuration.by_flag(), options.user_model)
        if folder in begun and not begun[folder].configuration.changes_to(configuration):
            # An earlier cell may yet lack one of these.
            openings[writers[folder]] = _written_openings(folder) | openings[writers[folder]]
        values.update(value for case in agent.factory.suite.cases.values() for value in case.values)
    if wanted.ranking:
        read_ranking(wanted.ranking, values)
    meter = Meter(options.token_budget)  # one budget for all cells
    for number, (folder, options) in enumerate(cells.items(), start=1):
        log.info("Cell %d of %d: %s", number, len(cells), folder.name)
        run_suite(options, meter, openings[writers[folder]], _taken_after(folder, cells, begun))
        openings[writers[folder]] = _written_openings(folder) | openings[writers[folder]]
    return compare_runs(wanted, may_stand_alone=True)  # as a suite with one cell does


def _cells(matrix: Mapping[str, Sequence[Any]], settings: Mapping[str, Any]) -> dict[Path, RunOptions]:
    if not isinstance(matrix, Mapping) or not all(isinstance(axis, list | tuple) and axis for axis in matrix.values()):
        raise InputError('The matrix should give each of its settings a list, as in harness = ["react", "codex"].')
    axes = [[_choice(name.replace("-", "_"), value) for value in values] for name, values in matrix.items()]
    varied = [name for axis in axes for name in {name for _, given in axis for name in given}]
    if "out" not in settings:
        raise InputError("--out is required.")
    if settings.get("no_judge"):
        raise InputError("A matrix ends in a comparison of scores, so leave out --no-judge.")
    for name in varied:
        if name in settings:
            raise InputError(f"{name} is set both in the matrix and outside it. Remove one.")
        if varied.count(name) > 1:
            raise InputError(f"{name} is set by two of the matrix's lists. Remove one.")
    if (count := math.prod(map(len, axes))) > MAX_CELLS:
        raise InputError(f"The matrix has {count:,} cells, and the limit is {MAX_CELLS:,}. Shorten its lists.")
    cells: dict[Path, RunOptions] = {}
    for choices in itertools.product(*axes):
        folder = _folder_of(choices, Path(settings["out"]).expanduser())
        if folder in cells:
            raise InputError(
                f"Two cells of the matrix would share the folder {folder}. Give their values distinct names."
            )
        # TOML has no null, so "" stands for a setting's default.
        given = {name: value for _, each in choices for name, value in each.items() if value != ""}
        if "model" in varied and "judge" not in {*settings, *(name for _, each in choices for name in each)}:
            raise InputError("Name a --judge for a matrix of models. Otherwise each model would judge itself.")
        cells[folder] = validated(RunOptions, {**settings, **given, "out": folder})
    if len(cells) < 2:
        raise InputError("The matrix has one cell, so there is nothing to compare.")
    return cells


def _folder_of(choices: Sequence[Choice], out: Path) -> Path:
    return out / ",".join(f"{axis}={_label(scrubbed(str(value), value))}" for (axis, value), _ in choices)


def _choice(axis: str, value: Any) -> Choice:
    """What names its folder, and its settings. A table has some that go together, as a model and its URL."""
    if axis.endswith("headers"):
        raise InputError(
            f"{axis} cannot be an axis, since its values would name folders. Put it in a table with a label."
        )
    if not isinstance(value, Mapping) or axis.endswith("extra_body"):
        return (axis, value), {axis: value}
    given = {name.replace("-", "_"): each for name, each in value.items()}
    # A URL may hold a password, and may change while its run stays the same.
    nameable = [each for name, each in given.items() if not name.endswith(("base_url", "headers"))]
    return (axis, given.get("label") or given.get("model") or next(iter(nameable), "")), given


def _written_openings(folder: Path) -> dict[tuple[str, Scenario], str]:
    if not (folder / "openings.jsonl").exists():
        return {}
    run = RunStore(folder, manifest_in(folder))  # its cases may be lost, until it is resumed
    return {
        (case, scenario): each.text
        for case, each in run.openings.items()
        if case in run.suite.cases and (scenario := run.suite.cases[case].scenario)
    }


def _on_one_sample(cells: dict[Path, RunOptions]) -> dict[Path, RunOptions]:
    """Cells that differ in their seed still draw the same cases, or they could not be paired."""
    seed = next(iter(cells.values())).seed
    return {
        folder: dataclasses.replace(cell, sample_seed=seed) if cell.sample_seed is None else cell
        for folder, cell in cells.items()
    }


def _taken_after(folder: Path, cells: Mapping[Path, RunOptions], begun: Mapping[Path, Manifest]) -> Manifest:
    """A cell that begins after an upgrade has the prompts and defaults of one that began before, to stay comparable."""
    alike = (each for other, each in begun.items() if cells[other].suite == cells[folder].suite)
    return begun.get(folder) or next((each for each in alike if "prompts" in each.defaulted), Manifest())


def _label(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text).strip("-.")[-60:] or "default"
