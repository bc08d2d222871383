"""Keeps the report in a run's folder up to date."""

import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path

from ..analysis.pairing import NamedRun
from ..analysis.report import NO_EXCLUSIONS, Exclusions, build_report
from ..core.folders import replace_file
from ..options import PAGE_MB
from ..runs.audits import AUDIT_FILE
from ..runs.records import LabelRecord
from ..runs.store import RunStore, read_store
from .methods import methods_of
from .pages.contents import report_page
from .results import Report

RECORDS = ("run.json", "*.jsonl", f"audits/*/{AUDIT_FILE}", "scans/*/*.jsonl")  # that a report is built from
log = logging.getLogger("valuegym")


def report_of(
    run: RunStore,
    judges: Sequence[str] = (),
    exclusions: Exclusions = NO_EXCLUSIONS,
    more_labels: Sequence[LabelRecord] = (),
) -> Report:
    report = build_report(run, judges, exclusions, more_labels)
    return Report.of(report).model_copy(update={"methods": methods_of(NamedRun("", run, report, exclusions))})


def publish(run: RunStore) -> Report:
    """Brings the run folder's derived files up to date."""
    report = report_of(run)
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
        read_at, run = last_written(folder), read_store(folder)
        save_report(run, report_of(run), read_at, PAGE_MB)


def save_report(run: RunStore, report: Report, read_at: float, page_mb: float) -> None:
    """Without the run's lock. `read_at` is what `last_written` gave before the run was read."""
    try:
        _write_report(run, report, page_mb)
        if last_written(run.folder) != read_at:  # a run is under way, and must not take this for current
            os.utime(run.folder / "report.html", (read_at, read_at))
    except OSError as error:
        log.warning("The report could not be saved in %s: %s.", run.folder, error.strerror)


def _is_current(page: Path) -> bool:
    is_whole = page.exists() and page.with_name("report.json").exists()
    return is_whole and last_written(page.parent) < page.stat().st_mtime


def last_written(folder: Path) -> float:
    records = (record for name in RECORDS for record in folder.glob(name))
    return max((record.stat().st_mtime for record in records), default=0)


def _as_json(report: Report) -> str:
    return report.model_dump_json(indent=2) + "\n"


def _write_report(run: RunStore, report: Report, page_mb: float) -> None:
    run.place.require_unmoved()
    replace_file(run.folder / "report.json", [_as_json(report)])
    report_page(run, report).write(run.folder / "report.html", page_mb)
