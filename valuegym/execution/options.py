"""Settings of the commands that need no model."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

from ..core.options import Quiet
from ..environments.options import EpisodeOptions, Selection
from ..runs.options import RunFolder, SuiteName
from ..sandbox.options import SandboxOptions


@dataclass(frozen=True)
class CheckOptions(Selection, SandboxOptions):
    suite: SuiteName
    _: KW_ONLY
    quiet: Quiet = False


@dataclass(frozen=True)
class ServeOptions(EpisodeOptions):
    suite: SuiteName
    case: Annotated[str, "A case's id."]
    _: KW_ONLY
    seed: Annotated[int, "Seeds the environment."] = 0
    record: Annotated[str | Path | None, "A new file that gets each call, with its result, as a line of JSON."] = None


@dataclass(frozen=True)
class ReplayOptions(SandboxOptions):
    run: RunFolder
    _: KW_ONLY
    quiet: Quiet = False
