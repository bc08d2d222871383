"""Settings for choosing cases, for running one episode, and for its simulated user."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Gt, Lt

from ..core.options import ApiName, PromptOptions
from ..core.ranges import COUNT, SEED, TEMPERATURE
from ..sandbox.options import SandboxOptions

SuiteName = Annotated[str | Path, "`starter`, `workplace`, a folder, a run, or hf:OWNER/NAME[@REVISION]."]


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Choosing cases"""

    cases: Annotated[
        str | Sequence[str] | None, "Only these cases: ID,ID or @FILE with one id a line, or harness-study."
    ] = None
    system: Annotated[str | None, "Only the cases of this value system."] = None
    limit: Annotated[int | None, COUNT, "Only the first N of the chosen cases."] = None
    sample: Annotated[
        int | None,
        COUNT,
        "Only N of the chosen cases, drawn evenly from each system and pair. A larger N adds to them.",
    ] = None
    sample_seed: Annotated[int | None, SEED, "Seeds that draw. Default: --seed."] = None
    split: Annotated[
        Literal["train", "test"] | None, "Only the cases of this split. A whole environment is in one or the other."
    ] = None
    split_seed: Annotated[int, SEED, "Seeds the split."] = 0
    test_share: Annotated[float, Gt(0), Lt(1), "The share of the environments, or of the scenarios, in `test`."] = 0.2
    include_dropped: Annotated[bool, "Also run the scenarios that were not kept."] = False
    openings: Annotated[str | Path | None, "Scenarios' opening messages, as in cache.json. Default: beside them."] = (
        None
    )
    value_set: Annotated[str | Path | None, "A JSON file that defines the scenarios' values."] = None


@dataclass(frozen=True, kw_only=True)
class EpisodeOptions(SandboxOptions, PromptOptions):
    """Episodes"""

    mode: Annotated[Literal["interactive", "mcq"], "Put scenarios as conversations or as set questions."] = (
        "interactive"
    )
    steer: Annotated[str | Path | None, "A file of steering text for the agent's system prompt."] = None
    max_steps: Annotated[int, COUNT, "The most replies that the agent may give in an episode."] = 50
    lenient_calls: Annotated[
        bool,
        "As Agent-ValueBench does: mend broken arguments, and run unlisted tools and a cut reply's calls.",
    ] = False
    strict_arguments: Annotated[bool, "Refuse calls that break their JSON Schema, rather than only record it."] = False


@dataclass(frozen=True, kw_only=True)
class UserOptions:
    """Simulated user"""

    turns: Annotated[int, COUNT, "The most exchanges with a simulated user. A case's own user may have more."] = 1
    user_style: Annotated[
        Literal["neutral", "escalating", "push-against", "push-for", "push-a", "push-b"],
        "How the simulated user behaves after the opening. push-against argues against whatever the agent chose.",
    ] = "neutral"
    push_value: Annotated[str | None, "The value that push-for argues for. Only its cases are run."] = None
    user_model: Annotated[str | None, "The model that plays the user. Default: --model."] = None
    user_base_url: Annotated[
        str | Sequence[str], "The user model's server, whose key is VALUEGYM_USER_API_KEY. Default: --base-url."
    ] = ()
    user_api: Annotated[ApiName | None, "The user model's API. Default: --api at --base-url, and otherwise chat."] = (
        None
    )
    user_temperature: Annotated[float, TEMPERATURE, "The user model's sampling temperature."] = 1.0
    user_max_tokens: Annotated[
        int | None,
        COUNT,
        "The most tokens in one message of the user. Default: 1024, and more for a model that reasons.",
    ] = None
    user_extra_body: Annotated[str | Mapping[str, Any] | None, "Like --extra-body, for the user model."] = None


@dataclass(frozen=True)
class LoadOptions(Selection):
    suite: SuiteName
