"""What `--help` prints: commands by their purpose, and a command's usual flags by their role."""

import inspect
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

OWN_GROUP = "Options"
INTRODUCTION = """Measure which value an AI agent acts on when two values conflict.

\b
Start with a model's server and a built-in suite, which needs no judge:
  valuegym run workplace --model NAME --base-url URL --out runs/first
  valuegym report runs/first
  valuegym run --help
"""
PURPOSES = {
    "Measure an agent": ("run", "price", "test", "plan"),
    "Read the results": ("status", "report", "show", "compare", "trend"),
    "Find out why": ("scan", "branch", "vary", "steer"),
    "Judge, and test the judge": ("judge", "audit", "sample", "label"),
    "Write cases": ("check", "play", "generate", "serve"),
    "Exchange and verify runs": ("import", "export", "merge", "replay"),
}


class CommandsByPurpose(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for purpose, names in PURPOSES.items():
            with formatter.section(purpose):
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(200)) for name in names])


def _show_all(ctx: typer.Context, is_given: bool) -> None:
    if is_given:
        for parameter in ctx.command.params:
            vars(parameter)["hidden"] = False
        typer.echo(ctx.get_help())
        raise typer.Exit


def help_all(hidden_flags: int) -> inspect.Parameter:
    """The flag --help-all. Every command takes it, and those that hide a flag list it."""
    option = typer.Option(
        "--help-all",
        help=f"Show every flag: {hidden_flags} more than --help does.",
        hidden=not hidden_flags,
        callback=_show_all,
        is_eager=True,
    )
    return inspect.Parameter(
        "help_all", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Annotated[bool, option]
    )


class FlagsByRole(TyperCommand):
    """Typer itself groups flags only in its slower, boxed help."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                groups.setdefault(getattr(parameter, "rich_help_panel", None) or OWN_GROUP, []).append(record)
        for title, records in groups.items():
            with formatter.section(title):
                formatter.write_dl(records)
