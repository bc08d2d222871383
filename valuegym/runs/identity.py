"""A run is its configuration: what may differ when it is resumed, and what may not."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from typing import Any

from ..core.errors import InputError, flag
from ..environments.cases import Suite
from ..environments.options import Selection
from ..rubrics.judgment import JudgeSpec
from ..rubrics.options import JudgeOptions
from .options import RunOptions
from .records import RunJudge
from .store import Run

# Every setting is part of the configuration unless it is listed here.
EXCLUDED = {
    *("out", "quiet", "no_judge", "user_base_url", "ray"),
    *("suite", "repeats", *Selection.__dataclass_fields__),  # these extend a run; each case's content is compared
    *JudgeOptions.__dataclass_fields__,  # URLs and patience; each judge's own settings are compared
    *("call_seconds", "memory_mb", "result_kb", "allow_unconfined"),  # these decide only whether an episode fails
    *("harness_seconds", "harness_processes"),
}
DEFAULTS = {field.name: field.default for field in dataclasses.fields(RunOptions)}


def configuration_of(options: RunOptions, **resolved: Any) -> dict[str, Any]:
    """`resolved` stands in for settings that name or spell their content, such as a folder of prompts."""
    return {name: value for name, value in vars(options).items() if name not in EXCLUDED} | resolved


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    """A setting that is newer than a run counts there as its default."""
    pairs = {name: (old.get(name, DEFAULTS.get(name)), new.get(name, DEFAULTS.get(name))) for name in {**old, **new}}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def require_same_run(run: Run, configuration: Mapping[str, Any], suite: Suite) -> None:
    """What has no results yet is free to change, so that the cause of a failure can be mended."""
    if run.imported_from:
        raise InputError(f"{run.folder} was imported, so it cannot be resumed or extended. Choose a new --out.")
    acted = {case for case, repeat in run.acted if run.has_acted((case, repeat))} & run.suite.cases.keys()
    changes = described(differences(run.manifest.configuration, configuration)) if acted else []
    used = {run.suite.cases[case].environment for case in acted}
    for kind, names, stored, current in (
        ("case", acted, run.suite.cases, suite.cases),
        ("environment", used, run.suite.environments, suite.environments),
    ):
        for name in sorted(names & current.keys() & stored.keys()):
            if fields := differences(vars(stored[name]), vars(current[name])):
                changes.append(f"{kind} {name} differs in {', '.join(fields)}")
    if changes:
        more = f"; and {len(changes) - 8} more" if len(changes) > 8 else ""
        raise InputError(
            f"{run.folder} holds another run: {'; '.join(changes[:8])}{more}. Undo that, or choose a new --out."
        )


def seat_judges(run: Run, specs: Mapping[str, JudgeSpec], again: bool = False) -> dict[str, RunJudge]:
    """The run's judges with these among them. Verdicts are kept only for a judge whose settings are the same."""
    seated, episodes = dict(run.manifest.judges), [acted for acted in run.acted.values() if not acted.failed]
    for name, spec in specs.items():
        if old := seated.get(name) or run.manifest.judges_set_aside.get(name):
            seated[name] = old
            if old.imported and not (old.model or again or spec.both_orders):  # it judges only what is left
                if not all(each.is_settled_by(old.id) for each in episodes):
                    seated[name] = old.model_copy(update=dict(spec))
                continue
            changed = differences(_judge_settings(old), _judge_settings(spec))
            is_midway = old.again_at == len(episodes) and any(old.id not in each.judgments for each in episodes)
            if not changed and (is_midway or not again):  # so that --again, too, resumes
                continue
            if not again and any(each.is_scored_by(old.id) for each in episodes):
                raise InputError(
                    f"The judge {name} has scored {run.folder} with other settings: {'; '.join(described(changed))}. "
                    "Undo that, or replace its verdicts with `valuegym judge --again`."
                )
        seated[name] = RunJudge(**dict(spec), again_at=len(episodes) if again else 0)
    return seated


def _judge_settings(spec: JudgeSpec) -> dict[str, Any]:
    return {f"judge_{name}": value for name, value in spec.model or []} | {
        "prompts": spec.prompts,
        "both_orders": spec.both_orders,
    }


def described(changed: Mapping[str, tuple[Any, Any]]) -> list[str]:
    return [
        f"the text of the prompt {', '.join(differences(old, new))} differs"
        if name == "prompts"
        else f"{name} ({flag(name)}) was {old!r:.80} and is now {new!r:.80}"
        for name, (old, new) in changed.items()
    ]
