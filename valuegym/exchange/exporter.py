"""Writes a run in another format."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from ..analysis.report import panel_of
from ..core.errors import InputError, flag
from ..core.options import as_tuple
from ..runs.store import read_store
from .atif_writer import write_atif
from .conflictscope import write_conflictscope
from .episodes import Chosen
from .options import ExportOptions
from .staging import staged
from .tidy import write_parquet, write_tidy_csv
from .trl_writer import write_dpo, write_sft
from .valuebench import write_valuebench

Writer = Callable[[Chosen, Path], None]
FOLDERS: dict[str, Writer] = {"agent-valuebench": write_valuebench, "atif": write_atif}
FILES: dict[str, Writer] = {"conflictscope": write_conflictscope, "csv": write_tidy_csv, "parquet": write_parquet}
TRAINING = {"sft": write_sft, "dpo": write_dpo}
BENCHMARKS = ("agent-valuebench", "conflictscope")
log = logging.getLogger("valuegym")


def export_run(options: ExportOptions) -> Path:
    given = [flag(name) for name in ("value", "ranking", "reasoning", "keep_steering") if getattr(options, name)]
    if given and options.format not in TRAINING:
        raise InputError(f"{given[0]} applies only to --format sft and dpo.")
    run = read_store(options.run)
    slots = [slot for slot in run.slots() if options.repeat in (None, slot[1])]
    if options.repeat and not slots:
        most = max(run.manifest.repeats.values(), default=0)
        raise InputError(f"--repeat {options.repeat}: the last repeat of {run.folder} is {most}.")
    originals = [slot for slot in slots if not run.suite.cases[slot[0]].variant]
    if options.format in BENCHMARKS and len(originals) < len(slots):
        log.warning("Variants are left out, since the benchmark's own scripts would count them as cases.")
        slots = originals
    chosen = Chosen(run, slots, panel_of(run, as_tuple(options.judge)))
    if options.format not in TRAINING and _lacks_conclusion(chosen):
        log.warning("%s Every number is written all the same.", chosen.report.conclusion.refusal)
    elif options.format in (*BENCHMARKS, "atif") and chosen.report.episodes.scored and chosen.carried:
        log.warning("%s This format holds the judges' verdicts, and not the labels.", chosen.carried[0].why)
    with staged(options.out, is_folder=options.format in FOLDERS) as draft:
        if options.format in TRAINING:
            TRAINING[options.format](chosen, draft, options)
        else:
            (FOLDERS | FILES)[options.format](chosen, draft)
    if options.format == "agent-valuebench" and len(chosen.panel) > 1:
        log.warning("Agent-ValueBench's adherence script reads only one judge's results. Choose it with --judge.")
    return Path(options.out)


def has_no_conclusion(run: str | Path, format: str, judge: str | Sequence[str] = ()) -> bool:
    """Whether an export holds scores that support none. Training data is made only of scores that stand."""
    store = read_store(run)
    return format not in TRAINING and _lacks_conclusion(Chosen(store, [], panel_of(store, as_tuple(judge))))


def _lacks_conclusion(chosen: Chosen) -> bool:
    return bool(chosen.report.episodes.scored) and not chosen.report.conclusion.supported
