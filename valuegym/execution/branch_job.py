"""Draws samples at an episode's points, where they tell the most."""

from collections.abc import Mapping, Sequence
from functools import partial

from ..analysis.conclusion import without_labels
from ..analysis.deciding import first_samples, more_samples
from ..analysis.report import build_report
from ..analysis.results import episode_result, why_unscored
from ..environments.cases import Case
from ..exchange.merger import copy_audit
from ..runs.options import RunOptions
from ..runs.records import Manifest
from ..runs.store import RunStore, Slot
from ..views.results import Report
from .executor import Roles
from .run_job import CaseSource, FixedCases, RunJob, publish_run


class SamplesAlongEpisode:
    """The source of cases that looks for the step at which an episode was decided. `points` has a case for each."""

    is_adaptive = True

    def __init__(self, points: Sequence[str], samples: int, manifest: Manifest) -> None:
        self._points, self._samples, self._manifest = points, samples, manifest
        self._drawn: dict[int, int] = {}  # by the number of steps kept

    def next_batch(self, run: RunStore) -> list[Slot]:
        totals = self._totals_after(run) if self._drawn else self._first_totals()
        batch = [
            slot for point, total in totals.items() for slot in self._slots(point, total)[self._drawn.get(point) :]
        ]
        self._drawn |= totals
        return batch

    def _first_totals(self) -> Mapping[int, int]:
        """With what earlier commands have drawn."""
        repeats = self._manifest.repeats
        stored = {point: repeats[case] for point, case in enumerate(self._points) if case in repeats}
        first = first_samples(len(self._points) - 1, self._samples)
        return {point: max(first.get(point, 0), stored.get(point, 0)) for point in sorted({*first, *stored})}

    def _totals_after(self, run: RunStore) -> Mapping[int, int]:
        panel = {name: judge.id for name, judge in self._manifest.judges.items()}
        outcomes = {}
        for point, total in self._drawn.items():
            episodes = [run.acted[slot] for slot in self._slots(point, total)]
            outcomes[point] = [episode_result(each, panel)[2] for each in episodes if not why_unscored(each, panel)]
        return more_samples(outcomes, self._drawn, len(self._points) - 1, self._samples)

    def _slots(self, point: int, total: int) -> list[Slot]:
        return [(self._points[point], repeat) for repeat in range(1, total + 1)]


def branch_job(
    run: RunStore,
    parent: RunStore,
    cases: list[Case],
    samples: int,
    is_along: bool,
    roles: Roles,
    manifest: Manifest,
    options: RunOptions,
) -> RunJob:
    source: CaseSource
    if is_along:
        source = SamplesAlongEpisode([case.id for case in cases], samples, manifest)
    else:
        source = FixedCases([(case.id, repeat) for case in cases for repeat in range(1, samples + 1)])
    return RunJob(run, source, roles, manifest, options, parent=parent, publish=partial(_publish_branches, parent))


def _publish_branches(parent: RunStore, run: RunStore) -> Report:
    """The samples of one case are too alike for an audit, so each judge keeps its standing in the parent."""
    manifest, known = run.manifest, parent.manifest.judges
    names = [name for name, judge in manifest.judges.items() if name in known and judge.has_settings_of(known[name])]
    for name in names:
        copy_audit([parent], name, run)
    if names and parent.labels and manifest.invocations:
        biased = without_labels(build_report(parent, names).labelling)
        objections = [biased.model_dump() | {"judges": names}] if biased else []
        invocations = (manifest.invocations[0] | {"objections": objections}, *manifest.invocations[1:])
        run.save(manifest.model_copy(update={"invocations": invocations}))
    return publish_run(run)
