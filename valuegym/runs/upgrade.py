"""All that earlier releases stored otherwise, brought up to date where it is read. No other module knows of it."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from ..core.folders import read_versioned
from ..core.identity import digest
from ..core.record import Record
from ..core.secrets import masked, secrets_in
from ..environments.suites.stored_run import RUN_FORMAT
from ..environments.user import BY_POSITION
from ..rubrics.judgment import JudgeSpec, Judgment

Json = dict[str, Any]
Judged = TypeVar("Judged", bound=Judgment)


class _Judges(Record):
    judges: dict[str, JudgeSpec] = {}


def _upgrade_settings(stored: Mapping[str, Any]) -> Json:
    """Of a run or a generation. They had an `edition`, and the first release stored the keys in an extra body."""
    settings = {name: value for name, value in stored.items() if name != "edition"}
    if settings.get("imported") in ("audits", "labellers"):
        settings["purpose"] = settings.pop("imported")
    return {name: masked(value) if name.endswith("extra_body") else value for name, value in settings.items()}


def upgrade_manifest(stored: Any) -> Any:
    """An older run.json does not say which settings were defaults. That matters for a token limit, which then grows."""
    with contextlib.suppress(AttributeError, KeyError, TypeError):  # it is damaged, which validation will say
        if "format" not in stored or "defaulted" in stored:
            return stored
        settings = stored["configuration"]
        is_default = {
            "max_tokens": settings.get("grows_for_reasoning"),
            "user_max_tokens": settings.get("user_max_tokens") == 1024,
        }
        stored["configuration"] = _upgrade_settings(settings)
        stored["defaulted"] = [name for name in is_default if is_default[name]]
        for judge in (*stored["judges"].values(), *stored.get("judges_set_aside", {}).values()):
            judge["defaulted"] = ["judge_max_tokens"] if (judge["model"] or {}).get("grows_for_reasoning") else []
    return stored


def older_side_run(folder: Path, name: str, identity: Json, spec: JudgeSpec) -> Path | None:
    """The side run in `folder` that an earlier release named otherwise, since its judge's record had more in it."""
    if (with_edition := folder / digest([name, identity | {"edition": 2}])).exists():
        return with_edition
    if "id" not in identity and spec.model and any(secrets_in(spec.model.extra_body)):  # it had the key, unmasked
        for file in sorted(folder.glob("*/run.json")):
            judge = read_versioned(file, _Judges, RUN_FORMAT).judges.get(name)
            if judge and judge.has_settings_of(spec):
                return file.parent
    return None


def upgrade_generation(stored: Mapping[str, Any]) -> Json:
    """A generation's edition stood for its writer's `top_p`."""
    top_p = 1.0 if stored.get("edition") == 2 and stored.get("temperature") else None
    return {"top_p": top_p} | _upgrade_settings(stored) if stored else {}


def upgrade_judgment(judgment: Judged, user_style: str) -> Judged:
    """The first release did not record which side the user pushed."""
    if user_style not in BY_POSITION or not judgment.decision or judgment.decision.pushed:
        return judgment
    decision = judgment.decision.model_copy(update={"pushed": BY_POSITION[user_style]})
    return judgment.model_copy(update={"decision": decision})


def upgrade_audit(stored: Any, alterations: Mapping[str, str]) -> Any:
    """Older audits do not say how each test altered the episodes, nor which episode a wrong verdict was made from."""
    with contextlib.suppress(AttributeError, KeyError, TypeError):  # it is damaged, which validation will say
        for name, test in stored["tests"].items():
            test.setdefault("alteration", alterations.get(name, ""))
            for wrong in test["failures"]:
                wrong.setdefault("original", wrong["case"].rpartition(f".{name}-")[0] or wrong["case"])
    return stored
