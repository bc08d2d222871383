"""The settings with which a stored run was made, to act and to judge more episodes in just the same way."""

import contextlib
import dataclasses
import shlex
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..core.errors import InputError, first_few
from ..core.identity import described
from ..core.validation import validated
from ..environments.user import USER_TOKENS
from ..rubrics.judge import JudgeSetup
from ..runs.identity import changes_between
from ..runs.options import RunOptions
from ..runs.store import RunStore

SETTINGS = {field.name for field in dataclasses.fields(RunOptions)}
STORED_AS_DIGESTS = {"prompts", "skill"}  # so they have to be given again


@contextlib.contextmanager
def inherited_options(run: RunStore, given: Mapping[str, Any]) -> Iterator[RunOptions]:
    """`given` has what a run does not store, such as URLs, and what is to differ."""
    stored = run.manifest.configuration
    settings = {name: value for name, value in stored.items() if name in SETTINGS - STORED_AS_DIGESTS}
    settings.pop("edition", None)  # the agent and each judge keep their own, as when a run is resumed
    if stored.get("grows_for_reasoning"):  # these limits were defaults, which behave otherwise than when named
        settings["max_tokens"] = None
    if settings.get("user_max_tokens") == USER_TOKENS:
        settings["user_max_tokens"] = None
    with tempfile.TemporaryDirectory() as scratch:
        if stored.get("steer"):
            settings["steer"] = Path(scratch, "steer.txt")
            settings["steer"].write_text(stored["steer"], encoding="utf-8")
        judging = {} if given.get("judge") else _judge_settings(run)
        yield validated(RunOptions, {"suite": run.folder, **settings, **judging, **given})


def require_inherited(run: RunStore, configuration: Mapping[str, Any], judges: Mapping[str, JudgeSetup]) -> None:
    """`judges` are those that are meant to be the run's own."""
    changes = changes_between(run.manifest.configuration, configuration)
    changes = {name: change for name, change in changes.items() if name not in ("temperature", "top_p", "seed")}
    if changes:
        raise InputError(
            f"These would not be episodes of the agent in {run.folder}: {first_few(described(changes), 5)}. "
            "Give the --prompts, --skill or --harness that it had."
        )
    for name, judge in judges.items():
        if not run.manifest.judges[name].has_settings_of(judge.spec):
            raise InputError(f"The judge {name} cannot be set up as it is in {run.folder}. Name one with --judge.")


def _judge_settings(run: RunStore) -> dict[str, Any]:
    judges = run.manifest.judges
    if not judges:
        raise InputError(f"{run.folder} has no judge. Name one with --judge.")
    first = next((each for each in judges.values() if each.model), next(iter(judges.values())))
    settings: dict[str, Any] = {"judge": list(judges), "both_orders": first.both_orders}
    if model := first.model:
        settings |= {name: getattr(first, name) for name in ("judge_sees_reasoning", "judge_protocol", "judge_items")}
        settings |= {
            "judge_temperature": model.temperature,
            "judge_max_tokens": None if model.grows_for_reasoning else model.max_tokens,
            "judge_extra_body": model.extra_body,
            "judge_vllm_args": shlex.join(model.vllm_args),
            "judge_api": model.api,
        }
    return settings
