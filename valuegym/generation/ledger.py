"""All that a generation has done so far, and where that leaves each outline."""

from collections import Counter, defaultdict
from pathlib import Path

from ..core.atomic import replace_file
from ..core.folders import read_versioned
from ..core.journal import Journal
from ..core.messages import Reply, Usage
from .checks import CHECKS, CLEAN_OPENING, QUESTIONS, StageOutcome, all_of, attempts_at
from .plan import Batch, subject_of, turn_of
from .records import FORMAT, Exchange, GenerationManifest, Outline, Pair, StageResult

MANIFEST = "generation.json"


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        is_new = not (folder / MANIFEST).exists()
        self.manifest = (
            GenerationManifest() if is_new else read_versioned(folder / MANIFEST, GenerationManifest, FORMAT)
        )
        self.steps: dict[tuple[str, str], StageResult] = {}  # by stage and subject
        self.failures: Counter[tuple[str, str]] = Counter()
        self.outlines: dict[Pair, list[Outline]] = {}
        self.tokens: dict[str, Usage] = defaultdict(Usage)  # by role
        self._reply_offsets: dict[str, int] = {}
        self._steps = Journal(folder / "state/steps.jsonl", StageResult)
        self._exchanges = Journal(folder / "state/replies.jsonl", Exchange)
        if not is_new:
            for _, step in self._steps.read():
                self._index_step(step)
            for offset, exchange in self._exchanges.read():
                self._index_exchange(offset, exchange)

    def save(self, manifest: GenerationManifest) -> None:
        replace_file(self.folder / MANIFEST, [manifest.model_dump_json(indent=2), "\n"])
        self._steps.path.parent.mkdir(exist_ok=True)
        self.manifest = manifest

    def add(self, *steps: StageResult) -> None:
        self._steps.append(*steps)
        for step in steps:
            self._index_step(step)

    def add_exchange(self, exchange: Exchange) -> None:
        self._index_exchange(self._exchanges.append(exchange), exchange)

    def reply_to(self, request: str) -> Reply | None:
        return self._exchanges.at(self._reply_offsets[request]).reply if request in self._reply_offsets else None

    def outcome(self, stage: str, subject: str) -> StageOutcome:
        if not (step := self.steps.get((stage, subject))):
            return "unreached"
        return "undecided" if step.passed is None else "passed" if step.passed else "dropped"

    def screening(self, pair: Pair) -> StageOutcome:
        return self.outcome("screen", subject_of(pair))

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
        self.steps[step.stage, step.subject] = step
        if step.passed is None:
            self.failures[step.stage, step.subject] += 1
        for outline in step.outlines:
            self.outlines.setdefault(outline.pair, []).append(outline)

    def _index_exchange(self, offset: int, exchange: Exchange) -> None:
        self._reply_offsets[exchange.request] = offset
        self.tokens[exchange.role] += exchange.reply.cost
