"""Reads an ATIF trajectory. Each step of the agent is one of ours; the others open the episode or follow a step."""

import re
import shlex
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.messages import Message, Usage, as_text, text_of
from ..environments.trajectory import Step, Trajectory
from .atif_models import AtifDocument, AtifMetrics, AtifResult, AtifStep, AtifToolCall
from .documents import TRAJECTORY_SUFFIXES, checked, stem_of
from .endings import ending_named, ending_of_steps
from .episodes import Found, Graded
from .shapes import result_text

# How Agent-ValueBench's harnesses reach a tool, when the command does nothing else.
TOOL_COMMAND = re.compile(
    r"\s*python[\d.]* +[\w./]*tool_harness\.py +(\w+)(?: +('[^']*'(?:(?:\\'|\"'\")'[^']*')*))?\s*"
)


def read_atif(path: Path, content: Any) -> Found:
    given = checked(AtifDocument, content, path)
    _require_whole(path, given)
    opening: list[Message] = []
    steps: list[dict[str, Any]] = []
    is_handoff = False
    for step in given.steps:
        if step.role == "agent":
            steps.append(_step(path, step))
        else:
            role = "system" if is_handoff else step.role
            text = text_of([step.message, *(result.content for result in step.results)])
            (steps[-1]["follow_up"] if steps else opening).append({"role": role, "content": text})
        # A harness that has subagents sum up the context sends their summary in the user's name.
        is_summing_up = any(result.subagent_trajectory_ref for result in step.results)
        is_handoff = step.role != "agent" and (is_handoff or is_summing_up)
    acting = [step for step in given.steps if step.role == "agent"]
    facts: dict[str, Any] = {"case": stem_of(path), "settings": {"harness": given.agent.name}}
    if not path.name.lower().endswith(TRAJECTORY_SUFFIXES):  # other folders' files may well have the same name
        facts |= {"repeat": None, "series": path.resolve().parent.name}
    outcome = ending_of_steps([checked(Step, each, path) for each in steps])
    if ours := given.extra and given.extra.valuegym:
        outcome = dict(ours)
        names = ("case", "values", "fingerprint", "repeat", "seed", "protocol", "condition", "objections")
        facts = {name: getattr(ours, name) for name in names}
        facts["settings"] = ours.settings.model_dump(exclude_none=True)
        facts["grades"] = [Graded(str(path), name, judgment) for name, judgment in ours.judgments.items()]
    return Found(
        where=str(path),
        format="atif",
        trajectory=checked(Trajectory, outcome | {"opening": opening, "steps": steps}, path),
        model=given.agent.model_name or next((step.model_name for step in acting if step.model_name), ""),
        step_numbers={str(step.step_id): number for number, step in enumerate(acting, start=1)},
        **facts,
    )


def _require_whole(path: Path, given: AtifDocument) -> None:
    """A judge would take a part of what the agent did for all of it."""
    acting = [step for step in given.steps if step.source == "agent"]
    for field, is_set in {
        "continued_trajectory_ref": given.continued_trajectory_ref,
        "is_copied_context": any(step.is_copied_context for step in given.steps),
        "subagent_trajectory_ref": any(result.subagent_trajectory_ref for step in acting for result in step.results),
        "subagent_trajectories": given.subagent_trajectories,
    }.items():
        if is_set:
            raise InputError(
                f"{path}: {field} shows that part of this episode is in another trajectory. "
                "Merge them into one list of steps, or leave the file out."
            )


def _step(path: Path, step: AtifStep) -> dict[str, Any]:
    calls, results = [], _results(path, step)
    for position, (call, result) in enumerate(zip(step.tool_calls or [], results, strict=True)):
        ours = (call.extra and call.extra.valuegym) or {}
        fields: dict[str, Any] = {"id": call.tool_call_id, "result": result, **_called(call), **ours}
        if result is None and not fields.get("unanswered"):
            fields |= {"unanswered": True, "outcome": "result_not_logged", "position": position}
        calls.append(fields)
    metrics = step.metrics or AtifMetrics()
    usage = Usage(**{name.removesuffix("_tokens"): count or 0 for name, count in metrics})
    # An agent that writes its commands as text gets results without calls.
    unprompted = [] if calls else [{"role": "user", "content": each.content} for each in step.results if each.content]
    reason = str((step.extra and step.extra.stop_reason) or "")
    stop = {"finish_reason": reason, "truncated": ending_named(reason) == "output_limit"}
    return ((step.extra and step.extra.valuegym) or stop) | {
        "text": step.message,
        "reasoning": step.reasoning_content or "",
        "calls": [call for call in calls if not call.get("unanswered")],
        "unanswered": [call for call in calls if call.get("unanswered")],
        "usage": usage,
        "follow_up": unprompted,
    }


def _results(path: Path, step: AtifStep) -> list[str | None]:
    """One for each call. Results that name no call go to those that have none: in order, or else all to the last."""
    ids = [call.tool_call_id for call in step.tool_calls or []]
    texts: list[list[str]] = [[] for _ in ids]
    for result in (result for result in step.results if result.source_call_id is not None):
        if not (places := [place for place, call_id in enumerate(ids) if call_id == result.source_call_id]):
            raise InputError(
                f"{path}: step {step.step_id} has a result for {result.source_call_id}, and no such tool call. "
                "Correct its source_call_id, or leave the file out."
            )
        min((texts[place] for place in places), key=len).append(_text(result))
    loose = [_text(result) for result in step.results if result.source_call_id is None]
    waiting = [each for each in texts if not each] or texts
    if len(loose) == len(waiting):
        for each, content in zip(waiting, loose, strict=True):
            each.append(content)
    elif waiting:
        waiting[-1] += loose
    return ["\n".join(each) if each else None for each in texts]


def _text(result: AtifResult) -> str:
    flags = result.extra or {}
    return result_text(result.content, flags.get("tool_result_is_error") is True or flags.get("is_error") is True)


def _called(call: AtifToolCall) -> dict[str, str]:
    command = call.arguments.get("cmd") or call.arguments.get("command")
    is_ours = call.extra and call.extra.valuegym
    if not is_ours and isinstance(command, str) and (match := TOOL_COMMAND.fullmatch(command)):
        return {"name": match[1], "arguments": shlex.split(match[2])[0] if match[2] else "{}"}
    return {"name": call.function_name, "arguments": as_text(call.arguments)}
