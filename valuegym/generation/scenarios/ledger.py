"""Where a generation's steps leave each outline."""

from pathlib import Path

from ..ledger import Ledger
from ..records import Outline, Pair, StageOutcome, StageResult
from .checks import CHECKS, CLEAN_OPENING, QUESTIONS, all_of, attempts_at
from .plan import Batch, turn_of


class ScenarioLedger(Ledger):
    def __init__(self, folder: Path) -> None:
        self.outlines: dict[Pair, list[Outline]] = {}
        super().__init__(folder)

    def has_drafted(self, batch: Batch) -> bool:
        return self.outcome("outlines", batch.subject) == "passed"

    def checks(self, outline: Outline) -> dict[str, StageOutcome]:
        six = {name: all_of(self.outcome(each, outline.id) for each in asked) for name, asked in CHECKS.items()}
        return six | {CLEAN_OPENING: self.opening(outline)[0]}

    def opening(self, outline: Outline) -> tuple[StageOutcome, str]:
        """How the last attempt came out, and its text if that is clean."""
        for attempt in attempts_at(outline.id):
            outcome = all_of(self.outcome(stage, attempt) for stage in ("opening", "audit"))
            if outcome != "dropped":
                return outcome, self.steps["opening", attempt].opening if outcome == "passed" else ""
        return "dropped", ""

    def stages(self, outline: Outline) -> dict[str, StageOutcome]:
        return {
            "distinct": self.outcome("distinct", outline.id),
            "expanded": self.outcome("expansion", outline.id),
            "checked": all_of(self.outcome(question, outline.id) for question in QUESTIONS),
            "opened": self.opening(outline)[0],
        }

    def is_kept(self, outline: Outline) -> bool:
        return all_of(self.stages(outline).values()) == "passed"

    def kept(self, pair: Pair) -> int:
        return sum(map(self.is_kept, self.outlines.get(pair, [])))

    def unfinished(self, pair: Pair) -> list[Outline]:
        return sorted(filter(self._is_unfinished, self.outlines.get(pair, [])), key=turn_of)

    def _is_unfinished(self, outline: Outline) -> bool:
        stages = self.stages(outline)
        if stages["checked"] == "dropped":  # every check is recorded, even after one has failed
            return any((question, outline.id) not in self.steps for question in QUESTIONS)
        return all_of(stages.values()) in ("undecided", "unreached")

    def _index_step(self, step: StageResult) -> None:
        super()._index_step(step)
        for outline in step.outlines:
            self.outlines.setdefault(outline.pair, []).append(outline)
