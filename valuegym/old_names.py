"""A pickle names each class by its module. This keeps those of earlier releases readable after a module has moved."""

import importlib
import sys
from types import ModuleType
from typing import Any

# Each old module, with those that now hold its classes.
MOVED = {
    "audit": "analysis.audit",
    "checker": "execution.checker",
    "comparison": "analysis.comparison",
    "environments.models": "environments.cases",
    "environments.stage": "environments.factory",
    "environments.templates": "core.prompts",
    "generation.forecast": "generation.summary",
    "harness.model": "providers.model",
    "harness.pool": "providers.pool",
    "harness.replies": "core.messages",
    "harness.spec": "providers.spec",
    "harness.user": "environments.user",
    "replayer": "execution.replayer",
    "reporting": "analysis.report analysis.results analysis.systems",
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
        self._new = [f"valuegym.{each}" for each in new.split()]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # tools that look through sys.modules should not set off an import
            raise AttributeError(name)
        name = RENAMED.get(name, name)
        modules = [importlib.import_module(each) for each in self._new]
        return getattr(next((module for module in modules if hasattr(module, name)), modules[0]), name)


def keep_old_pickles_readable() -> None:
    """The stand-ins are only in sys.modules, and so never hide a function of `valuegym` with the same name."""
    for old, new in MOVED.items():
        sys.modules[f"valuegym.{old}"] = _MovedModule(old, new)
