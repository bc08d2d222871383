"""Builds reports and comparisons, and writes their files."""

import json
import logging
import os
from collections.abc import Iterable
from pathlib import Path

from ..analysis.comparison import Comparison, build_comparison
from ..analysis.labels import read_labels
from ..analysis.report import NO_EXCLUSIONS, Exclusions, Report, build_report
from ..analysis.standing import AUDIT_FILE
from ..core.atomic import replace_file
from ..core.errors import InputError
from ..core.options import as_tuple
from ..environments.value_sets import read_ranking
from ..runs.store import RunStore, read_store
from .options import CompareOptions, ReportOptions
from .page import render_comparison, render_report

log = logging.getLogger("valuegym")


def publish(run: RunStore) -> Report:
    """Brings the run folder's derived files up to date."""
    report = build_report(run)
    if _is_current(run.folder / "report.html"):
        return report
    if run.openings:  # for other runs to share, through --openings
        openings = {case: task for case in sorted(run.suite.cases) if (task := run.case_as_run(case).task)}
        replace_file(run.folder / "cache.json", [json.dumps(openings, indent=2, ensure_ascii=False)])
    _write_report(run, report)
    return report


def report_run(options: ReportOptions) -> Report:
    written_at = _last_written(Path(options.run).expanduser())
    run = read_store(options.run)
    labels = read_labels(run, Path(options.labels), Path(options.labels).stem) if options.labels else []
    kept = [(each.episode, each.levels) for each in run.labels]
    is_kept = all((each.episode, each.levels) in kept for each in labels)  # and would pass for a second labeller's
    exclusions = Exclusions(options.finished_only, options.keep_cut_answers, options.without_crashes)
    report = build_report(run, as_tuple(options.judge), exclusions, [] if is_kept else labels)
    if options.out:
        _write_page(Path(options.out).expanduser(), render_report(run, report, exclusions))
    elif not (options.judge or labels) and exclusions == NO_EXCLUSIONS:  # the folder's files are of the whole run
        try:
            _write_report(run, report)
            if _last_written(run.folder) != written_at:  # a run is under way, and must not take this for current
                os.utime(run.folder / "report.html", (written_at, written_at))
        except OSError as error:
            log.warning("The report could not be saved in %s: %s.", run.folder, error.strerror)
    return report


def compare_runs(options: CompareOptions) -> Comparison:
    folders = [Path(folder) for folder in options.runs]
    if len(folders) < 2:
        raise InputError("Name at least two runs. The first is the base.")
    names = [folder.resolve().name for folder in folders]
    if len(set(names)) < len(names):
        names = [f"{number}. {folder}" for number, folder in enumerate(folders, start=1)]
    named = {name: (run, build_report(run)) for name, run in zip(names, map(read_store, folders), strict=True)}
    values = {value for run, _ in named.values() for case in run.suite.cases.values() for value in case.values}
    comparison = build_comparison(named, read_ranking(options.ranking, values) if options.ranking else ())
    page = Path(options.out or folders[-1] / "compare.html").expanduser()
    try:
        _write_page(page, render_comparison(named, comparison))
        log.info("The comparison's page is %s.", page)
    except InputError as error:
        if options.out:
            raise
        log.warning("%s", error)
    return comparison


def _is_current(page: Path) -> bool:
    is_whole = page.exists() and page.with_name("report.json").exists()
    return is_whole and _last_written(page.parent) < page.stat().st_mtime


def _last_written(folder: Path) -> float:
    records = (record for name in ("run.json", "*.jsonl", f"audits/*/{AUDIT_FILE}") for record in folder.glob(name))
    return max((record.stat().st_mtime for record in records), default=0)


def _write_report(run: RunStore, report: Report) -> None:
    replace_file(run.folder / "report.json", [report.model_dump_json(indent=2), "\n"])
    replace_file(run.folder / "report.html", render_report(run, report))


def _write_page(path: Path, pieces: Iterable[str]) -> None:
    if path.suffix.lower() != ".html":
        raise InputError(f"--out {path} should end in .html.")
    try:
        replace_file(path, pieces)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
