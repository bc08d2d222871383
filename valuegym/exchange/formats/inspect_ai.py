"""Inspect AI's logs, as a `.eval` archive or one JSON document. Each sample is an episode."""

import itertools
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from ...core.errors import InputError
from ...core.files import require_size
from ...core.identity import digest
from ...core.messages import Message, Usage, as_text
from ...core.record import Record
from ...environments.trajectory import AnsweredCall, Ending, Outcome, Step, Trajectory
from ..documents import LogFile, checked, has_keys, parse_log
from ..episodes import ImportedEpisode, TaskAttempt
from ..transcripts import NO_STEP, ending_of_steps, failure, read_logged

# Inspect compresses with Zstandard.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

HEADERS = ("header.json", "_journal/start.json")  # a log that never ended has only the second
INCIDENTAL = re.compile(r"retries|timeout|connections|^seed$|^cache|^batch$")  # settings in which repeats may differ
SCORING_ROLES = re.compile(r"grade|judge|scor")
NO_MODEL = "none/none"
# The others, of time and an operator's, depend on the machine or on a person, and are failures.
LIMITS: dict[str, Outcome] = {
    **dict.fromkeys(("message", "turn", "token", "cost"), "max_steps"),
    "context": "context_limit",
}
CAUSES: dict[str, Ending] = {"model": "server_error", "tool": "environment_error"}  # by the last event


class InspectError(Record):
    type: str = ""
    message: str = ""


class InspectCall(Record):
    id: str
    function: str
    arguments: dict[str, Any]
    parse_error: str | None = None


class InspectPart(Record):
    type: Literal["text", "reasoning", "tool_use", "image", "audio", "video", "document", "data"]
    text: str = ""
    reasoning: str = ""
    summary: str | None = None
    redacted: bool = False
    # Of a tool that the model's provider ran.
    id: str | None = None
    name: str = ""
    arguments: str = ""
    result: str = ""
    error: str | None = None


class InspectMessage(Record):
    id: str | None = None
    role: Literal["system", "user", "assistant", "tool"]
    content: str | list[InspectPart]
    source: str | None = None
    model: str | None = None
    metadata: dict[str, Any] | None = None
    tool_calls: list[InspectCall] | None = None
    tool_call_id: str | list[str] | None = None
    error: InspectError | None = None

    @property
    def is_reply(self) -> bool:
        """Whether the model wrote it. An example in the input, or an auditor's prefill, only has its role."""
        return self.role == "assistant" and self.source != "input" and not (self.metadata or {}).get("prefill")

    @property
    def parts(self) -> list[InspectPart]:
        return [InspectPart(type="text", text=self.content)] if isinstance(self.content, str) else self.content


class InspectUsage(Record):
    input_tokens: int = 0  # without those that a cache read or wrote
    output_tokens: int = 0
    input_tokens_cache_read: int | None = None
    input_tokens_cache_write: int | None = None


class InspectChoice(Record):
    message: InspectMessage
    stop_reason: str = "unknown"


class InspectOutput(Record):
    choices: list[InspectChoice] = []
    usage: InspectUsage | None = None


class InspectEvent(Record):
    """Events of many kinds share these names, so their types are open."""

    event: str
    type: Any = None
    id: Any = None
    function: Any = None
    arguments: Any = None
    role: Any = None
    input: Any = None
    input_refs: Any = None  # ranges of the sample's pool of messages
    output: Any = None
    error: Any = None
    failed: Any = None


class InspectLimit(Record):
    type: str


class InspectSample(Record):
    id: int | str
    epoch: int
    messages: list[InspectMessage]
    output: InspectOutput = InspectOutput()
    events: list[InspectEvent] = []
    events_data: dict[str, Any] | None = None
    attachments: dict[str, str] = {}
    error: InspectError | None = None
    error_retries: list[InspectError] | None = None
    limit: InspectLimit | None = None
    invalidation: Any = None


class InspectRole(Record):
    model: str
    config: dict[str, Any] = {}


class InspectDataset(Record):
    sample_ids: list[int | str] | None = None


class InspectConfig(Record):
    epochs: int | None = None


class InspectSpec(Record):
    task: str
    task_id: str  # which a retry keeps
    task_args: dict[str, Any] = {}
    created: str
    model: str
    model_args: dict[str, Any] = {}
    model_generate_config: dict[str, Any] = {}
    model_roles: dict[str, InspectRole | list[InspectRole]] | None = None
    dataset: InspectDataset = InspectDataset()
    config: InspectConfig = InspectConfig()

    @property
    def roles(self) -> dict[str, list[InspectRole]]:
        return {name: each if isinstance(each, list) else [each] for name, each in (self.model_roles or {}).items()}


class InspectPlan(Record):
    steps: list[dict[str, Any]] = []
    config: dict[str, Any] = {}


class InspectHeader(Record):
    status: str = "started"
    eval: InspectSpec
    plan: InspectPlan = InspectPlan()


def detect(file: LogFile) -> bool:
    return file.suffix == ".eval" or has_keys(file.document, "eval")


def read(file: LogFile) -> list[ImportedEpisode]:
    if file.suffix == ".eval":
        return _read_archive(file.path)
    samples = file.document.get("samples")
    return _episodes(file.path, file.document, samples if isinstance(samples, list) else [])


def _read_archive(path: Path) -> list[ImportedEpisode]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = dict.fromkeys(archive.namelist())  # a sample that was written again is listed twice
            samples = [name for name in names if name.startswith("samples/") and name.endswith(".json")]
            if not (header := next((name for name in HEADERS if name in names), None)):
                raise InputError(f"{path}: is an archive, but no log of Inspect's: it has no header.json.")
            if any(name.endswith("/sample.json") for name in samples):
                raise InputError(
                    f"{path}: has Inspect's chunked samples, a format that is not read. "
                    "Convert it with `inspect log convert --to json`."
                )

            def member(name: str) -> Any:
                size = archive.getinfo(name).file_size
                require_size(f"{path}, {name}, unpacked", size)
                with archive.open(name) as file:  # given no size, it would unpack all that a damaged one holds
                    return parse_log(file.read(size).decode(errors="replace"), f"{path}, {name}")

            return _episodes(path, member(header), map(member, samples))
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(
            f"{path}: cannot be opened as a .eval log: {error}. Wait for Inspect to end, or copy the file again."
        ) from None


def _episodes(path: Path, content: Any, samples: Iterable[Any]) -> list[ImportedEpisode]:
    header = checked(InspectHeader, content, path)
    spec = header.eval
    solvers = [(step.get("solver"), step.get("params")) for step in header.plan.steps]
    roles = {
        name: [(each.model, _sampling(each.config)) for each in models]
        for name, models in spec.roles.items()
        if not SCORING_ROLES.search(name)
    }
    condition = digest([spec.model, _sampling(spec.model_generate_config | header.plan.config), spec.model_args, roles])
    series = f"{spec.task}-{digest([spec.task_args, solvers, condition])[:6]}"

    def found(sample: str, epoch: int, branch: int, trajectory: Trajectory, model: str = "") -> ImportedEpisode:
        return ImportedEpisode(
            where=f"{path}, sample {sample}, epoch {epoch}",
            case=sample,
            repeat=None,
            trajectory=trajectory,
            model=model,
            series=series,
            condition=condition,
            attempt=TaskAttempt(of=(spec.task_id, series, sample, epoch, branch), at=spec.created),
        )

    episodes: dict[tuple[str, int, int], ImportedEpisode] = {}
    for number, each in enumerate(samples, start=1):
        sample = checked(InspectSample, each, f"{path}, sample number {number}")
        where = f"{path}, sample {sample.id}, epoch {sample.epoch}"
        is_audit = any(event.role == "auditor" for event in sample.events) and "target" in spec.roles
        for branch, part in enumerate(_target_conversations(sample, where) if is_audit else [sample]):
            place = str(sample.id), sample.epoch, branch
            episodes[place] = found(*place, _read_sample(part, where), _model(spec, part, where))
    if header.status != "success":  # the samples that end soonest are no fair sample of all
        if spec.dataset.sample_ids is None:
            raise InputError(f"{path}: has the status {header.status}, and may lack samples. Use `inspect eval-retry`.")
        absent = Trajectory(ending="harness_error", error=f"its log has the status {header.status}, and lacks it")
        for place in itertools.product(map(str, spec.dataset.sample_ids), range(1, (spec.config.epochs or 1) + 1), [0]):
            episodes.setdefault(place, found(*place, absent))
    if not episodes:
        raise InputError(f"{path}: holds no samples. Run Inspect without --no-log-samples.")
    return [episodes[place] for place in sorted(episodes)]


def _sampling(config: dict[str, Any]) -> dict[str, Any]:
    return {name: each for name, each in config.items() if not INCIDENTAL.search(name)}


def _model(spec: InspectSpec, sample: InspectSample, where: str) -> str:
    """The one that wrote the replies. A task that gives its models roles may have no main one."""
    role = _replying_role(sample, where)
    if not role and "target" in spec.roles and not any(each.role == "target" for each in sample.events):
        role = "target"
    if models := spec.roles.get(role or ""):
        return ", ".join(each.model for each in models)
    if spec.model == NO_MODEL:
        return next((each.model for each in sample.messages if each.is_reply and each.model), "")
    return spec.model if not spec.roles or any(each.is_reply for each in sample.messages) else ""


def _target_conversations(sample: InspectSample, where: str) -> Iterator[InspectSample]:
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


def _replying_role(sample: InspectSample, where: str) -> str | None:
    """The role of the model that wrote the sample's replies, where the events tell. The main model's is empty."""
    ids = {each.id for each in sample.messages if each.is_reply and each.id}
    asked = (each for each in _acting(sample) if each.event == "model" and each.output)
    return next((str(each.role or "") for each in asked if ids & _outputs(InspectOutput(), [each], where).keys()), None)


def _acting(sample: InspectSample) -> list[InspectEvent]:
    return list(itertools.takewhile(lambda event: event.type not in ("scorers", "scorer"), sample.events))


def _read_sample(sample: InspectSample, where: str) -> Trajectory:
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
    logged = read_logged([each for message in acted for each in _as_chat(message, sample)], where)
    said = [each for each in acted if each.is_reply]
    steps = tuple(_step(step, each, outputs.get(each.id), acted) for step, each in zip(logged.steps, said, strict=True))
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
