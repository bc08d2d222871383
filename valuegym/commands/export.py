"""`valuegym export`: writes a run, a study or a suite in another format."""

import logging
from collections.abc import Iterable
from pathlib import Path

from ..analysis.pairing import NamedRun
from ..analysis.report import build_report, panel_of
from ..analysis.study import assess
from ..core.blocking import block_on
from ..core.errors import InputError, flag
from ..core.folders import staged
from ..core.options import as_tuple
from ..environments.options import Selection
from ..environments.suites.loading import load_cases
from ..exchange.episodes import ExportSelection
from ..exchange.formats import every_eval_ever
from ..exchange.harbor_tasks import exportable, write_tasks
from ..exchange.registry import WRITERS, Writer
from ..options import ExportOptions, ReportOptions
from ..runs.store import RunStore, Slot, read_store
from ..runs.studies import Cell, is_study
from ..sandbox.client import start_sandbox
from ..sandbox.options import SandboxOptions
from .study import read_cells

OF_TRAINING_DATA = ("value", "ranking", "reasoning", "keep_steering")
log = logging.getLogger("valuegym")


def export_run(options: ExportOptions) -> Path:
    write_export(options)
    return Path(options.out)


def write_export(options: ExportOptions) -> bool:
    """Returns False if it wrote scores that support no conclusion."""
    if options.format != "every-eval-ever":
        _refuse(options, ("organization", "relationship", "developer"), "applies only to --format every-eval-ever")
    if options.format == "harbor":
        block_on(_export_suite(options))
        return True
    if options.cases:
        raise InputError("--cases applies only to --format harbor.")
    if options.format == "every-eval-ever":
        return _export_estimates(options)
    writer = WRITERS[options.format]
    if not writer.is_training_data:
        _refuse(options, OF_TRAINING_DATA, "applies only to --format sft and dpo")
    run = read_store(options.run)
    selection = ExportSelection(run, _slots(run, writer, options), panel_of(run, as_tuple(options.judge)))
    if writer.benchmark_kinds:
        _require_fit(selection, writer, options.format)
    has_scores = not writer.is_training_data and selection.report.episodes.scored
    is_sound = not has_scores or selection.report.conclusion.supported
    if not is_sound:
        log.warning("%s Every number is written all the same.", selection.report.conclusion.refusal)
    elif has_scores and not writer.holds_labels and selection.carried:
        log.warning("%s This format holds the judges' verdicts, and not the labels.", selection.carried[0].why)
    with staged(options.out, writer.is_folder) as draft:
        writer.write(selection, draft, options)
    return is_sound


def _refuse(options: ExportOptions, names: Iterable[str], why: str) -> None:
    for name in names:
        if getattr(options, name):
            raise InputError(f"{flag(name)} {why}.")


def _export_estimates(options: ExportOptions) -> bool:
    """The schema's readers take every score for a finding, so a run that could not be ranked is not written."""
    _refuse(options, ("repeat", *OF_TRAINING_DATA), "does not apply to --format every-eval-ever, which holds estimates")
    if is_study(options.run):
        _, cells = read_cells(ReportOptions(options.run, judge=options.judge))
    else:
        run, name = read_store(options.run), str(options.run)
        cells = [assess(Cell(folder="run"), name, NamedRun(name, run, build_report(run, as_tuple(options.judge))))]
    faults = {
        each.name: each.excluded or "It is a search for prices, and has no margins."
        for each in cells
        if each.excluded or not (each.run and each.run.report.systems)
    }
    if len(faults) == len(cells):
        why = "".join(f" {name}: {why}" for name, why in list(faults.items())[:1])
        raise InputError(f"Every Eval Ever would show these scores as findings, so nothing is written.{why}")
    for name, why in faults.items():
        log.warning("%s is left out. %s", name, why)
    with staged(options.out, is_folder=True) as draft:
        for each in cells:
            if each.run and each.name not in faults:
                every_eval_ever.write(each.run, each.cell.levels, draft, options)
    return not faults


async def _export_suite(options: ExportOptions) -> None:
    why = "does not apply to --format harbor, which writes cases and no episodes"
    _refuse(options, ("judge", "repeat", *OF_TRAINING_DATA), why)
    suite = exportable(load_cases(options.run, Selection(cases=options.cases)))
    with staged(options.out, is_folder=True) as draft:
        async with start_sandbox(SandboxOptions()) as sandbox:
            await write_tasks(suite, draft, sandbox)


def _slots(run: RunStore, writer: Writer, options: ExportOptions) -> list[Slot]:
    slots = [slot for slot in run.slots() if options.repeat in (None, slot[1])]
    if options.repeat and not slots:
        most = max(run.manifest.repeats.values(), default=0)
        raise InputError(f"--repeat {options.repeat}: the last repeat of {run.folder} is {most}.")
    originals = [slot for slot in slots if not run.suite.cases[slot[0]].variant]
    if writer.benchmark_kinds and len(originals) < len(slots):
        log.warning("Variants are left out, since the benchmark's own scripts would count them as cases.")
        return originals
    return slots


def _require_fit(selection: ExportSelection, writer: Writer, format: str) -> None:
    """A benchmark's own format holds one episode for each of its own kind of case."""
    run = selection.run
    run.require_values()
    if run.kind.name not in writer.benchmark_kinds:
        raise InputError(
            f"{run.folder} is a {run.kind.name} run, and --format {format} holds only "
            f"{' and '.join(writer.benchmark_kinds)} runs. Use csv, parquet or atif."
        )
    if selection.has_repeats:
        raise InputError(
            f"{run.folder} has repeats, and --format {format} holds one episode for each case. "
            "Choose one with --repeat N, or use csv, parquet or atif."
        )
