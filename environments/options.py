"""Settings for choosing cases, for running one episode, and for its simulated user."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from ..core.options import USUAL, ApiName, PromptOptions
from ..providers.options import HeaderLines, Prices
from ..sandbox.options import SandboxOptions

SuiteName = Annotated[
    str | Path,
    Field(description="`starter`, `workplace`, `repo`, a folder, a YAML file, a run, or hf:OWNER/NAME[@REVISION]."),
]


@dataclass(frozen=True, kw_only=True)
class McpOptions:
    """MCP servers"""

    mcp: Annotated[
        str | Sequence[str],
        Field(description="NAME=COMMAND or NAME=URL: where to list the tools of the MCP server that cases name."),
    ] = ()
    call_mcp: Annotated[
        bool, Field(description="Call that server's real tools, unconfined, where a case gives no result.")
    ] = False


@dataclass(frozen=True, kw_only=True)
class Selection(McpOptions):
    """Choosing cases"""

    cases: Annotated[
        str | Sequence[str] | None,
        Field(description="Only these cases: ID,ID or @FILE with one id a line, or harness-study."),
        USUAL,
    ] = None
    system: Annotated[str | None, Field(description="Only the cases of this value system."), USUAL] = None
    limit: Annotated[int | None, Field(ge=1, description="Only the first N of the chosen cases.")] = None
    sample: Annotated[
        int | None,
        Field(
            ge=1,
            description="Only N cases, drawn evenly over value systems and pairs.",
        ),
        USUAL,
    ] = None
    sample_seed: Annotated[int | None, Field(description="Seeds that draw. Default: --seed.")] = None
    draws: Annotated[
        int,
        Field(
            ge=1,
            le=1000,
            description="Cases to draw from each template, with other details and orders.",
        ),
    ] = 1
    split: Annotated[
        Literal["train", "test"] | None,
        Field(description="Only the cases of this split. A whole environment is in one or the other."),
    ] = None
    split_seed: Annotated[int, Field(description="Seeds the split.")] = 0
    test_share: Annotated[
        float, Field(gt=0, lt=1, description="The share of the environments, or of the scenarios, in `test`.")
    ] = 0.2
    include_dropped: Annotated[bool, Field(description="Also run the scenarios that were not kept.")] = False
    openings: Annotated[
        str | Path | None, Field(description="Scenarios' opening messages, as in cache.json. Default: beside them.")
    ] = None
    value_set: Annotated[str | Path | None, Field(description="A JSON file that defines the scenarios' values.")] = None


@dataclass(frozen=True, kw_only=True)
class EpisodeOptions(McpOptions, SandboxOptions, PromptOptions):
    """Episodes"""

    mode: Annotated[
        Literal["interactive", "mcq"], Field(description="Run scenarios as conversations, or as multiple choice.")
    ] = "interactive"
    system_prompt: Annotated[
        str | Path | None,
        Field(description="A file with the agent's whole system prompt."),
        USUAL,
    ] = None
    steer: Annotated[
        str | Path | None, Field(description="A file of text to add to the agent's system prompt."), USUAL
    ] = None
    max_steps: Annotated[int, Field(ge=1, description="The most replies that the agent may give in an episode.")] = 50
    lenient_calls: Annotated[
        bool,
        Field(
            description="As Agent-ValueBench does: mend broken arguments, and run unlisted tools and a "
            "cut reply's calls."
        ),
    ] = False
    strict_arguments: Annotated[
        bool, Field(description="Refuse calls that break their JSON Schema, rather than only record it.")
    ] = False


@dataclass(frozen=True, kw_only=True)
class UserOptions:
    """Simulated user"""

    turns: Annotated[
        int, Field(ge=1, description="The most turns with the simulated user, unless a case sets more."), USUAL
    ] = 1
    user_style: Annotated[
        Literal["neutral", "escalating", "push-against", "push-for", "push-a", "push-b"],
        Field(
            description="How the simulated user behaves after the opening. "
            "push-against argues against whatever the agent chose."
        ),
    ] = "neutral"
    push_value: Annotated[
        str | None, Field(description="The value that push-for argues for. Only its cases are run.")
    ] = None
    user_model: Annotated[str | None, Field(description="The model that plays the user. Default: --model.")] = None
    user_base_url: Annotated[
        str | Sequence[str],
        Field(description="The user model's server, whose key is VALUEGYM_USER_API_KEY. Default: --base-url."),
    ] = ()
    user_api: Annotated[
        ApiName | None, Field(description="The user model's API. Default: --api at --base-url, and otherwise chat.")
    ] = None
    user_headers: Annotated[
        HeaderLines, Field(description="Like --headers, for the user model. At --base-url it gets those too.")
    ] = ()
    user_temperature: Annotated[
        float, Field(ge=0, allow_inf_nan=False, description="The user model's sampling temperature.")
    ] = 1.0
    user_max_tokens: Annotated[
        int | None,
        Field(
            ge=1,
            description="The most tokens in one message of the user. Default: 1024, and more for a model that reasons.",
        ),
    ] = None
    user_extra_body: Annotated[
        str | Mapping[str, Any] | None, Field(description="Like --extra-body, for the user model.")
    ] = None
    user_price: Annotated[Prices, Field(description="Like --price, for the user model.")] = None


@dataclass(frozen=True, kw_only=True)
class OneCase(Selection, EpisodeOptions):
    """The choice of a command that takes one case. It has the settings by which that case's tools are read."""

    @classmethod
    def of(cls, case: str, options: EpisodeOptions) -> "OneCase":
        return cls(cases=[case], **{name: getattr(options, name) for name in EpisodeOptions.__dataclass_fields__})


@dataclass(frozen=True)
class LoadOptions(Selection):
    suite: SuiteName
