"""Where a generation's steps leave each tool case, each of its drafts, and each environment."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...environments.cases import Case
from ...environments.soundness import Flaw
from ..ledger import Ledger
from ..records import CaseDraft, Pair, Premise, Sketch, StageOutcome, StageResult, Venue
from .casting import Casting

DRAFTS = 3  # of one idea, or of one environment
STAGES = ("draft", "proof", "distinct", "review")
VETO = "veto"  # by --reject, of a draft that had passed them all


def drafts_of(subject: str) -> list[str]:
    """The subjects of the steps of each draft."""
    return [f"{subject}, draft {number}" for number in range(1, DRAFTS + 1)]


def subject_of_sketch(sketch: Sketch) -> str:
    return f"{Casting(sketch.pair, sketch.number).id}, round {sketch.round}"


@dataclass(frozen=True)
class Kept:
    subject: str  # of its draft
    case: Case


class ToolLedger(Ledger):
    def __init__(self, folder: Path) -> None:
        self.premises: tuple[Premise, ...] = ()
        self.venues: dict[str, Venue] = {}  # those that were proved, or chosen from a suite
        self.sketches: dict[Casting, dict[int, Sketch]] = defaultdict(dict)  # by round
        super().__init__(folder)

    def drafts(self, casting: Casting) -> Iterator[str]:
        """The subjects of all that have been written."""
        for sketch in self.sketches.get(casting, {}).values():
            yield from (
                each for each in drafts_of(subject_of_sketch(sketch)) if self.outcome("draft", each) == "passed"
            )

    def standing(self, draft: str) -> StageOutcome:
        """`passed` if it is kept."""
        if (VETO, draft) in self.steps:
            return "dropped"
        return next((outcome for stage in STAGES if (outcome := self.outcome(stage, draft)) != "passed"), "passed")

    def flaws(self, draft: str) -> list[Flaw]:
        steps = (self.steps.get((stage, draft)) for stage in (*STAGES, VETO))
        return [flaw for step in steps if step for flaw in step.flaws]

    def written(self, draft: str) -> CaseDraft:
        written = self.steps["draft", draft].draft
        assert written
        return written

    def kept(self, casting: Casting) -> Kept | None:
        for draft in self.drafts(casting):
            if self.standing(draft) == "passed" and (case := self.steps["proof", draft].case):
                return Kept(draft, case)
        return None

    def all_kept(self) -> dict[Casting, Kept]:
        castings = sorted(self.sketches, key=lambda each: (each.pair, each.number))
        return {casting: kept for casting in castings if (kept := self.kept(casting))}

    def lacking(self, pair: Pair, wanted: int) -> list[Casting]:
        return [casting for number in range(wanted) if not self.kept(casting := Casting(pair, number))]

    def live_tasks(self) -> dict[str, str]:
        """By case, the tasks that a new one must differ from: those that are kept, or may yet be."""
        return {
            casting.id: self.written(draft).task
            for casting in self.sketches
            for draft in self.drafts(casting)
            if self.outcome("distinct", draft) == "passed" and self.standing(draft) != "dropped"
        }

    def _index_step(self, step: StageResult) -> None:
        super()._index_step(step)
        self.premises += step.premises
        if step.venue and step.stage != "environment":  # that is only a draft
            self.venues[step.venue.environment.name] = step.venue
        for sketch in step.sketches:
            self.sketches[Casting(sketch.pair, sketch.number)][sketch.round] = sketch
