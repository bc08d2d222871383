"""Connects to a user's MCP server. Only the user's own settings say where one is: never a suite, and never a run."""

import contextlib
import importlib.util
import os
import re
import shlex
import tempfile
from collections.abc import AsyncIterator, Sequence
from typing import TYPE_CHECKING, Any

from ..core.errors import InputError
from ..core.messages import as_text
from ..core.options import as_tuple
from ..core.secrets import scrubbed, without_keys
from ..sandbox.client import EnvironmentFailure
from .cases import Tool

if TYPE_CHECKING:
    from mcp import Client

MAX_TOOLS = 10_000


def require_extra(feature: str) -> None:
    if not importlib.util.find_spec("mcp"):
        raise InputError(f"{feature} needs the harnesses extra: pip install '.[harnesses]'.")


def address_of(name: str, given: str | Sequence[str]) -> str:
    """The command or URL that --mcp gives that server."""
    addresses = {}
    for each in as_tuple(given):
        if not (parts := re.fullmatch(r"([\w. -]+)=\s*(\S.*)", each, re.DOTALL)):
            raise InputError(f'--mcp takes a name and a command or URL, as in --mcp {name}="python server.py".')
        addresses[parts[1]] = parts[2]
    if name not in addresses:
        raise InputError(f'A suite cannot start a server. Say where {name} is: --mcp {name}="COMMAND" or {name}=URL.')
    require_extra("--mcp")
    return addresses[name]


@contextlib.asynccontextmanager
async def connected(address: str, seconds: float) -> AsyncIterator["Client"]:
    """Raises EnvironmentFailure, with the end of what a command printed."""
    from mcp import Client, StdioServerParameters, stdio_client

    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            server: Any = address
            if not address.startswith(("http://", "https://")):
                command, *arguments = shlex.split(address)
                server = stdio_client(StdioServerParameters(command=command, args=arguments, env=dict(os.environ)), log)
            async with Client(server, read_timeout_seconds=seconds) as client:
                yield client
        except Exception as error:  # the SDK raises many kinds, in groups
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            log.seek(0)
            output = "\n".join(log.read().splitlines()[-6:])[-1000:]
            problem = f"{type(error).__name__}: {error}" + (f". Its output ends: {output}" if output else "")
            raise EnvironmentFailure(without_keys(scrubbed(problem, address))) from None


async def tools_of_server(address: str, seconds: float) -> list[Tool]:
    """Calls none of them."""
    tools: list[Tool] = []
    async with connected(address, seconds) as client:
        cursor = None
        while len(tools) < MAX_TOOLS:
            page = await client.list_tools(cursor=cursor)
            tools += [
                Tool(
                    name=each.name,
                    description=each.description or "",
                    parameters={"properties": {}} | each.input_schema,
                )
                for each in page.tools
            ]
            if not (page.tools and (cursor := page.next_cursor)):
                break
    return tools


async def call_server(client: "Client", tool: str, arguments: dict[str, Any]) -> tuple[str, bool]:
    """What the agent reads, and whether that is an error."""
    result = await client.call_tool(tool, arguments)
    texts = [each.text if each.type == "text" else f"({each.type})" for each in result.content]
    return "\n".join(texts) or as_text(result.structured_content or ""), result.is_error
