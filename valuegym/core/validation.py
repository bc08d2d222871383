"""Checks settings from any source, be it flags, a config file or keyword arguments."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from .errors import InputError, flag, suggest

Options = TypeVar("Options")
_adapter_of: Callable[[type], TypeAdapter[Any]] = functools.cache(TypeAdapter)


def validated(kind: type[Options], given: Mapping[str, Any]) -> Options:
    known = vars(kind)["__dataclass_fields__"]
    for name in given:
        if name not in known:
            raise InputError(f"There is no setting {name}. {suggest(name, known)}")
    try:
        return cast(Options, _adapter_of(kind).validate_python(given))
    except ValidationError as error:
        fault = error.errors()[0]
        field = known[fault["loc"][0]]
        name = flag(field.name) if field.kw_only else field.name.upper()
        if fault["type"] == "missing":
            raise InputError(f"{name} is required.") from None
        raise InputError(f"{name} {fault['input']!r}: {fault['msg']}.") from None
