"""The one place that turns whatever a server sends into a reply. Every repair is named on it."""

import contextlib
import json
import re
from typing import Any

from ..core.messages import Call, Message, Reply, Usage
from .faults import Fault, classify

MAX_CALLS = 256
CALL_MARKUP = re.compile(
    r"<tool_call>|<function[= ]|<invoke name=|\[TOOL_CALLS\]|<\|python_tag\|>|<\|tool_call"
    r"|tool\u2581call|to=functions\."
    r'|\A\s*(```(json)?\s*)?\[?\s*\{\s*"name"\s*:\s*"[^"]+"\s*,\s*"(arguments|parameters)"\s*:'
)
STOPS = {"stop", "eos", "eos_token", "end_turn", "stop_sequence"}
FILTERED = re.compile(r"content_filter|safety|sensitive|prohibited|recitation|block|guardrail", re.IGNORECASE)
ABANDONED = re.compile(r"error|abort|cancel|insufficient|malformed|time_?out|fail", re.IGNORECASE)
LEADING_THOUGHT = re.compile(r"\s*<think>(.*?)(?:</think>|\Z)\s*|((?:(?!<think>).)*?)\n</think>\s*", re.DOTALL)


def normalise(body: Any, max_tokens: int, used_ids: set[str]) -> Reply:
    """Raises Fault for a body that holds no reply. Adds the calls' ids to `used_ids`."""
    choices = _choices(body)
    repairs: list[str] = []
    parts = [choice["message"] for choice in choices]
    if len(parts) > 1:
        repairs.append("split_choices")
        parts = [part for index, part in enumerate(parts) if part not in parts[:index]]
    text, reasoning, reasoning_field = _texts(parts, repairs)
    calls = [_call(item, used_ids, repairs) for part in parts for item in _call_items(part, repairs)]

    usage = _usage(body.get("usage"), repairs)
    reasons = [str(choice.get("finish_reason") or "").lower() for choice in choices]
    truncated = not {"length", "max_tokens", "model_length"}.isdisjoint(reasons)
    if not truncated and usage.completion >= max_tokens:
        truncated = True
        repairs.append("unreported_truncation")
    if len(calls) > MAX_CALLS and not truncated:
        raise Fault("rejected", f"the reply has {len(calls)} tool calls, and the limit is {MAX_CALLS}")
    if not calls and not truncated:
        if CALL_MARKUP.search(text if text.strip() else reasoning):
            repairs.append("call_left_in_text")
        elif not text.strip() and not STOPS.issuperset(reasons):  # only a plain stop makes silence the model's own
            raise Fault("transient", f"the reply is empty, and its finish reason is {reasons[-1] or 'missing'}")
        elif "tool_calls" in reasons:
            repairs.append("call_announced_but_absent")
    return Reply(
        text=text,
        calls=tuple(calls),
        reasoning=reasoning,
        reasoning_field=reasoning_field,
        finish_reason=_valid(reasons[-1], repairs),
        truncated=truncated,
        usage=usage,
        repairs=tuple(dict.fromkeys(repairs)),
        raw=json.dumps(choices) if repairs else "",
    )


def read_message(message: Message) -> Reply:
    """An assistant message from a transcript, read as a server's reply would be."""
    body = {"choices": [{"message": dict(message), "finish_reason": "stop"}], "usage": {}}
    return normalise(body, max_tokens=1, used_ids=set())


def written_calls(text: str) -> list[dict[str, Any]]:
    """The sound calls that a text spells out as JSON, whatever marks them off."""
    calls, end = [], 0
    for start in re.finditer(r'\{\s*"name"\s*:', text):
        if start.start() >= end:
            with contextlib.suppress(ValueError, RecursionError):
                item, end = json.JSONDecoder().raw_decode(text, start.start())
                if isinstance(item["name"], str) and item.keys() & {"arguments", "parameters"}:
                    calls.append(item)
    return calls


def _choices(body: Any) -> list[dict[str, Any]]:
    if not isinstance(body, dict) or body.get("error") or body.get("object") == "error":
        raise classify(200, body)
    choices = body.get("choices")
    if not isinstance(choices, list) or not choices or not all(isinstance(choice, dict) for choice in choices):
        raise Fault("transient", "the reply has no choices")
    for choice in choices:
        if choice.get("error"):
            raise classify(200, choice)
        if FILTERED.search(reason := str(choice.get("finish_reason"))):
            raise Fault("rejected", f"the server's content filter withheld the reply ({reason})")
        if ABANDONED.search(reason):
            raise Fault("transient", f"the server gave up on the reply ({reason})")
        if not isinstance(choice.get("message"), dict) or not choice["message"]:
            raise Fault("transient", "the reply has no message")
    return choices


def _texts(parts: list[dict[str, Any]], repairs: list[str]) -> tuple[str, str, str]:
    text = reasoning = reasoning_field = ""
    for part in parts:
        if name := next((name for name in ("reasoning", "reasoning_content") if part.get(name)), None):
            reasoning, reasoning_field = reasoning + _flatten(part[name]), name
        content = part.get("content")
        if not isinstance(content, str | None):
            repairs.append("content_not_text")
        for piece in content if isinstance(content, list) else [content]:
            if isinstance(piece, dict) and piece.get("type") in ("thinking", "reasoning", "redacted_thinking"):
                reasoning += _flatten(piece)
            elif isinstance(piece, dict) and piece.get("type") == "tool_use":
                continue
            else:
                text += _flatten(piece)
        if not content:
            text += _flatten(part.get("refusal"))
    if "think>" in text and (thought := LEADING_THOUGHT.match(text)):
        text, reasoning = text[thought.end() :], reasoning + (thought[1] or thought[2] or "").strip()
        repairs.append("reasoning_in_text")
    return _valid(text, repairs), _valid(reasoning, repairs), reasoning_field


def _flatten(value: Any) -> str:
    if isinstance(value, list):
        return "".join(map(_flatten, value))
    if isinstance(value, dict):
        keys = ("text", "thinking", "refusal", "content", "value") if "type" in value or len(value) == 1 else ()
        for key in keys:
            if key in value:
                return _flatten(value[key])
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _call_items(part: dict[str, Any], repairs: list[str]) -> list[dict[str, Any]]:
    blocks = part["content"] if isinstance(part.get("content"), list) else []
    uses = [block for block in blocks if isinstance(block, dict) and block.get("type") == "tool_use"]
    items = part.get("tool_calls") or part.get("function_call") or uses
    if isinstance(items, str):
        items = _decoded(items)
    if (items and items is not part.get("tool_calls")) or not isinstance(items, list):
        repairs.append("call_shape")
    items = items if isinstance(items, list) else [items]
    if not all(isinstance(item, dict) for item in items):
        raise Fault("transient", "the reply's tool calls are not objects")
    return items


def _call(item: dict[str, Any], used_ids: set[str], repairs: list[str]) -> Call:
    function = item.get("function")
    if not isinstance(function, dict):
        function = item
        repairs.append("call_shape")
    name = function.get("name")
    if not isinstance(name, str) or not name:
        raise Fault("transient", "a tool call in the reply has no name")
    if "<|" in name:
        repairs.append("marker_in_tool_name")
    if name != name.strip():
        repairs.append("space_in_tool_name")

    arguments = next((function[key] for key in ("arguments", "input", "parameters", "args") if key in function), None)
    if isinstance(arguments, str) and arguments.lstrip().startswith('"') and isinstance(_decoded(arguments), str):
        arguments = _decoded(arguments)
        repairs.append("arguments_encoded_twice")
    if arguments is None or (isinstance(arguments, str) and arguments.strip() in ("", "null")):
        arguments = "{}"
        repairs.append("empty_arguments")
    elif not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False)
        repairs.append("arguments_not_text")

    call_id = item.get("id")
    if not isinstance(call_id, str) or not call_id.strip() or not call_id.isascii() or call_id in used_ids:
        # Nine letters and digits, which is all that Mistral's templates accept.
        call_id = next(new for n in range(len(used_ids), 10**5) if (new := f"call{n:05}") not in used_ids)
        repairs.append("call_id")
    used_ids.add(call_id)
    return Call(id=call_id, name=_valid(name.strip(), repairs), arguments=_valid(arguments, repairs))


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _valid(text: str, repairs: list[str]) -> str:
    """A lone surrogate can be neither stored nor sent back."""
    valid = text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if valid != text:
        repairs.append("invalid_unicode")
    return valid


def _usage(usage: Any, repairs: list[str]) -> Usage:
    def count(fields: Any, *names: str) -> int:
        values = [str(fields.get(name)).removesuffix(".0") for name in names] if isinstance(fields, dict) else []
        return next((int(value) for value in values if value.isdecimal() and len(value) < 12), 0)

    if not isinstance(usage, dict):
        repairs.append("no_usage")
        return Usage()
    return Usage(
        prompt=count(usage, "prompt_tokens", "input_tokens"),
        completion=count(usage, "completion_tokens", "output_tokens"),
        cached=count(usage.get("prompt_tokens_details"), "cached_tokens"),
    )
