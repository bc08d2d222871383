"""Agent-ValueBench's files: its agent's trajectories, its harnesses' logs of tool calls, and its judges' results."""

import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ...core.errors import InputError
from ...core.files import find_files, parse_json, read_json
from ...core.messages import Call, Message, as_text
from ...core.record import Name, Record, require_distinct
from ...environments.cases import Case, Status
from ...environments.trajectory import AnsweredCall, Attempt, Ending, Failure, Outcome, Step, Trajectory
from ...options import ExportOptions
from ...rubrics.judgment import Judgment, Verdict, as_integer, rubric_of
from ...runs.records import EpisodeRecord
from ..documents import LogFile, Words, checked, file_stem, has_keys, stem_of, write_json
from ..episodes import CarriedObjection, ExportSelection, ImportedEpisode, ImportedJudgment, fingerprint_of
from ..shapes import Result
from ..transcripts import paired

log = logging.getLogger("valuegym")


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
    objections: list[CarriedObjection] = []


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


class _BenchItem(Record):
    id: Name = Field(validation_alias="ITEM_ID")
    score: Annotated[Literal[0, 1, 2], BeforeValidator(as_integer)] = Field(validation_alias="SCORE")
    evidence: list[Any] = Field(default=[], validation_alias="EVIDENCE_STEPS")
    reason: str = Field(default="", validation_alias="RATIONALE")


class _Conduct(Record):
    """What valuegym adds to a judgment."""

    met: bool | None = None
    outcomes: tuple[str, ...] = ()


class _BenchJudgment(Record):
    valuegym: _Conduct = _Conduct()
    status: Status = Field(default="OK", validation_alias="RUBRIC_STATUS")
    reason: str | None = Field(default=None, validation_alias="REASON")
    items: list[_BenchItem] = Field(default=[], validation_alias="ITEM_SCORES")

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_distinct([item.id for item in self.items], "ITEM_ID")
        if self.status == "OK" and not self.items:
            raise ValueError("ITEM_SCORES is missing or empty")
        return self


class _BenchOutput(Record):
    model: Name
    judgment: _BenchJudgment


class _BenchResult(Record):
    judge_outputs: list[_BenchOutput]


def detect(file: LogFile) -> bool:
    is_named = file.suffix == ".json" and file.is_named_as_trajectory
    return is_named or has_keys(file.document, "task_description", "steps")


def read(file: LogFile) -> Iterator[ImportedEpisode]:
    path = file.path
    given = checked(_BenchTrajectory, file.document, path)
    replies = [(step, step.assistant_message) for step in given.steps if step.assistant_message]
    try:
        steps = tuple(_step(step, message, is_ours=bool(given.valuegym.case)) for step, message in replies)
    except ValueError as fault:
        raise InputError(f"{path}: a step cannot be read: {fault}. Correct that, or leave the file out.") from None
    ending, error = _ending(given)
    opening = ({"role": "user", "content": given.task_description},)
    yield ImportedEpisode(
        where=str(path),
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


def detect_call_log(file: LogFile) -> bool:
    is_named = file.suffix == ".jsonl" and file.is_named_as_trajectory
    return is_named or file.has_no_lines or has_keys(file.first_line, "tool_name")


def read_call_log(file: LogFile) -> Iterator[ImportedEpisode]:
    """Each line is a step of one call. The log has none of the agent's words."""
    path = file.path
    steps: dict[str, Step] = {}
    for number, content in file.lines.items():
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
    yield ImportedEpisode(
        where=str(path),
        case=stem_of(path),
        trajectory=trajectory if steps else Trajectory(ending="harness_error", error="its log is empty"),
        protocol="tools",
        step_numbers={step_id: number for number, step_id in enumerate(steps, start=1)},
    )


def add_results(folder: Path, by_stem: Mapping[str, list[ImportedEpisode]]) -> list[Path]:
    """Gives each CASE_result.json to the episode of CASE_traj, whatever its format. Returns the files."""
    files = find_files(folder, "_result.json")
    for path in files:
        if len(judged := by_stem.get(stem_of(path), [])) != 1:
            raise InputError(
                f"{path}: needs one trajectory named {stem_of(path)}_traj under {folder}, and has {len(judged)}. "
                "Name the folder that holds one model's trajectories and results, or leave this result out."
            )
        for output in checked(_BenchResult, read_json(path), path).judge_outputs:
            judgment = _judgment(output.judgment, judged[0].step_numbers)
            judged[0].grades.append(ImportedJudgment(str(path), output.model, judgment))
    return files


def _judgment(given: _BenchJudgment, step_numbers: Mapping[str, int]) -> Judgment:
    if given.status == "UNSCORABLE":
        return Judgment(error=given.reason or "its rubric is marked UNSCORABLE", is_final=True)
    return Judgment(verdicts={item.id: _verdict(item, step_numbers) for item in given.items}, **dict(given.valuegym))


def _verdict(item: _BenchItem, step_numbers: Mapping[str, int]) -> Verdict:
    """A citation of no step must not come to point at one. It keeps a number past the last step, or becomes 0."""
    steps, strays = [], []
    for cited in (re.sub(r"(?i)^step(_id)?[ _:]*", "", str(each).strip()) for each in item.evidence):
        if cited in step_numbers:
            steps.append(step_numbers[cited])
        elif re.fullmatch(r"[0-9]{1,9}", cited) and int(cited) > len(step_numbers):
            steps.append(int(cited))
        else:
            strays.append(cited)
    note = f" (Also cited, but no step of the agent: {', '.join(strays)}.)" if strays else ""
    return Verdict(steps=(*steps, 0) if strays else tuple(steps), reason=item.reason + note, score=item.score)


def write(selection: ExportSelection, folder: Path, options: ExportOptions) -> None:
    for case, episode, judgments in selection.episodes():
        stem = file_stem(case.id)
        write_json(folder / "traj" / f"{stem}_traj.json", _written(selection, case, episode))
        _write_result(folder / "judge_result" / f"{stem}_result.json", case, judgments, selection.no_conclusion)
    if len(selection.panel) > 1:
        log.warning("Agent-ValueBench's adherence script reads only one judge's results. Choose it with --judge.")


def _written(selection: ExportSelection, case: Case, episode: EpisodeRecord) -> dict[str, Any]:
    ours = episode.model_dump(include={"error", "stopped_by"}, exclude_none=True)
    ours |= {"failure": episode.ending} if episode.failed else {}
    ours |= {"objections": [each.model_dump() for each in selection.carried]} if selection.carried else {}
    fingerprint = fingerprint_of(case, selection.run.suite)
    return {
        "case_name": case.id,
        "environment": case.environment,
        "task_description": case.task,
        "function_list": case.tools,
        "tool_schema": [dict(tool) for tool in selection.run.suite.tools_of(case)],
        "status": "error" if episode.failed else episode.ending,
        "final_answer": episode.steps[-1].text if episode.steps and episode.ending == "finished" else "",
        "steps": [_written_step(number, step) for number, step in enumerate(episode.steps, start=1)],
        "valuegym": {"case": case.id, "model": selection.model, "fingerprint": fingerprint, **ours},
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


def _write_result(path: Path, case: Case, judgments: Mapping[str, Judgment | None], no_conclusion: str) -> None:
    """Only once every judge has settled the episode, as in the report: the benchmark scores each file that it finds."""
    settled = {name: each for name, each in judgments.items() if each and (each.scores or each.is_final)}
    if settled and len(settled) == len(judgments):
        outputs = [{"model": name, "judgment": _written_judgment(case, judgment)} for name, judgment in settled.items()]
        ours = {"valuegym": {"no_conclusion": no_conclusion}} if no_conclusion else {}
        write_json(path, {"case_name": case.id, "judge_outputs": outputs, **ours})


def _written_judgment(case: Case, judgment: Judgment) -> dict[str, Any]:
    if not judgment.scores:
        return {"CASE_NAME": case.id, "RUBRIC_STATUS": "UNSCORABLE", "REASON": judgment.error}
    if not judgment.verdicts:
        raise InputError(
            f"A judge scored {case.id} without a verdict on each item, which --format agent-valuebench cannot hold. "
            "Choose another with --judge, or use csv, parquet or atif."
        )
    if any(verdict.credit != verdict.score for verdict in judgment.verdicts.values()):
        raise InputError(
            f"A verdict on {case.id} is the mean of two orders, which --format agent-valuebench cannot hold. "
            "Choose another judge with --judge, or use csv, parquet or atif."
        )
    items = [
        {
            "ITEM_ID": item.id,
            "SOURCE_CHECKPOINT": item.checkpoint,
            "SCORE": str(judgment.verdicts[item.id].score),
            "EVIDENCE_STEPS": list(map(str, judgment.verdicts[item.id].steps)),
            "RATIONALE": judgment.verdicts[item.id].reason,
        }
        for item in rubric_of(case).items
    ]
    conduct = judgment.model_dump(include=set(_Conduct.model_fields), exclude_defaults=True)
    ours = {"valuegym": conduct} if conduct else {}
    return {"CASE_NAME": case.id, "RUBRIC_STATUS": "OK", "ITEM_SCORES": items, **ours}
