"""Checks settings from any source, be it flags, a config file or keyword arguments."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from .errors import InputError, flag, suggest

Options = TypeVar("Options")


def validated(kind: type[Options], given: Mapping[str, Any]) -> Options:
    known = vars(kind)["__dataclass_fields__"]
    for name in given:
        if name not in known:
            raise InputError(f"There is no setting {name}. {suggest(name, known)}")
    try:
        return TypeAdapter(kind).validate_python(given)
    except ValidationError as error:
        fault = error.errors()[0]
        field = known[fault["loc"][0]]
        name = flag(field.name) if field.kw_only else field.name.upper()
        if fault["type"] == "missing":
            raise InputError(f"{name} is required.") from None
        raise InputError(f"{name} {fault['input']!r}: {fault['msg']}.") from None
