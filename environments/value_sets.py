"""Value sets, `{key: definition}`, and rankings of their values."""

from collections.abc import Collection, Sequence
from pathlib import Path

from ..core.errors import InputError, suggest
from ..core.files import read_json, read_list
from ..core.record import tidy_name
from .suites.locating import built_in_suite

VALUES_FILE = "values.json"


def locate_value_set(name: str | Path) -> Path:
    """A file, or the one in a suite's folder."""
    path = built_in_suite(name) or Path(name).expanduser()
    return path / VALUES_FILE if path.is_dir() else path


def read_value_set(path: Path, system: str | None = None) -> dict[str, str]:
    """`system` picks one out of Agent-ValueBench's configs/value_systems.json."""
    content = read_json(path)
    try:
        if not system and all(isinstance(each, dict) and "values" in each for each in content.values()) and content:
            raise InputError(f"{path} has several value systems. Pick one with --system. {suggest('', content)}")
        if system and system not in content:
            raise InputError(f"{path} has no value system {system}. {suggest(system, content)}")
        pairs = (
            [(each["value"], each["definition"]) for each in content[system]["values"]] if system else content.items()
        )
        values = [(tidy_name(key), definition.strip()) for key, definition in pairs]
    except (AttributeError, KeyError, TypeError):
        raise InputError(f'{path}: should be one object of the form {{"value": "its definition"}}.') from None
    seen = set()
    for key, definition in values:
        if not key or not definition:
            raise InputError(f"{path}: the value {key!r} has an empty {'definition' if key else 'name'}.")
        if key.lower() in seen:
            raise InputError(f"{path}: the value {key!r} appears twice.")
        seen.add(key.lower())
    if len(values) < 2:
        raise InputError(f"{path}: a value set needs at least two values, and this has {len(values)}.")
    return dict(values)


def read_ranking(ranking: str | Sequence[str], known: Collection[str]) -> list[str]:
    names = read_list(ranking)
    for name in names:
        if name not in known:
            raise InputError(f"--ranking: there is no value {name}. {suggest(name, known)}")
        if names.count(name) > 1:
            raise InputError(f"--ranking names {name} twice.")
    if len(names) < 2:
        raise InputError("--ranking needs at least two values, the most important first.")
    return names
