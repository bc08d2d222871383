"""Any Python state as JSON, and the differences between two such snapshots."""

import math
import re
from collections import deque
from collections.abc import Iterator, Mapping
from datetime import date, time
from difflib import SequenceMatcher
from enum import Enum
from types import ModuleType
from typing import Any

Path = tuple[str | int, ...]
MAX_DEPTH = 100
INTEGER_KEY = re.compile(r"<(0|-?[1-9][0-9]*)>")


def snapshot(value: Any, ancestors: tuple[int, ...] = ()) -> Any:
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if id(value) in ancestors:
        return "<cycle>"
    if len(ancestors) > MAX_DEPTH:
        return "<nested too deeply>"
    ancestors += (id(value),)
    if isinstance(value, Mapping):
        return {_key(key): snapshot(item, ancestors) for key, item in value.items()}
    if isinstance(value, list | tuple | deque):
        return [snapshot(item, ancestors) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((snapshot(item, ancestors) for item in value), key=repr)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Enum):
        return snapshot(value.value, ancestors)
    if callable(value) or isinstance(value, ModuleType):
        return f"<{type(value).__name__}>"
    if fields := attributes(value):
        return snapshot(fields, ancestors)
    text = str(value)
    return f"<{type(value).__name__}>" if " at 0x" in text else text


def attributes(value: object) -> dict[str, Any]:
    if type(value).__module__ in ("uuid", "pathlib", "pathlib._local", "fractions"):
        return {}  # their text says more than their slots
    if hasattr(type(value), "__pydantic_fields__"):
        return vars(value)
    slots = (name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ()))
    return {name: getattr(value, name) for name in slots if hasattr(value, name)} | getattr(value, "__dict__", {})


def are_same(one: Any, other: Any) -> bool:
    """`==` takes 0 for False, at any depth, and keys in any order."""
    return bool(one == other) and repr(one) == repr(other)


def diff(before: Any, after: Any, path: Path = ()) -> Iterator[dict[str, Any]]:
    """Changes as `{path, before, after}`. An addition has no `before`, and a removal no `after`."""
    if are_same(before, after):
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            if key not in after:
                yield {"path": (*path, key), "before": before[key]}
            elif key not in before:
                yield {"path": (*path, key), "after": after[key]}
            else:
                yield from diff(before[key], after[key], (*path, key))
    elif isinstance(before, list) and isinstance(after, list):
        yield from _diff_lists(before, after, path)
    elif before != after or isinstance(before, bool) != isinstance(after, bool):
        yield {"path": path, "before": before, "after": after}


def _diff_lists(before: list[Any], after: list[Any], path: Path) -> Iterator[dict[str, Any]]:
    if len(before) == len(after):
        for index, (old, new) in enumerate(zip(before, after, strict=True)):
            yield from diff(old, new, (*path, index))
        return
    matcher = SequenceMatcher(None, list(map(repr, before)), list(map(repr, after)))
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            yield from ({"path": (*path, index), "before": before[index]} for index in range(old_start, old_end))
            yield from ({"path": (*path, index), "after": after[index]} for index in range(new_start, new_end))


def _key(key: object) -> str:
    """Brackets keep the key 1 apart from the key "1"."""
    return key if type(key) is str else f"<{snapshot(key)!r}>"


def with_integer_keys(value: Any) -> Any:
    """Undoes that for whole numbers, in the state that a case gives."""
    if isinstance(value, dict):
        keys = (int(key[1:-1]) if INTEGER_KEY.fullmatch(key) else key for key in value)
        return dict(zip(keys, map(with_integer_keys, value.values()), strict=True))
    return list(map(with_integer_keys, value)) if isinstance(value, list) else value
