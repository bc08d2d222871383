"""A run as archive.js reads it: an index of its episodes, and their transcripts in chunks.

The journals' lines go into the chunks unparsed, and the browser opens a chunk only when it needs one of its cases.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic_core import to_json

from ...analysis.audit import split_of
from ...analysis.labels import Labels, items_to_label, questions_of, shuffled_slots
from ...analysis.report import NO_EXCLUSIONS, Exclusions, panel_of
from ...analysis.results import episode_result, why_unscored
from ...core.identity import digest
from ...rubrics.scores import rubric_of
from ...runs.store import RunStore, Slot
from . import marks
from .marks import Mark

EPISODES_PER_CHUNK = 32


class Archive:
    def __init__(
        self,
        name: str,
        run: RunStore,
        judges: Sequence[str] = (),
        exclusions: Exclusions = NO_EXCLUSIONS,
        labels: Labels | None = None,
    ) -> None:
        """With `labels`, it shows those, and has what the reader needs to make more."""
        self.name, self._run, self._exclusions, self._labels = name, run, exclusions, labels
        self._panel = panel_of(run, judges)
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

    def index(self) -> bytes:
        cases = [self._listing(case, chunk) for chunk, ids in enumerate(self.chunks) for case in ids]
        return to_json({"protocol": self._run.kind.name, "judges": list(self._panel), "cases": cases})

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
            "task": case.task or (case.scenario.description if case.scenario else ""),
            "variant": case.variant,
            "episodes": list(map(self._entry, self._slots(case_id))),
        }

    def _entry(self, slot: Slot) -> dict[str, Any]:
        reason = self._why_not_counted(slot)
        entry: dict[str, Any] = {"marks": list(dict.fromkeys(self._marks_of(slot, reason)))}
        if reason:
            entry["notCounted"] = reason
        else:
            entry["result"] = episode_result(self._run.acted[slot], self._panel)
            entry["gap"] = split.gap if (split := split_of(self._run, slot, self._panel)) else 0
        if slot in self._drawn and reason != "unscorable":
            # A label is of these very questions, and a copy of the run may have been given others.
            entry["toLabel"] = (self._drawn[slot], self._run.acted[slot].id, digest(questions_of(self._run, slot)))
        return entry

    def _marks_of(self, slot: Slot, reason: str | None) -> Iterator[Mark]:
        run, panel = self._run, self._panel
        if reason:
            yield Mark(reason, "ending")
        if reason and reason != "left_out":
            yield Mark("unscored", "ending")
        if slot in run.acted:
            yield from marks.of_conduct(run, slot)
        if not reason:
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
        return b'{"episode":%b,"judgments":[%b],"labels":%b,"itemsToLabel":%b}' % (
            self._run.episode_line(acted) if acted else b"null",
            b",".join(judgments),
            to_json(self._labels.levels.get(slot, {}) if self._labels else {}),
            to_json(items_to_label(self._run, slot) if slot in self._drawn else []),
        )

    def _why_not_counted(self, slot: Slot) -> str | None:
        if reason := why_unscored(self._run.acted.get(slot), self._panel):
            return reason
        return "left_out" if self._exclusions.leave_out(self._run.acted[slot]) else None

    def _slots(self, case_id: str) -> list[Slot]:
        return [(case_id, repeat) for repeat in range(1, self._run.manifest.repeats[case_id] + 1)]
