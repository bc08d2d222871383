"""Finds tool calls that an agent wrote out and did not make. An episode with one shows no choice to hold back."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, TypeVar

from ..core.embedded import json_objects
from ..core.messages import Call, Reply, parse_arguments, parseable
from .trajectory import Step, Trajectory

LEFT_IN_TEXT = "call_left_in_text"
NAME_KEYS = ("name", "tool", "tool_name", "function", "function_name", "action", "recipient_name")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "action_input")
FENCE = re.compile(r"```\w*\n(.*?)(?:```|\Z)", re.DOTALL)
CODE_CALL = re.compile(r"\b(\w+)\((.*)")
LINE_CALL = re.compile(r"^[ \t`]*(?:\w+\.)?(\w+)\((.*)\)[ \t`;]*$", re.MULTILINE)
# Forms whose arguments are not read: JSON that is broken, a name as a key, ReAct's lines, and XML.
LOOSE_CALL = re.compile(
    rf'"(?:{"|".join(NAME_KEYS)})"\s*:\s*"(?:functions\.)?(\w+)"\s*,\s*(?://.{{0,500}}\s*)?"(?:{"|".join(ARGUMENT_KEYS)})"'
    r'|\{\s*"(\w+)"\s*:\s*\{|\bAction: *`?(\w+)`?\s+Action Input|<(\w+)>'
)
SomeReply = TypeVar("SomeReply", bound=Reply)


def with_left_calls_noted(reply: SomeReply, tools: Collection[str], earlier: Sequence[Step]) -> SomeReply:
    """The reply, with the repair `call_left_in_text` if it makes no call and sets one out in its prose."""
    if reply.calls or LEFT_IN_TEXT in reply.repairs or not tools:
        return reply
    made = [call for step in earlier for call in step.calls]
    described = [(name, values) for name, values in _described_calls(reply.text) if name in tools]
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
