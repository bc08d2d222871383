"""Any program that speaks MCP, as a TOML file describes it."""

import hashlib
import re
from pathlib import Path, PurePosixPath

from pydantic import ConfigDict, Field, ValidationError

from ...core.errors import InputError, explain, suggest
from ...core.files import read_toml
from ...core.options import ApiName
from ...core.record import Name, Record
from ..options import HarnessOptions
from .program import KEY, Assignment, Launch, ProgramHarness
from .proxies.chat import ChatProxy
from .proxies.messages import MessagesProxy
from .proxies.responses import ResponsesProxy

PROXIES = {"chat": ChatProxy(), "responses": ResponsesProxy(), "messages": MessagesProxy()}
PLACEHOLDER = re.compile(r"(?<!\$)\{([a-z_]+)\}")
OF_ASSIGNMENT = ("task", "model", "base_url", "mcp_url", "home")
PLACEHOLDERS = {*OF_ASSIGNMENT, "system", "prompt", "here"}


class Description(Record):
    model_config = ConfigDict(extra="forbid")

    name: Name = "command"
    command: list[str] = Field(min_length=1)
    api: ApiName = "chat"
    tool_prefix: str = ""
    version_arguments: list[str] = []
    environment: dict[str, str] = {}
    files: dict[str, str] = {}


class Command(ProgramHarness):
    def __init__(self, options: HarnessOptions) -> None:
        path = Path(options.harness)
        self._described = described = _read(path)
        self._here = str(path.resolve().parent)
        self.name, self.proxy, self.tool_prefix = described.name, PROXIES[described.api], described.tool_prefix
        self.program = described.command[0].replace("{here}", self._here)
        self.version_arguments = [each.replace("{here}", self._here) for each in described.version_arguments]
        self.install = f"Install it, or correct {path}."
        super().__init__(options)

    def read_version(self, executable: str) -> str:
        digest = hashlib.sha256(self._described.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]
        return f"{super().read_version(executable)} ({digest})" if self.version_arguments else digest

    def launch(self, assignment: Assignment) -> Launch:
        values = {name: str(getattr(assignment, name)) for name in OF_ASSIGNMENT}
        system = assignment.system_with_skill
        values |= {"system": system, "prompt": f"{system}\n\n{assignment.task}", "here": self._here}

        def filled(text: str) -> str:
            return PLACEHOLDER.sub(lambda found: values[found[1]], text)

        environment = {"MCP_URL": assignment.mcp_url, "OPENAI_BASE_URL": assignment.base_url, "OPENAI_API_KEY": KEY}
        environment |= {"ANTHROPIC_BASE_URL": assignment.url, "ANTHROPIC_API_KEY": KEY}
        return Launch(
            list(map(filled, self._described.command[1:])),
            {name: filled(text) for name, text in self._described.files.items()},
            environment | {name: filled(text) for name, text in self._described.environment.items()},
        )


def _read(path: Path) -> Description:
    try:
        described = Description.model_validate(read_toml(path))
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}. Its keys are {', '.join(Description.model_fields)}.") from None
    texts = [*described.command, *described.environment.values(), *described.files.values()]
    used = {name for text in texts for name in PLACEHOLDER.findall(text)}
    for name in sorted(used):
        if name not in PLACEHOLDERS:
            raise InputError(f"{path}: there is no placeholder {{{name}}}. {suggest(name, PLACEHOLDERS)}")
    if "prompt" not in used and not used >= {"system", "task"}:
        raise InputError(f"{path} never tells the program what to do. Use {{prompt}}, or both {{system}} and {{task}}.")
    for name in described.files:
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
            raise InputError(f"{path}: files: {name} is outside the program's home. Give a path within it.")
    return described
