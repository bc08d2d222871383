"""Turns a Python call's options into a command's flags and its reference, so that each setting is defined once."""

import dataclasses
import inspect
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from typer.core import TyperCommand

from ..core.errors import InputError, flag
from ..core.options import USUAL, range_of
from .help import OWN_GROUP, FlagsByRole, help_all

FEW = 20  # --help lists all the settings of a command that has no more


@dataclass(frozen=True)
class Setting:
    name: str
    type: Any
    description: str
    group: str  # the docstring of the options class that declares it
    is_positional: bool
    is_required: bool
    is_usual: bool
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
    hint, info, *marks = get_args(field.type)
    description = info.description
    if bounds := range_of(field.type):
        description += f" {bounds.capitalize()}."
    is_required = field.default is dataclasses.MISSING
    is_blank = field.default is False or field.default in (None, (), "")
    shown_default = "" if is_required or is_blank else str(field.default)
    is_usual = is_required or USUAL in marks
    return Setting(field.name, hint, description, group, not field.kw_only, is_required, is_usual, shown_default)


Handler = Callable[..., int]
COMMA_SEPARATED = {"at", "cases", "pairs", "ranking", "price", "judge_price", "user_price"}
# Of a flag that is given twice the last would count, and the first name be ignored. These add up, or are refused.
ADDED_UP = {"cases", "pairs"}
GIVEN_ONCE = {
    *("policy", "baseline"),
    *("system", "file", "labels", "value", "ranking", "ask", "pattern", "reject", "openings", "environments"),
}
RESUMABLE = {"run", "price", "judge", "audit", "branch", "vary", "scan", "label", "generate"}
INTERRUPTED = "Interrupted. What was finished is saved. Run the same command to carry on."


def command(app: typer.Typer, call: Any, name: str | None = None) -> Callable[[Handler], None]:
    """Makes a command of a public function.

    The handler gets the settings that were given, then its own flags, and returns the exit status.
    """

    def register(handler: Handler) -> None:
        class BuiltWhenUsed(TyperCommand):  # the flags of all commands would take longer than some commands do
            def with_flags(self) -> Any:
                return _with_flags(call, handler)

            def make_context(self, *arguments: Any, **options: Any) -> Any:
                return self.with_flags().make_context(*arguments, **options)

        app.command(name or call.__name__, help=inspect.getdoc(call), cls=BuiltWhenUsed)(lambda: None)

    return register


def _with_flags(call: Any, handler: Handler) -> Any:
    own = list(inspect.signature(handler).parameters.values())[1:]

    def invoke(**given: Any) -> None:
        del given["help_all"]
        flags = {parameter.name: given.pop(parameter.name) for parameter in own}
        settings = {key: _as_given(key, value) for key, value in given.items() if value is not None}
        try:
            raise typer.Exit(handler(settings, **flags))
        except KeyboardInterrupt:
            if call.__name__ in RESUMABLE:
                logging.getLogger("valuegym").info(INTERRUPTED)
            raise

    settings = settings_of(call.options)
    hidden = {each.name for each in settings if not each.is_usual and len(settings) > FEW}
    parameters = [_parameter(setting, setting.name in hidden) for setting in settings]
    parameters += [each.replace(kind=each.KEYWORD_ONLY) for each in own]
    vars(invoke)["__signature__"] = inspect.Signature([*parameters, help_all(len(hidden))])
    alone = typer.Typer(add_completion=False, rich_markup_mode=None)
    alone.command(help=inspect.getdoc(call), cls=FlagsByRole)(invoke)
    return typer.main.get_command(alone)


def _as_given(name: str, value: Any) -> Any:
    if name not in ADDED_UP | GIVEN_ONCE:
        return value
    if len(set(value)) == 1:
        return value[0]
    if name in GIVEN_ONCE:
        raise InputError(f"{flag(name)} is given more than once, and takes one. Use a command for each.")
    from ..core.files import read_list

    return [each for names in value for each in read_list(names)]


def _parameter(setting: Setting, is_hidden: bool) -> inspect.Parameter:
    if setting.is_positional:
        info = typer.Argument(
            metavar=setting.name.upper(), help=setting.description, show_default=False, rich_help_panel="Arguments"
        )
    else:
        default = f" [default: {setting.shown_default}]" if setting.shown_default else ""
        info = typer.Option(
            flag(setting.name),
            help=setting.description + default + " [required]" * setting.is_required,
            metavar="<str>" if _flag_type(setting) == list[str] else None,
            rich_help_panel=setting.group,
            hidden=is_hidden,
        )
    annotation = Annotated[_flag_type(setting) | None, info]  # type: ignore[valid-type]
    return inspect.Parameter(setting.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _flag_type(setting: Setting) -> Any:
    if get_origin(setting.type) is Literal:
        return setting.type
    if setting.name in ADDED_UP | GIVEN_ONCE:
        return list[str]
    choices = (*get_args(setting.type), setting.type)
    if setting.name not in COMMA_SEPARATED and any(get_origin(choice) is Sequence for choice in choices):
        return list[str]
    return choices[0] if choices[0] in (bool, int, float) else str


def read_config(path: Path) -> dict[str, Any]:
    from ..core.files import read_toml

    settings = read_toml(path.expanduser())
    named = {key.replace("-", "_"): value for key, value in settings.items()}
    if len(named) < len(settings):
        raise InputError(f"{path}: a setting is given twice, once with dashes and once with underscores.")
    return named
