"""Settings that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

Quiet = Annotated[bool, "Show no progress."]


@dataclass(frozen=True, kw_only=True)
class PromptOptions:
    prompts: Annotated[str | Path | None, "A folder of Jinja files that replace built-in prompts of the same name."] = (
        None
    )
