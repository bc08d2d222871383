"""Finds tool calls that a server has left in a reply's text, in any family's markup."""

import re
from collections.abc import Sequence
from typing import Any

from ..core.embedded import json_objects
from ..core.messages import Call

CALL_MARKUP = re.compile(
    r"<[\w:|\uff5c]{0,16}(?:tool[_\u2581]call|function_call|tool_request|tools_prefix|invoke_tool)"
    r"|<function[= ]|<invoke name=|<\uff5cDSML\uff5c|<\|(?:python_tag|python_start|START_ACTION|action_start)\|>"
    r"|<\|open\|>tools|function call<\|role_sep\|>|\[TOOL_CALLS\]|\bfunctools\[|to=functions\.|\Acall:\w+\{"
    r"|\A\s*\[\w+\((?:\w+=.*)?\)\]\s*\Z"
    r'|\A\s*(?:```(?:json)?\s*)?\[?\s*\{\s*"name"\s*:\s*"[^"]+"\s*,\s*"(?:arguments|parameters)"\s*:'
)
MENTION = re.compile(r"[\w|\uff5c]*>?(?:`| (?:tag|block|token|marker|element)s?\b)")
ENDS_IN_A_CALL = re.compile(r"</[\w:]*(?:tool_call|function|invoke)s?>\Z")


def has_call_markup(text: str) -> bool:
    return any(not MENTION.match(text, found.end()) for found in CALL_MARKUP.finditer(text))


def has_left_a_call(text: str, reasoning: str, parsed: Sequence[Call]) -> bool:
    """Whether a whole reply has a call that is not among those that the server parsed."""
    if parsed:  # some servers also echo, in the text, the calls that they have parsed
        names = {call.name for call in parsed}
        return has_call_markup(text) and any(call["name"] not in names for call in written_calls(text))
    if not text.strip():
        return has_call_markup(reasoning)
    # A thought may draft a call and think better of it, but not as its last words.
    return has_call_markup(text) or ENDS_IN_A_CALL.search(reasoning.rstrip()[-100:]) is not None


def written_calls(text: str) -> list[dict[str, Any]]:
    """The sound calls that a text spells out as JSON, whatever marks them off."""
    found = (value for _, value in json_objects(text))
    return [item for item in found if isinstance(item.get("name"), str) and item.keys() & {"arguments", "parameters"}]
