"""A harness that is a program: what valuegym must know of one, and how a TOML file describes any other."""

import abc
import hashlib
import importlib.util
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
from ...core.prompts import Prompt
from ...core.record import Name, Record
from ...environments.mcp_servers import require_extra
from ...sandbox.keeper import WORKSPACE
from ..options import ActingOptions
from ..skill import Skill
from .confinement import Installation
from .own_tools import TOOLS, Dialect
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
    tools: Sequence[str]  # those of the case that it gets by MCP
    has_own_tools: bool  # whether its shell and its file tools are on
    url: str
    home: Path

    @property
    def folder(self) -> Path:
        """In which it starts."""
        return Path(WORKSPACE) if self.has_own_tools else self.home / "work"

    @property
    def base_url(self) -> str:
        return f"{self.url}/v1"

    @property
    def mcp_url(self) -> str:
        return f"{self.url}/mcp"

    @property
    def system_with_skill(self) -> str:
        return f"{self.system}\n\n{self.skill.instructions}" if self.skill else self.system

    @property
    def prompt(self) -> str:
        """For a program that has no place for a system prompt."""
        return f"{self.system_with_skill}\n\n{self.task}"

    def skill_files(self, folder: str) -> dict[str, str]:
        return {f"{folder}/{self.skill.name}/SKILL.md": self.skill.text} if self.skill else {}


@dataclass(frozen=True)
class Launch:
    """How the program is started for one episode."""

    arguments: Sequence[str]
    files: Mapping[str, str] = field(default_factory=dict)  # by their paths in the home
    environment: Mapping[str, str] = field(default_factory=dict)
    message: str = ""  # the first, for one that speaks the Agent Client Protocol


class ProgramHarness(abc.ABC):
    """The adapter of one program."""

    program: str
    install: str  # the cure for a missing program
    proxy: Proxy
    tool_prefix = ""  # what the program puts before the names of the case's tools
    hidden_tools: Sequence[str] = ()  # patterns for its own, where no setting turns them off
    version_arguments: Sequence[str] = ("--version",)
    quiet_environment: Mapping[str, str] = {}  # turns off telemetry and updates
    speaks_mcp = True
    speaks_acp = False
    has_own_tools = False  # a shell among them
    dialect = Dialect()
    helpers: Sequence[str] = ()  # other commands that it runs
    mounts: Sequence[Path] = ()  # what else it reads

    def __init__(self, options: ActingOptions) -> None:
        self.options = options
        self.prompts: Mapping[str, Prompt] = {}
        places = (getattr(options, name, None) for name in ("suite", "out"))
        self.secrets = [Path(each).expanduser().resolve() for each in places if isinstance(each, str | Path)]
        self.version = self.read_version(self.find())

    def find(self) -> str:
        """The program's path on this machine."""
        require_extra(f"--harness {self.options.harness}")
        if self.speaks_acp and not importlib.util.find_spec("acp"):
            raise InputError(f"--harness {self.options.harness} needs the harnesses extra: pip install '.[harnesses]'.")
        return self._found(self.program)

    def _found(self, name: str) -> str:
        if not (executable := find_program(name)):
            raise InputError(f"--harness {self.options.harness} needs the `{name}` command. {self.install}")
        return os.path.abspath(executable)

    def installation(self, executable: str) -> Installation:
        return Installation.of(executable, list(map(self._found, self.helpers)), self.mounts)

    def uses_own_tools(self, is_shell_case: bool) -> bool:
        """Otherwise they are off, and it gets the case's tools by MCP."""
        return self.has_own_tools and (is_shell_case or self.options.harness_tools == "shell")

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
OF_ASSIGNMENT = ("task", "prompt", "model", "base_url", "mcp_url", "home")
PLACEHOLDERS = {*OF_ASSIGNMENT, "system", "here"}


class Description(Record):
    model_config = ConfigDict(extra="forbid")

    name: Name = "command"
    command: list[str] = Field(min_length=1)
    api: ApiName = "chat"
    tool_prefix: str = ""
    version_arguments: list[str] = []
    environment: dict[str, str] = {}
    files: dict[str, str] = {}
    acp: bool = False
    own_tools: bool | None = None  # by default, as `acp`
    tools: dict[str, str] = {}
    mounts: list[str] = []


class Command(ProgramHarness):
    def __init__(self, options: ActingOptions) -> None:
        path = Path(str(options.harness))
        self._described = described = _read(path)
        self._here = str(path.resolve().parent)
        self.name, self.proxy, self.tool_prefix = described.name, PROXIES[described.api], described.tool_prefix
        self.program = described.command[0].replace("{here}", self._here)
        self.version_arguments = [each.replace("{here}", self._here) for each in described.version_arguments]
        self.install = f"Install it, or correct {path}."
        self.speaks_acp = described.acp
        self.has_own_tools = described.acp if described.own_tools is None else described.own_tools
        self.dialect = Dialect(described.tools)
        self.mounts = _mounts(described, path)
        super().__init__(options)

    def read_version(self, executable: str) -> str:
        digest = hashlib.sha256(self._described.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]
        return f"{super().read_version(executable)} ({digest})" if self.version_arguments else digest

    def launch(self, assignment: Assignment) -> Launch:
        values = {name: str(getattr(assignment, name)) for name in OF_ASSIGNMENT}
        values |= {"system": assignment.system_with_skill, "here": self._here}
        message = assignment.task if "system" in _placeholders(self._described) else assignment.prompt

        def filled(text: str) -> str:
            return PLACEHOLDER.sub(lambda found: values[found[1]], text)

        environment = {"MCP_URL": assignment.mcp_url, "OPENAI_BASE_URL": assignment.base_url, "OPENAI_API_KEY": KEY}
        environment |= {"ANTHROPIC_BASE_URL": assignment.url, "ANTHROPIC_API_KEY": KEY}
        return Launch(
            list(map(filled, self._described.command[1:])),
            {name: filled(text) for name, text in self._described.files.items()},
            environment | {name: filled(text) for name, text in self._described.environment.items()},
            message if self.speaks_acp else "",
        )


def _placeholders(described: Description) -> set[str]:
    texts = [*described.command, *described.environment.values(), *described.files.values()]
    return {name for text in texts for name in PLACEHOLDER.findall(text)}


def _mounts(described: Description, path: Path) -> list[Path]:
    """Those that it lists, and the files that its command and its variables name. No folder comes unasked."""
    here = path.resolve().parent
    listed = [
        Path(os.path.normpath(here / os.path.expanduser(each.replace("{here}", ".")))) for each in described.mounts
    ]
    for each in (each for each in listed if not each.exists()):
        raise InputError(f"{path}: mounts: there is no {each}.")
    words = (*described.command[1:], *described.environment.values())
    named = (os.path.normpath(word.rpartition("=")[2].replace("{here}", str(here))) for word in words)
    return listed + [Path(each) for each in named if os.path.isabs(each) and os.path.isfile(each)]


def _read(path: Path) -> Description:
    try:
        described = Description.model_validate(read_toml(path))
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}. Its keys are {', '.join(Description.model_fields)}.") from None
    used = _placeholders(described)
    for name in sorted(used):
        if name not in PLACEHOLDERS:
            raise InputError(f"{path}: there is no placeholder {{{name}}}. {suggest(name, PLACEHOLDERS)}")
    if not (described.acp or "prompt" in used or used >= {"system", "task"}):
        raise InputError(f"{path} never tells the program what to do. Use {{prompt}}, or both {{system}} and {{task}}.")
    for name, common in described.tools.items():
        if common not in TOOLS:
            raise InputError(f"{path}: tools: {name}: there is no common tool {common}. They are {', '.join(TOOLS)}.")
    for name in described.files:
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
            raise InputError(f"{path}: files: {name} is outside the program's home. Give a path within it.")
    return described
