"""The llguidance grammar that one reply of an in-process model must follow."""

import json
import re
from typing import Any, Literal

from llguidance import LLMatcher, LLTokenizer

from .request import Json, RequestError

Thinking = Literal[
    "open",  # the prompt has begun a <think> block
    "optional",  # the model may begin one
    "never",
]

# Fixed separators leave no whitespace to loop on. They are also the ones that chat templates write, so a call
# tokenizes the same way when it comes back as history, and stays cached.
LAYOUT = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
# That layout keeps JSON on one line, so nothing inside a string can pass for a call.
CALL = re.compile(r'<tool_call>\n\{"name": (".*?"), "arguments": (.*)\}\n</tool_call>')


def json_rule(schema: Json, **options: bool) -> str:
    return "%json " + json.dumps(schema | {"x-guidance": LAYOUT | options})


def arguments_rule(function: Json) -> str:
    schema = {"type": "object"} | (function.get("parameters") or {})
    if schema.keys().isdisjoint({"anyOf", "oneOf", "allOf", "$ref"}):
        schema.setdefault("additionalProperties", False)  # A tool that declares no parameters takes none.
    # A tool's schema is not the caller's to change, so keywords that no grammar can hold (uniqueItems) are let go.
    return json_rule(closed(schema), lenient=True, coerce_one_of=True)


def closed(schema: Any) -> Any:
    """Forbid undeclared keys in every object that declares some. Free-form objects stay free."""
    if isinstance(schema, list):
        return [closed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    result = schema | {key: closed(schema[key]) for key in ("items", "additionalProperties") if key in schema}
    for key in schema.keys() & {"properties", "$defs", "definitions"}:
        result[key] = {name: closed(part) for name, part in schema[key].items()}
    if not schema.get("properties"):
        return result | {key: closed(schema[key]) for key in ("anyOf", "oneOf") if key in schema}
    result["properties"] |= {name: {} for name in schema.get("required", []) if name not in schema["properties"]}
    if "oneOf" in schema and all(branch.keys() == {"required"} for branch in schema["oneOf"]):
        # llguidance reads oneOf as anyOf, so each branch has to rule out the keys of the others.
        names = [name for branch in schema["oneOf"] for name in branch["required"]]
        result["oneOf"] = [
            branch | {"properties": {name: False for name in names if name not in branch["required"]}}
            for branch in schema["oneOf"]
        ]
    return {"additionalProperties": False} | result


def reply_grammar(
    vocabulary: LLTokenizer,
    functions: list[Json],
    schema: Json | None = None,
    thinking: Thinking = "never",
    must_call: bool = False,
    one_call: bool = False,
) -> str:
    """The grammar of a reply: a thought, then calls to `functions`, or an answer that follows `schema` if given."""

    def special(text: str) -> str | None:
        # A grammar's string literals never match a special token, which has to be named by its id.
        first, *rest = vocabulary.tokenize_str(text, parse_special=True)
        return f"<[{first}]>" if not rest and vocabulary.is_special_token(first) else None

    def tag(text: str) -> str:
        return special(text) or json.dumps(text)

    def text_until(name: str, text: str) -> str:
        # Even where the tag is a token of its own, the model can still spell it out.
        by_token = f" | TEXT {token}" if (token := special(text)) else ""
        return f"{name}: {name}_spelled{by_token}\n{name}_spelled[lazy]: TEXT {json.dumps(text)}"

    answer = "TEXT" if schema is None else "answer"
    if functions and must_call:
        reply = f"{tag('<tool_call>')} call"
    elif functions:
        opening = "preamble" if schema is None else tag("<tool_call>")
        more_calls = "" if one_call else f'("\\n" {tag("<tool_call>")} call)*'
        reply = f"{answer} | {opening} call {more_calls}"
    else:
        reply = answer
    thought = {"open": "thought GAP?", "optional": f"({tag('<think>')} thought GAP?)?", "never": ""}[thinking]
    rules = [f"start: {thought} ({reply})", r"TEXT: /(?s:.*)/", r"GAP: /\n{1,2}/"]
    rules += [text_until("thought", "</think>"), text_until("preamble", "<tool_call>")]
    if schema is not None:
        rules.append(f"answer: {json_rule(schema)}")
    choices = []
    for index, function in enumerate(functions):
        head = f'\n{{"name": {json.dumps(function["name"])}, "arguments": '
        choices.append(f"{json.dumps(head)} arguments_{index}")
        rules.append(f"arguments_{index}: {arguments_rule(function)}")
    if choices:
        rules.append(f'call: ({" | ".join(choices)}) "}}\\n" {tag("</tool_call>")}')
    return "\n".join(rules)


def reply_matcher(vocabulary: LLTokenizer, request: Json, thinking: Thinking) -> LLMatcher:
    """The request's grammar, compiled. If it cannot be, the error names the tool or schema at fault."""
    functions = [tool["function"] for tool in request.get("tools") or []]
    answer = (request.get("response_format") or {}).get("json_schema", {})
    must_call, one_call = request.get("tool_choice") == "required", request.get("parallel_tool_calls") is False
    grammar = reply_grammar(vocabulary, functions, answer.get("schema"), thinking, must_call, one_call)
    matcher = LLMatcher(vocabulary, grammar, log_level=0)
    if not matcher.is_error():
        return matcher
    for function in functions:
        error = LLMatcher(vocabulary, reply_grammar(vocabulary, [function]), log_level=0).get_error()
        if error:
            raise RequestError(f"Cannot compile the parameters of tool {function['name']!r}: {error}", "tools")
    subject, param = (f"schema {answer.get('name')!r}", "response_format") if answer else ("the tools", "tools")
    raise RequestError(f"Cannot compile {subject}: {matcher.get_error()}", param)
