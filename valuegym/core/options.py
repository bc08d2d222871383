"""Checks settings from any source. Each is a type, annotated with a `Field` for its range and its help."""

import functools
import os
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, cast, get_args

from pydantic import Field, TypeAdapter, ValidationError

from .errors import InputError, flag, suggest

BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
ApiName = Literal["chat", "responses", "messages"]
USUAL = "usual"  # follows the `Field` of a setting that --help lists. Only --help-all lists the others.
Quiet = Annotated[bool, Field(description="Show no progress.")]


@dataclass(frozen=True, kw_only=True)
class PromptOptions:
    """Prompts"""

    prompts: Annotated[
        str | Path | None, Field(description="A folder of Jinja files that replace built-in prompts of the same name.")
    ] = None


def as_tuple(given: str | Sequence[str]) -> tuple[str, ...]:
    """The distinct values of a setting that may be given once or several times."""
    values = [given] if isinstance(given, str) else given
    return tuple(dict.fromkeys(value for value in values if value))


def range_of(hint: Any) -> str:
    """Such as "at least 1 and at most 500". It is empty for a setting without bounds."""
    bounds = get_args(hint)[1].metadata
    return " and ".join(
        f"{words} {getattr(bound, name):,}"
        for name, words in BOUNDS.items()
        for bound in bounds
        if hasattr(bound, name)
    )


Options = TypeVar("Options")
_adapter_of: Callable[[type], TypeAdapter[Any]] = functools.cache(TypeAdapter)


def validated(kind: type[Options], given: Mapping[str, Any]) -> Options:
    known = vars(kind)["__dataclass_fields__"]
    for name in given:
        if name not in known:
            raise InputError(f"There is no setting {name}. {suggest(name, known)}")
    given = {name: _from_home(value) if _is_path(known[name].type) else value for name, value in given.items()}
    try:
        return cast(Options, _adapter_of(kind).validate_python(given))
    except ValidationError as error:
        fault = error.errors()[0]
        field = known[fault["loc"][0]]
        name = flag(field.name) if field.kw_only else field.name.upper()
        if fault["type"] == "missing":
            raise InputError(f"{name} is required.") from None
        problem = fault["msg"]
        if fault["type"].startswith(("greater_than", "less_than")):
            problem = f"It should be {range_of(field.type)}"
        may_hold_key = field.name.endswith(("base_url", "extra_body", "headers", "vllm_args"))
        shown = "" if may_hold_key else f" {reprlib.repr(fault['input'])}"
        raise InputError(f"{name}{shown}: {problem}.") from None


def _is_path(hint: Any) -> bool:
    return hint is Path or any(map(_is_path, get_args(hint)))


def _from_home(path: Any) -> Any:
    """No shell has expanded a ~ in a config file, in a Python call, or after `--flag=`."""
    if isinstance(path, list | tuple):
        return type(path)(map(_from_home, path))
    return type(path)(os.path.expanduser(path)) if isinstance(path, str | Path) and str(path).startswith("~") else path
