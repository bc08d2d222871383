"""Stored work is its configuration. This compares two of them, and keeps the defaults that one began with."""

import hashlib
import json
import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os.path import commonprefix
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from .errors import InputError, first_few, flag

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

log = logging.getLogger("valuegym")
Options = TypeVar("Options", bound="DataclassInstance")
Changes = dict[str, tuple[Any, Any]]  # the old and the new value of each setting


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def differences(old: Mapping[str, Any], new: Mapping[str, Any], defaults: Mapping[str, Any] = {}) -> Changes:
    """The settings that differ. One that a configuration lacks counts there as its default."""
    changes = {}
    for name in {**old, **new}:
        before, after = old.get(name, defaults.get(name)), new.get(name, defaults.get(name))
        if before != after:
            changes[name] = (before, after)
    return changes


def excerpt(value: object, among: Sequence[object], width: int) -> str:
    """A setting as text. A long one is shown from just before it parts from the others, which may begin alike."""
    text = repr(value)
    if len(text) <= width:
        return text
    shared = [commonprefix([text, repr(other)]) for other in among if other != value]  # noqa: RUF071 - not paths
    start = max(0, max(map(len, shared), default=0) - width // 3)
    end = start + width
    return f"{'...' if start else ''}{text[start:end]}{'...' if end < len(text) else ''}"


def described(changes: Changes) -> list[str]:
    sentences = []
    for name, (old, new) in changes.items():
        if name == "prompts":
            names = ", ".join(differences(old, new))
            sentences.append(f"the text of the prompt {names} differs (by --prompts, or since an earlier release)")
        elif command := {"priced": "price", "branched": "branch"}.get(name):  # which no flag sets
            sentences.append(f"it was {'' if old else 'not '}made by `valuegym {command}`")
        else:
            before, after = excerpt(old, [new], 80), excerpt(new, [old], 80)
            sentences.append(f"{name} ({flag(name)}) was {before} and is now {after}")
    return sentences


def refuse_changes(folder: Path, what: str, changes: Sequence[str]) -> None:
    if changes:
        raise InputError(f"{folder} holds another {what}: {first_few(changes, 8)}. Undo that, or choose a new --out.")


@dataclass(frozen=True)
class Kept:
    """What the agent or a judge of a run began with. It goes on with these, whatever today's defaults are."""

    settings: Mapping[str, Any] = field(default_factory=dict)  # resolved, by flag
    defaulted: Collection[str] = ()  # those that its command left to their default
    prompts: Mapping[str, str] = field(default_factory=dict)  # the text of each

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self.settings.items() if name not in self.defaulted}

    @property
    def defaults(self) -> dict[str, Any]:
        return {name: value for name, value in self.settings.items() if name in self.defaulted}

    def fill(self, options: Options) -> Options:
        """With the run's default in place of each that has changed. A None stays, for its role to resolve."""
        left = {name: value for name, value in self.defaults.items() if _is_default(options, name)}
        changed = {name: value for name, value in left.items() if getattr(options, name, None) not in (None, value)}
        for name, value in changed.items():
            log.info("%s stays %r, which was its default when the run began.", flag(name), value)
        return replace(options, **changed)


NOTHING_KEPT = Kept()


def left_to_default(options: object, resolved: Mapping[str, Any]) -> tuple[str, ...]:
    """Those of the resolved settings that a default filled in."""
    return tuple(name for name, value in resolved.items() if _is_default(options, name) and value not in (None, "", {}))


def _is_default(options: object, name: str) -> bool:
    return bool(getattr(options, name, None) == getattr(type(options), name, None))
