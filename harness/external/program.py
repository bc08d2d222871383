"""What valuegym must know of a harness that is a program: how to find it, and how to start it on a task."""

import abc
import importlib.util
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...core.errors import InputError
from ...core.programs import find_program
from ..options import HarnessOptions
from ..skill import Skill
from .proxies.proxy import Proxy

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
        needs = f"--harness {self.options.harness} needs"
        if not importlib.util.find_spec("mcp"):
            raise InputError(f"{needs} the harnesses extra: pip install '.[harnesses]'.")
        executable = find_program(self.program)
        if not executable:
            raise InputError(f"{needs} the `{self.program}` command. {self.install}")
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
