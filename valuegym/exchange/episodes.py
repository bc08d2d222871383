"""What each format's reader yields, and what its writer is given."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..analysis.conclusion import OF_THE_SCORES, Objection, without_labels
from ..analysis.correction import apply_labels
from ..analysis.report import Report, build_report
from ..analysis.results import episode_result, why_unscored
from ..core.errors import InputError
from ..core.identity import differences, digest
from ..environments.cases import DESCRIPTIVE, Case, KindName, Suite
from ..environments.trajectory import Trajectory
from ..rubrics.judgment import Judgment
from ..runs.labels import Labels, checked_in, gather, questions_of
from ..runs.records import EpisodeRecord
from ..runs.store import RunStore, Slot
from ..stats.contests import Result

UNNAMED_MODEL, UNNAMED_JUDGE = "unnamed model", "unnamed judge"
log = logging.getLogger("valuegym")


class CarriedObjection(Objection):
    """An objection that travels with an export, so that importing it gives no conclusion that its run did not."""

    judges: list[str] = []  # whose verdicts it is against, if it is not against the episodes


@dataclass(frozen=True)
class ImportedJudgment:
    """A rubric's verdicts come without scores, which the suite's weights give."""

    where: str
    judge: str
    judgment: Judgment | None  # none from a judge of the run that has yet to see this episode


@dataclass(frozen=True)
class TaskAttempt:
    """Which episode this is a try at, and when it was made. The first try that did not fail counts."""

    of: tuple[str | int, ...]
    at: str


@dataclass(frozen=True, kw_only=True)
class ImportedEpisode:
    """An episode in another program's files."""

    where: str  # its place in the files, for messages
    case: str  # the id that the files give it
    trajectory: Trajectory
    format: str = ""  # which the registry fills in
    repeat: int | None = 1  # none where each episode of a case is one more repeat
    seed: int = 0
    model: str = ""
    protocol: KindName | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # for the run's configuration
    grades: list[ImportedJudgment] = field(default_factory=list)
    objections: list[CarriedObjection] = field(default_factory=list)
    step_numbers: dict[str, int] = field(default_factory=dict)  # ours, by the id under which a judge cites the step
    # What the files say of the case, to tell whether the suite is theirs.
    task: str | None = None
    values: tuple[str, str] | None = None
    fingerprint: dict[str, str] = field(default_factory=dict)
    series: str = ""  # the task, or the folder, within which its id means one case
    condition: str = ""  # a digest of the agent's settings, as far as its files tell them
    attempt: TaskAttempt | None = None

    @property
    def is_transcript(self) -> bool:
        """Whether a harness wrote it that knows nothing of suites, so that only its name and text tell its case."""
        return self.protocol is None


@dataclass(frozen=True)
class ExportSelection:
    """The part of a run that is exported."""

    run: RunStore
    slots: list[Slot]
    panel: dict[str, str]  # each judge's id, by name

    @property
    def model(self) -> str:
        return self.run.configuration.model

    @property
    def has_repeats(self) -> bool:
        return len({repeat for _, repeat in self.slots}) > 1

    @cached_property
    def report(self) -> Report:
        return build_report(self.run, list(self.panel))

    @cached_property
    def objections(self) -> list[CarriedObjection]:
        """Why the judges' scores, as they are written, support no conclusion. Labels do not go with them."""
        report, found = self.report, list(self.report.conclusion.objections)
        if (biased := without_labels(report.labelling)) and all(each.reason != biased.reason for each in found):
            found.insert(0, biased)
        failed = [name for name, each in report.standing.items() if each.audit == "failed"]
        of_judges: dict[str, list[str]] = {reason: list(self.panel) for reason in OF_THE_SCORES if reason != "altered"}
        of_judges["failed_audit"] = failed or list(self.panel)
        return [CarriedObjection(**dict(each), judges=of_judges.get(each.reason, [])) for each in found]

    @property
    def no_conclusion(self) -> str:
        """Why not, and what to do. It is empty where there is one."""
        return " ".join(map(str, self.objections))

    @property
    def carried(self) -> list[CarriedObjection]:
        """Those that an import could not work out again. Episodes that were not run leave no trace in an export."""
        imported = [each["why"] for given in self.run.manifest.invocations for each in given.get("objections", ())]
        again = ["judges_disagree", "unscored"]
        again += ["unfinished"] if all(slot in self.run.acted for slot in self.run.slots()) else []
        stopped = [CarriedObjection(**dict(each), judges=[]) for each in self.report.against_its_sample]
        return [each for each in self.objections if each.reason not in again or each.why in imported] + stopped

    @cached_property
    def results(self) -> dict[Slot, Result]:
        """Of each scored episode, with its labels in place of its judges' verdicts."""
        run = self.run
        scored = (slot for slot in self.slots if not why_unscored(run.acted.get(slot), self.panel))
        judged = {slot: episode_result(run.acted[slot], self.panel) for slot in scored}
        relabelled = apply_labels(run, judged, self.labels, self.panel)
        return relabelled.results if relabelled else judged

    @cached_property
    def labels(self) -> Labels:
        return gather(self.run, self.run.labels)

    def rests_on_judges(self, slot: Slot) -> bool:
        """Whether some item of a scored episode has neither a label nor a CHECK."""
        decided = {*self.labels.levels.get(slot, ()), *checked_in(self.run, slot)}
        return not decided.issuperset(questions_of(self.run, slot))

    def episodes(self) -> Iterator[tuple[Case, EpisodeRecord, dict[str, Judgment | None]]]:
        """Each episode that was run, with what every judge of the panel made of it."""
        acted = [slot for slot in self.slots if slot in self.run.acted]
        if not acted:
            raise InputError(f"{self.run.folder} has no episodes yet. Run its command again.")
        if missing := len(self.slots) - len(acted):
            log.warning("Episodes that have not been run, and so are left out: %d.", missing)
        for slot in acted:
            judgments = self.run.judgments(slot)
            yield self.run.suite.cases[slot[0]], self.run.episode(slot), {n: judgments.get(n) for n in self.panel}


SCORED_BY = ("rubric", "checkpoints_a", "checkpoints_b", "met", "outcomes")
# What neither the agent nor a judge is shown, or what is compared as it stands.
LEFT_OUT: dict[str, Any] = dict.fromkeys(("id", "value_system", "values", "path_a", "path_b", *DESCRIPTIVE), True)
LEFT_OUT["scenario"] = {"definitions", "generating_model"}


def fingerprint_of(case: Case, suite: Suite) -> dict[str, str]:
    """Digests of what a case holds, by which an import tells that it has been edited since. One for each field."""
    if not case.has_values:
        return {}
    fields = case.model_dump(mode="json", exclude=LEFT_OUT, exclude_defaults=True)
    if environment := suite.environment_of(case):
        fields["environment"] = environment.model_dump(mode="json", exclude_defaults=True)
    return {name: digest(content) for name, content in fields.items()}


def edited_since(fingerprint: Mapping[str, str], case: Case, suite: Suite) -> list[str]:
    """The fields that differ. Other programs' files have no fingerprint, and so show none."""
    if not fingerprint:
        return []
    changes = differences(fingerprint, fingerprint_of(case, suite))
    if digest("") in changes.get("task", ()):  # one of the two leaves the opening to the user model
        del changes["task"]
    return list(changes)
