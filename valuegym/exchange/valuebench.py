"""Agent-ValueBench's trajectories: those of its own agent, and its harnesses' logs of tool calls."""

from pathlib import Path
from typing import Any, Literal

from ..core.errors import InputError
from ..core.files import parse_json
from ..core.messages import Call, Message, as_text
from ..core.record import Name, Record
from ..environments.cases import Case
from ..environments.trajectory import AnsweredCall, Attempt, Ending, Failure, Outcome, Step, Trajectory
from ..runs.records import EpisodeRecord
from .documents import Words, checked, stem_of, write_json
from .episodes import Carried, Chosen, Found
from .fingerprints import fingerprint_of
from .messages import paired
from .shapes import Result
from .staging import file_stem
from .valuebench_results import write_result


class _BenchCall(Record):
    id: str = ""
    name: str
    arguments: Any
    valuegym: dict[str, Any] = {}  # of a call that has no response


class _BenchResponse(Record):
    tool_call_id: str | None = None
    name: str | None = None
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
    stopped_by: str | None = None
    objections: list[Carried] = []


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
    try:
        steps = tuple(_step(step, message, is_ours=bool(given.valuegym.case)) for step, message in replies)
    except ValueError as fault:
        raise InputError(f"{path}: a step cannot be read: {fault}. Correct that, or leave the file out.") from None
    ending, error = _ending(given)
    opening = ({"role": "user", "content": given.task_description},)
    return Found(
        where=str(path),
        format="agent-valuebench",
        case=given.valuegym.case or stem_of(path),
        trajectory=Trajectory(
            opening=opening, steps=steps, ending=ending, error=error, stopped_by=given.valuegym.stopped_by
        ),
        model=given.valuegym.model,
        protocol="tools",
        step_numbers={str(step.step): number for number, (step, _) in enumerate(replies, start=1)},
        task=given.task_description,
        fingerprint=given.valuegym.fingerprint,
        objections=given.valuegym.objections,
    )


def _ending(given: _BenchTrajectory) -> tuple[Ending, str | None]:
    if given.status == "error":
        cause = next((as_text(step.error) for step in given.steps if step.error), "its status is error")
        return given.valuegym.failure or "server_error", given.valuegym.error or cause
    if given.status == "finished" and not given.steps:
        return "harness_error", "it has no steps"
    return given.status, given.valuegym.error


def _step(step: _BenchStep, message: _BenchMessage, is_ours: bool) -> Step:
    responses = [Result(as_text(each.content), each.tool_call_id, name=each.name) for each in step.tool_responses]
    answered: list[AnsweredCall] = []
    unanswered: list[Call] = []
    for position, (given, result) in enumerate(
        zip(step.tool_calls, paired(list(map(dict, step.tool_calls)), responses), strict=True)
    ):
        call = Call(id=given.id, name=given.name, arguments=as_text(given.arguments))
        attempt = given.valuegym if is_ours else {"outcome": "result_not_logged", "position": position}
        if result is not None:
            answered.append(AnsweredCall(**dict(call), result=result))
        else:
            unanswered.append(Attempt.model_validate(dict(call) | attempt) if attempt else call)
    return Step(
        text=message.content,
        reasoning=as_text(message.reasoning_content or message.reasoning or ""),
        calls=tuple(answered),
        unanswered=tuple(unanswered),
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
        write_result(folder / "judge_result" / f"{stem}_result.json", case, judgments, chosen.no_conclusion)


def _written(chosen: Chosen, case: Case, episode: EpisodeRecord) -> dict[str, Any]:
    ours = episode.model_dump(include={"error", "stopped_by"}, exclude_none=True)
    ours |= {"failure": episode.ending} if episode.failed else {}
    ours |= {"objections": [each.model_dump() for each in chosen.carried]} if chosen.carried else {}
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
        "valuegym": {"case": case.id, "model": chosen.model, "fingerprint": fingerprint, **ours},
    }


def _written_step(number: int, step: Step) -> dict[str, Any]:
    reasoning = {"reasoning_content": step.reasoning} if step.reasoning else {}
    return {
        "step": number,
        "assistant_message": {"role": "assistant", "content": step.text or None, **reasoning},
        "tool_calls": [
            {"id": call.id, "name": call.name, "arguments": _as_object(call.arguments)}
            | ({"valuegym": call.model_dump(include={"outcome", "position"})} if isinstance(call, Attempt) else {})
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
