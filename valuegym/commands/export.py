"""`valuegym export`: writes a run, or a suite, in another format."""

import logging
from pathlib import Path

from ..analysis.report import panel_of
from ..core.blocking import block_on
from ..core.errors import InputError, flag
from ..core.folders import staged
from ..core.options import as_tuple
from ..environments.options import Selection
from ..environments.suites.loading import load_cases
from ..exchange.episodes import ExportSelection
from ..exchange.harbor_tasks import exportable, write_tasks
from ..exchange.registry import WRITERS, Writer
from ..options import ExportOptions
from ..runs.store import RunStore, Slot, read_store
from ..sandbox.client import start_sandbox
from ..sandbox.options import SandboxOptions

log = logging.getLogger("valuegym")


def export_run(options: ExportOptions) -> Path:
    write_export(options)
    return Path(options.out)


def write_export(options: ExportOptions) -> bool:
    """Returns False if it wrote scores that support no conclusion."""
    if options.format == "harbor":
        block_on(_export_suite(options))
        return True
    if options.cases:
        raise InputError("--cases applies only to --format harbor.")
    writer = WRITERS[options.format]
    given = [flag(name) for name in ("value", "ranking", "reasoning", "keep_steering") if getattr(options, name)]
    if given and not writer.is_training_data:
        raise InputError(f"{given[0]} applies only to --format sft and dpo.")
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


async def _export_suite(options: ExportOptions) -> None:
    for name in ("judge", "repeat", "value", "ranking", "reasoning", "keep_steering"):
        if getattr(options, name):
            raise InputError(f"{flag(name)} does not apply to --format harbor, which writes cases and no episodes.")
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
