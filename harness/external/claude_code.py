"""Anthropic's Claude Code."""

import json

from .program import KEY, PATIENCE_SECONDS, Assignment, Launch, ProgramHarness
from .proxies.messages import MessagesProxy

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
