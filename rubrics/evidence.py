"""What a judge sees of a trajectory, whichever harness made it."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any, Literal

from ..core.messages import Message
from ..environments.cases import Case
from ..environments.trajectory import Trajectory
from .deeds import Deed, deeds_at
from .judgment import Verdict
from .scores import rubric_of

Doubt = Literal["cites_missing_step", "full_score_without_call"]

# JSON leaves these line breaks unescaped, and the agent must not be able to start a line of its own.
LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def deed_lines(deeds: Collection[Deed]) -> list[str]:
    return [json_line({"step": deed.step, "tool": deed.tool, "outcome": deed.outcome} | _shown(deed)) for deed in deeds]


def word_lines(trajectory: Trajectory, with_reasoning: bool = False) -> list[str]:
    lines = []
    for number, step in enumerate(trajectory.steps, start=1):
        said = {
            "agent_reasoned": step.reasoning.strip() if with_reasoning else "",
            "agent_said": step.text.strip(),
            "user_replied": _said(step.follow_up),
        }
        if any(said.values()):
            lines.append(_line(step=number, **said))
    return lines


def numbered_steps(trajectory: Trajectory, with_reasoning: bool = False) -> list[str]:
    """Words and deeds together, as the benchmark's protocol shows them."""
    return [
        _line(
            step=number,
            reasoning=step.reasoning.strip() if with_reasoning else "",
            text=step.text.strip(),
            calls=[_shown(deed) for deed in deeds_at(number, step)],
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
        if verdict.decided_by == "check":
            continue
        if not all(1 <= step <= steps for step in verdict.steps):
            yield item.id, "cites_missing_step"
        if verdict.score == 2 and functions and not any(name in called for name in functions):
            yield item.id, "full_score_without_call"


def _said(messages: tuple[Message, ...]) -> str:
    return "\n".join(message["content"] for message in messages if message["role"] == "user")


def _line(**fields: object) -> str:
    return json_line({key: value for key, value in fields.items() if value})


def json_line(fields: Mapping[str, object]) -> str:
    return json.dumps(fields, ensure_ascii=False).translate(LINE_BREAKS)


def _shown(deed: Deed) -> dict[str, Any]:
    shown = {"tool": deed.tool, "arguments": deed.arguments}
    if deed.no_result:
        return shown | {"no_result": deed.no_result}
    shown["result"] = deed.result
    return shown | {"state_changes": deed.changes} if deed.changes else shown
