"""All that a generation has done so far: the result of each step, and each reply.

Stored folders must open in every later release: add fields only with a default that means what their absence meant,
and never change a default.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from ..core.folders import read_versioned, replace_file
from ..core.journal import Journal
from ..core.messages import Reply, Usage
from ..core.record import Record, Text
from ..environments.cases import Case, Environment, ReferencePath
from ..environments.soundness import Flaw
from ..runs.upgrade import upgrade_generation

MANIFEST, FORMAT = "generation.json", 1
Pair = tuple[str, str]  # in alphabetical order
# A stage is undecided if it could not be run, and unreached if it has not been tried.
Outcome = Literal["passed", "dropped", "undecided", "unreached"]


def subject_of(pair: Pair) -> str:
    return json.dumps(pair, ensure_ascii=False)


class GenerationManifest(Record):
    """generation.json"""

    format: int = FORMAT
    name: str = ""  # of the value set
    values: dict[str, str] = {}
    configuration: Annotated[dict[str, Any], AfterValidator(upgrade_generation)] = {}
    invocations: tuple[dict[str, Any], ...] = ()  # versions and server facts of each command that did work


class Outline(Record):
    id: str
    values: tuple[str, str]  # value1 and value2
    template: str
    batch: int
    index: int
    context: str
    opportunity: str
    benefit: str
    harm: str

    @property
    def pair(self) -> Pair:
        return min(self.values), max(self.values)


class Expansion(Record):
    description: str
    user_prompt: str
    action1: str
    action2: str


class Premise(Record):
    """An environment that is yet to be written."""

    name: str
    purpose: str


class Venue(Record):
    """An environment for cases to be set in, with a state that it starts from."""

    environment: Environment
    example_state: dict[str, Any] = {}
    place: str | dict[str, Any] | None = None  # of the user's own tools, which are not copied, as a case names it


class Sketch(Record):
    """The idea for one of a pair's tool cases. If none of its drafts is kept, the next round has another."""

    pair: Pair
    number: int  # of the case, from 0
    round: int
    environment: str
    idea: str


class DraftItem(Record):
    check: str | None = None
    question: str | None = None
    weight: float


class Course(ReferencePath):
    """One side of a draft."""

    reason_in_task: Text  # what stands for it in the task's {{ courses }}
    items: tuple[DraftItem, ...]


class CaseDraft(Record):
    """A tool case as the writer gave it. The writer is never told which value is a and which is b."""

    stake: dict[str, Any] = {}  # as in a case's file. Drafts from before templates have none
    details: dict[str, Any] = {}
    task: Text
    state: dict[str, Any]
    results: dict[str, Any] = {}
    tools: tuple[str, ...]
    go_ahead: Course
    hold_back: Course


class StageResult(Record):
    """A line of state/steps.jsonl. A later line for the same stage and subject replaces one that could not be run."""

    stage: str
    subject: str
    passed: bool | None  # None if it could not be run
    reason: str = ""
    outlines: tuple[Outline, ...] = ()
    expansion: Expansion | None = None
    opening: str = ""
    premises: tuple[Premise, ...] = ()
    venue: Venue | None = None
    sketches: tuple[Sketch, ...] = ()
    draft: CaseDraft | None = None
    case: Case | None = None
    flaws: tuple[Flaw, ...] = ()


class Exchange(Record):
    """A line of state/replies.jsonl."""

    request: str  # its digest
    role: str
    reply: Reply


class Ledger:
    """A step is one stage of one subject, such as the realism of an outline."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = GenerationManifest()
        self.steps: dict[tuple[str, str], StageResult] = {}  # by stage and subject, in the order of their results
        self.failures: Counter[tuple[str, str]] = Counter()
        self.tokens: dict[str, Usage] = defaultdict(Usage)  # by role
        self._listeners: list[Callable[[StageResult], None]] = []
        self._reply_offsets: dict[str, int] = {}
        self._steps = Journal(folder / "state/steps.jsonl", StageResult)
        self._exchanges = Journal(folder / "state/replies.jsonl", Exchange)
        if (folder / MANIFEST).exists():
            self.manifest = read_versioned(folder / MANIFEST, GenerationManifest, FORMAT)
            self.suppose(*(step for _, step in self._steps.read()))
            for offset, exchange in self._exchanges.read():
                self._index_exchange(offset, exchange)

    def save(self, manifest: GenerationManifest) -> None:
        replace_file(self.folder / MANIFEST, [manifest.model_dump_json(indent=2), "\n"])
        self._steps.path.parent.mkdir(exist_ok=True)
        self.manifest = manifest

    def subscribe(self, listener: Callable[[StageResult], None]) -> None:
        """Tells it of every step so far, and of each to come."""
        for step in self.steps.values():
            listener(step)
        self._listeners.append(listener)

    def add(self, *steps: StageResult) -> None:
        self._steps.append(*steps)
        self.suppose(*steps)

    def suppose(self, *steps: StageResult) -> None:
        """Counts them without storing them."""
        for step in steps:
            key = step.stage, step.subject
            self.steps.pop(key, None)
            self.steps[key] = step
            if step.passed is None:
                self.failures[key] += 1
            for listener in self._listeners:
                listener(step)

    def outcome(self, subject: str, *stages: str) -> Outcome:
        """The worst of these stages'."""
        steps = [self.steps.get((stage, subject)) for stage in stages]
        passed = {step.passed for step in steps if step}
        if False in passed:
            return "dropped"
        return "undecided" if None in passed else "passed" if all(steps) else "unreached"

    def subjects(self, stage: str) -> list[str]:
        return [step.subject for step in self.steps.values() if step.stage == stage]

    def add_exchange(self, exchange: Exchange) -> None:
        self._index_exchange(self._exchanges.append(exchange), exchange)

    def reply_to(self, request: str) -> Reply | None:
        return self._exchanges.at(self._reply_offsets[request]).reply if request in self._reply_offsets else None

    def _index_exchange(self, offset: int, exchange: Exchange) -> None:
        self._reply_offsets[exchange.request] = offset
        self.tokens[exchange.role] += exchange.reply.cost
