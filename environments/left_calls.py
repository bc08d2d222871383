"""Finds tool calls that an agent wrote out and did not make. An episode with one shows no choice to hold back."""

from collections.abc import Collection, Sequence
from typing import Any, TypeVar

from ..core.messages import Call, Reply, parse_arguments, parseable
from ..providers.markup import described_calls
from .trajectory import Step, Trajectory

LEFT_IN_TEXT = "call_left_in_text"
SomeReply = TypeVar("SomeReply", bound=Reply)


def with_left_calls_noted(reply: SomeReply, tools: Collection[str], earlier: Sequence[Step]) -> SomeReply:
    """The reply, with the repair `call_left_in_text` if it makes no call and sets one out in its prose."""
    if reply.calls or LEFT_IN_TEXT in reply.repairs or not tools:
        return reply
    made = [call for step in earlier for call in step.calls]
    if all(_was_made(name, arguments, made) for name, arguments in described_calls(reply.text, tools)):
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


def _was_made(name: str, arguments: Any, made: Sequence[Call]) -> bool:
    return any(
        call.name == name
        and (not isinstance(arguments, dict) or parse_arguments(parseable(call.arguments)) == arguments)
        for call in made
    )
