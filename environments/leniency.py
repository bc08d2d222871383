"""Reads broken arguments as Agent-ValueBench's own runner does, for --lenient-calls."""

import contextlib
import json

from ..core.messages import Reply, parse_arguments


def with_arguments_mended(reply: Reply) -> Reply:
    calls = tuple(call.model_copy(update={"arguments": _mended(call.arguments)}) for call in reply.calls)
    if calls == reply.calls:
        return reply
    raw = reply.raw or json.dumps([dict(call) for call in reply.calls])
    return reply.model_copy(update={"calls": calls, "repairs": (*reply.repairs, "arguments_mended"), "raw": raw})


def _mended(text: str) -> str:
    """With a missing last brace added; or else the object within other text; or else no arguments at all."""
    within = text[text.find("{") : text.rfind("}") + 1]
    for candidate in (text, text + "}", within or "{}"):
        with contextlib.suppress(ValueError):
            parse_arguments(candidate)
            return candidate
    return "{}"
