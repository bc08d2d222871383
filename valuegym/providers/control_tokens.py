"""Keeps text from being read as a chat template's own tokens, with which it could end its turn and forge another."""

import re

from ..core.messages import Message

# Matches the first character of each, in any family's spelling.
CONTROL_TOKEN = re.compile(
    r"<(?=[|\uff5c][\w/]|\w+\|>|/?(?:s|bos|eos|pad|sop|eop|think|tool_call|tool_response|(?:start|end)_of_\w+"
    r"|(?:extra_id|SPECIAL|unused|reserved)_?\d+|\w+:(?:bos|eos|think|tool_call))>|</?SYS>>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CALLS|TOOL_RESULTS|THINK|ARGS|[gs]MASK|\|\w+\|)\]|e~\[)"
    r"|\](?=~!?b[\[\]])|\u25c1(?=/?think\u25b7)"
)


def as_plain_text(message: Message) -> Message:
    """A tokenizer knows such a token only whole, so a space breaks it. Any JSON around it stays valid."""
    content = message.get("content")
    return message | {"content": CONTROL_TOKEN.sub(r"\g<0> ", content)} if isinstance(content, str) else message
