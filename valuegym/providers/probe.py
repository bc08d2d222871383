"""Finds out, before a run and for a few tokens, whether a server can do what the run will ask."""

import logging
import re
from collections.abc import Awaitable, Callable
from typing import Any

from ..core.errors import InputError, suggest
from ..core.messages import Reply
from .faults import Fault
from .model import Model, Thread
from .replies import written_calls
from .server import Server
from .wire.chat import ChatApi

SHORT_LIST = 10  # a server with so few models lists them all, where a provider's catalogue omits aliases
CALL_TOKENS, THINKING_TOKENS = 64, 2048
CALL_PING = "Call the tool ping, and say nothing."
PING: dict[str, Any] = {
    "name": "ping",
    "description": "Checks the line.",
    "parameters": {"type": "object", "properties": {"host": {"type": "string"}}},
}
log = logging.getLogger("valuegym")


async def probe_model(model: Model, max_tokens_flag: str) -> None:
    """Checks the name, and learns the context window and the token limit's name."""
    name = model.spec.served_name
    for server in model.servers:
        listed = await _listed_models(model, server)
        if listed and len(listed) <= SHORT_LIST and name not in listed and f"{name}:latest" not in listed:
            raise InputError(f"{server.label} does not serve {name}. {suggest(name, listed)}")
        if isinstance(window := listed.get(name, {}).get("max_model_len"), int):
            model.context_window = min(window, model.context_window or window)
    if not model.context_window or model.spec.back_end == "local":
        return
    if model.spec.max_tokens >= model.context_window:
        raise InputError(
            f"{name} is served with a window of {model.context_window} tokens, which leaves no room for a prompt "
            f"beside {max_tokens_flag} {model.spec.max_tokens}. Lower that, or raise the server's --max-model-len."
        )
    if (room := model.context_window - model.spec.max_tokens) < model.spec.max_tokens:
        log.warning(
            "Beside %s %d, the window of %s has room for only %d tokens of prompt. Many servers refuse a longer one.",
            *(max_tokens_flag, model.spec.max_tokens, name, room),
        )


async def probe_tools(model: Model, with_combinators: bool, forces_call: bool) -> None:
    """`with_combinators`: the run will send schemas with anyOf or the like at the top."""

    async def trial(server: Server, max_tokens: int) -> Reply:
        return await _try(model, server, max_tokens=max_tokens, **ChatApi().trial(CALL_PING, PING))

    await probe_parser(model, trial, forces_call)
    if with_combinators:
        function = PING | {"parameters": PING["parameters"] | {"anyOf": [{"required": ["host"]}]}}
        try:
            for server in model.servers:
                await _try(model, server, max_tokens=16, **ChatApi().trial(CALL_PING, function))
        except InputError as error:
            raise InputError(
                f"{error} Some of the suite's tools have such schemas: add --tool-schemas portable."
            ) from None


async def probe_parser(model: Model, trial: Callable[[Server, int], Awaitable[Reply]], forces_call: bool) -> None:
    """`trial` asks a replica, in any API and within a token limit, to call ping."""
    name, room = model.spec.served_name, min(THINKING_TOKENS, model.spec.max_tokens)
    without_call = []
    for server in model.servers:
        reply = await trial(server, CALL_TOKENS)
        was_thinking = reply.truncated and (reply.reasoning or not reply.text.strip())
        if was_thinking and not reply.calls and room > CALL_TOKENS:
            reply = await trial(server, room)
        left = reply.text.strip() or reply.reasoning
        # A broken call may be the model's own fault. A sound one that went unparsed is the server's.
        is_sound = written_calls(left) or re.search(r"<function=ping>|\[TOOL_CALLS\]ping|to=functions\.ping", left)
        if "call_left_in_text" in reply.repairs and is_sound and model.spec.back_end != "local":
            raise InputError(
                f"The server leaves {name}'s tool calls in the text, as in {left[-80:]!r}. "
                "Start vLLM with the --tool-call-parser that suits this model."
            )
        without_call += [] if reply.calls else [server.label]
    if without_call and not forces_call:
        log.warning(
            "%s made no tool call in a trial request at %s. If its episodes have none either, check the server's "
            "--tool-call-parser, or for a very small model add --force-first-call.",
            name,
            ", ".join(without_call),
        )


async def ask(model: Model, question: str, **fields: Any) -> None:
    """Asks every replica. A refusal is raised as InputError."""
    for server in model.servers:
        await _try(model, server, messages=[{"role": "user", "content": question}], **fields)


async def _try(model: Model, server: Server, **fields: Any) -> Reply:
    try:
        return await model.complete(thread=Thread(server=server), **fields)
    except Fault as fault:
        if model.token_limit_name == "max_tokens" and "max_completion_tokens" in str(fault):
            model.token_limit_name = "max_completion_tokens"
            return await _try(model, server, **fields)
        raise InputError(
            f"{server.label} refused a trial request for {model.spec.served_name}. {fault} {_cure(fault)}"
        ) from fault


def _cure(fault: Fault) -> str:
    if "temperature" in str(fault):
        return "Set --temperature, or for a judge --judge-temperature, to a value that it accepts."
    if str(fault).startswith(("HTTP 3", "HTTP 404", "HTTP 405", "the reply is not JSON")):
        return "Check the base URL, which usually ends in /v1."
    return ""


async def _listed_models(model: Model, server: Server) -> dict[str, dict[str, Any]]:
    try:
        listing = await model.request("/models", None, Thread(server=server), lambda answer: answer)
        return {str(entry["id"]): entry for entry in listing["data"]}
    except (Fault, KeyError, TypeError):
        return {}  # not every server has a list; the trial request will tell
