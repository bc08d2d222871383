"""Settings for reaching a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from ..core.options import USUAL, ApiName

StreamMode = Literal["auto", "always", "never"]
HeaderLines = str | Sequence[str] | Mapping[str, str]
Prices = str | Sequence[float] | None


@dataclass(frozen=True, kw_only=True)
class ServerOptions:
    """Servers"""

    base_url: Annotated[
        str | Sequence[str],
        Field(description="An OpenAI-compatible server; repeat it for replicas. Default: OPENAI_BASE_URL."),
        USUAL,
    ] = ()
    api: Annotated[ApiName, Field(description="The API to speak there: Chat Completions, Responses or Messages.")] = (
        "chat"
    )
    headers: Annotated[
        HeaderLines,
        Field(description="A header for --base-url, as 'Name: value'; repeatable. Values are never stored."),
    ] = ()
    stream: Annotated[
        StreamMode,
        Field(description="auto streams replies once a server demands it, or a gateway drops a silent request."),
    ] = "auto"
    batch_dir: Annotated[
        str | Path | None,
        Field(description="For a model named batch:NAME: the folder for requests.jsonl, and for replies/*.jsonl."),
    ] = None
    concurrency: Annotated[
        int, Field(ge=1, le=100_000, description="The most requests in flight at one server."), USUAL
    ] = 32
    request_seconds: Annotated[float, Field(gt=0, description="How long one request may take.")] = 1800.0
    retries: Annotated[int, Field(ge=0, description="How often a request that fails is sent again.")] = 6
    wait_seconds: Annotated[
        float, Field(ge=0, description="How long to wait for a server that is down or throttling.")
    ] = 900.0
    ignore_cut_prompts: Annotated[
        bool, Field(description="Do not take a low token count for a cut prompt. For a server that miscounts.")
    ] = False
    price: Annotated[
        Prices,
        Field(
            description="The model's price in dollars for a million tokens: IN,OUT[,CACHED[,WRITTEN]]. "
            "Default: its service's listed price."
        ),
    ] = None
    token_budget: Annotated[
        int | None, Field(ge=1, description="Stop, resumably, once this command has used this many tokens.")
    ] = None
    cost_budget: Annotated[
        float | None,
        Field(gt=0, allow_inf_nan=False, description="Stop, resumably, once this command has spent this many dollars."),
        USUAL,
    ] = None
    time_budget: Annotated[
        str | float | None,
        Field(description="Stop, resumably, once this command has run this long, as in 45m or 8h."),
        USUAL,
    ] = None


@dataclass(frozen=True, kw_only=True)
class JudgeServerOptions:
    """Judges"""

    judge_base_url: Annotated[
        str | Sequence[str],
        Field(description="The judges' server, whose key is VALUEGYM_JUDGE_API_KEY. Default: --base-url."),
        USUAL,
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
    judge_extra_body: Annotated[
        str | Mapping[str, Any] | None, Field(description="Like --extra-body, for the judges.")
    ] = None
    judge_price: Annotated[Prices, Field(description="Like --price, for the judges.")] = None
    judge_vllm_args: Annotated[str, Field(description="Like --vllm-args, for a judge that is not --model.")] = ""
