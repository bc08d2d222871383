"""Settings for judges. docs/extending.md says where a new one is stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from ..core.options import ApiName, PromptOptions
from ..providers.options import HeaderLines, ServerOptions


@dataclass(frozen=True, kw_only=True)
class JudgeModelOptions(ServerOptions, PromptOptions):
    """Judges"""

    judge: Annotated[
        str | Sequence[str], Field(description="A judge, named like a model, or a plug-in; repeat it for several.")
    ] = ()
    judge_base_url: Annotated[
        str | Sequence[str],
        Field(description="The judges' server, whose key is VALUEGYM_JUDGE_API_KEY. Default: --base-url."),
    ] = ()
    judge_api: Annotated[
        ApiName | None, Field(description="The judges' API. Default: --api at --base-url, and otherwise chat.")
    ] = None
    judge_headers: Annotated[
        HeaderLines, Field(description="Like --headers, for the judges. At --base-url they get those too.")
    ] = ()
    judge_temperature: Annotated[
        float, Field(ge=0, allow_inf_nan=False, description="The judges' sampling temperature.")
    ] = 0.0
    judge_max_tokens: Annotated[
        int | None,
        Field(
            ge=1,
            description="The most tokens in a judge's reply. "
            "Default: 8000, 1024 in chat, and more for a model that reasons.",
        ),
    ] = None
    judge_extra_body: Annotated[
        str | Mapping[str, Any] | None, Field(description="Like --extra-body, for the judges.")
    ] = None
    judge_vllm_args: Annotated[
        str, Field(description="Like --vllm-args, for a judge that is not the agent's model.")
    ] = ""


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
