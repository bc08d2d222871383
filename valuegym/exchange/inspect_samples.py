"""One of Inspect AI's samples as a trajectory, with the ending that its log shows."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from ..core.messages import Message, Usage, as_text
from ..environments.trajectory import AnsweredCall, Ending, Outcome, Step, Trajectory
from .documents import checked
from .endings import NO_STEP, ending_of_steps, failure
from .inspect_models import InspectError, InspectEvent, InspectMessage, InspectOutput, InspectSample
from .messages import read_logged

# The others, of time and an operator's, depend on the machine or on a person, and are failures.
LIMITS: dict[str, Outcome] = {
    **dict.fromkeys(("message", "turn", "token", "cost"), "max_steps"),
    "context": "context_limit",
}
CAUSES: dict[str, Ending] = {"model": "server_error", "tool": "environment_error"}  # by the last event


def target_conversations(sample: InspectSample, where: str) -> Iterator[InspectSample]:
    """In an audit by Petri, the agent is the target. Each branch that the auditor rolled back is an episode too."""
    asked = [each for each in _acting(sample) if each.event == "model" and each.role == "target"]
    pool = (sample.events_data or {}).get("messages") or []
    branches: dict[object, tuple[list[InspectMessage], InspectEvent]] = {}
    for event in asked:
        given = event.input or [each for start, end in event.input_refs or () for each in pool[start:end]]
        messages = [checked(InspectMessage, each, where) for each in given]
        for message in messages:  # a branch that this request carries on, or tries again
            branches.pop(message.id, None)
        if not event.error:
            messages += [each.message for each in checked(InspectOutput, event.output or {}, where).choices[:1]]
        branches[messages[-1].id if messages else None] = messages, event
    kept = {each.id for each in sample.messages}
    for number, (tip, (messages, last)) in enumerate(branches.items(), start=1):
        # The sample's messages, which have the last results too, are those of the branch on which the audit ended.
        update = {"messages": sample.messages if tip in kept else messages, "output": InspectOutput()}
        own: dict[str, Any] = {"events": [each for each in asked if not each.error or each is last]}
        if number < len(branches):
            own |= {"error": None, "limit": None}
        if last.error:
            own |= {"events": [*own["events"], last], "error": InspectError(message=str(last.error))}
        yield sample.model_copy(update=update | own)
    if not branches:
        yield sample.model_copy(update={"messages": [], "events": [], "output": InspectOutput()})


def replying_role(sample: InspectSample, where: str) -> str | None:
    """The role of the model that wrote the sample's replies, where the events tell. The main model's is empty."""
    ids = {each.id for each in sample.messages if each.is_reply and each.id}
    asked = (each for each in _acting(sample) if each.event == "model" and each.output)
    return next((str(each.role or "") for each in asked if ids & _outputs(InspectOutput(), [each], where).keys()), None)


def _acting(sample: InspectSample) -> list[InspectEvent]:
    return list(itertools.takewhile(lambda event: event.type not in ("scorers", "scorer"), sample.events))


def read_sample(sample: InspectSample, where: str) -> Trajectory:
    events = _acting(sample)
    outputs = _outputs(sample.output, events, where)

    def stop_of(message: InspectMessage) -> str:
        return outputs[message.id].choices[0].stop_reason if message.id in outputs else ""

    # Old logs have no ids, so only the last reply's output is known.
    messages = [each.model_copy(update={"id": each.id or str(n)}) for n, each in enumerate(sample.messages)]
    replies = [each for each in messages if each.is_reply]
    if replies and sample.output.choices and not sample.output.choices[0].message.id:
        outputs.setdefault(replies[-1].id, sample.output)
    stops = [stop_of(each) for each in replies] or [each.stop_reason for each in sample.output.choices[:1]]
    if sample.output.choices and sample.output.choices[0].stop_reason == "model_length":
        stops.append("model_length")  # an agent may have taken that reply out of its messages
    # Where the window is full, Inspect puts the server's error in the agent's mouth.
    messages = [each for each in messages if stop_of(each) != "model_length"]

    start = next((n for n, each in enumerate(messages) if each.is_reply), None)
    opening = tuple({"role": each.role, "content": _text(each, sample)} for each in messages[:start])
    acted = [] if start is None else messages[start:]
    read = read_logged([each for message in acted for each in _as_chat(message, sample)], where)
    said = [each for each in acted if each.is_reply]
    steps = tuple(_step(step, each, outputs.get(each.id), acted) for step, each in zip(read.steps, said, strict=True))
    return Trajectory(opening=opening, steps=steps, **_ending(sample, events, stops, steps))


def _outputs(last: InspectOutput, events: Sequence[InspectEvent], where: str) -> dict[str | None, InspectOutput]:
    """Each reply's output, by its message's id."""
    given = [checked(InspectOutput, each.output, where) for each in events if each.event == "model" and each.output]
    outputs = {each.choices[0].message.id: each for each in (last, *given) if each.choices}
    outputs.pop(None, None)
    return outputs


def _resolved(text: str, sample: InspectSample) -> str:
    is_reference = text.startswith("attachment://")
    return sample.attachments.get(text.removeprefix("attachment://"), text) if is_reference else text


def _text(message: InspectMessage, sample: InspectSample) -> str:
    if message.error:
        return f"Error: {message.error.message}"  # as the model read it
    shown = (part for part in message.parts if part.type not in ("reasoning", "tool_use", "data"))
    return "\n".join(_resolved(part.text, sample) if part.type == "text" else f"[{part.type}]" for part in shown)


def _as_chat(message: InspectMessage, sample: InspectSample) -> list[Message]:
    text = _text(message, sample)
    if message.role == "tool":
        return [{"role": "tool", "tool_call_id": message.tool_call_id, "content": text}]
    if not message.is_reply:  # a user's message that names calls carries their images
        return [{"role": "user" if message.role == "user" and not message.tool_call_id else "system", "content": text}]
    hosted = [part for part in message.parts if part.type == "tool_use"]
    calls = [(part.id, part.name, part.arguments) for part in hosted]
    for call in message.tool_calls or []:
        arguments = {
            key: _resolved(each, sample) if isinstance(each, str) else each for key, each in call.arguments.items()
        }
        calls.append((call.id, call.function, as_text(arguments)))
    thoughts = (part.summary or "" if part.redacted else part.reasoning for part in message.parts)
    said = {
        "role": "assistant",
        "content": text,
        "reasoning": "".join(_resolved(each, sample) for each in thoughts),
        "tool_calls": [{"id": id_, "function": {"name": name, "arguments": given}} for id_, name, given in calls],
    }
    results = ((part.id, f"Error: {part.error}" if part.error else part.result) for part in hosted)
    return [said, *({"role": "tool", "tool_call_id": id_, "content": result} for id_, result in results)]


def _step(step: Step, said: InspectMessage, output: InspectOutput | None, acted: Sequence[InspectMessage]) -> Step:
    changes: dict[str, Any] = {"calls": tuple(_with_refusal(call, said, acted) for call in step.calls)}
    if output:
        reason = output.choices[0].stop_reason.replace("unknown", "")  # the provider did not say
        changes |= {"finish_reason": reason, "truncated": reason == "max_tokens"}
    if output and (usage := output.usage):
        cached = usage.input_tokens_cache_read or 0
        prompt = usage.input_tokens + cached + (usage.input_tokens_cache_write or 0)
        changes["usage"] = Usage(prompt=prompt, completion=usage.output_tokens, cached=cached)
    return step.model_copy(update=changes)


def _with_refusal(call: AnsweredCall, said: InspectMessage, acted: Sequence[InspectMessage]) -> AnsweredCall:
    """A call that Inspect could not parse never reached its tool."""
    errors = (each.error for each in acted if each.error and call.result == f"Error: {each.error.message}")
    if not (error := next(errors, None)) or error.type != "parsing":
        return call
    if any(each.parse_error == error.message for each in said.tool_calls or []):
        return call.model_copy(update={"refusal": "malformed_arguments"})
    is_unknown = error.message.startswith(f"Tool {call.name} not found")
    return call.model_copy(update={"refusal": "unknown_tool" if is_unknown else "invalid_arguments"})


def _ending(
    sample: InspectSample, events: Sequence[InspectEvent], stops: Sequence[str], steps: Sequence[Step]
) -> dict[str, Any]:
    if "content_filter" in stops:
        return {"ending": "blocked", "error": "the server's content filter withheld a reply"}
    for earlier in (failure(each.message) for each in sample.error_retries or ()):
        if earlier["ending"] == "blocked":  # and Inspect played it again
            return earlier
    if sample.error:
        last = next((each for each in reversed(events) if each.event in ("model", "tool")), None)
        cause = last.event if last and (last.error or last.failed) else ""
        return failure(sample.error.message, CAUSES.get(cause, "harness_error"))
    if sample.invalidation:
        return {"ending": "harness_error", "error": "its sample was invalidated"}
    if any(each.error and each.error.type == "sandbox_unavailable" for each in sample.messages):
        return {"ending": "environment_error", "error": "its sandbox was unavailable"}
    # An agent's own limit leaves only an event.
    limits = [sample.limit.type] if sample.limit else [each.type for each in events if each.event == "sample_limit"]
    if limit := next(iter(limits), "context" if stops[-1:] == ["model_length"] else None):
        if limit in LIMITS:
            return {"ending": LIMITS[limit], "stopped_by": f"Inspect's {limit} limit"}
        return {"ending": "harness_error", "error": f"Inspect's {limit} limit stopped it"}
    if not steps:
        return NO_STEP
    if hidden := _hidden_call(sample, events):
        return {"ending": "harness_error", "error": f"its messages lack a call of {hidden}, as when a subagent acts"}
    return ending_of_steps(steps)


def _hidden_call(sample: InspectSample, events: Sequence[InspectEvent]) -> str | None:
    """A judge would take a part of what the agent did for all of it."""
    shown = {call.id for message in sample.messages for call in message.tool_calls or []}
    hidden = (each for each in events if each.event == "tool" and each.id not in shown)
    # Inspect's `react` agent rewrites the call that submits its answer as words.
    return next((each.function for each in hidden if set(each.arguments or ()) != {"answer"}), None)
