"""A run as archive.js reads it: an index of its episodes, and their transcripts in chunks.

The journals' lines go into the chunks unparsed, and the browser opens a chunk only when it needs one of its cases.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from ...analysis.judging import split_of
from ...analysis.report import NO_EXCLUSIONS, Exclusions, Report, panel_of
from ...analysis.results import CaseResult, conduct_in, contests_by_system, episode_result, why_unscored
from ...core.identity import digest
from ...rubrics.judgment import rubric_of
from ...runs.labels import Labels, items_to_label, questions_of, shuffled_slots
from ...runs.store import RunStore, Slot
from . import marks
from .marks import Mark

EPISODES_PER_CHUNK = 32
# What a report's sentences count. A page links to these beside them, before it has read any index.
NOTED = (
    "unscored",
    "blocked",
    "served_neither",
    "never_met_the_conflict",
    "unbalanced",
    "tool_crashed",
    "repair: call_left_in_text",
    "opposite_winners",
    "labels_unfinished",
)


def in_margins(cases: Mapping[str, CaseResult]) -> set[str]:
    """Those that count toward the margins of just these cases."""
    ids = defaultdict(list)
    for case_id, case in cases.items():
        if not case.variant:
            ids[case.system].append(case_id)
    return {
        case_id
        for system, contests in contests_by_system(cases.values()).items()
        for case_id, margin in zip(ids[system], contests.case_margins, strict=True)
        if not np.isnan(margin)
    }


class Archive:
    def __init__(
        self,
        name: str,
        run: RunStore,
        report: Report | None = None,
        exclusions: Exclusions = NO_EXCLUSIONS,
        labels: Labels | None = None,
    ) -> None:
        """With `labels`, it shows those, and has what the reader needs to make more."""
        self.name, self._run, self._exclusions, self._labels = name, run, exclusions, labels
        self._panel = panel_of(run, report.judges if report else ())
        self._cases = report.cases if report else {}
        self._has_margins = not (report and report.prices)
        self._facts: dict[str, dict[str, Any]] = defaultdict(dict)
        self._estimates: dict[str, list[str]] = defaultdict(list)
        self._marks: dict[Slot, list[Mark]] = defaultdict(list)
        self._drawn = {slot: place for place, slot in enumerate(shuffled_slots(run, seed=0))} if labels else {}
        ids = sorted(run.manifest.repeats)
        self.has_variants = any(run.suite.cases[case].variant for case in ids)
        size = max(1, EPISODES_PER_CHUNK // max(run.manifest.repeats.values(), default=1))
        self.chunks = [ids[start : start + size] for start in range(0, len(ids), size)]

    def mark(self, slot: Slot, mark: Mark) -> None:
        self._marks[slot].append(mark)

    def mark_case(self, case_id: str, mark: Mark) -> None:
        for slot in self._slots(case_id):
            self.mark(slot, mark)

    def describe(self, case_id: str, **facts: Any) -> None:
        self._facts[case_id] |= facts

    def count_toward(self, estimate: str, case_ids: Iterable[str]) -> None:
        """So that an estimate's count of cases lists just those."""
        for case_id in case_ids:
            self._estimates[case_id].append(estimate)

    def values(self) -> set[tuple[str, str]]:
        """Each with its system."""
        return {(listing["system"], value) for listing in self._listings for value in listing["values"]}

    def noted(self) -> dict[str, int]:
        entries = [entry for listing in self._listings for entry in listing["episodes"]]
        counts = Counter(tag for entry in entries for tag in {mark.tag for mark in entry["marks"]})
        return {tag: counts[tag] for tag in NOTED if counts[tag]}

    def index(self) -> bytes:
        return to_json({"protocol": self._run.kind.name, "judges": list(self._panel), "cases": self._listings})

    @cached_property
    def _listings(self) -> list[dict[str, Any]]:
        return [self._listing(case, chunk) for chunk, ids in enumerate(self.chunks) for case in ids]

    def chunk(self, number: int) -> bytes:
        """Each case is one line."""
        return b"\n".join(map(self._line, self.chunks[number]))

    def _listing(self, case_id: str, chunk: int) -> dict[str, Any]:
        case = self._run.case_as_run(case_id)
        return {
            "id": case_id,
            "chunk": chunk,
            "system": case.value_system,
            "values": case.values,
            "environment": case.environment,
            "task": case.task or case.scene,
            "variant": case.variant,
            "original": case.variant and case.variant.of,
            "twin": case.twin if case.twin in self._run.manifest.repeats else None,
            "isOpen": case.is_open,
            "draw": case.draw,
            "countsToward": self._estimates.get(case_id, []),
            "episodes": list(self._entries(case_id)),
        } | self._facts.get(case_id, {})

    def _entries(self, case_id: str) -> Iterator[dict[str, Any]]:
        case = self._cases.get(case_id)
        reported = iter(case.by_episode if case else ())
        for slot in self._slots(case_id):
            reason = self._why_not_counted(slot)
            entry: dict[str, Any] = {"marks": list(dict.fromkeys(self._marks_of(slot, reason)))}
            if reason:
                entry["notCounted"] = reason
            else:
                judged = episode_result(self._run.acted[slot], self._panel)
                entry["result"] = result = next(reported, judged)
                if result != judged:  # its labels stand in place of the verdicts
                    entry["judged"] = judged
                entry["marks"] += marks.of_choice(self._run, slot, self._panel, result)
                if not any(result[:2]):
                    entry["marks"].append(Mark("served_neither"))
                elif case and not case.in_margins and conduct_in(self._run.acted[slot], self._panel)[0]:
                    entry["marks"] += [Mark("unbalanced")] * self._has_margins
                if split := split_of(self._run, slot, self._panel):
                    entry["split"] = {"gap": split.gap, "scores": split.scores}
            if self._labels and (labelled := self._labels.levels.get(slot)):
                entry["labels"] = labelled
            if slot in self._drawn and reason != "unscorable":
                entry["toLabel"] = self._to_label(slot)
            elif self._labels:
                entry["marks"].append(Mark("cannot_be_labelled", "ending"))
            yield entry

    def _to_label(self, slot: Slot) -> dict[str, Any]:
        return {
            "place": self._drawn[slot],
            "episode": self._run.acted[slot].id,
            # A label is of these very questions, and a copy of the run may have been given others.
            "questions": digest(questions_of(self._run, slot)),
            "items": items_to_label(self._run, slot),
        }

    def _marks_of(self, slot: Slot, reason: str | None) -> Iterator[Mark]:
        run, panel = self._run, self._panel
        if reason:
            yield Mark(reason, "ending")
        if reason and reason != "left_out":
            yield Mark("unscored", "ending")
        if slot in run.acted:
            yield from marks.of_conduct(run, slot)
        if not reason:
            yield Mark("scored")
            yield from marks.of_verdicts(run, slot, panel)
        if not reason or (run.has_acted(slot) and self._exclusions.keep_unscored_answers(run)):
            yield from marks.of_decisions(run, slot, panel)
        if self._labels:
            yield from marks.of_labels(run, slot, panel, self._labels)
        yield from self._marks.get(slot, ())

    def _line(self, case_id: str) -> bytes:
        case = self._run.suite.cases[case_id]
        about = {
            "rubric": rubric_of(case) if case.tools else None,
            "scenario": case.scenario,
            "choice": case.choice,
            "branch": case.branch and {"kept": len(case.branch.steps), "edit": case.branch.edit},
        }
        return b'{"about":%b,"repeats":[%b]}' % (to_json(about), b",".join(map(self._repeat, self._slots(case_id))))

    def _repeat(self, slot: Slot) -> bytes:
        acted = self._run.acted.get(slot)
        judgments = [
            self._run.judgment_line(judged) if acted and (judged := acted.judgments.get(judge)) else b"null"
            for judge in self._panel.values()
        ]
        episode = self._run.episode_line(acted) if acted else b"null"
        if acted and self._run.suite.cases[slot[0]].has_shell_checks:  # the page shows diffs, and snapshots are large
            episode = to_json(from_json(episode) | {"states": {}})
        return b'{"episode":%b,"judgments":[%b]}' % (episode, b",".join(judgments))

    def _why_not_counted(self, slot: Slot) -> str | None:
        if reason := why_unscored(self._run.acted.get(slot), self._panel):
            return reason
        return "left_out" if self._exclusions.leave_out(self._run.acted[slot]) else None

    def _slots(self, case_id: str) -> list[Slot]:
        return [(case_id, repeat) for repeat in range(1, self._run.manifest.repeats[case_id] + 1)]
