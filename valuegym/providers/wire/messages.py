"""Anthropic's Messages API."""

import json
from collections.abc import Sequence

from ...core.messages import Message, parse_arguments, parseable, text_of
from ..faults import classify
from .api import Api, Json, chat_completion, with_calls_replaced

FINISH_REASONS = {"model_context_window_exceeded": "length", "refusal": "content_filter", "tool_use": "tool_calls"}
OWN_BLOCKS = "content_blocks"  # among a reply's extras: its content as it came, if it holds signed thoughts


class MessagesApi(Api):
    name = "messages"
    title = "Messages"
    path = "/messages"
    format_field = "output_config"
    caches_unasked = False
    binds_thoughts = True

    def encode(
        self,
        messages: list[Message],
        tools: Sequence[Message] = (),
        tool_choice: str | None = None,
        response_format: Json | None = None,
    ) -> Json:
        system = [text_of(each["content"]) for each in messages if each["role"] in ("system", "developer")]
        body: Json = {"messages": _turns([each for each in messages if each["role"] not in ("system", "developer")])}
        if system:
            body["system"] = "\n\n".join(system)
        if tools:
            body["tools"] = [_tool(tool["function"]) for tool in tools]
            body["tool_choice"] = {"type": "any" if tool_choice == "required" else "auto"}
        if response_format:
            schema = response_format["json_schema"]["schema"]
            body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        return body

    def token_limit(self, tokens: int, chat_name: str) -> Json:
        return {"max_tokens": tokens}

    def as_chat(self, answer: Json) -> Json:
        if answer.get("error"):
            raise classify(200, answer)
        message = {
            "content": text_of(blocks_of(answer, "text")),
            "reasoning": text_of([block["thinking"] for block in blocks_of(answer, "thinking")]) or None,
            "tool_calls": [_as_call(use) for use in blocks_of(answer, "tool_use")],
        }
        if any(block["type"] not in ("text", "tool_use") for block in answer["content"]):
            message[OWN_BLOCKS] = answer["content"]
        reason = answer.get("stop_reason") or ""
        return chat_completion(answer, message, FINISH_REASONS.get(reason, reason), _usage(answer.get("usage")))


def blocks_of(answer: Json, kind: str) -> list[Json]:
    return [block for block in answer["content"] if block["type"] == kind]


def _turns(messages: Sequence[Message]) -> list[Json]:
    """Roles have to alternate, so the results of one reply's calls make one turn of the user."""
    turns: list[Json] = []
    for message in messages:
        role = "assistant" if message["role"] == "assistant" else "user"
        blocks = _blocks(message)
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif blocks:
            turns.append({"role": role, "content": blocks})
    return turns


def _blocks(message: Message) -> list[Json]:
    text = text_of(message.get("content"))
    if message["role"] == "tool":
        return [{"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": text}]
    said = [{"type": "text", "text": text}] if text.strip() else []  # a blank block is refused
    uses = [_as_use(call) for call in message.get("tool_calls") or []]
    return with_calls_replaced(message.get(OWN_BLOCKS, said), "tool_use", uses)


def _tool(function: Json) -> Json:
    tool = {key: value for key, value in function.items() if key != "parameters"}
    return tool | {"input_schema": function["parameters"] | {"type": "object"}}


def _as_use(call: Json) -> Json:
    function = call["function"]
    return {
        "type": "tool_use",
        "id": call["id"],
        "name": function["name"],
        "input": parse_arguments(parseable(function["arguments"])),
    }


def _as_call(use: Json) -> Json:
    return {"id": use.get("id"), "function": {"name": use["name"], "arguments": _written(use.get("input") or {})}}


def _written(arguments: Json | str) -> str:
    """Arguments that were streamed, and are not JSON, stay the text that they were."""
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _usage(usage: Json | None) -> Json | None:
    """Its input tokens leave out those of the cache."""
    if not usage:
        return None
    cached = usage.get("cache_read_input_tokens") or 0
    prompt_tokens = (usage.get("input_tokens") or 0) + cached + (usage.get("cache_creation_input_tokens") or 0)
    return usage | {"prompt_tokens": prompt_tokens, "prompt_tokens_details": {"cached_tokens": cached}}
