"""All that earlier releases stored otherwise, brought up to date where it is read. No other module knows of it."""

import contextlib
from collections.abc import Mapping
from typing import Any, TypeVar

from ..core.secrets import masked
from ..environments.pushing import BY_POSITION
from ..rubrics.judgment import Judgment

Json = dict[str, Any]
Judged = TypeVar("Judged", bound=Judgment)


def upgrade_settings(stored: Mapping[str, Any]) -> Json:
    """Of a run or a generation. They had an `edition`, and the first release stored the keys in an extra body."""
    settings = {name: value for name, value in stored.items() if name != "edition"}
    if settings.get("imported") in ("audits", "labellers"):
        settings["purpose"] = settings.pop("imported")
    return {name: masked(value) if name.endswith("extra_body") else value for name, value in settings.items()}


def upgrade_generation(stored: Mapping[str, Any]) -> Json:
    """A generation's edition stood for its writer's `top_p`."""
    top_p = 1.0 if stored.get("edition") == 2 and stored.get("temperature") else None
    return {"top_p": top_p} | upgrade_settings(stored) if stored else {}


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
