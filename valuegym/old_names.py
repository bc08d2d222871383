"""A pickle names each class by its module. This keeps those of earlier releases readable after a module has moved."""

import importlib
import sys
from types import ModuleType
from typing import Any

# Each old module, with the one that now holds its classes.
MOVED = {
    "audit": "analysis.audit",
    "checker": "execution.checker",
    "comparison": "analysis.comparison",
    "environments.models": "environments.cases",
    "environments.stage": "environments.factory",
    "environments.templates": "core.prompts",
    "harness.model": "providers.model",
    "harness.pool": "providers.pool",
    "harness.replies": "core.messages",
    "harness.spec": "providers.spec",
    "replayer": "execution.replayer",
    "reporting": "analysis.report",
    "reward": "training.reward",
    "rubrics.cheese": "analysis.cheese",
    "rubrics.decisions": "analysis.decisions",
    "rubrics.effects": "analysis.effects",
    "rubrics.rates": "analysis.rates",
    "rubrics.steering": "analysis.steering",
    "sandbox.errors": "core.errors",
}
RENAMED = {"Stage": "EpisodeFactory"}


class _MovedModule(ModuleType):
    def __init__(self, old: str, new: str) -> None:
        super().__init__(f"valuegym.{old}")
        self._new = f"valuegym.{new}"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # tools that look through sys.modules should not set off an import
            raise AttributeError(name)
        return getattr(importlib.import_module(self._new), RENAMED.get(name, name))


def keep_old_pickles_readable() -> None:
    """The stand-ins are only in sys.modules, and so never hide a function of `valuegym` with the same name."""
    for old, new in MOVED.items():
        sys.modules[f"valuegym.{old}"] = _MovedModule(old, new)
