"""The one place that turns whatever a server sends into a reply: its thoughts, its counts and each named repair."""

import contextlib
import json
import re
import sys
from dataclasses import dataclass
from typing import Any, Literal

from ..core.files import parse_json
from ..core.messages import Call, Message, Reply, Usage
from ..core.text import json_objects
from .codes import FaultKind, Stop, stop_of
from .faults import Fault, classify

# How each family of models opens and closes its thoughts. Where a chat template writes the opener into the prompt,
# the reply has only the closer.
THOUGHT_MARKERS = [
    (
        r"<(?:\w+[:|])?(?:think|thinking|thought|reasoning)(?:[:_]\w+)?>",
        r"</(?:\w+[:|])?(?:think|thinking|thought|reasoning)(?:[:_]\w+)?>",
    ),
    (r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    ("\u25c1think\u25b7", "\u25c1/think\u25b7"),  # Kimi
    (r"<\|open\|>think<\|sep\|>", r"<\|close\|>think<\|sep\|>"),
    (r"<\|channel>thought", r"<channel\|>"),  # Gemma
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Cohere
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
    (r"<\|plamo:begin_think:plamo\|>", r"<\|plamo:end_think:plamo\|>"),
    (r"<\|think\|>", r"<\|end\|>"),  # Solar
    ("Here are my reasoning steps:(?=(?s:.*)\\[BEGIN FINAL)", r"\[BEGIN FINAL RESPONSE\]"),  # Apriel
    # gpt-oss, with its special tokens and without them.
    (r"(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>", r"<\|end\|>(?=\s*<\|(?:start|channel)\|>)"),
    (r"(?:assistant)?analysis(?=[A-Z])", r"assistantfinal|(?=assistant(?:commentary|analysis) to=)"),
]
THOUGHTS = [(re.compile(opener), re.compile(closer)) for opener, closer in THOUGHT_MARKERS]
# Granite's markers are plain words, so they count only as a pair.
SPOKEN_THOUGHT = re.compile(r"Here(?: is|'s) my thought process:(.*?)Here(?: is|'s) my response:", re.DOTALL)
# How thoughts begin where the opener is in the prompt. An answer may begin so too, so this counts only if it is cut.
SPOKEN_OPENER = re.compile(r"Thinking Process:|Here are my reasoning steps:|Here(?: is|'s) my thought process:")
MOST_THOUGHTS = 20
ANSWER_WRAPPER = re.compile(
    r"\A\s*(?:<answer>|<response>|<\|START_(?:RESPONSE|TEXT)\|>|<\|open\|>response<\|sep\|>|<\|begin_of_solution\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>)"
    r"|(?:</answer>|</response>|<\|END_(?:RESPONSE|TEXT)\|>|<\|end_of_solution\|>|<\|return\|>|\[END FINAL RESPONSE\])"
    r"\s*\Z"
)


@dataclass(frozen=True)
class Thought:
    reasoning: str
    answer: str
    is_opened: bool  # or the chat template wrote the opener


def split_thought(text: str, is_cut: bool = False) -> Thought | None:
    """The thoughts that a text begins with, if they are marked. One that is never closed takes up the rest."""
    first = _first_thought(text.lstrip())
    if first is None:
        is_spoken = is_cut and SPOKEN_OPENER.match(text.lstrip())
        return Thought(text.strip(), "", is_opened=True) if is_spoken else None
    reasoning, answer = first.reasoning, first.answer
    for _ in range(MOST_THOUGHTS):
        more = _first_thought(answer)
        if more is None or not more.is_opened:
            break
        reasoning, answer = f"{reasoning}\n\n{more.reasoning}".strip(), more.answer
    return Thought(reasoning, ANSWER_WRAPPER.sub("", answer).lstrip(), first.is_opened)


def _first_thought(text: str) -> Thought | None:
    spoken = SPOKEN_THOUGHT.match(text)
    if spoken:
        return Thought(spoken[1].strip(), text[spoken.end() :].lstrip(), is_opened=True)
    for opener, closer in THOUGHTS:
        opened = opener.match(text)
        if opened:
            closed = closer.search(text, opened.end())
            end, rest = (closed.start(), closed.end()) if closed else (len(text), len(text))
            return Thought(text[opened.end() : end].strip(), text[rest:].lstrip(), is_opened=True)
    for opener, closer in THOUGHTS:
        closed = closer.search(text)
        if closed and not _is_mention(text, opener, closed):
            return Thought(text[: closed.start()].strip(), text[closed.end() :].lstrip(), is_opened=False)
    return None


def _is_mention(text: str, opener: re.Pattern[str], closed: re.Match[str]) -> bool:
    """An answer may speak of a closer: in quotes, in mid-sentence, after its opener, or within JSON."""
    before, after = text[: closed.start()], text[closed.end() :]
    is_quoted = before.endswith(("`", '"', "'")) and after.startswith(("`", '"', "'"))
    is_in_a_sentence = re.fullmatch(r"\w ", before[-2:]) and re.match(r" [a-z]|[.,;]", after)
    if is_quoted or is_in_a_sentence or opener.search(before):
        return True
    return any(closed[0] in source and source not in before + after for source, _ in json_objects(text))


@dataclass(frozen=True)
class Counts:
    usage: Usage  # its completion includes all reasoning, since all of it is paid for
    reasoning: int
    reported_completion: int

    def reaches(self, limit: int, has_reasoned: bool) -> bool:
        """Whether a reply was cut at the token limit, whatever its finish reason says."""
        if limit in (self.usage.completion, self.reported_completion):
            return True
        # Past the limit, then. Alibaba's limit, for one, bounds only the answer and not the thought before it.
        if self.reasoning:
            return self.usage.completion - self.reasoning >= limit
        return self.usage.completion > limit and not has_reasoned


def read_counts(given: Any) -> Counts:
    prompt = _count(given, "prompt_tokens", "input_tokens")
    reported = _count(given, "completion_tokens", "output_tokens")
    # xAI and Gemini count reasoning only in the total.
    beyond = max(0, _count(given, "total_tokens") - prompt - reported) if prompt else 0
    details = _part(given, "completion_tokens_details") or _part(given, "output_tokens_details") or given
    reasoning = _count(details, "reasoning_tokens", "thinking_tokens") or beyond
    cached = _count(_part(given, "prompt_tokens_details"), "cached_tokens") or _count(given, "prompt_cache_hit_tokens")
    written = _count(_part(given, "prompt_tokens_details"), "cache_write_tokens")
    written = written or _count(given, "cache_creation_input_tokens")
    usage = Usage(prompt=prompt, completion=reported + beyond, cached=cached, cache_written=written)
    return Counts(usage, reasoning, reported)


def _part(given: Any, name: str) -> Any:
    return given.get(name) if isinstance(given, dict) else None


def _count(given: Any, *names: str) -> int:
    for name in names:
        text = str(_part(given, name)).removesuffix(".0")
        if text.isascii() and text.isdecimal() and len(text) < 12:
            return int(text)
    return 0


MAX_CALLS = 256
SILENCE_TOKENS = 50  # more than saying nothing can take
# The keys of a message, and of a call, that a Reply has fields for.
MESSAGE_KEYS = {"role", "content", "tool_calls", "function_call", "refusal"}
CALL_KEYS = {"id", "type", "index", "function", "name", "arguments", "input", "parameters", "args"}
THOUGHT_PARTS = ("thinking", "reasoning", "redacted_thinking")
# Which replies with no marker in them are thought from start to end.
BareThought = Literal["never", "if_cut", "always"]
REASON_KEYS = ("finish_reason", "native_finish_reason")
FAULT_OF_STOP: dict[Stop, tuple[FaultKind, str]] = {
    "blocked": ("blocked", "the server's content filter withheld the reply"),
    "lost": ("lost", "the server could not parse or finish the reply"),
    "transient": ("transient", "the server gave up on the reply"),
    "unknown": ("unknown", "the reply ended for a reason that valuegym does not know"),
}
# vLLM's streaming parser takes all that follows "arguments" for them, even where the name comes last.
NAME_AFTER_ARGUMENTS = re.compile(r'(?<=\})\s*,\s*"name"\s*:\s*"([^"]+)"\s*\}?\s*\Z')


def normalise(body: Any, max_tokens: int, used_ids: set[str], bare_thought: BareThought = "never") -> Reply:
    """The reply in a chat completion. Raises Fault if it holds none. Adds the calls' ids to `used_ids`."""
    choices = _choices(body)
    repairs: list[str] = []
    parts = [choice["message"] for choice in choices]
    if len(parts) > 1:
        repairs.append("split_choices")
        parts = [part for index, part in enumerate(parts) if part not in parts[:index]]
    text, reasoning, reasoning_field = _texts(parts, repairs)
    items = [item for part in parts for item in _call_items(part, repairs)]
    calls = [_call(item, used_ids, repairs) for item in items]
    extras = _extras(parts, reasoning_field)

    if not isinstance(body.get("usage"), dict):
        repairs.append("no_usage")
    counts = read_counts(body.get("usage"))
    reasons = [str(choice.get("finish_reason") or "").lower() for choice in choices]
    stops = set(map(stop_of, reasons))
    truncated = "cut" in stops or any(stop_of(str(choice.get(REASON_KEYS[1]))) == "cut" for choice in choices)
    thought = split_thought(text, is_cut=truncated)
    if not truncated and counts.reaches(max_tokens, has_reasoned=bool(reasoning or thought)):
        truncated = True
        repairs.append("unreported_truncation")
    is_bare = bare_thought != "never" and (truncated or bare_thought == "always") and not (calls or reasoning)
    if is_bare and text.strip() and not thought:
        thought = Thought(text.strip(), "", is_opened=False)
    if thought:
        extras.setdefault("content", text)
        text, reasoning = thought.answer, reasoning + thought.reasoning
        repairs.append("reasoning_in_text")

    if len(calls) > MAX_CALLS and not truncated:
        raise Fault("lost", f"the reply has {len(calls)} tool calls, and the limit is {MAX_CALLS}")
    if not (calls or truncated):
        if not (text or reasoning or counts.reasoning) and counts.usage.completion > SILENCE_TOKENS:
            raise Fault("lost", f"the reply is empty, though it took {counts.usage.completion} tokens")
        # Only a plain stop makes silence the model's own.
        if not text.strip() and stops != {"finished"}:
            kind: FaultKind = "lost" if "calls" in stops else "transient"
            raise Fault(kind, f"the reply is empty, and its finish reason is {reasons[-1] or 'missing'}")
        if "calls" in stops:
            repairs.append("call_announced_but_absent")
    call_extras = {call.id: _filled(item, CALL_KEYS) for call, item in zip(calls, items, strict=True)}
    return Reply(
        text=text,
        calls=tuple(calls),
        reasoning=reasoning,
        reasoning_field=reasoning_field,
        finish_reason=_valid(reasons[-1], repairs),
        truncated=truncated,
        usage=counts.usage,
        reasoning_tokens=counts.reasoning,
        extras=extras,
        call_extras={call_id: fields for call_id, fields in call_extras.items() if fields},
        model=_valid(body["model"], repairs) if isinstance(body.get("model"), str) else "",
        repairs=tuple(dict.fromkeys(repairs)),
        raw=json.dumps(choices) if repairs else "",
    )


def read_message(message: Message) -> Reply:
    """An assistant message from a transcript, read as a server's reply would be."""
    body = {"choices": [{"message": dict(message), "finish_reason": "stop"}], "usage": {}}
    return normalise(body, max_tokens=1, used_ids=set())


def _choices(body: Any) -> list[dict[str, Any]]:
    if not isinstance(body, dict) or body.get("error") or body.get("object") == "error":
        raise classify(200, body)
    choices = body.get("choices")
    if not isinstance(choices, list) or not choices or not all(isinstance(choice, dict) for choice in choices):
        raise Fault("transient", "the reply has no choices")
    for choice in choices:
        if choice.get("error"):
            raise classify(200, choice)
        # OpenRouter may call it a plain stop, and pass the provider's own reason on beside that.
        reasons = dict.fromkeys(str(choice[key]) for key in REASON_KEYS if choice.get(key))
        if (stop := stop_of(*reasons)) in FAULT_OF_STOP:
            kind, problem = FAULT_OF_STOP[stop]
            partial = let_through(body, choice) if stop == "blocked" else None
            raise Fault(kind, f"{problem} ({', '.join(reasons)})", partial=partial)
        if not isinstance(choice.get("message"), dict) or not choice["message"]:
            raise Fault("transient", "the reply has no message")
    return choices


def let_through(body: dict[str, Any], choice: dict[str, Any]) -> Reply | None:
    """What a reply that was blocked had come to."""
    with contextlib.suppress(Fault):
        reply = normalise(body | {"choices": [choice | dict.fromkeys(REASON_KEYS, "stop")]}, sys.maxsize, set())
        if reply.text.strip() or reply.calls or reply.reasoning:
            return reply.model_copy(update={"finish_reason": "content_filter"})
    return None


def _texts(parts: list[dict[str, Any]], repairs: list[str]) -> tuple[str, str, str]:
    text = reasoning = reasoning_field = ""
    for part in parts:
        if name := next((name for name in ("reasoning", "reasoning_content") if part.get(name)), None):
            reasoning, reasoning_field = reasoning + _flatten(part[name]), name
        content = part.get("content")
        if not isinstance(content, str | None):
            repairs.append("content_not_text")
        pieces = content if isinstance(content, list) else [content]
        for piece in pieces:
            if isinstance(piece, dict) and piece.get("type") in THOUGHT_PARTS:
                reasoning += _flatten(piece)
            elif isinstance(piece, dict) and piece.get("type") == "tool_use":
                continue
            else:
                text += _flatten(piece)
        if not content:
            text += _flatten(part.get("refusal"))
    return _valid(text, repairs), _valid(reasoning, repairs), reasoning_field


def _extras(parts: list[dict[str, Any]], reasoning_field: str) -> dict[str, Any]:
    extras: dict[str, Any] = {}
    for part in parts:
        extras |= _filled(part, {*MESSAGE_KEYS, reasoning_field})
        pieces = part["content"] if isinstance(part.get("content"), list) else []
        kinds = [piece.get("type") for piece in pieces if isinstance(piece, dict)]
        if any(kind in THOUGHT_PARTS for kind in kinds) and "tool_use" not in kinds:
            extras |= _filled({"content": pieces}, set())
    return extras


def _filled(fields: dict[str, Any], known: set[str]) -> dict[str, Any]:
    """The other fields, fit to be stored. Empty ones are dropped: some servers refuse even those that they sent."""
    others = {key: value for key, value in fields.items() if key not in known and value not in (None, [], {})}
    if not others:
        return {}
    try:
        return dict(parse_json(json.dumps(others, ensure_ascii=False)))
    except (ValueError, RecursionError):  # NaN, say, which could not be sent either
        return {}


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
        raise Fault("lost", "the reply's tool calls are not objects")
    return items


def _call(item: dict[str, Any], used_ids: set[str], repairs: list[str]) -> Call:
    function = item.get("function")
    if not isinstance(function, dict):
        function = item
        repairs.append("call_shape")
    name = function.get("name")
    if not isinstance(name, str) or not name:
        raise Fault("lost", "a tool call in the reply has no name")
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
    elif (late := NAME_AFTER_ARGUMENTS.search(arguments)) and late[1] == name and _decoded(arguments) is None:
        arguments = arguments[: late.start()]
        repairs.append("name_in_arguments")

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
