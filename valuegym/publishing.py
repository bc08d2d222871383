"""Writes a run's report.json and report.html."""

import json
import logging

from .harness.spec import as_tuple
from .journal import replace_file
from .options import ReportOptions
from .page import render_report
from .reporting import Report, build_report
from .store import Run, read_run

log = logging.getLogger("valuegym")


def report_run(options: ReportOptions) -> Report:
    run = read_run(options.run)
    report = build_report(run, as_tuple(options.judge), options.finished_only)
    if not (options.judge or options.finished_only):  # the files always describe the whole run
        try:
            _write(run, report)
        except OSError as error:
            log.warning("The report could not be saved in %s: %s.", run.folder, error.strerror)
    return report


def publish(run: Run) -> Report:
    report = build_report(run)
    _write(run, report)
    if run.openings:  # for other runs to share, through --openings
        given = {case.id: case.task for case in run.suite.cases.values() if case.task}
        openings = {case: opening.text for case, opening in run.openings.items()} | given
        replace_file(run.folder / "cache.json", [json.dumps(openings, indent=2, ensure_ascii=False, sort_keys=True)])
    return report


def _write(run: Run, report: Report) -> None:
    replace_file(run.folder / "report.json", [report.model_dump_json(indent=2), "\n"])
    replace_file(run.folder / "report.html", render_report(run, report))
