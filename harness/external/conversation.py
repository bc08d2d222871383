"""Talks with a program by the Agent Client Protocol: gives it the task, and then each message of the user."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Any

import acp
from acp import schema

from ...environments.trajectory import Step
from .program import Assignment

logging.getLogger("acp").addHandler(logging.NullHandler())  # what goes wrong is in the episode's error


class Client:
    """Allows all that the program asks to do, and offers it no files or terminal: it has its own."""

    def __init__(self, exit_codes: dict[str, int]) -> None:
        self._exit_codes = exit_codes

    async def request_permission(
        self, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        chosen = min(options, key=lambda each: (not each.kind.startswith("allow"), each.kind != "allow_once"))
        outcome = schema.AllowedOutcome(outcome="selected", option_id=chosen.option_id)
        return schema.RequestPermissionResponse(outcome=outcome)

    async def session_update(self, update: Any, **_: Any) -> None:
        match getattr(update, "raw_output", None):
            case {"metadata": {"exit": int(code)}} | {"exit_code": int(code)}:  # which OpenCode keeps from the model
                self._exit_codes[update.tool_call_id] = code


async def converse(
    stdio: tuple[asyncio.StreamReader, asyncio.StreamWriter],
    task: str,
    assignment: Assignment,
    steps: Sequence[Step],
    exit_codes: dict[str, int],
) -> str:
    """Returns what went wrong, if anything, once the program has answered all that the user has said."""
    reader, writer = stdio
    client: Any = Client(exit_codes)
    servers: Any = []
    if not assignment.has_own_tools:
        servers.append(schema.HttpMcpServer(type="http", name="env", url=assignment.mcp_url, headers=[]))
    try:
        async with acp.connect_to_agent(client, writer, reader) as agent:
            await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
            session = await agent.new_session(cwd=str(assignment.folder), mcp_servers=servers)
            text, told = task, 0
            while True:
                await agent.prompt(
                    session_id=session.session_id, prompt=[schema.TextContentBlock(type="text", text=text)]
                )
                match [step for step in steps if step.follow_up][told:]:
                    case []:
                        return ""
                    case [step] if step is steps[-1]:
                        text, told = step.follow_up[0]["content"], told + 1
                    case _:
                        return "went on after the model's answer, before it had heard the user's reply"
    except (acp.RequestError, OSError, ValueError) as error:
        return f"broke off the conversation: {error} {getattr(error, 'data', None) or ''}".strip()
