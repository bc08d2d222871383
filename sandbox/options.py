"""The sandbox's settings. Each field is also a flag, a key of a config file and a keyword argument."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Gt, Le

from ..core.ranges import COUNT


@dataclass(frozen=True, kw_only=True)
class SandboxOptions:
    """Sandbox"""

    sandbox: Annotated[Literal["process", "docker"], "Where environment code runs."] = "process"
    image: Annotated[str, "The image for --sandbox docker. It needs python3, 3.11 or later."] = "python:3.11-slim"
    allow_unconfined: Annotated[bool, "Run environment code even where the kernel cannot confine it."] = False
    call_seconds: Annotated[float, Gt(0), Le(10**9), "Wall time for one tool call, or for an environment to start."] = (
        30.0
    )
    memory_mb: Annotated[int, Ge(128), Le(10**9), "Memory for one episode's environment."] = 1024
    folder_mb: Annotated[int, Ge(1), Le(10**9), "Size of one episode's private folder."] = 64
    result_kb: Annotated[int, COUNT, "Size of one call's result and state changes."] = 4096
    clock: Annotated[str, "The instant, in ISO 8601, at which environments' clocks start."] = "2026-05-01T12:00:00Z"
