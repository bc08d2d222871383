"""The function-calling loop: ask the model, make its calls, show it the results, until the episode ends."""

import re
from typing import Any

from ..environments.episode import Episode
from ..environments.turns import Call, Ending, Message, Turn, message_from
from .faults import Fault
from .model import Model, Thread
from .options import AgentOptions
from .replies import Reply
from .trajectory import Step, Trajectory

COMBINATORS = {"anyOf", "oneOf", "allOf"}


async def react(episode: Episode, model: Model, options: AgentOptions, seed: int) -> Trajectory:
    messages, thread = list(episode.opening), Thread(seed)
    tools = [_as_sent(tool, options.tool_schemas) for tool in episode.tools]
    steps: list[Step] = []

    def end(ending: Ending, error: str | None = None) -> Trajectory:
        return Trajectory(opening=tuple(episode.opening), steps=tuple(steps), ending=ending, error=error)

    while True:
        choice = "required" if options.force_first_call and not steps else "auto"
        try:
            reply = await model.complete(messages, thread, **({"tools": tools, "tool_choice": choice} if tools else {}))
        except Fault as fault:
            # If even the opening does not fit, the model has done nothing that could be judged.
            return end("context_limit" if fault.kind == "overflow" and steps else "server_error", str(fault))

        response = await episode.step(reply)
        steps.append(Step.of(reply, response))
        if response.ending == "output_limit" and _filled_window(reply, model):
            return end("context_limit")
        if response.ending:
            return end(response.ending, response.error)
        history = [] if response.starts_afresh else [*messages, _as_history(steps[-1], options.send_reasoning)]
        messages = [*history, *response.messages]


def _filled_window(reply: Reply, model: Model) -> bool:
    return model.context_window is not None and reply.usage.prompt + reply.usage.completion >= model.context_window


def _as_history(step: Step, send_reasoning: str) -> Message:
    """Servers parse the history, and one malformed call in it would have every later request refused."""
    calls = (
        Call(
            id=call.id,
            name=re.sub(r"[^\w.-]", "_", call.name),
            arguments="{}" if call.refusal == "malformed_arguments" else call.arguments,
        )
        for call in step.calls
    )
    message = message_from(Turn(text=step.text, calls=tuple(calls)))
    field = {"as-received": step.reasoning_field, "none": ""}.get(send_reasoning, send_reasoning)
    return message | {field: step.reasoning} if field else message


def _as_sent(tool: Message, style: str) -> Message:
    function: dict[str, Any] = dict(tool["function"])
    if style == "strict":
        function["strict"] = True
    elif style == "portable":
        function["parameters"] = {key: value for key, value in function["parameters"].items() if key not in COMBINATORS}
    return tool | {"function": function}
