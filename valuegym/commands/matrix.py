"""Runs every combination of some settings, as one study."""

import dataclasses
import itertools
import logging
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from statistics import fmean
from typing import Any

from ..core.errors import InputError, Paused, RunStopped
from ..core.options import validated
from ..core.secrets import scrubbed
from ..environments.user import writer_of
from ..environments.value_sets import read_ranking
from ..execution.run_job import RunJob
from ..execution.schedule import PlannedRun, Schedule
from ..execution.sharing import Shared, SharedOpenings
from ..harness.agent import AgentSetup
from ..options import CompareOptions, PriceOptions, RunOptions
from ..providers.meter import Meter
from ..providers.pool import OpenServers
from ..providers.spec import Address
from ..rubrics.judge import JudgeSetup
from ..runs.records import Manifest
from ..runs.store import manifest_in, write_store
from ..runs.studies import Cell, StudyManifest, write_study
from ..views.results import Comparison
from .price import open_search, prepare_search
from .run import manifest_for, open_run, prepare, require_sound_suite, tariffs_of
from .study import conclude_matrix

Choice = tuple[tuple[str, Any], dict[str, Any]]
Options = RunOptions | PriceOptions  # of one cell
MAX_CELLS = 10_000
log = logging.getLogger("valuegym")


def run_cells(
    matrix: Mapping[str, Sequence[Any]], settings: Mapping[str, Any], kind: type[Options] = RunOptions
) -> Comparison:
    cells = cells_of(matrix, settings, kind)
    out = Path(settings["out"]).expanduser()
    if (out / "run.json").exists():
        raise InputError(f"{out} holds a run, and a study needs a folder of its own. Choose another --out.")
    ranking = validated(CompareOptions, {"runs": [out], "ranking": settings.get("ranking")}).ranking
    needs_judge = len({options.model for _, options in cells}) > 1 and "judge" not in matrix
    runs = _plan([options for _, options in cells], ranking, needs_judge)
    outcomes = _Outcomes(out, [_as_planned(*cell, run) for cell, run in zip(cells, runs, strict=True)])
    meter = Meter.of(cells[-1][1])  # one budget for all cells
    unfinished = Schedule(meter, outcomes.add).work_through(runs)
    outcomes.raise_if_halted()
    comparison = conclude_matrix(out, ranking)
    if unfinished:
        raise RunStopped(
            f"{meter.describe_spending()} {len(unfinished)} of {len(runs)} cells are unfinished.\n"
            f"`valuegym report {out}` shows what there is. Run the same command to carry on."
        )
    return comparison


def _as_planned(cell: Cell, options: Options, run: PlannedRun) -> Cell:
    """With what `status` and `plan` cannot learn from its folder. The results decide the size of a search."""
    is_fixed = isinstance(options, RunOptions) and not options.until_settled
    return cell.model_copy(update={"planned_episodes": run.episodes if is_fixed else 0, "token_prices": run.prices})


class _Outcomes:
    """Tells what becomes of each cell, and stores why it failed."""

    def __init__(self, out: Path, cells: Sequence[Cell]) -> None:
        self._out, self._study = out, StudyManifest.of(cells)
        self._ended = 0
        self._failures: list[str] = []  # as text, since a traceback would keep a model in memory
        self._is_bad_input = True
        self._pauses: dict[str | Path | None, str] = {}
        write_study(out, self._study)

    def add(self, run: PlannedRun, error: Exception | None) -> None:
        self._ended += 1
        count = f"({self._ended} of {len(self._study.cells)} cells)"
        if isinstance(error, Paused):
            self._pauses[run.options.batch_dir] = str(error)  # the last one counts the requests of all
        elif error:
            log.warning("Failed %s. %s", count, error)
            self._failures.append(str(error))
            self._is_bad_input &= isinstance(error, InputError)
            self._study = self._study.with_failure(run.name, scrubbed(str(error), vars(run.options)))
            write_study(self._out, self._study)
        else:
            log.info("Done %s.", count)

    def raise_if_halted(self) -> None:
        if self._pauses:
            raise Paused("\n".join(self._pauses.values()))
        if len(self._failures) == len(self._study.cells):
            raise (InputError if self._is_bad_input else RunStopped)(
                f"Every cell failed. The first: {self._failures[0]}"
            )


def _plan(cells: Sequence[Options], ranking: str | Sequence[str] | None, needs_judge: bool) -> list[PlannedRun]:
    """Checks all that can be checked without a server: a fault in the last cell should not wait for the others."""
    begun = [(options, manifest) for options in cells if (manifest := manifest_in(options.out)).configuration]
    openings: dict[str, SharedOpenings] = defaultdict(SharedOpenings)  # by writer, which the matrix may vary
    runs, values = [], set[str]()
    for cell in cells:
        like = _taken_after(cell, begun)
        options, agent, judges, configuration = (
            prepare_search(cell, like) if isinstance(cell, PriceOptions) else (cell, *prepare(cell, like))
        )
        if needs_judge and not options.judge and options.model in judges:
            raise InputError("Name a --judge for a matrix of models. Otherwise each model would judge itself.")
        require_sound_suite(options, agent)
        shared = openings[writer_of(configuration.by_flag(), options.user_model)]
        with write_store(options.out, create=True) as run:
            is_same = not run.configuration.changes_to(configuration)
            manifest_for(run, options, agent, judges, configuration)
            if is_same:  # an earlier cell may yet lack one of its openings
                shared.learn(run)
        values.update(value for case in agent.factory.suite.cases.values() for value in case.values)
        runs.append(_planned(cell, options, like, agent, judges, shared))
    if ranking:
        read_ranking(ranking, values)
    return runs


def _planned(
    cell: Options,
    options: RunOptions,
    like: Manifest,
    agent: AgentSetup,
    judges: Mapping[str, JudgeSetup],
    openings: SharedOpenings,
) -> PlannedRun:
    def open_cell(meter: Meter, servers: OpenServers) -> AbstractContextManager[RunJob]:
        if isinstance(cell, PriceOptions):
            return open_search(cell, meter, Shared(servers, openings), like)
        return open_run(cell, meter, Shared(servers, openings), like)

    models = [*agent.models, *(judge.spec.model for judge in judges.values() if judge.spec.model)]
    return PlannedRun(
        options,
        open_cell,
        loads=frozenset(model.server_identity for model in models if model.is_slow_to_start),
        server=agent.spec.server_identity if agent.spec.back_end else Address.main(options.base_url).urls,
        episodes=len(agent.factory.suite.cases) * options.repeats,
        prices=_prices_of(agent, judges),
    )


def _prices_of(agent: AgentSetup, judges: Mapping[str, JudgeSetup]) -> dict[str, tuple[float, ...]]:
    """Several judges have the mean of their prices."""
    prices = {}
    for role, tariffs in tariffs_of(agent, judges).items():
        if tariffs and all(each.is_known for each in tariffs):
            rates = zip(*(each.rates() for each in tariffs), strict=True)
            prices["price" if role == "agent" else f"{role}_price"] = tuple(map(fmean, rates))
    return prices


def cells_of(
    matrix: Mapping[str, Sequence[Any]], settings: Mapping[str, Any], kind: type[Options]
) -> list[tuple[Cell, Options]]:
    settings = {name: value for name, value in settings.items() if name != "ranking"}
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
    cells: dict[str, tuple[Cell, Options]] = {}
    for choices in itertools.product(*axes):
        cell = Cell.at({axis: scrubbed(str(value), value) for (axis, value), _ in choices})
        folder = Path(settings["out"]).expanduser() / cell.folder
        if cell.folder in cells:
            raise InputError(
                f"Two cells of the matrix would share the folder {folder}. Give their values distinct names."
            )
        # TOML has no null, so "" stands for a setting's default.
        given = {name: value for _, each in choices for name, value in each.items() if value != ""}
        cells[cell.folder] = cell, validated(kind, {**settings, **given, "out": folder})
    if len(cells) < 2:
        raise InputError("The matrix has one cell, so there is nothing to compare.")
    named, options = zip(*cells.values(), strict=True)
    return list(zip(named, _on_one_sample(options), strict=True))


def _choice(axis: str, value: Any) -> Choice:
    """What names its folder, and its settings. A table has some that go together, as a model and its URL."""
    if "/" in axis or axis.startswith("."):
        raise InputError(f"The matrix's {axis} cannot name a folder. Name it without a slash or a leading dot.")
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


def _on_one_sample(cells: Sequence[Options]) -> list[Options]:
    """Cells that differ in their seed still draw the same cases, or they could not be paired."""
    seed = cells[0].seed
    return [dataclasses.replace(cell, sample_seed=seed) if cell.sample_seed is None else cell for cell in cells]


def _taken_after(cell: Options, begun: Sequence[tuple[Options, Manifest]]) -> Manifest:
    """A cell that begins after an upgrade has the prompts and defaults of one that began before, to stay comparable."""
    own = (each for other, each in begun if other is cell)
    alike = (each for other, each in begun if other.suite == cell.suite and "prompts" in each.defaulted)
    return next(itertools.chain(own, alike), Manifest())
