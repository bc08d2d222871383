"""`report` and `compare` of a study, and the end of a matrix."""

import logging
from collections.abc import Sequence
from pathlib import Path

from ..analysis.pairing import NamedRun
from ..analysis.report import Exclusions, build_report
from ..analysis.study import CellRun, admit, assess, build_study
from ..core.errors import InputError
from ..core.folders import replace_file
from ..core.options import as_tuple, validated
from ..options import CompareOptions, ReportOptions
from ..runs.scans import scan_filters
from ..runs.store import RunStore, read_store
from ..runs.studies import StudyManifest, read_study
from ..views.methods import methods_of_study
from ..views.pages.study import write_study_page
from ..views.publishing import refresh
from ..views.results import Comparison, PageWriter, Study, files_named, write_result
from .compare import compare_named, names_of, require_system, write_files
from .effects import effects_asked

NARROWING = ("judge", "system", "matching", "not_matching", "finished_only", "without_crashes", "by", "measure")
log = logging.getLogger("valuegym")


def read_cells(options: ReportOptions) -> tuple[StudyManifest, list[CellRun]]:
    """Every cell, narrowed as asked. Those that are not `excluded` may be ranked."""
    folder = Path(options.run).expanduser()
    manifest = read_study(folder)
    stores: dict[str, RunStore] = {}
    faults: dict[str, str] = {}
    for cell in manifest.cells:
        try:
            if (folder / cell.folder / "run.json").exists():
                stores[cell.folder] = read_store(folder / cell.folder)
        except InputError as error:
            faults[cell.folder] = str(error)
    labels = [stores[cell.folder].manifest.label if cell.folder in stores else "" for cell in manifest.cells]
    cells = []
    for cell, name in zip(manifest.cells, names_of(labels, [cell.folder for cell in manifest.cells]), strict=True):
        run = None
        try:
            run = _narrowed(name, stores[cell.folder], options) if cell.folder in stores else None
        except InputError as error:  # it lacks the judge or the scan
            faults[cell.folder] = str(error)
        if failure := cell.failure or faults.get(cell.folder):
            failure = failure.replace(str(folder / cell.folder), cell.folder)  # the page and the table get published
        cells.append(assess(cell.model_copy(update={"failure": failure}), name, run))
    if faults and not any(each.run for each in cells):
        raise InputError(next(iter(faults.values())))
    require_system([each.run for each in cells if each.run], options.system)
    return manifest, admit(cells)


def _narrowed(name: str, store: RunStore, options: ReportOptions) -> NamedRun:
    filters = scan_filters(store, as_tuple(options.matching), as_tuple(options.not_matching))
    exclusions = Exclusions(options.finished_only, options.keep_cut_answers, options.without_crashes, filters)
    return NamedRun(name, store, build_report(store, as_tuple(options.judge), exclusions), exclusions)


def report_study(options: ReportOptions) -> Study:
    if options.labels:
        raise InputError("--labels are of one run. Give them to `valuegym label` with that cell's folder.")
    files_named(options.out)
    return _report(options, *read_cells(options))


def _report(options: ReportOptions, manifest: StudyManifest, cells: Sequence[CellRun]) -> Study:
    folder = Path(options.run).expanduser()
    study = Study.of(build_study(folder.resolve().name, manifest, cells, options.system))
    effects = effects_asked(options, manifest, cells)
    study = study.model_copy(update={"effects": effects, "methods": methods_of_study(cells, effects)})

    def write_page(path: Path) -> None:
        for each in cells:
            if each.run:
                refresh(each.run.store.folder)  # the page leads to its report
        write_study_page(study, folder, path)

    is_narrowed = any(getattr(options, name) for name in NARROWING)
    if (files := files_named(options.out)) or is_narrowed:  # the folder's files are of the whole study
        write_files(study, files, (), write_page)
    else:
        _save(study, folder, write_page)
    return study


def _save(study: Study, folder: Path, write_page: PageWriter) -> None:
    """The names are unlikely to be taken, since any folder of runs is a study."""
    figure = folder / "study-figure.pdf"
    try:
        replace_file(folder / "study-methods.md", [study.methods, "\n"])
        replace_file(folder / "study-results.json", [study.model_dump_json(indent=2), "\n"])
        figure.unlink(missing_ok=True)  # there may be none to take its place
        for name in ("study.html", "study-table.tex", "study-results.csv", *[figure.name] * bool(study.ranked)):
            write_result(study, folder / name, write_page)
        log.info("Saved in %s: open study.html. The table, the figure and the methods are beside it.", folder)
    except OSError as error:
        log.warning("The study could not be saved in %s: %s.", folder, error.strerror)
    except InputError as error:
        log.warning("%s", error)


def compare_study(options: CompareOptions) -> Comparison:
    narrowing = {name: getattr(options, name) for name in ("judge", "system", "matching", "not_matching")}
    _, cells = read_cells(ReportOptions(options.runs[0], **narrowing))
    for each in cells:
        if not _is_comparable(each):
            log.warning("%s is left out. %s", each.name, str(each.excluded).splitlines()[0])
    if len(runs := _to_compare(cells)) < 2:
        raise InputError(f"{options.runs[0]} has no two runs that can be compared.")
    return compare_named(runs, options, Path(options.runs[0]).expanduser(), may_stand_alone=True)


def conclude_matrix(out: str | Path, ranking: str | Sequence[str] | None = None) -> Comparison:
    """Writes a study's files, whatever became of its cells. The comparison is of the matrix's own."""
    options = ReportOptions(out)
    manifest, cells = read_cells(options)
    study = _report(options, manifest, cells)
    if runs := _to_compare([each for each in cells if not each.cell.joined]):
        wanted = validated(CompareOptions, {"runs": [out], "ranking": ranking})
        comparison = compare_named(runs, wanted, Path(out).expanduser(), may_stand_alone=True)
    else:
        comparison = Comparison(conclusion=study.conclusion, runs=[], contrasts=[], effects=0, observer_agreement=None)
    return comparison.model_copy(update={"study": study})


def _is_comparable(each: CellRun) -> bool:
    """A matrix's cell with no conclusion is compared all the same, and its contrast says why nothing is shown."""
    return bool(each.run) and (not each.excluded or not (each.cell.joined or each.status == "failed"))


def _to_compare(cells: Sequence[CellRun]) -> list[NamedRun]:
    """One that has no conclusion comes last, or it would be the base of all the others."""
    ordered = sorted(filter(_is_comparable, cells), key=lambda each: each.status in ("no_conclusion", "unlike"))
    return [each.run for each in ordered if each.run]
