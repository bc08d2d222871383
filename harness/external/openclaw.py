"""OpenClaw."""

import json

from .program import KEY, PATIENCE_SECONDS, Assignment, Launch, ProgramHarness
from .proxies.chat import ChatProxy


class OpenClaw(ProgramHarness):
    program, install = "openclaw", "Install it, with Node 24.16 or later: npm install -g openclaw"
    proxy, tool_prefix = ChatProxy(), "env__"
    quiet_environment = {"OPENCLAW_NO_AUTO_UPDATE": "1"}

    def launch(self, assignment: Assignment) -> Launch:
        home = assignment.home
        provider = {
            "baseUrl": assignment.base_url,
            "apiKey": KEY,
            "api": "openai-completions",
            "timeoutSeconds": PATIENCE_SECONDS,
            "models": [{"id": "model", "name": "model"}],
        }
        config = {
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "plugins": {"enabled": False},
            "models": {"catalogRefresh": {"enabled": False}, "providers": {"proxy": provider}},
            "mcp": {"servers": {"env": {"url": assignment.mcp_url, "transport": "streamable-http"}}},
            "tools": {"toolSearch": False, "allow": ["env__*"]},
        }
        arguments = [
            *("agent", "exec", assignment.task, "--config", str(home / "openclaw.json"), "--model", "proxy/model"),
            *("--code-mode", "direct", "--state-dir", str(home / "tmp"), "--timeout", str(PATIENCE_SECONDS)),
        ]
        # It shows skills only to an agent that may read files, so the instructions join those of the workspace.
        return Launch(arguments, {"openclaw.json": json.dumps(config), "work/AGENTS.md": assignment.system_with_skill})
