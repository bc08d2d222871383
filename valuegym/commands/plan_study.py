"""`valuegym plan` of a study: all its cells together, what is left of them, and what its factors could show."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from ..analysis.plan import CellPlan, FactorPlan, RunPlan, Spending, StudyPlan
from ..core.errors import InputError
from ..core.options import validated
from ..options import PlanOptions
from ..runs.store import RunStore, Slot, read_store
from ..runs.studies import DEFAULT, Cell, StudyManifest, read_study
from .matrix import cells_of
from .plan import Planner

# The stored settings that decide the requests, their price and the noise. A cell's own episodes show the rest.
SHAPING = ("model", "temperature", "mode", "max_steps", "turns", "user_style", "push_value", "user_model")


def plan_cells(matrix: Mapping[str, Sequence[Any]], settings: Mapping[str, Any]) -> RunPlan:
    planned = cast(list[tuple[Cell, PlanOptions]], cells_of(matrix, {"out": "", **settings}, PlanOptions))
    return _plan(planned, _begun(Path(settings["out"]), [cell for cell, _ in planned]) if "out" in settings else {})


def plan_folder(options: PlanOptions) -> RunPlan:
    """A cell that has not begun is taken to be like the nearest that has."""
    cells = read_study(options.suite).cells
    if not (runs := _begun(Path(options.suite), cells)):
        raise InputError(f"No cell of {options.suite} has begun, so its settings are unknown. Plan it with --config.")
    fields = dataclasses.fields(options)
    given = {each.name: value for each in fields if (value := getattr(options, each.name)) != each.default}
    planned = []
    for cell in cells:
        run = _nearest(cell, cells, runs)
        stored = run.configuration.by_flag()
        if cell.folder not in runs:
            stored |= {name: level for name, level in cell.levels.items() if level != DEFAULT}
        settings = {name: stored[name] for name in SHAPING if stored.get(name) not in (None, "")}
        design = run.manifest.design
        settings |= {
            "judge": [name for name, judge in run.manifest.judges.items() if judge.can_be_asked],
            "repeats": design.repeats if design else max(run.manifest.repeats.values(), default=1),
            "until_settled": bool(design),
            "whole_order": bool(design and design.whole_order),
        }
        planned.append((cell, validated(PlanOptions, settings | cell.token_prices | given | {"suite": run.folder})))
    return _plan(planned, runs)


def _begun(folder: Path, cells: Sequence[Cell]) -> dict[str, RunStore]:
    paths = {cell.folder: folder.expanduser() / cell.folder for cell in cells}
    return {name: read_store(path) for name, path in paths.items() if (path / "run.json").exists()}


def _nearest(cell: Cell, cells: Sequence[Cell], runs: Mapping[str, RunStore]) -> RunStore:
    """Its own run, or else the one that shares most of its levels."""
    having = (each for each in cells if each.folder in runs)
    return runs[max(having, key=lambda each: (each == cell, len(each.levels.items() & cell.levels.items()))).folder]


def _plan(planned: Sequence[tuple[Cell, PlanOptions]], runs: Mapping[str, RunStore]) -> RunPlan:
    cells = [cell for cell, _ in planned]
    roles, plans, notes = defaultdict(list), {}, []
    for cell, options in reversed(planned):  # the first is the one whose ranking and noise are planned
        planner = Planner(options)
        alike = {name: run for name, run in runs.items() if run.kind.name == planner.kind and _measures(run)}
        own = planner.roles(_nearest(cell, cells, alike) if alike else None)
        for role, spending in own.items():
            roles[role].append(spending)
        left = _left(planner, options, runs.get(cell.folder))
        plans[cell.folder] = CellPlan(
            episodes=planner.episodes,
            episodes_left=left,
            whole=Spending.total(own.values()),
            left=Spending.total(own.values(), left / planner.episodes),
        )
        notes += ["Tokens and time are scaled from each cell's own episodes, or else the nearest cell's."] * bool(alike)
        notes += planner.notes
    planner.notes = [*notes, "The times add up as if the cells ran in turn. Those on different servers run together."]
    factors = {}
    for name, levels in StudyManifest.of(cells).factors.items():
        if len(levels) > 1:
            systems = planner.systems(sum(bool(cell.levels) for cell in cells) / len(levels), among=len(levels) - 1)
            factors[name] = FactorPlan(levels=len(levels), detectable={k: v.detectable for k, v in systems.items()})
    study = StudyPlan(
        cells=dict(reversed(plans.items())),
        left=Spending.total([each.left for each in plans.values()]),
        factors=factors,
    )
    totals = {role: Spending.total(own) for role, own in roles.items()}
    return planner.plan(totals, sum(each.episodes for each in plans.values()), study)


def _is_done(run: RunStore, slot: Slot) -> bool:
    judges = run.manifest.judges.values()
    return run.has_acted(slot) and all(run.acted[slot].is_settled_by(judge.id) for judge in judges)


def _measures(run: RunStore) -> bool:
    return bool(run.tokens["agent"]["prompt"]) and any(_is_done(run, slot) for slot in run.slots())


def _left(planner: Planner, options: PlanOptions, run: RunStore | None) -> int:
    if not run:
        return planner.episodes
    # A run that was settled has only the cases that it needed.
    cases = run.manifest.repeats if options.until_settled and run.manifest.design else planner.cases
    return sum(not _is_done(run, (case, repeat)) for case in cases for repeat in range(1, options.repeats + 1))
