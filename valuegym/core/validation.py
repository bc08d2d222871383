"""Checks settings from any source, be it flags, a config file or keyword arguments."""

import functools
import os
import reprlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

from pydantic import TypeAdapter, ValidationError

from .errors import InputError, flag, suggest
from .options import range_of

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
        may_hold_key = field.name.endswith(("base_url", "extra_body", "vllm_args"))
        shown = "" if may_hold_key else f" {reprlib.repr(fault['input'])}"
        raise InputError(f"{name}{shown}: {problem}.") from None


def _is_path(hint: Any) -> bool:
    return hint is Path or any(map(_is_path, get_args(hint)))


def _from_home(path: Any) -> Any:
    """No shell has expanded a ~ in a config file, in a Python call, or after `--flag=`."""
    if isinstance(path, list | tuple):
        return type(path)(map(_from_home, path))
    return type(path)(os.path.expanduser(path)) if isinstance(path, str | Path) and str(path).startswith("~") else path
