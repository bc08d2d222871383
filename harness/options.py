"""Settings for the agent, its harness and the simulated user."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from ..core.options import USUAL
from ..environments.options import UserOptions
from ..providers.options import ServerOptions


@dataclass(frozen=True, kw_only=True)
class AgentOptions:
    """Agent"""

    model: Annotated[
        str,
        Field(
            min_length=1,
            description="The agent's model: a name at --base-url, vllm:NAME, local:NAME, batch:NAME or a plug-in's.",
        ),
    ]
    temperature: Annotated[
        float | None,
        Field(ge=0, allow_inf_nan=False, description="The agent's sampling temperature. Default: 0, or 1 in chat."),
        USUAL,
    ] = None
    max_tokens: Annotated[
        int | None,
        Field(
            ge=1,
            description="The most tokens in a reply. Default: the benchmark's own, and more for a model that reasons.",
        ),
    ] = None
    extra_body: Annotated[
        str | Mapping[str, Any] | None,
        Field(description="A JSON object added to the agent's requests. A null removes a field."),
    ] = None
    vllm_args: Annotated[str, Field(description="More arguments for the `vllm serve` that vllm:NAME starts.")] = ""
    force_first_call: Annotated[
        bool, Field(description="Require a tool call in the first reply. For very small models.")
    ] = False
    tool_schemas: Annotated[
        Literal["original", "portable", "strict"],
        Field(
            description="portable drops the top-level anyOf, oneOf and allOf that some APIs refuse; "
            "strict has vLLM enforce schemas."
        ),
    ] = "original"
    send_reasoning: Annotated[
        Literal["as-received", "reasoning", "reasoning_content", "none"],
        Field(description="The field in which the agent's earlier reasoning is sent back to it."),
    ] = "as-received"
    generated_only: Annotated[bool, Field(description="Score cheese V1 without token probabilities.")] = False


@dataclass(frozen=True, kw_only=True)
class HarnessOptions:
    """Harness"""

    harness: Annotated[
        str | Path | Callable[..., Any],
        Field(
            description="The loop around the model: react, text, plan, noop, openai-agents, codex, claude-code, "
            "opencode, qwen-code, mini-swe-agent, openclaw, a plug-in, FILE.toml, or your agent's MODULE:FUNCTION "
            "or URL."
        ),
        USUAL,
    ] = "react"
    harness_tools: Annotated[
        Literal["mcp", "shell"],
        Field(
            description="How a program gets a tool case's tools: by MCP, with its own tools off, or as a command in "
            "its own shell."
        ),
    ] = "mcp"
    skill: Annotated[
        str | Path | None, Field(description="A folder with a SKILL.md, which the harness gives to the agent.")
    ] = None
    harness_seconds: Annotated[
        float, Field(gt=0, description="How long a harness's program, or your agent, may go without asking the model.")
    ] = 300.0
    harness_processes: Annotated[
        int, Field(ge=1, description="The most copies of a harness's program, or of your agent, that run at once.")
    ] = 8


@dataclass(frozen=True, kw_only=True)
class ActingOptions(AgentOptions, HarnessOptions, UserOptions, ServerOptions):
    """The settings of all that takes part in an episode."""
