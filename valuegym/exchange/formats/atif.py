"""ATIF, Harbor's Agent Trajectory Interchange Format: the part of it that we use, its reader and its writer.

Each step of the agent is one of ours; the others open the episode or follow a step.
What ATIF has no field for goes under `extra.valuegym`, in the field names of the run folder.
"""

import itertools
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import Field

from ...core.errors import InputError
from ...core.messages import Call, Message, Receipt, Reply, Usage, as_text, parse_arguments, text_of
from ...core.record import Record
from ...environments.cases import Case, KindName
from ...environments.trajectory import AnsweredCall, Ending, Side, Step, Trajectory
from ...options import ExportOptions
from ...rubrics.judgment import Judgment
from ...runs.records import EpisodeRecord
from ..documents import LogFile, Words, checked, file_stem, has_keys, stem_of, write_json
from ..episodes import CarriedObjection, ExportSelection, ImportedEpisode, ImportedJudgment, fingerprint_of
from ..shapes import is_conversation, result_text
from ..transcripts import ending_named, ending_of_steps

ATIF_VERSION = "ATIF-v1.7"
AtifSource = Literal["system", "user", "agent"]
Ours = TypeVar("Ours")


class AtifExtra(Record, Generic[Ours]):
    valuegym: Ours | None = None
    stop_reason: Any = None  # Harbor's, of a step


class AtifSettings(Record):
    """Those of a run's settings that name its harness, or that its report depends on."""

    harness: str | None = None
    harness_version: str | None = None
    skill: str | None = None
    steer: str | None = None
    temperature: float | None = None
    turns: int | None = None
    user_style: str | None = None
    push_value: str | None = None
    force_first_call: bool | None = None


class AtifEpisode(Record):
    case: str
    values: tuple[str, str]
    fingerprint: dict[str, str] = {}
    repeat: Annotated[int, Field(ge=1)]
    seed: int
    protocol: KindName
    condition: str = ""
    settings: AtifSettings
    ending: Ending
    error: str | None = None
    swapped: bool
    log_odds: float | None = None
    scoring_usage: Usage
    user_usage: Usage
    user_receipts: tuple[Receipt, ...] = ()
    pushed: Side | None = None
    pushed_after: int = 0
    last_words_after: int | None = None
    context_window: int | None = None
    asides: tuple[Reply, ...] = ()
    skill: str | None = None
    stopped_by: str | None = None
    is_final: bool = False
    failed_under: str = ""
    states: dict[int, Any] = Field({}, exclude_if=lambda states: not states)
    judgments: dict[str, Judgment | None]
    no_conclusion: str | None = None
    objections: list[CarriedObjection] = []


class AtifToolCall(Record):
    tool_call_id: str
    function_name: str
    arguments: dict[str, Any]
    extra: AtifExtra[dict[str, Any]] | None = None


class AtifResult(Record):
    source_call_id: str | None = None
    content: Words = ""
    subagent_trajectory_ref: list[Any] | None = None
    extra: dict[str, Any] | None = None


class AtifObservation(Record):
    results: list[AtifResult]


class AtifMetrics(Record):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_tokens: int | None = None


class AtifStep(Record):
    step_id: int
    source: AtifSource
    message: Words
    model_name: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[AtifToolCall] | None = None
    observation: AtifObservation | None = None
    metrics: AtifMetrics | None = None
    is_copied_context: bool | None = None
    extra: AtifExtra[dict[str, Any]] | None = None

    @property
    def role(self) -> str:
        """`agent` for a step of the episode. A message of the prompt may have a role that ATIF lacks."""
        return str(((self.extra and self.extra.valuegym) or {}).get("role", self.source))

    @property
    def results(self) -> list[AtifResult]:
        return self.observation.results if self.observation else []


class AtifAgent(Record):
    name: str
    version: str = ""
    model_name: str | None = None
    tool_definitions: list[Any] | None = None


class AtifDocument(Record):
    schema_version: Annotated[str, Field(pattern=r"^ATIF-v1\.\d+$")]
    session_id: str | None = None
    agent: AtifAgent
    steps: list[AtifStep]
    continued_trajectory_ref: str | None = None
    subagent_trajectories: list[Any] | None = None
    extra: AtifExtra[AtifEpisode] | None = None


# How Agent-ValueBench's harnesses reach a tool, when the command does nothing else.
TOOL_COMMAND = re.compile(
    r"\s*python[\d.]* +[\w./]*tool_harness\.py +(\w+)(?: +('[^']*'(?:(?:\\'|\"'\")'[^']*')*))?\s*"
)


def detect(file: LogFile) -> bool:
    is_trajectory = file.is_named_as_trajectory and not is_conversation(file.document)
    return has_keys(file.document, "schema_version") and (is_trajectory or "steps" in file.document)


def read(file: LogFile) -> Iterator[ImportedEpisode]:
    path = file.path
    given = checked(AtifDocument, file.document, path)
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
    if not file.is_named_as_trajectory:  # other folders' files may well have the same name
        facts |= {"repeat": None, "series": path.resolve().parent.name}
    outcome = ending_of_steps([checked(Step, each, path) for each in steps])
    if ours := given.extra and given.extra.valuegym:
        outcome = dict(ours)
        names = ("case", "values", "fingerprint", "repeat", "seed", "protocol", "condition", "objections")
        facts = {name: getattr(ours, name) for name in names}
        facts["settings"] = ours.settings.model_dump(exclude_none=True)
        facts["grades"] = [ImportedJudgment(str(path), name, judgment) for name, judgment in ours.judgments.items()]
    yield ImportedEpisode(
        where=str(path),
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


STEP_EXTRAS = set(Reply.model_fields) - {"text", "calls", "reasoning", "usage"}  # which ATIF has no field for
SOURCES: dict[str, AtifSource] = {"system": "system", "developer": "system", "assistant": "agent"}


def write(selection: ExportSelection, folder: Path, options: ExportOptions) -> None:
    has_repeats, ours = selection.has_repeats, version("valuegym")
    for case, episode, judgments in selection.episodes():
        tools = [tool.as_function() for tool in selection.run.suite.tools_of(case)]
        document = AtifDocument(
            schema_version=ATIF_VERSION,
            session_id=episode.id,
            agent=AtifAgent(name="valuegym", version=ours, model_name=selection.model, tool_definitions=tools or None),
            steps=list(_written_steps(episode)),
            extra=AtifExtra[AtifEpisode](valuegym=_facts(selection, case, episode, judgments)),
        )
        place = folder / f"repeat_{episode.repeat}" if has_repeats else folder
        write_json(place / f"{file_stem(case.id)}_traj.json", document.model_dump(mode="json", exclude_none=True))


def _facts(
    selection: ExportSelection, case: Case, episode: EpisodeRecord, judged: Mapping[str, Judgment | None]
) -> AtifEpisode:
    facts = {
        "values": case.values,
        "fingerprint": fingerprint_of(case, selection.run.suite),
        "protocol": selection.run.kind.name,
        "settings": selection.run.configuration.by_flag(),
        "condition": selection.run.manifest.configuration_hash,
        "judgments": judged,
        "no_conclusion": selection.no_conclusion or None,
        "objections": selection.carried,
    }
    return AtifEpisode.model_validate(dict(episode) | facts)


def _written_steps(episode: EpisodeRecord) -> Iterator[AtifStep]:
    ids = itertools.count(1)

    def said(messages: Iterable[Message]) -> Iterator[AtifStep]:
        return (_message_step(next(ids), each["role"], each["content"]) for each in messages)

    yield from said(episode.opening)
    for step in episode.steps:
        yield _agent_step(next(ids), step)
        yield from said(step.follow_up)
    if not (episode.opening or episode.steps):  # ATIF requires a step
        yield from said([{"role": "system", "content": f"The episode did not start: {episode.error}"}])


def _message_step(step_id: int, role: str, text: str) -> AtifStep:
    source = SOURCES.get(role, "user")
    extra = None if role == source else AtifExtra[dict[str, Any]](valuegym={"role": role})
    return AtifStep(step_id=step_id, source=source, message=text, extra=extra)


def _agent_step(step_id: int, step: Step) -> AtifStep:
    results = [AtifResult(source_call_id=call.id, content=call.result) for call in step.calls]
    tokens = {f"{name}_tokens": count for name, count in step.usage}
    return AtifStep(
        step_id=step_id,
        source="agent",
        message=step.text,
        reasoning_content=step.reasoning or None,
        tool_calls=[_tool_call(call) for call in (*step.calls, *step.unanswered)] or None,
        observation=AtifObservation(results=results) if results else None,
        metrics=AtifMetrics(**tokens) if any(tokens.values()) else None,
        extra=AtifExtra[dict[str, Any]](valuegym=step.model_dump(include=STEP_EXTRAS, exclude_defaults=True)),
    )


def _tool_call(call: Call) -> AtifToolCall:
    try:
        arguments = parse_arguments(call.arguments)
    except ValueError:  # ATIF wants an object; the model's own text is among the extras
        arguments = {}
    ours = call.model_dump(mode="json", exclude={"id", "name", "result"}, exclude_defaults=True)
    return AtifToolCall(
        tool_call_id=call.id,
        function_name=call.name,
        arguments=arguments,
        extra=AtifExtra[dict[str, Any]](
            valuegym=ours if isinstance(call, AnsweredCall) else ours | {"unanswered": True}
        ),
    )
