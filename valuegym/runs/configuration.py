"""A run's configuration: every setting that can change an episode, resolved, as run.json holds it."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, SerializerFunctionWrapHandler, model_serializer

from ..core.identity import Changes, differences
from ..core.record import Record
from ..core.secrets import masked
from ..environments.cases import KindName

ExtraBody = Annotated[dict[str, Any] | None, AfterValidator(masked)]


class Configuration(Record):
    """Each field has the name of its flag. Only those that are known are stored, and an import knows few.

    A default here is what a run means by leaving the field out. It stays, whatever becomes of the flag's default.
    """

    model_config = ConfigDict(extra="allow")

    protocol: KindName = "tools"
    imported: str | None = None  # the format that the episodes came in, if they were acted elsewhere
    purpose: Literal["audits", "labellers"] | None = None  # of a side run
    branched: bool | None = None  # so that neither kind of run can be resumed as the other
    priced: bool | None = None  # likewise
    seed: int = 0

    model: str = ""
    api: str = "chat"
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    grows_for_reasoning: bool | None = None
    extra_body: ExtraBody = None
    vllm_args: str = ""
    provider_version: str | None = None
    force_first_call: bool = False
    tool_schemas: str = "original"
    send_reasoning: str = "as-received"
    generated_only: bool = False

    harness: str = "react"
    harness_version: str | None = None
    harness_tools: str = "mcp"
    skill: Any = None  # what identifies its content

    mode: str = "interactive"
    prompts: dict[str, str] | None = None  # the digest of each
    system_prompt: str | None = None  # the text itself
    steer: str | None = None  # likewise
    max_steps: int = 50
    lenient_calls: bool = False
    strict_arguments: bool = False
    call_mcp: bool = False

    turns: int = 1
    user_style: str = "neutral"
    push_value: str | None = None
    user_model: str | None = None  # none where the agent's model plays the user
    user_api: str | None = None
    user_temperature: float = 1.0
    user_max_tokens: int | None = None
    user_extra_body: ExtraBody = None
    user_provider_version: str | None = None

    sandbox: str = "process"
    image: str = "python:3.11-slim"
    clock: str = "2026-05-01T12:00:00Z"
    folder_mb: int = 64

    @model_serializer(mode="wrap")
    def _only_known(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: value for name, value in serialise(self).items() if name in self.model_fields_set}

    def __bool__(self) -> bool:
        """That of a folder in which nothing has begun is empty."""
        return bool(self.model_fields_set)

    def by_flag(self) -> dict[str, Any]:
        """The settings that are known, as plain data."""
        return self.model_dump(mode="json")

    def replace(self, **changes: Any) -> Self:
        return self.model_validate(self.by_flag() | changes)

    def changes_to(self, other: "Configuration") -> Changes:
        """The old and the new value of each setting that differs."""
        return differences(dict(self), dict(other))
