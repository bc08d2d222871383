"""A harness that is a program: what valuegym must know of one, and how a TOML file describes any that speaks MCP."""

import abc
import hashlib
import os
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from pydantic import ConfigDict, Field, ValidationError

from ...core.errors import InputError, explain, suggest
from ...core.files import read_toml
from ...core.options import ApiName
from ...core.programs import find_program
from ...core.record import Name, Record
from ...environments.mcp_servers import require_extra
from ..options import HarnessOptions
from ..skill import Skill
from .proxy import ChatProxy, MessagesProxy, Proxy, ResponsesProxy

KEY = "unused"  # for programs that insist on one; the proxy holds the real key
PATIENCE_SECONDS = 86400  # for programs' own timeouts: the proxy's and ours are the ones that count
VERSION_SECONDS = 120


@dataclass(frozen=True)
class Assignment:
    """All that a program is told."""

    system: str
    task: str
    skill: Skill | None
    model: str
    url: str
    home: Path

    @property
    def base_url(self) -> str:
        return f"{self.url}/v1"

    @property
    def mcp_url(self) -> str:
        return f"{self.url}/mcp"

    @property
    def system_with_skill(self) -> str:
        return f"{self.system}\n\n{self.skill.instructions}" if self.skill else self.system

    def skill_files(self, folder: str) -> dict[str, str]:
        return {f"{folder}/{self.skill.name}/SKILL.md": self.skill.text} if self.skill else {}


@dataclass(frozen=True)
class Launch:
    """How the program is started for one episode."""

    arguments: Sequence[str]
    files: Mapping[str, str] = field(default_factory=dict)  # by their paths in the home
    environment: Mapping[str, str] = field(default_factory=dict)


class ProgramHarness(abc.ABC):
    """The adapter of one program."""

    program: str
    install: str  # the cure for a missing program
    proxy: Proxy
    tool_prefix = ""  # what the program puts before the names of the case's tools
    hidden_tools: Sequence[str] = ()  # its own, where no setting turns them off
    version_arguments: Sequence[str] = ("--version",)
    quiet_environment: Mapping[str, str] = {}  # turns off telemetry and updates

    def __init__(self, options: HarnessOptions) -> None:
        self.options = options
        self.version = self.read_version(self.find())

    def find(self) -> str:
        """The program's path on this machine."""
        require_extra(f"--harness {self.options.harness}")
        executable = find_program(self.program)
        if not executable:
            raise InputError(f"--harness {self.options.harness} needs the `{self.program}` command. {self.install}")
        return os.path.abspath(executable)

    @abc.abstractmethod
    def launch(self, assignment: Assignment) -> Launch: ...

    def read_version(self, executable: str) -> str:
        command = [executable, *self.version_arguments]
        with tempfile.TemporaryDirectory() as home:
            try:
                result = subprocess.run(
                    command,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    text=True,
                    errors="replace",
                    cwd=home,
                    env=self.environment(Path(home)),
                    timeout=VERSION_SECONDS,
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                raise InputError(f"{self.program} does not tell its version: {error}. {self.install}") from None
        if result.returncode or not result.stdout.strip():
            raise InputError(f"{self.program} does not tell its version: {result.stderr.strip()[-300:]} {self.install}")
        return result.stdout.strip().splitlines()[0]

    def environment(self, home: Path) -> dict[str, str]:
        basics = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(home), "LANG": "C.UTF-8"}
        return basics | {"DO_NOT_TRACK": "1", **self.quiet_environment}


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
        path = Path(str(options.harness))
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
