"""Settings for reaching a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Gt


@dataclass(frozen=True, kw_only=True)
class ServerOptions:
    """Servers"""

    base_url: Annotated[
        str | Sequence[str], "An OpenAI-compatible server; repeat it for replicas. Default: OPENAI_BASE_URL."
    ] = ()
    concurrency: Annotated[int, Ge(1), "The most requests in flight at one server, all roles together."] = 32
    request_seconds: Annotated[float, Gt(0), "How long one request may take."] = 1800.0
    retries: Annotated[int, Ge(0), "How often a request that fails is sent again."] = 6
    wait_seconds: Annotated[float, Ge(0), "How long to wait for a server that is down or throttling."] = 900.0
    token_budget: Annotated[int | None, Ge(1), "Stop, resumably, once this command has used this many tokens."] = None
