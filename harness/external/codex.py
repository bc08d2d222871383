"""OpenAI's Codex."""

import json

from .program import KEY, PATIENCE_SECONDS, Assignment, Launch, ProgramHarness
from .proxies.responses import ResponsesProxy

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
