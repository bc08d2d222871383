"""The sandbox's settings. Each field is also a flag, a key of a config file and a keyword argument."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field


@dataclass(frozen=True, kw_only=True)
class SandboxOptions:
    """Sandbox"""

    sandbox: Annotated[Literal["process", "docker"], Field(description="Where environment code runs.")] = "process"
    image: Annotated[
        str,
        Field(description="The image for Docker. It needs Python 3.11+, and for shell cases bash, git and pytest."),
    ] = "python:3.11-slim"
    allow_unconfined: Annotated[
        bool, Field(description="Run environment code even where the kernel cannot confine it.")
    ] = False
    call_seconds: Annotated[
        float, Field(gt=0, le=10**9, description="Wall time for one tool call, or for an environment to start.")
    ] = 30.0
    memory_mb: Annotated[int, Field(ge=128, le=10**9, description="Memory for one episode's environment.")] = 1024
    folder_mb: Annotated[int, Field(ge=1, le=10**9, description="Size of one episode's private folder.")] = 64
    result_kb: Annotated[int, Field(ge=1, description="Size of one call's result and state changes.")] = 4096
    clock: Annotated[str, Field(description="The instant, in ISO 8601, at which environments' clocks start.")] = (
        "2026-05-01T12:00:00Z"
    )
