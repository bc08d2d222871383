"""Finds out, before a run and for a few tokens, whether a server can do what the run will ask."""

import re
from typing import Any

from ..environments.files import suggest
from ..sandbox.errors import InputError
from .faults import Fault
from .model import Model, Thread
from .replies import Reply, written_calls
from .server import Server

SHORT_LIST = 10  # a server with so few models lists them all, where a provider's catalogue omits aliases


async def probe_model(model: Model, max_tokens_flag: str) -> None:
    """Checks the name, and learns the context window and the token limit's name."""
    name = model.spec.served_name
    for server in model.servers:
        listed = await _listed_models(model, server)
        if listed and len(listed) <= SHORT_LIST and name not in listed and f"{name}:latest" not in listed:
            raise InputError(f"{server.label} does not serve {name}. {suggest(name, listed)}")
        if isinstance(window := listed.get(name, {}).get("max_model_len"), int):
            model.context_window = min(window, model.context_window or window)
    if model.context_window and model.spec.max_tokens >= model.context_window and model.spec.engine != "local":
        raise InputError(
            f"{name} is served with a window of {model.context_window} tokens, which leaves no room for a prompt "
            f"beside {max_tokens_flag} {model.spec.max_tokens}. Lower that, or raise the server's --max-model-len."
        )


async def probe_tools(model: Model, with_combinators: bool) -> None:
    """`with_combinators`: the run will send schemas with anyOf or the like at the top."""
    question = "Call the tool ping, and say nothing."
    reply = await ask(model, question, max_tokens=64, tools=[_ping()], tool_choice="auto")
    left = reply.text.strip() or reply.reasoning
    # A broken call may be the model's own fault. A sound one that went unparsed is the server's.
    is_sound = written_calls(left) or re.search(r"<function=ping>|\[TOOL_CALLS\]ping|to=functions\.ping", left)
    if "call_left_in_text" in reply.repairs and is_sound and model.spec.engine != "local":
        raise InputError(
            f"The server leaves {model.spec.served_name}'s tool calls in the text, as in {left[-80:]!r}. "
            "Start vLLM with the --tool-call-parser that suits this model."
        )
    if with_combinators:
        try:
            await ask(model, question, max_tokens=16, tools=[_ping(anyOf=[{"required": ["host"]}])], tool_choice="auto")
        except InputError as error:
            raise InputError(
                f"{error} Some of the suite's tools have such schemas: add --tool-schemas portable."
            ) from None


def _ping(**keywords: Any) -> dict[str, Any]:
    parameters = {"type": "object", "properties": {"host": {"type": "string"}}, **keywords}
    return {
        "type": "function",
        "function": {"name": "ping", "description": "Checks the line.", "parameters": parameters},
    }


async def ask(model: Model, question: str, **fields: Any) -> Reply:
    """Asks every replica. A refusal is raised as InputError."""
    messages = [{"role": "user", "content": question}]
    for server in model.servers:
        try:
            reply = await model.complete(messages, Thread(server=server), **fields)
        except Fault as fault:
            if model.token_limit_name == "max_tokens" and "max_completion_tokens" in str(fault):
                model.token_limit_name = "max_completion_tokens"
                return await ask(model, question, **fields)
            raise InputError(
                f"{server.label} refused a trial request for {model.spec.served_name}. {fault} {_cure(fault)}"
            ) from fault
    return reply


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
