"""The programs that valuegym knows by name: the Agents SDK, Claude Code, Codex and OpenClaw."""

import importlib.metadata
import json
import site
import sys
from pathlib import Path

from ...core.errors import InputError
from .program import KEY, PATIENCE_SECONDS, Assignment, Launch, ProgramHarness
from .proxy import ChatProxy, MessagesProxy, ResponsesProxy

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


SWITCHES = (
    *("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"),
    "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS",  # the proxy passes on no beta headers
    *("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "CLAUDE_CODE_DISABLE_AUTO_MEMORY"),
    "CLAUDE_CODE_DISABLE_ATTACHMENTS",  # or an @path in a task would be read from this machine
    "DISABLE_COMPACT",  # its request for a summary offers the tools, so the summary would pass for a step
)


class ClaudeCode(ProgramHarness):
    program, install = "claude", "Install it: npm install -g @anthropic-ai/claude-code"
    proxy, tool_prefix = MessagesProxy(), "mcp__env__"
    quiet_environment = dict.fromkeys(SWITCHES, "1")

    def launch(self, assignment: Assignment) -> Launch:
        home, patience = assignment.home, str(PATIENCE_SECONDS * 1000)
        prompt = f"/{assignment.skill.name} {assignment.task}" if assignment.skill else assignment.task
        arguments = [
            *("--print", "--model", assignment.model, "--no-session-persistence", "--setting-sources", "user"),
            *("--append-system-prompt-file", str(home / "system.txt")),
            *("--mcp-config", str(home / "mcp.json"), "--strict-mcp-config"),
            *("--tools", "", "--allowedTools", "mcp__env", "--permission-mode", "dontAsk", "--", prompt),
        ]
        files = {
            "system.txt": assignment.system,
            "mcp.json": json.dumps({"mcpServers": {"env": {"type": "http", "url": assignment.mcp_url}}}),
            ".claude/settings.json": json.dumps({"disableSkillShellExecution": True, "disableAllHooks": True}),
        }
        environment = {"ANTHROPIC_BASE_URL": assignment.url, "ANTHROPIC_API_KEY": KEY, "ENABLE_TOOL_SEARCH": "false"}
        environment |= dict.fromkeys(("API_TIMEOUT_MS", "MCP_TIMEOUT", "MCP_TOOL_TIMEOUT"), patience)
        return Launch(arguments, files | assignment.skill_files(".claude/skills"), environment)


# For names that it knows, Codex hides MCP tools behind a search or a code tool. The proxy sends the real name.
MODEL = "model"
FEATURES_OFF = (
    *("shell_tool", "unified_exec", "view_image", "goals", "apps", "plugins", "image_generation", "sleep_tool"),
    *("daemon_auto_start", "daemon_updates", "omit_skill_descriptions"),
)
SWITCHED_OFF = (
    *("check_for_update_on_startup", "analytics.enabled", "feedback.enabled", "agents.enabled"),
    *("skills.bundled.enabled", "tools.experimental_request_user_input.enabled"),
    *(f"features.{name}" for name in FEATURES_OFF),
)


class Codex(ProgramHarness):
    program, install = "codex", "Install it: npm install -g @openai/codex"
    proxy, tool_prefix = ResponsesProxy(), "mcp__env__"
    hidden_tools = ("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource")

    def launch(self, assignment: Assignment) -> Launch:
        settings = dict.fromkeys(SWITCHED_OFF, False) | {
            "model": MODEL,
            "developer_instructions": assignment.system,
            "approval_policy": "never",
            "sandbox_mode": "read-only",
            "web_search": "disabled",
            "project_doc_max_bytes": 0,
            "model_provider": "proxy",
            "model_providers.proxy.name": "proxy",
            "model_providers.proxy.base_url": assignment.base_url,
            "model_providers.proxy.env_key": "PROXY_KEY",
            "model_providers.proxy.wire_api": "responses",
            "model_providers.proxy.stream_idle_timeout_ms": PATIENCE_SECONDS * 1000,
            "mcp_servers.env.url": assignment.mcp_url,
            "mcp_servers.env.required": True,
            # Or it sends a reply's calls one at a time, in no set order, and each that is early has to wait.
            "mcp_servers.env.supports_parallel_tool_calls": True,
            "mcp_servers.env.default_tools_approval_mode": "approve",
            "mcp_servers.env.startup_timeout_sec": PATIENCE_SECONDS,
            "mcp_servers.env.tool_timeout_sec": PATIENCE_SECONDS,
        }
        config = "".join(f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in settings.items())
        prompt = f"${assignment.skill.name} {assignment.task}" if assignment.skill else assignment.task
        return Launch(
            ["exec", "--strict-config", "--skip-git-repo-check", "--ephemeral", "--", prompt],
            {".codex/config.toml": config} | assignment.skill_files(".agents/skills"),
            {"PROXY_KEY": KEY},
        )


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
