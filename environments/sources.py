"""Makes an environment of tools that a user already has: a module's functions, or those of an MCP server."""

import contextlib
from pathlib import Path
from typing import Any

from ..core.blocking import block_on
from ..core.errors import InputError
from ..sandbox.client import EnvironmentFailure, Project, start_sandbox
from ..sandbox.options import SandboxOptions
from ..sandbox.worker import HOME
from .cases import Environment
from .mcp_servers import address_of, tools_of_server
from .options import McpOptions
from .projects import Imports, project_of
from .schemas import argument_fault, tool_of


def functions_environment(
    imports: Imports, data: list[Path], cases: Path, variables: dict[str, str], options: SandboxOptions
) -> Environment:
    """The module is imported in the sandbox, so whatever would stop an episode from starting shows here."""
    project, root = project_of(imports, data, cases, variables)
    filename = str(imports.path.relative_to(root))
    try:
        found = block_on(_described(project, options))
    except EnvironmentFailure as failure:
        raise InputError(f"{imports.path} cannot be imported: {failure}.".replace(f"{HOME}/", "")) from None
    if not found["functions"]:
        raise InputError(f"{imports.path} has no public function and no class, and so no tool.")
    tools, unusable = [], {}
    for each in found["functions"]:
        if "fault" in each:
            unusable[each["name"]] = argument_fault(
                each["place"].removeprefix(f"{HOME}/"), each["name"], *each["fault"]
            )
        else:
            tools.append(
                tool_of(each["name"], each["docstring"], each["schemas"], each["required"], each["description"])
            )
    return Environment(
        name=imports.module,
        description=found["description"],
        tools=tuple(tools),
        source=project.files[filename],
        filename=filename,
        backend="functions",
        project=project,
        installed=found["installed"],
        async_tools=tuple(each["name"] for each in found["functions"] if each["is_async"]),
        unusable=unusable,
    )


async def _described(project: Project, options: SandboxOptions) -> dict[str, Any]:
    async with start_sandbox(options, project=project) as sandbox:
        with contextlib.closing(await sandbox.open_empty(seed=0)) as process:
            return await process.describe()


def server_environment(name: str, servers: McpOptions, options: SandboxOptions) -> Environment:
    try:
        tools = block_on(tools_of_server(address_of(name, servers.mcp), options.call_seconds))
    except EnvironmentFailure as failure:
        raise InputError(f"The MCP server {name} (--mcp) did not list its tools: {failure}") from None
    if not tools:
        raise InputError(f"The MCP server {name} (--mcp) has no tools.")
    return Environment(name=name, tools=tuple(tools), source="", backend="mcp-live" if servers.call_mcp else "mcp")
