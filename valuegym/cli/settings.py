"""Lists a command's settings, for its --help and for the manual's reference."""

import dataclasses
import inspect
from dataclasses import dataclass
from typing import Any, get_args

from ..core.options import range_of

OWN_GROUP = "Options"


@dataclass(frozen=True)
class Setting:
    name: str
    type: Any
    description: str
    group: str  # the docstring of the options class that declares it
    is_positional: bool
    is_required: bool
    shown_default: str  # empty where the default is to do without


def settings_of(options: type) -> list[Setting]:
    """The fields of an options class: its own first, then those of each role."""
    fields = {field.name: field for field in dataclasses.fields(options)}
    settings = []
    for declaring in options.__mro__:
        group = OWN_GROUP if declaring is options else str(declaring.__doc__)
        settings += [_setting(fields.pop(name), group) for name in inspect.get_annotations(declaring) if name in fields]
    return settings


def _setting(field: dataclasses.Field[Any], group: str) -> Setting:
    hint, info = get_args(field.type)
    description = info.description
    if bounds := range_of(field.type):
        description += f" {bounds.capitalize()}."
    is_required = field.default is dataclasses.MISSING
    is_blank = field.default is False or field.default in (None, (), "")
    shown_default = "" if is_required or is_blank else str(field.default)
    return Setting(field.name, hint, description, group, not field.kw_only, is_required, shown_default)
