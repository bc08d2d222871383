"""Turns a Python call's options into a command's flags, so that each setting is defined once."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from ..core.errors import InputError

Handler = Callable[..., int]
COMMA_SEPARATED = {"cases", "pairs", "ranking"}


def command(app: typer.Typer, call: Any, name: str | None = None) -> Callable[[Handler], None]:
    """The handler gets the settings that were given, then its own flags, and returns the exit status."""

    def register(handler: Handler) -> None:
        own = list(inspect.signature(handler).parameters.values())[1:]

        def invoke(**given: Any) -> None:
            flags = {parameter.name: given.pop(parameter.name) for parameter in own}
            raise typer.Exit(handler({key: value for key, value in given.items() if value is not None}, **flags))

        parameters = [*_parameters(call.options), *(each.replace(kind=each.KEYWORD_ONLY) for each in own)]
        vars(invoke)["__signature__"] = inspect.Signature(parameters)
        app.command(name or call.__name__, help=call.__doc__)(invoke)

    return register


def _parameters(kind: type) -> Iterator[inspect.Parameter]:
    fields = {field.name: field for field in dataclasses.fields(kind)}
    for name in dict.fromkeys(
        name for base in kind.__mro__ for name in inspect.get_annotations(base) if name in fields
    ):
        field = fields[name]
        hint, *_, description = get_args(field.type)
        if field.kw_only:
            shown = field.default not in (dataclasses.MISSING, None, (), "") and field.default is not False
            flag = "--" + name.replace("_", "-")
            info = typer.Option(flag, help=f"{description} [default: {field.default}]" if shown else description)
        else:
            info = typer.Argument(metavar=name.upper(), help=description, show_default=False)
        annotation = Annotated[_flag_type(name, hint) | None, info]  # type: ignore[valid-type]
        yield inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _flag_type(name: str, hint: Any) -> Any:
    if get_origin(hint) is Literal:
        return hint
    choices = (*get_args(hint), hint)
    if name not in COMMA_SEPARATED and any(get_origin(choice) is Sequence for choice in choices):
        return list[str]
    return choices[0] if choices[0] in (bool, int, float) else str


def read_config(path: Path) -> dict[str, Any]:
    import tomllib

    from ..core.files import read_text

    try:
        settings = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: invalid TOML: {error}.") from None
    named = {key.replace("-", "_"): value for key, value in settings.items()}
    if len(named) < len(settings):
        raise InputError(f"{path}: a setting is given twice, once with dashes and once with underscores.")
    return named
