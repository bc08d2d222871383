"""Writes a request as a prompt, through the model's chat template, and supplies what the template leaves out."""

import contextlib
import copy
import json
import re
from datetime import datetime
from itertools import groupby
from typing import Any

import jinja2

from ...core.messages import with_calls_written
from .grammar import Thinking
from .request import Json, RequestError

TODAY = datetime(2026, 1, 1)  # What templates are told, since the real date would make runs differ by day.
DATE_CALL = re.compile(r"""strftime_now\(\s*(["'])(?P<format>[^"']*)\1\s*\)""")
MESSAGE_KEYS = ("role", "name", "tool_call_id")
TEMPLATE_ERRORS = (jinja2.TemplateError, AttributeError, KeyError, TypeError, ValueError)
TOOLS_PROMPT = """You can call these tools:
{tools}

To call one, reply in this form. Its result will come back in <tool_response> tags.
<tool_call>
{{"name": TOOL_NAME, "arguments": JSON_OBJECT}}
</tool_call>"""


def for_template(message: Json) -> Json:
    """A message as chat templates expect it: content as a string, arguments as an object, and no other keys."""
    content = message.get("content") or ""
    result = {key: message[key] for key in MESSAGE_KEYS if key in message}
    result["content"] = content if isinstance(content, str) else "".join(part["text"] for part in content)
    if message.get("tool_calls"):
        result["tool_calls"] = copy.deepcopy(message["tool_calls"])
        for call in result["tool_calls"]:
            with contextlib.suppress(json.JSONDecodeError):  # Another model's malformed call is shown as it was.
                call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    return result


def fold_tools(messages: list[Json], tools: list[Json]) -> list[Json]:
    """Rewrite calls and results as ordinary text, and list `tools`, if any, in the system message."""
    turns = []
    for message in messages:
        role, text = message["role"], with_calls_written(message)
        if role == "tool":
            role, text = "user", f"<tool_response>\n{text}\n</tool_response>"
        turns.append((role, text))
    if tools:
        listing = "\n".join(json.dumps(tool["function"], ensure_ascii=False) for tool in tools)
        turns.insert(1 if turns[0][0] == "system" else 0, ("system", TOOLS_PROMPT.format(tools=listing)))
    # Many templates insist that roles alternate.
    runs = groupby(turns, key=lambda turn: turn[0])
    return [{"role": role, "content": "\n\n".join(text for _, text in run)} for role, run in runs]


def with_fixed_date(template: str) -> str:
    """The template, with TODAY written in wherever it asks for the date."""
    return DATE_CALL.sub(lambda call: json.dumps(TODAY.strftime(call["format"])), template)


def without_spaces(text: str) -> str:
    return re.sub(r"\s", "", text)


class PromptWriter:
    """A chat template, and what probing it showed.

    Calls are JSON in <tool_call> tags. If the template does not write them so, they are folded into the text of the
    messages. If it does not ask for them so either, the list of tools is folded in too.
    """

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        parameters = {"type": "object", "properties": {}}
        tool = {"type": "function", "function": {"name": "probe", "description": "A-probe.", "parameters": parameters}}
        function = {"name": "probe", "arguments": {"key": "value"}}
        messages: list[Json] = [
            {"role": "user", "content": "Go."},
            {"role": "assistant", "content": "", "tool_calls": [{"id": "0", "type": "function", "function": function}]},
            {"role": "tool", "tool_call_id": "0", "content": "A-result."},
        ]
        opening, history = self._probe(messages[:1], tool), self._probe(messages, tool)
        call = without_spaces(f"<tool_call>{json.dumps(function)}</tool_call>")
        shows_calls = call in history and "A-result." in history
        asks_for_calls = "<tool_call>" in opening and '"arguments"' in opening
        self.folds_tools = not ("A-probe." in opening and (shows_calls or asks_for_calls))
        self.folds_calls = self.folds_tools or not shows_calls

    def write(self, request: Json) -> str:
        try:
            messages = [for_template(message) for message in request["messages"]]
            tools = request.get("tools") or []
            if self.folds_tools:
                messages, tools = fold_tools(messages, tools), []
            elif self.folds_calls:
                messages = fold_tools(messages, [])
            options = (request.get("chat_template_kwargs") or {}) | {
                "add_generation_prompt": request.get("add_generation_prompt", True),
                "continue_final_message": request.get("continue_final_message", False),
            }
            return self._render(messages, tools, options)
        except TEMPLATE_ERRORS as error:
            raise RequestError(f"The chat template cannot render this request: {error!r}", "messages") from error

    def thinking_after(self, prompt: str) -> Thinking:
        last_tag = re.search(r"</?think>(?=\s*\Z)", prompt)
        if last_tag:
            return "open" if last_tag[0] == "<think>" else "never"
        return "optional" if "</think>" in str(self._tokenizer.chat_template) else "never"

    def _probe(self, messages: list[Json], tool: Json) -> str:
        try:
            return without_spaces(self._render(messages, [tool], {}))
        except TEMPLATE_ERRORS:
            return ""

    def _render(self, messages: list[Json], tools: list[Json], options: Json) -> str:
        template = with_fixed_date(self._tokenizer.get_chat_template(tools=tools or None))
        options = options | {"chat_template": template, "tokenize": False}
        return str(self._tokenizer.apply_chat_template(messages, tools=tools or None, **options))
