"""Finds the harness that --harness names."""

from collections.abc import Callable, Mapping

from ..core.errors import InputError, suggest
from ..core.options import PromptOptions
from ..core.plugins import PlugInGroup
from ..core.prompts import load_prompts
from .external.agents_sdk import AgentsSdk
from .external.claude_code import ClaudeCode
from .external.codex import Codex
from .external.command import Command
from .external.openclaw import OpenClaw
from .external.program import ProgramHarness
from .options import HarnessOptions
from .react import Noop, Plan, React
from .session import Harness
from .text import TextCalls

HARNESSES = PlugInGroup("harness", "valuegym.harnesses", "act", "session")
LOOPS: dict[str, type[React | TextCalls | Plan | Noop]] = {
    "react": React,
    "text": TextCalls,
    "plan": Plan,
    "noop": Noop,
}
PROGRAMS: dict[str, Callable[[HarnessOptions], ProgramHarness]] = {
    "openai-agents": AgentsSdk,
    "codex": Codex,
    "claude-code": ClaudeCode,
    "openclaw": OpenClaw,
}


def load_harness(
    options: HarnessOptions, prompts: PromptOptions, kept: Mapping[str, str] = {}
) -> tuple[str, Harness | ProgramHarness]:
    """The harness, with the name under which the run records it."""
    name = str(options.harness)
    if name in LOOPS:
        loop = LOOPS[name]
        return name, loop(load_prompts(loop.prompt_names, prompts, kept))
    if name in PROGRAMS:
        return name, PROGRAMS[name](options)
    if name.endswith(".toml"):
        command = Command(options)
        return command.name, command
    if name == "command":
        raise InputError("Describe the command in a TOML file, and name that: --harness FILE.toml.")
    if name in HARNESSES.installed or ":" in name:
        return name, HARNESSES.load(name)
    known = suggest(name, [*LOOPS, *PROGRAMS, *HARNESSES.installed])
    raise InputError(f"There is no harness {name}. {known} Or name a module:Class, or a command's FILE.toml.")
