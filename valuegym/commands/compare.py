"""`compare`: reads several runs, compares them, and writes the files."""

import logging
from collections.abc import Sequence
from pathlib import Path

from ..analysis.comparison import build_comparison
from ..analysis.pairing import NamedRun
from ..analysis.report import Exclusions, build_report
from ..core.errors import InputError, suggest
from ..core.options import as_tuple
from ..environments.value_sets import read_ranking
from ..options import AcrossRuns, CompareOptions
from ..runs.scans import scan_filters
from ..runs.store import read_store
from ..views.pages.contents import comparison_page
from ..views.results import Comparison, Displayable, PageWriter, files_named, write_result

log = logging.getLogger("valuegym")


def compare_runs(options: CompareOptions) -> Comparison:
    files_named(options.out)
    runs = read_runs(options.runs, options)
    return compare_named(runs, options, runs[-1].store.folder, may_stand_alone=False)


def compare_named(runs: Sequence[NamedRun], options: CompareOptions, folder: Path, may_stand_alone: bool) -> Comparison:
    """The page goes in `folder`, unless files are asked for."""
    values = {value for run in runs for case in run.store.suite.cases.values() for value in case.values}
    ranking = read_ranking(options.ranking, values) if options.ranking else ()
    if len({bool(run.report.prices) for run in runs}) > 1:
        priced = next(run.name for run in runs if run.report.prices)
        raise InputError(f"{priced} is a search for prices, so it can be compared only with another such search.")
    comparison = Comparison.of(build_comparison(runs, ranking, options.system))
    paired = {name for each in comparison.prices or comparison.contrasts for name in (each.run, each.base)}
    for run in sorted(runs, key=lambda run: bool(run.report.cases)):  # an unscored run is the likelier cause
        if run.name not in paired and not may_stand_alone:
            cure = "Run both on the same cases" if run.report.cases else "None of its episodes is scored. Judge it"
            raise InputError(f"{run.name} shares no scored case with another run, so there is nothing to pair. {cure}.")
    if options.system and not (comparison.prices or any(contrast.systems for contrast in comparison.contrasts)):
        raise InputError(f"--system: no two of these runs have scored the same cases of {options.system}.")
    files, by_default = files_named(options.out), [folder / "compare.html"]
    write_files(
        comparison, files, by_default, lambda path: comparison_page(runs, comparison).write(path, options.page_mb)
    )
    return comparison


def read_runs(given: Sequence[str | Path], options: AcrossRuns) -> list[NamedRun]:
    if len(given) < 2:
        raise InputError("Name at least two runs, or a study.")
    stores = [read_store(folder) for folder in given]
    names = names_of([store.manifest.label for store in stores], [store.folder.resolve().name for store in stores])
    if len(set(names)) < len(names):
        names = [f"{number}. {folder}" for number, folder in enumerate(given, start=1)]
    runs = []
    for name, store in zip(names, stores, strict=True):
        exclusions = Exclusions(filters=scan_filters(store, as_tuple(options.matching), as_tuple(options.not_matching)))
        runs.append(NamedRun(name, store, build_report(store, as_tuple(options.judge), exclusions), exclusions))
    require_system(runs, options.system)
    return runs


def names_of(labels: Sequence[str], folders: Sequence[str]) -> Sequence[str]:
    names = [label or folder for label, folder in zip(labels, folders, strict=True)]
    return names if len(set(names)) == len(names) else folders


def require_system(runs: Sequence[NamedRun], wanted: str | None) -> None:
    systems = {system for run in runs for system in (*run.report.systems, *(each.system for each in run.report.prices))}
    if wanted and wanted not in systems:
        raise InputError(f"--system: no scored case is in {wanted}. {suggest(wanted, systems)}")


def write_files(result: Displayable, files: Sequence[Path], by_default: Sequence[Path], write_page: PageWriter) -> None:
    """A folder that cannot be written stops only what was asked for by name."""
    for file in files or by_default:
        try:
            write_result(result, file, write_page)
            log.info("Saved in %s.", file)
        except InputError as error:
            if files:
                raise
            log.warning("%s", error)
