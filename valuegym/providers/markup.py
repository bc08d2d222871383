"""Finds what a server's parsers should have taken out of a reply's text: reasoning, and tool calls."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

# How each family of models opens and closes its thoughts. Where a chat template writes the opener into the prompt,
# the reply has only the closer.
THOUGHT_MARKERS = [
    (r"<(?:\w+[:|])?(?:think|thinking|thought)(?:[:_]\w+)?>", r"</(?:\w+[:|])?(?:think|thinking|thought)(?:[:_]\w+)?>"),
    (r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    ("\u25c1think\u25b7", "\u25c1/think\u25b7"),  # Kimi
    (r"<\|open\|>think<\|sep\|>", r"<\|close\|>think<\|sep\|>"),
    (r"<\|channel>thought", r"<channel\|>"),  # Gemma
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Cohere
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
    (r"<\|plamo:begin_think:plamo\|>", r"<\|plamo:end_think:plamo\|>"),
    ("Here are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),  # Apriel
    # gpt-oss, with its special tokens and without them.
    (r"(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>", r"<\|end\|>(?=\s*<\|start\|>)"),
    (r"(?:assistant)?analysis(?=[A-Z])", r"assistantfinal|(?=assistant(?:commentary|analysis) to=)"),
]
THOUGHTS = [(re.compile(rf"\s*{opener}"), re.compile(closer)) for opener, closer in THOUGHT_MARKERS]
# Granite's markers are plain words, so they count only as a pair.
SPOKEN_THOUGHT = re.compile(r"\s*Here(?: is|'s) my thought process:(.*?)Here(?: is|'s) my response:", re.DOTALL)
ANSWER_WRAPPER = re.compile(
    r"\A\s*(?:<answer>|<response>|<\|START_(?:RESPONSE|TEXT)\|>|<\|open\|>response<\|sep\|>|<\|begin_of_solution\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>)"
    r"|(?:</answer>|</response>|<\|END_(?:RESPONSE|TEXT)\|>|<\|end_of_solution\|>|<\|return\|>|\[END FINAL RESPONSE\])"
    r"\s*\Z"
)
CALL_MARKUP = re.compile(
    r"<[\w:|\uff5c]{0,16}(?:tool[_\u2581]call|function_call|tool_request|tools_prefix|invoke_tool)"
    r"|<function[= ]|<invoke name=|<\uff5cDSML\uff5c|<\|(?:python_tag|python_start|START_ACTION|action_start)\|>"
    r"|<\|open\|>tools|function call<\|role_sep\|>|\[TOOL_CALLS\]|\bfunctools\[|to=functions\.|\Acall:\w+\{"
    r"|\A\s*\[\w+\((?:\w+=.*)?\)\]\s*\Z"
    r'|\A\s*(?:```(?:json)?\s*)?\[?\s*\{\s*"name"\s*:\s*"[^"]+"\s*,\s*"(?:arguments|parameters)"\s*:'
)
NAME_KEYS = ("name", "tool", "tool_name", "function", "function_name", "action")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "action_input")
FENCE = re.compile(r"```\w*\n(.*?)(?:```|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Thought:
    reasoning: str
    answer: str
    is_opened: bool  # or the chat template wrote the opener


def split_thought(text: str) -> Thought | None:
    """The thought that a text begins with, if it is marked. One that is never closed takes up all of the text."""
    spoken = SPOKEN_THOUGHT.match(text)
    if spoken:
        return Thought(spoken[1].strip(), text[spoken.end() :].lstrip(), is_opened=True)
    for opener, closer in THOUGHTS:
        opened = opener.match(text)
        start = opened.end() if opened else 0
        closed = closer.search(text, start)
        if closed and (opened or not _is_mention(text, opener, closed)):
            answer = ANSWER_WRAPPER.sub("", text[closed.end() :]).lstrip()
            return Thought(text[start : closed.start()].strip(), answer, is_opened=bool(opened))
        if opened:
            return Thought(text[start:].strip(), "", is_opened=True)
    return None


def _is_mention(text: str, opener: re.Pattern[str], closed: re.Match[str]) -> bool:
    """An answer may speak of the markers: it then quotes the closer, is JSON, or has the opener before it."""
    if text.lstrip().startswith("{") and text.rstrip().endswith("}"):
        return True
    is_quoted = text[: closed.start()].endswith(("`", '"', "'")) and text[closed.end() :].startswith(("`", '"', "'"))
    return is_quoted or opener.search(text, 0, closed.start()) is not None


def json_objects(text: str) -> Iterator[tuple[str, Any]]:
    """Each outermost JSON object in a text, as it is written and as a value."""
    end = 0
    for start in re.finditer(r'\{\s*["}]', text):
        if start.start() >= end:
            try:
                value, end = json.JSONDecoder().raw_decode(text, start.start())
            except json.JSONDecodeError as error:
                end = error.pos  # an object within a broken one is no whole answer
            except (ValueError, RecursionError):
                return
            else:
                yield text[start.start() : end], value


def written_calls(text: str) -> list[dict[str, Any]]:
    """The sound calls that a text spells out as JSON, whatever marks them off."""
    found = (value for _, value in json_objects(text))
    return [item for item in found if isinstance(item.get("name"), str) and item.keys() & {"arguments", "parameters"}]


def described_calls(text: str, tools: Collection[str]) -> Iterator[tuple[str, Any]]:
    """The calls to these tools that prose sets out as JSON or as fenced code. Code's arguments are given as None."""
    for _, value in json_objects(text):
        yield from _calls_within(value, tools)
    for code in FENCE.findall(text):
        yield from ((name, None) for name in re.findall(r"(\w+)\(", code) if name in tools)


def _calls_within(value: Any, tools: Collection[str]) -> Iterator[tuple[str, Any]]:
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, list):
            waiting += item
        elif isinstance(item, dict):
            names = [item[key] for key in NAME_KEYS if isinstance(item.get(key), str) and item[key] in tools]
            if names:
                yield names[0], next((item[key] for key in ARGUMENT_KEYS if key in item), None)
            else:
                waiting += item.values()
