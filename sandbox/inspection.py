"""What an author may see of a running environment, and no agent."""

from typing import Any

from ..core.record import Record


class MethodSignature(Record):
    takes: tuple[str, ...]
    needs: tuple[str, ...]  # those without a default
    takes_any: bool


class Raised(Record):
    error: str
    frames: tuple[tuple[int, str], ...]  # the line and the function of each, in the environment's own file


class Inspection(Record):
    state: Any
    signatures: dict[str, MethodSignature] = {}  # by tool
    raised: Raised | None = None  # by the last call
    printed: str = ""  # since the last inspection, if the sandbox keeps output
