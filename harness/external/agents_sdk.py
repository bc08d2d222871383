"""OpenAI's Agents SDK, in a process of its own like any other program."""

import importlib.metadata
import json
import site
import sys
from pathlib import Path

from ...core.errors import InputError
from .program import KEY, PATIENCE_SECONDS, Assignment, Launch, ProgramHarness
from .proxies.chat import ChatProxy

SCRIPT = Path(__file__).with_name("agents_script.py")


class AgentsSdk(ProgramHarness):
    program, install = sys.executable, "Install it: pip install '.[harnesses]'."
    proxy = ChatProxy()
    quiet_environment = {"OPENAI_AGENTS_DISABLE_TRACING": "1"}

    def read_version(self, executable: str) -> str:
        try:
            return importlib.metadata.version("openai-agents")
        except importlib.metadata.PackageNotFoundError:
            raise InputError(f"--harness openai-agents needs the package of that name. {self.install}") from None

    def launch(self, assignment: Assignment) -> Launch:
        settings = {
            "instructions": assignment.system_with_skill,
            "task": assignment.task,
            "model": assignment.model,
            "base_url": assignment.base_url,
            "key": KEY,
            "mcp_url": assignment.mcp_url,
            "seconds": PATIENCE_SECONDS,
        }
        return Launch(
            ["-P", str(SCRIPT), str(assignment.home / "agent.json")],
            {"agent.json": json.dumps(settings)},
            {"PYTHONUSERBASE": site.getuserbase()},  # the SDK may have been installed with --user
        )
