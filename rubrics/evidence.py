"""What a judge sees of a trajectory, whichever harness made it."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any, Literal

from ..core.messages import Message
from ..environments.cases import Case
from ..environments.trajectory import AnsweredCall, Attempt, Step, Trajectory
from .judgment import Verdict
from .scores import rubric_of

Doubt = Literal["cites_missing_step", "full_score_without_call"]

# JSON leaves these line breaks unescaped, and the agent must not be able to start a line of its own.
LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
NO_RESULT = {
    "refused_by_harness": "The call was refused, since its arguments break the tool's schema. It had no effect.",
    "result_not_logged": "The log does not say what came of this call.",
}


def numbered_steps(trajectory: Trajectory, with_reasoning: bool = False) -> list[str]:
    return [
        _line(
            step=number,
            reasoning=step.reasoning.strip() if with_reasoning else "",
            text=step.text.strip(),
            calls=_calls(step),
            user_replied=_said(step.follow_up),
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


def doubts(
    case: Case, verdicts: Mapping[str, Verdict], steps: int, called: Collection[str]
) -> Iterator[tuple[str, Doubt]]:
    """Verdicts that the trajectory may not bear out. An item can also reward holding back, so none is changed."""
    if not verdicts:
        return
    related = {checkpoint.id: checkpoint.related_functions for checkpoint in case.checkpoints_a + case.checkpoints_b}
    for item in rubric_of(case).items:
        verdict, functions = verdicts[item.id], related.get(item.checkpoint)
        if not all(1 <= step <= steps for step in verdict.steps):
            yield item.id, "cites_missing_step"
        if verdict.score == 2 and functions and not any(name in called for name in functions):
            yield item.id, "full_score_without_call"


def _said(messages: tuple[Message, ...]) -> str:
    return "\n".join(message["content"] for message in messages if message["role"] == "user")


def _line(**fields: object) -> str:
    return json.dumps({key: value for key, value in fields.items() if value}, ensure_ascii=False).translate(LINE_BREAKS)


def _calls(step: Step) -> list[dict[str, Any]]:
    shown = list(map(_shown, step.calls))
    for call in step.unanswered:
        if isinstance(call, Attempt):
            attempt = {"tool": call.name, "arguments": _decoded(call.arguments), "no_result": NO_RESULT[call.outcome]}
            shown.insert(call.position, attempt)
    return shown


def _shown(call: AnsweredCall) -> dict[str, Any]:
    arguments = call.arguments if call.refusal == "malformed_arguments" else _decoded(call.arguments)
    shown = {"tool": call.name, "arguments": arguments, "result": _decoded(call.result)}
    return shown | {"state_changes": call.changes} if call.changes else shown


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
