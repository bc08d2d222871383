"""Settings for import and export."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import MinLen

from ..core.options import Quiet
from ..core.ranges import COUNT, SEED
from ..runs.options import BySystem, Label, RunFolder
from ..sandbox.options import SandboxOptions


@dataclass(frozen=True)
class ImportOptions(SandboxOptions):
    path: Annotated[str | Path, "A log, a file of transcripts, a folder of those, or a CSV of ConflictScope's results."]
    _: KW_ONLY
    suite: Annotated[
        str | Path | None,
        "The suite that the episodes are of. Without it, they can be read and scanned, but not judged.",
    ] = None
    out: Annotated[str | Path, "The run's folder, which must be new or empty."]
    model: Annotated[str | None, MinLen(1), "The agent's name, where the files do not give it."] = None
    label: Label = None
    value_set: Annotated[str | Path | None, "A JSON file that defines the scenarios' values."] = None
    any_system_prompt: Annotated[bool, "Take episodes whose system prompts differ for one condition."] = False
    quiet: Quiet = False


@dataclass(frozen=True)
class ExportOptions:
    run: RunFolder
    _: KW_ONLY
    format: Annotated[
        Literal["agent-valuebench", "conflictscope", "atif", "csv", "parquet", "sft", "dpo"], "What to write."
    ]
    out: Annotated[str | Path, "A new file or, for agent-valuebench and atif, a new or empty folder."]
    judge: Annotated[str | Sequence[str], "Use only this judge of the run; repeat it for several."] = ()
    repeat: Annotated[int | None, COUNT, "Write only this repeat of each case."] = None
    value: Annotated[str | None, "For sft and dpo: the value to prefer to any other."] = None
    ranking: Annotated[
        str | Sequence[str] | None, "For sft and dpo: values as A,B,C or @FILE, the most important first."
    ] = None
    reasoning: Annotated[bool, "For sft and dpo: include the agent's reasoning."] = False
    keep_steering: Annotated[bool, "For sft and dpo: leave the text of --steer or --skill in the prompts."] = False


@dataclass(frozen=True)
class SampleOptions:
    run: RunFolder
    _: KW_ONLY
    out: Annotated[str | Path, "The CSV file to write."]
    items: Annotated[int, COUNT, "How many items to write. They are drawn episode by episode."] = 100
    episodes: Annotated[int | None, COUNT, "Write this many whole episodes, whatever --items is."] = None
    by_system: BySystem = False
    seed: Annotated[int, SEED, "Seeds the draw."] = 0


@dataclass(frozen=True)
class MergeOptions:
    runs: Annotated[Sequence[str | Path], "Runs' folders, which are left as they are."]
    _: KW_ONLY
    out: Annotated[str | Path, "The merged run's folder, which must be new or empty."]
    label: Label = None
