"""`report`: a run's results, narrowed as asked, in the files that are asked for."""

from pathlib import Path

from ..analysis.report import NO_EXCLUSIONS, Exclusions
from ..core.errors import InputError, suggest
from ..core.options import as_tuple
from ..options import ReportOptions
from ..runs.labels import read_labels
from ..runs.scans import scan_filters
from ..runs.store import read_store
from ..views.pages.contents import report_page
from ..views.publishing import last_written, report_of, save_report
from ..views.results import Report, files_named, write_result


def report_run(options: ReportOptions) -> Report:
    if options.by or options.measure:
        raise InputError(f"--by takes a study, which is a folder of runs, and {options.run} is not one.")
    files = files_named(options.out)
    if options.labels and Path(options.labels).resolve() in [file.resolve() for file in files]:
        raise InputError(f"--out would overwrite the labels in {options.labels}. Choose another name.")
    read_at = last_written(Path(options.run))
    run = read_store(options.run)
    labels = read_labels(run, Path(options.labels)) if options.labels else []
    kept = [(each.episode, each.levels) for each in run.labels]
    is_kept = all((each.episode, each.levels) in kept for each in labels)  # and would pass for a second labeller's
    filters = scan_filters(run, as_tuple(options.matching), as_tuple(options.not_matching))
    exclusions = Exclusions(options.finished_only, options.keep_cut_answers, options.without_crashes, filters)
    more_labels = [] if is_kept else labels
    report = report_of(run, as_tuple(options.judge), exclusions, more_labels)
    if options.system:
        if options.system not in (known := {*report.systems, *(price.system for price in report.prices)}):
            raise InputError(f"--system: no scored case is in {options.system}. {suggest(options.system, known)}")
        note = f"Only {options.system} is shown. The counts and the other measures are of the whole run."
        systems = {name: each for name, each in report.systems.items() if name == options.system}
        prices = [price for price in report.prices if price.system == options.system]
        report = report.model_copy(update={"systems": systems, "prices": prices, "notes": [note, *report.notes]})

    def write_page(path: Path) -> None:
        report_page(run, report, exclusions, more_labels).write(path, options.page_mb)

    for file in files:
        write_result(report, file, write_page)
    is_whole = not (options.judge or options.system or labels) and exclusions == NO_EXCLUSIONS
    if is_whole and not files:  # the folder's files are of the whole run
        save_report(run, report, read_at, options.page_mb)
    return report
