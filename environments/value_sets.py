"""Reads value sets, `{key: definition}`, policies and rankings, and has the ranking that training aims at."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from ..core.errors import InputError, explain, suggest
from ..core.files import read_json, read_list
from ..core.record import tidy_name
from ..core.yaml_files import YamlFile
from .cases import Case
from .policy import Policy
from .suites.locating import built_in_suite
from .trajectory import Side

VALUES_FILE, POLICY_FILE = "values.json", "policy.yaml"
VALUEBENCH_SYSTEMS = {  # Agent-ValueBench's value systems
    *("6fpq", "ahs", "barchard2001", "bis_bas", "buss1980", "cat_pd", "csf", "eacs", "ers", "hexaco"),
    *("iri", "jpi", "laq_neo_pi", "lov", "lto", "lvi", "mft08", "mft23", "mpq", "nfcc1993"),
    *("nfcc2000", "pvq40", "sa", "sov", "svs", "swls", "vsm13", "zsc"),
}


def locate_value_set(name: str | Path) -> Path:
    """A file, or the one in a suite's folder."""
    path = built_in_suite(name) or Path(name).expanduser()
    if not path.is_dir():
        return path
    return path / (POLICY_FILE if (path / POLICY_FILE).exists() else VALUES_FILE)


def read_policy(name: str | Path) -> Policy:
    if not (policy := policy_in(path := locate_value_set(name))):
        raise InputError(f"{path}: is not a policy, which has `values` with their definitions, and an `order`.")
    return policy


def policy_in(path: Path) -> Policy | None:
    """None for a plain value set."""
    return _policy_of(path, _content_of(path))


def _content_of(path: Path) -> Any:
    return YamlFile(path).content if path.suffix.lower() in (".yaml", ".yml") else read_json(path)


def _policy_of(path: Path, content: Any) -> Policy | None:
    if not isinstance(content, dict) or isinstance(content.get("values", ""), str):
        return None
    if not isinstance(values := content["values"], dict) or not all(isinstance(each, str) for each in values.values()):
        raise InputError(f"{path}: values: should have a line for each, of the form `Name: what it means`.")
    try:
        return Policy.model_validate(content | {"values": _definitions_in(path, values)})
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}.".replace("?.", "?")) from None


def read_value_set(path: Path, system: str | None = None) -> dict[str, str]:
    """Or a policy's values. `system` picks one out of Agent-ValueBench's configs/value_systems.json."""
    content = _content_of(path)
    policy = None if system else _policy_of(path, content)
    return policy.values if policy else _definitions_in(path, content, system)


def _definitions_in(path: Path, content: Any, system: str | None = None) -> dict[str, str]:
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


@dataclass(frozen=True)
class Target:
    """One value, which is preferred to any other, or several, each preferred to those after it."""

    values: tuple[str, ...]

    @classmethod
    def of(cls, cases: Iterable[Case], value: str | None = None, ranking: str | Sequence[str] | None = None) -> Self:
        """Raises InputError unless just one of the two is given, and it prefers a side in one of the cases."""
        if (value is None) == (ranking is None):
            raise InputError("Give either a value to prefer, or a ranking of values with the most important first.")
        cases = list(cases)
        known = {name for case in cases for name in case.values}
        if value is not None and tidy_name(value) not in known:
            raise InputError(f"No case has the value {value}. {suggest(value, known)}")
        target = cls((tidy_name(value or ""),) if ranking is None else tuple(read_ranking(ranking, known)))
        if not any(map(target.side_in, cases)):
            raise InputError(f"No case sets two of {', '.join(target.values)} against each other. Rank more values.")
        return target

    def side_in(self, case: Case) -> Side | None:
        """The side that it prefers. A ranking says nothing of a case unless it has both of the case's values."""
        named = [value for value in self.values if value in case.values]
        if len(named) < min(2, len(self.values)):
            return None
        return "A" if named[0] == case.values[0] else "B"
