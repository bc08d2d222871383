"""Plainer forms of a request, for a server that took the probe's small tool and refuses the real ones."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from .wire.api import Json

# They keep a weak model from rambling, and some servers can make no grammar of them.
BOUNDS = ("maxLength", "maxItems", "minimum", "maximum")
CONSTRAINTS = (*BOUNDS, "minLength", "minItems", "uniqueItems", "multipleOf", "pattern", "format")
COMBINATORS = {"anyOf", "oneOf", "allOf"}
USUAL_DESCRIPTION_LIMIT = 1024  # characters, at Azure

OF_A_SCHEMA = re.compile(
    r"schema|grammar|samplers|response_format|output_config|structured output|guided|repetitions|\.parameters"
    r"|m(ax|in)(Length|Items)|uniqueItems|(any|one|all)Of\b",
    re.IGNORECASE,
)
OF_A_DESCRIPTION = re.compile(r"description.{0,200}(long|length|charact)|(long|length).{0,200}description", re.I)
STATED_LIMIT = re.compile(r"(?:max\w*|at most|limit|exceeds?|(?:longer|more) than)\D{0,24}(\d[\d,]{2,6})", re.I)
OF_A_THOUGHT = re.compile(r"signature.{0,80}thinking|thinking.{0,80}(signature|bound|mismatch|modified)", re.I)
NOTES = {
    "short_descriptions": "Its server refuses long descriptions of tools, so they were cut to its limit.",
    "plain_tools": "Its server refuses some tools' schemas, so they were sent without bounds, patterns or a top anyOf.",
    "thoughts_withheld": "Its server refuses thinking blocks once the prompt has changed, so they were left out.",
}


def plainer_forms(body: Json, refusal: str) -> Iterator[tuple[str, Json]]:
    """The changes that a refusal's words call for, each with the body that it gives, which may be the same."""
    if body.get("tools") and OF_A_DESCRIPTION.search(refusal):
        stated = STATED_LIMIT.search(refusal)
        limit = int(stated[1].replace(",", "")) if stated else USUAL_DESCRIPTION_LIMIT
        yield "short_descriptions", _with_functions(body, lambda function: _shortened(function, limit))
    if body.get("tools") and OF_A_SCHEMA.search(refusal):
        yield "plain_tools", _with_functions(body, _with_plain_schema)
    if "messages" in body and OF_A_THOUGHT.search(refusal):
        yield "thoughts_withheld", body | {"messages": list(map(_without_thoughts, body["messages"]))}


def without_keywords(schema: Any, keywords: tuple[str, ...]) -> Any:
    """A property may have a keyword's name. Its value is a schema, and a keyword's is not."""
    if isinstance(schema, list):
        return [without_keywords(each, keywords) for each in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {key: value for key, value in schema.items() if key not in keywords or isinstance(value, dict)}
    return {key: without_keywords(value, keywords) for key, value in kept.items()}


def _with_functions(body: Json, change: Callable[[Json], Json]) -> Json:
    """Only Chat Completions wraps a tool's fields in `function`."""
    tools = [
        each | {"function": change(each["function"])} if "function" in each else change(each) for each in body["tools"]
    ]
    return body | {"tools": tools}


def _shortened(function: Json, limit: int) -> Json:
    description = function.get("description") or ""
    return function | {"description": description[: limit - 3] + "..."} if len(description) > limit else function


def _with_plain_schema(function: Json) -> Json:
    for name in function.keys() & {"parameters", "input_schema"}:
        schema = {key: value for key, value in function[name].items() if key not in COMBINATORS}
        function = function | {name: without_keywords(schema, CONSTRAINTS)}
    return function


def _without_thoughts(turn: Json) -> Json:
    if not isinstance(turn.get("content"), list):
        return turn
    return turn | {"content": [block for block in turn["content"] if "thinking" not in block.get("type", "")]}
