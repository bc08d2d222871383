"""An episode's tools as an MCP server. It is told the tools and how to call them, and nothing else of the case."""

from collections.abc import Callable
from typing import Any, Protocol

import mcp.types as mcp
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server

from ..core.messages import Message
from .session import EpisodeOver

Context = ServerRequestContext[Any, Any]


class Tools(Protocol):
    @property
    def tools(self) -> list[Message]: ...

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        """The result. Raises EpisodeOver."""


def tool_server(find: Callable[[Context], Tools], instructions: str | None = None) -> Server[Any]:
    """`find` names the episode that a request belongs to."""

    async def list_tools(context: Context, _: mcp.PaginatedRequestParams | None) -> mcp.ListToolsResult:
        return mcp.ListToolsResult(tools=[_listed(tool["function"]) for tool in find(context).tools])

    async def call_tool(context: Context, call: mcp.CallToolRequestParams) -> mcp.CallToolResult:
        try:
            result = await find(context).call(call.name, call.arguments or {})
        except EpisodeOver:
            return mcp.CallToolResult(content=[mcp.TextContent(text="The episode is over.")], is_error=True)
        return mcp.CallToolResult(content=[mcp.TextContent(text=result)])

    return Server("env", instructions=instructions, on_list_tools=list_tools, on_call_tool=call_tool)


def _listed(function: dict[str, Any]) -> mcp.Tool:
    schema = function["parameters"] | {"type": "object"}  # MCP clients insist on it
    return mcp.Tool(name=function["name"], description=function["description"], input_schema=schema)
