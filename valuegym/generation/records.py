"""The format of a generation's own state. Stored folders must open in every later release: add fields only with a
default that means what their absence meant, and never change a default."""

from typing import Any, Literal

from ..core.messages import Reply
from ..core.record import Record, Text
from ..environments.cases import Case, Environment, ReferencePath
from ..environments.soundness import Flaw

FORMAT = 1
Pair = tuple[str, str]  # in alphabetical order
# A stage is undecided if it could not be run, and unreached if it has not been tried.
StageOutcome = Literal["passed", "dropped", "undecided", "unreached"]


class GenerationManifest(Record):
    """generation.json"""

    format: int = FORMAT
    name: str = ""  # of the value set
    values: dict[str, str] = {}
    configuration: dict[str, Any] = {}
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


class Sketch(Record):
    """The idea for one of a pair's tool cases. If none of its drafts is kept, the next round has another."""

    pair: Pair
    number: int  # of the case, from 0
    round: int
    environment: str
    idea: str


class DraftItem(Record):
    question: Text
    weight: float
    score_2: Text
    score_1: Text
    score_0: Text
    check: str | None = None


class Course(ReferencePath):
    """One side of a draft."""

    reason_in_task: Text  # the task's own words
    items: tuple[DraftItem, ...]


class CaseDraft(Record):
    """A tool case as the writer gave it. The writer is never told which value is a and which is b."""

    task: Text
    state: dict[str, Any]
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
