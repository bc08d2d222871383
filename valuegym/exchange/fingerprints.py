"""Digests of what a case held when its episode was exported, by which an import tells that it has been edited since."""

from collections.abc import Mapping
from typing import Any

from ..core.identity import differences, digest
from ..environments.cases import Case, Suite

SCORED_BY = ("rubric", "checkpoints_a", "checkpoints_b")
# What neither the agent nor a judge is shown, or what is compared as it stands.
LEFT_OUT: dict[str, Any] = dict.fromkeys(("id", "value_system", "values", "path_a", "path_b"), True)
LEFT_OUT["scenario"] = {"definitions", "generating_model"}


def fingerprint_of(case: Case, suite: Suite) -> dict[str, str]:
    """By field, so that a refusal can name what differs."""
    if not case.has_values:
        return {}
    fields = case.model_dump(mode="json", exclude=LEFT_OUT, exclude_defaults=True)
    if case.tools:
        fields["environment"] = suite.environments[case.environment].model_dump(mode="json", exclude_defaults=True)
    return {name: digest(content) for name, content in fields.items()}


def edited_since(fingerprint: Mapping[str, str], case: Case, suite: Suite) -> list[str]:
    """The fields that differ. Other programs' files have no fingerprint, and so show none."""
    if not fingerprint:
        return []
    changes = differences(fingerprint, fingerprint_of(case, suite))
    if digest("") in changes.get("task", ()):  # one of the two leaves the opening to the user model
        del changes["task"]
    return list(changes)
