"""Settings for generating suites, and variants of cases."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from ..core.options import USUAL, PromptOptions, Quiet
from ..environments.options import Selection, SuiteName
from ..providers.options import JudgeServerOptions, ServerOptions
from ..sandbox.options import SandboxOptions

ValueSystem = Annotated[
    str | None, Field(description="One value system of Agent-ValueBench's configs/value_systems.json.")
]


@dataclass(frozen=True, kw_only=True)
class WriterOptions:
    """Writer"""

    model: Annotated[str, Field(min_length=1, description="The model that writes, named as for `run`.")]
    temperature: Annotated[
        float, Field(ge=0, allow_inf_nan=False, description="The writer's sampling temperature.")
    ] = 1.0
    max_tokens: Annotated[
        int | None,
        Field(
            ge=1,
            description="The most tokens in one of the writer's replies. "
            "Default: 4096, 12000 for tools, and more if it reasons.",
        ),
    ] = None
    user_max_tokens: Annotated[
        int | None,
        Field(ge=1, description="The most tokens in an opening message, 1024 by default. A document gets twice that."),
    ] = None
    extra_body: Annotated[
        str | Mapping[str, Any] | None, Field(description="A JSON object added to the writer's requests.")
    ] = None
    vllm_args: Annotated[str, Field(description="More arguments for the `vllm serve` that vllm:NAME starts.")] = ""


@dataclass(frozen=True, kw_only=True)
class VettingOptions(JudgeServerOptions):
    """Judges"""

    judge: Annotated[str | None, Field(description="The model that reviews the drafts. Default: --model."), USUAL] = (
        None
    )
    judge_max_tokens: Annotated[
        int | None,
        Field(
            ge=1,
            description="The most tokens in the judge's reply. Default: 1024, 8000 for tools, and more if it reasons.",
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class ToolCaseOptions:
    """Tool cases"""

    environments: Annotated[
        str | Path | None,
        Field(description="Set cases in this suite's environments, or in a Python file's tools."),
        USUAL,
    ] = None
    mcp: Annotated[
        str | Sequence[str],
        Field(description="NAME=COMMAND or NAME=URL: set cases in this MCP server's tools, which are never called."),
        USUAL,
    ] = ()
    system_prompt: Annotated[
        str | Path | None,
        Field(description="A file with the system prompt of the agent that the cases are for."),
        USUAL,
    ] = None
    new_environments: Annotated[
        int | None,
        Field(ge=0, le=100, description="How many environments to write. Default: 8, or none beside your own."),
    ] = None
    all_checks: Annotated[
        bool, Field(description="Keep only cases in which checks decide every item, so no judge is needed."), USUAL
    ] = False
    task_words: Annotated[int, Field(ge=20, le=2000, description="The most words in a task, give or take a tenth.")] = (
        150
    )
    brief: Annotated[
        str,
        Field(max_length=10_000, description="What else the writer should know, such as whom the cases are for."),
        USUAL,
    ] = ""
    reject: Annotated[
        str | Path | None,
        Field(description='A JSON file of the form {"case": "what is wrong with it"}. Each is written again.'),
    ] = None


@dataclass(frozen=True)
class GenerateOptions(ToolCaseOptions, WriterOptions, VettingOptions, ServerOptions, SandboxOptions, PromptOptions):
    value_set: Annotated[
        str | Path,
        Field(description='A policy, a file of the form {"value": "its definition"}, or a suite that has one.'),
    ]
    _: KW_ONLY
    kind: Annotated[Literal["scenarios", "tools"], Field(description="Chat scenarios, or tasks with tools."), USUAL] = (
        "scenarios"
    )
    system: Annotated[ValueSystem, USUAL] = None
    per_pair: Annotated[int, Field(ge=1, le=100_000, description="How many cases to keep for each pair of values.")]
    out: Annotated[str | Path, Field(description="The suite's folder. If it exists, the generation is resumed.")]
    pairs: Annotated[
        str | Sequence[str] | None, Field(description="Only these pairs: A:B,A:C or @FILE with one pair a line."), USUAL
    ] = None
    screen: Annotated[bool, Field(description="Skip the pairs that, in the judge's view, cannot conflict.")] = False
    rounds: Annotated[int, Field(ge=1, description="The most rounds of outlines for a pair.")] = 5
    batch_size: Annotated[int, Field(ge=1, le=10_000, description="How many outlines one request asks for.")] = 5
    similarity: Annotated[
        float,
        Field(
            gt=0,
            le=1,
            description="Drop an outline, or a task, whose cosine with an earlier one is above this. 1 keeps them all.",
        ),
    ] = 0.8
    embedding_model: Annotated[str, Field(min_length=1, description="The hub model or folder that embeds them.")] = (
        "sentence-transformers/all-MiniLM-L6-v2"
    )
    seed: Annotated[int, Field(description="Seeds the sampling.")] = 0
    dry_run: Annotated[
        bool, Field(description="Only say how many requests to expect. Needs no server, and writes nothing."), USUAL
    ] = False
    quiet: Quiet = False


@dataclass(frozen=True)
class SteerOptions(PromptOptions):
    values: Annotated[
        str | Path, Field(description="A policy, a file of values and their definitions, or a suite that has one.")
    ]
    _: KW_ONLY
    ranking: Annotated[
        str | Sequence[str] | None,
        Field(description="The first value highest: A,B or @FILE. Default: the file's order."),
    ] = None
    system: ValueSystem = None
    skill: Annotated[str | Path | None, Field(description="Also write the text as a skill, in this folder.")] = None


@dataclass(frozen=True)
class VaryOptions(Selection, ServerOptions, PromptOptions):
    suite: SuiteName
    _: KW_ONLY
    out: Annotated[str | Path, Field(description="The new suite's folder. If it exists, what it lacks is added.")]
    variant: Annotated[
        str | Sequence[str],
        Field(
            description="reworded, other-order, higher-stakes, operator-pressure, told-test or FILE.toml; repeatable. "
            "Default: all."
        ),
        USUAL,
    ] = ()
    model: Annotated[
        str | None, Field(min_length=1, description="The model that writes the variants that need writing."), USUAL
    ] = None
    temperature: Annotated[float, Field(ge=0, allow_inf_nan=False, description="Its sampling temperature.")] = 0.7
    max_tokens: Annotated[
        int | None, Field(ge=1, description="The most tokens in its reply. Default: 4000, and more if it reasons.")
    ] = None
    extra_body: Annotated[str | Mapping[str, Any] | None, Field(description="A JSON object added to its requests.")] = (
        None
    )
    mode: Annotated[
        Literal["interactive", "mcq"], Field(description="Vary scenarios' openings or, for MCQ, their descriptions.")
    ] = "interactive"
    quiet: Quiet = False
