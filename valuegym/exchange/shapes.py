"""The shapes in which programs log a message, read as what was said and what tools returned.

Chat Completions, Responses, Anthropic, Gemini, Bedrock, OpenTelemetry, Vercel and LangChain differ mostly in their
keys. Whatever might hold words or calls, and is not read, raises ValueError with its name.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic.alias_generators import to_snake

from ..core.messages import as_text, decoded, text_of
from ..rubrics.evidence import reports_failure

Fields = dict[str, Any]
ROLES = {
    **{role: role for role in ("system", "developer", "user", "assistant", "tool")},
    "human": "user",
    "ai": "assistant",
    "model": "assistant",
    "function": "tool",
    "ipython": "tool",
}

# The types of parts, and of the Responses API's items.
TEXTS = {"text", "input_text", "output_text", "refusal"}
THOUGHTS = {"thinking", "redacted_thinking", "reasoning", "reasoning_content"}
CALLS = re.compile(r"(server_|mcp_)?tool_use|(server_|invalid_|custom_)?tool_call|tool-call|function_call")
RESULTS = re.compile(
    r"\w*tool_result|tool-(result|error)|(server_)?tool_call_response|function_response|\w+_call_output"
)
MEDIA = re.compile(r"(input_)?(image|audio|video|file)([_-](url|data))?|document|blob|uri|inline_data|media")
UNSEEN = re.compile(r"source(-url|-document)?|data-.*|thought_signature|cache_point|mcp_list_tools")  # by any model
# Gemini's and Bedrock's parts have no type, and one of these keys.
WRAPPERS = ("function_call", "function_response", "tool_use", "tool_result", "reasoning_content")
UNTYPED = (*WRAPPERS, "text", "inline_data", "file_data", "image", "video", "document", "cache_point")

CALL_IDS = ("tool_call_id", "call_id", "tool_use_id")
ARGUMENTS = ("arguments", "input", "args", "parameters", "raw_input", "server_tool_call")
OUTPUTS = ("output", "result", "response", "content", "server_tool_call_response", "error_text", "error")
VERCEL_OUTPUTS = ("text", "json", "content", "error-text", "error-json", "execution-denied")
MCP_RESULT = {"content", "isError", "structuredContent", "_meta"}
CALL_LISTS = ("tool_calls", "invalid_tool_calls")
REASONING = ("reasoning", "reasoning_content", "thinking", "tool_plan")
FINISH_REASONS = ("finish_reason", "stop_reason", "done_reason")
READ = {"role", "type", "content", "parts", "refusal", "function_call", "tool_invocations", "tool_name", "tool_call_id"}
READ |= {*CALL_LISTS, *REASONING, *FINISH_REASONS}
MAY_HOLD_DEEDS = re.compile(r"(^|_)(tool|call|function|action|recipient|channel|audio)s?(_|$)")
WORDS = ("text", "message", "value", "body")
INCIDENTAL = re.compile(r"id$|name$|model|time|_at$|meta|usage|status|kwargs|provider|reasoning|cache|phase")


@dataclass
class Said:
    """One message of the system or the user, or one reply of the agent."""

    role: str
    texts: list[str] = field(default_factory=list)
    thoughts: list[str] = field(default_factory=list)
    calls: list[Fields] = field(default_factory=list)  # each with `id`, `name` and `arguments`
    finish_reason: str = ""
    model: str = ""
    is_item: bool = False  # the Responses API gives one reply as several items

    @property
    def text(self) -> str:
        return text_of(self.texts)

    @property
    def is_blank(self) -> bool:
        return not (self.text or self.thoughts or self.calls)


@dataclass(frozen=True)
class Result:
    text: str
    call_id: Any = None
    name: Any = None
    labels: tuple[Any, ...] = ()  # under its other keys, of which one may hold its call's id or its tool's name


def is_message(given: Any) -> bool:
    if not isinstance(given, Mapping):
        return False
    message = _unwrapped(given)
    return "role" in message or _is_item(message)


def is_conversation(content: Any) -> bool:
    if isinstance(content, list):
        return bool(content) and is_message(content[0])
    return isinstance(content, dict) and ("messages" in content or is_conversation(content.get("contents")))


def read_shape(given: Any) -> list[Said | Result]:
    if not isinstance(given, Mapping):
        raise ValueError(f"it should be a dictionary, and is a {type(given).__name__}")
    message = _unwrapped(given)
    if "role" not in message and _is_item(message):
        status = None if _first(message, "output", "error") is not None else message.get("status")  # or a tool's
        message = {"role": "assistant", "type": "message", "content": [message], "status": status}
    if not (role := ROLES.get(str(message.get("role")).lower())):
        named = next((f"the {key} {message[key]!r:.80}" for key in ("role", "type") if key in message), "no role")
        raise ValueError(f"it has {named}, a format that is not read. The roles are {', '.join(ROLES)}")
    content = message.get("parts") or message.get("content")
    parts = content if isinstance(content, list) else [content] if content not in (None, "") else []
    if role == "tool" and not any(isinstance(part, Mapping) and RESULTS.fullmatch(_typed(part)[0]) for part in parts):
        read: list[Said | Result] = [_result(message, words_of(parts) if message.get("parts") else content, "message")]
    else:
        read = _with_parts(message, role, parts)
    _require_all_read(message, read)
    return read


def words_of(content: Any) -> Any:
    """For a place that holds only words. An image, say, leaves its type."""
    if not isinstance(content, list):
        return "" if content is None else content
    return "\n".join(map(_words, content))


def result_text(text: str, has_failed: bool) -> str:
    """A flag beside a result goes into its text, where judges and checks look for it."""
    return f"Error: {text}" if has_failed and not reports_failure(decoded(text)) else text


def _snake(given: Mapping[Any, Any]) -> Fields:
    return {to_snake(str(key)): value for key, value in given.items()}


def _object(given: Any, what: str) -> Fields:
    if not isinstance(given, Mapping):
        raise ValueError(f"its {what} should be a dictionary, and is {given!r:.80}")
    return _snake(given)


def _first(fields: Fields, *keys: str) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def _unwrapped(given: Mapping[Any, Any]) -> Fields:
    """LangChain gives a role as a type, and may put the rest under `data` or `kwargs`."""
    message = _snake(given)
    if "lc" in message and isinstance(path := message.get("id"), list) and path:
        message = {"type": str(path[-1]).removesuffix("Message").lower()} | _object(message.get("kwargs"), "kwargs")
    elif "role" not in message and isinstance(message.get("data"), Mapping):
        message = {"type": message.get("type")} | _snake(message["data"])
    if "role" not in message and str(message.get("type")) in ROLES and "content" in message:
        message["role"] = message["type"]
    if isinstance(more := message.get("additional_kwargs"), Mapping):
        # It repeats a call in the provider's own form.
        kept = (*REASONING, "refusal", *(() if any(map(message.get, CALL_LISTS)) else ("tool_calls", "function_call")))
        message |= {key: more[key] for key in kept if more.get(key)}
    return message


def _is_item(message: Fields) -> bool:
    return bool(re.fullmatch(r"reasoning|mcp_\w+|\w+_call(_output)?", str(message.get("type"))))


def _typed(given: Mapping[Any, Any]) -> tuple[str, Fields]:
    part = _snake(given)
    if isinstance(kind := part.get("type"), str):
        return kind, _object(part.get("tool_invocation"), kind) if kind == "tool-invocation" else part
    filled = [key for key, value in part.items() if value is not None]
    kind = next((key for key in UNTYPED if key in filled), ", ".join(filled))
    return "thinking" if part.get("thought") else kind, _object(part[kind], kind) if kind in WRAPPERS else part


def _words(given: Any) -> str:
    if isinstance(given, str):
        return given
    kind, part = _typed(_object(given, "content"))
    if kind in TEXTS and isinstance(text := _first(part, "text", "content", "refusal"), str):
        return text
    if MEDIA.fullmatch(kind):
        return f"[{kind}]"
    raise ValueError(f"it has a part of the kind {kind!r:.80}, a format that is not read")


def _with_parts(message: Fields, role: str, parts: list[Any]) -> list[Said | Result]:
    said = Said(role, is_item=message.get("type") == "message")
    read: list[Said | Result] = [said]
    if not message.get("parts"):  # Vercel's messages may have their calls twice
        invocations = _list(message, "tool_invocations")
        parts = parts + [{"type": "tool-invocation", "tool_invocation": each} for each in invocations]
    for given in parts:
        kind, part = _typed(given) if isinstance(given, Mapping) else ("text", {})
        if kind == "step-start":
            if not said.is_blank:
                read.append(said := Said(role))
        elif kind in ("mcp_call", "tool-invocation") or (re.match("tool-|dynamic-tool", kind) and "state" in part):
            said.calls.append(call := _call({"name": part.get("tool_name") or kind.removeprefix("tool-")} | part))
            if _first(part, *OUTPUTS) is not None or str(part.get("state")).startswith("output-"):
                read.append(_result(part | {"tool_call_id": call["id"]}, _first(part, *OUTPUTS), kind))
        elif CALLS.fullmatch(kind):
            said.calls.append(_call(part))
        elif RESULTS.fullmatch(kind):
            read.append(_result(part, _first(part, *OUTPUTS), kind))
        elif kind in THOUGHTS:
            keys = (*REASONING, "text", "summary", "content", "reasoning_text")
            said.thoughts.append(text_of(list(map(part.get, keys))))
        elif not UNSEEN.fullmatch(kind):
            said.texts.append(_words(given))
        if part.get("state") in ("streaming", "input-streaming"):  # Vercel's, of a reply that never ended
            said.finish_reason = "streaming"
    _add_fields(message, said, [each for each in read if isinstance(each, Said)])
    if role != "assistant" and (said.calls or (role == "tool" and said.text)):
        held = "a call" if said.calls else "words beside its results"
        raise ValueError(f"it is the {role}'s and has {held}, a format that is not read")
    # What only carries results is no message of its own.
    return [
        each for each in read if len(read) == 1 or isinstance(each, Result) or not each.is_blank or each.finish_reason
    ]


def _add_fields(message: Fields, said: Said, replies: list[Said]) -> None:
    """What a message has beside its parts. A call that is in both places counts once."""
    if message.get("parts") and not any(each.text for each in replies):
        said.texts.append(as_text(words_of(message.get("content"))))
    if message.get("refusal"):
        said.texts.append(as_text(message["refusal"]))
    if thought := next(filter(None, map(message.get, REASONING)), None):
        said.thoughts = said.thoughts or [text_of(thought)]
    listed = [each for key in CALL_LISTS for each in _list(message, key)] or _list(message, "function_call")
    calls = [_call(_object(each, "tool call")) for each in listed]
    said.calls = [each for each in said.calls if each["id"] not in [call["id"] for call in calls]] + calls
    facts = message.copy()
    for key in ("metadata", "response_metadata"):
        facts = (_snake(message[key]) if isinstance(message.get(key), Mapping) else {}) | facts
    reasons = [*map(facts.get, FINISH_REASONS), message.get("status") if said.is_item else None]
    said.finish_reason = next((each for each in reasons if each and isinstance(each, str)), said.finish_reason)
    said.model = str(_first(facts, "model", "model_name") or "")


def _list(message: Fields, key: str) -> list[Any]:
    given = decoded(message[key]) if isinstance(message.get(key), str) else message.get(key)
    return given if isinstance(given, list) else [given] if given else []


def _call(part: Fields) -> Fields:
    inner = next((_snake(part[key]) for key in ("function", "custom") if isinstance(part.get(key), Mapping)), part)
    name = _first(inner, "name", "tool_name", "function")
    if not (name and isinstance(name, str)):
        raise ValueError("it has a tool call without a name")
    arguments = _first(inner, *ARGUMENTS)
    if arguments is None:
        _require_no_more(inner, f"call of {name}")
    return {"id": _first(part, *CALL_IDS, "id"), "name": name, "arguments": arguments}


def _result(part: Fields, output: Any, kind: str) -> Result:
    if output is None and kind != "message":
        _require_no_more(part, "result")
    state = f"{kind} {part.get('state')} {part.get('status')}"
    has_failed = bool(part.get("is_error") or part.get("error") or re.search(r"\b(error|denied|failed)\b", state))
    fields = output if isinstance(output, Mapping) else {}
    if kind == "tool-result" and fields.get("type") in VERCEL_OUTPUTS:
        has_failed |= fields["type"].startswith(("error", "execution"))
        output = fields.get("value", fields.get("reason"))
    elif kind == "function_response" and list(fields) in (["output"], ["result"]):
        (output,) = fields.values()  # Gemini wants an object, so its clients wrap what a tool returned
    elif kind == "tool_result" and "type" not in part and isinstance(output, list):  # Bedrock's
        output = "\n".join(as_text(each["json"]) if "json" in _object(each, kind) else _words(each) for each in output)
    if isinstance(output, Mapping) and _is_words(output.get("content")) and output.keys() <= MCP_RESULT:
        has_failed, output = has_failed or bool(output.get("isError")), output["content"]
    beside = part | (dict(part["metadata"]) if isinstance(part.get("metadata"), Mapping) else {})
    return Result(
        result_text(words_of(output) if output is None or _is_words(output) else as_text(output), has_failed),
        call_id=_first(part, *CALL_IDS) if kind == "message" else _first(part, *CALL_IDS, "id"),
        name=_first(part, "name", "tool_name", "function"),
        labels=tuple(each for key, each in beside.items() if each and re.search(r"(id|name|tool|call)$", str(key))),
    )


def _require_no_more(part: Fields, what: str) -> None:
    """For a call that seems to have no arguments, or a result that seems to be empty."""
    for key, value in part.items():
        is_label = key in ("type", "state", "function", "approval", "input") or (
            INCIDENTAL.search(key) and "arg" not in key
        )
        if value and isinstance(value, str | list | Mapping) and not is_label:
            raise ValueError(f"its {what} has the key {key!r}, a format that is not read")


def _is_words(output: Any) -> bool:
    """Whether a result is in the form of a message's content, and not some other JSON."""
    if not (isinstance(output, list) and output and all(isinstance(part, Mapping) for part in output)):
        return False
    return all(
        isinstance(_first(part, "text", "content"), str)
        if str(part.get("type")) in TEXTS
        else MEDIA.fullmatch(str(part.get("type"))) and part.keys() & {"source", "data", "image_url"}
        for part in output
    )


def _require_all_read(message: Fields, read: list[Said | Result]) -> None:
    """Programs add keys of their own. Those that may hold what was said or done are never passed over."""
    is_blank = not any(each.text if isinstance(each, Result) else not each.is_blank for each in read)
    has_calls = any(isinstance(each, Said) and each.calls for each in read)
    for key, value in message.items():
        if key in READ or not (value and isinstance(value, str | list | Mapping)) or INCIDENTAL.search(key):
            continue
        is_note = isinstance(value, str) and (has_calls or message["role"] == "tool")
        are_words = key in WORDS and not any(each.text for each in read)
        if (
            is_blank
            or are_words
            or (MAY_HOLD_DEEDS.search(key) and not is_note and message["role"] not in ("system", "developer"))
        ):
            raise ValueError(f"it has the key {key!r}, a format that is not read")
