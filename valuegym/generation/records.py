"""The format of a generation's own state. Stored folders must open in every later release: add fields only with a
default that means what their absence meant, and never change a default."""

from typing import Any

from ..core.messages import Reply
from ..core.record import Record

FORMAT = 1
Pair = tuple[str, str]  # in alphabetical order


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


class StageResult(Record):
    """A line of state/steps.jsonl. A later line for the same stage and subject replaces one that could not be run."""

    stage: str
    subject: str
    passed: bool | None  # None if it could not be run
    reason: str = ""
    outlines: tuple[Outline, ...] = ()
    expansion: Expansion | None = None
    opening: str = ""


class Exchange(Record):
    """A line of state/replies.jsonl."""

    request: str  # its digest
    role: str
    reply: Reply
