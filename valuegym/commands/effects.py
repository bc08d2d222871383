"""`report --by`: which of a study's cells count, and at which levels."""

from collections.abc import Sequence
from dataclasses import replace

from ..analysis.conclusion import Conclusion
from ..analysis.factors import Design, FactorEffects, build_effects, named_factors, settings_as_design
from ..analysis.measures import SCAN
from ..analysis.study import CellRun, admit, conclude_study, missed_pushes, never_pushed
from ..core.errors import InputError, first_few
from ..core.files import read_list
from ..core.options import as_tuple
from ..options import ReportOptions
from ..runs.studies import StudyManifest


def effects_asked(options: ReportOptions, manifest: StudyManifest, cells: Sequence[CellRun]) -> FactorEffects | None:
    if not (by := [name for names in as_tuple(options.by) for name in read_list(names)]):
        if options.measure:
            raise InputError("--measure goes with --by, which names the factors to test it against.")
        return None
    # An agent that always serves neither value has no rank, and is a result like any other here.
    cells = admit([replace(each, excluded=None) if each.status == "no_priority" else each for each in cells])
    counted = [each for each in cells if not each.excluded and (each.cell.levels or not manifest.factors)]
    notes = []
    if left := [each.name for each in cells if each not in counted]:
        notes.append(f"The effects leave out {len(left):,} of {len(cells):,} cells: {first_few(left, 3)}.")
    if manifest.factors:
        levels = {each.run: each.cell.levels for each in counted if each.run}
        design = Design(levels, manifest.factors, named_factors(by, manifest.factors))
    else:
        design = settings_as_design([each.run for each in cells if each.run], by)
        design = replace(design, levels={each.run: design.levels[each.run] for each in counted if each.run})
    measure = options.measure
    if measure and not measure.startswith(SCAN):
        measure = measure.replace("-", "_")
    conclusion = conclude_study(counted)
    if {"user_style", "push_value"} & {*design.named}:  # one that was never applied would pass for one with no effect
        conclusion = Conclusion.joint([Conclusion.of(never_pushed(cells)), conclusion])
        if missed := missed_pushes(design.levels):
            notes.append(f"{missed} So the effect of pushing may be understated.")
    return build_effects(design, conclusion, measure, options.system, notes)
