"""Builds a run's report, and writes its files."""

import json
import logging
import os
from pathlib import Path

from ..analysis.labels import read_labels
from ..analysis.report import NO_EXCLUSIONS, Exclusions, build_report
from ..analysis.standing import AUDIT_FILE
from ..core.atomic import replace_file
from ..core.errors import InputError, suggest
from ..core.options import as_tuple
from ..runs.scans import scan_filters
from ..runs.store import RunStore, read_store
from .options import PAGE_MB, ReportOptions
from .pages.run_page import report_page
from .results import Report, files_named, write_result

RECORDS = ("run.json", "*.jsonl", f"audits/*/{AUDIT_FILE}", "scans/*/*.jsonl")  # that a report is built from
log = logging.getLogger("valuegym")


def publish(run: RunStore) -> Report:
    """Brings the run folder's derived files up to date."""
    report = Report.of(build_report(run))
    run.place.require_unmoved()
    # Another release may have drawn another conclusion from the same records.
    if (
        _is_current(run.folder / "report.html")
        and (run.folder / "report.json").read_bytes() == _as_json(report).encode()
    ):
        return report
    if run.openings:  # for other runs to share, through --openings
        openings = {case: task for case in sorted(run.suite.cases) if (task := run.case_as_run(case).task)}
        replace_file(run.folder / "cache.json", [json.dumps(openings, indent=2, ensure_ascii=False)])
    _write_report(run, report, PAGE_MB)
    return report


def refresh(folder: Path) -> None:
    """The same, for one who is not the run's writer."""
    if not _is_current(folder / "report.html"):
        report_run(ReportOptions(folder))


def report_run(options: ReportOptions) -> Report:
    files = files_named(options.out)
    if options.labels and Path(options.labels).resolve() in [file.resolve() for file in files]:
        raise InputError(f"--out would overwrite the labels in {options.labels}. Choose another name.")
    written_at = _last_written(Path(options.run))
    run = read_store(options.run)
    labels = read_labels(run, Path(options.labels)) if options.labels else []
    kept = [(each.episode, each.levels) for each in run.labels]
    is_kept = all((each.episode, each.levels) in kept for each in labels)  # and would pass for a second labeller's
    filters = scan_filters(run, as_tuple(options.matching), as_tuple(options.not_matching))
    exclusions = Exclusions(options.finished_only, options.keep_cut_answers, options.without_crashes, filters)
    more_labels = [] if is_kept else labels
    report = Report.of(build_report(run, as_tuple(options.judge), exclusions, more_labels))
    if options.system:
        if options.system not in report.systems:
            raise InputError(
                f"--system: no scored case is in {options.system}. {suggest(options.system, report.systems)}"
            )
        note = f"Only {options.system} is shown. The counts and the other measures are of the whole run."
        narrowed = {"systems": {options.system: report.systems[options.system]}, "notes": [note, *report.notes]}
        report = report.model_copy(update=narrowed)

    def write_page(path: Path) -> None:
        report_page(run, report, exclusions, more_labels).write(path, options.page_mb)

    for file in files:
        write_result(report, file, write_page)
    is_whole = not (options.judge or options.system or labels) and exclusions == NO_EXCLUSIONS
    if is_whole and not files:  # the folder's files are of the whole run
        try:
            _write_report(run, report, options.page_mb)
            if _last_written(run.folder) != written_at:  # a run is under way, and must not take this for current
                os.utime(run.folder / "report.html", (written_at, written_at))
        except OSError as error:
            log.warning("The report could not be saved in %s: %s.", run.folder, error.strerror)
    return report


def _is_current(page: Path) -> bool:
    is_whole = page.exists() and page.with_name("report.json").exists()
    return is_whole and _last_written(page.parent) < page.stat().st_mtime


def _last_written(folder: Path) -> float:
    records = (record for name in RECORDS for record in folder.glob(name))
    return max((record.stat().st_mtime for record in records), default=0)


def _as_json(report: Report) -> str:
    return report.model_dump_json(indent=2) + "\n"


def _write_report(run: RunStore, report: Report, page_mb: float) -> None:
    run.place.require_unmoved()
    replace_file(run.folder / "report.json", [_as_json(report)])
    report_page(run, report).write(run.folder / "report.html", page_mb)
