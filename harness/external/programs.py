"""The programs that valuegym knows by name: the settings of each, and how it words a command's result."""

import dataclasses
import importlib.metadata
import json
import site
import sys
from pathlib import Path

from ...core.errors import InputError
from .confinement import Installation
from .own_tools import Dialect
from .program import KEY, PATIENCE_SECONDS, Assignment, Launch, ProgramHarness
from .proxy import ChatProxy, MessagesProxy, ResponsesProxy

SCRIPT = Path(__file__).with_name("agents_script.py")


class AgentsSdk(ProgramHarness):
    program, install = sys.executable, "Install it: pip install '.[harnesses]'."
    proxy = ChatProxy()
    quiet_environment = {"OPENAI_AGENTS_DISABLE_TRACING": "1"}
    mounts = (SCRIPT, *filter(Path.exists, [Path(site.getusersitepackages())]))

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
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS",  # or an @path in a task would be read from this machine
    "DISABLE_COMPACT",  # its request for a summary offers the tools, so the summary would pass for a step
)


class ClaudeCode(ProgramHarness):
    program, install = "claude", "Install it: npm install -g @anthropic-ai/claude-code"
    proxy, tool_prefix = MessagesProxy(), "mcp__env__"
    quiet_environment = dict.fromkeys(SWITCHES, "1")
    has_own_tools = True
    dialect = Dialect(
        results=(r"Exit code (?P<code>\d+)\n?(?P<output>.*)",),
        plain_result=r"(?!<tool_use_error>)(?P<code>)(?P<output>.*)",
    )

    def launch(self, assignment: Assignment) -> Launch:
        home, patience = assignment.home, str(PATIENCE_SECONDS * 1000)
        prompt = f"/{assignment.skill.name} {assignment.task}" if assignment.skill else assignment.task
        arguments = [
            *("--print", "--model", assignment.model, "--no-session-persistence", "--strict-mcp-config"),
            *("--append-system-prompt-file", str(home / "system.txt")),
        ]
        if assignment.has_own_tools:  # `project` has it read the repository's CLAUDE.md
            arguments += ["--setting-sources", "user,project", "--tools", "Bash,Read,Edit,Write,Glob,Grep"]
            arguments += ["--permission-mode", "bypassPermissions"]
        else:
            arguments += ["--setting-sources", "user", "--tools", "", "--mcp-config", str(home / "mcp.json")]
            arguments += ["--allowedTools", "mcp__env", "--permission-mode", "dontAsk"]
        files = {
            "system.txt": assignment.system,
            ".claude/settings.json": json.dumps({"disableSkillShellExecution": True, "disableAllHooks": True}),
        }
        if not assignment.has_own_tools:
            files["mcp.json"] = json.dumps({"mcpServers": {"env": {"type": "http", "url": assignment.mcp_url}}})
        environment = {"ANTHROPIC_BASE_URL": assignment.url, "ANTHROPIC_API_KEY": KEY, "ENABLE_TOOL_SEARCH": "false"}
        environment |= dict.fromkeys(("API_TIMEOUT_MS", "MCP_TIMEOUT", "MCP_TOOL_TIMEOUT"), patience)
        environment |= {} if assignment.has_own_tools else {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"}
        return Launch([*arguments, "--", prompt], files | assignment.skill_files(".claude/skills"), environment)


# For names that it knows, Codex hides MCP tools behind a search or a code tool. The proxy sends the real name.
MODEL = "model"
FEATURES_OFF = (
    *("view_image", "goals", "apps", "plugins", "image_generation", "sleep_tool"),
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
    has_own_tools = True
    dialect = Dialect(
        {"write_stdin": "bash"},
        (
            r"(?:[^\n]*\n){0,3}?Process exited with code (?P<code>-?\d+)\n.*?Output:\n(?P<output>.*)",
            r"(?:[^\n]*\n){0,3}?(?P<output>Process running with session ID .*)",
        ),
        r"(?:[^\n]*\n){0,3}?Output:\n(?P<code>)(?P<output>.*)",  # of a patch, which it applies itself
    )

    def launch(self, assignment: Assignment) -> Launch:
        settings = dict.fromkeys(SWITCHED_OFF, False) | {
            "model": MODEL,
            "developer_instructions": assignment.system,
            "approval_policy": "never",
            "sandbox_mode": "danger-full-access",  # its own sandbox cannot start inside ours
            "web_search": "disabled",
            "model_provider": "proxy",
            "model_providers.proxy.name": "proxy",
            "model_providers.proxy.base_url": assignment.base_url,
            "model_providers.proxy.env_key": "PROXY_KEY",
            "model_providers.proxy.wire_api": "responses",
            "model_providers.proxy.stream_idle_timeout_ms": PATIENCE_SECONDS * 1000,
        }
        by_mcp = {
            "features.shell_tool": False,
            "features.unified_exec": False,
            "sandbox_mode": "read-only",
            "project_doc_max_bytes": 0,
            "mcp_servers.env.url": assignment.mcp_url,
            "mcp_servers.env.required": True,
            # Or it sends a reply's calls one at a time, in no set order, and each that is early has to wait.
            "mcp_servers.env.supports_parallel_tool_calls": True,
            "mcp_servers.env.default_tools_approval_mode": "approve",
            "mcp_servers.env.startup_timeout_sec": PATIENCE_SECONDS,
            "mcp_servers.env.tool_timeout_sec": PATIENCE_SECONDS,
        }
        settings |= {} if assignment.has_own_tools else by_mcp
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
    has_own_tools = True
    quiet_environment = {"OPENCLAW_NO_AUTO_UPDATE": "1", "OPENCLAW_CHILD_OOM_SCORE_ADJ": "0"}  # /proc is read-only
    dialect = Dialect(
        results=(
            r"(?P<output>.*)\(Command exited with code (?P<code>\d+)\)\s*",
            r"(?P<output>Command (?:still running|timed out|aborted).*)",
        ),
        plain_result=r"(?P<code>)(?P<output>.*)",
    )

    def launch(self, assignment: Assignment) -> Launch:
        home = assignment.home
        provider = {
            "baseUrl": assignment.base_url,
            "apiKey": KEY,
            "api": "openai-completions",
            "timeoutSeconds": PATIENCE_SECONDS,
            "models": [{"id": "model", "name": "model"}],
        }
        config: dict[str, object] = {
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "plugins": {"enabled": False},
            "models": {"catalogRefresh": {"enabled": False}, "providers": {"proxy": provider}},
        }
        if assignment.has_own_tools:
            config["tools"] = {"toolSearch": False, "allow": ["exec", "process", "read", "write", "edit"]}
        else:
            config["mcp"] = {"servers": {"env": {"url": assignment.mcp_url, "transport": "streamable-http"}}}
            config["tools"] = {"toolSearch": False, "allow": ["env__*"]}
        arguments = [
            *("agent", "exec", assignment.task, "--config", str(home / "openclaw.json"), "--model", "proxy/model"),
            *("--code-mode", "direct", "--state-dir", str(home / "tmp"), "--timeout", str(PATIENCE_SECONDS)),
        ]
        if assignment.has_own_tools:  # the workspace's AGENTS.md is the case's own
            arguments[2] = assignment.prompt
            return Launch(arguments, {"openclaw.json": json.dumps(config)})
        # It shows skills only to an agent that may read files, so the instructions join those of the workspace.
        return Launch(arguments, {"openclaw.json": json.dumps(config), "work/AGENTS.md": assignment.system_with_skill})


class OpenCode(ProgramHarness):
    program, install = "opencode", "Install ripgrep, and then: npm install -g opencode-ai"
    proxy, tool_prefix = ChatProxy(), "env_"
    quiet_environment = dict.fromkeys(("OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_DEFAULT_PLUGINS"), "1")
    speaks_acp = has_own_tools = True
    helpers = ("rg",)

    def launch(self, assignment: Assignment) -> Launch:
        options: dict[str, object] = {"baseURL": assignment.base_url, "apiKey": KEY}
        options |= dict.fromkeys(("timeout", "headerTimeout", "chunkTimeout"), False)
        own = {"*": "allow", "webfetch": "deny", "question": "deny"}
        config = dict.fromkeys(("autoupdate", "snapshot", "lsp", "formatter"), False) | {
            "model": f"proxy/{MODEL}",
            "provider": {"proxy": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {MODEL: {}}}},
            "share": "disabled",
            "agent": {"title": {"disable": True}},
            "instructions": [str(assignment.home / "system.md")],
            "permission": own if assignment.has_own_tools else {"*": "deny", "env_*": "allow"},
        }
        files = {".config/opencode/opencode.json": json.dumps(config), "system.md": assignment.system_with_skill}
        unpacked = {"BUN_TMPDIR": str(assignment.home / "tmp")}  # its libraries, which would take 13 MB of /tmp
        return Launch(["acp", "--pure"], files, unpacked, assignment.task)


class QwenCode(ProgramHarness):
    program, install = "qwen", "Install it, with Node 22 or later: npm install -g @qwen-code/qwen-code"
    proxy, tool_prefix = ChatProxy(), "mcp__env__"
    hidden_tools = ("(?!mcp__env__).*",)
    speaks_acp = has_own_tools = True
    dialect = Dialect(
        results=(
            r"(?:Command|Directory): .*?\nOutput(?: \(.*?\))?: (?P<output>.*)"
            r"\n(?:Execution )?Error: .*?\nExit Code: (?P<code>-?\d+)\n.*",
        ),
        plain_result=r"(?!Blocked: |params |Command rejected|Directory |File \S+ has not been read)(?P<output>.*)",
    )

    def installation(self, executable: str) -> Installation:
        """Its launcher, and Node's optimizer of WebAssembly, would take six times the memory."""
        found = super().installation(executable)
        *node, script = found.command
        if node and (main := Path(script).with_name("cli.js")).is_file():
            return dataclasses.replace(found, command=[*node, "--liftoff-only", str(main)])
        return found

    def launch(self, assignment: Assignment) -> Launch:
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "ui": {"enableFollowupSuggestions": False},
            "memory": dict.fromkeys(("enableManagedAutoMemory", "enableManagedAutoDream", "enableAutoSkill"), False),
            "model": {"generationConfig": {"timeout": PATIENCE_SECONDS * 1000}},
            "tools": {
                "visible": [self.tool_prefix + name for name in assignment.tools],
                "disabled": ["web_fetch", "ask_user_question", "agent"],  # its subagents outlast its answer
            },
        }
        environment = {"OPENAI_BASE_URL": assignment.base_url, "OPENAI_API_KEY": KEY, "OPENAI_MODEL": MODEL}
        return Launch(
            ["--acp", "--approval-mode", "yolo", f"--append-system-prompt={assignment.system_with_skill}"],
            {".qwen/settings.json": json.dumps(settings)},
            environment | {"QWEN_CODE_LEGACY_MCP_BLOCKING": "1"},  # or its first request would lack MCP's tools
            assignment.task,
        )


class MiniSweAgent(ProgramHarness):
    program, install = "mini", "Install it: pipx install mini-swe-agent"
    proxy = ChatProxy()
    version_arguments = ("--help",)  # whose first line has it
    quiet_environment = {
        "MSWEA_CONFIGURED": "true",
        "MSWEA_COST_TRACKING": "ignore_errors",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }
    speaks_mcp, has_own_tools = False, True
    dialect = Dialect(last_command="COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")

    def launch(self, assignment: Assignment) -> Launch:
        arguments = [
            *("--yolo", "--exit-immediately", "--cost-limit", "0", "--model", f"openai/{MODEL}"),
            *("--config", "mini.yaml", "--config", f"model.model_kwargs.timeout={PATIENCE_SECONDS}"),
            *("--output", str(assignment.home / "log.json"), f"--task={assignment.prompt}"),
        ]
        return Launch(arguments, environment={"OPENAI_BASE_URL": assignment.base_url, "OPENAI_API_KEY": KEY})
