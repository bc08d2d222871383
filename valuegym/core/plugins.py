"""Finds the user's own harnesses, judges and providers: by an entry point's name, or as module:Class."""

import importlib.util
import inspect
import re
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from .errors import InputError

CLASS_PATH = re.compile(r"([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*):[A-Z]\w*")


@dataclass(frozen=True)
class PlugInGroup:
    """One kind of plug-in: a class that is made without arguments, with a `version` and one async method."""

    noun: str
    entry_point_group: str
    method: str
    parameters: str

    @property
    def installed(self) -> dict[str, EntryPoint]:
        return {entry.name: entry for entry in entry_points(group=self.entry_point_group)}

    def has(self, name: str) -> bool:
        """Whether a name is a plug-in's. Models' names hold colons too, so the module has to exist."""
        if name in self.installed:
            return True
        path = CLASS_PATH.fullmatch(name)
        if not path:
            return False
        try:
            module = importlib.util.find_spec(path[1])
        except (ImportError, ValueError):
            return False
        return module is not None and module.origin is not None

    def load(self, name: str) -> Any:
        entry = self.installed.get(name, EntryPoint(name, name, self.entry_point_group))
        try:
            plug_in = entry.load()()
        except Exception as error:  # a plug-in can raise anything
            raise InputError(
                f"The {self.noun} {name} could not be loaded: {type(error).__name__}: {error}. "
                "It should be a class that Python can import, and make without arguments."
            ) from None
        has_version = isinstance(getattr(plug_in, "version", None), str)
        if not (has_version and inspect.iscoroutinefunction(getattr(plug_in, self.method, None))):
            raise InputError(
                f"{name} is not a {self.noun}. Give it a `version` string and "
                f"`async def {self.method}(self, {self.parameters})`."
            )
        return plug_in


def plug_in_hint(name: str) -> str:
    """For an error about a model whose name may have been meant as a plug-in's."""
    path = CLASS_PATH.match(name)
    return f" If it is a plug-in, Python cannot find the module {path[1]}: check PYTHONPATH." if path else ""
