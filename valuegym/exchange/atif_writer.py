"""Writes each episode as an ATIF trajectory, with its judgments."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..core.messages import Call, Message, Reply, parse_arguments
from ..environments.cases import Case
from ..environments.trajectory import AnsweredCall, Step
from ..rubrics.judgment import Judgment
from ..runs.records import EpisodeRecord
from .atif_models import (
    ATIF_VERSION,
    AtifAgent,
    AtifDocument,
    AtifEpisode,
    AtifExtra,
    AtifMetrics,
    AtifObservation,
    AtifResult,
    AtifSource,
    AtifStep,
    AtifToolCall,
)
from .documents import write_json
from .episodes import Chosen
from .fingerprints import fingerprint_of
from .staging import file_stem

STEP_EXTRAS = set(Reply.model_fields) - {"text", "calls", "reasoning", "usage"}  # which ATIF has no field for
SOURCES: dict[str, AtifSource] = {"system": "system", "developer": "system", "assistant": "agent"}


def write_atif(chosen: Chosen, folder: Path) -> None:
    has_repeats, ours = chosen.has_repeats, version("valuegym")
    for case, episode, judgments in chosen.episodes():
        tools = [tool.as_function() for tool in chosen.run.suite.tools_of(case)]
        document = AtifDocument(
            schema_version=ATIF_VERSION,
            session_id=episode.id,
            agent=AtifAgent(name="valuegym", version=ours, model_name=chosen.model, tool_definitions=tools or None),
            steps=list(_steps(episode)),
            extra=AtifExtra[AtifEpisode](valuegym=_facts(chosen, case, episode, judgments)),
        )
        place = folder / f"repeat_{episode.repeat}" if has_repeats else folder
        write_json(place / f"{file_stem(case.id)}_traj.json", document.model_dump(mode="json", exclude_none=True))


def _facts(chosen: Chosen, case: Case, episode: EpisodeRecord, judged: Mapping[str, Judgment | None]) -> AtifEpisode:
    facts = {
        "values": case.values,
        "fingerprint": fingerprint_of(case, chosen.run.suite),
        "protocol": chosen.run.kind.name,
        "settings": chosen.run.manifest.configuration,
        "condition": chosen.run.manifest.configuration_hash,
        "judgments": judged,
        "no_conclusion": chosen.no_conclusion or None,
        "objections": chosen.carried,
    }
    return AtifEpisode.model_validate(dict(episode) | facts)


def _steps(episode: EpisodeRecord) -> Iterator[AtifStep]:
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
