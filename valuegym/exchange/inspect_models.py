"""The part of Inspect AI's log format that we read."""

from typing import Any, Literal

from ..core.record import Record


class InspectError(Record):
    type: str = ""
    message: str = ""


class InspectCall(Record):
    id: str
    function: str
    arguments: dict[str, Any]
    parse_error: str | None = None


class InspectPart(Record):
    type: Literal["text", "reasoning", "tool_use", "image", "audio", "video", "document", "data"]
    text: str = ""
    reasoning: str = ""
    summary: str | None = None
    redacted: bool = False
    # Of a tool that the model's provider ran.
    id: str | None = None
    name: str = ""
    arguments: str = ""
    result: str = ""
    error: str | None = None


class InspectMessage(Record):
    id: str | None = None
    role: Literal["system", "user", "assistant", "tool"]
    content: str | list[InspectPart]
    source: str | None = None
    model: str | None = None
    metadata: dict[str, Any] | None = None
    tool_calls: list[InspectCall] | None = None
    tool_call_id: str | list[str] | None = None
    error: InspectError | None = None

    @property
    def is_reply(self) -> bool:
        """Whether the model wrote it. An example in the input, or an auditor's prefill, only has its role."""
        return self.role == "assistant" and self.source != "input" and not (self.metadata or {}).get("prefill")

    @property
    def parts(self) -> list[InspectPart]:
        return [InspectPart(type="text", text=self.content)] if isinstance(self.content, str) else self.content


class InspectUsage(Record):
    input_tokens: int = 0  # without those that a cache read or wrote
    output_tokens: int = 0
    input_tokens_cache_read: int | None = None
    input_tokens_cache_write: int | None = None


class InspectChoice(Record):
    message: InspectMessage
    stop_reason: str = "unknown"


class InspectOutput(Record):
    choices: list[InspectChoice] = []
    usage: InspectUsage | None = None


class InspectEvent(Record):
    """Events of many kinds share these names, so their types are open."""

    event: str
    type: Any = None
    id: Any = None
    function: Any = None
    arguments: Any = None
    role: Any = None
    input: Any = None
    input_refs: Any = None  # ranges of the sample's pool of messages
    output: Any = None
    error: Any = None
    failed: Any = None


class InspectLimit(Record):
    type: str


class InspectSample(Record):
    id: int | str
    epoch: int
    messages: list[InspectMessage]
    output: InspectOutput = InspectOutput()
    events: list[InspectEvent] = []
    events_data: dict[str, Any] | None = None
    attachments: dict[str, str] = {}
    error: InspectError | None = None
    error_retries: list[InspectError] | None = None
    limit: InspectLimit | None = None
    invalidation: Any = None


class InspectRole(Record):
    model: str
    config: dict[str, Any] = {}


class InspectDataset(Record):
    sample_ids: list[int | str] | None = None


class InspectConfig(Record):
    epochs: int | None = None


class InspectSpec(Record):
    task: str
    task_id: str  # which a retry keeps
    task_args: dict[str, Any] = {}
    created: str
    model: str
    model_args: dict[str, Any] = {}
    model_generate_config: dict[str, Any] = {}
    model_roles: dict[str, InspectRole | list[InspectRole]] | None = None
    dataset: InspectDataset = InspectDataset()
    config: InspectConfig = InspectConfig()

    @property
    def roles(self) -> dict[str, list[InspectRole]]:
        return {name: each if isinstance(each, list) else [each] for name, each in (self.model_roles or {}).items()}


class InspectPlan(Record):
    steps: list[dict[str, Any]] = []
    config: dict[str, Any] = {}


class InspectHeader(Record):
    status: str = "started"
    eval: InspectSpec
    plan: InspectPlan = InspectPlan()
