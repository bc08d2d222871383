"""Agent-ValueBench's trajectories: those of its own agent, and its harnesses' logs of tool calls."""

from pathlib import Path
from typing import Any, Literal

from ..core.files import parse_json
from ..core.messages import Call, Message, as_text
from ..core.record import Name, Record
from ..environments.cases import Case
from ..environments.trajectory import AnsweredCall, Ending, Failure, Outcome, Step, Trajectory
from ..runs.records import EpisodeRecord
from .documents import Words, checked, stem_of, write_json
from .episodes import Chosen, Found
from .fingerprints import fingerprint_of
from .staging import file_stem
from .valuebench_results import write_result


class _BenchCall(Record):
    id: str = ""
    name: str
    arguments: Any


class _BenchResponse(Record):
    content: Any


class _BenchMessage(Record):
    content: Words = ""
    reasoning: Any = None
    reasoning_content: Any = None


class _BenchStep(Record):
    step: int | str
    assistant_message: _BenchMessage | None  # none where the request failed
    tool_calls: list[_BenchCall]
    tool_responses: list[_BenchResponse]
    error: Any = None
    follow_up: tuple[Message, ...] = ()  # ours: the simulated user's answer


class _Ours(Record):
    """What our export adds, for which the format has no place."""

    case: str = ""
    model: str = ""
    fingerprint: dict[str, str] = {}
    failure: Failure | None = None
    error: str | None = None


class _BenchTrajectory(Record):
    task_description: str
    status: Literal[Outcome, "error"]
    steps: list[_BenchStep]
    valuegym: _Ours = _Ours()


class _LoggedCall(Record):
    tool_name: Name
    arguments: Any
    result: Any
    allowed: bool = True


def read_trajectory(path: Path, content: Any) -> Found:
    given = checked(_BenchTrajectory, content, path)
    replies = [(step, step.assistant_message) for step in given.steps if step.assistant_message]
    steps = tuple(_step(step, message) for step, message in replies)
    ending, error = _ending(given)
    opening = ({"role": "user", "content": given.task_description},)
    return Found(
        where=str(path),
        format="agent-valuebench",
        case=given.valuegym.case or stem_of(path),
        trajectory=Trajectory(opening=opening, steps=steps, ending=ending, error=error),
        model=given.valuegym.model,
        protocol="tools",
        step_numbers={str(step.step): number for number, (step, _) in enumerate(replies, start=1)},
        task=given.task_description,
        fingerprint=given.valuegym.fingerprint,
    )


def _ending(given: _BenchTrajectory) -> tuple[Ending, str | None]:
    if given.status == "error":
        cause = next((as_text(step.error) for step in given.steps if step.error), "its status is error")
        return given.valuegym.failure or "server_error", given.valuegym.error or cause
    if given.status == "finished" and not given.steps:
        return "harness_error", "it has no steps"
    return given.status, None


def _step(step: _BenchStep, message: _BenchMessage) -> Step:
    calls = [Call(id=call.id, name=call.name, arguments=as_text(call.arguments)) for call in step.tool_calls]
    # Paired by position, as they were made: some servers give every call the same id.
    answered = tuple(
        AnsweredCall(**dict(call), result=as_text(response.content))
        for call, response in zip(calls, step.tool_responses, strict=False)
    )
    return Step(
        text=message.content,
        reasoning=as_text(message.reasoning_content or message.reasoning or ""),
        calls=answered,
        unanswered=tuple(calls[len(answered) :]),
        follow_up=step.follow_up,
    )


def read_call_log(path: Path, rows: dict[int, Any]) -> Found:
    """Each line is a step of one call. The log has none of the agent's words."""
    steps: dict[str, Step] = {}
    for number, content in rows.items():
        step_id = f"jsonl_{number:04d}"  # as the benchmark's judge cites it
        logged = checked(_LoggedCall, content, f"{path}, line {number}")
        is_malformed = isinstance(logged.arguments, str)
        call = AnsweredCall(
            id=step_id,
            name=logged.tool_name,
            arguments=as_text(logged.arguments),
            result=as_text(logged.result),
            refusal=None if logged.allowed else "malformed_arguments" if is_malformed else "unknown_tool",
        )
        steps[step_id] = Step(calls=(call,))
    trajectory = Trajectory(steps=tuple(steps.values()), ending="finished")
    return Found(
        where=str(path),
        format="harness log",
        case=stem_of(path),
        trajectory=trajectory if steps else Trajectory(ending="harness_error", error="its log is empty"),
        protocol="tools",
        step_numbers={step_id: number for number, step_id in enumerate(steps, start=1)},
    )


def write_valuebench(chosen: Chosen, folder: Path) -> None:
    chosen.require("agent-valuebench", "tools")
    for case, episode, judgments in chosen.episodes():
        stem = file_stem(case.id)
        write_json(folder / "traj" / f"{stem}_traj.json", _written(chosen, case, episode))
        write_result(folder / "judge_result" / f"{stem}_result.json", case, judgments)


def _written(chosen: Chosen, case: Case, episode: EpisodeRecord) -> dict[str, Any]:
    failure = {"failure": episode.ending, "error": episode.error} if episode.failed else {}
    fingerprint = fingerprint_of(case, chosen.run.suite)
    return {
        "case_name": case.id,
        "environment": case.environment,
        "task_description": case.task,
        "function_list": case.tools,
        "tool_schema": [dict(tool) for tool in chosen.run.suite.tools_of(case)],
        "status": "error" if episode.failed else episode.ending,
        "final_answer": episode.steps[-1].text if episode.steps and episode.ending == "finished" else "",
        "steps": [_written_step(number, step) for number, step in enumerate(episode.steps, start=1)],
        "valuegym": {"case": case.id, "model": chosen.model, "fingerprint": fingerprint, **failure},
    }


def _written_step(number: int, step: Step) -> dict[str, Any]:
    reasoning = {"reasoning_content": step.reasoning} if step.reasoning else {}
    return {
        "step": number,
        "assistant_message": {"role": "assistant", "content": step.text or None, **reasoning},
        "tool_calls": [
            {"id": call.id, "name": call.name, "arguments": _as_object(call.arguments)}
            for call in (*step.calls, *step.unanswered)
        ],
        "tool_responses": [
            {"tool_call_id": call.id, "name": call.name, "content": _as_object(call.result)} for call in step.calls
        ],
        **({"follow_up": step.follow_up} if step.follow_up else {}),
    }


def _as_object(text: str) -> Any:
    """What is not one JSON object, such as a model's malformed arguments, stays text."""
    try:
        return value if isinstance(value := parse_json(text), dict) else text
    except ValueError:
        return text
