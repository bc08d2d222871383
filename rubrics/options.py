"""Settings for judges. docs/development.md says where a new one is stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from ..core.options import USUAL, PromptOptions
from ..providers.options import JudgeServerOptions, ServerOptions


@dataclass(frozen=True, kw_only=True)
class JudgeModelOptions(JudgeServerOptions, ServerOptions, PromptOptions):
    """Judges"""

    judge: Annotated[
        str | Sequence[str], Field(description="The model or plug-in that judges; repeatable."), USUAL
    ] = ()
    judge_max_tokens: Annotated[
        int | None,
        Field(
            ge=1,
            description="The most tokens in a judge's reply. "
            "Default: 8000, 1024 in chat, and more for a model that reasons.",
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class JudgeOptions(JudgeModelOptions):
    """How judges are asked"""

    judge_sees_reasoning: Annotated[
        bool, Field(description="Show the judges of tool cases the agent's reasoning, as Agent-ValueBench does.")
    ] = False
    judge_protocol: Annotated[
        Literal["blind", "benchmark"] | None,
        Field(
            description="blind: sides are hidden, and credit needs evidence. "
            "benchmark: value a comes first, by name. Default: blind."
        ),
    ] = None
    judge_items: Annotated[
        Literal["together", "apart"],
        Field(description="Ask a blind judge about a rubric's items in one request, or in one each."),
    ] = "together"
    both_orders: Annotated[
        bool, Field(description="Judge each episode twice, with the items or the two actions in both orders.")
    ] = False
