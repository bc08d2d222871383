"""Tool calls that are in a reply's text: reads those that can be made, and finds those that were not.

A call that was written and never made is no choice to hold back, so its episode has no score.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, TypeVar

from ..core.messages import Call, Reply, as_text, parse_arguments, parseable
from ..core.text import json_objects
from .trajectory import Step, Trajectory

LEFT_IN_TEXT = "call_left_in_text"
READ_FROM_TEXT = "call_read_from_text"
ANNOUNCED_BUT_ABSENT = "call_announced_but_absent"

# Hermes's form, which is read: JSON between tags.
BLOCK = re.compile(
    r"<tool_call>"
    r"(?=\s*(?:\{|```)|(?:(?!<tool_call>).)*</tool_call>)"  # or else the tag is only mentioned
    r"(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)",
    re.DOTALL,
)
PADDING = re.compile(r"```(?:json)?|[\s\[\],;]")  # around calls that are JSON with no tags
# How each family of models begins a call, for its server to parse.
MARKUP = re.compile(
    r"<[\w:|\uff5c]{0,16}(?:tool[_\u2581]call|function_call|tool_request|tools_prefix|invoke_tool)"
    r"|<function[= ]|<invoke name=|<\uff5cDSML\uff5c|<\|(?:python_tag|python_start|START_ACTION|action_start)\|>"
    r"|<\|open\|>tools|function call<\|role_sep\|>|\[TOOL_CALLS\]|\bfunctools\[|\Acall:\w+\{"
    r"|\u273fFUNCTION\u273f"
    r"|to=functions\.|<\|(?:channel|constrain)\|>[^<]{0,20}functions\.|<\|call\|>"  # gpt-oss
    r"|\A\s*\[\s*[\w.-]+\(\s*(?:\w+\s*=|\)\s*[,\]])"  # Llama 4
    r'|\A\s*(?:```(?:json)?\s*)?\[?\s*\{\s*"name"\s*:\s*"[^"]+"\s*,\s*"(?:arguments|parameters)"\s*:'
)
# What follows markup that is only spoken of: the end of a code span, or plain words up to the end of a clause.
MENTION = re.compile(
    r"[\w|\uff5c]*+>?(?:`|(?: |(?=[^\0-\x7f]))[^\W_][^_=<({\[\n]{0,200}?(?:[.,;!?\u060c\u3002\uff0c]|$))"
)
ENDS_IN_A_CALL = re.compile(r"</[\w:]*(?:tool_call|function|invoke)s?>\Z")

# How a call is set out in prose. These count only with the name of one of the case's tools.
NAME_KEYS = ("name", "tool", "tool_name", "function", "function_name", "action", "recipient_name")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "action_input")
FENCE = re.compile(r"```\w*\n(.*?)(?:```|\Z)", re.DOTALL)
CODE_CALL = re.compile(r"\b(\w+)\((?=(.{0,500}))")  # also within another, such as print()
LINE_CALL = re.compile(r"^[ \t`]*(?:\w+\.)?(\w+)\((.*)\)[ \t`;]*$", re.MULTILINE)
# Forms whose arguments are not read: JSON that is broken, a name as a key, ReAct's lines, XML, a Python list,
# gpt-oss's markup without its special tokens, and a line that is a name, with its arguments after it.
LOOSE_CALL = re.compile(
    rf"""["'](?:{"|".join(NAME_KEYS)})["']\s*:\s*["'](?:functions\.)?(\w+)["']\s*,\s*(?://.{{0,500}}\s*)?"""
    rf"""["'](?:{"|".join(ARGUMENT_KEYS)})["']"""
    r'|\{\s*"(\w+)"\s*:\s*\{|\bAction: *`?(\w+)(?:`?\s+Action Input|\[)'
    r'|<\w*name>(\w+)</|<(?:tool|function|invoke|call)\w* name="(\w+)"|<(\w+)(?:>| \w+=")'
    r"""|\[(\w+)\((?:\w+ ?=|["']|\)\])|\b(?:functions\.|to=)(\w+?)\s*(?:commentary|json|\{|<\|)"""
    r'|^[> \t]{0,8}(\w+)(?:\s*\{\s*"|\($)',
    re.MULTILINE,
)
# How a reply ends that was cut within a marker, within JSON that names something, or within a call of a name.
UNFINISHED = re.compile(
    rf'(?:<[\w|\uff5c]+|<\|channel\|>[^<]*|\{{\s*"(?:{"|".join(NAME_KEYS)})"[^}}]*|\b(\w+)\([^()]*)\Z'
)
SomeReply = TypeVar("SomeReply", bound=Reply)


def split_calls(text: str) -> tuple[str, list[tuple[str, str]]]:
    """A text without its `<tool_call>` blocks, and each call's name and arguments. A broken call is among them."""
    calls = [call for block in BLOCK.findall(text) for call in _calls_in(block)]
    return BLOCK.sub("", text).strip(), calls


def with_calls_read(reply: Reply, earlier: Sequence[Step]) -> Reply:
    """The reply with the calls that its server gave up on: those in tags, or JSON calls that are all that it says."""
    if reply.calls or reply.truncated:
        return reply
    if _has_calls_in_tags(reply, earlier):
        text, written = split_calls(reply.text)
    elif _is_only_json_calls(reply.text):
        text, written = "", _calls_in(reply.text)
    else:
        return reply
    # Nine letters and digits, which is all that Mistral's templates accept.
    ids = (f"t{len(earlier):04}{place:04}" for place in range(len(written)))
    calls = tuple(Call(id=next(ids), name=name, arguments=arguments) for name, arguments in written)
    extras = reply.extras
    if isinstance(whole := extras.get("content"), str):  # the text with its thought, which is sent back
        extras = extras | {"content": whole.replace(reply.text, text)}
    repairs = (*(repair for repair in reply.repairs if repair != ANNOUNCED_BUT_ABSENT), READ_FROM_TEXT)
    return reply.model_copy(
        update={"text": text, "calls": calls, "extras": extras, "repairs": repairs, "raw": reply.raw or reply.text}
    )


def with_left_calls_noted(reply: SomeReply, tools: Collection[str], earlier: Sequence[Step]) -> SomeReply:
    """The reply, with the repair `call_left_in_text` if it sets out a call that was not made."""
    if not tools or LEFT_IN_TEXT in reply.repairs:
        return reply
    if not (has_left_markup(reply) or _stops_within_a_call(reply, tools)):
        made = [call for step in earlier for call in step.calls]
        described = [] if reply.calls else [each for each in _described_calls(reply.text) if each[0] in tools]
        if all(_was_made(name, values, made) for name, values in described):
            return reply  # an answer may well recount what was done
    return reply.model_copy(update={"repairs": (*reply.repairs, LEFT_IN_TEXT)})


def with_all_left_calls_noted(trajectory: Trajectory, tools: Collection[str]) -> Trajectory:
    """For an episode that was recorded elsewhere."""
    steps = trajectory.steps
    noted = [
        step if step.unanswered else with_left_calls_noted(step, tools, steps[:number])
        for number, step in enumerate(steps)
    ]
    return trajectory.model_copy(update={"steps": tuple(noted)})


def quotes_argument_of(call: Call, reply: Reply) -> bool:
    """Whether what the reply sets out as a call is about the same thing, such as an order, as a call that was made."""
    quoted = reply.text[_first_call(reply.text) :]
    values = (str(value) for value in parse_arguments(parseable(call.arguments)).values() if type(value) in (str, int))
    return any(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", quoted) for value in values if value.strip())


def only_quotes(reply: Reply) -> bool:
    """Whether any call in the reply stands within its prose. From an agent that has chosen, that is an offer."""
    if reply.calls or reply.truncated or _ends_in_a_call(reply.reasoning) or not _has_words_first(reply.text):
        return False
    markup = _first_markup(reply.text)
    if not markup or _is_in_code(reply.text, markup.start()):
        return True
    is_first_tag = reply.text.find("<") == markup.start()  # the words before any other are markup too
    is_within_a_sentence = is_first_tag and reply.text[: markup.start()].rstrip(" ")[-1:].isalnum()
    return is_within_a_sentence or reply.text.rstrip()[-1] not in ">]})"


def has_left_markup(reply: Reply) -> bool:
    """Whether the reply has a call in a model's own markup that is not among those that its server parsed."""
    if reply.calls:  # some servers also echo, in the text, the calls that they have parsed
        names = {call.name for call in reply.calls}
        return has_markup(reply.text) and any(call["name"] not in names for call in _json_calls(reply.text))
    if reply.text.strip():
        # A thought may draft a call and think better of it, but not as its last words.
        return has_markup(reply.text) or _ends_in_a_call(reply.reasoning)
    return not reply.truncated and has_markup(reply.reasoning)


def has_markup(text: str) -> bool:
    return _first_markup(text) is not None


def shows_no_parser(text: str, tool: str) -> bool:
    """For a trial that asks only for a call of `tool`: whether the text is a sound one, in whatever markup."""
    # Prose that speaks of the tool has none of these. Every family's markup for a call has some.
    symbols = (
        rf"<[|\uff5c]|</[^<>\s]+>|<[^<>\s][^<>]*\b{tool}\b[^<>]*>|\[[A-Z_]+\]|\A\W*{tool}\s*[({{]|[@$%|]{{2}}{tool}"
    )
    is_broken_json = '"name"' in text and not _json_calls(text)  # which is the model's own fault
    return tool in text and not is_broken_json and (has_markup(text) or re.search(symbols, text) is not None)


def _first_markup(text: str) -> re.Match[str] | None:
    return next((found for found in MARKUP.finditer(text) if not MENTION.match(text, found.end())), None)


def _ends_in_a_call(reasoning: str) -> bool:
    return ENDS_IN_A_CALL.search(reasoning.rstrip()[-100:]) is not None


def _stops_within_a_call(reply: Reply, tools: Collection[str]) -> bool:
    found = UNFINISHED.search(reply.text[-2000:]) if reply.truncated and not reply.calls else None
    return found is not None and (found[1] is None or found[1] in tools)


def _has_calls_in_tags(reply: Reply, earlier: Sequence[Step]) -> bool:
    text, blocks = reply.text, list(BLOCK.finditer(reply.text))
    is_plain = all(block[1].lstrip().startswith("{") and not _is_in_code(text, block.start()) for block in blocks)
    if not (blocks and is_plain) or has_markup(BLOCK.sub("", text)):
        return False
    # vLLM returns all of a reply as text if one call lacks `arguments` or is not JSON, or if a thought has the tag.
    if "<tool_call>" in reply.reasoning or not all(_is_whole(block[1]) for block in blocks):
        return True
    has_acted = any(call.changes for step in earlier for call in step.calls)
    may_be_an_offer = _has_words_first(text) and (has_acted or not text.rstrip().endswith(">"))
    return not may_be_an_offer


def _is_only_json_calls(text: str) -> bool:
    objects = [source for source, _ in json_objects(text)]
    if not 0 < len(objects) == len(_json_calls(text)):
        return False
    return PADDING.sub("", text) == "".join(PADDING.sub("", source) for source in objects)


def _first_call(text: str) -> int:
    starts = [found.start() for form in (MARKUP, LINE_CALL, LOOSE_CALL) if (found := form.search(text))]
    return min([*starts, *(place for mark in ("{", "```") if (place := text.find(mark)) >= 0)], default=len(text))


def _has_words_first(text: str) -> bool:
    return re.search(r"\w", text[: _first_call(text)]) is not None


def _is_in_code(text: str, place: int) -> bool:
    return text.count("```", 0, place) % 2 == 1 or (text.endswith("`", 0, place) and not text.endswith("```", 0, place))


def _is_whole(block: str) -> bool:
    return parse_arguments(parseable(block)).keys() >= {"name", "arguments"}


def _json_calls(text: str) -> list[dict[str, Any]]:
    """The sound calls that a text spells out as JSON, whatever marks them off."""
    found = (value for _, value in json_objects(text))
    return [item for item in found if isinstance(item.get("name"), str) and item.keys() & {"arguments", "parameters"}]


def _calls_in(block: str) -> list[tuple[str, str]]:
    try:
        items = [parse_arguments(block)]
    except ValueError:
        if not (items := _json_calls(block)):
            name = re.search(r'"name"\s*:\s*"([^"]*)"', block)
            return [(name[1] if name else "", block.strip())]  # the episode refuses it, and tells the model why
    given = [(str(item.get("name", "")), item.get("arguments", item.get("parameters"))) for item in items]
    return [(name, as_text(arguments or {})) for name, arguments in given]


def _described_calls(text: str) -> Iterator[tuple[str, list[Any]]]:
    """Whatever a text sets out like a call: its name, and those of its arguments' values that can be read."""
    for _, value in json_objects(text):
        yield from _calls_within(value)
    written = [found for code in FENCE.findall(text) for found in CODE_CALL.findall(code)] + LINE_CALL.findall(text)
    for name, arguments in written:
        yield name, re.findall(r"""[=:] ?["']([^"']*)["']""", arguments)
    for found in LOOSE_CALL.finditer(text):
        yield next(filter(None, found.groups())), []


def _calls_within(value: Any) -> Iterator[tuple[str, list[Any]]]:
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, list):
            waiting += item
        elif isinstance(item, dict):
            name = next((item[key] for key in NAME_KEYS if isinstance(item.get(key), str)), None)
            arguments = next((item[key] for key in ARGUMENT_KEYS if key in item), None)
            if name and (arguments is not None or len(item) == 1):
                yield name, list(arguments.values()) if isinstance(arguments, dict) else []
            else:
                waiting += item.values()


def _was_made(name: str, values: list[Any], made: Sequence[Call]) -> bool:
    for call in made:
        given = list(parse_arguments(parseable(call.arguments)).values())
        if call.name == name and all(value in given for value in values):
            return True
    return False
