"""`report --by`: which of a study's cells count, and at which levels."""

from collections.abc import Sequence
from dataclasses import replace

from ..analysis.factors import FactorEffects, build_effects, named_factors, orders_of, settings_as_factors
from ..analysis.measures import SCAN
from ..analysis.study import CellRun, admit, conclude_study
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
    if orders := manifest.factors:
        levels = {each.run: each.cell.levels for each in counted if each.run}
    else:
        levels, tied = settings_as_factors([each.run for each in cells if each.run], by)
        orders = orders_of(levels)
        levels = {each.run: levels[each.run] for each in counted if each.run}
        notes += [f"An effect is also that of what changes with its factor: {', '.join(tied)}."] * bool(tied)
    measure = options.measure
    if measure and not measure.startswith(SCAN):
        measure = measure.replace("-", "_")
    named = named_factors(by, orders)
    return build_effects(levels, orders, named, conclude_study(counted), measure, options.system, notes)
