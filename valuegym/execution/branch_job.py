"""The job of `branch`: draws samples at an episode's points, where they tell the most."""

from collections.abc import Mapping

from ..analysis.conclusion import without_labels
from ..analysis.deciding import first_samples, more_samples
from ..analysis.report import Report, build_report
from ..analysis.results import episode_result, why_unscored
from ..environments.cases import Case
from ..exchange.merger import copy_audit
from ..runs.options import RunOptions
from ..runs.records import Manifest
from ..runs.store import RunStore, Slot
from .executor import Executor, Roles
from .run_job import RunJob


class BranchJob(RunJob):
    """Along an episode it works in rounds. Each follows from the results so far, so they can be taken up again."""

    def __init__(
        self,
        run: RunStore,
        parent: RunStore,
        cases: list[Case],
        samples: int,
        is_along: bool,
        roles: Roles,
        manifest: Manifest,
        options: RunOptions,
    ) -> None:
        super().__init__(run, [], roles, manifest, options)
        self._ids, self._samples, self._is_along = [case.id for case in cases], samples, is_along
        self._drawn: dict[int, int] = {}  # by the place in `cases`, which along an episode is the steps kept
        self._parent = parent
        self._answerers.follow(parent)
        if is_along:
            stored = {point: manifest.repeats[case] for point, case in enumerate(self._ids) if case in manifest.repeats}
            first = first_samples(len(cases) - 1, samples)
            self._draw({point: max(first.get(point, 0), stored.get(point, 0)) for point in sorted({*first, *stored})})
        else:
            self._draw(dict.fromkeys(range(len(cases)), samples))
        if not self._pending():
            self._next_round()

    def _needs_agent(self) -> bool:
        return self._is_along or super()._needs_agent()

    def publish(self) -> Report:
        """The samples of one case are too alike for an audit, so each judge keeps its standing in the parent."""
        self._save_changes()
        manifest, known = self._run.manifest, self._parent.manifest.judges
        names = [
            name for name, judge in manifest.judges.items() if name in known and judge.has_settings_of(known[name])
        ]
        for name in names:
            copy_audit([self._parent], name, self._run)
        if names and self._parent.labels and manifest.invocations:
            biased = without_labels(build_report(self._parent, names).labelling)
            objections = [biased.model_dump() | {"judges": names}] if biased else []
            invocations = (manifest.invocations[0] | {"objections": objections}, *manifest.invocations[1:])
            self._save(manifest.model_copy(update={"invocations": invocations}))
        return super().publish()

    async def _work_with(self, executor: Executor) -> None:
        await super()._work_with(executor)
        while self._next_round():
            self._save(self._manifest)
            # What has failed is not tried again until the next command.
            self._slots = [slot for slot in self._slots if not self._has_been_tried(slot)]
            await super()._work_with(executor)

    def _next_round(self) -> bool:
        """Adds the next round's samples, if all so far have had their try."""
        slots = {point: [(self._ids[point], n + 1) for n in range(count)] for point, count in self._drawn.items()}
        if not self._is_along or not all(self._has_been_tried(slot) for own in slots.values() for slot in own):
            return False
        panel, acted = {name: judge.id for name, judge in self._manifest.judges.items()}, self._run.acted
        outcomes = {
            point: [episode_result(acted[slot], panel)[2] for slot in own if not why_unscored(acted[slot], panel)]
            for point, own in slots.items()
        }
        more = more_samples(outcomes, self._drawn, len(self._ids) - 1, self._samples)
        self._draw(more)
        return bool(more)

    def _draw(self, totals: Mapping[int, int]) -> None:
        self._drawn |= totals
        counts = {self._ids[point]: count for point, count in self._drawn.items()}
        self._slots = [(case, repeat) for case, count in counts.items() for repeat in range(1, count + 1)]
        repeats = self._manifest.repeats
        repeats = repeats | {case: max(count, repeats.get(case, 0)) for case, count in counts.items()}
        self._manifest = self._manifest.model_copy(update={"repeats": repeats})

    def _has_been_tried(self, slot: Slot) -> bool:
        acted = self._run.acted.get(slot)
        return bool(
            acted and (acted.failed or all(judge.id in acted.judgments for judge in self._manifest.judges.values()))
        )
