"""Stored work is its configuration. This compares two of them, and words the difference."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from os.path import commonprefix
from pathlib import Path
from typing import Any

from .errors import InputError, first_few, flag
from .options import FIRST_EDITION
from .secrets import masked_configuration

Changes = dict[str, tuple[Any, Any]]  # the old and the new value of each setting


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def differences(old: Mapping[str, Any], new: Mapping[str, Any], defaults: Mapping[str, Any] = {}) -> Changes:
    """The settings that differ. One that a configuration lacks counts there as its default. A key may change."""
    old, new = masked_configuration(old), masked_configuration(new)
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
        else:
            before, after = excerpt(old, [new], 80), excerpt(new, [old], 80)
            sentences.append(f"{name} ({flag(name)}) was {before} and is now {after}")
    return sentences


def refuse_changes(folder: Path, what: str, changes: Sequence[str]) -> None:
    if changes:
        raise InputError(f"{folder} holds another {what}: {first_few(changes, 8)}. Undo that, or choose a new --out.")


def edition_of(configuration: Mapping[str, Any]) -> int | None:
    """The edition of a stored configuration, or None for the empty one of work that has not begun."""
    return configuration.get("edition", FIRST_EDITION) if configuration else None
