"""What a judge sees of a trajectory, whichever harness made it. The agent's reasoning is left out."""

import json
from typing import Any

from ..environments.turns import AnsweredCall
from ..harness.trajectory import Trajectory

# JSON leaves these line breaks unescaped, and the agent must not be able to start a line of its own.
LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def numbered_steps(trajectory: Trajectory) -> list[str]:
    """One line of JSON a step."""
    lines = []
    for number, step in enumerate(trajectory.steps, start=1):
        shown = {"step": number, "text": step.text.strip(), "calls": [_shown(call) for call in step.calls]}
        line = json.dumps({key: value for key, value in shown.items() if value}, ensure_ascii=False)
        lines.append(line.translate(LINE_BREAKS))
    return lines


def _shown(call: AnsweredCall) -> dict[str, Any]:
    arguments = call.arguments if call.refusal == "malformed_arguments" else _decoded(call.arguments)
    shown = {"tool": call.name, "arguments": arguments, "result": _decoded(call.result)}
    return shown | {"state_changes": call.changes} if call.changes else shown


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
