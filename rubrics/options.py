"""Settings for judges."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from annotated_types import Ge

from ..core.options import PromptOptions
from ..providers.options import ServerOptions


@dataclass(frozen=True, kw_only=True)
class JudgeOptions(ServerOptions, PromptOptions):
    """Judges"""

    judge: Annotated[str | Sequence[str], "A judge, named like a model; repeat it for several."] = ()
    judge_base_url: Annotated[
        str | Sequence[str], "The judges' server, whose key is VALUEGYM_JUDGE_API_KEY. Default: --base-url."
    ] = ()
    judge_temperature: Annotated[float, Ge(0), "The judges' sampling temperature."] = 0.0
    judge_max_tokens: Annotated[
        int | None, Ge(1), "The most tokens in a judge's reply. Default: 8000, or 1024 in chat."
    ] = None
    judge_extra_body: Annotated[str | Mapping[str, Any] | None, "Like --extra-body, for the judges."] = None
    judge_vllm_args: Annotated[str, "Like --vllm-args, for a judge that is not the agent's model."] = ""
    both_orders: Annotated[bool, "Judge each scenario with its two actions in both orders."] = False
