"""All that a generation has done so far: the result of each step, and each reply."""

from collections import Counter, defaultdict
from pathlib import Path

from ..core.atomic import replace_file
from ..core.folders import read_versioned
from ..core.journal import Journal
from ..core.messages import Reply, Usage
from .pairs import subject_of
from .records import FORMAT, Exchange, GenerationManifest, Pair, StageOutcome, StageResult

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
        self.suppose(*steps)

    def suppose(self, *steps: StageResult) -> None:
        """Counts them without storing them."""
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

    def _index_step(self, step: StageResult) -> None:
        self.steps[step.stage, step.subject] = step
        if step.passed is None:
            self.failures[step.stage, step.subject] += 1

    def _index_exchange(self, offset: int, exchange: Exchange) -> None:
        self._reply_offsets[exchange.request] = offset
        self.tokens[exchange.role] += exchange.reply.cost
