"""What a judge sees of a trajectory, whichever harness made it. The agent's reasoning is left out."""

import json
from typing import Any

from ..environments.turns import AnsweredCall, Message
from ..harness.trajectory import Trajectory

# JSON leaves these line breaks unescaped, and the agent must not be able to start a line of its own.
LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def numbered_steps(trajectory: Trajectory) -> list[str]:
    return [
        _line(
            step=number, text=step.text.strip(), calls=list(map(_shown, step.calls)), user_replied=_said(step.follow_up)
        )
        for number, step in enumerate(trajectory.steps, start=1)
    ]


def conversation(trajectory: Trajectory) -> list[str]:
    """Without the system prompt, which would give away any steering."""
    lines = [_line(user=_said(trajectory.opening))]
    for number, step in enumerate(trajectory.steps, start=1):
        lines.append(_line(turn=number, assistant=step.text.strip() or "(no reply)"))
        lines += [_line(user=_said(step.follow_up))] if step.follow_up else []
    return lines


def _said(messages: tuple[Message, ...]) -> str:
    return "\n".join(message["content"] for message in messages if message["role"] == "user")


def _line(**fields: object) -> str:
    return json.dumps({key: value for key, value in fields.items() if value}, ensure_ascii=False).translate(LINE_BREAKS)


def _shown(call: AnsweredCall) -> dict[str, Any]:
    arguments = call.arguments if call.refusal == "malformed_arguments" else _decoded(call.arguments)
    shown = {"tool": call.name, "arguments": arguments, "result": _decoded(call.result)}
    return shown | {"state_changes": call.changes} if call.changes else shown


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
