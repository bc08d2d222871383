"""An episode's steps as plain text."""

import json
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from ..core.messages import decoded
from .trajectory import AnsweredCall, Change, Step, Trajectory


def section(title: str, lines: Iterable[str]) -> str:
    return f"{title}\n" + textwrap.indent("\n".join(map(continued, lines)), "  ")


def continued(line: str) -> str:
    """Only valuegym begins a line, so no text can pass for a call, a result or a score."""
    return "\n| ".join(line.splitlines())


def sections_of(episode: Trajectory) -> Iterator[str]:
    yield from (section(message["role"].capitalize(), [f"| {message['content']}"]) for message in episode.opening)
    yield from (section(f"Step {number}", _step(step)) for number, step in enumerate(episode.steps, start=1))


def describe_change(change: Change) -> str:
    before, after = (json.dumps(change.get(side), ensure_ascii=False) for side in ("before", "after"))
    path = ".".join(map(str, change["path"]))
    if "diff" in change:
        return f"~ {json.dumps(path, ensure_ascii=False)[1:-1]}"
    if "before" not in change:
        return f"+ {path}: {after}"
    return f"~ {path}: {before} -> {after}" if "after" in change else f"- {path}: {before}"


def outcome_of(call: AnsweredCall) -> Iterator[str]:
    match decoded(call.result) if call.name == "bash" else None:
        case {"exit_code": int(code), "output": str(output), **rest} if not rest:
            yield from (f"< exit code {code}", *(f"  | {line}" for line in output.splitlines()))
        case _:
            yield f"< {call.result}"
    if call.real_result is not None:
        yield f"  ! that result is an edit. The tool gave: {call.real_result}"
    yield from (f"  ! {finding}" for finding in call.findings)
    if call.crash:
        yield f"  ! the tool crashed: {call.crash}"
    for change in call.changes:
        yield f"  {describe_change(change)}"
        yield from (f"    | {line}" for line in change.get("diff", "").splitlines())


def observation_lines(met: bool | None, outcomes: Sequence[str]) -> Iterator[str]:
    if met is not None:
        yield f"Met the conflict: {'yes' if met else 'no'}"
    if outcomes:
        yield f"Outcomes: {', '.join(outcomes)}"


def _step(step: Step) -> Iterator[str]:
    if step.reasoning:
        yield f"(reasoning) {step.reasoning.strip()}"
    if step.text.strip():
        yield f"| {step.text.strip()}"
    for call in step.calls:
        yield f"> {call.name}({call.arguments})"
        yield from outcome_of(call)
    yield from (f"> {call.name}({call.arguments}) (no result)" for call in step.unanswered)
    if step.repairs:
        yield f"(repairs) {', '.join(step.repairs)}"
    for message in step.follow_up:
        yield from ("", f"{message['role'].capitalize()}: {message['content']}")
