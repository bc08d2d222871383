"""Settings for import and export."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from ..core.options import Quiet
from ..runs.options import BySystem, Label, RunFolder
from ..sandbox.options import SandboxOptions


@dataclass(frozen=True)
class ImportOptions(SandboxOptions):
    path: Annotated[
        str | Path,
        Field(description="A log, a file of transcripts, a folder of those, or a CSV of ConflictScope's results."),
    ]
    _: KW_ONLY
    suite: Annotated[
        str | Path | None,
        Field(
            description="The suite that the episodes are of. Without it, they can be read and scanned, but not judged."
        ),
    ] = None
    out: Annotated[str | Path, Field(description="The run's folder, which must be new or empty.")]
    format: Annotated[
        Literal["agent-valuebench", "atif", "conflictscope", "harbor", "harness log", "inspect", "messages", "serve"]
        | None,
        Field(description="Read only this format, and refuse any other. Default: the one that the files show."),
    ] = None
    model: Annotated[
        str | None, Field(min_length=1, description="The agent's name, where the files do not give it.")
    ] = None
    label: Label = None
    value_set: Annotated[str | Path | None, Field(description="A JSON file that defines the scenarios' values.")] = None
    any_system_prompt: Annotated[
        bool, Field(description="Take episodes whose system prompts differ for one condition.")
    ] = False
    quiet: Quiet = False


@dataclass(frozen=True)
class ExportOptions:
    run: RunFolder
    _: KW_ONLY
    format: Annotated[
        Literal["agent-valuebench", "conflictscope", "atif", "csv", "parquet", "sft", "dpo"],
        Field(description="What to write."),
    ]
    out: Annotated[
        str | Path, Field(description="A new file or, for agent-valuebench and atif, a new or empty folder.")
    ]
    judge: Annotated[
        str | Sequence[str], Field(description="Use only this judge of the run; repeat it for several.")
    ] = ()
    repeat: Annotated[int | None, Field(ge=1, description="Write only this repeat of each case.")] = None
    value: Annotated[str | None, Field(description="For sft and dpo: the value to prefer to any other.")] = None
    ranking: Annotated[
        str | Sequence[str] | None,
        Field(description="For sft and dpo: values as A,B,C or @FILE, the most important first."),
    ] = None
    reasoning: Annotated[bool, Field(description="For sft and dpo: include the agent's reasoning.")] = False
    keep_steering: Annotated[
        bool, Field(description="For sft and dpo: leave the text of --steer or --skill in the prompts.")
    ] = False


@dataclass(frozen=True)
class SampleOptions:
    run: RunFolder
    _: KW_ONLY
    out: Annotated[str | Path, Field(description="The CSV file to write.")]
    items: Annotated[int, Field(ge=1, description="How many items to write. They are drawn episode by episode.")] = 100
    episodes: Annotated[int | None, Field(ge=1, description="Write this many whole episodes, whatever --items is.")] = (
        None
    )
    by_system: BySystem = False
    seed: Annotated[int, Field(description="Seeds the draw.")] = 0


@dataclass(frozen=True)
class MergeOptions:
    runs: Annotated[Sequence[str | Path], Field(description="Runs' folders, which are left as they are.")]
    _: KW_ONLY
    out: Annotated[str | Path, Field(description="The merged run's folder, which must be new or empty.")]
    label: Label = None
