"""Finds the harness that --harness names."""

import inspect
from collections.abc import Callable
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from ..core.errors import InputError, suggest
from ..core.prompts import load_prompt
from .external.agents_sdk import AgentsSdk
from .external.claude_code import ClaudeCode
from .external.codex import Codex
from .external.command import Command
from .external.openclaw import OpenClaw
from .options import AgentOptions
from .react import Noop, Plan, React
from .session import Harness
from .text import TextCalls

GROUP = "valuegym.harnesses"
LOOPS: dict[str, type[React | TextCalls | Plan | Noop]] = {
    "react": React,
    "text": TextCalls,
    "plan": Plan,
    "noop": Noop,
}
PROGRAMS: dict[str, Callable[[AgentOptions], Harness]] = {
    "openai-agents": AgentsSdk,
    "codex": Codex,
    "claude-code": ClaudeCode,
    "openclaw": OpenClaw,
}


def load_harness(options: AgentOptions, prompts: str | Path | None) -> tuple[str, Harness]:
    """The harness, with the name under which the run records it."""
    name = str(options.harness)
    if loop := LOOPS.get(name):
        return name, loop({each: load_prompt(each, prompts) for each in loop.prompt_names})
    if name in PROGRAMS:
        return name, PROGRAMS[name](options)
    if name.endswith(".toml"):
        command = Command(options)
        return command.name, command
    if name == "command":
        raise InputError("Describe the command in a TOML file, and name that: --harness FILE.toml.")
    return name, _plug_in(name)


def _plug_in(name: str) -> Harness:
    installed = {entry.name: entry for entry in entry_points(group=GROUP)}
    if name not in installed and ":" not in name:
        known = suggest(name, [*LOOPS, *PROGRAMS, *installed])
        raise InputError(f"There is no harness {name}. {known} Or name a module:Class, or a command's FILE.toml.")
    try:
        harness: Harness = installed.get(name, EntryPoint(name, name, GROUP)).load()()
    except Exception as error:  # a plug-in can raise anything
        raise InputError(
            f"--harness {name} could not be loaded: {type(error).__name__}: {error}. "
            "It should be a class that Python can import, and make without arguments."
        ) from None
    has_version = isinstance(getattr(harness, "version", None), str)
    if not (has_version and inspect.iscoroutinefunction(getattr(harness, "act", None))):
        raise InputError(f"{name} is not a harness. Give it a `version` string and `async def act(self, session)`.")
    return harness
