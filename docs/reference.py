"""Writes reference/commands.md and reference/api.md from the code. Run it with `make docs`."""

import inspect
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import typer.main
from pydantic import BaseModel

import valuegym
from valuegym.cli.commands import app
from valuegym.cli.flags import Setting, settings_of
from valuegym.cli.help import OWN_GROUP
from valuegym.core.errors import flag

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- Written by `make docs`. Edit the code, not this page. -->"
# Of a class whose other members are valuegym's own.
PUBLIC_MEMBERS = {"Session": ("has_ended", "history", "ask", "step")}


def commands_page() -> Iterator[str]:
    yield from ("# Commands", NOTICE)
    yield "Each flag is also a keyword of [the function of the same name](api.md), with underscores for dashes."
    yield "`valuegym COMMAND --help` lists the usual flags, and `--help-all` every one."
    described: dict[tuple[str, ...], str] = {}
    for name, command in typer.main.get_command(app).commands.items():
        yield from (f"## {name}", command.help)
        for group, rows in _rows_by_group(name, command.with_flags()).items():
            first = described.setdefault(tuple(rows), name)
            if first != name and len(rows) > 3:
                yield f"**{group}**: as for [{first}](#{first})."
            else:
                yield "\n".join([f"| {group} | |", "|---|---|", *rows])


def _rows_by_group(name: str, command: Any) -> dict[str, list[str]]:
    function = getattr(valuegym, "import_run" if name == "import" else name)
    settings = {setting.name: setting for setting in settings_of(function.options)}
    groups: dict[str, list[str]] = {}
    for parameter in command.params:
        setting = settings.get(parameter.name)
        if setting:
            written = setting.name.upper() if setting.is_positional else flag(setting.name)
            groups.setdefault(setting.group, []).append(f"| `{written}` | {_described(setting)} |")
        elif parameter.name != "help_all":  # a flag of the command line alone
            groups[OWN_GROUP].append(f"| `{parameter.opts[0]}` | {parameter.help} |")
    return groups


def _described(setting: Setting) -> str:
    sentences = [setting.description]
    if typing.get_origin(setting.type) is Literal:
        sentences.append(f"One of {', '.join(f'`{choice}`' for choice in get_args(setting.type))}.")
    if setting.shown_default:
        sentences.append(f"Default: `{setting.shown_default}`.")
    if setting.is_required and not setting.is_positional:
        sentences.append("Required.")
    return " ".join(sentences)


def api_page() -> Iterator[str]:
    yield from ("# Python API", NOTICE, "All that `valuegym` exports. Nothing else is public.")
    exports = {name: getattr(valuegym, name) for name in valuegym.__all__}
    commands = typer.main.get_command(app).commands
    yield "## Functions"
    for name, function in exports.items():
        if inspect.isfunction(function):
            yield from (f"### {name}", f"`{name}{_signature(function)}`", inspect.getdoc(function))
            command = name.removesuffix("_run")
            if command in commands:
                yield f"Its settings are those of [`valuegym {command}`](commands.md#{command})."
            elif hasattr(function, "options"):
                rows = [f"| `{each.name}` | {_described(each)} |" for each in settings_of(function.options)]
                yield "\n".join(["| Setting | |", "|---|---|", *rows])
    yield "## Classes"
    for name, kind in exports.items():
        if inspect.isclass(kind):
            yield from (f"### {name}", inspect.cleandoc(kind.__doc__))
            rows = [*_fields(kind), *_members(kind)]
            if rows:
                yield "\n".join(["| | |", "|---|---|", *rows])


def _fields(kind: type) -> Iterator[str]:
    if issubclass(kind, BaseModel):
        hints = {name: info.annotation for name, info in kind.model_fields.items()}
    else:
        hints = {name: hint for name, hint in inspect.get_annotations(kind).items() if not name.startswith("_")}
    for name, hint in hints.items():
        yield f"| `{name}` | `{_cell(_type(hint))}` |"


def _members(kind: type) -> Iterator[str]:
    for name in PUBLIC_MEMBERS.get(kind.__name__, vars(kind)):
        member = vars(kind)[name]
        if name.startswith("_") or not (isinstance(member, property) or inspect.isfunction(member)):
            continue
        if member.__doc__:
            prefix = "async " if inspect.iscoroutinefunction(member) else ""
            written = name if isinstance(member, property) else f"{prefix}{name}{_signature(member)}"
            yield f"| `{_cell(written)}` | {_cell(' '.join(member.__doc__.split()))} |"


def _signature(function: Any) -> str:
    """With the required parameters, and the optional ones unless they are a command's many settings."""
    signature = inspect.signature(function)
    takes_settings = hasattr(function, "options")
    shown = []
    for parameter in signature.parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in shown:
            shown.append("*")
        if parameter.name != "self" and (parameter.default is parameter.empty or not takes_settings):
            shown.append(str(parameter.replace(annotation=parameter.empty)))
    if takes_settings and "*" in shown:
        shown = [*(shown[:-1] if shown[-1] == "*" else shown), "**settings"]
    return f"({', '.join(shown)}) -> {_type(signature.return_annotation)}"


def _type(hint: Any) -> str:
    """As it would be written, whichever Python prints it."""
    origin, arguments = typing.get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _type(arguments[0])
    if origin is Literal:
        return " | ".join(map(repr, arguments))
    if origin in (typing.Union, type(int | str)):
        return " | ".join(map(_type, arguments))
    if origin:
        return f"{origin.__name__}[{', '.join(map(_type, arguments))}]"
    names = {None: "None", type(None): "None", Ellipsis: "..."}
    return names.get(hint) or getattr(hint, "__name__", str(hint)).removeprefix("valuegym.")


def _cell(text: str) -> str:
    return text.replace("|", "\\|")


def pages() -> dict[Path, str]:
    paragraphs = {"commands.md": commands_page(), "api.md": api_page()}
    return {FOLDER / name: "\n\n".join(each) + "\n" for name, each in paragraphs.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
