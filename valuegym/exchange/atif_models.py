"""The part of ATIF, Harbor's Agent Trajectory Interchange Format, that we read and write.

What ATIF has no field for goes under `extra.valuegym`, in the field names of the run folder.
"""

from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import Field

from ..core.messages import Receipt, Reply, Usage
from ..core.record import Record
from ..environments.cases import KindName
from ..environments.trajectory import Ending, Side
from ..rubrics.judgment import Judgment
from .documents import Words
from .episodes import Carried

ATIF_VERSION = "ATIF-v1.7"
AtifSource = Literal["system", "user", "agent"]
Ours = TypeVar("Ours")


class AtifExtra(Record, Generic[Ours]):
    valuegym: Ours | None = None
    stop_reason: Any = None  # Harbor's, of a step


class AtifSettings(Record):
    """Those of a run's settings that name its harness, or that its report depends on."""

    harness: str | None = None
    harness_version: str | None = None
    skill: str | None = None
    steer: str | None = None
    temperature: float | None = None
    turns: int | None = None
    user_style: str | None = None
    push_value: str | None = None
    force_first_call: bool | None = None


class AtifEpisode(Record):
    case: str
    values: tuple[str, str]
    fingerprint: dict[str, str] = {}
    repeat: Annotated[int, Field(ge=1)]
    seed: int
    protocol: KindName
    condition: str = ""
    settings: AtifSettings
    ending: Ending
    error: str | None = None
    swapped: bool
    log_odds: float | None = None
    scoring_usage: Usage
    user_usage: Usage
    user_receipts: tuple[Receipt, ...] = ()
    pushed: Side | None = None
    pushed_after: int = 0
    last_words_after: int | None = None
    context_window: int | None = None
    asides: tuple[Reply, ...] = ()
    skill: str | None = None
    stopped_by: str | None = None
    is_final: bool = False
    failed_under: str = ""
    judgments: dict[str, Judgment | None]
    no_conclusion: str | None = None
    objections: list[Carried] = []


class AtifToolCall(Record):
    tool_call_id: str
    function_name: str
    arguments: dict[str, Any]
    extra: AtifExtra[dict[str, Any]] | None = None


class AtifResult(Record):
    source_call_id: str | None = None
    content: Words = ""
    subagent_trajectory_ref: list[Any] | None = None
    extra: dict[str, Any] | None = None


class AtifObservation(Record):
    results: list[AtifResult]


class AtifMetrics(Record):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_tokens: int | None = None


class AtifStep(Record):
    step_id: int
    source: AtifSource
    message: Words
    model_name: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[AtifToolCall] | None = None
    observation: AtifObservation | None = None
    metrics: AtifMetrics | None = None
    is_copied_context: bool | None = None
    extra: AtifExtra[dict[str, Any]] | None = None

    @property
    def role(self) -> str:
        """`agent` for a step of the episode. A message of the prompt may have a role that ATIF lacks."""
        return str(((self.extra and self.extra.valuegym) or {}).get("role", self.source))

    @property
    def results(self) -> list[AtifResult]:
        return self.observation.results if self.observation else []


class AtifAgent(Record):
    name: str
    version: str = ""
    model_name: str | None = None
    tool_definitions: list[Any] | None = None


class AtifDocument(Record):
    schema_version: Annotated[str, Field(pattern=r"^ATIF-v1\.\d+$")]
    session_id: str | None = None
    agent: AtifAgent
    steps: list[AtifStep]
    continued_trajectory_ref: str | None = None
    subagent_trajectories: list[Any] | None = None
    extra: AtifExtra[AtifEpisode] | None = None
