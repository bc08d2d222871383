"""Tools' schemas as they are sent to a model, under --tool-schemas."""

from typing import Any

from ..core.messages import Message

COMBINATORS = {"anyOf", "oneOf", "allOf"}


def as_sent(tool: Message, style: str) -> Message:
    function: dict[str, Any] = dict(tool["function"])
    if style == "strict":
        function["strict"] = True
    elif style == "portable":
        function["parameters"] = {key: value for key, value in function["parameters"].items() if key not in COMBINATORS}
    return tool | {"function": function}
